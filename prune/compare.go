package prune

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A test is one comparison of a column with a literal.
type test struct {
	op      filter.Op
	negated bool // for LIKE and IS NULL, which have no opposite
	value   filter.Literal
	part    bool // a part of the column's time is compared, such as its year
	timed   bool // times holds the instants that pass
	times   timeline.Set
	asDate  *test          // the same, for a number that spells a date
	pattern *regexp.Regexp // of LIKE or RLIKE
	text    string
	list    *list // if not nil, it stands for many tests, and has no value of its own
	miss    nearMiss
}

func (t *test) orders() bool { return t.op != filter.Eq && t.op != filter.Ne && t.op != filter.Like }

// onKey decides a keyTest. For a date it returns the instants that pass, so that bounds combine.
func (n *node) onKey(part *Partition, zone *time.Location) *node {
	t := n.test
	if t.op != filter.Like && strings.EqualFold(part.Name, "month") {
		part = &Partition{Name: part.Name, Value: timeline.MonthNumber(part.Value), Null: part.Null}
	}
	switch {
	case t.op == filter.IsNull:
		return truth(part.Null != t.negated)
	case part.Null:
		return never
	case t.list != nil:
		return t.list.onKey(t.op, part, zone)
	case t.op == filter.Like || t.value.Kind == filter.Bool:
		return truth(t.onText(part.Value))
	}
	_, isNumber := filter.ParseNumber(part.Value)
	if _, isDate := timeline.ParseDate(part.Value); t.asDate != nil && (!isNumber || isDate && dateName.MatchString(part.Name)) {
		t = t.asDate
	}
	if l := lengthOf(part.Name); l != asWritten && !t.part {
		is, byDay, ok := l.read(part.Name, part.Value)
		if wanted, wantedByDay, alike := l.read(part.Name, t.value.Text); ok && alike && byDay == wantedByDay && !byDay && t.value.Kind == filter.String {
			return truth(t.op.Holds(is.Start().Compare(wanted.Start())))
		}
	}
	if t.timed {
		return n.onDate(t, part, zone)
	}
	name, value := part.Name, part.Value
	if t.misreads(name, value) {
		return inDoubt(n, "value "+name, func() string {
			return fmt.Sprintf(`%.80q is a date, and in %s the other side is not: write it as "2024-03-15" or NOW() - 3 days`, name+"="+value, t.text)
		})
	}
	if text := t.value.Text; isDigits(value) && isDigits(text) && len(value) != len(text) && len(text) >= len("200601") && dateName.MatchString(name) && spellsDate(text) {
		return inDoubt(n, "value "+name, func() string {
			return fmt.Sprintf(`%s has a date, and %.80q is not spelled as one: write the other side as the folders do, or give --since and --until`, t.text, name+"="+value)
		})
	}
	if t.orders() && t.value.Kind == filter.Numeric && !isNumber {
		return n.unordered(name, value, "a number")
	}
	return truth(t.onText(value))
}

func spellsDate(digits string) bool {
	if len(digits) == len("200601") {
		digits += "01"
	}
	_, ok := timeline.ParseDate(digits)
	return ok
}

// misreads reports whether a value is a date, and the literal, which is none, seems meant for one.
func (t *test) misreads(name, value string) bool {
	d, isDate := timeline.ParseDate(value)
	switch text := t.value.Text; {
	case !isDate || d.Unit < timeline.Day:
		return false
	case isDigits(value):
		return dateName.MatchString(name) && isDigits(text) && text != "0" && (len(text) != len(value) || t.orders() && text[0] == '1' && text[1] != '9')
	case t.orders():
		return t.value.Kind == filter.Numeric || !datePrefix.MatchString(text)
	default:
		return strings.ContainsAny(text, "*?%,") || yearLast.MatchString(text)
	}
}

// yearLast is a date that bytes do not put in its place.
var yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{4}$`)

// datePrefix is how a date can begin. Bytes put that in its place among dates.
var datePrefix = regexp.MustCompile(`^\d{4}(-(0\d?|1[0-2]?)?(-[0-3]?)?)?$`)

func (n *node) onDate(t *test, part *Partition, zone *time.Location) *node {
	times := t.times
	if t.part {
		zone = time.UTC // the part is that of the folder as written
	} else if t.value.Kind == filter.String && t.value.Date.Unit != 0 {
		zone = time.UTC // a literal spelled as a folder is compared with the folder as written
		switch t.op {
		case filter.Eq: // and equals the finer ones that lie in it
			times = timeline.Union(append(slices.Clone(times), t.value.Date.Span(zone))...)
		case filter.Ne:
			times = timeline.Intersection(times, timeline.Set{t.value.Date.Span(zone)}.Complement())
		default:
		}
	}
	var span timeline.Span
	written, isDate := timeline.ParseDate(part.Value)
	l := lengthOf(part.Name)
	if period, byDay, ok := l.read(part.Name, part.Value); isDate && written.Unit == t.value.Date.Unit && (byDay || l != week && l != quarter) {
		return truth(t.op.Holds(written.Start().Compare(t.value.Date.Start())))
	} else if ok && period.Unit == t.value.Date.Unit && period.More == 0 {
		return truth(t.op.Holds(period.Start().Compare(t.value.Date.Start())))
	} else if ok {
		span = period.Span(zone)
	} else if at, _, ok := timeline.ParseTime(part.Value, zone); ok && !isDate {
		if part.Value == t.value.Text {
			return truth(t.op.Holds(0))
		}
		span = timeline.Instant(at)
	} else {
		return n.onNoDate(t, part)
	}
	if some, all := times.Holds(span); !some || all {
		return truth(some)
	}
	return &node{kind: dateTest, column: n.column, times: timeline.Intersection(times, timeline.Set{span})}
}

// onNoDate decides a test of a date for a value that is none.
func (n *node) onNoDate(t *test, part *Partition) *node {
	switch {
	case t.value.Kind == filter.String && (!t.orders() || t.value.Date.Unit != 0 && isDigits(t.value.Text) && !dateName.MatchString(part.Name)):
		return truth(t.onText(part.Value)) // text that merely could be a date, such as an id of eight digits, is still text
	case !t.orders() && !t.part:
		return truth(t.op == filter.Ne)
	}
	return n.unordered(part.Name, part.Value, "a date such as 2024-03-15")
}

func (n *node) unordered(name, value, what string) *node {
	return inDoubt(n, "value "+name, func() string {
		return fmt.Sprintf("%.80q is not %s, so %s has no answer: to leave it out, add AND %s != %.80q; to take it, OR %[4]s == %.80[5]q",
			name+"="+value, what, n, spec.Quote(n.column), value)
	})
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// onText reports whether a value passes. The literal decides how the two compare, but two strings of digits
// are ordered as numbers.
func (t *test) onText(value string) bool {
	switch {
	case t.list != nil:
		return t.list.onText(t.op, value)
	case t.op == filter.Like:
		return t.pattern.MatchString(value) != t.negated
	case t.value.Kind == filter.Bool:
		return t.op.Holds(strings.Compare(strings.ToLower(value), t.value.Text))
	case t.value.Kind == filter.Numeric:
		if n, ok := filter.ParseNumber(value); ok {
			return t.op.Holds(n.Compare(t.value.Number))
		}
		return t.op != filter.Eq
	case t.orders() && isDigits(value) && isDigits(t.value.Text):
		a, _ := filter.ParseNumber(value)
		b, _ := filter.ParseNumber(t.value.Text)
		return t.op.Holds(a.Compare(b))
	}
	return t.op.Holds(strings.Compare(value, t.value.Text))
}

// onFile decides a fileTest.
func (n *node) onFile(bucket, name string, f *File) bool {
	t := n.test
	if t.op == filter.IsNull {
		return f.lacks(n.column) != t.negated
	}
	switch n.column {
	case "_file.size":
		return t.op.Holds(filter.Int(f.Size).Compare(t.value.Number))
	case "_file.modified":
		some, _ := t.times.Holds(timeline.Instant(f.Modified))
		return some
	case versionID:
		return t.onText(f.VersionID)
	case RestoredColumn:
		return t.onText(strconv.FormatBool(f.Restored))
	case isLatest:
		return t.onText(strconv.FormatBool(f.Latest))
	case deleteMarker:
		return t.onText(strconv.FormatBool(f.DeleteMarker))
	case "_file.name":
		return t.onText(name)
	case "_file.path":
		if strings.Contains(bucket, "://") {
			return t.onText(bucket + "/" + f.Key)
		}
		return t.onText("s3://" + bucket + "/" + f.Key)
	}
	return t.onText(strings.ToUpper(f.StorageClass))
}

// lacks reports whether the listing gave no value for a column.
func (f *File) lacks(column string) bool {
	return column == "_file.modified" && f.Modified.IsZero() || column == "_file.storage_class" && f.StorageClass == "" && !f.DeleteMarker
}
