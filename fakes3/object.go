package fakes3

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"
)

// An Object is what a bucket holds under one key. The objects of a [Keys] have a size, an ETag
// and a time that follow from the key; one whose key ends in "/" is empty.
type Object struct {
	Key string
	// Body is the content. An object without one reads as Size zero bytes.
	Body []byte
	// Size is ignored if there is a Body.
	Size int64
	// ETag has no quotes. Empty means the MD5 of Body.
	ETag string
	// Modified is kept to the millisecond. Zero means now.
	Modified time.Time
	// StorageClass is STANDARD if empty.
	StorageClass string
	// Restoring says that a restore is under way, and RestoredUntil when a finished one expires. They
	// count only for an object that is put, and are listed only on request.
	Restoring     bool
	RestoredUntil time.Time
}

// zeros is the content of an object that has none.
type zeros struct{}

func (zeros) ReadAt(p []byte, _ int64) (int, error) {
	clear(p)
	return len(p), nil
}

// section reads a part of the object's content.
func (o Object) section(start, length int64) *io.SectionReader {
	if o.Body == nil {
		return io.NewSectionReader(zeros{}, start, length)
	}
	return io.NewSectionReader(bytes.NewReader(o.Body), start, length)
}

const standard = "STANDARD"

// written is an object that was put, or the mark of one that was deleted.
type written struct {
	Object
	key     []byte
	headers map[string]string
	deleted bool // it is a delete marker
	gone    bool // the key has no version at all

	number uint64
	null   bool
	older  []*written // oldest first; only a key's latest version has them
}

func (w *written) entry() *entry {
	return &entry{key: w.key, written: w, number: w.number, null: w.null, marker: w.deleted}
}

func newWritten(o Object, headers map[string]string) *written {
	if o.Body != nil {
		o.Size = int64(len(o.Body))
	}
	if o.ETag == "" {
		sum := md5.Sum(o.Body)
		o.ETag = hex.EncodeToString(sum[:])
	}
	if o.Modified.IsZero() {
		o.Modified = time.Now()
	}
	o.Modified = o.Modified.UTC().Truncate(time.Millisecond)
	o.StorageClass = cmp.Or(o.StorageClass, standard)
	return &written{Object: o, key: []byte(o.Key), headers: headers}
}

// deletion returns a delete marker, which only a bucket with versioning keeps.
func deletion(key string) *written {
	w := newWritten(Object{Key: key}, nil)
	w.deleted = true
	return w
}

// A content is a body that objects share.
type content struct {
	body []byte
	etag string
}

func newContent(body []byte) *content {
	if body == nil {
		return nil
	}
	return &content{body, newWritten(Object{Body: body}, nil).ETag}
}

var noContent = newContent([]byte{})

// of returns what the object with that key holds.
func (c *content) of(key []byte) *content {
	if bytes.HasSuffix(key, []byte("/")) {
		return noContent
	}
	return c
}

// An entry is an object or a common prefix, in the form that costs least to list.
type entry struct {
	key      []byte
	folder   bool
	written  *written // nil for an object of the bucket's Keys
	modified int64    // of such an object; see computed.appendKey
	details  details  // of such an object, if its set has them
	content  *content // of such an object, if it has a real one

	// An object is also a version, or a delete marker.
	number                   uint64
	age                      int64 // how many newer versions a computed one has
	null, marker, superseded bool
}

// An object whose set gives it no time was modified at some time in March 2024.
const (
	derivedMonth = "2024-03-"
	derivedEpoch = 1709251200
	derivedDays  = 31
)

// derive returns what follows from the key of an object that was never put.
func (e *entry) derive() (size, modified int64, etag [2]uint64) {
	h := xxhash.Sum64(e.key)
	if modified = e.modified; modified == 0 {
		modified = derivedEpoch + int64(h%(derivedDays*24*3600))
	}
	if e.age > 0 {
		h = noise(h, uint64(e.age))
	}
	if !bytes.HasSuffix(e.key, []byte("/")) {
		size = 1 + int64(h>>44)
	}
	return size, modified, [2]uint64{h, h * 0x9e3779b97f4a7c15}
}

func (e *entry) object() Object {
	if e.written != nil {
		return e.written.Object
	}
	var f facts
	e.describe(&f)
	o := Object{Key: string(e.key), Size: f.size, Modified: time.UnixMilli(f.modified).UTC(), ETag: string(f.etag), StorageClass: string(f.class)}
	if e.content != nil {
		o.Body = e.content.of(e.key).body
	}
	return o
}
