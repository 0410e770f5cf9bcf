package flow

import (
	"slices"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A batch is a page on its way through the stages, each of which drops objects from it.
type batch struct {
	lister.Page     // its Job is the index of a source
	share       int // what Job is to the origin and to the consumer

	// The partitions of object i are shared[partitions[i]]. Both are nil if no object has any.
	partitions []int32
	shared     [][]record.Partition

	dropped  [question.Repeat + 1]int64 // by reason
	hidden   []record.Hidden            // by exclusion, as far as the last that dropped any
	outside  []record.Object
	doubtful bool          // the filter is in doubt about some object, which may yet be dropped
	judged   chan struct{} // if not nil, the origin waits for it to be closed

	// What the last stage makes of it.
	selected *[]record.Object
	sum      record.Sum
}

// retain drops the objects that judge does not select.
func (b *batch) retain(judge func(i int, o *lister.Object) question.Reason) {
	n := 0
	for i := range b.Objects {
		if reason := judge(i, &b.Objects[i]); !reason.Selected() {
			b.dropped[reason]++
			continue
		}
		if n != i {
			b.Objects[n] = b.Objects[i]
			if b.partitions != nil {
				b.partitions[n] = b.partitions[i]
			}
		}
		n++
	}
	b.Objects = b.Objects[:n]
}

// setPartitions gives object i its partitions, which are not empty. Neighbours mostly share theirs.
func (b *batch) setPartitions(i int, partitions []record.Partition) {
	if b.partitions == nil {
		b.partitions, b.shared = make([]int32, len(b.Objects)), [][]record.Partition{nil}
	}
	if last := b.shared[len(b.shared)-1]; len(last) != len(partitions) || &last[0] != &partitions[0] {
		b.shared = append(b.shared, partitions)
	}
	b.partitions[i] = int32(len(b.shared) - 1)
}

func (b *batch) hide(exclusion int, bytes int64) {
	for len(b.hidden) <= exclusion {
		b.hidden = append(b.hidden, record.Hidden{})
	}
	b.hidden[exclusion].Objects++
	b.hidden[exclusion].Bytes += bytes
}

// judge lets an origin that waits for the batch go on.
func (b *batch) judge() {
	if b.judged != nil {
		close(b.judged)
		b.judged = nil
	}
}

var loans = sync.Pool{New: func() any { return new([]record.Object) }}

// finish fills in selected and sum.
func (b *batch) finish(bucket string, plain bool) {
	b.selected = loans.Get().(*[]record.Object)
	objects := slices.Grow((*b.selected)[:0], len(b.Objects))[:len(b.Objects)]
	for i := range b.Objects {
		from, to := &b.Objects[i], &objects[i]
		*to = record.Object{Bucket: bucket, Key: from.Key, Size: from.Size, Modified: from.Modified, ETag: from.ETag, StorageClass: from.StorageClass, Version: from.Version}
		b.sum.Bytes += from.Size
		if b.partitions != nil {
			to.Partitions = b.shared[b.partitions[i]]
		}
	}
	if *b.selected, b.sum.Objects = objects, int64(len(objects)); !plain {
		b.sum = record.SumOf(objects)
	}
}

// release ends the loan of a finished batch.
func (b *batch) release() {
	b.Release()
	loans.Put(b.selected)
}
