package prune

import (
	"slices"
	"strings"
)

// An Outlook describes the keys that start with a prefix.
type Outlook struct {
	Verdict Verdict
	// Next, if not empty, holds longer prefixes, in full, one of which starts every key that can be
	// kept. They are in byte order, and none starts with another. Only a layout gives them.
	Next []string
	// Separator, if not empty, ends the name that follows the prefix of a Mixed outlook with no
	// Next, unless a slash comes sooner. Asking again with that name tells more, as with a folder.
	Separator string
}

// A Verdict says whether folders below a prefix can be skipped.
type Verdict uint8

const (
	// Open means that no folder below is expected to be dead. Single objects may still be dropped.
	Open Verdict = iota
	// Mixed means that folders below may be dead, and their names will tell.
	Mixed
	// Dead means that [Judge.Keep] keeps no key of the scope that starts with the prefix.
	Dead
)

// Below answers for the keys that start with prefix, which is a folder, or a folder and the start
// of a name. The answer depends on prefix alone.
func (j *Judge) Below(prefix string) Outlook {
	o := j.outlook(prefix)
	if o.Verdict == Dead || len(o.Next) > 0 {
		j.objects.log.skipped.set()
	}
	return o
}

func (j *Judge) outlook(prefix string) Outlook {
	w := &j.folders
	if w.root == always && !w.strict {
		return Outlook{}
	}
	path := strings.Clone(prefix[:strings.LastIndexByte(prefix, '/')+1])
	depth := strings.Count(path, "/")
	if w.route == nil && w.template != nil && j.depth < depth {
		return Outlook{Verdict: j.belowAnyDepth(path, depth)}
	}
	l := w.moveTo(path, j.depth)
	if w.strict && j.spelling(l) == Mixed {
		return j.continuations(*l, prefix)
	}
	return Outlook{Verdict: j.verdict(l)}
}

// belowAnyDepth tries every place that the template could take, since the depth of the keys is unknown.
func (j *Judge) belowAnyDepth(path string, depth int) Verdict {
	w := &j.folders
	if !w.hive {
		return openOrDead(w.root != never)
	}
	var l *level
	alive := false
	for d := depth; d <= depth+len(w.template); d++ {
		l = w.moveTo(path, d)
		alive = alive || l.rest != never
	}
	if !alive || l.rest == never {
		return openOrDead(alive)
	}
	// Placeholders cannot rule out folders here, so only Hive keys are worth a walk.
	hiveSeen := len(w.parts) > 0
	if l.rest.holds(func(n *node) bool {
		return j.settled(n, l, true) || !hiveSeen && slices.ContainsFunc(w.template, func(s slot) bool { return w.feeds(s.name, n) })
	}) {
		return Open
	}
	return Mixed
}

func openOrDead(alive bool) Verdict {
	if alive {
		return Open
	}
	return Dead
}

// verdict judges where j.folders is.
func (j *Judge) verdict(l *level) Verdict { return j.judge(l, true) }

// spelling is verdict, but overlooks the key=value folders that may follow a layout's template.
func (j *Judge) spelling(l *level) Verdict { return j.judge(l, false) }

func (j *Judge) judge(l *level, beyond bool) Verdict {
	switch {
	case l.rest == never:
		return Dead
	case !j.folders.strict && len(j.folders.levels)-1 == j.depth, l.rest.holds(func(n *node) bool { return j.settled(n, l, beyond) }):
		return Open
	}
	return Mixed
}

// settled reports whether no deeper folder can fail a test that this one leaves open. Beyond says
// whether those that follow a layout's template count.
func (j *Judge) settled(n *node, l *level, beyond bool) bool {
	w := &j.folders
	if n.kind == fileTest || n.kind == doubtTest {
		return true
	}
	parts := w.parts[:l.parts]
	if c := n.clock; c != nil {
		if _, all := n.times.Widen(c.lead, c.lag).Holds(w.span(c, l, nil, false)); all {
			return true
		}
		switch {
		case w.spelled(c) && l.route != nil:
			return !l.route.timed && !l.route.timeFrom(l.read)
		case w.spelled(c):
			return l.astray
		}
		if d, _ := c.date(parts, nil, false); d.Unit == c.finest && d.Open == 0 {
			return true
		}
	}
	awaited := func(key string) bool { return w.feeds(key, n) && lookup(parts, key) == nil }
	switch {
	case w.strict && l.route != nil:
		return !slices.ContainsFunc(l.route.keys, awaited) && (!beyond || !w.hive || !w.layout.deep)
	case w.hive || w.route != nil:
		return false
	case w.start < 0 || l.astray:
		return true
	}
	ahead := w.template[min(max(len(w.levels)-1-w.start, 0), len(w.template)):]
	return !slices.ContainsFunc(ahead, func(s slot) bool { return awaited(s.name) })
}
