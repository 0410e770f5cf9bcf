package cover

import (
	"cmp"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A Task is a unit that has been narrowed as far as the guide allows. Until it is started it can
// be divided. Then it has gaps, or a chain.
type Task struct {
	unit    Unit
	outlook guide.Outlook
	id      uint64
	redo    *redo
	closed  bool
	err     error

	// announces says that the prefix is itself a folder to deliver, if anything is in it.
	announces bool
	// doubted says that a reply to StartAfter has claimed that there is nothing here.
	doubted bool
	// needsLevel says that the prefix cannot be paged without a delimiter.
	needsLevel bool

	listing *trust.Listing
	gaps    []*Gap
	chain   *chain
}

// add makes a task of u, or returns nil if nothing in it can matter.
func (c *Cover) add(u Unit, r *redo) *Task {
	t := &Task{unit: u, outlook: guide.Outlook{Verdict: guide.Exact}, id: c.newID(), redo: r}
	if u.Kind != Key {
		var narrowed keys.Range
		narrowed, t.outlook = c.guide.Follow(u.Range)
		t.unit = u.part(narrowed)
		first, last := narrowed.Prefix, keys.End(narrowed.Prefix)
		if t.outlook.Verdict == guide.Exact {
			last = first
		}
		if t.outlook.Verdict == guide.Dead || !t.unit.wants(first, last, c.server.InByteOrder()) {
			return nil
		}
		t.announces = c.folders && first != u.Prefix && strings.HasSuffix(first, "/") && len(t.outlook.Next) == 0 &&
			t.unit.wants(first, first, c.server.InByteOrder())
		if c.folders && t.outlook.Verdict == guide.Exact && strings.HasSuffix(first, "/") && !t.announces {
			return nil
		}
	}
	c.tasks[t] = struct{}{}
	r.join()
	return t
}

// Range returns the task's bounds, under the prefix that it is asked for by once it has started.
func (t *Task) Range() keys.Range { return t.unit.Range }

// Outlook returns what the guide said of the task before it started.
func (t *Task) Outlook() guide.Outlook { return t.outlook }

// Open reports whether the task has yet to finish, fail or be replaced.
func (t *Task) Open() bool { return !t.closed }

// IsLevel reports whether the task is listed with a delimiter.
func (t *Task) IsLevel() bool { return t.listing != nil && t.listing.First().Delimiter != "" }

// Doubted reports whether a reply has claimed that the task is empty.
func (t *Task) Doubted() bool { return t.doubted }

// NeedsLevel reports whether the task can be listed only with a delimiter.
func (t *Task) NeedsLevel() bool { return t.needsLevel }

// Announces reports whether the task's prefix is a folder that has yet to be found.
func (t *Task) Announces() bool { return t.announces }

// Required reports whether the task is one object that must exist.
func (t *Task) Required() bool { return t.unit.Kind == Key }

func (t *Task) waiting() bool { return !t.closed && t.listing == nil }

// Untouched reports whether none of the task's range is done.
func (t *Task) Untouched() bool {
	switch {
	case t.chain != nil:
		return len(t.unit.Done) == 0 && t.chain.highest == ""
	case t.listing != nil:
		return len(t.gaps) == 1 && t.gaps[0].after == t.unit.After && t.gaps[0].until >= t.unit.Last()
	}
	return len(t.unit.Done) == 0
}

// Divide replaces a task that has not started by n, each with an even share of its leads.
func (c *Cover) Divide(t *Task, n int) (parts []*Task) {
	leads := t.outlook.Next
	if n = min(n, len(leads)); !t.waiting() || n < 1 {
		return nil
	}
	for i := range n {
		share := leads[len(leads)*i/n : len(leads)*(i+1)/n]
		r := t.unit.Within(keys.Before(share[0]), keys.End(share[len(share)-1]))
		if len(share) == 1 {
			r = t.unit.Narrow(share[0])
		}
		if c.folders { // under a folder's own prefix, the folder itself is no part of a unit
			r = r.Widen(t.unit.Prefix)
		}
		if part := c.add(t.unit.part(r), t.redo); part != nil {
			part.doubted = t.doubted
			parts = append(parts, part)
		}
	}
	c.finish(t)
	return parts
}

// A Method is a way to list a task.
type Method struct {
	// Prefix is the one to ask for. It must start every key that matters, or the task's own is used.
	Prefix  string
	Level   bool
	ByToken bool
}

// Start begins to list a task, as nearly by m as is safe. Requests then come from Ask.
func (c *Cover) Start(t *Task, m Method) {
	if !t.waiting() {
		return
	}
	u, leads, state := &t.unit, t.outlook.Next, c.server.State()
	if t.outlook.Verdict == guide.Exact && !c.folders {
		u.Until, m.Level, m.ByToken = u.Prefix, true, true
	}
	if c.server.WholeFolders() {
		m.Prefix = keys.FolderOf(m.Prefix)
	}
	switch {
	case strings.HasPrefix(u.Prefix, m.Prefix) && c.canWiden(t, m.Prefix):
		t.announces = t.announces && m.Prefix == u.Prefix
		u.Range = u.Widen(m.Prefix)
	case len(leads) > 0 && strings.HasPrefix(m.Prefix, u.Prefix) && !c.folders &&
		strings.HasPrefix(leads[0], m.Prefix) && strings.HasPrefix(leads[len(leads)-1], m.Prefix):
		u.Range = u.Narrow(m.Prefix)
	}
	delimiter := ""
	if m.Level || c.folders || t.needsLevel || c.server.ByFolders() {
		delimiter = "/"
	}
	t.listing = c.server.Begin(u.Prefix, delimiter)
	byToken := m.ByToken || u.ByToken || t.announces || delimiter != "" && len(u.Done) > 0 && state != trust.ByteOrder
	untested := state == trust.Untested && (u.After != "" || len(u.Done) > 0)
	if t.gaps = u.gaps(); byToken || state == trust.Tokens || untested || len(t.gaps) == 0 {
		t.gaps, t.chain, u.ByToken = nil, &chain{next: t.listing.First(), onTrial: !byToken}, true
		return
	}
	if g := t.gaps[len(t.gaps)-1]; g.until == c.edges.of.Until && g.until < keys.End(u.Prefix) && delimiter == "" && !c.server.Sound() {
		g.until += "\x00" // a page that ends at the job's very edge shows nothing of what lies beyond
	}
	if u.Done, t.gaps[0].way = nil, new(t.listing.First()); t.doubted && delimiter != "" && u.After != "" {
		t.listing.Confirms(t.entryAt(u.After))
	}
}

// canWiden reports whether a shorter prefix leaves the task's keys the same. In a job that wants
// folders it must not bring in a folder that has been delivered, and an exact key must stay in its level.
func (c *Cover) canWiden(t *Task, prefix string) bool {
	rest := t.unit.Prefix[len(prefix):]
	if t.announces {
		rest = strings.TrimSuffix(rest, "/")
	}
	return !c.folders && t.outlook.Verdict != guide.Exact || !strings.Contains(rest, "/")
}

// entryAt returns the entry of a level that a bound lies in.
func (t *Task) entryAt(bound string) string {
	if strings.HasPrefix(bound, t.unit.Prefix) {
		if child, ok := keys.ChildOf(t.unit.Prefix, bound); ok {
			return child
		}
	}
	return bound
}

// LookUp returns the HeadObject of a task that is one exact key, or nil if it is not.
func (c *Cover) LookUp(t *Task) *Request {
	if !t.waiting() || t.outlook.Verdict != guide.Exact || c.folders {
		return nil
	}
	r := &Request{Ask: c.server.Begin(t.unit.Prefix, "").First(), task: t}
	r.Head = true
	return r
}

// Reopen replaces a task by one that has not started, and is nil if nothing is left. It refuses
// if what the task has delivered cannot be written down as stretches.
func (c *Cover) Reopen(t *Task) (_ *Task, ok bool) {
	if !t.Open() || t.chain != nil && !c.settle(t) {
		return nil, false
	}
	n := c.add(t.left(), t.redo)
	if n != nil {
		n.needsLevel = t.needsLevel && n.unit.Prefix == t.unit.Prefix
	}
	c.finish(t)
	return n, true
}

// left returns the task as a unit that can be started afresh.
func (t *Task) left() Unit {
	u := t.unit
	switch {
	case u.Kind == Key:
		return Unit{Kind: Key, Range: keys.Range{Prefix: cmp.Or(u.Until, u.Prefix)}}
	case t.chain != nil:
		if t.chain.settled != "" {
			u = u.with(Stretch{Last: t.chain.settled})
		}
		u.ByToken = !t.chain.onTrial || len(u.Done) > 0
		if t.chain.keeps != "" {
			u.Range = u.Narrow(t.chain.keeps)
		}
	case t.listing != nil:
		u.Done = t.stretches()
	}
	if t.IsLevel() {
		u.Kind = Folder
	}
	if t.announces {
		u.Range = u.Widen(strings.TrimSuffix(u.Prefix, "/"))
	}
	return u
}

// needsOrder reports whether taking in a reply would be wrong on a server that walks a file system.
func (t *Task) needsOrder(r *Request, reply store.Reply) bool {
	if len(t.gaps) == 0 || t.closed || r.branches != nil || r.IsFirst() && reply.Token == "" && t.Untouched() {
		return false
	}
	return t.IsLevel() || r.Claim() != "" || len(t.gaps) > 1 || t.gaps[0].until != keys.End(t.unit.Prefix)
}
