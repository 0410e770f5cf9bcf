// Package keypath takes keys apart.
package keypath

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// Folder returns key up to and including its last slash, or "" if it has none.
func Folder(key string) string { return key[:strings.LastIndexByte(key, '/')+1] }

// Shared returns how many bytes a and b begin with in common.
func Shared(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if x := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); x != 0 {
			return i + bits.TrailingZeros64(x)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

// MaxKey is S3's limit on a key, in bytes.
const MaxKey = 1024

// IsClean reports whether a file system would leave a relative path as it is: no segment is empty, "." or "..".
func IsClean(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return false
		}
	}
	return true
}
