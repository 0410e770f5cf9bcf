package prune

import (
	"fmt"
	"slices"
	"time"

	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A clock is a time column, and the path keys that spell its date.
type clock struct {
	column    string
	keys      [timeline.Hour + 1][]string // by unit
	finest    timeline.Unit
	seconds   bool
	lag, lead time.Duration
	zone      *time.Location

	spelled bool     // a layout's templates give its time
	found   *finding // if not nil, it has no keys, and goes by those that hold a date
}

// within returns the condition that the column is in set.
func (c *clock) within(set timeline.Set) *node {
	if len(set) == 0 {
		return never
	}
	return &node{kind: timeTest, column: c.column, clock: c, times: set}
}

// rows returns the times that the rows in a folder for that span may have.
func (c *clock) rows(folder timeline.Span) timeline.Span { return folder.Widen(c.lag, c.lead) }

// date returns the finest date that the path keys spell. Complete says that there are no deeper folders to
// come. If log is not nil it is told of a value that leaves its folder its parent's time.
func (c *clock) date(parts []Partition, log *warnings, complete bool) (d timeline.Date, _ unclear) {
	if c.found != nil {
		return c.find(parts, complete)
	}
	var found [timeline.Hour + 1]*Partition
	var deepest timeline.Unit
	for u := c.finest; u >= timeline.Year; u-- {
		for i := range parts {
			if slices.Contains(c.keys[u], parts[i].Name) {
				found[u], deepest = &parts[i], max(deepest, u)
				break
			}
		}
		if found[u] == nil && deepest > u { // a key with the unit's own name fills a gap
			found[u] = lookup(parts, u.String())
		}
	}
	var stuck *Partition
	var stuckAt timeline.Unit
	for u := timeline.Year; u <= deepest; u++ {
		part := found[u]
		if part == nil {
			continue
		}
		if d.Unit == u-1 {
			if finer, ok := d.NarrowText(part.Value); ok {
				d = finer
				continue
			}
		}
		if whole, ok := c.wholeDate(part.Value, u); ok {
			if whole.Unit >= d.Unit {
				d, stuck = whole, nil
			}
		} else if stuck == nil {
			stuck, stuckAt = part, u
		}
	}
	if stuck == nil || stuck.Null || !complete {
		return d, unclear{}
	}
	return d, c.stuck(log, stuck, stuckAt, d)
}

// wholeDate reads a value that spells a date by itself, to no finer a unit than u.
func (c *clock) wholeDate(value string, u timeline.Unit) (timeline.Date, bool) {
	if len(value) == len("200601") && u == timeline.Month {
		value += "01"
	}
	d, ok := timeline.ParseDate(value)
	if !ok && len(value) > len("2006-01-02 15") && value[4] == '-' { // a truncated timestamp, as Spark writes one
		at, _, isTime := timeline.ParseTime(value, c.zone)
		d, ok = timeline.ParseDate(value[:10] + "-" + value[11:13])
		// One that names another zone than the folders' own was truncated at unknown bounds.
		ok = ok && isTime && at.In(c.zone).Format("2006010215") == d.Start().Format("2006010215")
	}
	return d.Truncate(u), ok
}

// stuck says why a path key of unit u did not make a date finer.
func (c *clock) stuck(log *warnings, part *Partition, u timeline.Unit, known timeline.Date) unclear {
	_, isNumber := timeline.Digits(part.Value)
	folder := part.quote()
	if missing := known.Unit + 1; isNumber && missing < u && len(part.Value) <= 2 {
		return unclear{why: func() string {
			return fmt.Sprintf("[%s] the %s folder %s has no %s, so it skips nothing: bind one with KEY=%[4]s(%s), or name its path key %[4]q",
				specSetting, u, folder, missing, spec.Quote(c.column))
		}}
	}
	why := func() string {
		what := "a possible " + u.String()
		if u == timeline.Year {
			what = fmt.Sprintf("a year from %d to %d", timeline.FirstYear, timeline.LastYear)
		}
		return fmt.Sprintf("[%s] the folder %s is neither %s nor a date such as 2024-03-15", specSetting, folder, what)
	}
	if known.Unit == 0 {
		return unclear{why: func() string { return why() + ": to leave it out, add an --exclude for it" }}
	}
	if id := "date " + part.Name; log != nil && !log.has(id) {
		log.add(id, why()+", so such folders are judged by their parents alone")
	}
	return unclear{}
}

func lookup(parts []Partition, name string) *Partition {
	for i := range parts {
		if parts[i].Name == name {
			return &parts[i]
		}
	}
	return nil
}

func (p *Partition) quote() string { return fmt.Sprintf("%.80q", p.Name+"="+p.Value) }
