package prune

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// longList is the fewest values of an IN that are looked up, rather than tried one by one.
const longList = 16

// A list is many tests of one column for equality, joined by OR, or for inequality, joined by AND.
// A value decides all but a few of them alike, and the list finds those few.
type list struct {
	all     []*node
	texts   map[string][]*node // by their plain spelling
	numbers []*node            // in order
	times   []*node            // in order
	others  []*node
}

// gather replaces each long run of such tests among the kids of an and or an or by a list.
func gather(kind nodeKind, kids []*node) []*node {
	if len(kids) < longList {
		return kids
	}
	op, word := filter.Eq, "IN"
	if kind == and {
		op, word = filter.Ne, "NOT IN"
	}
	listable := func(n *node) bool {
		return n.test != nil && n.test.op == op && n.test.list == nil && !n.test.part && n.test.asDate == nil && n.column != "_file.size" && n.column != "_file.modified"
	}
	byColumn := map[string][]*node{}
	for _, n := range kids {
		if listable(n) {
			byColumn[n.column] = append(byColumn[n.column], n)
		}
	}
	var gathered []*node
	for _, n := range kids {
		switch members := byColumn[n.column]; {
		case !listable(n) || len(members) < longList:
			gathered = append(gathered, n)
		case n == members[0]:
			text := fmt.Sprintf("%s %s (%.80s and %d more)", spec.Quote(n.column), word, n.test.value, len(members)-1)
			gathered = append(gathered, &node{kind: n.kind, column: n.column, test: &test{op: op, text: text, list: newList(members)}})
		}
	}
	return gathered
}

func newList(members []*node) *list {
	l := &list{all: members, texts: map[string][]*node{}}
	for _, n := range members {
		switch v := &n.test.value; v.Kind {
		case filter.Numeric:
			l.numbers = append(l.numbers, n)
		case filter.Bool:
			l.others = append(l.others, n)
		default:
			l.texts[plain(v.Text)] = append(l.texts[plain(v.Text)], n)
		}
		if n.test.timed {
			l.times = append(l.times, n)
		}
	}
	// One time speaks for all about a value that is no date.
	if i := slices.IndexFunc(members, func(n *node) bool { return n.test.value.Kind == filter.Time }); i >= 0 {
		l.others = append(l.others, members[i])
	}
	slices.SortFunc(l.numbers, func(a, b *node) int { return a.test.value.Number.Compare(b.test.value.Number) })
	slices.SortFunc(l.times, func(a, b *node) int { return a.test.value.First.Compare(b.test.value.First) })
	return l
}

// near returns the tests whose literal may equal the value, as text or as a number.
func (l *list) near(value string) []*node {
	found := slices.Concat(l.others, l.texts[plain(value)])
	if len(l.numbers) == 0 {
		return found
	}
	if n, ok := filter.ParseNumber(value); ok {
		if i, ok := slices.BinarySearchFunc(l.numbers, n, func(m *node, n filter.Number) int { return m.test.value.Number.Compare(n) }); ok {
			found = append(found, l.numbers[i])
		}
	}
	return found
}

// during returns the tests whose literal may overlap the value, if that is a date or a time.
func (l *list) during(value string, zone *time.Location) []*node {
	if len(l.times) == 0 {
		return nil
	}
	var span timeline.Span
	if d, ok := timeline.ParseDate(value); ok {
		span = d.Span(time.UTC)
	} else if at, _, ok := timeline.ParseTime(value, zone); ok {
		span = timeline.Instant(at)
	} else {
		return nil
	}
	// A literal stands for a month at the most, and no zone is two days from UTC.
	const day = 24 * time.Hour
	span = span.Widen(33*day, 2*day)
	from := func(limit int64) int {
		return sort.Search(len(l.times), func(i int) bool { return timeline.Instant(l.times[i].test.value.First).From >= limit })
	}
	return l.times[from(span.From):from(span.To)]
}

func (l *list) onKey(op filter.Op, part *Partition, zone *time.Location) *node {
	results := append(l.near(part.Value), l.during(part.Value, zone)...)
	if n := lengthOf(part.Name); n != asWritten && len(l.numbers) < len(l.all) {
		results = slices.Clone(l.all)
	}
	for i, n := range results {
		results[i] = n.onKey(part, zone)
	}
	if op == filter.Eq {
		return join(or, results)
	}
	return join(and, results)
}

func (l *list) onText(op filter.Op, value string) bool {
	equal := slices.ContainsFunc(l.near(value), func(n *node) bool { return n.test.onText(value) == (op == filter.Eq) })
	return equal == (op == filter.Eq)
}

// equalities returns the tests for equality or inequality with text that n is made of.
func (n *node) equalities() (found []*node) {
	if t := n.test; t.list != nil {
		for _, member := range t.list.all {
			found = append(found, member.equalities()...)
		}
	} else if (t.op == filter.Eq || t.op == filter.Ne) && t.value.Kind == filter.String && !t.timed && t.value.Text != "" {
		found = append(found, n)
	}
	return found
}
