// Package guide puts the lister's questions about ranges of keys to a guide, which knows only prefixes.
package guide

import (
	"sort"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

// An Outlook describes the keys that start with a prefix. Package lister has its contract.
type Outlook struct {
	Verdict   Verdict
	Next      []string
	Separator string
}

// A Verdict says how much of what starts with a prefix can matter.
type Verdict uint8

// The verdicts.
const (
	Open Verdict = iota
	Mixed
	Exact
	Dead
)

// An answer with over manyLeads is dear to make, so maxCached of those are kept.
const manyLeads, maxCached = 8, 256

// A Guide says which keys can matter.
type Guide struct {
	below  func(prefix string) Outlook
	cached map[string]Outlook
}

// New returns the Guide of a pure function. The zero Guide wants everything.
func New(below func(prefix string) Outlook) *Guide { return &Guide{below: below} }

// Below describes the keys that start with prefix.
func (g *Guide) Below(prefix string) Outlook {
	if o, ok := g.cached[prefix]; ok || g.below == nil {
		return o
	}
	prefix = strings.Clone(prefix) // the function may keep it, and pages are reused
	o := g.below(prefix)
	if len(o.Next) > manyLeads {
		if g.cached == nil || len(g.cached) == maxCached {
			g.cached = map[string]Outlook{}
		}
		g.cached[prefix] = o
	}
	return o
}

// Follow narrows r for as long as the guide leaves no choice. The outlook there holds only the
// leads that touch r, of which there are none or several.
func (g *Guide) Follow(r keys.Range) (keys.Range, Outlook) {
	for r = r.Narrow(r.Scope()); r.Touches(r.Prefix) && r.After < r.Last(); {
		o := g.Below(r.Prefix)
		if o.Verdict == Dead || o.Verdict == Exact || len(o.Next) == 0 {
			o.Next = nil
			return r, o
		}
		from := sort.Search(len(o.Next), func(i int) bool { return keys.End(o.Next[i]) > r.After })
		to := sort.Search(len(o.Next), func(i int) bool { return o.Next[i] > r.Last() })
		if from >= to {
			break
		}
		if o.Next = o.Next[from:to]; len(o.Next) > 1 {
			return r, o
		}
		r = r.Narrow(o.Next[0])
	}
	return r, Outlook{Verdict: Dead}
}

// Skip returns the furthest bound such that nothing in (from, bound] matters, as far as the
// guide can tell without seeing more names. from starts with prefix or sorts before it.
func (g *Guide) Skip(prefix, from string) string {
	if g.below == nil {
		return max(from, keys.Before(prefix))
	}
	o := g.Below(prefix)
	inside := strings.HasPrefix(from, prefix)
	switch {
	case o.Verdict == Dead, o.Verdict == Exact && inside:
		return max(from, keys.End(prefix))
	case len(o.Next) > 0:
		first := sort.Search(len(o.Next), func(i int) bool { return keys.End(o.Next[i]) > from })
		for _, lead := range o.Next[first:] {
			if from = g.Skip(lead, from); from < keys.End(lead) {
				return from
			}
		}
		return max(from, keys.End(prefix))
	case !inside:
		return max(from, keys.Before(prefix))
	}
	if child, ok := o.Child(prefix, from); ok {
		return g.Skip(child, from)
	}
	return from
}

// Child returns the next longer prefix of key about which the guide can say more, if there is one.
func (o Outlook) Child(prefix, key string) (string, bool) {
	child, ok := keys.ChildOf(prefix, key)
	if i := strings.Index(key[len(prefix):], o.Separator); o.Separator != "" && i >= 0 && (!ok || len(prefix)+i < len(child)) {
		return key[:len(prefix)+i+len(o.Separator)], true
	}
	return child, ok
}

// RulesOut reports whether key, which starts with prefix, cannot matter.
func (g *Guide) RulesOut(prefix, key string) bool {
	return g.Skip(prefix, key) > key && g.Below(key).Verdict != Exact
}
