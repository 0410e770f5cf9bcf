// Package block is the compact encoding of a page of objects, for holding and storing many.
//
// A block is a version byte, a count and that many records. A record is three parts, each
// led by its length:
//
//	path     "bucket/key", less the bytes that it shares with the path before it
//	context  the bucket's length, storage class and partitions; left out when it repeats
//	fields   size, time, change, any version, and ETag
//
// Records can be compared and copied between blocks without being decoded.
package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

const (
	version    = 1
	headerSize = 5
)

// ErrCorrupt is the error for bytes that are not a block.
var ErrCorrupt = errors.New("the stored objects are damaged")

// A Record is one encoded object.
type Record struct {
	// Path is "bucket/key", so paths sort as URIs do.
	Path []byte

	context, fields []byte
}

// A Builder makes blocks. The zero Builder is empty and ready.
type Builder struct {
	buf   []byte
	count int
	last  Record // path and context of the last record, in memory of its own
	next  Record // scratch for AddAll
}

// AddAll appends objects, in the order given.
func (b *Builder) AddAll(objects []record.Object) {
	r := &b.next
	for i := range objects {
		o := &objects[i]
		r.Path = append(append(append(r.Path[:0], o.Bucket...), '/'), o.Key...)
		if i == 0 || !sameContext(o, &objects[i-1]) {
			r.context = appendContext(r.context[:0], o)
		}
		f := appendTime(binary.AppendVarint(r.fields[:0], o.Size), o.Modified)
		r.fields = append(appendKind(f, o), o.ETag...)
		b.Add(r)
	}
}

func sameContext(a, b *record.Object) bool {
	if len(a.Bucket) != len(b.Bucket) || a.StorageClass != b.StorageClass || len(a.Partitions) != len(b.Partitions) {
		return false
	}
	return len(a.Partitions) == 0 || &a.Partitions[0] == &b.Partitions[0] || slices.Equal(a.Partitions, b.Partitions)
}

func appendContext(b []byte, o *record.Object) []byte {
	b = binary.AppendUvarint(b, uint64(len(o.Bucket)))
	b = AppendPart(b, o.StorageClass)
	b = binary.AppendUvarint(b, uint64(len(o.Partitions)))
	for _, p := range o.Partitions {
		var null byte
		if p.Null {
			null = 1
		}
		b = append(AppendPart(AppendPart(b, p.Name), p.Value), null)
	}
	return b
}

// Add appends a record that a Cursor has read.
func (b *Builder) Add(r *Record) {
	if b.count == 0 {
		b.buf = append(b.buf[:0], version, 0, 0, 0, 0)
		b.last.Path, b.last.context = b.last.Path[:0], b.last.context[:0]
	}
	b.count++
	shared := keypath.Shared(b.last.Path, r.Path)
	b.buf = AppendPart(binary.AppendUvarint(b.buf, uint64(shared)), r.Path[shared:])
	b.last.Path = append(b.last.Path[:shared], r.Path[shared:]...)
	if bytes.Equal(r.context, b.last.context) {
		b.buf = append(b.buf, 0)
	} else {
		b.buf = AppendPart(b.buf, r.context)
		b.last.context = append(b.last.context[:0], r.context...)
	}
	b.buf = AppendPart(b.buf, r.fields)
}

// Len returns the number of records added since the last Finish.
func (b *Builder) Len() int { return b.count }

// Finish returns the block and the path of its last record, and starts a new block. Both
// results are valid until the Builder is next used.
func (b *Builder) Finish() (data, last []byte) {
	if b.count == 0 {
		return []byte{version, 0, 0, 0, 0}, nil
	}
	binary.LittleEndian.PutUint32(b.buf[1:], uint32(b.count))
	b.count = 0
	return b.buf, b.last.Path
}

// A Cursor reads the records of a block in order. Its Record is valid until the next call of
// Next or Reset, and for as long as the block is unchanged.
type Cursor struct {
	Record

	in         Reader
	left       int
	newContext bool
}

// Reset puts the cursor before the first record of a block.
func (c *Cursor) Reset(data []byte) error {
	if len(data) < headerSize {
		return ErrCorrupt
	}
	if data[0] != version {
		return fmt.Errorf("the stored objects have version %d, and this program reads version %d", data[0], version)
	}
	count := binary.LittleEndian.Uint32(data[1:])
	if uint64(count) > uint64(len(data)) {
		return ErrCorrupt
	}
	*c = Cursor{Record: Record{Path: c.Path[:0]}, in: Reader{Rest: data[headerSize:]}, left: int(count)}
	return nil
}

// Left returns the number of records after the current one.
func (c *Cursor) Left() int { return c.left }

// Next moves to the next record. It must not be called when none is left.
func (c *Cursor) Next() error {
	c.left--
	shared := c.in.Uvarint()
	if shared > uint64(len(c.Path)) {
		return ErrCorrupt
	}
	c.Path = append(c.Path[:shared], c.in.Part()...)
	context := c.in.Part()
	if c.newContext = len(context) > 0; c.newContext {
		c.context = context
	}
	c.fields = c.in.Part()
	if c.in.Bad || c.context == nil || c.left == 0 && len(c.in.Rest) > 0 {
		return ErrCorrupt
	}
	return nil
}
