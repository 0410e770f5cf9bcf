package pipeline

import "github.com/s3scan/s3scan/pipeline/internal/record"

// An Object is one selected object. It stays valid for ever. It has:
//
//	Bucket, Key  string
//	Size         int64
//	Modified     time.Time   // in UTC
//	ETag         string      // without quotes
//	StorageClass string
//	Partitions   []Partition // of its folders, outermost first; shared, so not to be changed
//	Version      *Version    // under Options.Versions or Options.AsOf
//	Change       Change      // in a round of saved state
//
//	URI() string                          // "s3://bucket/key", and then any "?versionId=ID"
//	Partition(name string) (string, bool) // false if there is no such path key, or it is null
type Object = record.Object

// A Partition is a path key and its value: Name and Value are strings, and Null is a bool.
type Partition = record.Partition

// A Version says which of a key's versions an object is. See [lister.Version] for its fields.
type Version = record.Version

// A Change says how an object differs from saved state. As a string it is "new", "overwritten" or
// "deleted". The zero Change means that there was no comparison.
type Change = record.Change

// The ways in which an object can differ from saved state.
const (
	Added       = record.Added       // the key is new
	Overwritten = record.Overwritten // the key is known, with other content
	Deleted     = record.Deleted     // the key has gone; the Object has its last ETag, and no size or time
)

// A Listing is a list of objects that was saved earlier. Package saved opens them.
type Listing = record.Listing

// Fields is a set of the fields of an [Object].
type Fields = record.Fields

// The fields that a [Listing] can hold. Every listing has FieldKey.
const (
	FieldKey          = record.FieldKey
	FieldBucket       = record.FieldBucket
	FieldSize         = record.FieldSize
	FieldModified     = record.FieldModified
	FieldETag         = record.FieldETag
	FieldStorageClass = record.FieldStorageClass
	AllFields         = record.AllFields
)
