package block

import (
	"strings"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Decode returns the objects of a block. They share no memory with it.
func Decode(data []byte) ([]record.Object, error) {
	var c Cursor
	if err := c.Reset(data); err != nil {
		return nil, err
	}
	objects := make([]record.Object, c.left)
	var (
		text strings.Builder // the strings of many objects, cut from one allocation
		ctx  context
	)
	for i := range objects {
		if err := c.Next(); err != nil {
			return nil, err
		}
		if c.newContext && !ctx.decode(c.context) {
			return nil, ErrCorrupt
		}
		o, in := &objects[i], Reader{Rest: c.fields}
		o.Size, o.Modified = in.varint(), in.time()
		change := in.Uvarint()
		if change&versioned != 0 && change < 2*deleteMarker {
			o.Version, change = in.version(change), change&changeBits
		}
		o.Change = record.Change(change)
		if in.Bad || change > uint64(record.Outside) || ctx.bucketLen >= uint64(len(c.Path)) {
			return nil, ErrCorrupt
		}
		if need := len(c.Path) + len(in.Rest); text.Cap()-text.Len() < need {
			text = strings.Builder{}
			text.Grow(need * min(c.left+1, 256))
		}
		start := text.Len()
		text.Write(c.Path)
		text.Write(in.Rest)
		s := text.String()[start:]
		o.Bucket, o.Key, o.ETag = s[:ctx.bucketLen], s[ctx.bucketLen+1:len(c.Path)], s[len(c.Path):]
		o.StorageClass, o.Partitions = ctx.storageClass, ctx.partitions
	}
	return objects, nil
}

// A context is what neighbouring objects usually have in common.
type context struct {
	bucketLen    uint64
	storageClass string
	partitions   []record.Partition
}

func (c *context) decode(data []byte) bool {
	in, whole := Reader{Rest: data}, string(data)
	text := func() string {
		n := len(in.Part())
		end := len(whole) - len(in.Rest)
		return whole[end-n : end]
	}
	c.bucketLen, c.storageClass, c.partitions = in.Uvarint(), text(), nil
	n := in.Uvarint()
	if n > uint64(len(data)) {
		return false
	}
	if n > 0 {
		c.partitions = make([]record.Partition, n)
	}
	for i := range c.partitions {
		c.partitions[i] = record.Partition{Name: text(), Value: text(), Null: in.Uvarint() == 1}
	}
	return !in.Bad
}
