package prune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// An Explanation says, for people, what a Plan does in a Scope. What does not apply is empty.
type Explanation struct {
	Layout   string
	Keys     []string // how the layout's keys begin
	Template string
	Spec     string
	Filter   string   // the conditions that can prune, after folding
	Levels   []Level  // the folders below the prefix, outermost first
	Windows  []string // for each time column, the rows that are wanted and the folders that are kept
	Notes    []string // what cannot prune, or may be missed, and why
	Hints    []string // those of Notes that offer what may have been meant
}

// A Level is one level of folders.
type Level struct {
	Folder string // as the pattern or the layout writes it
	Action string
}

// Explain describes what p does in s.
func (p *Plan) Explain(s Scope) Explanation {
	e := Explanation{Template: p.template.String(), Spec: spec.Format(p.entries), Notes: slices.Clone(p.notes)}
	if p.root != always {
		e.Filter = p.root.String()
	}
	j := p.NewJudge(s)
	var keys []string
	var more bool
	e.Levels, keys, more = j.explainLevels()
	for _, c := range p.clocks {
		if set := p.root.window(c); !slices.Equal(set, timeline.Set{timeline.Always}) {
			text := spec.Quote(c.column) + " " + set.String()
			if c.lag != 0 || c.lead != 0 {
				text += fmt.Sprintf("; with lag %s and lead %s, folders %s",
					timeline.FormatDuration(c.lag), timeline.FormatDuration(c.lead), set.Widen(c.lead, c.lag))
			}
			e.Windows = append(e.Windows, text)
		}
	}
	if p.zone.String() != "UTC" {
		e.Notes = append(e.Notes, "the dates of folders are read in the zone "+p.zone.String())
	}
	if p.template != nil && j.objects.route == nil && j.depth < 0 {
		e.Notes = append(e.Notes, "the keys have no fixed depth, as under **, so a folder's place in the template is unknown, and objects are judged one by one: write a * for each folder to skip them unlisted")
	}
	if p.findsTime() {
		e.Notes = append(e.Notes, "with no spec, the window goes by the path keys year, month, day and hour, or else by the outermost one that holds a date; the scan is refused if it finds neither")
	}
	j.explainColumns(&e, keys, more)
	if p.layout != nil {
		p.explainLayout(&e)
	}
	return e
}

func (p *Plan) explainLayout(e *Explanation) {
	l := p.layout
	if e.Layout = cmp.Or(l.name, l.templates[0]); l.name != "" && p.ownKeys {
		e.Keys = slices.DeleteFunc(slices.Clone(l.templates), func(t string) bool { return t == "" })
		if l.glob != "" { // its note tells of the others
			e.Keys = e.Keys[:1]
		}
	}
	if l.stamp != "" {
		e.Notes = append(e.Notes, "the time in a file's name is "+l.stamp+"; it drops single objects, and a name without one is kept")
	}
	if l.note != "" {
		e.Notes = append(e.Notes, l.note)
	}
	if len(e.Windows) == 0 {
		return
	}
	c := p.clocks[0]
	late := fmt.Sprintf("a file delivered later than the lag of %s after its rows is missed", timeline.FormatDuration(c.lag))
	if c.lag == 0 {
		late = "a file is taken to hold no row from before the time in its key"
	}
	e.Notes = append(e.Notes, fmt.Sprintf("%s: to allow more, give a partition spec such as lag(%s, %s)",
		late, spec.Quote(c.column), timeline.FormatDuration(max(3*c.lag, time.Hour))))
}

// window returns the times that a passing row can have in c's column.
func (n *node) window(c *clock) timeline.Set {
	var sets []timeline.Set
	for _, kid := range n.kids {
		sets = append(sets, kid.window(c))
	}
	switch {
	case n == never:
		return nil
	case n.clock == c:
		return n.times
	case n.kind == or:
		return timeline.Union(slices.Concat(sets...)...)
	}
	return timeline.Intersection(sets...)
}

// explainLevels also returns the path keys that the prefix, the pattern or the layout shows, and
// whether others may turn up.
func (j *Judge) explainLevels() (levels []Level, keys []string, more bool) {
	w := &j.folders
	w.moveTo(j.scope.Prefix, j.depth)
	for _, part := range w.parts {
		keys = append(keys, part.Name)
	}
	at := w.top().route
	if j.scope.RootDepth > 0 {
		at = w.route
	}
	if w.strict && at != nil {
		forms := at.forms()
		if w.layout.glob != "" {
			forms = forms[:1]
		}
		for _, r := range forms[len(forms)-1] {
			levels = append(levels, Level{r.Text, w.segmentAction(r, at.only() == r)})
			at = r
		}
		more = w.hive && (w.layout.deep || j.scope.RootDepth > 0)
		return levels, slices.Concat(keys, cmp.Or(w.top().route, w.route).keys, w.route.literalKeys()), more
	}
	pattern := j.scope.Pattern
	if j.scope.Layout {
		pattern = w.Pattern(j.scope.Prefix)
	}
	above := len(w.levels) - 1
	for i, folder := range splitFolders(pattern) {
		var key string
		if slot := above + i - w.start; w.start >= 0 && slot >= 0 && slot < len(w.template) {
			key = w.template[slot].name
		}
		if part, ok := hiveKey(folder, w.iceberg); ok && w.hive {
			key = part.Name
		}
		name, _, _ := strings.Cut(folder, "=")
		more = more || w.hive && (strings.ContainsAny(name, "*?[{") || strings.Contains(folder, "/"))
		action := w.action(key)
		if key == "" && w.hive && w.root != always && strings.HasPrefix(folder, "*") {
			action = "a key=value folder that fails the filter is skipped"
		}
		levels, keys = append(levels, Level{folder, action}), append(keys, key)
	}
	for _, s := range w.template {
		keys = append(keys, s.name)
	}
	if w.route != nil {
		keys = append(keys, w.route.keys...)
	}
	// A group in the file's name may hold folders.
	return levels, keys, more || w.hive && strings.Contains(pattern[strings.IndexByte(pattern+"{", '{'):], "/")
}

// literalKeys returns the names of the key=value folders that are written out from r on.
func (r *route) literalKeys() (keys []string) {
	if part, ok := hiveKey(r.Text, false); ok {
		keys = append(keys, part.Name)
	}
	for _, c := range r.children {
		keys = append(keys, c.literalKeys()...)
	}
	return keys
}

// segmentAction says what becomes of the names that r reads. Sure says that no other kind of name
// is beside them.
func (w *walk) segmentAction(r *route, sure bool) string {
	var actions []string
	var name *form.Piece // the last one so far
	for i := range r.Pieces {
		p := &r.Pieces[i]
		action := w.action(p.Key)
		switch p.Kind {
		case form.Time:
			if len(w.clocks) > 0 && w.clocks[0].spelled && !slices.Equal(w.root.window(w.clocks[0]), timeline.Set{timeline.Always}) {
				action = "skipped outside the window"
			} else if len(w.testsOf(p.Key)) == 0 {
				action = "the time, not filtered"
				break
			}
			if name != nil {
				action += ", with a seek for each " + name.Text
			} else if sure && !p.Unspelled() {
				action += ", with no listing"
			}
		case form.Name:
			if name = p; p.Key == "" {
				action = "any name"
			}
		default:
			continue
		}
		if !slices.Contains(actions, action) {
			actions = append(actions, action)
		}
	}
	return cmp.Or(strings.Join(actions, "; "), "fixed text")
}

// splitFolders cuts a glob at the slashes outside braces, and leaves out the file name.
func splitFolders(pattern string) (folders []string) {
	start, inside := 0, false
	for i, c := range pattern {
		if c == '{' || c == '}' {
			inside = c == '{' && (i == 0 || pattern[i-1] != '[')
		} else if c == '/' && !inside {
			folders, start = append(folders, pattern[start:i]), i+1
		}
	}
	if pattern[start:] == "**" {
		return append(folders, "**")
	}
	return folders
}

// testsOf returns the tests that a path key bears on.
func (p *Plan) testsOf(key string) []*node {
	return p.root.where(func(n *node) bool { return p.feeds(key, n) })
}

func (p *Plan) action(key string) string {
	if key == "" {
		return "no path key"
	}
	tests := p.testsOf(key)
	switch {
	case len(tests) == 1 && tests[0].kind == timeTest && p.findsTime():
		return "skipped outside the window, if " + spec.Quote(key) + " holds a date or a part of one"
	case len(tests) == 0:
		return "path key " + spec.Quote(key) + ", not filtered"
	case tests[0].kind == timeTest:
		return "skipped outside the window on " + spec.Quote(tests[0].column)
	}
	return "skipped by " + listTests(tests)
}

func listTests(tests []*node) string {
	const shown = 4
	var texts []string
	for _, n := range tests[:min(len(tests), shown)] {
		texts = append(texts, n.String())
	}
	if len(tests) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(tests)-shown))
	}
	return strings.Join(texts, ", ")
}

// explainColumns notes the columns of the filter that none of the keys feeds. More says that other
// keys may turn up.
func (j *Judge) explainColumns(e *Explanation, keys []string, more bool) {
	w := &j.folders
	seen := map[string]bool{}
	w.root.tests(func(n *node) {
		if n.kind == fileTest || seen[n.column] || len(seen) >= maxWarnings {
			return
		}
		seen[n.column] = true
		note := spec.Quote(n.column)
		switch {
		case n.clock != nil && (w.spelled(n.clock) || n.clock.found != nil),
			slices.ContainsFunc(keys, func(key string) bool { return w.feeds(key, n) }):
			return
		case !more:
			note += " is not a path key here, nor bound to one, so it skips nothing"
		case n.kind == timeTest:
			note += " skips folders only if the keys that the spec binds to it turn up as key=value folders"
		default:
			note += " skips folders only if it, or a key bound to it, turns up as a key=value folder"
		}
		if meant := fileColumnFor(n.column); meant != "" && n.kind == keyTest {
			if note += "; for the object's own, write " + meant; more {
				e.Hints = append(e.Hints, note)
			}
		} else if given := j.layoutColumns(keys); w.strict && more && n.kind == keyTest && len(given) > 0 {
			note += "; the layout gives " + strings.Join(given, ", ")
			e.Hints = append(e.Hints, note)
		}
		e.Notes = append(e.Notes, note)
	})
}

// layoutColumns returns the names that a filter can test under a layout with these path keys.
func (j *Judge) layoutColumns(keys []string) (columns []string) {
	for _, key := range keys {
		if key != "" {
			columns = append(columns, spec.Quote(key))
		}
	}
	for _, c := range j.folders.clocks {
		columns = append(columns, spec.Quote(c.column))
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
