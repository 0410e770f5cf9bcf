package store

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

var errNoToken = errors.New("it is truncated but has no continuation token, so the server may not speak ListObjectsV2")

// Memory is what a page is made of. Reusing it halves the CPU that a listing takes.
type Memory struct {
	text    []byte
	entries []Entry
	shared  []uint16

	// A page of versions has these too.
	versions  []Version
	byKey     []Entry
	histories []History
}

var memories = sync.Pool{New: func() any { return new(Memory) }}

// Release lets another page overwrite this one's entries and their strings. It may be left out,
// and does nothing for a nil Memory.
func (m *Memory) Release() {
	if m != nil {
		clear(m.text[:min(len(m.text), 8<<10)]) // so that a string that was kept by mistake shows, even in a small test
		m.text, m.entries, m.versions = m.text[:0], m.entries[:0], m.versions[:0]
		memories.Put(m)
	}
}

// add appends an entry. Past a few, there is room for a full page at once, which leaves no garbage.
func (m *Memory) add(e Entry) {
	if n := len(m.entries); n == cap(m.entries) && n >= 64 {
		m.entries = slices.Grow(m.entries, max(1, 1000-n))
	}
	m.entries = append(m.entries, e)
}

// keep copies b into the page's text. Strings made before the text had to grow stay where they are.
func (m *Memory) keep(b []byte) string {
	if len(b) == 0 {
		return ""
	}
	if need := len(m.text) + len(b); need > cap(m.text) {
		m.text = append(make([]byte, 0, m.roomFor(need)), m.text...)
	}
	m.text = append(m.text, b...)
	return unsafe.String(&m.text[len(m.text)-len(b)], len(b))
}

// roomFor returns the size for a text that has run out of room. Each text that is outgrown stays
// in memory with the page, so a large one goes straight to what a full page would take.
func (m *Memory) roomFor(need int) int {
	const (
		large, largest = 32 << 10, 1200 << 10 // bytes; the second holds a page of the longest keys
		fullPage       = 1100                 // entries, with a tenth to spare
	)
	if n := len(m.entries); need > large && n >= 16 && n < 1000 {
		return min(need/n*fullPage, max(largest, 2*need))
	}
	return 2 * need
}

// A Listing is one page as a server sent it.
type Listing struct {
	Objects   []Entry
	Links     []Link
	Folders   []string
	Truncated bool
	Token     string
	Memory    *Memory

	// In a page of versions, Token is the next key marker, and Versions goes with Objects.
	NextID   string
	Versions []Version

	toldRestore bool   // some entry has a RestoreStatus
	traits      Traits // that the reply has shown
}

// Check returns l as the reply to q, or says why it cannot be that.
func (l Listing) Check(q Query) (Reply, error) {
	r := Reply{Entries: l.Objects, Memory: l.Memory}
	if l.Truncated {
		if r.Token = l.Token; r.Token == "" {
			return r, badReply("%w", errNoToken)
		}
	}
	if len(l.Folders) > 0 && q.Delimiter == "" {
		return r, badReply("it has folders, though no delimiter was sent")
	}
	if n := len(r.Entries); n > 0 {
		r.First, r.Last = strings.Clone(r.Entries[0].Key), strings.Clone(r.Entries[n-1].Key)
	}
	r.Order = r.compare()
	r.Pairs = max(0, len(r.Entries)-1) + max(0, len(l.Folders)-1)
	for i := 1; i < len(l.Folders); i++ {
		if a, b := l.Folders[i-1], l.Folders[i]; a != b {
			r.Order |= keys.OrderOf(a, b)
		}
	}
	if q.Delimiter != "" {
		if err := r.addFolders(q, l.Folders); err != nil {
			return r, err
		}
	}
	if r.Order&keys.NotBytes != 0 || q.Delimiter != "" {
		slices.SortFunc(r.Entries, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
		r.compare()
	}
	for _, i := range []int{0, len(r.Entries) - 1} {
		if len(r.Entries) > 0 && !strings.HasPrefix(r.Entries[i].Key, q.Prefix) {
			return r, badReply("it has the key %q, outside the prefix %q", r.Entries[i].Key, q.Prefix)
		}
	}
	return r, nil
}

// compare fills in Shared, drops an entry that repeats the one before, and returns the order.
func (r *Reply) compare() (o keys.Order) {
	m := cmp.Or(r.Memory, &Memory{})
	m.shared = append(slices.Grow(m.shared[:0], len(r.Entries)+1), 0)
	entries, shared := r.Entries, m.shared
	for i := 1; i < len(entries); i++ {
		a, b := entries[len(shared)-1].Key, entries[i].Key
		n := keys.Shared(a, b)
		if n == len(a) && n == len(b) {
			continue
		}
		o |= keys.OrderAt(a, b, n)
		if len(shared) != i {
			entries[len(shared)] = entries[i]
		}
		shared = append(shared, uint16(min(n, 1<<16-1)))
	}
	kept := min(len(shared), len(entries))
	r.Entries, r.Shared = entries[:kept], shared[:kept]
	return o
}

// addFolders adds folders to the entries. An object that lies in a subfolder, as some servers
// send folder markers, stands for that subfolder.
func (r *Reply) addFolders(q Query, folders []string) error {
	for _, f := range folders {
		if len(f) <= len(q.Prefix) || !strings.Contains(f[len(q.Prefix):], q.Delimiter) {
			return badReply("it has the folder %q, which is not below %q", f, q.Prefix)
		}
		r.Entries = append(r.Entries, Entry{Key: f})
	}
	for i := range r.Entries {
		e := &r.Entries[i]
		if rest, ok := strings.CutPrefix(e.Key, q.Prefix); ok {
			if n := strings.Index(rest, q.Delimiter); n >= 0 {
				*e = Entry{Key: e.Key[:len(q.Prefix)+n+len(q.Delimiter)]}
			}
		}
	}
	return nil
}
