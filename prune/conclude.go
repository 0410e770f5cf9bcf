package prune

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A doubt says why a key cannot tell whether it passes a test, and what to write instead.
type doubt struct {
	id  string // of its warning, which is given once
	why func() string
}

// inDoubt returns the node that a test becomes. It counts as passed until an object hangs on it.
func inDoubt(of *node, id string, why func() string) *node {
	return &node{kind: doubtTest, column: of.column, test: &test{text: of.String()}, doubt: &doubt{id, why}}
}

// conclude returns what is left of the filter for the objects at l, now that no deeper folder can bear on
// it: a constant, or doubts and the tests of each object.
func (j *Judge) conclude(l *level) *node {
	w := &j.objects
	j.lacks = false
	rest := l.rest.rewrite(func(n *node) *node { return j.concludeTest(l, n) })
	if w.findsTime() && w.windowed {
		if _, unclear := w.clocks[0].find(w.parts[:l.parts], true); unclear.always {
			return join(and, []*node{rest, inDoubt(&node{column: timeColumn}, "second date", unclear.why)})
		}
	}
	return rest
}

func (j *Judge) concludeTest(l *level, n *node) *node {
	w := &j.objects
	switch {
	case n.kind == timeTest:
		return j.concludeTime(l, n)
	case n.kind != keyTest:
		return n
	}
	if i := slices.IndexFunc(w.entries, func(e spec.Entry) bool { return e.Kind == spec.Identity && e.Column == n.column && e.Key != n.column }); i >= 0 {
		return inDoubt(n, "detect "+w.entries[i].Key, func() string {
			return fmt.Sprintf("the key %s, which %s binds, was not detected in it, so nothing tells whether %s%s; to leave out such files, add AND %[1]s IS NOT NULL",
				spec.Quote(w.entries[i].Key), w.entries[i], n, w.offerEntry(w.entries[i]))
		})
	}
	if _, declared := w.declared[n.column]; declared || w.log.superset {
		return always
	}
	j.lacks = j.lacks || !w.keys[n.column].seen.Load()
	return truth(n.test.op == filter.IsNull && !n.test.negated)
}

func (j *Judge) concludeTime(l *level, n *node) *node {
	w, c := &j.objects, n.clock
	span, unclear := w.spanAt(c, l, w.log, true)
	parts := w.parts[:l.parts]
	if unclear.why == nil && c.found != nil && span != timeline.Always && span.To-span.From > (25*time.Hour).Microseconds() {
		unclear = unnamed(w.path, parts)
	}
	switch some, all := n.times.Holds(c.rows(span)); {
	case !some:
		return never
	case all:
		return always
	case n.soft:
	case unclear.why != nil:
		return inDoubt(n, "date "+c.column, unclear.why)
	case span != timeline.Always:
	case !w.log.superset && slices.ContainsFunc(parts, func(p Partition) bool { return p.Null && c.reads(p.Name) }):
		return never
	default:
		id, why := w.undatedAdvice(c)
		return inDoubt(n, id, func() string { return why })
	}
	if w.stamped(n) {
		return n
	}
	return always
}

// reads reports whether a path key of that name would give the clock a time.
func (c *clock) reads(name string) bool {
	if c.found != nil {
		return dateName.MatchString(name)
	}
	return slices.ContainsFunc(c.keys[:], func(keys []string) bool { return slices.Contains(keys, name) })
}

// undatedAdvice returns the id and the text of the doubt about an object with no time.
func (w *walk) undatedAdvice(c *clock) (id, why string) {
	const rest = "to leave out such files, narrow the pattern or add an --exclude; to go by the time of upload, write --where '_file.modified >= NOW() - 6 hours'"
	switch {
	case c.found != nil:
		return "undated", "it has no folder with a time, such as year=2024/ or dt=2024-03-15/, for the window to go by: " + noLayout + "; " + rest
	case w.spelled(c):
		return "undated", "it has no date where the layout has one: if a prefix comes before the date, end the resource with it; " + rest
	}
	if i := slices.IndexFunc(w.typed, func(e spec.Entry) bool { return e.Column == c.column && w.undetected(e) }); i >= 0 {
		e := w.typed[i]
		return "detect " + e.Key, fmt.Sprintf("[%s] the key %q was not detected in it, so %s skips nothing%s; %s", specSetting, e.Key, e, w.offerEntry(e), rest)
	}
	return "undated", fmt.Sprintf("none of its folders gives %s a time: %s", spec.Quote(c.column), rest)
}

// doubting returns rest with a doubt for each test of a value that f lacks.
func doubting(rest *node, f *File) *node {
	return rest.rewrite(func(n *node) *node {
		if n.kind != fileTest || n.test.op == filter.IsNull || !f.lacks(n.column) {
			return n
		}
		return inDoubt(n, "lacks "+n.column, func() string {
			return fmt.Sprintf("the listing has no %s for it, so nothing tells whether %s: to leave out such objects, add AND %[1]s IS NOT NULL", n.column, n)
		})
	})
}

// decide evaluates what conclude has left for one object, and notes a doubt on which it hangs.
func (j *Judge) decide(key string, rest *node, passes func(*node) bool) bool {
	if j.doubt = ""; rest.kind == constant {
		return rest == always
	}
	var first *node
	if rest.holds(func(n *node) bool {
		if n.kind == doubtTest && first == nil {
			first = n
		}
		return n.kind != doubtTest && passes(n)
	}) {
		return true
	} else if first == nil || !rest.holds(func(n *node) bool { return n.kind == doubtTest || passes(n) }) {
		return false
	}
	if log := j.objects.log; !log.superset {
		j.doubt, j.doubted = fmt.Sprintf("%q is in doubt: %s", key, first.doubt.why()), key
	} else if !log.has(first.doubt.id) {
		log.add(first.doubt.id, fmt.Sprintf("%q is kept, as are any like it: %s", key, first.doubt.why()))
	}
	return true
}

// Doubt says why the object that was last kept may not be one that was meant, or is "". A scan that would
// select it should be refused. It is always "" under Config.Superset.
func (j *Judge) Doubt() string { return j.doubt }

// DoubtBelow is Doubt for a scan with that listing prefix. For an object with no time, it offers the layout that its key suggests.
func (j *Judge) DoubtBelow(prefix string) string {
	if i := strings.LastIndex(j.doubt, noLayout); i >= 0 {
		return j.doubt[:i] + offerLayout(prefix, []string{j.doubted}, j.objects.now) + j.doubt[i+len(noLayout):]
	}
	return j.doubt
}

// Lacks reports whether the object that was last judged has no path key for a column that has not turned up yet.
func (j *Judge) Lacks() bool { return j.lacks }

// An unclear is why the path keys do not tell a folder's time as finely as they seem to.
type unclear struct {
	why    func() string // nil if they do
	always bool          // it matters even if the time that they do tell is wholly in the window
}
