// Package timeline reads times, dates and durations, and does arithmetic on sets of instants.
package timeline

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"time"
)

// The ends of the line, which stand for "unbounded".
const (
	Min int64 = math.MinInt64
	Max int64 = math.MaxInt64
)

// A Span is the instants [From, To), in microseconds since 1970.
type Span struct{ From, To int64 }

// Always is the whole line.
var Always = Span{Min, Max}

// Widen moves the start back and the end forward, stopping at the ends of the line.
func (s Span) Widen(back, forward time.Duration) Span {
	b, f := back.Microseconds(), forward.Microseconds()
	return Span{max(s.From, Min+b) - b, min(s.To, Max-f) + f}
}

// Hours returns the whole hours that s touches.
func (s Span) Hours() Span {
	const hour = int64(time.Hour / time.Microsecond)
	if s.From != Min {
		s.From -= (s.From%hour + hour) % hour
	}
	if s.To != Max {
		s.To += (hour - s.To%hour) % hour
	}
	return s
}

func (s Span) String() string {
	format := func(n int64) string { return time.UnixMicro(n).UTC().Format(time.RFC3339Nano) }
	switch {
	case s == Always:
		return "any time"
	case s.From == Min:
		return "before " + format(s.To)
	case s.To == Max:
		return "from " + format(s.From) + " on"
	}
	return "from " + format(s.From) + " until " + format(s.To)
}

// Instant returns the span of t alone.
func Instant(t time.Time) Span {
	n := t.UnixMicro()
	return Span{n, n + 1}
}

// A Set is spans in order that neither touch nor are empty. It is never changed in place.
type Set []Span

// Union returns the instants that are in any of the spans, and may reorder its argument.
func Union(spans ...Span) Set {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	var set Set
	for _, s := range spans {
		switch last := len(set) - 1; {
		case s.From >= s.To:
		case last >= 0 && s.From <= set[last].To:
			set[last].To = max(set[last].To, s.To)
		default:
			set = append(set, s)
		}
	}
	return set
}

// Complement returns the instants that are not in the set.
func (set Set) Complement() Set {
	var gaps Set
	from := Min
	for _, s := range set {
		if s.From > from {
			gaps = append(gaps, Span{from, s.From})
		}
		from = s.To
	}
	if from < Max {
		gaps = append(gaps, Span{from, Max})
	}
	return gaps
}

// Intersection returns the instants that are in all of the sets.
func Intersection(sets ...Set) Set {
	var gaps []Span
	for _, set := range sets {
		gaps = append(gaps, set.Complement()...)
	}
	return Union(gaps...).Complement()
}

// Widen widens every span.
func (set Set) Widen(back, forward time.Duration) Set {
	spans := make([]Span, len(set))
	for i, s := range set {
		spans[i] = s.Widen(back, forward)
	}
	return Union(spans...)
}

// Holds reports whether the set has some of the instants of s, and whether it has all.
func (set Set) Holds(s Span) (some, all bool) {
	lo := sort.Search(len(set), func(i int) bool { return set[i].To > s.From })
	if lo == len(set) || set[lo].From >= s.To {
		return false, false
	}
	return true, set[lo].From <= s.From && s.To <= set[lo].To
}

func (set Set) String() string {
	const shown = 4
	if len(set) == 0 {
		return "at no time"
	}
	var parts []string
	for _, s := range set[:min(len(set), shown)] {
		parts = append(parts, s.String())
	}
	if len(set) > shown {
		parts = append(parts, "later")
	}
	return strings.Join(parts, ", or ")
}
