package prune

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A complaint reports a condition that parses but cannot be meant.
type complaint func(e *filter.Expr, problem string)

// lower turns a parsed condition, or its negation, into a node.
func (b *builder) lower(e *filter.Expr, negated bool, complain complaint) *node {
	switch e.Op {
	case filter.Unknown:
		return always
	case filter.True, filter.False:
		return truth((e.Op == filter.True) != negated)
	case filter.Not:
		return b.lower(e.Kids[0], !negated, complain)
	case filter.And, filter.Or:
		kids := make([]*node, len(e.Kids))
		for i, kid := range e.Kids {
			kids[i] = b.lower(kid, negated, complain)
		}
		if (e.Op == filter.And) != negated {
			return join(and, gather(and, kids))
		}
		return join(or, gather(or, kids))
	default:
		return b.lowerTest(e, negated, complain)
	}
}

func (b *builder) lowerTest(e *filter.Expr, negated bool, complain complaint) *node {
	t := newTest(e, negated)
	if e.Keyword == "LIKE" && strings.Contains(t.value.Text, "%") && !strings.ContainsAny(t.value.Text, "*?") {
		b.log.add("like", fmt.Sprintf("in %s the %% is a plain character: the wildcards are * and ?", t.text))
	}
	if e.Part != "" && (e.Part != "year" || e.Op == filter.IsNull) {
		b.note(t.text + ": only the year of a time is one range, so every file is kept")
		return always
	}
	if strings.HasPrefix(e.Column, "_file.") {
		return b.lowerFile(e, t, complain)
	}
	if c := b.clock(e.Column); c != nil {
		return b.lowerTime(e, t, c, complain)
	}
	b.columns = append(b.columns, e.Column)
	return &node{kind: keyTest, column: e.Column, test: t}
}

func (b *builder) lowerTime(e *filter.Expr, t *test, c *clock, complain complaint) *node {
	if t.op == filter.IsNull || t.op == filter.Like {
		if !t.negated || t.op == filter.Like {
			b.note(t.text + ": a folder's date cannot tell")
		}
		return always
	}
	if !b.readsAsTime(e, t, c.seconds, complain) {
		return always
	}
	return c.within(t.times)
}

// readsAsTime makes sure that t has its times, reading a number as a count since 1970.
func (b *builder) readsAsTime(e *filter.Expr, t *test, seconds bool, complain complaint) bool {
	n, ok := filter.ParseNumber(t.value.Text)
	// Ten digits in quotes can spell an hour, but on a column of seconds they are seconds.
	if t.timed && (!ok || !seconds || t.value.Date.Unit != timeline.Hour) {
		return true
	}
	if !ok {
		complain(e, fmt.Sprintf(`%.40q is a time, and %.40q is not: write one as "2024-03-15" or "2024-03-15T10:00:00Z"`, e.Column, t.value.Text))
		return false
	}
	unit, name := time.Millisecond, "epoch_millis"
	if seconds {
		unit, name = time.Second, "epoch_second"
	}
	at, ok := n.Epoch(unit)
	if !ok || at.Year() < 1971 || at.Year() > 2100 {
		text := fmt.Sprintf("%s skips nothing: as %s the number is not between the years 1971 and 2100, so the unit is likely wrong", t.text, name)
		b.log.add("unit "+e.Column, text)
		b.note(text)
		return false
	}
	t.timed, t.times = true, passing(t.op, at, at)
	return true
}

var fileColumns = append([]string{"_file.name", "_file.path", "_file.size", "_file.modified", "_file.storage_class"}, versionColumns...)

// FileColumns returns the names by which a filter tests the object itself.
func FileColumns() []string { return slices.Clone(fileColumns) }

func (b *builder) lowerFile(e *filter.Expr, t *test, complain complaint) *node {
	switch {
	case !slices.Contains(fileColumns, e.Column):
		complain(e, fmt.Sprintf("unknown column %.40q: use %s", e.Column, strings.Join(fileColumns, ", ")))
	case t.op == filter.IsNull:
		return truth(t.negated)
	case e.Column == "_file.modified" && t.op != filter.Like:
		if !b.readsAsTime(e, t, false, complain) {
			return always
		}
	case e.Column == "_file.modified" || e.Part != "":
		complain(e, fmt.Sprintf("%s cannot be tested like that", e.Column))
	case (e.Column == isLatest || e.Column == deleteMarker) && !t.isTruthTest():
		complain(e, fmt.Sprintf("%s is true or false: write %[1]s == true", e.Column))
	case e.Column == "_file.size":
		var ok bool
		if t.value.Number, ok = filter.ParseSize(t.value.Text); !ok || t.op == filter.Like {
			complain(e, "_file.size is a number of bytes: "+filter.SizeForms)
		}
	}
	b.note(e.Column + " is judged for each object, and saves no requests")
	return &node{kind: fileTest, column: e.Column, test: t}
}

func (b *builder) note(text string) {
	if len(b.notes) < maxWarnings && !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

func (b *builder) warnNote(text string) {
	b.log.add("", text)
	b.note(text)
}

func newTest(e *filter.Expr, negated bool) *test {
	t := &test{op: e.Op, value: e.Value, year: e.Part == "year"}
	subject := spec.Quote(e.Column)
	if e.Part != "" {
		subject = strings.ToUpper(e.Part) + "(" + subject + ")"
	}
	word := " "
	if negated {
		word = " NOT "
	}
	if e.Op == filter.IsNull {
		t.negated, t.text = negated, subject+" IS"+word+"NULL"
		return t
	}
	if e.Op == filter.Like {
		t.negated, t.text, t.pattern = negated, subject+word+e.Keyword+" "+e.Value.String(), e.Pattern
		return t
	}
	if negated {
		t.op = t.op.Negate()
	}
	t.text = fmt.Sprintf("%s %s %.80s", subject, t.op, e.Value)
	if t.year {
		t.timed, t.times = true, passingYears(t.op, e.Value.Number)
	} else if e.Value.Timed {
		t.timed, t.times = true, passing(t.op, e.Value.First, e.Value.Last)
	}
	return t
}

// passing returns the instants that stand in relation op to a literal that covers first to last.
func passing(op filter.Op, first, last time.Time) timeline.Set {
	from, to := first.UnixMicro(), last.UnixMicro()
	var spans []timeline.Span
	if op.Holds(-1) {
		spans = append(spans, timeline.Span{From: timeline.Min, To: from})
	}
	if op.Holds(0) {
		spans = append(spans, timeline.Span{From: from, To: to + 1})
	}
	if op.Holds(1) {
		spans = append(spans, timeline.Span{From: to + 1, To: timeline.Max})
	}
	return timeline.Union(spans...)
}

// passingYears returns the instants whose year stands in relation op to n.
func passingYears(op filter.Op, n filter.Number) timeline.Set {
	firstYear := func(order int) time.Time {
		year := sort.Search(10000, func(y int) bool { return filter.Int(int64(y)).Compare(n) >= order })
		return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return passing(op, firstYear(0), firstYear(1).Add(-time.Nanosecond))
}
