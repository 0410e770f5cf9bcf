package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var isoTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d)(?::(\d\d)(?::(\d\d)(\.\d{1,9})?)?)? ?([Zz]|UTC|[+-]\d\d(?::?\d\d)?)?)?$`)

// ParseTime reads an ISO date, local date-time or offset date-time, with a T or a space. Without
// an offset it is read in zone. Last is the final instant that the text leaves open, such as the
// end of the day for a bare date.
func ParseTime(s string, zone *time.Location) (first, last time.Time, ok bool) {
	if len(s) >= 10 && s[4] == '/' && s[7] == '/' {
		s = strings.Replace(s, "/", "-", 2)
	}
	if len(s) < 10 || len(s) > 40 || s[4] != '-' {
		return first, last, false
	}
	m := isoTime.FindStringSubmatch(s)
	if m == nil {
		return first, last, false
	}
	if m[6] != "" {
		var err error
		if zone, err = ParseZone(m[6]); err != nil {
			return first, last, false
		}
	}
	fill := func(defaults ...string) (time.Time, error) {
		for i, given := range m[2:6] {
			defaults[i] = cmp.Or(given, defaults[i])
		}
		text := m[1] + "T" + strings.Join(defaults[:3], ":") + defaults[3]
		return time.ParseInLocation("2006-01-02T15:04:05", text, zone)
	}
	first, err := fill("00", "00", "00", "")
	if err != nil {
		return first, last, false
	}
	last, err = fill("23", "59", "59", ".999999999")
	return first, last, err == nil
}

// longest is the most that a duration may be: a hundred years, which keeps sums from overflowing.
const longest = 36525 * 24 * time.Hour

var durationUnits = map[string]time.Duration{
	"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

// ParseDuration reads a whole number followed by ms, s, m, h or d.
func ParseDuration(s string) (time.Duration, error) {
	if strings.HasPrefix(s, "-") {
		return 0, fmt.Errorf("negative duration %.40q", s)
	}
	suffix := strings.TrimLeft(s, "0123456789")
	unit, ok := durationUnits[strings.ToLower(strings.TrimSpace(suffix))]
	if !ok || suffix == s || suffix == "M" { // a capital M is a month elsewhere
		return 0, fmt.Errorf("bad duration %.40q: use a whole number and ms, s, m, h or d, as in 15m", s)
	}
	n, err := strconv.ParseInt(s[:len(s)-len(suffix)], 10, 64)
	if err != nil || n > int64(longest/unit) {
		return 0, fmt.Errorf("duration %.40q is longer than 100 years", s)
	}
	return time.Duration(n) * unit, nil
}

// FormatDuration writes d as ParseDuration reads it.
func FormatDuration(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	for _, name := range []string{"d", "h", "m", "s"} {
		if unit := durationUnits[name]; d%unit == 0 {
			return strconv.FormatInt(int64(d/unit), 10) + name
		}
	}
	return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
}

var (
	spanPart  = regexp.MustCompile(`(\d+) *([a-zA-Z]+) *`)
	errMoment = errors.New("use a time such as 2024-03-15 or 2024-03-15T10:00:00Z, today or yesterday, or a span back from now such as 90m, 6h, 30d or 2w")
)

// spanWords holds the longer ways to write a duration's unit. A month has no fixed length.
var spanWords = map[string]string{
	"sec": "s", "second": "s", "min": "m", "minute": "m", "hr": "h", "hour": "h", "day": "d", "week": "w",
}

// ParseMoment reads a time, "now", the start of "today" or "yesterday" in UTC, or a span back from
// now such as 6h, 1h30m or "2 weeks ago".
func ParseMoment(s string, now time.Time) (time.Time, error) {
	if t, _, ok := ParseTime(s, time.UTC); ok {
		return t, nil
	}
	if d, ok := ParseDate(s); ok {
		return d.Start(), nil
	}
	const day = 24 * time.Hour
	switch strings.ToLower(s) {
	case "now":
		return now, nil
	case "today":
		return now.Truncate(day), nil
	case "yesterday":
		return now.Truncate(day).Add(-day), nil
	}
	if s = strings.TrimSuffix(s, " ago"); len(s) > 40 || s == "" || spanPart.ReplaceAllString(s, "") != "" {
		return now, errMoment
	}
	for _, m := range spanPart.FindAllStringSubmatch(s, -1) {
		unit, times := cmp.Or(spanWords[strings.TrimSuffix(strings.ToLower(m[2]), "s")], m[2]), int64(1)
		if strings.EqualFold(unit, "w") {
			unit, times = "d", 7
		}
		d, err := ParseDuration(m[1] + unit)
		if err != nil || d > longest/time.Duration(times) {
			return now, errMoment
		}
		now = now.Add(-d * time.Duration(times))
	}
	return now, nil
}

// AddMonths moves t by n months, stopping at the end of a shorter month.
func AddMonths(t time.Time, n int) time.Time {
	moved := t.AddDate(0, n, 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}
