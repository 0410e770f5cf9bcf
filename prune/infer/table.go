package infer

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// clock is how only a time of day is written.
var clock = regexp.MustCompile(`^\d\d?:\d\d|^\d\d([-_.]\d\d){2}(\D|$)`)

// Counts that spread over more years than this are more likely random ids.
const mostEpochYears = 10

// Numbers that nothing else shows to be hours must lie so far apart.
const leastHours = 20

// A row is a key, cut at its slashes.
type row struct {
	key   string
	names []*name
}

// A slot is the same part of the same name in every row.
type slot struct{ name, part int }

// A reading is a time that some slots give in all rows.
type reading struct {
	placeholders map[slot]string
	swapped      map[slot]string // those that differ if the month comes first, where it may
	first, last  int             // names
	day          int             // the name by which the day is known, or else last
	unit         unit
	counted      bool        // it is an epoch
	times        []time.Time // by row
}

// A table is rows whose first names have the same shapes.
type table struct {
	rows []row
	now  time.Time
	// lax takes whatever can be a time for one, which is enough to put names in order.
	lax bool
}

// slots returns those of the names from one on, as far as all rows agree.
func (t table) slots(from int) (slots []slot) {
	for i := from; i < len(t.rows[0].names); i++ {
		model := t.rows[0].names[i]
		parts := len(model.parts)
		for _, r := range t.rows {
			n := r.names[i]
			if n.file != model.file {
				return slots
			} else if n.shape != model.shape {
				parts = 0
			}
			for p := range parts {
				if p >= len(n.parts) || p > 0 && n.before(p) != model.before(p) {
					parts = min(parts, p)
					break
				}
			}
		}
		for p := range parts {
			slots = append(slots, slot{i, p})
		}
	}
	return slots
}

func (t table) column(s slot) (values []string) {
	for _, r := range t.rows {
		values = append(values, r.names[s.name].value(s.part))
	}
	return slices.Compact(values)
}

// try reads the first slots by a spelling, and returns nil unless every row then has a time.
func (t table) try(slots []slot, sp spelling) *reading {
	if len(slots) < len(sp) {
		return nil
	}
	r := &reading{placeholders: map[slot]string{}, first: slots[0].name, last: slots[len(sp)-1].name}
	for _, row := range t.rows {
		var f fields
		for i, names := range sp {
			if !f.read(names, row.names[slots[i].name].value(slots[i].part)) {
				return nil
			}
		}
		when := f.time(t.now)
		if when.IsZero() {
			return nil
		}
		r.times, r.unit = append(r.times, when), f.finest
	}
	for i, names := range sp {
		if r.placeholders[slots[i]] = names; !t.likely(slots[i], names, i == len(sp)-1) ||
			!t.lax && i > 0 && strings.HasPrefix(sp[0], "yyyy") && t.stopsShort(slots[i-1], slots[i], names) {
			return nil
		}
	}
	if r.counted = strings.HasPrefix(sp[0], "epoch"); r.counted && !t.lax &&
		slices.MaxFunc(r.times, time.Time.Compare).After(slices.MinFunc(r.times, time.Time.Compare).AddDate(mostEpochYears, 0, 0)) {
		return nil
	}
	return r
}

// isNumber reports whether a name is a number that only its place makes a part of a time.
func (n *name) isNumber() bool { return n.short && isDigit(n.value(0)[0]) && hint(n.before(0)) == 0 }

// stopsShort reports whether a number stays low although the unit above it moves on, as that of a shard does.
func (t table) stopsShort(above, s slot, names string) bool {
	p := placeholders[names]
	return p.unit >= month && p.unit <= day && t.rows[0].names[s.name].isNumber() && len(t.column(above)) > 1 &&
		!slices.ContainsFunc(t.column(s), func(v string) bool { n, _ := strconv.Atoi(v); return 3*n > 2*p.last })
}

// spread returns how far the first two digits of some numbers lie apart.
func spread(values []string) int {
	low, high := 99, 0
	for _, v := range values {
		n, _ := strconv.Atoi(v[:min(2, len(v))])
		low, high = min(low, n), max(high, n)
	}
	return high - low
}

// likely reports whether a slot that can be read as some placeholders is likely meant so, and not as a counter.
func (t table) likely(s slot, names string, last bool) bool {
	n, values := t.rows[0].names[s.name], t.column(s)
	head, _, _ := strings.Cut(names, " ")
	u, said := placeholders[head].unit, hint(n.before(s.part))
	bare := slices.ContainsFunc(values, func(v string) bool { return len(v) == 1 })
	high := slices.ContainsFunc(values, func(v string) bool { return len(v) > 1 && v[:2] >= "12" })
	switch {
	case bare && (slices.ContainsFunc(values, func(v string) bool { return len(v) > 1 && v[0] == '0' }) || u > hour):
		return false
	case said != 0 && (n.short || s.part > 0 || u == year && said == year):
		return said == u || said == month && u == minute
	case u == quarter:
		return false
	case names == "yyyy ww":
		return said == week
	case u == hour && !t.lax:
		rest := n.text[n.parts[s.part].from:]
		return n.before(s.part) == "T" || clock.MatchString(rest) || (n.short || s.part >= n.date) && spread(values) >= leastHours
	case n.short && n.file && n.before(0) != "" && u < hour:
		return names == "MM dd" && spread(values) > 0 && slices.ContainsFunc(values, func(v string) bool { return v[2:] > "20" })
	case n.short && n.file:
		return high || !last
	case u == hour && last && n.before(s.part) != "T":
		return high || n.short && !bare
	}
	return true
}

// runs returns the times that the slots hold, from the outermost.
func (t table) runs(slots []slot) []*reading {
	for _, sp := range spellings {
		for i, s := range slots {
			if s.part != 0 || i+len(sp) > len(slots) || slices.ContainsFunc(slots[i:i+len(sp)], t.afterDate) {
				continue
			}
			r := t.try(slots[i:], sp)
			if r == nil {
				continue
			}
			r.day = r.last
			whole := sp
			if end := i + len(sp); end < len(slots) && slots[end].name == r.first && t.closes(r, slots[end:], sp) {
				whole = slices.Concat(sp, sp)
			} else if r.unit == day || r.unit == hour {
				r, whole = t.withClock(r, slots[i:], sp)
			}
			if strings.HasPrefix(sp[0], "dd") {
				swap := strings.NewReplacer("dd", "MM", "MM", "dd")
				if other := t.try(slots[i:], strings.Split(swap.Replace(strings.Join(sp, ",")), ",")); other != nil {
					r.swapped = other.placeholders
				}
			}
			after := slices.DeleteFunc(slices.Clone(slots[i+len(whole):]), func(s slot) bool { return s.name == r.last })
			return slices.Concat(t.runs(slots[:i]), []*reading{r}, t.runs(after))
		}
	}
	return nil
}

func (t table) afterDate(s slot) bool {
	n := t.rows[0].names[s.name]
	return !n.short && s.part >= n.date
}

// closes adds to a reading the end of its period, if the slots start with one: periods do not overlap,
// and most start where another ends.
func (t table) closes(r *reading, slots []slot, sp spelling) bool {
	end := t.try(slots, sp)
	if end == nil || end.last != r.first {
		return false
	}
	var periods [][2]int64
	for i, when := range end.times {
		periods = append(periods, [2]int64{r.times[i].Unix(), when.Unix()})
	}
	slices.SortFunc(periods, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	periods = slices.Compact(periods)
	apart := 0
	for i, p := range periods {
		if p[1] < p[0] || i > 0 && p[0] < periods[i-1][1] {
			return false
		} else if i > 0 && p[0] > r.end(time.Unix(periods[i-1][1], 0).UTC()).Unix() {
			apart++
		}
	}
	if 2*apart >= len(periods) {
		return false
	}
	maps.Copy(r.placeholders, end.placeholders)
	return true
}

func (t table) withClock(r *reading, slots []slot, sp spelling) (*reading, spelling) {
	for _, clock := range clocks {
		if finer := t.try(slots, slices.Concat(sp, clock)); finer != nil && r.unit == day {
			finer.day = r.day
			return finer, slices.Concat(sp, clock)
		}
	}
	return r, sp
}

// end returns that of the period that starts at a time.
func (r *reading) end(from time.Time) time.Time {
	if r.unit > day {
		return from.Add([]time.Duration{time.Hour, time.Minute, time.Second}[r.unit-hour])
	}
	length := [...][3]int{year: {1, 0, 0}, quarter: {0, 3, 0}, month: {0, 1, 0}, week: {0, 0, 7}, day: {0, 0, 1}}[r.unit]
	return from.AddDate(length[0], length[1], length[2])
}

// misses returns in how many rows the time of another reading lies outside the period of r, widened by some slack.
func (r *reading) misses(other *reading, slack time.Duration) (n int) {
	for i, from := range r.times {
		if other.times[i].Before(from.Add(-slack)) || !other.times[i].Before(r.end(from).Add(slack)) {
			n++
		}
	}
	return n
}

// holds reports whether each time of a finer reading lies in the period of r.
func (r *reading) holds(finer *reading) bool { return finer.unit > r.unit && r.misses(finer, 0) == 0 }

func (r *reading) varies() bool {
	return slices.ContainsFunc(r.times, func(when time.Time) bool { return !when.Equal(r.times[0]) })
}

// rival returns a second date, if there is one, and the rows cut so that they have only that.
// A file's name that agrees with its folders is none.
func (t table) rival(r *reading) (table, *reading) {
	rest, skip := table{now: t.now}, 0
	for r.placeholders[slot{r.last, skip}] != "" {
		skip++
	}
	for _, old := range t.rows {
		names, n := slices.Clone(old.names), old.names[r.last]
		names[r.last] = cutFrom(n.text, n.parts[skip-1].to, n.file, t.now)
		rest.rows = append(rest.rows, row{old.key, names})
	}
	other := rest.read(r.last)
	if other == nil || other.unit < month || other.counted ||
		rest.rows[0].names[other.last].file && other.last > r.last && r.misses(other, 48*time.Hour) == 0 {
		return rest, nil
	}
	return rest, other
}

// read returns the outermost time in the names from one on, made finer by those that agree with it, or nil.
func (t table) read(from int) *reading { return t.readSlots(t.slots(from)) }

func (t table) readSlots(slots []slot) (r *reading) {
	for _, next := range t.runs(slots) {
		if r != nil && next.unit >= r.unit && t.rows[0].names[r.last].isNumber() && 4*r.misses(next, 0) > len(t.rows) {
			// The last folder is no part of the time if the later date agrees with those above it.
			without := t.readSlots(slices.DeleteFunc(slices.Clone(slots), func(s slot) bool { return s.name == r.last }))
			if without != nil && without.first == r.first && without.last == next.last {
				return without
			}
		}
		switch {
		case r == nil, r.unit == year && next.unit > year && !r.holds(next):
			r = next
		case r.unit >= day && t.rows[0].names[next.last].file && (t.rows[0].names[r.first].isHive() || !t.plainLead(next.first)):
		case r.holds(next):
			maps.Copy(next.placeholders, r.placeholders)
			if next.first = r.first; r.unit >= day {
				next.day = r.day
			}
			r = next
		}
	}
	return r
}

// plainLead reports whether a name has the same words before its time in all rows. If not, the folders' day is enough.
func (t table) plainLead(i int) bool {
	leads := t.texts(i, func(n *name) string { return n.before(0) })
	return len(leads) == 1 && !strings.ContainsAny(leads[0], "0123456789")
}

// keyOf returns the key of the key=value folder that has all of a time, or "".
func (t table) keyOf(r *reading) string {
	if r.first != r.last {
		return ""
	}
	return t.rows[0].names[r.first].hiveKey()
}

func (t table) spec(r *reading) string {
	key, of := t.keyOf(r), map[unit]string{month: "month", day: "day"}[r.unit]
	if key == "" || of == "" || !strings.HasPrefix(r.placeholders[slot{r.first, 0}], "yyyy") {
		return ""
	}
	return key + "=" + of + "(ts)"
}

// offsets takes a name that has none, among some that do, to be in UTC.
func (t table) offsets(r *reading) (offsets []time.Duration) {
	zones := t.texts(r.last, func(n *name) string { return strings.ReplaceAll(n.zone, ":", "") })
	if zones[len(zones)-1] == "" {
		return nil
	}
	for _, zone := range zones {
		n, _ := strconv.Atoi(zone)
		offsets = append(offsets, time.Duration(n/100*60+n%100)*time.Minute)
	}
	slices.Sort(offsets)
	return offsets
}

// texts returns the different values of something in a name.
func (t table) texts(i int, of func(*name) string) []string {
	seen := map[string]bool{}
	for _, r := range t.rows {
		seen[of(r.names[i])] = true
	}
	return slices.Sorted(maps.Keys(seen))
}
