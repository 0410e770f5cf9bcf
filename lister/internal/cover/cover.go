// Package cover answers: what is done, what is left, and which entries of this reply are new?
//
// The contract. A job is a set of keys, held as disjoint Tasks and Levels. Only this package marks
// a key as done, and on only two grounds: the guide rules it out, or a trust.Proof covers it.
//
//   - A key is put out when it is first marked, so it comes once.
//   - The pages put out, less those that Position says to discard, and the units of that Position
//     are at all times the whole job.
//   - Whatever a planner calls, in any order and with any arguments, both still hold. A call that
//     would not be safe does nothing, and says so. A planner that stops early leaves work in the
//     Position, and never a short list.
//
// A Task is listed in ranges where the server's order can be relied on (ranges.go), and by one
// chain of tokens where it cannot (tokens.go). A key whose versions take more than one page is
// marked with the first, and is then a task of its own (history.go). Nothing here knows of S3, or of speed.
package cover

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// ErrDisorder fails a task of which it can no longer be told what has been delivered.
var ErrDisorder = errors.New("the server lists keys in an order of its own")

// A Cover is the account of one job.
type Cover struct {
	guide   *guide.Guide
	server  *trust.Server
	folders bool // the job wants folders, and no files
	lastID  *uint64

	todo      []Unit
	tasks     map[*Task]struct{}
	levels    map[*Level]struct{}
	redos     map[*redo]struct{}
	histories []*history
	failed    []*Task
	errs      []error

	out          []Page
	skipped      int64
	bucketSeen   bool // a reply has shown that the bucket exists
	orderAssumed bool // some keys were marked on the strength of the server's order
	edges        edges
}

// A Page is entries that have just been marked. ID is what a Position may name to discard it.
type Page struct {
	Entries []store.Entry
	ID      uint64
	Memory  *store.Memory
}

// New returns the Cover of some disjoint units. It draws the IDs of its pages from lastID.
func New(units []Unit, folders bool, g *guide.Guide, s *trust.Server, lastID *uint64) *Cover {
	c := &Cover{
		guide: g, server: s, folders: folders, lastID: lastID, todo: units,
		tasks: map[*Task]struct{}{}, levels: map[*Level]struct{}{}, redos: map[*redo]struct{}{},
	}
	if len(units) == 1 {
		c.edges.of = units[0].Range
	}
	return c
}

func (c *Cover) newID() uint64 {
	*c.lastID++
	return *c.lastID
}

// Open takes up the next of the given units, and returns it with its task, which is nil if
// nothing in it can matter.
func (c *Cover) Open() (_ *Task, _ Unit, ok bool) {
	if len(c.todo) == 0 {
		return nil, Unit{}, false
	}
	u := c.todo[0]
	c.todo = c.todo[1:]
	for _, d := range u.Done {
		if !strings.HasSuffix(d.Last, keys.Top) { // the end of a skip need not lie in a folder that exists
			c.server.Sample(u.Prefix, d.Last)
		}
	}
	return c.add(u, nil), u, true
}

// Finished reports whether all the work has been listed or has failed.
func (c *Cover) Finished() bool { return len(c.todo)+len(c.tasks)+len(c.levels) == 0 }

// Drain returns the pages marked, and the number of dead folders passed over, since the last call.
func (c *Cover) Drain() (pages []Page, skipped int64) {
	pages, skipped, c.out, c.skipped = c.out, c.skipped, nil, 0
	return pages, skipped
}

func (c *Cover) emit(r *redo, entries []store.Entry, m *store.Memory) {
	if len(entries) > 0 && entries[0].History() != nil {
		entries = c.spread(r, entries, m)
	}
	c.put(r, entries, m)
}

func (c *Cover) put(r *redo, entries []store.Entry, m *store.Memory) {
	if len(entries) == 0 {
		m.Release()
		return
	}
	p := Page{Entries: slices.Clip(entries), Memory: m}
	if r != nil {
		p.ID, r.used = r.id, true
	}
	c.out = append(c.out, p)
}

// A Request is one query for a task. Only a Cover makes one, and it answers for at most one reply.
type Request struct {
	trust.Ask
	task *Task
	// from is the bound that the reply goes on from. A cut has none: it proves only its own run of keys.
	from     string
	cut      bool
	branches *Branches
	spent    bool
}

// Task returns the task that r is for, which is nil for a Hint.
func (r *Request) Task() *Task { return r.task }

// IsCut reports whether r starts somewhere that no other request has led to.
func (r *Request) IsCut() bool { return r.cut }

// Hint returns a request for one level whose reply marks nothing.
func (c *Cover) Hint(prefix string) *Request {
	return &Request{Ask: c.server.Begin(prefix, "/").First()}
}

// A Result is what a reply has changed.
type Result struct {
	// Fresh counts the entries that were not covered before.
	Fresh int
	// Gap is the first that is left at or after the end of the page, if the task is in ranges.
	Gap *Gap
	// Levels holds the folders that now wait to be entered.
	Levels []*Level
	// Onward follows a cut that has come to an empty page.
	Onward *Request
}

// Waits reports whether a reply cannot be taken until the server's order has been probed.
func (c *Cover) Waits(r *Request, reply store.Reply) bool {
	return c.server.State() == trust.InDoubt && r.task != nil && r.task.needsOrder(r, reply) && !c.server.Sure()
}

// Take marks what the reply to r proves. Its entries must not be used afterwards.
func (c *Cover) Take(r *Request, p trust.Proof) Result {
	t := r.task
	c.bucketSeen = c.bucketSeen || !r.Head
	if t == nil || !t.Open() || r.spent {
		return Result{}
	}
	r.spent = true
	if r.branches != nil {
		c.addBranches(r, p)
		return Result{}
	}
	if t.announces && len(p.Entries) > 0 {
		t.announces = false
		c.emit(t.redo, []store.Entry{{Key: t.unit.Prefix}}, nil)
	}
	whole := r.IsFirst() && p.Ends && t.Untouched()
	switch state := c.server.State(); {
	case r.Head:
		c.emit(t.redo, p.Entries, nil)
		c.finish(t)
		return Result{}
	case p.Err != nil:
		c.Fail(t, p.Err)
		return Result{}
	case p.Unsafe && (t.chain == nil || r.Token == t.chain.next.Token):
		t.needsLevel = true
		return Result{}
	case t.chain == nil && !whole && (state == trust.Untested || state == trust.Tokens):
		c.fallBack(t)
	}
	switch {
	case !t.Open():
		return Result{}
	case t.chain != nil:
		return c.takeByToken(r, p)
	case c.Waits(r, p.Reply):
		return Result{}
	}
	return c.takeRange(r, p)
}

// Missing takes the failure of a request, which settles a lookup if it is a 404. A missing bucket
// gives the same 404, so a job that would end on nothing else must list its last key.
func (c *Cover) Missing(r *Request, err error) {
	switch t := r.task; {
	case !r.Head || !t.Open() || !errors.Is(err, store.ErrNoSuchKey):
	case t.unit.Kind == Key:
		c.Fail(t, err)
	case c.bucketSeen || len(c.todo)+len(c.tasks)+len(c.levels) > 1:
		c.finish(t)
	}
}

// Fail gives a task up. Its keys stay in the Position.
func (c *Cover) Fail(t *Task, err error) {
	if t.Open() {
		t.closed, t.err = true, err
		delete(c.tasks, t)
		c.failed, c.errs = append(c.failed, t), append(c.errs, err)
	}
}

// FailRanges fails every task that is listed in ranges.
func (c *Cover) FailRanges(err error) {
	for _, t := range c.openTasks() {
		if len(t.gaps) > 0 {
			c.Fail(t, err)
		}
	}
}

// Failures returns the errors of the failed tasks, in the order of failing.
func (c *Cover) Failures() []error { return c.errs }

func (c *Cover) finish(t *Task) {
	t.closed = true
	delete(c.tasks, t)
	c.leave(t.redo)
}

func (c *Cover) openTasks() []*Task {
	return slices.SortedFunc(maps.Keys(c.tasks), func(a, b *Task) int { return cmp.Compare(a.id, b.id) })
}
