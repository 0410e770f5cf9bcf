package record

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
)

// MostHints keeps hints small. It is still many times the requests that a scan has in flight.
const MostHints = 4096

// Hints are keys at which a listing is cut. See pipeline.Hints.
type Hints struct {
	mu    sync.Mutex
	keys  map[string][]string // replaced, and never changed
	walks Walks               // likewise
}

// Walks are those of a listing, by bucket.
type Walks map[string]lister.Walks

// WalksOf returns those in hints, which may be nil. They must not be changed.
func WalksOf(h *Hints) Walks {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.walks
}

// SetWalks takes over walks, but for those that a server might refuse, unless h is nil.
func SetWalks(h *Hints, walks Walks) {
	if h == nil {
		return
	}
	clean := Walks{}
	for bucket, of := range walks {
		of = maps.Clone(of)
		if maps.DeleteFunc(of, func(prefix string, _ lister.Walk) bool { return prefix != "" && unfitHint(prefix) }); len(of) > 0 {
			clean[bucket] = of
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.walks = clean
}

// Keys returns the keys of each bucket, in byte order, or nil if they have never been set.
func (h *Hints) Keys() map[string][]string {
	keys := maps.Clone(h.current())
	for bucket, of := range keys {
		keys[bucket] = slices.Clone(of)
	}
	return keys
}

// SetKeys replaces the keys of all buckets. They serve best about a page of the listing apart. It
// leaves out those that a server might refuse, and thins them out if there are many thousands.
func (h *Hints) SetKeys(keys map[string][]string) {
	clean, total := map[string][]string{}, 0
	for bucket, of := range keys {
		of = slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(of)), unfitHint))
		clean[bucket], total = of, total+len(of)
	}
	for bucket, of := range clean {
		clean[bucket] = Thin(of, total, MostHints)
	}
	maps.DeleteFunc(clean, func(_ string, of []string) bool { return len(of) == 0 })
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keys = clean
}

func (h *Hints) current() map[string][]string {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.keys
}

func unfitHint(key string) bool {
	return key == "" || len(key) > keypath.MaxKey || !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl)
}

// Thin returns an evenly spaced share of keys, so that most are left of a total that they are part of.
func Thin(keys []string, total, most int) []string {
	if total <= most {
		return keys
	}
	kept := make([]string, len(keys)*most/total)
	for i := range kept {
		kept[i] = keys[(i+1)*len(keys)/(len(kept)+1)]
	}
	return kept
}
