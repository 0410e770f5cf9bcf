package block

import (
	"encoding/binary"
	"time"
)

// Count returns the number of records in a block that a Builder has made.
func Count(data []byte) int { return int(binary.LittleEndian.Uint32(data[1:])) }

// SizeAndTime decodes the fields that records are sorted by, besides Path. Decode finds any damage.
func (r *Record) SizeAndTime() (size int64, modified time.Time) {
	in := Reader{Rest: r.fields}
	return in.varint(), in.time()
}

// Newer returns how many versions of the record's key are newer. Decode finds any damage.
func (r *Record) Newer() int64 {
	in := Reader{Rest: r.fields}
	_, _, _ = in.varint(), in.varint(), in.Uvarint()
	if in.Uvarint()&versioned == 0 {
		return 0
	}
	return in.varint()
}
