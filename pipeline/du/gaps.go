package du

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/prune"
)

// maxGaps is over a century of hours. More means a stray date, or a column that is no series.
const maxGaps = 1_000_000

// A Calendar is the dates in which gaps were looked for.
type Calendar struct {
	// Unit is "year", "month", "day" or "hour".
	Unit string
	// First and Last are the outermost dates that were due or have an object, as the folders spell them.
	First, Last string
}

// findGaps replaces the groups by those that are missing. Now is the time of the listing.
func (a *adder) findGaps(r *Report, now time.Time) error {
	s, ok := r.findSpelling(a.plan)
	if !ok && r.Total.Objects == 0 {
		return nil
	} else if !ok {
		return refusal.Errorf("%s", strings.Join(append(r.Warnings, fmt.Sprintf(
			"gaps found no dates in %q: group by year,month,day, or by a path key with values such as 2024-03, 2024-03-15, 20240315 or 2024-03-15-10", r.Columns)), "\n"))
	}
	var keys []string
	for _, i := range s.columns {
		keys = append(keys, r.Columns[i])
	}
	schedule := a.plan.Schedule(keys, int(s.unit)+1, slices.Collect(maps.Keys(a.seen)))
	all := r.series(s)
	first, last, bounded := reach(all, schedule, now)
	if first.IsZero() {
		return nil // neither the window nor an object says where to begin
	}
	all, err := a.expect(all, s)
	if err != nil {
		return err
	}
	r.Groups = nil
	var checked extent
	due := false
	for _, one := range all {
		values, known := slices.Clone(one.values), row(nil)
		for t := s.unit.date(parts(first)); !t.After(last); t = s.unit.after(t) {
			next, found := slices.BinarySearchFunc(one.dates, t, time.Time.Compare)
			if found {
				checked.add(t)
				due = due || schedule.Over(t, now)
				continue
			}
			s.write(values, t)
			known = slices.DeleteFunc(append(known[:0], values...), func(v pipeline.Partition) bool { return v.Null && one.dates == nil })
			// A date that a later one has overtaken is missing, whatever the clock says.
			if next == len(one.dates) && !schedule.Over(t, now) || !schedule.Asks(t, known) {
				continue
			}
			if checked.add(t); len(r.Groups) == maxGaps {
				return errTooManyGaps
			}
			r.Groups, due = append(r.Groups, Group{Values: slices.Clone(values)}), true
		}
	}
	if bounded && !due && r.Total.Objects > 0 { // an alarm that cannot ring must not say that all is well
		return refusal.Errorf("no whole %s has ended within the window, so none can be missing: begin it earlier, or group by a finer date", unitNames[s.unit])
	}
	if !checked.first.IsZero() {
		r.Calendar = &Calendar{unitNames[s.unit], s.text(all[0].values, checked.first), s.text(all[0].values, checked.last)}
	}
	return nil
}

var errTooManyGaps = refusal.Errorf("there are over %d gaps: narrow the dates with a filter, or group by fewer names", maxGaps)

// An extent is the outermost of some times.
type extent struct{ first, last time.Time }

func (e *extent) add(t time.Time) {
	if e.first.IsZero() || t.Before(e.first) {
		e.first = t
	}
	if t.After(e.last) {
		e.last = t
	}
}

// reach returns the dates to look between, and whether the window has a start. Where it has none they begin with
// the objects. They end with the objects only if there is no window at all.
func reach(all []*series, schedule prune.Schedule, now time.Time) (first, last time.Time, bounded bool) {
	var e extent
	for _, one := range all {
		e.add(one.dates[0])
		e.add(one.dates[len(one.dates)-1])
	}
	from, to := schedule.Bounds()
	if bounded = !from.IsZero(); bounded {
		e.add(from.Add(-day))
	}
	if to.After(now) || bounded && to.IsZero() {
		to = now
	}
	if !to.IsZero() && to.Add(day).After(e.last) {
		e.last = to.Add(day)
	}
	return e.first, e.last, bounded
}

// text spells t, given the values of any group.
func (s spelling) text(values row, t time.Time) string {
	values = slices.Clone(values)
	s.write(values, t)
	var words []string
	for _, i := range s.columns {
		words = append(words, values[i].Value)
	}
	return strings.Join(words, "-")
}
