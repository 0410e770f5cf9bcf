package prune

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// A flag is set many times from many goroutines, so it is written only the first time.
type flag struct{ atomic.Bool }

func (f *flag) set() {
	if !f.Load() {
		f.Store(true)
	}
}

// maxWarnings bounds the memory that odd folders, or a generated filter, can take.
const maxWarnings = 100

type warnings struct {
	mu       sync.Mutex
	ids      map[string]bool
	texts    []string
	superset bool
	doubted  atomic.Pointer[string] // the first doubt about the scan as a whole, unless superset
	keys     []string               // the names of the first path keys that objects had

	kept    flag // some folder of objects passed
	keyed   flag // and had path keys, so it is likely to be typical
	dated   flag // and had a time
	skipped flag // some folder may have gone unlisted

	held spans // the times of the folders that passed, and the owners that prefixes were spelled for
}

func newWarnings(superset bool) *warnings {
	return &warnings{ids: map[string]bool{}, superset: superset}
}

// has reports whether a warning would be dropped, to save the work of writing it.
func (w *warnings) has(id string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ids[id] || len(w.texts) >= maxWarnings
}

// add records the first warning of each id. An empty id stands for the text.
func (w *warnings) add(id, text string) {
	id = cmp.Or(id, text)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ids[id] && len(w.texts) < maxWarnings {
		w.ids[id], w.texts = true, append(w.texts, text)
	}
}

// doubt records that a key which exists shows the list to be in doubt. Under Superset it is add.
func (w *warnings) doubt(id, text string) {
	if w.superset {
		w.add(id, text)
	} else {
		w.doubted.CompareAndSwap(nil, &text)
	}
}

// Doubt returns the first doubt so far about the scan as a whole, or "". The scan should then be refused.
func (p *Plan) Doubt() string {
	if text := p.log.doubted.Load(); text != nil {
		return *text
	}
	return ""
}

// Warnings returns the warnings so far, each once. Later calls only add to the end.
func (p *Plan) Warnings() []string {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return slices.Clone(p.log.texts)
}

// maxKeysSeen bounds the names of path keys that a warning can offer.
const maxKeysSeen = 16

// noteKey tells the log of a path key, and takes its lock only for one that is new to the walk.
func (w *walk) noteKey(name string) {
	if w.log != nil && len(w.noted) < maxKeysSeen && !slices.Contains(w.noted, name) {
		w.noted = append(w.noted, name)
		w.log.noteKey(name)
	}
}

func (w *warnings) noteKey(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if name != "" && len(w.keys) < maxKeysSeen && !slices.Contains(w.keys, name) {
		w.keys = append(w.keys, name)
	}
}

func (w *warnings) keysSeen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.keys)
}

// keyLike returns a path key that differs from name only in letter case, punctuation or one slip, or "".
func (w *warnings) keyLike(name string) string {
	for _, key := range w.keysSeen() {
		if nearly(name, key) {
			return key
		}
	}
	return ""
}
