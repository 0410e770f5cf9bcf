package block

import (
	"encoding/binary"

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
	return AppendPart(appendTime(b, v.Replaced), v.ID)
}

// version reads what follows a kind that is versioned.
func (r *Reader) version(kind uint64) *record.Version {
	return &record.Version{Latest: kind&latest != 0, DeleteMarker: kind&deleteMarker != 0, Newer: r.varint(), Replaced: r.time(), ID: string(r.Part())}
}
