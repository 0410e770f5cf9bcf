package form

import (
	"cmp"
	"fmt"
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
	named       bool          // it is a month's name
	group       group

	// resets is set where a template starts to give a time anew, to the coarsest unit that it gives again.
	resets timeline.Unit
	// unspelled is set if its values are not to be tried: there are too many, or too many ways to write them.
	unspelled bool
	// either is set if it may be padded or not.
	either bool
	// ofWeeks is set on the year of a week, which is ISO's.
	ofWeeks bool
	role    role
}

// A group is a run of days or months that is no unit of the calendar.
type group uint8

const (
	week group = iota + 1
	quarter
)

// A role is what a part of a time says of a period that is named for both its ends.
type role uint8

const (
	opens role = iota + 1
	turns      // it is the first part of the end
	closes
)

var fields = map[string]field{
	"yyyy":         {unit: timeline.Year, width: 4, first: timeline.FirstYear, last: timeline.LastYear},
	"MM":           {unit: timeline.Month, width: 2, first: 1, last: 12},
	"M":            {unit: timeline.Month, first: 1, last: 12},
	"MMM":          {unit: timeline.Month, first: 1, last: 12, named: true},
	"MMMM":         {unit: timeline.Month, first: 1, last: 12, named: true},
	"Q":            {unit: timeline.Month, width: 1, first: 1, last: 4, group: quarter},
	"ww":           {unit: timeline.Month, width: 2, first: 1, last: 53, group: week},
	"w":            {unit: timeline.Month, first: 1, last: 53, group: week},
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
	return cmp.Or([...]string{week: "week", quarter: "quarter"}[f.group], f.unit.String())
}

// units returns the units that the field gives, a bit for each.
func (f field) units() uint {
	if f.ofYear {
		return 1<<timeline.Month | 1<<timeline.Day
	} else if f.group != 0 {
		return 1 << timeline.Second << f.group
	}
	return 1 << f.unit
}

// Counts reports whether p is a count since 1970.
func (p *Piece) Counts() bool { return p.field.tick != 0 }

// Unspelled reports whether the values of p are found by listing, since too many would have to be tried.
func (p *Piece) Unspelled() bool { return p.field.unspelled || p.field.named || p.field.either }

// Value returns the value of p's path key, which for a month's name is its number.
func (p *Piece) Value(text string) string {
	if month, _ := monthAt(text); p.field.named {
		return fmt.Sprintf("%02d", month)
	}
	return text
}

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

	groups  [quarter + 1]int8
	ofWeeks bool
	role    role    // of the last part
	begun   instant // of a period whose end is being read
}

// An instant is where a period starts: a date, or else a count.
type instant struct {
	date    timeline.Date
	counted int64
}

// With adds the value of p, if it is a possible one. Of a count it also takes the first digits.
func (w When) With(p *Piece, value string) (_ When, ok bool) {
	f := p.field
	if value = p.Value(value); !Numeric(value) {
		return w, false
	}
	next := w
	if next.role = f.role; f.role == turns {
		d, _ := w.date()
		next.begun = instant{d, w.counted.From}
	}
	if p.Counts() {
		next.counted = f.span(value)
		return next, true
	}
	n, _ := timeline.Digits(value)
	if n < f.first || n > f.last || f.width == 0 && !f.named && !f.either && len(value) > 1 && value[0] == '0' {
		return w, false
	}
	next.counted = timeline.Span{}
	if f.resets != 0 {
		if clear(next.values[f.resets:]); f.resets <= timeline.Day {
			next.yearDay = 0
		}
		if f.resets <= timeline.Month {
			clear(next.groups[:])
		}
	}
	switch {
	case f.ofYear:
		next.yearDay = int16(n)
	case f.group != 0:
		next.groups[f.group] = int8(n)
	default:
		next.values[f.unit] = int16(n + 1)
	}
	if f.unit == timeline.Year {
		next.ofWeeks = f.ofWeeks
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
	switch year, n := d.Fields[timeline.Year], int(w.groups[week]); {
	case d.Unit != timeline.Year:
	case w.ofWeeks && n == 0:
		first, next := timeline.Week(year, 1).Start(), timeline.Week(year+1, 1).Start()
		return timeline.DateOf(first, timeline.Day, int(next.Sub(first).Hours())/24-1), ok
	case w.ofWeeks:
		d = timeline.Week(year, n)
		its, _ := d.Start().ISOWeek()
		return d, ok && its == year
	case w.groups[quarter] != 0:
		return timeline.Quarter(year, int(w.groups[quarter])), ok
	}
	return d, ok
}

// Span returns the instants that w stands for, where the calendar is that of zone.
func (w When) Span(zone *time.Location) timeline.Span {
	d, _ := w.date()
	span := w.counted
	if span.To == 0 {
		span = d.Span(zone)
	}
	switch from := w.begun.counted; w.role {
	case opens:
		span.To = timeline.Max
	case turns, closes:
		if from == 0 {
			from = w.begun.date.Span(zone).From
		}
		if endsBefore(w.begun.date, d) {
			span.To = span.From
		} else if span.To <= from { // it runs into a day or a year that its name leaves out
			span.To = timeline.Max
		}
		span.From = from
	}
	return span
}

// endsBefore reports whether a period is whole months or weeks without the day that is named as its end.
func endsBefore(first, last timeline.Date) bool {
	a, b := first.Start(), last.Start()
	return first.Unit == timeline.Day && last.Unit == timeline.Day && last.More == 0 && b.After(a) && (a.Day() == b.Day() || a.Weekday() == b.Weekday() && b.Sub(a) < 28*24*time.Hour)
}
