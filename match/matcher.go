package match

import (
	"slices"
	"strings"
)

// A Matcher matches paths against a list of patterns, all in one pass. It learns as it goes,
// within about two megabytes or 8 KB a pattern, so each goroutine needs its own.
// It is fastest when the paths of a folder come together, as they do in a listing.
type Matcher struct {
	dfa *dfa

	last    []byte   // the last path up to its last slash; a copy, so as not to pin the caller's
	folders []folder // its folders, from the root down
}

// A folder is where the dfa stood after a slash of the last path.
type folder struct {
	length int
	state  *state
}

// NewMatcher returns a Matcher for the patterns. With none, it matches nothing.
func NewMatcher(patterns ...*Pattern) *Matcher {
	return &Matcher{dfa: newDFA(compile(patterns))}
}

// Match returns the index of the first pattern that matches the whole of path, or -1.
func (m *Matcher) Match(path string) int {
	s, name := m.enter(path)
	if len(name) > 1 {
		if s, name = m.dfa.step(s, name[0]), name[1:]; m.dfa.rulesOut(s, name[len(name)-1]) {
			return -1
		}
	}
	return m.dfa.run(s, name).match
}

// Covers returns the index of the first pattern that matches every path that starts with prefix,
// as "tmp/**" does for "tmp/", or -1 if none is known to.
func (m *Matcher) Covers(prefix string) int { return m.after(prefix).covers }

// A Verdict says how much of what starts with a prefix can match.
type Verdict uint8

const (
	// Open means that no longer prefix is Dead, as under "**".
	Open Verdict = iota
	// Mixed means that a longer prefix may be Dead.
	Mixed
	// Exact means that the prefix matches and nothing longer does.
	Exact
	// Dead means that nothing matches.
	Dead
)

// Below judges the paths that start with prefix, which may end anywhere, the prefix included.
//
// If next is not empty, every such path that matches goes on with one of its strings. They are
// in byte order, none is empty or starts with another, and there are at most 4,096. They cover
// one group, range or small class and the literal text around it; ask again for the next.
// The caller must not change them.
func (m *Matcher) Below(prefix string) (verdict Verdict, next []string) {
	switch s := m.after(prefix); {
	case len(s.threads) == 0:
		return Dead, nil
	case s.deep:
		return Open, nil
	case s.match < 0:
		return Mixed, m.dfa.continuations(s)
	case slices.ContainsFunc(s.threads, func(i int32) bool { return m.dfa.nodes[i].op != opAccept }):
		return Mixed, nil
	}
	return Exact, nil
}

// after returns the state that path leads to.
func (m *Matcher) after(path string) *state { return m.dfa.run(m.enter(path)) }

// enter returns the state that path's folders lead to, going on from the deepest that it shares
// with the last path, and the rest of it.
func (m *Matcher) enter(path string) (_ *state, name string) {
	if len(m.folders) == 0 || m.folders[0].state != m.dfa.start { // let go of what the dfa forgot
		m.folders = []folder{{0, m.dfa.start}}
	}
	f := m.folders[len(m.folders)-1]
	for f.length > len(path) || path[:f.length] != string(m.last[:f.length]) {
		m.folders = m.folders[:len(m.folders)-1]
		f = m.folders[len(m.folders)-1]
	}
	for {
		rest := path[f.length:]
		i := strings.IndexByte(rest, '/')
		if i < 0 {
			return f.state, rest
		}
		m.last = append(m.last[:f.length], rest[:i+1]...)
		f = folder{len(m.last), m.dfa.step(m.dfa.run(f.state, rest[:i]), '/')}
		m.folders = append(m.folders, f)
	}
}
