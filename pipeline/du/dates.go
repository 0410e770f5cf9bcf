package du

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune"
)

// A unit is how fine a date is, as an index of unitNames.
type unit int

var unitNames = []string{"year", "month", "day", "hour"}

// parts returns the year, month, day and hour of t.
func parts(t time.Time) [4]int { return [4]int{t.Year(), int(t.Month()), t.Day(), t.Hour()} }

// date returns the start of the u that has these parts. One that is too large carries over.
func (u unit) date(p [4]int) time.Time {
	start := [4]int{0, 1, 1, 0}
	copy(start[:u+1], p[:])
	return time.Date(start[0], time.Month(start[1]), start[2], start[3], 0, 0, 0, time.UTC)
}

func (u unit) after(t time.Time) time.Time {
	p := parts(t)
	p[u]++
	return u.date(p)
}

// likelyYear tells a date from an id that happens to spell one.
func likelyYear(t time.Time) bool { return 1900 <= t.Year() && t.Year() <= 2200 }

// A spelling is how some columns of a group hold its date.
type spelling struct {
	columns []int
	unit    unit
	read    func(row) (time.Time, bool)
	write   func(row, time.Time)
}

// findSpelling takes the last column that holds whole dates, or else those named for a date's parts.
// With no group to go by, it takes days, in the column that the plan takes for a date.
func (r *Report) findSpelling(plan *prune.Plan) (spelling, bool) {
	if len(r.Groups) == 0 {
		if s, _ := r.inParts(); s.columns != nil {
			return s, true
		}
		for i, name := range slices.Backward(r.Columns) {
			if plan.Dates(name) {
				s, _ := r.inColumn(i)
				return s, true
			}
		}
	}
	for i := range slices.Backward(r.Columns) {
		if s, ok := r.inColumn(i); ok {
			return s, true
		}
	}
	return r.inParts()
}

func (r *Report) inParts() (s spelling, found bool) {
	var formats []string
	for _, name := range unitNames {
		i := slices.IndexFunc(r.Columns, func(c string) bool { return strings.EqualFold(c, name) })
		if i < 0 {
			break
		}
		format := "%02d"
		if slices.ContainsFunc(r.Groups, func(g Group) bool { return len(g.Values[i].Value) == 1 }) {
			format = "%d"
		}
		s.columns, formats = append(s.columns, i), append(formats, format)
	}
	s.unit = unit(len(s.columns) - 1)
	s.read = func(values row) (time.Time, bool) {
		var p [4]int
		for u, i := range s.columns {
			var err error
			if p[u], err = strconv.Atoi(values[i].Value); err != nil {
				return time.Time{}, false
			}
		}
		t := s.unit.date(p)
		back := parts(t)
		return t, likelyYear(t) && slices.Equal(p[:s.unit+1], back[:s.unit+1])
	}
	s.write = func(values row, t time.Time) {
		for u, i := range s.columns {
			values[i].Value = fmt.Sprintf(formats[u], parts(t)[u])
		}
	}
	return s, len(s.columns) > 0 && slices.ContainsFunc(r.Groups, func(g Group) bool {
		_, ok := s.read(g.Values)
		return ok
	})
}

var layouts = []struct {
	text string
	unit unit
}{
	{"2006-01-02", 2}, {"20060102", 2}, {"2006-01", 1}, {"200601", 1}, {"2006-01-02-15", 3}, {"2006-01-02T15", 3}, {"2006010215", 3},
}

// parseDate returns the time of a whole date, and the index of its layout.
func parseDate(value string) (time.Time, int) {
	for i, layout := range layouts {
		if len(value) == len(layout.text) {
			if t, err := time.Parse(layout.text, value); err == nil && likelyYear(t) {
				return t, i
			}
		}
	}
	return time.Time{}, -1
}

// inColumn spells dates as most values of column i do.
func (r *Report) inColumn(i int) (spelling, bool) {
	counts := make([]int, len(layouts))
	for _, g := range r.Groups {
		if _, layout := parseDate(g.Values[i].Value); layout >= 0 {
			counts[layout]++
		}
	}
	most := slices.Max(counts)
	usual := layouts[slices.Index(counts, most)]
	return spelling{
		columns: []int{i}, unit: usual.unit,
		read: func(values row) (time.Time, bool) {
			t, layout := parseDate(values[i].Value)
			return usual.unit.date(parts(t)), layout >= 0 && layouts[layout].unit >= usual.unit
		},
		write: func(values row, t time.Time) { values[i].Value = t.Format(usual.text) },
	}, most > 0 && 2*most >= r.numeric(i)
}

// numeric counts the groups whose value in column i starts as a date could. Among many ids, a few
// spell a date by chance.
func (r *Report) numeric(i int) (n int) {
	for _, g := range r.Groups {
		if v := g.Values[i].Value; v != "" && only(v[:1], '0', '9') {
			n++
		}
	}
	return n
}
