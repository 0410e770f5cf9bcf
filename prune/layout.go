package prune

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// timeColumn is the column that a layout's time binds.
const timeColumn = "ts"

// A layout is how the keys of one tree begin: a row of builtIn, or a template of the user's.
type layout struct {
	name         string // empty for a template
	templates    []string
	deep         bool // all that follows a template is selected, not only the files where it ends
	controlTower bool // the tree may also be in an organization's folder at the bucket's root
	lag, lead    time.Duration
	stamp        string // what the time in a file's name means, if the service says how far rows are from it
	note         string
	// kindOf names the layout that gives a key, where several share a tree.
	kindOf func(key string) string
	// glob stands for templates that are too many to write out, and former is what it was before they grew.
	glob, former string

	// The same as a partition_path and a partition_spec, for where the templates cannot be placed.
	path, spec string

	forms   [][]form.Segment
	route   *route
	padding map[string]*padding // by placeholder; a service's own is known
}

func readLayout(text string) (*layout, error) {
	text = strings.TrimSpace(text)
	l := layout{templates: []string{text}, deep: true, padding: map[string]*padding{}}
	if i := slices.IndexFunc(builtIn, func(l layout) bool { return strings.EqualFold(l.name, text) }); i >= 0 {
		l = builtIn[i]
	} else if !strings.ContainsAny(text, "{}*") {
		return nil, fmt.Errorf("unknown layout %.40q: use one of %s, or a template such as {yyyy}/{MM}/", text, strings.Join(Layouts(), ", "))
	}
	for _, template := range l.templates {
		segments, err := form.Parse(template)
		if err != nil {
			return nil, err
		}
		for _, s := range segments {
			for i := range s.Pieces {
				if p := &s.Pieces[i]; l.name == "" && p.Paddable() {
					l.padding[p.Text] = &padding{}
				} else if l.name == "cloudfront" && s.Text == "{distribution}" {
					p.Start = "E"
				}
			}
		}
		l.forms = append(l.forms, segments)
	}
	l.route = newRoute(l.deep, l.forms...)
	return &l, nil
}

// foreign returns the layout that gives a key, if that is another of l's tree.
func (l *layout) foreign(key string) string {
	if l == nil || l.kindOf == nil {
		return ""
	} else if kind := l.kindOf(key); kind != l.name {
		return kind
	}
	return ""
}

// checkLookalikes doubts the names that were likely meant as parts of the time, unless the spec binds them.
func (b *builder) checkLookalikes() {
	if b.layout == nil {
		return
	}
	tested := b.root.where(func(n *node) bool { return n.kind == timeTest && n.clock.spelled && !n.soft }) != nil
	keys, problems := form.Lookalikes(b.layout.forms[0], tested)
	for i, key := range keys {
		if !slices.ContainsFunc(b.typed, func(e spec.Entry) bool { return e.Key == key }) {
			b.doubt("layout", problems[i])
		}
	}
}

// String names the layout in a sentence.
func (l *layout) String() string {
	if l.name == "" {
		return fmt.Sprintf("layout %q", l.templates[0])
	}
	return l.name + " layout"
}

// extend returns the typed entries, and those of the layout that they do not override. Time
// bindings override all of the layout's, whose lag and lead then go to the first column.
func (l *layout) extend(typed []spec.Entry) []spec.Entry {
	if l == nil {
		return typed
	}
	own, _ := spec.Parse(l.spec)
	column := timeColumn
	timed := slices.IndexFunc(typed, bindsTime)
	if timed >= 0 {
		column = typed[timed].Column
	}
	if l.lag != 0 || l.lead != 0 {
		own = append(own, spec.Entry{Kind: spec.Lag, Column: column, Duration: l.lag}, spec.Entry{Kind: spec.Lead, Column: column, Duration: l.lead})
	}
	own = slices.DeleteFunc(own, func(e spec.Entry) bool {
		return e.Kind == spec.Time && timed >= 0 || slices.ContainsFunc(typed, func(t spec.Entry) bool {
			return t.Kind == e.Kind && t.Key == e.Key && t.Column == e.Column
		})
	})
	return append(own, typed...)
}

func bindsTime(e spec.Entry) bool { return e.Kind == spec.Time }

// spells reports whether the layout's templates give the time column, as they do unless the typed
// entries bind one.
func (l *layout) spells(typed []spec.Entry) bool {
	return l != nil && l.route.timed && !slices.ContainsFunc(typed, bindsTime)
}

// readStamp finds the minute in a name of the form ..._20240315T1005Z_..., taking the last one,
// since a name that the user chose may come before it.
func readStamp(name string) (timeline.Span, bool) {
	const width = len("_20060102T1504Z_")
	for i := len(name) - width; i >= 0; i-- {
		s := name[i : i+width]
		if s[14] != 'Z' || s[9] != 'T' || s[0] != '_' || s[15] != '_' {
			continue
		}
		day, isDay := timeline.ParseDate(s[1:9])
		clock, isClock := timeline.Digits(s[10:14])
		if isDay && isClock && clock/100 < 24 && clock%100 < 60 {
			from := day.Start().UnixMicro() + int64(clock/100*60+clock%100)*time.Minute.Microseconds()
			return timeline.Span{From: from, To: from + time.Minute.Microseconds()}, true
		}
	}
	return timeline.Span{}, false
}
