package fakes3

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"
)

// details is an object without its key and content, in about 28 bytes:
//
//	uvarint size, varint time in milliseconds (0 if it is not known), a length and the storage class
//	(empty for STANDARD), and then the ETag: nothing if it is not known, 1 and its first 32 digits as
//	16 bytes and the rest as text, or 0 and all of it as text.
type details []byte

const md5Digits = 32

func appendDetails(dst []byte, o *Object) details {
	var modified int64
	if !o.Modified.IsZero() {
		modified = o.Modified.UnixMilli()
	}
	class := o.StorageClass
	if class == standard {
		class = ""
	}
	dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(max(o.Size, 0))), modified)
	dst = append(binary.AppendUvarint(dst, uint64(len(class))), class...)
	if o.ETag == "" {
		return dst
	}
	if len(o.ETag) >= md5Digits && strings.ToLower(o.ETag[:md5Digits]) == o.ETag[:md5Digits] {
		if packed, err := hex.AppendDecode(append(dst, 1), []byte(o.ETag[:md5Digits])); err == nil {
			return append(packed, o.ETag[md5Digits:]...)
		}
	}
	return append(append(dst, 0), o.ETag...)
}

// facts is what a listing shows of an object. Its slices are reused.
type facts struct {
	size        int64
	modified    int64 // Unix milliseconds
	etag, class []byte
	derived     bool // from the key alone, so that nothing needs escaping
}

// appendMD5 appends the ETag in base64, or nothing if it is no MD5, as that of an object made of parts is not.
func (f *facts) appendMD5(dst []byte) []byte {
	var raw [md5Digits / 2]byte
	sum, err := hex.AppendDecode(raw[:0], f.etag)
	if err != nil || len(sum) != len(raw) {
		return dst
	}
	return base64.StdEncoding.AppendEncode(dst, sum)
}

// describe fills f: from what was put, or else from the details, or else from the key.
func (e *entry) describe(f *facts) {
	if w := e.written; w != nil {
		*f = facts{w.Size, w.Modified.UnixMilli(), append(f.etag[:0], w.ETag...), append(f.class[:0], w.StorageClass...), false}
		return
	}
	size, modified, etag := e.derive()
	f.size, f.modified, f.class = size, modified*1000, append(f.class[:0], standard...)
	f.etag = appendHex(appendHex(f.etag[:0], etag[0], 16), etag[1], 16)
	if f.derived = len(e.details) == 0; !f.derived {
		e.details.read(f)
	}
	if e.content != nil {
		c := e.content.of(e.key)
		f.size, f.etag = int64(len(c.body)), append(f.etag[:0], c.etag...)
	}
	f.modified -= e.age * time.Hour.Milliseconds()
}

// read puts what is known in f.
func (d details) read(f *facts) {
	size, n := binary.Uvarint(d)
	f.size, d = int64(size), d[n:]
	modified, n := binary.Varint(d)
	if modified != 0 {
		f.modified = modified
	}
	class, etag := cutField(d[n:])
	if len(class) > 0 {
		f.class = append(f.class[:0], class...)
	}
	switch {
	case len(etag) == 0:
	case etag[0] == 1:
		f.etag = append(hex.AppendEncode(f.etag[:0], etag[1:1+md5Digits/2]), etag[1+md5Digits/2:]...)
	default:
		f.etag = append(f.etag[:0], etag[1:]...)
	}
}

// cutField splits off bytes that follow their length.
func cutField(b []byte) (field, rest []byte) {
	size, n := binary.Uvarint(b)
	return b[n : n+int(size)], b[n+int(size):]
}
