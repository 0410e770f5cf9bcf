package prune

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A finding is what a window with no spec has found to go by: the longest run of path keys that gave a time.
type finding = atomic.Pointer[[]string]

// findsTime reports whether the window goes by whatever path keys hold a date.
func (p *Plan) findsTime() bool { return len(p.clocks) > 0 && p.clocks[0].found != nil }

// TimeKeys returns the path keys that Since and Until go by, if they came with no spec or layout,
// as far as has been seen.
func (p *Plan) TimeKeys() []string {
	if !p.findsTime() || p.clocks[0].found.Load() == nil {
		return nil
	}
	return slices.Clone(*p.clocks[0].found.Load())
}

// unitNames are those of the path keys that make a date finer, by unit.
var unitNames = [timeline.Hour + 1][]string{timeline.Month: {"month", "mm", "mon", "mth"}, timeline.Day: {"day", "dd"}, timeline.Hour: {"hour", "hh", "hr"}}

// find is [clock.date] with no spec. The outermost key that is named year, or holds a date, starts
// the date, and keys named month, day and hour make it finer.
func (c *clock) find(parts []Partition, complete bool) (d timeline.Date, why unclear) {
	var room [timeline.Hour]string
	keys, first := room[:0], -1
	for i := range parts {
		part := &parts[i]
		switch whole, isDate := c.keyDate(part); {
		case !isDate:
		case first < 0:
			d, first, keys = whole, i, append(keys, part.Name)
			d.Open = openEnd(part.Name)
		case d.Open != 0 && openEnd(part.Name) == -d.Open:
			d, keys = between(d, whole), append(keys, part.Name)
		case lengthOf(keys[len(keys)-1]) != asWritten && within(whole, d):
			d, keys = whole, append(keys, part.Name)
		case why.why == nil && complete:
			outer, folder := spec.Entry{Kind: spec.Time, Key: keys[0], Column: timeColumn, Unit: d.Unit}, part.quote()
			inner := spec.Entry{Kind: spec.Time, Key: part.Name, Column: timeColumn, Unit: whole.Unit}
			why = unclear{always: true, why: func() string {
				return fmt.Sprintf("the window could go by the path key %.80q, and %s holds a date too: give --partition-spec '%s' or --partition-spec '%s'", outer.Key, folder, outer, inner)
			}}
		}
	}
	for first >= 0 && d.Unit < timeline.Hour && d.More == 0 {
		i := slices.IndexFunc(parts, func(p Partition) bool { return slices.Contains(unitNames[d.Unit+1], strings.ToLower(p.Name)) })
		if i < 0 {
			break
		}
		finer, ok := d.NarrowText(parts[i].Value)
		if !ok {
			break
		}
		d, keys = finer, append(keys, parts[i].Name)
	}
	if known := c.found.Load(); first >= 0 && (known == nil || len(*known) < len(keys)) {
		c.found.Store(new(slices.Clone(keys)))
	}
	if !complete {
		return d, why
	}
	if d.Open = 0; why.why == nil && first >= 0 && d.Unit < timeline.Day {
		why = unread(parts, d)
	}
	return d, why
}

// unread finds a folder that would make a date finer, if we could place it.
func unread(parts []Partition, known timeline.Date) unclear {
	i := slices.IndexFunc(parts, func(p Partition) bool {
		if partName.MatchString(p.Name) {
			return known.Unit == timeline.Year
		}
		return isDigits(p.Value) && (strings.EqualFold(p.Name, "hour") && lookup(parts, "day") == nil || strings.EqualFold(p.Name, "day") && known.Unit == timeline.Year && lookup(parts, "month") == nil)
	})
	if i < 0 {
		return unclear{}
	}
	folder := parts[i].quote()
	return unclear{why: func() string {
		return fmt.Sprintf("the window takes only a part of its %s, and cannot place %s in that: spell the folders with --layout, or test them with --where", known.Unit, folder)
	}}
}

// keyDate returns the date that a path key holds by itself.
func (c *clock) keyDate(part *Partition) (timeline.Date, bool) {
	if len(part.Value) == len("2006") && strings.EqualFold(part.Name, "year") {
		return timeline.Date{}.NarrowText(part.Value)
	}
	if len(part.Value) < len("20061") || !isDigits(part.Value[:4]) || isDigits(part.Value) && !dateName.MatchString(part.Name) {
		return timeline.Date{}, false
	}
	if l := lengthOf(part.Name); l != asWritten {
		d, _, ok := l.read(part.Name, part.Value)
		return d, ok
	}
	if len(part.Value) < len("2006-01") { // 2024-1 is as likely a quarter
		return timeline.Date{}, false
	}
	return c.wholeDate(part.Value, timeline.Hour)
}

// openEnd returns the Open of a date whose name says that it is one end of a period.
func openEnd(name string) int8 {
	switch {
	case len(name) < len("to") || name == "dt" || name == "date" || lengthOf(name) != asWritten:
	case startName.MatchString(name):
		return 1
	case endName.MatchString(name):
		return -1
	}
	return 0
}

// between returns the days from one date to another, with both.
func between(a, b timeline.Date) timeline.Date {
	a.Open = 0
	x, y := a.Span(time.UTC), b.Span(time.UTC)
	const day = 24 * 60 * 60 * 1e6
	from := time.UnixMicro(min(x.From, y.From)).UTC().Truncate(24 * time.Hour)
	return timeline.DateOf(from, timeline.Day, int((max(x.To, y.To)-1-from.UnixMicro())/day))
}

func within(inner, outer timeline.Date) bool {
	_, all := timeline.Set{outer.Span(time.UTC)}.Holds(inner.Span(time.UTC))
	return all
}

var bareDate = regexp.MustCompile(`^(\d\d?|\d{4}-?\d\d.*)/`)

// unnamed finds a folder with no name that follows a year or a month, and may be the rest of the date.
func unnamed(path string, parts []Partition) unclear {
	for _, p := range parts {
		unit := strings.ToLower(p.Name)
		_, rest, found := strings.Cut(path, p.Name+"="+p.Value+"/")
		if !found {
			_, rest, _ = strings.Cut(path, "/"+p.Value+"/") // a template has named it
		}
		if folder, _, _ := strings.Cut(rest, "/"); (unit == "year" || unit == "month") && bareDate.MatchString(folder+"/") &&
			!slices.ContainsFunc(parts, func(p Partition) bool { return p.Value == folder && partOfDate(p.Name) }) {
			return unclear{why: func() string {
				return fmt.Sprintf("the window takes only a part of its %s, and cannot place the folder %.80q in that: spell the folders with --layout", unit, folder)
			}}
		}
	}
	return unclear{}
}

func partOfDate(name string) bool {
	return slices.ContainsFunc(unitNames[:], func(names []string) bool { return slices.Contains(names, strings.ToLower(name)) })
}
