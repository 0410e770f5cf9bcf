package prune

import (
	"fmt"
	"regexp"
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
	doubt := func(problem string) *node {
		if b.config.Superset {
			b.warnNote(problem)
		} else {
			complain(e, problem)
		}
		return always
	}
	c, isFile := b.clock(e.Column), strings.HasPrefix(e.Column, "_file.")
	_, declared := b.declared[e.Column]
	t := newTest(e, negated)
	if text := t.value.Text; e.Keyword == "LIKE" && strings.Contains(text, "%") && !strings.Contains(text, `\%`) && (!strings.ContainsAny(text, "*?") || strings.HasSuffix(text, "%")) {
		return doubt(fmt.Sprintf("in %s the %% is a plain character, and the wildcards are * and ?: write %.80q, or for the character itself %.80q",
			t.text, strings.ReplaceAll(text, "%", "*"), strings.ReplaceAll(text, "%", `\%`)))
	}
	if why := otherLanguage(e.Keyword, t); why != "" {
		return doubt(why)
	}
	if e.Part != "" && e.Part != "year" && e.Op != filter.IsNull && e.Op != filter.Like {
		if b.recurring++; b.config.Superset && c != nil || declared && c == nil {
			b.note(t.text + ": only the year of a time is one range, so every file is kept")
			return always
		} else if b.recurring > maxRecurring {
			return doubt(fmt.Sprintf("more than %d tests of a month, a day or an hour: write ranges, as in HOUR(ts) BETWEEN 9 AND 17", maxRecurring))
		} else if t.times, t.timed = recurring(e.Part, t.op, t.value.Number); !t.timed {
			return doubt(t.text + " is finer than any folder: test an hour, or a range of times")
		}
	}
	switch {
	case isFile:
		return b.lowerFile(e, t, complain, doubt)
	case c == nil:
		b.columns = append(b.columns, e.Column)
		return &node{kind: keyTest, column: e.Column, test: t}
	case t.op == filter.IsNull && t.negated:
		return always
	case t.op == filter.IsNull && (!e.Implied || declared || b.config.Superset), t.op == filter.Like && declared:
		b.note(t.text + ": a folder's date cannot tell")
		return always
	case t.op == filter.IsNull:
		return doubt(fmt.Sprintf("must_not also passes the rows with no %.40q, which any folder may hold: for the other times alone, write their own range", e.Column))
	case t.op == filter.Like:
		return doubt(fmt.Sprintf(`%s tests a time as text: write a range, as in %s >= "2024-03-01" AND %[2]s < "2024-04-01"`, t.text, spec.Quote(e.Column)))
	case !b.readsAsTime(e, t, c.seconds, complain, doubt):
		return always
	}
	return c.within(t.times)
}

var braceGroup = regexp.MustCompile(`\{.*,.*\}`)

// otherLanguage says why a test seems to be written for another tool, or is "".
func otherLanguage(keyword string, t *test) string {
	switch text := t.value.Text; {
	case keyword == "LIKE" && strings.Contains(text, "_") && !strings.ContainsAny(text, `*?\`):
		return fmt.Sprintf("in %s the _ is a plain character: for any one character write %.80q, and for this very text use ==", t.text, strings.ReplaceAll(text, "_", "?"))
	case keyword == "LIKE" && braceGroup.MatchString(text):
		return fmt.Sprintf(`LIKE has no groups, as %s would need: join several with OR, or write RLIKE ".*[.](csv|tmp)"`, t.text)
	case keyword == "RLIKE" && strings.HasPrefix(text, "^") && !strings.HasSuffix(text, "$") && !strings.HasSuffix(text, ".*"):
		return fmt.Sprintf("%s must match the whole value: for its start write %.80q, and for all of it %.80q", t.text, text[1:]+".*", text[1:])
	case keyword == "RLIKE" && strings.HasSuffix(text, "$") && !strings.HasSuffix(text, `\$`) && !strings.Contains(text, "^") && !strings.HasPrefix(text, ".*"):
		return fmt.Sprintf("%s must match the whole value: for its end write %.80q, and for all of it %.80q", t.text, ".*"+text, "^"+text)
	case t.orders() && yearLast.MatchString(text):
		return fmt.Sprintf(`%s would order dates as text: write it as "2024-03-15", and if the folders have the year last, give a --layout such as '{dd}-{MM}-{yyyy}/'`, t.text)
	}
	return ""
}

// readsAsTime makes sure that t has its times, reading a number as a count since 1970.
func (b *builder) readsAsTime(e *filter.Expr, t *test, seconds bool, complain complaint, doubt func(string) *node) bool {
	n, ok := filter.ParseNumber(t.value.Text)
	// Ten digits in quotes can spell an hour, but on a column of seconds they are seconds.
	if t.timed && (!ok || !seconds || t.value.Date.Unit != timeline.Hour) {
		return true
	}
	if t.asDate != nil && t.asDate.value.Date.Unit == timeline.Day { // as a count it would be in 1970
		t.timed, t.times = true, t.asDate.times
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
		or := fmt.Sprintf("bind the column as in day(%s, %s)", spec.Quote(e.Column), map[bool]string{false: "epoch_second", true: "epoch_millis"}[seconds])
		if e.Column == "_file.modified" {
			or = "milliseconds"
		}
		doubt(fmt.Sprintf("%s skips nothing: as %s the number is not between the years 1971 and 2100, so the unit is likely wrong: "+
			`write a time such as "2024-03-15T10:00:00Z", or %s`, t.text, name, or))
		return false
	}
	t.timed, t.times = true, passing(t.op, at, at)
	return true
}

var fileColumns = append([]string{"_file.name", "_file.path", "_file.size", "_file.modified", "_file.storage_class", RestoredColumn}, versionColumns...)

// RestoredColumn is the one of the [FileColumns] that a listing has only if it is asked for.
const RestoredColumn = "_file.restored"

// FileColumns returns the names by which a filter tests the object itself.
func FileColumns() []string { return slices.Clone(fileColumns) }

func (b *builder) lowerFile(e *filter.Expr, t *test, complain complaint, doubt func(string) *node) *node {
	text := t.value.Text
	switch {
	case !slices.Contains(fileColumns, e.Column):
		complain(e, fmt.Sprintf("unknown column %.40q: use %s", e.Column, strings.Join(fileColumns, ", ")))
	case t.op == filter.IsNull && (e.Implied || e.Column != "_file.modified" && e.Column != "_file.storage_class"):
		return truth(t.negated)
	case t.op == filter.IsNull:
	case e.Column == "_file.modified" && (t.op == filter.Eq || t.op == filter.Ne) && t.value.Date.Unit == timeline.Day && t.value.First.Equal(t.value.Last):
		return doubt(fmt.Sprintf(`%s tests only the instant of midnight: for the day, write _file.modified >= %q AND _file.modified < %q`,
			t.text, t.value.First.Format(time.DateOnly), t.value.First.AddDate(0, 0, 1).Format(time.DateOnly)))
	case e.Column == "_file.modified" && t.op != filter.Like:
		if !b.readsAsTime(e, t, false, complain, doubt) {
			return always
		}
	case e.Column == "_file.modified" || e.Part != "":
		complain(e, fmt.Sprintf("%s cannot be tested like that", e.Column))
	case (e.Column == isLatest || e.Column == deleteMarker || e.Column == RestoredColumn) && !t.isTruthTest():
		complain(e, fmt.Sprintf("%s is true or false: write %[1]s == true", e.Column))
	case e.Column == "_file.path" && e.Keyword != "RLIKE" && !wholeAddress.MatchString(text) && (t.op != filter.Like || !strings.HasPrefix(text, "*")):
		return doubt(fmt.Sprintf("_file.path is the whole address: write %.80q", "s3://BUCKET/"+text))
	case e.Column == "_file.name" && e.Keyword != "RLIKE" && strings.Contains(text, "/"):
		return doubt("_file.name has no folders: for those, test _file.path, as in _file.path LIKE \"*/tmp/*\"")
	case e.Column == "_file.name" && t.orders() && t.value.Kind != filter.String:
		return doubt("_file.name is text: put the other side in quotes")
	case e.Column == "_file.storage_class" && t.op == filter.Like:
		var err error
		if t.pattern, err = regexp.Compile("(?i)" + t.pattern.String()); err != nil {
			complain(e, `the pattern is too long for a class: write one such as "GLACIER*"`)
		}
	case e.Column == "_file.storage_class":
		if t.value.Text = strings.ToUpper(text); classLike(t.value.Text) != "" {
			return doubt(fmt.Sprintf(`%.40q is nearly the class %q: write that, or for this very name, RLIKE`, text, classLike(t.value.Text)))
		}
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
	t := &test{op: e.Op, value: e.Value, part: e.Part != ""}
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
	text := e.Value.Text
	if strings.EqualFold(e.Column, "month") {
		text = timeline.MonthNumber(text)
	}
	n, isNumber := filter.ParseNumber(text)
	switch {
	case e.Part == "year":
		t.timed, t.times = true, passingYears(t.op, e.Value.Number)
	case e.Part != "":
	case e.Value.Kind == filter.String && isDigits(text) && isNumber && len(text) <= len("2006") && slices.Contains(numberKeys, strings.ToLower(e.Column)):
		t.value = filter.Literal{Kind: filter.Numeric, Text: text, Number: n}
	case e.Value.Timed:
		t.timed, t.times = true, passing(t.op, e.Value.First, e.Value.Last)
	case e.Value.Kind == filter.Numeric:
		if l := filter.StringLiteral(e.Value.Text); l.Timed {
			t.asDate = &test{op: t.op, value: l, text: t.text, timed: true, times: passing(t.op, l.First, l.Last)}
		}
	}
	return t
}

// numberKeys hold numbers, however a filter quotes them.
var numberKeys = []string{"year", "month", "day", "hour", "minute"}

// maxRecurring bounds the tests that are written out as spans of time, at up to two megabytes each.
const maxRecurring = 64

// recurring returns the instants at which a part of the time stands in relation op to n, if that part is an
// hour or longer. It covers the years that a folder can name, and for a month all.
func recurring(part string, op filter.Op, n filter.Number) (set timeline.Set, ok bool) {
	first, last, months, step := timeline.FirstYear, timeline.LastYear, 0, 24*time.Hour
	switch {
	case strings.HasPrefix(part, "month"):
		first, last, months = 1, 9999, 1
	case strings.HasPrefix(part, "hour"):
		step = time.Hour
	case !strings.HasPrefix(part, "day"):
		return nil, false
	}
	of, end := filter.TimePart(part), time.Date(last+1, 1, 1, 0, 0, 0, 0, time.UTC)
	for t := time.Date(first, 1, 1, 0, 0, 0, 0, time.UTC); t.Before(end); {
		next := t.Add(step)
		if months > 0 {
			next = t.AddDate(0, months, 0)
		}
		if k, passes := len(set)-1, op.Holds(filter.Int(int64(of(t))).Compare(n)); passes && k >= 0 && set[k].To == t.UnixMicro() {
			set[k].To = next.UnixMicro()
		} else if passes {
			set = append(set, timeline.Span{From: t.UnixMicro(), To: next.UnixMicro()})
		}
		t = next
	}
	return set, true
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

// wholeAddress matches the start of an address as a scan prints it.
var wholeAddress = regexp.MustCompile(`^(?:s3|gs|az|abfss?|wasbs?|file):`)
