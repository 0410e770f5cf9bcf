package prune

import (
	"strings"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A walk reads a path folder by folder, outermost first. It keeps the state after each, so that
// the next path, which mostly starts the same, costs only its new folders.
type walk struct {
	*Plan
	route  *route    // the layout's tree of folders, if that names them
	anchor int       // how many folders lie above the route; negative: up to its first literal
	strict bool      // a folder off the route is dead
	log    *warnings // nil for paths that may not exist

	path   string // ends in a slash, or is empty
	start  int    // how many folders lie above the template; negative if it does not apply
	levels []level
	parts  []Partition
	other  *Partition  // how Iceberg would read the folder that is being added, if that may matter
	noted  []string    // the path keys that log has been told of
	failed func(*node) // if not nil, is told of the tests that fail
}

// A level is the state below one folder, or part of the way through a name.
type level struct {
	end    int   // of the folder, in path
	parts  int   // how many of walk.parts are bound
	rest   *node // what is left of the filter
	route  *route
	read   int       // how many of the route's pieces have been read
	when   form.When // the time, as far as the route has spelled it
	owner  uint64    // stands for the names that came before it
	astray bool      // the template or the route stopped fitting
	misfit *route    // if it did so at a date that is spelled otherwise
	stump  bool      // or is cut short
}

func (w *walk) top() *level { return &w.levels[len(w.levels)-1] }

// moveTo reads path, which must not be part of a larger string, for keys of depth folders.
func (w *walk) moveTo(path string, depth int) *level {
	start := -1
	if w.route == nil && w.template != nil {
		start = max(depth-len(w.template), -1)
	}
	if start != w.start || w.levels == nil {
		w.start, w.levels = start, append(w.levels[:0], level{rest: w.root})
		if w.anchor <= 0 {
			w.levels[0].route = w.route
		}
	}
	for n := w.top().end; n > len(path) || path[:n] != w.path[:n]; n = w.top().end {
		w.levels = w.levels[:len(w.levels)-1]
	}
	w.path, w.parts = path, w.parts[:w.top().parts]
	for at := w.top().end; at < len(path); at = w.top().end {
		w.push(path[at : at+strings.IndexByte(path[at:], '/')])
	}
	return w.top()
}

// push goes down into a folder.
func (w *walk) push(folder string) {
	index := len(w.levels) - 1
	w.levels = append(w.levels, w.levels[index])
	l := w.top()
	l.end += len(folder) + 1

	var part Partition
	var keyed bool
	if w.hive {
		part, keyed = hiveKey(folder, w.iceberg)
	}
	if w.route != nil {
		w.follow(l, index, folder, keyed)
	} else if i := index - w.start; w.start >= 0 && i >= 0 && i < len(w.template) && !l.astray {
		name := w.template[i].name
		if l.astray = name == "" && folder != w.template[i].text; name != "" && !keyed {
			w.add(l, partition(name, folder, false))
		}
	}
	if keyed {
		if w.guessed && (strings.Contains(folder, "+") || part.Value == "null") {
			other, _ := hiveKey(folder, true)
			w.other = &other
		}
		w.add(l, part)
		w.other = nil
	}
}

// follow takes one step along the layout's route. Keyed says that the folder is a key=value one.
func (w *walk) follow(l *level, index int, folder string, keyed bool) {
	if index+1 == w.anchor {
		l.route = w.route
		w.own(l, w.path[:l.end])
		return
	}
	if l.route == nil || l.route.deep {
		return
	}
	switch next := l.route.child(folder); {
	case next == nil && w.anchor < 0 && l.route == w.route: // still above the layout's first folder
	case next == nil:
		if only := l.route.only(); only != nil {
			l.noteMisfit(only, folder)
		}
		w.stray(l)
	case keyed && len(next.Pieces) == 1 && next.Pieces[0].Kind == form.Name: // it has a name of its own
		l.route, l.read = next, 1
		w.own(l, folder)
	default:
		w.readName(l, next, folder)
	}
}

// readName reads a name that fits r.
func (w *walk) readName(l *level, r *route, name string) {
	whole, begun := name, l.when != form.When{}
	for l.route, l.read = r, 0; l.read < len(r.Pieces); {
		p := &r.Pieces[l.read]
		n, _ := p.Take(name, true)
		if !w.readPiece(l, name[:n]) {
			if l.rest != never && (form.Numeric(name[:n]) || r.Resembles(whole, begun)) { // or else it is some other name of that length
				l.misfit = r
			}
			w.stray(l)
			return
		}
		if w.log != nil && p.Kind == form.Time && (n == 1 || name[0] == '0') && w.layout.padding[p.Text] != nil {
			w.layout.padding[p.Text].seen.set()
		}
		name = name[n:]
	}
}

// readPiece takes the value of the route's next piece. It fails, if the walk is strict, for a part
// of a time that is not a possible one.
func (w *walk) readPiece(l *level, value string) bool {
	p := &l.route.Pieces[l.read]
	if p.Kind == form.Time {
		var ok bool
		if l.when, ok = l.when.With(p, value); !ok && w.strict {
			return false
		}
	}
	if p.Kind == form.Name {
		w.own(l, value)
	}
	if l.read++; p.Key != "" {
		w.add(l, partition(p.Key, p.Value(value), w.iceberg))
	}
	if p.Kind == form.Time {
		w.decideTimes(l)
	}
	return true
}

func (w *walk) stray(l *level) {
	if l.route, l.astray = nil, true; w.strict {
		l.rest = never
	}
}

// add gives l a path key, unless it has one of that name, and decides the tests that it bears on.
func (w *walk) add(l *level, part Partition) {
	if w.parts = w.parts[:l.parts]; lookup(w.parts, part.Name) != nil {
		return
	}
	w.parts = append(w.parts, part)
	l.parts++
	if len(w.keys) == 0 && !w.findsTime() {
		return
	}
	w.noteKey(part.Name)
	role := w.keys[part.Name]
	if role != nil {
		if role.seen.set(); len(role.wanted) > 0 {
			if role.noteValue(&part, w.log != nil); w.other != nil {
				role.noteValue(w.other, w.log != nil)
			}
		}
		for _, column := range role.columns {
			w.decideKey(l, column, &w.parts[l.parts-1])
		}
	}
	if role != nil || w.findsTime() {
		w.decideTimes(l)
	}
}

func (w *walk) decideKey(l *level, column string, part *Partition) {
	dated := false
	l.rest = l.rest.rewrite(func(n *node) *node {
		if n.kind != keyTest || n.column != column {
			return n
		}
		next := n.onKey(part, w.zone)
		if w.other != nil {
			next = n.onEitherSpelling(part, w.other, w.zone)
		}
		dated = dated || next.kind != constant
		return w.decided(n, next)
	})
	if dated {
		l.rest = l.rest.rewrite(func(n *node) *node {
			if n.kind == dateTest {
				return always
			}
			return n
		})
	}
}

// decideTimes decides each timeTest that all of l's rows pass, or none does.
func (w *walk) decideTimes(l *level) {
	if len(w.clocks) == 0 {
		return
	}
	// Deciding one test can merge others, whose combined bounds need a test of their own.
	for before := always; before != l.rest && l.rest.kind != constant; {
		before = l.rest
		l.rest = l.rest.rewrite(func(n *node) *node {
			if n.kind != timeTest {
				return n
			}
			if some, all := n.times.Holds(n.clock.rows(w.span(n.clock, l, w.log, false))); !some || all {
				return w.decided(n, truth(some))
			}
			return n
		})
	}
}

// spelled reports whether the route gives the column's time, rather than the path keys.
func (w *walk) spelled(c *clock) bool { return c.spelled && (w.strict || w.layout.spec == "") }

// span returns the time that l's folders stand for in a column, without lag or lead. Log and
// complete are those of [clock.date].
func (w *walk) span(c *clock, l *level, log *warnings, complete bool) timeline.Span {
	span, _ := w.spanAt(c, l, log, complete)
	return span
}

func (w *walk) spanAt(c *clock, l *level, log *warnings, complete bool) (timeline.Span, unclear) {
	if w.spelled(c) {
		return l.when.Span(w.zone), unclear{}
	}
	d, why := c.date(w.parts[:l.parts], log, complete)
	return d.Span(w.zone), why
}

func (w *walk) decided(test, result *node) *node {
	if result == never && w.failed != nil {
		w.failed(test)
	}
	return result
}
