package infer

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Ends returns which of some folders of one [Class] is the earliest and which the latest, if they can be times.
// Below says that a folder above them is one.
func Ends(folders []string, below bool, now time.Time) (first, last int, ok bool) {
	t, order := table{now: now, lax: true}, make([]int64, len(folders))
	var index []int
	for i, folder := range folders {
		if n := cut(folder, false, now); n.parts != nil {
			number, _ := strconv.Atoi(n.value(0))
			t.rows, index, order[len(index)] = append(t.rows, row{names: []*name{n}}), append(index, i), int64(number+monthOf(n.value(0)))
		}
	}
	if order = order[:len(index)]; 2*len(index) <= len(folders) {
		return 0, 0, false
	} else if r := t.read(0); r != nil {
		for i, when := range r.times {
			order[i] = when.Unix()
		}
	} else if !below && slices.Max(order) > 31 {
		return 0, 0, false
	}
	return index[slices.Index(order, slices.Min(order))], index[slices.Index(order, slices.Max(order))], true
}

// A Stamp is a time in a file's name, written so that names with the same Lead sort by it.
type Stamp struct {
	Lead string
	Time time.Time
	text string
}

// StampOf returns that of a name, if it has one.
func StampOf(file string, now time.Time) (Stamp, bool) {
	n := cut(file, true, now)
	r := table{[]row{{names: []*name{n}}}, now, true}.read(0)
	if r == nil || r.unit < day {
		return Stamp{}, false
	}
	s := Stamp{n.before(0), r.times[0], file[n.parts[0].from:n.parts[len(r.placeholders)-1].to]}
	return s, strings.HasPrefix(file, s.At(s.Time))
}

// At returns how the name would start at another time.
func (s Stamp) At(t time.Time) string {
	digits, text := t.Format("20060102150405"), []byte(s.text)
	if strings.HasPrefix(s.text, strconv.FormatInt(s.Time.Unix(), 10)) {
		return s.Lead + strconv.FormatInt(t.Unix(), 10)
	}
	for i := range text {
		if isDigit(text[i]) && digits != "" {
			text[i], digits = digits[0], digits[1:]
		}
	}
	return s.Lead + string(text)
}
