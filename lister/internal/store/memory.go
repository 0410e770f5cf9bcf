package store

// NewMemory returns an empty Memory.
func NewMemory() *Memory { return memories.Get().(*Memory) }

// Keep copies text into the page.
func (m *Memory) Keep(text []byte) string { return m.keep(text) }

// Add appends an entry.
func (m *Memory) Add(e Entry) { m.add(e) }

// Entries returns those that were added.
func (m *Memory) Entries() []Entry { return m.entries }
