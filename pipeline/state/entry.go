package state

import (
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// An entry is one remembered object.
type entry struct {
	path    []byte
	version []byte
}

// paths says how the entries of a state are named: "bucket/key", and under Versions the key's version
// after two NULs. A NUL in such a key has a byte 1 after it, so that entries sort as their keys do.
type paths struct{ byVersion bool }

func (p paths) keyOf(o *record.Object) string {
	if !p.byVersion || o.Version == nil {
		return o.Key
	}
	return strings.ReplaceAll(o.Key, "\x00", "\x00\x01") + "\x00\x00" + o.Version.ID
}

func (p paths) appendPath(b []byte, o *record.Object) []byte {
	return append(append(append(b, o.Bucket...), '/'), p.keyOf(o)...)
}

// objectAt undoes appendPath.
func (p paths) objectAt(path []byte) (o record.Object) {
	text := string(path)
	o.Bucket, o.Key, _ = strings.Cut(text, "/")
	if strings.HasPrefix(text, "arn:") { // an access point's may have slashes of its own
		if bucket, key, err := match.SplitURI("s3://" + text); err == nil {
			o.Bucket, o.Key = bucket, key
		}
	}
	if key, id, ok := strings.Cut(o.Key, "\x00\x00"); ok && p.byVersion {
		o.Key, o.Version = strings.ReplaceAll(key, "\x00\x01", "\x00"), &record.Version{ID: id}
	}
	return o
}

// appendVersion appends the ETag, or for a server that gives none, the size and the time.
func appendVersion(b []byte, o *record.Object) []byte {
	if o.ETag != "" || o.Modified.IsZero() && o.Size == 0 {
		return append(b, o.ETag...)
	}
	return o.Modified.AppendFormat(append(strconv.AppendInt(b, o.Size, 10), '@'), time.RFC3339Nano)
}

// etagOf returns the ETag that a version holds, or "" if it holds a size and a time.
func etagOf(version string) string {
	if _, stamp, ok := strings.Cut(version, "@"); ok {
		if _, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
			return ""
		}
	}
	return version
}
