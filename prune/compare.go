package prune

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A test is one comparison of a column with a literal.
type test struct {
	op      filter.Op
	negated bool // for LIKE and IS NULL, which have no opposite
	value   filter.Literal
	year    bool // the column's year is compared
	timed   bool // times holds the instants that pass
	times   timeline.Set
	pattern *regexp.Regexp // of LIKE or RLIKE; nil if it is too large to compile
	text    string
	list    *list // if not nil, it stands for many tests, and has no value of its own
	miss    nearMiss
}

// onKey decides a keyTest. For a date it returns the instants that pass, so that bounds combine.
func (n *node) onKey(part *Partition, zone *time.Location, log *warnings) *node {
	t := n.test
	switch {
	case t.op == filter.IsNull:
		return truth(part.Null != t.negated)
	case part.Null:
		return never
	case t.list != nil:
		return t.list.onKey(t.op, part, zone, log)
	case !t.timed:
		t.noteValue(part)
		return truth(t.onText(part.Name, part.Value, log))
	}
	times := t.times
	if t.value.Kind == filter.String && t.value.Date.Unit != 0 {
		zone = time.UTC        // a literal spelled as a folder is compared with the folder as written
		if t.op == filter.Eq { // and equals the finer ones that lie in it
			times = timeline.Union(append(slices.Clone(times), t.value.Date.Span(zone))...)
		}
	}
	var span timeline.Span
	if d, ok := timeline.ParseDate(part.Value); ok && d.Unit == t.value.Date.Unit {
		return truth(t.op.Holds(d.Start().Compare(t.value.Date.Start())))
	} else if ok {
		span = d.Span(zone)
	} else if at, _, ok := timeline.ParseTime(part.Value, zone); ok {
		if part.Value == t.value.Text {
			return truth(t.op.Holds(0))
		}
		span = timeline.Instant(at)
	} else {
		// Text that merely could be a date, such as an id of eight digits, is still text.
		if t.value.Kind == filter.String && (t.op == filter.Eq || t.op == filter.Ne || t.value.Date.Unit != 0 && t.value.Text[4] != '-') {
			return truth(t.onText(part.Name, part.Value, log))
		}
		t.doubt(log, part.Name, part.Value, "a date such as 2024-03-15")
		return always
	}
	if some, all := times.Holds(span); !some || all {
		return truth(some)
	}
	return &node{kind: dateTest, column: n.column, times: timeline.Intersection(times, timeline.Set{span})}
}

// onText reports whether a value can pass. The literal decides how the two compare.
func (t *test) onText(name, value string, log *warnings) bool {
	switch {
	case t.list != nil:
		return t.list.onText(t.op, name, value, log)
	case t.op == filter.Like:
		return t.pattern == nil || t.pattern.MatchString(value) != t.negated
	case t.value.Kind == filter.Bool:
		return t.op.Holds(strings.Compare(strings.ToLower(value), t.value.Text))
	case t.value.Kind != filter.Numeric:
		return t.op.Holds(strings.Compare(value, t.value.Text))
	}
	if n, ok := filter.ParseNumber(value); ok {
		return t.op.Holds(n.Compare(t.value.Number))
	}
	if t.op != filter.Eq && t.op != filter.Ne {
		t.doubt(log, name, value, "a number")
	}
	return t.op != filter.Eq
}

func (t *test) doubt(log *warnings, name, value, what string) {
	if id := "value " + name; log != nil && !log.has(id) {
		log.add(id, fmt.Sprintf("%.80q is not %s, so %s keeps it and any others like it", name+"="+value, what, t.text))
	}
}

// onFile decides a fileTest.
func (n *node) onFile(bucket, name string, f *File, log *warnings) bool {
	t := n.test
	switch n.column {
	case "_file.size":
		return t.op.Holds(filter.Int(f.Size).Compare(t.value.Number))
	case "_file.modified":
		some, _ := t.times.Holds(timeline.Instant(f.Modified))
		return some || f.Modified.IsZero()
	case versionID:
		return t.onText(n.column, f.VersionID, log)
	case isLatest:
		return t.onText(n.column, strconv.FormatBool(f.Latest), log)
	case deleteMarker:
		return t.onText(n.column, strconv.FormatBool(f.DeleteMarker), log)
	case "_file.name":
		return t.onText(n.column, name, log)
	case "_file.path":
		return t.onText(n.column, "s3://"+bucket+"/"+f.Key, log)
	}
	if f.StorageClass == "" && !f.DeleteMarker { // as HeadObject reports the standard class
		return t.onText(n.column, "STANDARD", log)
	}
	return t.onText(n.column, f.StorageClass, log)
}
