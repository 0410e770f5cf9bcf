package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
)

// Limits of a footer, for which the library allocates whatever it claims.
const (
	maxFooter  = 64 << 20
	maxColumns = 4096
	maxItems   = 4_000_000 // of all its lists
	maxRecords = 1_000_000 // of those, the structs
	maxDepth   = 32
)

// A guarded file fails the reading of a footer that is past the limits.
type guarded struct {
	io.ReaderAt
	footer int64 // its offset, until it has been read
}

// SetFooterSection is called by the library before it reads the footer.
func (g *guarded) SetFooterSection(offset, _ int64) { g.footer = offset }

func (g *guarded) ReadAt(p []byte, offset int64) (int, error) {
	if offset != g.footer {
		return g.ReaderAt.ReadAt(p, offset)
	}
	if g.footer = -1; len(p) > maxFooter {
		return 0, fmt.Errorf("it has %d bytes, and the limit is %d MiB", len(p), maxFooter>>20)
	}
	n, err := g.ReaderAt.ReadAt(p, offset)
	if w := (walker{rest: p}); n == len(p) && !w.skip(thriftStruct, 0, maxItems) {
		return 0, fmt.Errorf("it claims more than it holds, or is past the limits of %d columns and %d column chunks", maxColumns, maxRecords)
	}
	return n, err
}

// The types of Thrift's compact protocol that Parquet uses.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftStruct = 12
)

// A walker steps over Thrift, and allocates nothing.
type walker struct {
	rest           []byte
	items, records uint64
}

func (w *walker) take(n uint64) bool {
	ok := n <= uint64(len(w.rest))
	w.rest = w.rest[min(n, uint64(len(w.rest))):]
	return ok
}

func (w *walker) number() (uint64, bool) {
	v, n := binary.Uvarint(w.rest)
	return v, n > 0 && w.take(uint64(n))
}

// skip reports whether a value is whole, and if it is a list, has at most so many items.
func (w *walker) skip(kind byte, depth int, most uint64) bool {
	if depth > maxDepth || len(w.rest) == 0 {
		return false
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		return w.take(1)
	case thriftDouble:
		return w.take(8)
	case thriftI16, thriftI32, thriftI64, thriftBinary:
		n, ok := w.number()
		return ok && (kind != thriftBinary || w.take(n))
	case thriftList:
		n, item := uint64(w.rest[0]>>4), w.rest[0]&15
		ok := w.take(1)
		if n == 15 {
			n, ok = w.number()
		}
		if w.items += n; item == thriftStruct {
			w.records += n
		}
		for ok = ok && n <= most && w.items <= maxItems && w.records <= maxRecords; ok && n > 0; n-- {
			ok = w.skip(item, depth+1, maxItems)
		}
		return ok
	case thriftStruct:
		return w.fields(depth)
	}
	return false
}

func (w *walker) fields(depth int) bool {
	const schema = 2 // the footer's list of columns
	for id := uint64(0); len(w.rest) > 0; {
		step, kind := w.rest[0]>>4, w.rest[0]&15
		ok := w.take(1)
		if kind == 0 {
			return step == 0
		}
		if id += uint64(step); step == 0 {
			id, ok = w.number()
			id >>= 1
		}
		most := uint64(maxItems)
		if depth == 0 && uint16(id) == schema {
			most = maxColumns
		}
		if !ok || kind > thriftFalse && !w.skip(kind, depth+1, most) {
			return false
		}
	}
	return false
}
