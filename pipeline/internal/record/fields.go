package record

import (
	"context"
	"strings"
	"time"
)

// A Listing is a list of objects that was saved earlier. Package saved opens them.
type Listing interface {
	// Fields returns those that the listing holds.
	Fields() Fields
	// Read gives every object to emit, in no set order, with at least the fields that are asked for
	// and held. The calls come one at a time, and may keep the objects but not the slice. Read can
	// be called again, and only a nil error means that it gave them all.
	Read(ctx context.Context, fields Fields, emit func([]Object) error) error
}

// About is what a [Listing] knows of itself, if it has the method About() About.
type About struct {
	Name     string    // as it was given
	Made     time.Time // zero if it does not say
	Written  time.Time // when its file was, or zero
	Distinct bool      // no key comes twice
	Past     bool      // each object has the Version that its key had at one time
	Fragment bool      // it is one of the data files of an Inventory
	Files    []string  // the names of those that it reads
	// Coverage is nil if it does not say what it holds.
	Coverage *Coverage
	// Renew takes the listing that is now in its place. It is nil for one that cannot change.
	Renew func(context.Context) error
}

// AboutOf returns what a listing, which may be nil, knows of itself.
func AboutOf(l Listing) About {
	if l, ok := l.(interface{ About() About }); ok {
		about := l.About()
		if about.Coverage != nil {
			about.Made = about.Coverage.Time
		}
		return about
	}
	return About{}
}

// Fields is a set of the fields of an [Object].
type Fields uint8

// The fields that a [Listing] can hold. Every listing has FieldKey.
const (
	FieldKey Fields = 1 << iota
	FieldBucket
	FieldSize
	FieldModified
	FieldETag
	FieldStorageClass

	AllFields = FieldKey | FieldBucket | FieldSize | FieldModified | FieldETag | FieldStorageClass
)

// String names the fields as the outputs do, as in "size, etag".
func (f Fields) String() string {
	var names []string
	for i, name := range []string{"key", "bucket", "size", "modified", "etag", "storage_class"} {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
