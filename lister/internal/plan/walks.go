package plan

import (
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
)

// Walks holds the prefixes that a listing has walked, each with the number of its folders that were
// entered one by one. The next listing walks them too, and need not find out again that this pays.
type Walks map[string]int

// walks is what a planner has been told of an earlier listing, and what it will tell the next.
type walks struct {
	credit  Walks // what is left of the given numbers
	depths  map[int]bool
	made    Walks
	grouped map[string]bool // some of its folders were cheaper listed flat
}

func newWalks(given Walks) walks {
	w := walks{credit: Walks{}, depths: map[int]bool{}, made: Walks{}, grouped: map[string]bool{}}
	for prefix, n := range given {
		w.depths[keys.Depth(prefix)] = true
		if w.credit[prefix] = 0; n > 0 {
			w.credit[prefix] = min(n, mostVouched) + freshFolders
		}
	}
	return w
}

func (w *walks) has(prefix string) bool {
	_, ok := w.credit[prefix]
	return ok
}

// vouch reports whether one more folder of a level may be entered on the earlier listing's word. A level that
// is new, as that of a new day, has as many as have those of a few folders.
func (w *walks) vouch(prefix string) bool {
	if !w.has(prefix) && w.depths[keys.Depth(prefix)] {
		w.credit[prefix] = newLevelFolders
	}
	if w.credit[prefix] <= 0 {
		return false
	}
	w.credit[prefix]--
	return true
}

// note counts folders of t that are entered, or with none, the walk itself.
func (w *walks) note(t *task, entered int) {
	prefix := t.Range().Prefix
	if _, ok := w.made[prefix]; ok || len(w.made) < mostWalks && t.Outlook().Verdict == guide.Mixed {
		if w.made[strings.Clone(prefix)] += entered; w.grouped[prefix] {
			w.made[prefix] = 0
		}
	}
}

func (w *walks) group(t *task) {
	if _, ok := w.made[t.Range().Prefix]; ok {
		w.grouped[t.Range().Prefix], w.made[t.Range().Prefix] = true, 0
	}
}

// Walked returns the walks so far.
func (p *Planner) Walked() Walks { return p.walks.made }
