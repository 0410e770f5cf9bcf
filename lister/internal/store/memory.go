package store

import (
	"slices"
	"sync"
	"unsafe"
)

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

// NewMemory returns an empty Memory.
func NewMemory() *Memory { return memories.Get().(*Memory) }

// Entries returns those that were added.
func (m *Memory) Entries() []Entry { return m.entries }

// Release lets another page overwrite this one's entries and their strings. It may be left out,
// and does nothing for a nil Memory.
func (m *Memory) Release() {
	if m != nil {
		clear(m.text[:min(len(m.text), 8<<10)]) // so that a string that was kept by mistake shows, even in a small test
		m.text, m.entries, m.versions = m.text[:0], m.entries[:0], m.versions[:0]
		memories.Put(m)
	}
}

// Add appends an entry. Past a few, there is room for a full page at once, which leaves no garbage.
func (m *Memory) Add(e Entry) {
	if n := len(m.entries); n == cap(m.entries) && n >= 64 {
		m.entries = slices.Grow(m.entries, max(1, 1000-n))
	}
	m.entries = append(m.entries, e)
}

// Keep copies b into the page's text. Strings made before the text had to grow stay where they are.
func (m *Memory) Keep(b []byte) string {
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
