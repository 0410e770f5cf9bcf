package cover

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// A Level is entries of a reply with a delimiter, whose folders have yet to be entered. They are
// taken in order, and the files among them are put out as their turn comes.
type Level struct {
	task    *Task
	unit    Unit
	id      uint64
	redo    *redo
	entries []store.Entry
	kinds   []Entry
	head    int
	folders int
	// streamed says that a later page may hold entries that sort among these.
	streamed bool
	// before is the highest entry of the earlier pages of a streamed level.
	before string
}

// An Entry says what an entry of a level is.
type Entry uint8

// The kinds of entry.
const (
	Unwanted Entry = iota // it is dead, done or out of bounds
	File
	Subfolder
)

// addLevel appends the level of some entries of t, if any of them is a folder to enter.
func (c *Cover) addLevel(levels []*Level, t *Task, u Unit, entries []store.Entry, streamed bool) []*Level {
	l := &Level{task: t, unit: u, id: c.newID(), redo: t.redo, entries: entries, kinds: make([]Entry, len(entries)), streamed: streamed}
	q, byteOrder := t.listing.First(), c.server.InByteOrder()
	for i, e := range entries {
		switch {
		case !u.wants(e.Key, q.Reach(e.Key), byteOrder):
		case !q.IsFolder(e.Key) && c.folders:
		case !q.IsFolder(e.Key):
			l.kinds[i] = File
		case c.guide.Below(e.Key).Verdict == guide.Dead:
			c.skipped++
		default:
			l.kinds[i] = Subfolder
			l.folders++
		}
	}
	if streamed && len(entries) > 0 {
		l.before = t.chain.passed
		t.chain.passed = max(l.before, q.Reach(entries[len(entries)-1].Key))
	}
	c.levels[l] = struct{}{}
	l.redo.join()
	if c.pass(l, 0); l.Open() {
		return append(levels, l)
	}
	return levels
}

// pass moves the head over n entries, and then to the next folder.
func (c *Cover) pass(l *Level, n int) {
	for _, kind := range l.kinds[l.head : l.head+n] {
		if kind == Subfolder {
			l.folders--
		}
	}
	var files []store.Entry
	l.head += n
	run := slices.Index(l.kinds[l.head:], Subfolder)
	if run < 0 {
		run = len(l.kinds) - l.head
	}
	for ; run > 0; l.head, run = l.head+1, run-1 {
		if l.kinds[l.head] == File {
			files = slices.Grow(files, run)
			files = append(files, l.entries[l.head])
		}
	}
	if c.emit(l.redo, files, nil); !l.Open() {
		delete(c.levels, l)
		c.leave(l.redo)
	}
}

// Open reports whether a folder is left. The head is then at one.
func (l *Level) Open() bool { return l.head < len(l.entries) }

// Folders returns how many folders are left.
func (l *Level) Folders() int { return l.folders }

// Len returns how many entries are left.
func (l *Level) Len() int { return len(l.entries) - l.head }

// At returns the entry i places after the head. It is "" beyond either end of the level.
func (l *Level) At(i int) (string, Entry) {
	if i += l.head; i >= 0 && i < len(l.entries) {
		return l.entries[i].Key, l.kinds[i]
	}
	return "", Unwanted
}

// Streamed reports whether the level's folders can be taken only one by one, or with all the Rest.
func (l *Level) Streamed() bool { return l.streamed }

// Enter makes one task of the next n entries, or none if nothing in them is left to do.
func (c *Cover) Enter(l *Level, n int) (t *Task) {
	if !l.Open() {
		return nil
	}
	if n = min(n, l.Len()); n < 1 || l.streamed || c.folders {
		n = 1
	}
	name, q := strings.Clone(l.entries[l.head].Key), l.task.listing.First()
	r := l.unit.Narrow(name)
	if n > 1 {
		r = l.unit.Within(keys.Before(name), strings.Clone(q.Reach(l.entries[l.head+n-1].Key)))
	}
	if c.folders && l.unit.wants(name, name, c.server.InByteOrder()) {
		c.emit(l.redo, []store.Entry{{Key: name}}, nil)
	}
	if t = c.add(l.unit.part(r), l.redo); t != nil {
		t.doubted = l.task.doubted && t.unit.After != ""
	}
	c.pass(l, n)
	return t
}

// Rest makes one task of what is left of a level, and of the pages of it that have yet to be
// listed. It refuses if those are not next.
func (c *Cover) Rest(l *Level) (_ *Task, ok bool) {
	from := l.task
	if !l.Open() || c.folders || from.closed {
		return nil, false
	}
	u := l.left()
	if l.streamed {
		if from.chain.passed != u.Until || l.before >= l.entries[l.head].Key || u.After == "" {
			return nil, false
		}
		u.Until, u.Done = from.unit.Until, from.unit.Done
		from.unit.Until = u.After // the chain goes on, for what a server with another order has yet to list
	} else {
		i := from.gapAt(l.unit.Until)
		if i == len(from.gaps) || from.gaps[i].after != l.unit.Until || !c.CanDetach(from) {
			return nil, false
		}
		u.Until = from.RangeOf(from.gaps[i]).Until
		defer c.close(from, from.gaps[i])
	}
	t := c.add(u.part(u.Range), l.redo)
	c.pass(l, l.Len())
	return t, true
}

// left returns the level as a unit that can be started afresh.
func (l *Level) left() Unit {
	q := l.task.listing.First()
	u := l.unit.part(l.unit.Within(keys.Before(l.entries[l.head].Key), strings.Clone(q.Reach(l.entries[len(l.entries)-1].Key))))
	u.Kind, u.ByToken = Folder, l.unit.ByToken
	return u
}
