package cover

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A Gap is keys of a task that no reply has covered. Every reply is a run of neighbouring keys, so
// it shortens a gap, closes it or cuts it in two. The task is finished when it has none.
type Gap struct {
	after, until string
	next         string // the first key of the stretch that follows, if one does
	nextAfter    string // the StartAfter that found it
	closed       bool

	// way is a token that leads on from tail, which is at or before after.
	way  *trust.Ask
	tail string
}

// Gaps returns the task's gaps in order. The result is valid until the task next changes.
func (t *Task) Gaps() []*Gap { return t.gaps }

// After returns the bound just before the gap.
func (g *Gap) After() string { return g.after }

// Until returns its last key or bound.
func (g *Gap) Until() string { return g.until }

// Open reports whether any of the gap is left.
func (g *Gap) Open() bool { return !g.closed }

// Token returns the key that the gap's token leads on from, if it has one. That of "" is the first page.
func (g *Gap) Token() (tail string, ok bool) { return g.tail, g.way != nil }

// in returns the gap as a part of r.
func (g *Gap) in(r keys.Range) keys.Range {
	if r.After = g.after; g.until < r.Last() {
		r.Until = g.until
	}
	return r
}

// RangeOf returns the keys of one of the task's gaps.
func (t *Task) RangeOf(g *Gap) keys.Range { return g.in(t.unit.Range) }

func (t *Task) has(g *Gap) bool {
	i := t.gapAt(g.after)
	return t.Open() && i < len(t.gaps) && t.gaps[i] == g
}

// gapAt returns the index of the first gap that ends after bound.
func (t *Task) gapAt(bound string) int {
	return sort.Search(len(t.gaps), func(i int) bool { return t.gaps[i].until > bound })
}

// stretches returns what lies between the gaps.
func (t *Task) stretches() (done []Stretch) {
	first, covered := "", t.unit.After
	for _, g := range t.gaps {
		if g.after > covered {
			done = append(done, Stretch{first, g.after})
		}
		first, covered = cmp.Or(g.next, g.until+"\x00"), g.until
	}
	if covered < t.unit.Last() {
		done = append(done, Stretch{first, t.unit.Last()})
	}
	return done
}

// Continue returns the request that follows the gap's token, or nil if it has none.
func (c *Cover) Continue(t *Task, g *Gap) *Request {
	if !t.has(g) || g.way == nil {
		return nil
	}
	return &Request{Ask: *g.way, task: t, from: g.tail}
}

// Jump returns the request that goes on from the start of a gap without a token.
func (c *Cover) Jump(t *Task, g *Gap) *Request {
	if !t.has(g) {
		return nil
	}
	startAfter := c.StartAfter(t, g)
	if startAfter != "" {
		c.server.Sure()
	}
	return &Request{Ask: t.listing.After(startAfter, 0), task: t, from: startAfter}
}

// StartAfter returns what Jump would send.
func (c *Cover) StartAfter(t *Task, g *Gap) string {
	bound := c.outsideFolders(t, g.after) // one inside a folder would hide that folder
	if t.doubted && t.IsLevel() && t.Untouched() {
		bound = keys.Before(t.entryAt(g.after))
	}
	if strings.HasSuffix(bound, keys.Top) {
		bound = c.safely(t, g.tail, keys.Next(bound), bound)
	} else if c.mayHide(bound) {
		bound = keys.Before(bound)
	}
	return keys.StartAfter(t.unit.Prefix, bound)
}

// mayHide reports whether a StartAfter might pass over a folder that follows it. A server that
// walks a file system takes "a" for "a/" too, and may have shown no folder yet.
func (c *Cover) mayHide(startAfter string) bool {
	return startAfter != "" && !strings.HasSuffix(startAfter, "/") && c.server.State() != trust.ByteOrder
}

// outsideFolders draws bound back if it lies in a subfolder of a level.
func (c *Cover) outsideFolders(t *Task, bound string) string {
	if entry, q := t.entryAt(bound), t.listing.First(); strings.HasPrefix(entry, q.Prefix) && q.IsFolder(entry) && bound < keys.End(entry) {
		return keys.Before(entry)
	}
	return bound
}

// safely draws bound back if going on at key might pass a folder that matters. A server that
// walks a file system has "a/" before "a-b", and only its having listed an "a-" rules that out.
func (c *Cover) safely(t *Task, seen, key, bound string) string {
	if c.server.State() == trust.ByteOrder {
		return bound
	}
	folders := keys.Overtaken(t.unit.Prefix, key)
	if strings.HasSuffix(key, "/") {
		folders = append(folders, key)
	}
	for _, folder := range folders {
		if name := folder[:len(folder)-1]; !strings.HasPrefix(seen, name) && folder <= t.unit.Last() && c.guide.Below(folder).Verdict != guide.Dead {
			return min(bound, keys.Before(name))
		}
	}
	return bound
}

// Cut returns a request with a StartAfter of the planner's own, or nil if the task is not in ranges.
func (c *Cover) Cut(t *Task, startAfter string, maxKeys int) *Request {
	if startAfter = keys.StartAfter(t.unit.Prefix, startAfter); len(t.gaps) == 0 || t.closed || startAfter == "" {
		return nil
	}
	c.server.Sure()
	return &Request{Ask: t.listing.After(startAfter, maxKeys), task: t, cut: true}
}

// Dead returns the furthest bound up to which nothing after from matters.
func (c *Cover) Dead(t *Task, from string) string {
	return max(from, c.outsideFolders(t, c.guide.Skip(t.unit.Prefix, from)))
}

// Skip marks what the guide rules out at the start of a gap, and reports whether that was anything.
func (c *Cover) Skip(t *Task, g *Gap) bool {
	if !t.has(g) || !c.server.Sure() {
		return false
	}
	bound := c.Dead(t, g.after)
	if bound >= g.until && g.next != "" { // no chain will run into the stretch that follows
		bound = c.safely(t, g.tail, g.next, bound)
	}
	if bound <= g.after {
		return false
	}
	c.orderAssumed = true
	if g.after = bound; bound < g.until {
		c.skipped++
	} else {
		c.close(t, g)
	}
	return true
}

func (c *Cover) close(t *Task, g *Gap) {
	g.closed = true
	if t.gaps = slices.DeleteFunc(t.gaps, func(h *Gap) bool { return h == g }); len(t.gaps) == 0 {
		c.finish(t)
	}
}

// CanDetach reports whether a gap can become a task of its own. Among other gaps it is then
// recorded as covered, which can be told apart again only in byte order.
func (c *Cover) CanDetach(t *Task) bool {
	return c.server.Sure() && (len(t.gaps) == 1 || c.server.State() == trust.ByteOrder)
}

// Detach makes a task of a gap, or none if nothing in it matters. With doubted set, a reply has
// claimed that the gap is empty.
func (c *Cover) Detach(t *Task, g *Gap, doubted bool) (_ *Task, ok bool) {
	if !t.has(g) || !c.CanDetach(t) {
		return nil, false
	}
	n := c.add(Unit{Range: t.RangeOf(g)}, t.redo)
	if c.orderAssumed = true; n != nil {
		n.doubted = doubted
	}
	c.close(t, g)
	return n, true
}

// takeRange takes the keys that a reply proves out of the task's gaps.
func (c *Cover) takeRange(r *Request, p trust.Proof) (res Result) {
	t, page := r.task, p.Entries
	c.edges.note(r, page)
	from, to, first := r.from, r.from, ""
	if len(page) > 0 {
		first, to = strings.Clone(page[0].Key), strings.Clone(r.Reach(page[len(page)-1].Key))
	}
	if r.cut {
		if from = keys.Before(first); first == "" {
			if p.Next != nil {
				res.Onward = &Request{Ask: *p.Next, task: t, cut: true}
			}
			return res
		}
	}
	tail := to
	if p.Ends {
		to = keys.End(t.unit.Prefix)
	}
	if i := t.gapAt(from); !r.cut && i < len(t.gaps) && t.gaps[i].way != nil && t.gaps[i].way.Token == r.Token {
		t.gaps[i].way = nil
	}

	fresh := page[:0]
	for i := t.gapAt(from); i < len(t.gaps) && t.gaps[i].after < to; {
		g := t.gaps[i]
		covered := t.unit.Within(max(g.after, from), min(g.until, to))
		page = page[sort.Search(len(page), func(i int) bool { return r.Reach(page[i].Key) > covered.After }):]
		news := page[:sort.Search(len(page), func(i int) bool { return page[i].Key > covered.Until })]
		if res.Fresh += len(news); t.IsLevel() {
			res.Levels = c.addLevel(res.Levels, t, Unit{Range: covered}, slices.Clone(news), false)
		} else if page = page[len(news):]; len(fresh) == 0 {
			fresh = news
		} else {
			fresh = append(fresh, news...)
		}
		switch before, after := from > g.after, to < g.until; {
		case before && after:
			t.gaps = slices.Insert(t.gaps, i+1, &Gap{after: to, until: g.until, next: g.next, nextAfter: g.nextAfter})
			fallthrough
		case before:
			g.until, g.next, g.nextAfter = from, first, r.Claim()
			i++
		case after && (to != g.nextAfter || t.IsLevel() || c.mayHide(to)): // else the stretch was asked for after this very key
			g.after = to
		default:
			g.closed, t.gaps = true, slices.Delete(t.gaps, i, i+1)
		}
	}
	if !t.IsLevel() {
		c.emit(t.redo, fresh, p.Memory)
	}
	if i := t.gapAt(tail); len(t.gaps) == 0 {
		c.finish(t)
	} else if i < len(t.gaps) && !p.Ends {
		if res.Gap = t.gaps[i]; res.Gap.way == nil || res.Gap.tail <= tail {
			res.Gap.offer(p.Next, tail)
		}
	}
	return res
}

// offer gives the gap a token, if it is one, from a page that ended at tail.
func (g *Gap) offer(way *trust.Ask, tail string) {
	if way != nil || g.way == nil {
		g.way, g.tail = way, tail
	}
}

// edges is what a job saw at the bounds of its only unit.
type edges struct {
	of     keys.Range
	first  string
	beyond *store.Entry
}

// Edges returns the first key after the job's After, and the first object after its Until, if seen.
func (c *Cover) Edges() (first string, beyond *store.Entry) { return c.edges.first, c.edges.beyond }

func (e *edges) note(r *Request, page []store.Entry) {
	if r.Delimiter != "" || len(page) == 0 || r.Prefix != e.of.Prefix {
		return
	}
	firstAfter := func(bound string) store.Entry {
		return page[sort.Search(len(page), func(i int) bool { return page[i].Key > bound })].Own()
	}
	last := page[len(page)-1].Key
	if after := e.of.After; !r.cut && r.Claim() != "" && r.Claim() <= after && last > after {
		e.first = firstAfter(after).Key
	}
	if until := e.of.Until; until != "" && e.beyond == nil && last > until && (!r.cut || page[0].Key <= until) {
		e.beyond = new(firstAfter(until))
	}
}
