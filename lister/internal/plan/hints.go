package plan

import (
	"slices"
	"sort"

	"github.com/s3scan/s3scan/lister/internal/cover"
)

// hints is where an earlier listing found its pages.
type hints struct {
	// starts holds the given hints that have been chosen to start a chain, apart places from each
	// other, and unused those that have yet to.
	starts, unused []string
	apart          int
}

// cutAtHint returns a cut at the next chosen hint that lies ahead of a chain, or nil. So a listing
// that fits in a page costs no more for its hints. They are paid for by the earlier listing's
// pages, and are not used under a cap, which stale ones could break.
func (p *rangePlanner) cutAtHint() *cover.Request {
	h := &p.hints
	if len(p.Hints) > 0 && !p.capped && p.concurrency > 1 {
		slots := min(p.concurrency-p.concurrency/spareSlots, mostExtra-tailReserve)
		h.apart = (len(p.Hints) + slots - 1) / slots
		for i := len(p.Hints) - 1; i >= 1; i -= h.apart {
			h.starts = append(h.starts, p.Hints[i])
		}
		slices.Sort(h.starts)
		p.Hints, h.unused = nil, slices.Clone(h.starts)
	}
	for _, t := range p.tasks {
		for _, c := range t.chains {
			for len(h.unused) > 0 && c.cuttable() && !t.IsLevel() {
				i := sort.SearchStrings(h.unused, c.limit()) - 1
				if i < 0 || h.unused[i] <= c.After() {
					break
				}
				at := h.unused[i]
				h.unused = slices.Delete(h.unused, i, i+1)
				if r := p.cutAt(t, c, at); r != nil {
					p.earned++
					return r
				}
			}
		}
	}
	return nil
}

// vouchFor reports whether c is on its way to the next chosen hint, and is not yet late.
func (h *hints) vouchFor(c *chain) bool {
	return len(h.starts) > 0 && c.After() < h.starts[len(h.starts)-1] && float64(c.age) <= hintSlack*float64(h.apart)+1
}
