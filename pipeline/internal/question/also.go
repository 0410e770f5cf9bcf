package question

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Dawn is before any time that a folder can name.
var Dawn = time.Date(1850, 1, 1, 0, 0, 0, 0, time.UTC)

// Unbounded returns the question without the lower bounds that move: it selects all that it ever did.
func (q *Question) Unbounded() *Question {
	all := *q
	if all.Anchor, all.also, all.wide = Dawn, nil, nil; !q.NotBefore.IsZero() {
		all.NotBefore = Dawn
	}
	_ = all.readPlan() // only its times differ from those of one that has been read
	return &all
}

// Bounded returns the question without the prefixes of Demand.Also.
func (q *Question) Bounded() *Question {
	some := *q
	some.also, some.wide = nil, nil
	return &some
}

// Also reports whether a key is under a prefix of Demand.Also.
func (q *Question) Also(bucket, key string) bool {
	prefixes := q.also[bucket]
	i, found := slices.BinarySearch(prefixes, key)
	return found || i > 0 && strings.HasPrefix(key, prefixes[i-1])
}

func (q *Question) readAlso(d record.Demand) {
	if q.also, q.wide = nil, nil; len(d.Also) == 0 {
		return
	}
	q.wide, q.also = q.Unbounded(), map[string][]string{}
	for bucket, prefixes := range d.Also {
		q.also[bucket] = Outermost(slices.Clone(prefixes))
	}
}

// Outermost sorts prefixes, and drops those that start with another.
func Outermost(prefixes []string) []string {
	slices.Sort(prefixes)
	kept := prefixes[:0]
	for _, p := range prefixes {
		if len(kept) == 0 || !strings.HasPrefix(p, kept[len(kept)-1]) {
			kept = append(kept, p)
		}
	}
	return kept
}

// An alsoGuide leads to the prefixes of Demand.Also, besides where the bounded question does.
type alsoGuide struct {
	q             *Question
	bucket        string
	bounded, wide lister.Guide
}

func (g alsoGuide) Below(prefix string) lister.Outlook {
	if g.q.Also(g.bucket, prefix) {
		return g.wide.Below(prefix)
	}
	below := g.q.also[g.bucket]
	below = below[sort.SearchStrings(below, prefix):]
	below = below[:sort.Search(len(below), func(i int) bool { return !strings.HasPrefix(below[i], prefix) })]
	o := g.bounded.Below(prefix)
	if len(below) == 0 || o.Verdict != lister.Dead && len(o.Next) == 0 || g.wide.Below(prefix).Verdict == lister.Dead {
		return o
	}
	return lister.Outlook{Verdict: lister.Mixed, Next: Outermost(slices.Concat(o.Next, below))}
}
