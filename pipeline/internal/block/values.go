package block

import (
	"encoding/binary"
	"time"
)

// AppendPart appends some bytes after their length.
func AppendPart[T string | []byte](b []byte, part T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(part))), part...)
}

func appendTime(b []byte, t time.Time) []byte {
	return binary.AppendUvarint(binary.AppendVarint(b, t.Unix()), uint64(t.Nanosecond()))
}

// A Reader takes values off the front of a slice. After a fault it is Bad, and gives zeros.
type Reader struct {
	Rest []byte
	Bad  bool
}

// Uvarint takes what [binary.AppendUvarint] wrote.
func (r *Reader) Uvarint() uint64 {
	if len(r.Rest) > 0 && r.Rest[0] < 0x80 {
		v := r.Rest[0]
		r.Rest = r.Rest[1:]
		return uint64(v)
	}
	v, n := binary.Uvarint(r.Rest)
	if n <= 0 {
		r.Rest, r.Bad = nil, true
		return 0
	}
	r.Rest = r.Rest[n:]
	return v
}

func (r *Reader) varint() int64 {
	u := r.Uvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// Part takes what [AppendPart] wrote.
func (r *Reader) Part() []byte {
	n := r.Uvarint()
	if n > uint64(len(r.Rest)) {
		r.Rest, r.Bad = nil, true
		return nil
	}
	part := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return part
}

func (r *Reader) time() time.Time { return time.Unix(r.varint(), int64(r.Uvarint())).UTC() }
