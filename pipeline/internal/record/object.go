// Package record is what passes through a pipeline, and the words in which its parts describe it.
package record

import (
	"net/url"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/prune"
)

// An Object is one selected object.
type Object struct {
	Bucket       string // outside S3 it has its scheme, as in "gs://logs"
	Key          string
	Size         int64
	Modified     time.Time // in UTC
	ETag         string    // without quotes
	StorageClass string

	// Partitions holds the path keys of the object's folders, outermost first. The objects of
	// one folder share the slice, so it must not be changed.
	Partitions []Partition

	// Version is set only under Options.Versions or Options.AsOf, or from a listing that was saved with AsOf.
	Version *Version

	// Change is set only by a scan that compares with saved state.
	Change Change
}

// URI returns the address, such as "s3://bucket/key", with the key as it is stored, and then any [Object.VersionQuery].
func (o Object) URI() string { return match.JoinURI(o.Bucket, o.Key+o.VersionQuery()) }

// Partition returns the value of the path key with this name. It reports false if there is none,
// or the value is null.
func (o Object) Partition(name string) (value string, ok bool) {
	for _, p := range o.Partitions {
		if p.Name == name {
			return p.Value, !p.Null
		}
	}
	return "", false
}

// A Partition is a path key and its value.
type Partition = prune.Partition

// A Change says how an object differs from saved state.
type Change uint8

// The ways in which an object can differ from saved state. The zero Change means that there
// was no comparison.
const (
	Added       Change = iota + 1 // the key is new
	Overwritten                   // the key is known, with another ETag or size
	Deleted                       // the key has gone; the Object has its last ETag, and no size or time
	// Outside marks an object that exists, and is not selected for its size, time or the like. It
	// comes only to a step that has asked for it, and goes no further.
	Outside
	// Waiting is like Outside, for an object that is selected and is not to be given yet.
	Waiting
)

// String returns "new", "overwritten", "deleted" or "".
func (c Change) String() string {
	switch c {
	case Added:
		return "new"
	case Overwritten:
		return "overwritten"
	case Deleted:
		return "deleted"
	default:
		return ""
	}
}

// A Version says which of a key's versions an object is. See [lister.Version] for its fields.
type Version = lister.Version

// Unranked is the Newer of a version from a saved list of one time, which stands for its key.
const Unranked = -1

// VersionQuery returns what follows the key in the object's address: "?versionId=" and its
// URL-encoded ID, or "" if it has no Version.
func (o Object) VersionQuery() string {
	if o.Version == nil {
		return ""
	}
	return "?versionId=" + url.QueryEscape(o.Version.ID)
}

// AppendETag appends a hexadecimal ETag in small letters, and nothing for one of zeros, which some
// servers give every object.
func AppendETag(b []byte, etag string) []byte {
	start, zeros, parts := len(b), true, false
	for i := range len(etag) {
		c := etag[i]
		switch {
		case 'A' <= c && c <= 'F':
			c += 'a' - 'A'
		case c == '-':
			parts = true
		case (c < '0' || c > '9') && (c < 'a' || c > 'f'):
			return append(b[:start], etag...)
		}
		b, zeros = append(b, c), zeros && (parts || c == '0')
	}
	if zeros {
		return b[:start]
	}
	return b
}
