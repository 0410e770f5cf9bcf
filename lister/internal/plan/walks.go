package plan

import (
	"math"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
)

// Walks holds the levels that a listing has walked, by prefix. The next listing walks them too, and need
// not find out again that this pays.
type Walks map[string]Walk

// A Walk is what became of the folders of a level.
type Walk struct {
	// Entered counts those that were entered one by one.
	Entered int `json:"entered,omitempty"`
	// PerPage, if not zero, is how many of them fit in a page.
	PerPage int `json:"per_page,omitempty"`
}

// walks is what a planner has been told of an earlier listing, and what it will tell the next.
type walks struct {
	given  Walks // with what is left of Entered
	depths map[int]bool
	made   Walks
}

func newWalks(given Walks) walks {
	w := walks{given: Walks{}, depths: map[int]bool{}, made: Walks{}}
	for prefix, walk := range given {
		walk.Entered = min(walk.Entered, mostVouched) + freshFolders
		w.given[prefix], w.depths[keys.Depth(prefix)] = walk, true
	}
	return w
}

func (w *walks) has(prefix string) bool {
	_, ok := w.given[prefix]
	return ok
}

// pages returns the size that the folders of a level had, if that was small, or else zero.
func (w *walks) pages(prefix string) float64 {
	if n := w.given[prefix].PerPage; n > 0 {
		return 1 / float64(n)
	}
	return 0
}

// vouch reports whether one more folder of a level may be entered on the earlier listing's word.
func (w *walks) vouch(prefix string) bool {
	walk, ok := w.given[prefix]
	if !ok && w.depths[keys.Depth(prefix)] && len(w.given) < 2*mostWalks {
		walk.Entered = newLevelFolders
	}
	if walk.Entered <= 0 {
		return false
	}
	walk.Entered--
	w.given[prefix] = walk
	return true
}

// note counts folders of t that are entered, or with none, the walk itself.
func (w *walks) note(t *task, entered int) {
	prefix := t.Range().Prefix
	if walk, ok := w.made[prefix]; ok || len(w.made) < mostWalks && t.Outlook().Verdict == guide.Mixed {
		walk.Entered += entered
		w.made[strings.Clone(prefix)] = walk
	}
}

// Walked returns the walks so far.
func (p *Planner) Walked() Walks {
	for prefix, walk := range p.walks.made {
		if pages := p.sizes.at(keys.Depth(prefix) + 1).pages; 0 < pages && pages < 1 {
			walk.PerPage = int(math.Round(1 / pages))
			p.walks.made[prefix] = walk
		}
	}
	return p.walks.made
}
