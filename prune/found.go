package prune

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A finding is what a window with no spec has found to go by: the longest run of path keys that gave a time.
type finding = atomic.Pointer[[]string]

// findsTime reports whether the window goes by whatever path keys hold a date.
func (p *Plan) findsTime() bool { return len(p.clocks) > 0 && p.clocks[0].found != nil }

// AwaitsTime reports whether Since or Until came with no spec or layout, and no folder with a time
// has been judged yet. If none ever is, the window means nothing, and the scan should be refused.
func (p *Plan) AwaitsTime() bool { return p.findsTime() && p.clocks[0].found.Load() == nil }

// TimeKeys returns the path keys that Since and Until go by, if they came with no spec or layout,
// as far as has been seen.
func (p *Plan) TimeKeys() []string {
	if !p.findsTime() || p.AwaitsTime() {
		return nil
	}
	return slices.Clone(*p.clocks[0].found.Load())
}

// find is [clock.date] with no spec. The outermost key that is named year, or holds a date, starts
// the date, and keys named month, day and hour make it finer.
func (c *clock) find(parts []Partition, log *warnings, complete bool) (d timeline.Date) {
	var room [timeline.Hour]string
	keys, start := room[:0], -1
	for i := range parts {
		whole, isDate := c.keyDate(&parts[i])
		switch {
		case isDate && start < 0:
			d, start, keys = whole, i, append(keys, parts[i].Name)
		case isDate && log != nil && complete && !log.has("second date"):
			log.add("second date", fmt.Sprintf("the window goes by the path key %.80q, and %s holds a date too: to choose, give a partition_spec such as %s",
				keys[0], parts[i].quote(), spec.Entry{Kind: spec.Time, Key: parts[i].Name, Column: timeColumn, Unit: whole.Unit}))
		}
	}
	for start >= 0 && d.Unit < timeline.Hour {
		i := slices.IndexFunc(parts, func(p Partition) bool { return strings.EqualFold(p.Name, (d.Unit + 1).String()) })
		if i < 0 {
			break
		}
		finer, ok := d.NarrowText(parts[i].Value)
		if !ok {
			break
		}
		d, keys = finer, append(keys, parts[i].Name)
	}
	if known := c.found.Load(); start >= 0 && (known == nil || len(*known) < len(keys)) {
		c.found.Store(new(slices.Clone(keys)))
	}
	return d
}

// keyDate returns the date that a path key holds by itself.
func (c *clock) keyDate(part *Partition) (timeline.Date, bool) {
	if len(part.Value) == len("2006") && strings.EqualFold(part.Name, "year") {
		return timeline.Date{}.NarrowText(part.Value)
	}
	if len(part.Value) < len("2006-01") { // 2024-1 is as likely a quarter
		return timeline.Date{}, false
	}
	return c.wholeDate(part.Value, timeline.Hour)
}
