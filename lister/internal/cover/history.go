package cover

import (
	"slices"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

const (
	// maxUnsent is how many versions of a key wait for its last. More are put out as they come,
	// and a Position then says to discard them.
	maxUnsent = 1000
	// maxUnasked is how many histories may wait for the planner to ask for their next page.
	maxUnasked = 256
)

// A history is a key that has been marked, and whose versions go on in the next page. To the rest
// of the cover it is a task that is done only as a whole. The planner never hears of it: mostly a
// chain wants that page too, and then one reply serves both.
type history struct {
	task   *Task
	next   trust.Ask
	asked  bool
	unsent []store.Entry
	last   store.Entry
}

// spread returns the versions that entries stand for, less those of each key that is cut short.
func (c *Cover) spread(r *redo, entries []store.Entry, m *store.Memory) []store.Entry {
	return store.Spread(slices.DeleteFunc(entries, func(e store.Entry) bool {
		more := e.History().More
		if more != nil && !c.guide.RulesOut(more.Prefix, e.Key) {
			h := &history{next: c.server.Begin(more.Prefix, more.Delimiter).First()}
			h.next.Query = *more
			h.add(e.History().Rows)
			h.task = &Task{unit: Unit{Kind: Tree, Range: keys.Range{Prefix: h.last.Key, Until: h.last.Key}}, id: c.newID()}
			c.tasks[h.task], c.histories = struct{}{}, append(c.histories, h)
			c.tie(h.task)
			h.task.redo.within = r
		}
		return more != nil
	}), m)
}

func (h *history) add(rows []store.Entry) {
	for _, e := range rows {
		e = store.Follow(&h.last, e)
		h.unsent = append(h.unsent, e)
		h.last, h.last.Version = e, new(*e.Version) // the receiver may change its own
	}
}

// send puts out the versions that wait. If the key is a part of a redo, they go when that does.
func (c *Cover) send(h *history, last bool) {
	r := h.task.redo
	switch {
	case !last || !c.pending(r.within):
	case r.used:
		r.within.parts = append(r.within.parts, r.id)
	default:
		r = r.within
	}
	c.put(r, h.unsent, nil)
	h.unsent = nil
}

// waiting returns the history that the reply to q goes on with, or nil.
func (c *Cover) waiting(q store.Query) *history {
	q.MaxKeys = 0
	for _, h := range c.histories {
		if h.next.Query == q {
			return h
		}
	}
	return nil
}

// Asked notes that a planner's request is on its way.
func (c *Cover) Asked(q store.Query) {
	if h := c.waiting(q); h != nil {
		h.asked = true
	}
}

// Unasked returns a request for the next versions of a key, if no other will bring them. With
// pressing set, it does so only if too many keys wait.
func (c *Cover) Unasked(pressing bool) (trust.Ask, bool) {
	var oldest *history
	n := 0
	for _, h := range slices.Backward(c.histories) {
		if !h.asked {
			oldest, n = h, n+1
		}
	}
	if n == 0 || pressing && n <= maxUnasked {
		return trust.Ask{}, false
	}
	oldest.asked = true
	return oldest.next, true
}

// TakeRest takes the outcome of any request, for the key that it may go on with. Only the failure
// of a request from Unasked, which own says it is, fails that key.
func (c *Cover) TakeRest(q store.Query, reply store.Reply, err error, own bool) {
	h := c.waiting(q)
	if h == nil {
		return
	}
	if h.asked = false; err == nil {
		h.add(reply.Rest)
		var next *trust.Ask
		if len(reply.Entries) == 0 {
			p := c.server.Judge(h.next, reply)
			next, err, own = p.Next, p.Err, true
		}
		if err == nil && (next == nil || len(h.unsent) > maxUnsent) {
			c.send(h, next == nil)
		}
		if next != nil {
			h.next = *next
		} else if err == nil {
			c.finish(h.task)
		}
	}
	if err != nil && own {
		c.Fail(h.task, err)
	}
	c.histories = slices.DeleteFunc(c.histories, func(h *history) bool { return !h.task.Open() })
}
