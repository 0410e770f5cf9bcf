package describe

import (
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
)

// A command is a scan. Dated says that it is meant to take --since.
type command struct {
	resource, layout string
	spec, zone       string
	exclude          []string
	dated            bool
}

func (c command) args() []string {
	args := []string{c.resource}
	if strings.HasPrefix(c.layout, "-") {
		args = append(args, "--layout="+c.layout)
	} else if c.layout != "" {
		args = append(args, "--layout", c.layout)
	}
	if c.spec != "" {
		args = append(args, "--partition-spec", c.spec)
	}
	if c.zone != "" {
		args = append(args, "--partition-timezone", c.zone)
	}
	for _, glob := range c.exclude {
		args = append(args, "--exclude", glob)
	}
	return args
}

// A trial is a command, compiled. One that is nil, or was refused, selects nothing.
type trial struct {
	command
	bucket   string
	q        *question.Question
	selector *question.Selector
}

// always is a --since that every date passes.
const always = "1899-01-01"

func (p place) try(c command, since string) *trial {
	q, err := question.New(question.Dataset{Resources: []string{c.resource}, Layout: c.layout, PartitionSpec: c.spec, PartitionTimezone: c.zone}, question.Options{Exclude: c.exclude, Since: since, Now: p.now})
	if err != nil {
		return &trial{command: c}
	}
	return &trial{c, p.bucket, q, q.NewSelector()}
}

func (t *trial) selects(key string) bool {
	return t != nil && t.q != nil && key != keypath.Folder(key) && t.selector.Selects(t.bucket, key)
}

func (t *trial) start(key string) time.Time {
	if !t.dated {
		return time.Time{}
	}
	return t.selector.Reader(t.bucket, key).Time(key)
}

// judge puts a key to the tests of a scan that has listed it.
func (t *trial) judge(key string) (selected, doubted bool) {
	o, tests := &lister.Object{Key: key, Size: 1}, t.selector.For(0)
	tests.Filter(o) // this comes before the pattern, and finds a date that is spelled otherwise
	v, _ := t.selector.Judge(t.bucket, o)
	filter, exclusion := t.selector.InDoubt(t.bucket, o)
	return v.Selected(), filter+exclusion+t.q.Plan.Doubt() != ""
}

// check puts the sample to a command. It returns the first key of another dataset that is in the way, if there is one.
// The window cuts, if it need not keep all of the dataset.
func (c *catalog) check(e *entry, t *trial, cuts bool) (obstacle string, ok bool) {
	if t.q == nil {
		return "", false
	}
	kept := 0
	for _, key := range under(c.keys, t.q.Sources[0].Prefix) {
		selected, doubted := t.judge(key)
		switch own := c.owners[key] == e; {
		case !own && (selected || doubted):
			return key, false
		case doubted:
			return "", false
		case selected:
			kept++
		}
	}
	t.q.Plan.Finish()
	return "", (cuts || kept == len(e.keys)) && len(t.q.Warnings()) == 0 && !t.q.Plan.Awaits()
}

// under returns those of some sorted keys that start with a prefix.
func under(keys []string, prefix string) []string {
	from, _ := slices.BinarySearch(keys, prefix)
	to, _ := slices.BinarySearch(keys, prefix+"\xff")
	return keys[from:to]
}

// mostExclusions keeps a command to what can be read.
const mostExclusions = 24

// settle adds to a command the exclusions with which it selects the dataset and no more, and returns nil if there are none such.
func (c *catalog) settle(e *entry, cmd command) *trial {
	t := c.try(cmd, "")
	for obstacle, ok := c.check(e, t, false); !ok; obstacle, ok = c.check(e, t, false) {
		if obstacle == "" || len(cmd.exclude) == mostExclusions {
			return nil
		}
		cmd.exclude = append(cmd.exclude, "./"+c.exclusion(e, obstacle, t.q.Sources[0].Prefix))
		t = c.try(cmd, "")
	}
	if !cmd.dated {
		return t
	}
	t = c.try(cmd, always)
	if _, ok := c.check(e, t, false); !ok {
		return nil
	}
	within := t.start(e.keys[len(e.keys)/2]).Add(30 * time.Minute) // some doubts show only where a window ends in a folder
	if _, ok := c.check(e, c.try(cmd, within.Format(time.RFC3339)), true); !ok {
		return nil
	}
	return t
}

// exclusion returns a glob, below a prefix, that hides a key with as many of its likes as it can, and none of a dataset's.
func (c *catalog) exclusion(e *entry, key, prefix string) string {
	if other := c.owners[key]; other != nil && other.shape != "" && strings.HasPrefix(other.folder, prefix) && len(under(e.keys, other.folder)) > 0 {
		glob := match.Quote(other.folder[len(prefix):]) + other.shape
		if p, err := match.Parse(glob); err == nil {
			m := match.NewMatcher(p)
			if hides := func(key string) bool { return m.Match(key[len(prefix):]) >= 0 }; hides(key) && !slices.ContainsFunc(e.keys, hides) {
				return glob
			}
		}
	}
	for end := len(prefix); end < len(key); end++ {
		if key[end] == '/' && len(under(e.keys, key[:end+1])) == 0 {
			return match.Quote(key[len(prefix):end+1]) + "**"
		}
	}
	return match.Quote(key[len(prefix):])
}

// choose gives a dataset the first of its commands that passes, or a later one that needs fewer exclusions. One without
// a layout must read the same times as one with.
func (c *catalog) choose(e *entry) {
	for _, cmd := range e.commands {
		best := e.chosen
		if best != nil && (best.dated && !cmd.dated || !best.dated && len(best.exclude) == 0) || cmd.dated && len(e.keys) == 0 {
			continue
		}
		t := c.settle(e, cmd)
		if t != nil && (best == nil || len(t.exclude) < len(best.exclude) && (best.layout == "" || best.dated) ||
			cmd.layout != "" && cmd.dated && slices.ContainsFunc(e.keys, func(key string) bool { return t.start(key).After(best.start(key)) })) {
			e.chosen = t
		}
	}
	if e.chosen == nil {
		return
	}
	if e.Args, e.Layout = e.chosen.args(), e.chosen.layout; !e.chosen.dated && (e.Kind == DateFolders || e.Kind == DateNames) {
		e.Kind = Plain
	}
	if !e.chosen.dated {
		e.Notes = nil
		return
	}
	for _, cmd := range e.others {
		if t := c.settle(e, cmd); t != nil {
			e.OtherDate = t.args()
			break
		}
	}
	if other := e.chosen.command; e.swapped != "" && other.layout != "" {
		other.layout = e.swapped
		if t := c.settle(e, other); t != nil {
			e.MonthFirst = t.args()
		}
	}
}
