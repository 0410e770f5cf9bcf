package prune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// continuations answers for a folder of a layout below which the templates can still rule keys
// out, and for the start of a name in it.
func (j *Judge) continuations(l level, prefix string) Outlook {
	w := &j.folders
	if l.route == nil || l.route.deep {
		return Outlook{Verdict: Mixed}
	}
	started := prefix[len(w.path):]
	choices := l.route.choices(started)
	if len(choices) != 1 || l.route.ends && !choices[0].Open {
		if files := l.route.files(); files != nil && !strings.Contains(started, files.Pieces[1].Text) {
			return Outlook{Verdict: Mixed, Separator: files.Pieces[1].Text}
		}
		return Outlook{Verdict: Mixed}
	}
	r := choices[0]
	for l.route, l.read = r, 0; l.read < len(r.Pieces); {
		n, fit := r.Pieces[l.read].Take(started, false)
		if fit == form.Short {
			break
		}
		if fit == form.Misfit || !w.readPiece(&l, started[:n]) {
			return Outlook{Verdict: Dead}
		}
		started = started[n:]
	}
	switch {
	case l.read == len(r.Pieces) && !r.Open && started != "":
		return Outlook{Verdict: Dead}
	case j.spelling(&l) != Mixed:
		return Outlook{Verdict: j.verdict(&l)}
	case l.read < len(r.Pieces) && (r.Pieces[l.read].Kind == form.Name || r.Pieces[l.read].Unspelled()):
		return Outlook{Verdict: Mixed, Separator: r.Pieces[l.read].Stop}
	}
	o := Outlook{Verdict: Dead}
	for _, way := range j.ways(l) {
		if strings.HasPrefix(started, way) { // as in a run of years, all of them open
			return Outlook{}
		}
		if strings.HasPrefix(way, started) {
			o = Outlook{Verdict: Mixed, Next: append(o.Next, prefix+way[len(started):])}
		}
	}
	return o
}

// maxRemembered bounds the lists of ways that a Judge keeps for folders that share them.
const maxRemembered = 256

// ways returns how a key that can pass goes on from l, in byte order, and none starting with another.
func (j *Judge) ways(l level) []string {
	w := &j.folders
	id := fmt.Sprintf("%p %d %v", l.route, l.read, l.when)
	for _, part := range w.parts[:l.parts] {
		if w.keys[part.Name] != nil {
			id += fmt.Sprintf(" %#v", part)
		}
	}
	known, ok := j.spelled[id]
	if !ok {
		if j.spelled == nil || len(j.spelled) >= maxRemembered {
			j.spelled = map[string]spelling{}
		}
		s := speller{Judge: j}
		ways, _ := s.from(l)
		slices.Sort(ways) // unpadded numbers, and days before months, are not in the order of time
		n := 0
		for _, way := range ways {
			if n == 0 || !strings.HasPrefix(way, ways[n-1]) {
				ways[n], n = way, n+1
			}
		}
		known = spelling{ways[:n], s.assumes}
		j.spelled[id] = known
	}
	if known.assumes {
		j.objects.log.held.add(l.owner)
	}
	return known.ways
}

// A spelling is what a speller has written.
type spelling struct {
	ways    []string
	assumes bool
}

// Past these bounds, as for one hour of every day, whole folders stand for their parts, and are
// spelled out when they are asked about.
const (
	maxWays  = 1000
	maxTries = 200_000 // enough for every day of every year, if the year comes last
)

// A speller writes out the times that can pass, by trying each value of each part.
type speller struct {
	*Judge
	tries   int
	assumes bool // some way hangs on the padding
}

// from returns the ways on from l, up to a name or a choice. Whole reports that all are open.
func (s *speller) from(l level) (ways []string, whole bool) {
	var text string
	switch r := l.route; {
	case l.read == len(r.Pieces) && r.Open:
		return []string{""}, false
	case l.read == len(r.Pieces) && r.only() == nil:
		return []string{"/"}, false
	case l.read == len(r.Pieces):
		text, l.route, l.read = "/", r.only(), 0
	case r.Pieces[l.read].Kind == form.Literal:
		text = r.Pieces[l.read].Text
		l.read++
	case r.Pieces[l.read].Kind == form.Name, r.Pieces[l.read].Unspelled():
		return []string{""}, false
	case r.Pieces[l.read].Counts():
		return s.count(l, "")
	default:
		return s.calendar(l)
	}
	ways, whole = s.from(l)
	for i := range ways {
		ways[i] = text + ways[i]
	}
	return ways, whole
}

// calendar is from, at a part of a date or of the time of day.
func (s *speller) calendar(l level) (ways []string, whole bool) {
	p := &l.route.Pieces[l.read]
	first, last := p.Range()
	var shallow []string
	var open []bool
	var small []timeline.Span // of the ways that hang on the padding
	padding := s.folders.layout.padding[p.Text]
	whole = true
	for n := first; n <= last; n++ {
		value, next := p.Format(n), l
		if s.tries++; !s.folders.readPiece(&next, value) {
			continue
		}
		below, all := s.after(next, len(ways) <= maxWays)
		open, whole = append(open, all), whole && all
		if len(below) > 0 {
			if shallow = append(shallow, value+next.ending()); n < 10 && padding != nil {
				small = append(small, next.when.Span(s.folders.zone))
			}
		}
		for _, rest := range below {
			ways = append(ways, value+rest)
		}
	}
	if small != nil && !whole {
		padding.assumed.add(0, small...)
		s.assumes = true
	}
	if len(ways) > maxWays {
		ways = shallow
	}
	if p.Unit() == timeline.Year && len(open) == last-first+1 {
		ways = gatherYears(ways, open)
	}
	return ways, whole && len(ways) > 0
}

// after is from, just after a part of a time. It goes no deeper than it must, or than room allows.
func (s *speller) after(l level, room bool) (ways []string, whole bool) {
	verdict := s.spelling(&l)
	if verdict == Dead {
		return nil, false
	}
	if verdict == Mixed && room && s.tries < maxTries {
		if ways, whole = s.from(l); !whole {
			return ways, false
		}
	}
	return []string{l.ending()}, whole || verdict == Open
}

// ending returns the literal text that comes next in l's segment, with the slash if that ends it.
func (l *level) ending() (text string) {
	rest := l.route.Pieces[l.read:]
	if len(rest) > 0 && rest[0].Kind == form.Literal {
		text, rest = rest[0].Text, rest[1:]
	}
	if len(rest) == 0 && !l.route.Open {
		text += "/"
	}
	return text
}

// count is from, at a count since 1970 that starts with digits, which the ways include.
func (s *speller) count(l level, digits string) (ways []string, whole bool) {
	p := &l.route.Pieces[l.read]
	whole = true
	for d := range 10 {
		value, next := digits+string(rune('0'+d)), l
		s.tries++
		s.folders.readPiece(&next, value)
		var below []string
		var all bool
		if len(value) == p.Width {
			below, all = s.after(next, len(ways) <= maxWays)
			for i := range below {
				below[i] = value + below[i]
			}
		} else if next.read = l.read; next.rest != never {
			// Only the time is worth more digits: what else is undecided hangs on later names.
			timeless := next.rest.holds(func(n *node) bool { return n.kind != timeTest || s.settled(n, &next, false) })
			below, all = []string{value}, s.spelling(&next) == Open
			if !timeless && len(ways) <= maxWays && s.tries < maxTries {
				below, all = s.count(l, value)
			}
		}
		ways, whole = append(ways, below...), whole && all
	}
	if digits != "" && (whole || len(ways) > maxWays) {
		ways = []string{digits}
	}
	return ways, whole
}

// gatherYears lets "203" stand for ten open years and "21" for a hundred, which is how a window
// with no end reaches every later folder in a few dozen prefixes.
func gatherYears(ways []string, open []bool) []string {
	allOpen := func(year, count int) bool {
		from := year/count*count - timeline.FirstYear
		return !slices.Contains(open[from:min(from+count, len(open))], false)
	}
	for i, way := range ways {
		year, _ := timeline.Digits(way[:4])
		if allOpen(year, 100) {
			ways[i] = way[:2]
		} else if allOpen(year, 10) {
			ways[i] = way[:3]
		}
	}
	return slices.Compact(ways)
}
