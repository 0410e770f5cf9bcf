package form

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A field is a part of a time, and how it is written.
type field struct {
	unit        timeline.Unit // zero for a count since 1970
	width       int           // zero if it is not padded
	first, last int
	ofYear      bool          // the day is counted from January
	tick        time.Duration // of a count since 1970

	// resets is set where a template starts to give a time anew, to the coarsest unit that it gives again.
	resets timeline.Unit
	// early is set if more than a day and a month come before the year.
	early bool
}

var fields = map[string]field{
	"yyyy":         {unit: timeline.Year, width: 4, first: timeline.FirstYear, last: timeline.LastYear},
	"MM":           {unit: timeline.Month, width: 2, first: 1, last: 12},
	"M":            {unit: timeline.Month, first: 1, last: 12},
	"dd":           {unit: timeline.Day, width: 2, first: 1, last: 31},
	"d":            {unit: timeline.Day, first: 1, last: 31},
	"DDD":          {unit: timeline.Day, width: 3, first: 1, last: 366, ofYear: true},
	"HH":           {unit: timeline.Hour, width: 2, last: 23},
	"H":            {unit: timeline.Hour, last: 23},
	"mm":           {unit: timeline.Minute, width: 2, last: 59},
	"ss":           {unit: timeline.Second, width: 2, last: 59},
	"epoch_second": {width: 10, tick: time.Second},
	"epoch_millis": {width: 13, tick: time.Millisecond},
}

// key returns the path key that takes the field's value, if any.
func (f field) key() string {
	if f.ofYear || f.unit > timeline.Hour {
		return ""
	}
	return f.unit.String()
}

// units returns the units that the field gives, a bit for each.
func (f field) units() uint {
	if f.ofYear {
		return 1<<timeline.Month | 1<<timeline.Day
	}
	return 1 << f.unit
}

// checkTimes returns a part of a time that lacks a coarser one. It also marks where a time is
// given anew, as by a file's name that repeats the date of its folder.
func checkTimes(segments []Segment) (_ *Piece, problem string) {
	var known uint
	for rest := pieces(segments, Time); len(rest) > 0; {
		if rest[0].Counts() {
			rest = rest[1:]
			continue
		}
		var given uint
		n := 0
		for ; n < len(rest) && !rest[n].Counts() && given&rest[n].field.units() == 0; n++ {
			given |= rest[n].field.units()
		}
		coarsest := timeline.Year
		for given&(1<<coarsest) == 0 {
			coarsest++
		}
		rest[0].field.resets, known = coarsest, known&(1<<coarsest-1)|given
		year := slices.IndexFunc(rest[:n], func(p *Piece) bool { return p.field.unit == timeline.Year })
		for i, p := range rest[:n] {
			p.field.early = year > 2 && i < year
			for u := timeline.Year; u < p.field.unit; u++ {
				if known&(1<<u) == 0 {
					return p, fmt.Sprintf("%s is the %s, and the template has no %s: a full time is {yyyy}-{MM}-{dd}-{HH}-{mm}-{ss}", p.Text, p.field.unit, u)
				}
			}
		}
		rest = rest[n:]
	}
	return nil, ""
}

// Counts reports whether p is a count since 1970.
func (p *Piece) Counts() bool { return p.field.tick != 0 }

// Early reports whether p comes so long before the year that too many values would have to be tried.
func (p *Piece) Early() bool { return p.field.early }

// Unit returns the unit of a part of the calendar.
func (p *Piece) Unit() timeline.Unit { return p.field.unit }

// Range returns the least and the greatest value of a part of the calendar.
func (p *Piece) Range() (first, last int) { return p.field.first, p.field.last }

// Format writes n as p does.
func (p *Piece) Format(n int) string {
	text := strconv.Itoa(n)
	return "000"[:max(0, p.Width-len(text))] + text
}

// A When is what the parts of a time that have been read so far say, in whatever order they came.
// The zero When says nothing.
type When struct {
	values  [timeline.Second + 1]int16 // by unit, and one more than the number; zero if not read
	yearDay int16
	counted timeline.Span // by a count since 1970, if that came last
}

// With adds the value of p, if it is a possible one. Of a count it also takes the first digits.
func (w When) With(p *Piece, value string) (_ When, ok bool) {
	f := p.field
	if !Numeric(value) {
		return w, false
	}
	if p.Counts() {
		w.counted = f.span(value)
		return w, true
	}
	n, _ := timeline.Digits(value)
	if n < f.first || n > f.last || f.width == 0 && len(value) > 1 && value[0] == '0' {
		return w, false
	}
	next := w
	next.counted = timeline.Span{}
	if f.resets != 0 {
		if clear(next.values[f.resets:]); f.resets <= timeline.Day {
			next.yearDay = 0
		}
	}
	if f.ofYear {
		next.yearDay = int16(n)
	} else {
		next.values[f.unit] = int16(n + 1)
	}
	if _, ok := next.date(); !ok {
		return w, false
	}
	return next, true
}

// span returns the instants whose count starts with digits.
func (f field) span(digits string) timeline.Span {
	n, _ := strconv.ParseInt(digits, 10, 64)
	step := int64(1)
	for range f.width - len(digits) {
		step *= 10
	}
	last := timeline.Max/f.tick.Microseconds() - 1 // a later count is off the line
	from := min(n*step, last)
	return timeline.Span{From: from * f.tick.Microseconds(), To: min(from+step, last+1) * f.tick.Microseconds()}
}

// date returns as much of a date as is known from the year down, if there is such a date.
func (w When) date() (d timeline.Date, ok bool) {
	values := w.values
	if year := int(values[timeline.Year]) - 1; w.yearDay != 0 && year >= 0 {
		t := time.Date(year, time.January, int(w.yearDay), 0, 0, 0, 0, time.UTC)
		if t.Year() != year {
			return d, false
		}
		values[timeline.Month], values[timeline.Day] = int16(t.Month()+1), int16(t.Day()+1)
	}
	ok = true
	for u := timeline.Year; ok && u <= timeline.Second && values[u] != 0; u++ {
		d, ok = d.Narrow(int(values[u]) - 1)
	}
	return d, ok
}

// Span returns the instants that w stands for, where the calendar is that of zone.
func (w When) Span(zone *time.Location) timeline.Span {
	if w.counted.To != 0 {
		return w.counted
	}
	d, _ := w.date()
	return d.Span(zone)
}
