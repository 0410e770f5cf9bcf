package sorted

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Rank is what objects are sorted by before their URIs, as bytes that compare rightly.
type Rank [12]byte

// An Order is a way to sort. The zero Order is by URI.
type Order struct {
	// By gives an object's rank. Nil means that all rank alike.
	By func(size int64, modified time.Time) Rank
	// Reverse turns the whole order round, that of ties too.
	Reverse bool
}

// BySize ranks the smallest first.
func BySize(size int64, _ time.Time) Rank { return rankOf(size, 0) }

// ByModified ranks the oldest first.
func ByModified(_ int64, t time.Time) Rank { return rankOf(t.Unix(), t.Nanosecond()) }

func rankOf(n int64, fraction int) (r Rank) {
	binary.BigEndian.PutUint64(r[:], uint64(n)^1<<63)
	binary.BigEndian.PutUint32(r[8:], uint32(fraction))
	return r
}

// A position is where an object stands in an Order.
type position struct {
	rank  Rank
	path  []byte
	newer int64 // puts a key's versions newest first
}

func (p position) clone() position { return position{p.rank, bytes.Clone(p.path), p.newer} }

func (o Order) rank(object *record.Object) Rank {
	if o.By == nil {
		return Rank{}
	}
	return o.By(object.Size, object.Modified)
}

func (o Order) ofRecord(r *block.Record) position {
	if o.By == nil {
		return position{path: r.Path, newer: r.Newer()}
	}
	return position{o.By(r.SizeAndTime()), r.Path, r.Newer()}
}

func (o Order) compare(a, b *position) int {
	if o.Reverse {
		a, b = b, a
	}
	if a.rank != b.rank {
		return bytes.Compare(a.rank[:], b.rank[:])
	}
	return cmp.Or(bytes.Compare(a.path, b.path), cmp.Compare(a.newer, b.newer))
}

func (o Order) compareObjects(a, b *record.Object) int {
	if o.Reverse {
		a, b = b, a
	}
	if x, y := o.rank(a), o.rank(b); x != y {
		return bytes.Compare(x[:], y[:])
	}
	return cmp.Or(Compare(a, b), cmp.Compare(newer(a), newer(b)))
}

func newer(o *record.Object) int64 {
	if o.Version == nil {
		return 0
	}
	return o.Version.Newer
}
