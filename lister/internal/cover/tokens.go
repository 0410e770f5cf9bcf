package cover

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// maxHeld is how many entries of a level are held until it is complete, so that each folder in it
// can be done, and saved, by itself. At a few hundred bytes each, that is a few megabytes.
const maxHeld = 16_000

// A chain lists a task's prefix from its start, by token, and leaves out what is not the task's.
// That assumes nothing about order, so it shows nothing done until it ends.
type chain struct {
	next trust.Ask
	// tail is the last key in the server's order, and highest that in byte order.
	tail, highest string
	seen          int
	order         keys.Order
	// onTrial says that the task goes over to ranges once the server has shown its order.
	onTrial bool
	// settled is a key up to which everything has been delivered for good.
	settled string
	// keeps, if set, is the only prefix that is still the task's. The chain ends when it leaves it.
	keeps string
	// shortcuts are tokens from the time when the task was in ranges.
	shortcuts []*Gap

	// Of a level: the entries that wait for its end; whether they no longer do; and the highest
	// that has been passed on.
	held    []store.Entry
	rows    int // that held stands for
	streams bool
	passed  string
}

// ByToken reports whether the task has a chain.
func (t *Task) ByToken() bool { return t.chain != nil }

// OnTrial reports whether it has one that may yet turn into gaps.
func (t *Task) OnTrial() bool { return t.chain != nil && t.chain.onTrial }

// Next returns the request for the next page of a task that is listed by token.
func (c *Cover) Next(t *Task) *Request {
	if t.chain == nil || t.closed {
		return nil
	}
	return &Request{Ask: t.chain.next, task: t}
}

// FallBack turns every task that is in ranges into a chain, if the server's state demands it.
func (c *Cover) FallBack() {
	if c.server.State() != trust.Tokens {
		return
	}
	for _, t := range c.openTasks() {
		if len(t.gaps) > 0 {
			c.fallBack(t)
		}
	}
}

func (c *Cover) fallBack(t *Task) {
	if c.server.NoKnownOrder() && (!t.Untouched() || c.orderAssumed && t.unit.Bounded()) {
		c.Fail(t, ErrDisorder)
		return
	}
	ch := &chain{next: t.listing.First(), onTrial: t.Untouched() && c.server.State() == trust.Untested}
	for i, g := range t.gaps {
		switch g.closed = true; {
		case g.way == nil || g.way.Claim() != "" || t.IsLevel():
		case i == 0 && (t.unit.After == "" || c.server.InByteOrder()): // all that comes before it is done
			ch.next, ch.tail, ch.highest = *g.way, g.tail, g.tail
		default:
			ch.shortcuts = append(ch.shortcuts, g)
		}
	}
	t.unit.Done, t.unit.ByToken = t.stretches(), true
	t.gaps, t.chain = nil, ch
}

// takeByToken takes the next page of a chain.
func (c *Cover) takeByToken(r *Request, p trust.Proof) (res Result) {
	t, ch, page := r.task, r.task.chain, p.Entries
	if r.Token != ch.next.Token || r.Claim() != "" {
		return res
	}
	tail, left := ch.tail, false
	if n := len(page); n > 0 {
		if c.straddles(t, p) {
			c.Fail(t, ErrDisorder)
			return res
		}
		ch.tail, ch.highest = p.Last, max(ch.highest, strings.Clone(page[n-1].Key))
		if ch.seen, ch.order = ch.seen+n, ch.order|p.Order; tail != "" && p.First != "" && p.First != tail {
			ch.order |= keys.OrderOf(tail, p.First)
		}
		left = !strings.HasPrefix(p.Last, ch.keeps) && !c.server.NoKnownOrder()
	}
	byteOrder := c.server.InByteOrder()
	unwanted := func(e store.Entry) bool {
		return e.Key == tail || !strings.HasPrefix(e.Key, ch.keeps) || !t.unit.wants(e.Key, r.Reach(e.Key), byteOrder)
	}
	if t.IsLevel() {
		res.Levels = c.takeLevel(t, page, p.Ends)
	} else {
		page = slices.DeleteFunc(page, unwanted)
		if res.Fresh = len(page); len(page) > 0 && !p.Ends {
			c.tie(t)
		}
		c.emit(t.redo, page, p.Memory)
	}

	switch {
	case !t.Open():
	case p.Ends || left:
		c.finish(t)
	case p.Next != nil:
		ch.next = *p.Next
		c.goOn(t)
	}
	return res
}

// straddles reports whether a page in no known order has keys on both sides of the end of a
// stretch. There is then no telling which of them the stretch held.
func (c *Cover) straddles(t *Task, p trust.Proof) bool {
	low, high := p.Entries[0].Key, max(p.Entries[len(p.Entries)-1].Key, t.chain.highest)
	return c.server.NoKnownOrder() && p.Descends && slices.ContainsFunc(t.unit.Done, func(d Stretch) bool {
		return low <= d.First && d.First <= high || low <= d.Last && d.Last <= high
	})
}

// goOn lets a chain pass over what is done, or go over to ranges.
func (c *Cover) goOn(t *Task) {
	ch := t.chain
	for _, g := range ch.shortcuts {
		ahead := ch.tail < g.tail && (c.server.InByteOrder() || keys.InBothOrders(ch.tail, g.tail))
		if ahead && !t.unit.wants(ch.tail, g.tail, c.server.InByteOrder()) && ch.tail > t.unit.After && !c.server.NoKnownOrder() {
			ch.next, ch.tail, ch.highest = *g.way, g.tail, max(ch.highest, g.tail)
		}
	}
	state := c.server.State()
	if ch.onTrial = ch.onTrial && state != trust.Tokens; !ch.onTrial || state == trust.Untested || t.IsLevel() ||
		len(t.unit.Done) > 0 || ch.tail == "" || ch.tail >= t.unit.Last() || !c.settle(t) {
		return
	}
	t.gaps = []*Gap{{after: max(t.unit.After, ch.tail), until: t.unit.Last(), way: &ch.next, tail: ch.tail}}
	t.chain, t.unit.ByToken = nil, false
}

// Settles reports whether what a chain has delivered can be written down as one stretch: the
// server keeps a known order, and the last key is the highest in it and in byte order.
func (c *Cover) Settles(t *Task) bool {
	ch := t.chain
	switch {
	case ch == nil || ch.highest == "" || t.IsLevel() && !ch.streams:
		return ch != nil
	case t.IsLevel() || c.server.NoKnownOrder() || c.server.WholeFolders() || ch.tail != ch.highest:
		return false
	}
	return c.server.Known().Ascending && ch.order&keys.NotBytes == 0 && (c.server.InByteOrder() || ch.order == 0) ||
		ch.seen > trust.ProvenRun && ch.order&keys.NotSegments == 0
}

func (c *Cover) settle(t *Task) bool {
	if !c.Settles(t) {
		return false
	}
	if !t.IsLevel() {
		t.chain.settled = t.chain.tail
	}
	if r := t.redo; r != nil && r.owner == t {
		t.redo = nil
		c.leave(r)
	}
	return true
}

// takeLevel takes a page of a level that is listed by token. Its entries are held until it is
// complete. One that is too long for that, or begins with a page of files, is passed on as it
// comes, and it and all below it are then done only together.
func (c *Cover) takeLevel(t *Task, page []store.Entry, ends bool) []*Level {
	ch, q := t.chain, t.listing.First()
	if t.outlook.Verdict == guide.Exact && !c.folders {
		if i := slices.IndexFunc(page, func(e store.Entry) bool { return e.Key == t.unit.Until && !q.IsFolder(e.Key) }); i >= 0 {
			c.emit(t.redo, page[i:i+1], nil)
			c.finish(t)
		} else if ends && t.Required() {
			c.Fail(t, store.ErrNoSuchKey)
		}
		return nil
	}
	// A server may begin a page with the entry that ended the last.
	page = slices.DeleteFunc(page, func(e store.Entry) bool { return e.Key == ch.next.Tail() })
	ch.held = append(ch.held, page...)
	for i := range page {
		ch.rows += page[i].Rows()
	}
	if !ch.streams && !ends {
		if ch.rows < maxHeld && (len(ch.held) == 0 || slices.ContainsFunc(ch.held, func(e store.Entry) bool { return q.IsFolder(e.Key) })) {
			return nil
		}
		c.tie(t)
		ch.streams = true
	}
	entries := ch.held
	ch.held = nil
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Key, b.Key) })
	entries = slices.CompactFunc(entries, func(a, b store.Entry) bool { return a.Key == b.Key })
	return c.addLevel(nil, t, t.unit, entries, ch.streams)
}
