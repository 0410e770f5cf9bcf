package block

import (
	"encoding/binary"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// These share a byte with the change. A record that is versioned has the rest of its version next.
const (
	changeBits   = 1<<4 - 1
	versioned    = 1 << 4
	latest       = 1 << 5
	deleteMarker = 1 << 6
)

// appendKind appends an object's change, and its version if it has one.
func appendKind(b []byte, o *record.Object) []byte {
	v, kind := o.Version, byte(o.Change)
	if v == nil {
		return append(b, kind)
	}
	if v.Latest {
		kind |= latest
	}
	if v.DeleteMarker {
		kind |= deleteMarker
	}
	b = binary.AppendVarint(append(b, kind|versioned), v.Newer)
	b = binary.AppendUvarint(binary.AppendVarint(b, v.Replaced.Unix()), uint64(v.Replaced.Nanosecond()))
	return appendPart(b, v.ID)
}

// version reads what follows a kind that is versioned.
func (r *reader) version(kind uint64) *record.Version {
	v := &record.Version{Latest: kind&latest != 0, DeleteMarker: kind&deleteMarker != 0, Newer: r.varint()}
	seconds := r.varint()
	v.Replaced = time.Unix(seconds, int64(r.uvarint())).UTC()
	v.ID = string(r.part())
	return v
}

// Newer returns how many versions of the record's key are newer. Decode finds any damage.
func (r *Record) Newer() int64 {
	in := reader{rest: r.fields}
	_, _, _ = in.varint(), in.varint(), in.uvarint()
	if in.uvarint()&versioned == 0 {
		return 0
	}
	return in.varint()
}
