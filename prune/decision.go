package prune

import (
	"fmt"
	"slices"
	"strings"
)

// A Decision is the answer of [Judge.Keep], with its reason.
type Decision struct {
	Kept       bool
	Rule       string      // for people
	Partitions []Partition // also of an object that is dropped
}

// Why is Keep, slower, with the rule behind the answer.
func (j *Judge) Why(f File) Decision {
	_, kept := j.Keep(f)
	v := Decision{Kept: kept, Partitions: slices.Clone(j.objects.parts)}
	switch {
	case j.objects.root == never:
		v.Rule = "the filter contradicts itself"
	case j.Misfit(f.Key):
		v.Rule = j.misfitText()
	case j.at.rest != never && j.layout().foreign(f.Key) != "":
		v.Rule = "it is another kind of record, which the layout " + j.layout().foreign(f.Key) + " gives"
	case j.at.rest == never:
		v.Rule = j.whyDead(f.Key)
	case !kept:
		v.Rule = j.whyDropped(f)
	case j.doubt != "":
		v.Rule = j.doubt + "; so the scan is refused"
	case j.objects.root == always:
		v.Rule = "no condition can prune"
	case j.at.rest == always:
		v.Rule = "its folders pass the filter"
	default:
		v.Rule = "nothing about it rules out " + j.at.rest.String()
	}
	return v
}

// WhyKey is Why for an object of which only the key is known. It keeps one whose fate hangs on
// its size, time or storage class.
func (j *Judge) WhyKey(key string) Decision {
	j.keyOnly = true
	defer func() { j.keyOnly = false }()
	f := File{Key: key}
	v := j.Why(f)
	if !v.Kept || j.doubt != "" {
		return v
	}
	name, column := j.enter(key), ""
	certain := j.final.holds(func(n *node) bool {
		if n.needsListing() {
			column = n.column
			return false
		}
		return j.onObject(n, name, &f)
	})
	if !certain {
		v.Rule = "it must also pass the filter's test of " + column + ", which its key does not tell"
	}
	return v
}

func (n *node) needsListing() bool {
	return n.kind == fileTest && n.column != "_file.name" && n.column != "_file.path"
}

// whyDead reads the first dead folder again, or else the file's name, noting the tests that fail.
func (j *Judge) whyDead(key string) string {
	w := j.objects
	i := slices.IndexFunc(w.levels, func(l level) bool { return l.rest == never })
	files := w.top().route.files()
	switch {
	case i < 0 && files != nil && (j.stem == "" || j.at.astray):
		return fmt.Sprintf("its name does not start as the %s says: %s", w.layout, files.Text)
	case i < 0 && files == nil, i >= 0 && w.strict && w.levels[i].astray:
		return fmt.Sprintf("the %s has no files in this folder", w.layout)
	}
	var failed []*node
	w.log, w.failed = nil, func(n *node) { failed = append(failed, n) }
	var what string
	var parent, l level
	if i < 0 {
		what, parent, l = fmt.Sprintf("the name %q", key[len(w.path):]), *w.top(), *w.top()
		w.parts = slices.Clone(w.parts[:l.parts])
		w.readName(&l, files, j.stem)
	} else {
		folder := w.path[:w.levels[i].end]
		what, parent = fmt.Sprintf("the folder %q", folder), w.levels[i-1]
		w.levels, w.parts = slices.Clone(w.levels[:i]), slices.Clone(w.parts[:parent.parts])
		w.push(folder[parent.end : len(folder)-1])
		l = *w.top()
	}
	if len(failed) == 0 { // each bound passed, but not all at once
		return fmt.Sprintf("%s fails %s", what, parent.rest)
	}
	rule := fmt.Sprintf("%s fails %s", what, listTests(failed))
	if c := failed[0].clock; c != nil {
		rule += ": its rows are " + c.rows(w.span(c, &l, nil, false)).String()
	}
	return rule
}

func (j *Judge) whyDropped(f File) string {
	name := f.Key[strings.LastIndexByte(f.Key, '/')+1:]
	failed := j.at.rest.where(func(n *node) bool { return j.concludeTest(&j.at, n) == never || !j.onObject(n, name, &f) })
	rule := "the object fails " + listTests(failed)
	if minute, ok := readStamp(name); ok && j.objects.stamped(failed[0]) {
		rule += ": by the time in its name, its rows are " + failed[0].clock.rows(minute).String()
	} else if failed[0].kind == keyTest {
		rule += ", since it has no such path key"
	}
	return rule
}
