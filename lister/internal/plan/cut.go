package plan

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/plan/keyspace"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// A cut is a request with a guessed StartAfter, which starts a new chain in the middle of a gap.
// One that lands among keys already listed wastes a request. One that lands well wastes half of
// one, when the chain before it runs into it.

// A rangePlanner plans the tasks that may send StartAfter. It follows and jumps (follow.go), and cuts (here and in hints.go).
type rangePlanner struct {
	*Planner
	hints hints
}

// propose returns a request that would save time, or nil.
func (p *rangePlanner) propose() *cover.Request {
	if r := p.cutAtHint(); r != nil {
		return r
	}
	if r := p.askNames(); r != nil {
		return r
	}
	return p.cut()
}

func (p *rangePlanner) affordsCut() bool { return p.sampling || p.spare(p.thrifty) >= pendingCost }

// cut returns a request that halves the longest gap, or nil if none is worth it.
func (p *rangePlanner) cut() *cover.Request {
	for p.affordsCut() {
		t, c := p.longestGap()
		if t == nil {
			break
		}
		planned := c.cut.Marker
		c.cut = keyspace.Cut{}
		if r := p.cutAt(t, c, planned); r != nil {
			return r
		}
	}
	return nil
}

// cutAt moves a planned cut out of what is dead. It returns nil if that leaves nothing to ask for.
func (p *rangePlanner) cutAt(t *task, c *chain, planned string) *cover.Request {
	taken := func(m string) bool { return m <= c.After() || m >= c.limit() || slices.Contains(t.cuts, m) }
	if taken(planned) {
		return nil
	}
	c.cutKnown = false
	bound := p.Cover.Dead(t.Task, planned)
	if bound >= c.limit() {
		c.emptyAfter, c.ahead = planned, nil
		return nil
	}
	startAfter := keys.StartAfter(t.Range().Prefix, bound)
	fresh := !taken(startAfter)
	if t.cuts = append(t.cuts, planned); !fresh {
		return nil
	} else if startAfter != planned {
		t.cuts = append(t.cuts, startAfter)
	}
	c.waited = 0
	return p.guess(p.Cover.Cut(t.Task, startAfter, 0), question{task: t, like: c.trail.Key})
}

func (p *rangePlanner) longestGap() (longest *task, in *chain) {
	chains := p.pending
	for _, t := range p.tasks {
		chains += len(t.chains)
	}
	plenty := 0.0
	if !p.thrifty && !p.sampling && len(p.hints.starts) == 0 {
		plenty = p.plenty() / float64(chains+1)
	}
	most := (leastSaving + crowding*float64(chains)) / min(1+eagerness*plenty, mostEager)
	for _, t := range p.tasks {
		for _, c := range t.chains {
			if !c.cuttable() || p.hints.vouchFor(c) {
				continue
			}
			// A chain that keeps returning full pages is cut, whatever the model says.
			cut := p.bestCut(t, c, mostGuesses+int(eagerness*plenty))
			if worth := max(cut.Saves/(1+float64(c.misses)), waitWorth*float64(c.waited)) / (2 - cut.Hit); worth > most && cut.Marker != "" {
				most, longest, in = worth, t, c
			}
		}
	}
	return longest, in
}

// cuttable reports whether c is a chain of full pages that is about to go on as one. A chain whose
// page was mostly dead is given time to jump clear.
func (c *chain) cuttable() bool {
	return c.trail.Key != "" && c.Open() && c.levels == 0 && !c.wasted && (!c.mostlyDead || c.age > 2)
}

// limit returns the end of the part of the gap where keys may be.
func (c *chain) limit() string {
	if c.emptyAfter != "" {
		return min(c.emptyAfter, c.Until())
	}
	return c.Until()
}

// guessAhead gives c a guess at the keys in its gap.
func (p *rangePlanner) guessAhead(t *task, c *chain) {
	if floor := len(t.Range().Prefix); c.ahead == nil {
		c.ahead = p.model.Gap(c.trail, c.limit(), floor, false)
		if c.age > 1 && c.ahead.Pages() < float64(c.age) { // a chain that has lasted tends to last
			c.ahead = p.model.Gap(c.trail, c.limit(), floor, true)
		}
		c.cutKnown = false
	}
}

// bestCut finds where to cut a chain's gap. Past so many guesses in flight, it must be likely to hit.
func (p *rangePlanner) bestCut(t *task, c *chain, guesses int) keyspace.Cut {
	if p.guessAhead(t, c); !c.cutKnown {
		markers := []string{c.After()}
		for _, m := range t.cuts {
			if m > c.After() && m < c.limit() {
				markers = append(markers, m)
			}
		}
		slices.Sort(markers)
		if c.cut = c.ahead.Cut(markers); c.cut.Hit < likely && len(markers) > guesses {
			c.cut = keyspace.Cut{} // better to hear from those first
		}
		c.cutKnown = true
	}
	return c.cut
}

// learnFromCut shows the model that no key lies between a cut and its first. What other cuts have
// shown already must not count twice.
func (p *rangePlanner) learnFromCut(t *task, r *cover.Request, q *question) {
	at, floor := r.Claim(), len(r.Prefix)
	from := strings.TrimSuffix(keys.Before(at), keys.Top)
	switch c := t.chainAt(at); {
	case q.like == "", c == nil, at <= c.After(), c.emptyAfter != "" && at >= c.emptyAfter:
	case c.emptyAfter != "" && (q.first == "" || q.first > c.emptyAfter):
		p.model.Neighbours(q.like, from, c.emptyAfter, false, floor, keys.MaxLen)
	default:
		p.model.Neighbours(q.like, from, q.first, true, floor, keys.MaxLen)
	}
}

// cutEnded notes what a cut has found. That it found nothing is only a hint for later cuts: the
// chain before it still passes over the place.
func (p *rangePlanner) cutEnded(t *task, r *cover.Request, q *question, res cover.Result) {
	at := r.Claim()
	if res.Onward != nil && q.empty < mostEmpty && p.affordsCut() {
		p.ready = append(p.ready, p.guess(res.Onward, question{task: t, like: q.like, empty: q.empty + 1}))
		return
	}
	t.cuts = slices.DeleteFunc(t.cuts, func(m string) bool { return m == at || m <= t.chains[0].After() })
	c := t.chainAt(at)
	if c == nil || at <= c.After() {
		return
	}
	if res.Fresh == 0 {
		c.misses++
	}
	if (q.first == "" || q.first > c.Until()) && (c.emptyAfter == "" || at < c.emptyAfter) {
		c.emptyAfter, c.ahead = at, nil
	}
}

// askNames returns a request for the subfolders of a folder that much of the listing is going
// through, or nil. Cuts can then go to real names. It is paid for as a cut that misses is. Where
// folders may be dead, the walk decides which names to ask for.
func (p *rangePlanner) askNames() *cover.Request {
	if p.naming == mostNaming || p.naming > 0 && (p.thrifty || p.capped) || p.sampling || !p.affordsCut() {
		return nil
	}
	for _, t := range p.tasks {
		for _, c := range t.chains {
			if c.needsNoNames || t.IsLevel() || !c.cuttable() || p.hints.vouchFor(c) {
				continue
			}
			folder, ok := p.model.Unnamed(c.trail, c.limit(), p.thrifty || p.capped)
			if prefix := max(folder, t.Range().Prefix); ok && p.Guide.Below(prefix).Verdict == guide.Open {
				p.naming++
				return p.guess(p.Cover.Hint(prefix), question{})
			}
			c.needsNoNames = !ok
		}
	}
	return nil
}

// named shows the model those subfolders.
func (p *rangePlanner) named(r *cover.Request, reply store.Reply) {
	if p.naming--; len(reply.Entries) == 0 {
		return
	}
	var subfolders []string
	for _, e := range reply.Entries {
		if r.IsFolder(e.Key) {
			subfolders = append(subfolders, strings.Clone(e.Key))
		}
	}
	end := keys.End(r.Prefix)
	if reply.Token != "" {
		end = strings.Clone(r.Reach(reply.Entries[len(reply.Entries)-1].Key))
	}
	p.model.Name(keys.FolderOf(r.Prefix), subfolders, end)
	for _, t := range p.tasks {
		for _, c := range t.chains {
			if strings.HasPrefix(c.trail.Key, r.Prefix) {
				c.ahead = nil
			}
		}
	}
}
