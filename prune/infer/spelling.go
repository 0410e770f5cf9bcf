package infer

import (
	"strconv"
	"strings"
	"time"
)

type unit int

const (
	year unit = iota + 1
	quarter
	month
	week
	day
	hour
	minute
	second
)

// A spelling holds, for each of some parts in a row, the placeholders that it is made of.
type spelling []string

// spellings holds those of a date, in the order in which they are tried.
var spellings = func() (all []spelling) {
	for text := range strings.SplitSeq("yyyy,MM,dd;dd,MM,yyyy;MM,dd,yyyy;yyyy MM dd;dd MM yyyy;MM dd yyyy;yyyy MM dd HH;yyyy MM dd HH mm;yyyy MM dd HH mm ss;"+
		"epoch_second;epoch_millis;yyyy,DDD;yyyy DDD;yyyy MM,dd;yyyy,MM dd;yyyy,MM;yyyy,dd,MM;yyyy MM;yyyy,Q;yyyy,ww;MM,yyyy;yyyy ww;yyyy", ";") {
		all = append(all, strings.Split(text, ","))
	}
	return all
}()

// clocks holds those of a time of day.
var clocks = []spelling{{"HH", "mm", "ss"}, {"HH mm ss"}, {"HH", "mm"}, {"HH mm"}, {"HH"}}

var placeholders = map[string]struct {
	unit               unit
	width, first, last int
}{
	"yyyy": {year, 4, 1900, 9999}, "Q": {quarter, 1, 1, 4}, "MM": {month, 2, 1, 12}, "ww": {week, 2, 1, 53}, "dd": {day, 2, 1, 31}, "DDD": {day, 3, 1, 366},
	"HH": {hour, 2, 0, 23}, "mm": {minute, 2, 0, 59}, "ss": {second, 2, 0, 59}, "epoch_second": {second, 10, 0, 0}, "epoch_millis": {second, 13, 0, 0},
}

var unpadded = map[string]string{"MM": "M", "dd": "d", "HH": "H", "ww": "w"}

// firstEpoch is in 2008. A smaller count is more likely an id that starts at a billion.
const firstEpoch = 1_200_000_000

// fields are the parts of one time.
type fields struct {
	of     [second + 1]int
	finest unit
	ofYear bool // the day is counted from January
	epoch  int64
}

// read takes a part as some placeholders, if it can be that.
func (f *fields) read(names, value string) bool {
	if m := monthOf(value); m != 0 {
		f.of[month], f.finest = m, max(f.finest, month)
		return names == "MM"
	} else if len(value) == 1 && unpadded[names] != "" {
		value = "0" + value
	}
	for name := range strings.SplitSeq(names, " ") {
		p := placeholders[name]
		if len(value) < p.width {
			return false
		}
		if p.last == 0 {
			f.epoch, _ = strconv.ParseInt(value[:10], 10, 64)
			f.finest = second
			return len(value) == p.width && f.epoch >= firstEpoch
		}
		n, _ := strconv.Atoi(value[:p.width])
		if n < p.first || n > p.last {
			return false
		}
		f.of[p.unit], f.finest, f.ofYear, value = n, max(f.finest, p.unit), f.ofYear || name == "DDD", value[p.width:]
	}
	return value == ""
}

// time returns where the period starts, or zero if there is none such, or it is years ahead.
func (f *fields) time(now time.Time) time.Time {
	y, m, d := f.of[year], max(f.of[month], 3*f.of[quarter]-2, 1), max(f.of[day], 1)
	t := time.Date(y, time.Month(m), d, f.of[hour], f.of[minute], f.of[second], 0, time.UTC)
	switch {
	case f.epoch != 0:
		t = time.Unix(f.epoch, 0).UTC()
	case f.of[week] != 0:
		t = t.AddDate(0, 0, 3+7*(f.of[week]-1)-int(t.AddDate(0, 0, 3).Weekday()+6)%7)
		if its, _ := t.ISOWeek(); its != y {
			return time.Time{}
		}
	case t.Year() != y, !f.ofYear && t.Day() != d:
		return time.Time{}
	}
	if t.Year() > now.Year()+2 {
		return time.Time{}
	}
	return t
}
