package timeline

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Unit is how fine a date is.
type Unit uint8

// The units, from coarse to fine. The zero Unit means that nothing is known.
const (
	Year Unit = iota + 1
	Month
	Day
	Hour
	Minute
	Second
)

func (u Unit) String() string {
	return [...]string{"", "year", "month", "day", "hour", "minute", "second"}[u]
}

// The years that a folder can name. Any other number is more likely an id than a year.
const (
	FirstYear = 1900
	LastYear  = 2200
)

// A Date is a year, month, day, hour, minute or second of the calendar, in no particular zone.
type Date struct {
	Unit   Unit
	Fields [Second + 1]int // indexed by Unit; zero past the date's own
	// More is how many further units it goes on for, as a week does for six days.
	More int
	// Open is positive if it may go on for ever, and negative if it may have begun at any time.
	Open int8
}

// DateOf returns the date of a unit that holds t, and so many more.
func DateOf(t time.Time, u Unit, more int) Date {
	d := Date{Unit: Second, Fields: [...]int{0, t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}, More: more}
	return d.Truncate(u)
}

// Week returns the nth ISO week of a year.
func Week(year, n int) Date {
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC) // which is in week 1
	return DateOf(fourth.AddDate(0, 0, 7*(n-1)-(int(fourth.Weekday())+6)%7), Day, 6)
}

// Quarter returns the nth quarter of a year.
func Quarter(year, n int) Date {
	return DateOf(time.Date(year, time.Month(3*n-2), 1, 0, 0, 0, 0, time.UTC), Month, 2)
}

// Narrow returns the part of d that has the number n, if there is one.
func (d Date) Narrow(n int) (Date, bool) {
	first, last := 0, 59
	switch d.Unit {
	case 0:
		first, last = FirstYear, LastYear
	case Year:
		first, last = 1, 12
	case Month:
		first, last = 1, time.Date(d.Fields[Year], time.Month(d.Fields[Month]+1), 0, 0, 0, 0, 0, time.UTC).Day()
	case Day:
		last = 23
	case Hour, Minute:
	case Second:
		return d, false
	}
	if n < first || n > last {
		return d, false
	}
	d.Unit++
	d.Fields[d.Unit] = n
	return d, true
}

// Truncate returns the date of unit u that holds d, or d if that is coarser.
func (d Date) Truncate(u Unit) Date {
	for ; d.Unit > u; d.Unit-- {
		d.Fields[d.Unit] = 0
	}
	return d
}

// Start returns the first instant of d in UTC.
func (d Date) Start() time.Time {
	f := d.Fields
	return time.Date(f[Year], time.Month(max(f[Month], 1)), max(f[Day], 1), f[Hour], f[Minute], f[Second], 0, time.UTC)
}

// Span returns the instants at which a clock in zone shows d. An hour that daylight saving
// repeats is two hours long, and one that it skips has the span of its day.
func (d Date) Span(zone *time.Location) Span {
	if d.Unit == 0 {
		return Always
	}
	if open := d.Open; open != 0 {
		if d.Open = 0; open > 0 {
			return Span{d.Span(zone).From, Max}
		}
		return Span{Min, d.Span(zone).To}
	}
	following := d
	following.Fields[d.Unit] += 1 + d.More // which Start carries into the coarser units
	start, end := d.Start(), following.Start()
	if zone == time.UTC {
		return Span{start.UnixMicro(), end.UnixMicro()}
	}
	const reach = 26 * time.Hour // more than any zone's offset
	hull := Span{Max, Min}
	for t := start.Add(-reach).In(zone); t.Before(end.Add(reach)); {
		_, seconds := t.Zone()
		offset := int64(seconds) * time.Second.Microseconds()
		s := Span{max(start.UnixMicro()-offset, t.UnixMicro()), end.UnixMicro() - offset}
		_, next := t.ZoneBounds()
		if next.IsZero() {
			next = end.Add(reach)
		} else if !next.After(t) { // ZoneBounds stalls on the last day of a leap year
			next = t.Add(time.Hour)
		}
		if s.To = min(s.To, next.UnixMicro()); s.From < s.To {
			hull = Span{min(hull.From, s.From), max(hull.To, s.To)}
		}
		t = next
	}
	if hull.From >= hull.To {
		return d.Truncate(d.Unit - 1).Span(zone)
	}
	return hull
}

// ParseDate reads a whole date as folders spell it: 20240315 or 2024031510, or with hyphens from
// 2024-03 to 2024-03-15-10-30-00. Those may be unpadded, and may have a T before the hour. Slashes
// may stand for the hyphens. With hyphens and a day, the year may be any from 1 to 9999.
func ParseDate(s string) (Date, bool) {
	if len(s) < len("2006-1") || len(s) > len("2006-01-02-15-04-05") {
		return Date{}, false
	}
	if s[4] == '/' {
		s = strings.ReplaceAll(s, "/", "-")
	}
	dashed := s[4] == '-'
	if !dashed && len(s) != len("20060102") && len(s) != len("2006010215") {
		return Date{}, false
	}
	d, ok := Date{}.NarrowText(s[:4])
	if year, isNumber := Digits(s[:4]); !ok && isNumber && year > 0 && dashed && len(s) >= len("2006-01-02") {
		d, ok = Date{Unit: Year, Fields: [Second + 1]int{Year: year}}, true
	}
	for s = s[4:]; ok && s != ""; {
		n := 2
		if dashed {
			if s[0] != '-' && (d.Unit != Day || s[0] != 'T') {
				return Date{}, false
			}
			s = s[1:]
			if n = strings.IndexAny(s, "-T"); n < 0 {
				n = len(s)
			}
		}
		d, ok = d.NarrowText(s[:n])
		ok, s = ok && n <= 2, s[n:]
	}
	if !ok {
		return Date{}, false
	}
	return d, true
}

// MonthNumber returns in digits the month that an English name, or its first three letters, stands for. Any
// other text it returns as it is.
func MonthNumber(s string) string {
	for m := time.January; m <= time.December && len(s) >= 3 && s[0] > '9'; m++ {
		if name := m.String(); strings.EqualFold(s, name) || strings.EqualFold(s, name[:3]) {
			return strconv.Itoa(int(m))
		}
	}
	return s
}

// NarrowText is Narrow for a number in digits, or the name of a month.
func (d Date) NarrowText(s string) (Date, bool) {
	if d.Unit == Year {
		s = MonthNumber(s)
	}
	n, ok := Digits(s)
	if !ok {
		return d, false
	}
	return d.Narrow(n)
}

// Digits reads one to nine decimal digits.
func Digits(s string) (n int, ok bool) {
	if s == "" || len(s) > 9 {
		return 0, false
	}
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return 0, false
		}
		n = n*10 + int(s[i]-'0')
	}
	return n, true
}

// ParseZone reads a zone's name, such as Asia/Tokyo, or an offset, such as +09:00. The empty
// string is UTC. The machine's own zone has no name here, so that results never depend on it.
func ParseZone(s string) (*time.Location, error) {
	switch strings.ToUpper(s) {
	case "", "UTC", "Z":
		return time.UTC, nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, s); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(s, offset), nil
		}
	}
	if s != "Local" && s != "localtime" {
		if zone, err := time.LoadLocation(s); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %.60q: use a name such as Asia/Tokyo, or an offset such as +09:00", s)
}
