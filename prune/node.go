package prune

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A node is a condition that asks "can a row pass?". Negation has been pushed into the tests, so
// a test that is not yet decided counts as passed, and three-valued logic needs no third value.
// Each folder decides some tests, and leaves a smaller node to its children. Nodes never change.
type node struct {
	kind   nodeKind
	kids   []*node
	column string

	test  *test        // of a keyTest or fileTest
	times timeline.Set // of a timeTest or dateTest
	clock *clock       // of a timeTest
	soft  bool         // of a timeTest: an object with no time passes, as under a lookback
	doubt *doubt
}

type nodeKind uint8

const (
	constant nodeKind = iota
	and
	or
	keyTest   // of a column that a path key may supply
	fileTest  // of a _file column
	timeTest  // of a column that the spec binds to a date
	dateTest  // the instants of a date-valued path key that pass; it lives only while they are combined
	doubtTest // one that a folder could not decide
)

var always, never = &node{}, &node{}

func truth(b bool) *node {
	if b {
		return always
	}
	return never
}

// join simplifies as it builds: constants fold, and the bounds on one column become one set.
func join(kind nodeKind, kids []*node) *node {
	neutral, decisive := always, never
	if kind == or {
		neutral, decisive = never, always
	}
	var flat, timed []*node
	for _, kid := range kids {
		if kid == decisive {
			return decisive
		}
		members := []*node{kid}
		if kid.kind == kind {
			members = kid.kids
		}
		for _, m := range members {
			if m.times != nil {
				timed = append(timed, m)
			} else if m != neutral {
				flat = append(flat, m)
			}
		}
	}
	for len(timed) > 0 {
		merged := *timed[0]
		var sets []timeline.Set
		timed = slices.DeleteFunc(timed, func(n *node) bool {
			same := n.kind == merged.kind && n.column == merged.column
			if same {
				sets, merged.soft = append(sets, n.times), merged.soft && n.soft
			}
			return same
		})
		if kind == or {
			merged.times = timeline.Union(slices.Concat(sets...)...)
		} else if merged.times = timeline.Intersection(sets...); len(merged.times) == 0 {
			return never
		}
		flat = append(flat, &merged)
	}
	switch len(flat) {
	case 0:
		return neutral
	case 1:
		return flat[0]
	}
	return &node{kind: kind, kids: flat}
}

// rewrite replaces each test by what f makes of it. It allocates only if something is left to do.
func (n *node) rewrite(f func(*node) *node) *node {
	if n.kind == constant {
		return n
	}
	if n.kids == nil {
		return f(n)
	}
	var room [8]*node
	kids, changed := room[:0], false
	for _, kid := range n.kids {
		next := kid.rewrite(f)
		changed = changed || next != kid
		if next == truth(n.kind == or) {
			return next
		}
		if next.kind != constant {
			kids = append(kids, next)
		}
	}
	switch {
	case !changed:
		return n
	case len(kids) == 1:
		return kids[0]
	}
	return join(n.kind, kids)
}

// holds evaluates n, given the truth of each test.
func (n *node) holds(f func(*node) bool) bool {
	if n.kind == constant {
		return n == always
	}
	if n.kids == nil {
		return f(n)
	}
	for _, kid := range n.kids {
		if kid.holds(f) == (n.kind == or) {
			return n.kind == or
		}
	}
	return n.kind == and
}

// tests calls f for each test.
func (n *node) tests(f func(*node)) {
	n.rewrite(func(t *node) *node { f(t); return t })
}

// where returns the tests of which f is true.
func (n *node) where(f func(*node) bool) (found []*node) {
	n.tests(func(t *node) {
		if f(t) {
			found = append(found, t)
		}
	})
	return found
}

func (n *node) String() string {
	const shown = 8
	switch {
	case n == always:
		return "TRUE"
	case n.kind == constant:
		return "FALSE"
	case n.test != nil:
		return n.test.text
	case n.kids == nil:
		return spec.Quote(n.column) + " is " + n.times.String()
	}
	var texts []string
	for _, kid := range n.kids[:min(len(n.kids), shown)] {
		if text := kid.String(); kid.kids != nil {
			texts = append(texts, "("+text+")")
		} else {
			texts = append(texts, text)
		}
	}
	if len(n.kids) > shown {
		texts = append(texts, "...")
	}
	if n.kind == or {
		return strings.Join(texts, " OR ")
	}
	return strings.Join(texts, " AND ")
}
