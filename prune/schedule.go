package prune

import (
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A Schedule says which periods of a series a plan asks for. A period is given by its start, as a clock in
// the folders' zone shows it, with UTC for its location.
type Schedule struct {
	plan  *Plan
	keys  []string
	unit  timeline.Unit
	clock *clock // nil if the keys give no time column its time
	cuts  bool   // a window can select a part of a period's objects
}

// Schedule is plumbing for sums by date. The keys spell a date to so many parts, from 1 for a year to 4 for an
// hour, and others are the path keys that the objects have had.
func (p *Plan) Schedule(keys []string, parts int, others []string) Schedule {
	s := Schedule{plan: p, keys: keys, unit: timeline.Unit(parts)}
	found := p.TimeKeys()
	for _, c := range p.clocks {
		if s.clock == nil && (c.spelled || c.found != nil && found == nil || slices.ContainsFunc(keys, func(key string) bool {
			return slices.Contains(found, key) || c.found == nil && c.reads(key)
		})) {
			s.clock, s.cuts = c, c.found == nil && c.finest > s.unit || p.layout != nil && p.layout.stamp != ""
		}
	}
	finer := append(slices.Concat(unitNames[s.unit+1:]...), "minute")
	s.cuts = s.cuts || slices.ContainsFunc(others, func(key string) bool {
		return slices.Contains(finer, strings.ToLower(key)) && !slices.Contains(keys, key)
	})
	return s
}

// Dates reports whether the plan takes a path key for a date.
func (p *Plan) Dates(key string) bool {
	return slices.Contains(p.TimeKeys(), key) || slices.ContainsFunc(p.clocks, func(c *clock) bool { return c.reads(key) }) ||
		p.root.where(func(n *node) bool { return n.kind == keyTest && n.test.timed && p.feeds(key, n) }) != nil
}

// Bounds returns times between which all the periods that are asked for lie, give or take a day. An end that is
// open is zero.
func (s Schedule) Bounds() (from, to time.Time) {
	set := s.times(s.plan.root)
	if len(set) == 0 {
		return from, to
	}
	// A test of the hour or the day alone reaches to the ends of the years that folders can name.
	if t := time.UnixMicro(set[0].From).UTC(); t.Year() > timeline.FirstYear {
		from = t
	}
	if t := time.UnixMicro(set[len(set)-1].To).UTC(); t.Year() < timeline.LastYear {
		to = t
	}
	return from, to
}

// times returns the instants outside which n cannot pass.
func (s Schedule) times(n *node) timeline.Set {
	kids, all := n.kids, n.kind == and
	if n.test != nil && n.test.list != nil {
		kids, all = n.test.list.all, n.test.op != filter.Eq
	}
	var sets []timeline.Set
	for _, kid := range kids {
		sets = append(sets, s.times(kid))
	}
	switch t := n.test; {
	case sets != nil && all:
		return timeline.Intersection(sets...)
	case sets != nil:
		return timeline.Union(slices.Concat(sets...)...)
	case n.kind == timeTest && n.clock == s.clock:
		return n.times
	case n.kind != keyTest || !s.plan.feeds(s.keys[0], n) || t.op == filter.Like || t.op == filter.IsNull:
	case t.timed:
		return t.times
	case t.asDate != nil:
		return t.asDate.times
	case t.value.Kind == filter.Numeric && strings.EqualFold(s.keys[0], "year"):
		return passingYears(t.op, t.value.Number)
	}
	return timeline.Set{timeline.Always}
}

func (s Schedule) span(period time.Time) timeline.Span {
	return timeline.DateOf(period, s.unit, 0).Span(s.plan.zone)
}

// Over reports whether a period has ended by now, and so have the spec's lag and lead.
func (s Schedule) Over(period, now time.Time) bool {
	if s.clock != nil {
		now = now.Add(-max(s.clock.lag, s.clock.lead))
	}
	return s.span(period).To <= now.UnixMicro()
}

// Asks reports whether the plan asks for a period whose folder has these path keys, so that a scan with no
// object there shows that there is none. The period must end inside the window. It may begin before it, if
// its objects are selected all the same. A test of any other key counts as passed.
func (s Schedule) Asks(period time.Time, parts []Partition) bool {
	span := s.span(period)
	if s.unit == timeline.Hour && span.To-span.From > (12*time.Hour).Microseconds() {
		return false // daylight saving skips it
	}
	if !s.cuts {
		span.From = span.To - 1
	}
	w, l := walk{Plan: s.plan}, level{rest: s.plan.root}
	for i := range parts {
		if role := w.keys[parts[i].Name]; role != nil {
			for _, column := range role.columns {
				w.decideKey(&l, column, &parts[i])
			}
		}
	}
	return l.rest.holds(func(n *node) bool {
		if n.kind != timeTest || n.clock != s.clock {
			return true
		}
		_, all := n.times.Holds(span)
		return all
	})
}

// Named returns the values that the filter tests a path key for equality with, each as it is spelled among
// those seen if it is there. Only says that no other value can pass.
func (p *Plan) Named(key string, seen map[string]bool) (values []string, only bool) {
	only = !p.root.holds(func(n *node) bool { return n.kind != keyTest || n.test.op != filter.Eq || !p.feeds(key, n) })
	for _, n := range p.root.where(func(n *node) bool {
		return n.kind == keyTest && n.test.op == filter.Eq && !n.test.part && p.feeds(key, n)
	}) {
		members := []*node{n}
		if n.test.list != nil {
			members = n.test.list.all
		}
		for _, m := range members {
			before, v := len(values), m.test.value
			if !seen[v.Text] && (v.Kind != filter.String || m.test.timed) {
				for value := range seen {
					if m.onKey(&Partition{Name: key, Value: value}, p.zone) != never {
						values = append(values, value)
					}
				}
			}
			if len(values) == before {
				values = append(values, v.Text)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values), only
}
