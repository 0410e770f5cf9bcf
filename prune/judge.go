package prune

import (
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A Judge applies a Plan to the keys of one Scope. It remembers the last folder, so it is fastest
// on keys in order, though order never changes an answer. It is for one goroutine at a time.
type Judge struct {
	scope   Scope
	depth   int // how many folders every key has; negative if that varies
	objects walk
	folders walk // for Below, which is also asked about paths that do not exist

	// The verdict on the folder objects.path or, if the layout reads file names, on the last one.
	known  bool
	stem   string // the part of that name that the layout read
	at     level
	final  *node // what conclude has left of at
	lacks  bool
	doubt  string
	shared []Partition

	spelled map[string]spelling // continuations, by what decides them
	doubted string              // the key that the doubt is about
	keyOnly bool                // set during WhyKey
}

// NewJudge returns a Judge for the keys of s.
func (p *Plan) NewJudge(s Scope) *Judge {
	s.Layout = s.Layout && p.layout != nil
	j := &Judge{scope: s, depth: s.Segments - 1}
	w := walk{Plan: p}
	switch {
	case s.Layout:
		place := p.layout.locate(s.Prefix)
		if s.variant != nil {
			place = *s.variant
		}
		if j.depth = place.at.depth(); j.depth >= 0 {
			j.depth += strings.Count(s.Prefix, "/") + s.RootDepth
		}
		if p.ownKeys {
			w.route, w.anchor, w.strict = place.route, place.anchor+s.RootDepth, true
		}
	case p.ownKeys && p.layout.inAWSLogs():
		w.route, w.anchor = p.layout.route, -1
	}
	j.objects, j.folders = w, w
	j.objects.log = p.log
	return j
}

// Keep reports whether f can hold a row that passes the filter. If so it returns f's path keys,
// outermost first, in a slice that stays valid and is shared, so it must not be changed.
func (j *Judge) Keep(f File) ([]Partition, bool) {
	name := j.enter(f.Key)
	rest := j.final
	if rest.kind != constant && (f.Modified.IsZero() || f.StorageClass == "") && !j.keyOnly {
		rest = doubting(rest, &f)
	}
	if j.layout().foreign(f.Key) != "" || !j.decide(f.Key, rest, func(n *node) bool { return j.onObject(n, name, &f) }) {
		return nil, false
	}
	return j.shared, true
}

func (j *Judge) layout() *layout { return j.objects.layout }

// KeepFolder is Keep for a folder, whose key ends in a slash. It applies no test of a _file column.
func (j *Judge) KeepFolder(key string) ([]Partition, bool) {
	j.enter(key)
	top := j.objects.top()
	j.known, j.final = false, j.conclude(top)
	if !j.decide(key, j.final, func(*node) bool { return true }) {
		return nil, false
	}
	return slices.Clone(j.objects.parts[:top.parts]), true
}

// Partitions returns what Keep, or KeepFolder for a folder, gives for a key that it keeps.
func (j *Judge) Partitions(key string) []Partition {
	if j.enter(key); j.at.rest != never {
		return j.shared
	}
	if top := j.objects.top(); top.rest != never {
		return slices.Clone(j.objects.parts[:top.parts])
	}
	return nil
}

// Before reports whether every row that key's folder can hold is earlier than t, in the spec's
// first time column. If so, a Config.NotBefore of t or any later time drops the key.
func (j *Judge) Before(key string, t time.Time) bool {
	w := &j.objects
	if len(w.clocks) == 0 {
		return false
	}
	j.enter(key)
	limit := t.UnixMicro()
	return w.clocks[0].rows(w.span(w.clocks[0], w.top(), nil, true)).To <= limit
}

// Start returns the time at which key's folder begins, in that column, or zero if it has none.
func (j *Judge) Start(key string) time.Time {
	j.enter(key)
	return j.objects.begins(j.objects.top())
}

// Time is Start, but for a layout that reads the file's name too.
func (j *Judge) Time(key string) time.Time {
	j.enter(key)
	return j.objects.begins(&j.at)
}

func (w *walk) begins(l *level) time.Time {
	if len(w.clocks) > 0 {
		if span := w.span(w.clocks[0], l, nil, true); span != timeline.Always {
			return time.UnixMicro(span.From).UTC()
		}
	}
	return time.Time{}
}

// enter judges key, as far as it differs from the last one, and returns the file name.
func (j *Judge) enter(key string) (name string) {
	w := &j.objects
	n := len(w.path)
	same := j.known && len(key) >= n && key[:n] == w.path && strings.IndexByte(key[n:], '/') < 0
	if !same {
		n = strings.LastIndexByte(key, '/') + 1
		depth := 0
		if w.template != nil {
			depth = strings.Count(key, "/")
		}
		// The values are cut from a copy, so that they do not pin the page that the key came in.
		w.moveTo(strings.Clone(key[:n]), depth)
		j.known = true
	}
	if l := w.top(); l.route.files() != nil && l.rest != never {
		j.enterName(key[n:], same)
	} else if !same {
		j.arrive(*l)
	}
	return key[n:]
}

// enterName is enter in a folder where the layout reads the names of files.
func (j *Judge) enterName(name string, sameFolder bool) {
	w := &j.objects
	l := *w.top()
	files := l.route.files()
	n, fits := files.Fit(name)
	fits = fits && (!l.route.ends || len(l.route.choices(name)) == 1)
	if fits && sameFolder && n > 0 && name[:n] == j.stem {
		return
	}
	w.parts, j.stem = w.parts[:l.parts], ""
	switch {
	case fits:
		j.stem = strings.Clone(name[:n])
		w.readName(&l, files, j.stem)
	case l.route.ends && secondStamp.MatchString(name) && len(l.route.choices(name)) > 1: // a log with a prefix of its own
	default:
		l.noteMisfit(files, name)
		w.stray(&l)
	}
	j.arrive(l)
}

// arrive takes l for all that is known of a key.
func (j *Judge) arrive(l level) {
	w := &j.objects
	if w.strict && (l.route == nil || !l.route.ends) {
		l.rest = never
	}
	if j.at, j.final, j.lacks = l, never, false; l.rest == never {
		return
	}
	w.log.kept.set()
	if l.when != (form.When{}) {
		if w.log.dated.set(); w.doubtsPadding() {
			w.log.held.add(l.owner, l.when.Span(w.zone))
		}
	}
	j.final = j.conclude(&l)
	if len(w.parts) == 0 {
		j.shared = nil
	} else if w.log.keyed.set(); !slices.Equal(j.shared, w.parts) {
		j.shared = slices.Clip(slices.Clone(w.parts))
	}
}

// stamped reports whether the time in a file's name bears on the test.
func (p *Plan) stamped(n *node) bool {
	return n.kind == timeTest && p.layout != nil && p.layout.stamp != "" && n.clock == p.clocks[0]
}

// onObject decides a test that the folders left open.
func (j *Judge) onObject(n *node, name string, f *File) bool {
	if n.kind == fileTest {
		return j.keyOnly && n.needsListing() || n.onFile(j.scope.Bucket, name, f)
	}
	if j.objects.stamped(n) {
		if minute, ok := readStamp(name); ok {
			some, _ := n.times.Holds(n.clock.rows(minute))
			return some
		}
	}
	return true
}
