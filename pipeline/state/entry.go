package state

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// An entry is one object that a state knows of.
type entry struct {
	path []byte
	stamp
	status
}

// A stamp tells one content of a key from another.
type stamp struct {
	size  int64  // negative if it is not known
	tag   []byte // the ETag, or else the time, or else nothing
	timed bool
}

// A status says whether the consumer has an object. The zero status says that it has.
type status struct {
	due      record.Change // what it has yet to be told
	attempts int           // that have failed
	aside    bool          // it is not given again
	offered  bool          // it is in the list of the round that wrote the table
	had      bool          // it was loaded once, and has been forgotten on request
}

// unheard reports whether the consumer has never had the object.
func (s status) unheard() bool { return s.due == record.Added && !s.had }

// set takes the stamp of an object.
func (s *stamp) set(o *record.Object, sized bool) {
	if s.size, s.tag = o.Size, record.AppendETag(s.tag[:0], o.ETag); !sized {
		s.size = -1
	}
	if s.timed = len(s.tag) == 0 && !o.Modified.IsZero(); s.timed {
		s.tag = o.Modified.UTC().AppendFormat(s.tag, time.RFC3339Nano)
	}
}

// matches reports whether an object, whose stamp is now, is the one that had s in a listing of some time.
func (s stamp) matches(now stamp, o *record.Object, listed time.Time) bool {
	switch {
	case s.size >= 0 && now.size >= 0 && s.size != now.size:
		return false
	case s.timed:
		return string(s.tag) == o.Modified.UTC().Format(time.RFC3339Nano)
	case len(s.tag) == 0:
		return !o.Modified.After(listed)
	}
	return bytes.Equal(s.tag, now.tag)
}

func (s stamp) equal(t stamp) bool { return s.size == t.size && bytes.Equal(s.tag, t.tag) }

// In a table, all of an entry but its path is: a byte of these bits, the attempts if it is due, the size
// plus one, each as a varint, and the tag.
const (
	dueBits    = 3
	asideBit   = 1 << 2
	offeredBit = 1 << 3
	timedBit   = 1 << 4
	hadBit     = 1 << 5
)

func (e *entry) appendValue(b []byte) []byte {
	bits := byte(e.due)
	if e.aside {
		bits |= asideBit
	}
	if e.offered {
		bits |= offeredBit
	}
	if e.timed {
		bits |= timedBit
	}
	if e.had {
		bits |= hadBit
	}
	if b = append(b, bits); e.due != 0 {
		b = binary.AppendUvarint(b, uint64(e.attempts))
	}
	return append(binary.AppendUvarint(b, uint64(max(e.size, -1)+1)), e.tag...)
}

func (e *entry) readValue(b []byte) error {
	if len(b) == 0 {
		return block.ErrCorrupt
	}
	bits, in := b[0], block.Reader{Rest: b[1:]}
	e.timed, e.status = bits&timedBit != 0, status{due: record.Change(bits & dueBits), aside: bits&asideBit != 0, offered: bits&offeredBit != 0, had: bits&hadBit != 0}
	if e.due != 0 {
		e.attempts = int(in.Uvarint())
	}
	e.size = int64(in.Uvarint()) - 1
	if e.tag = in.Rest; in.Bad {
		return block.ErrCorrupt
	}
	return nil
}

// readFirstValue reads that of version 1: the ETag, or else the size, "@" and the time.
func (e *entry) readFirstValue(b []byte) {
	e.size, e.timed, e.status = -1, false, status{}
	if size, at, ok := bytes.Cut(b, []byte("@")); ok {
		t, err := time.Parse(time.RFC3339Nano, string(at))
		if n, sizeErr := strconv.ParseInt(string(size), 10, 64); err == nil && sizeErr == nil {
			e.set(&record.Object{Size: n, Modified: t}, true)
			return
		}
	}
	e.tag = record.AppendETag(e.tag[:0], string(b))
}

// paths says how the entries of a state are named: "bucket/key", and under Versions the key's version
// after two NULs. A NUL in such a key has a byte 1 after it, so that entries sort as their keys do.
type paths struct{ byVersion bool }

func (p paths) keyOf(o *record.Object) string {
	if !p.byVersion || o.Version == nil {
		return o.Key
	}
	return strings.ReplaceAll(o.Key, "\x00", "\x00\x01") + "\x00\x00" + o.Version.ID
}

func (p paths) appendPath(b []byte, o *record.Object) []byte {
	return append(append(append(b, o.Bucket...), '/'), p.keyOf(o)...)
}

// objectAt undoes appendPath.
func (p paths) objectAt(path []byte) (o record.Object) {
	o.Bucket, o.Key = match.SplitPath(string(path))
	if key, id, ok := strings.Cut(o.Key, "\x00\x00"); ok && p.byVersion {
		o.Key, o.Version = strings.ReplaceAll(key, "\x00\x01", "\x00"), &record.Version{ID: id}
	}
	return o
}
