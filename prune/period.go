package prune

import (
	"regexp"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// What the name of a path key says of its value.
var (
	dateName  = regexp.MustCompile(`(?i)(^|[^a-z])(d|dt|ds|ts|ym|ymdh?|yyyymm(dd)?(hh)?)([^a-z]|$)|date|day|time|hour|week|month|year`)
	startName = regexp.MustCompile(`(?i)start|begin|(^|[^a-z])from([^a-z]|$)`)
	endName   = regexp.MustCompile(`(?i)(^|[^a-z])(end|to([^a-z]|$))|until|thru|through|end(ing)?$`)
	// A number under one of these is a part of the year that we do not read.
	partName = regexp.MustCompile(`(?i)^((iso_?)?(week|wk)(_?(of_?year|no|num|number))?|woy|quarter|qtr|doy|day_?of_?year|half|semester|mo?)$`)

	weekValue    = regexp.MustCompile(`^(\d{4})[-_]?[Ww]?(\d\d?)$`)
	quarterValue = regexp.MustCompile(`^(\d{4})[-_]?[Qq]?([1-4])$`)
)

// A length is what a name says that its value stands for, if that is longer than the value shows.
type length uint8

const (
	asWritten length = iota
	week
	month
	quarter
	year
	unknownLength
)

func lengthOf(name string) length {
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	switch {
	case has("day"), has("hour"): // as in year_month_day
		return asWritten
	case has("fiscal"), name == "fy", has("half"), has("semester"):
		return unknownLength
	case has("week"), name == "wk":
		return week
	case has("quarter"), name == "qtr":
		return quarter
	case has("month"):
		return month
	case has("year"):
		return year
	}
	return asWritten
}

// read returns the period that a value stands for under a name of this length, and whether it is spelled
// with a day. Weeks are ISO's.
func (l length) read(name, value string) (d timeline.Date, byDay, ok bool) {
	written, isDate := timeline.ParseDate(value)
	byDay = isDate && written.Unit >= timeline.Day
	numbered := map[length]*regexp.Regexp{week: weekValue, quarter: quarterValue}[l]
	switch {
	case l == unknownLength:
		return d, false, false
	case numbered != nil && !byDay:
		m := numbered.FindStringSubmatch(value)
		if m == nil {
			return d, false, false
		}
		y, _ := timeline.Digits(m[1])
		n, _ := timeline.Digits(m[2])
		if l == quarter {
			return timeline.Quarter(y, n), false, true
		}
		return timeline.Week(y, n), false, 1 <= n && n <= 53
	case !isDate && l == month && len(value) == len("200601"):
		d, ok = timeline.ParseDate(value + "01")
		return d.Truncate(timeline.Month), false, ok
	case !isDate:
		return d, false, false
	case l == week && endName.MatchString(name):
		return timeline.DateOf(written.Start().AddDate(0, 0, -6), timeline.Day, 6), true, true
	case l == week:
		return timeline.DateOf(written.Start(), timeline.Day, 6), true, true
	case l == quarter && endName.MatchString(name):
		return timeline.DateOf(timeline.AddMonths(written.Start(), -2), timeline.Month, 2), true, true
	case l == quarter:
		return timeline.DateOf(written.Start(), timeline.Month, 2), true, true
	case l == month:
		return written.Truncate(timeline.Month), byDay, true
	case l == year && byDay:
		return written.Truncate(timeline.Year), true, true
	}
	return written, byDay, true
}
