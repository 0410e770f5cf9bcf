package question

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/prune"
)

// Coverage returns what a whole list of the question holds, if its exclusions hide something and it meets markers.
func (q *Question) Coverage() record.Coverage {
	c := record.Coverage{
		Version: record.CoverageVersion, Defaults: q.defaults, NoMarkers: !q.KeepMarkers && !q.Folders, Folders: q.Folders, Past: q.AsOf != "",
		Condition: record.Condition(q.config()), TestsFiles: !q.KeyDecides(),
	}
	c.Condition.Where = q.where()
	for _, src := range q.Sources {
		c.Sources = append(c.Sources, record.Covered{Bucket: src.Bucket, Prefix: src.Prefix, Glob: src.Glob(), Exempt: !src.excludable})
	}
	for _, p := range q.Exclusions {
		c.Exclusions = append(c.Exclusions, p.String())
	}
	return c
}

// Beyond says why a listing may lack objects that a pass needs, and what to do. It is "" if that plainly holds them all.
func (q *Question) Beyond(c *record.Coverage, d record.Demand) string {
	const again = "or list the bucket"
	own := q.Coverage()
	setting := prune.Config(own.Condition).Beyond(prune.Config(c.Condition))
	switch {
	case c.Only != "":
		return fmt.Sprintf("holds only %.200s: save a whole list, %s", c.Only, again)
	case c.Folders && !q.Folders:
		return "holds only folders: add --folders, " + again
	case setting != "":
		return fmt.Sprintf("was saved with %s, and this question may select more: ask with that too, %s", setting, again)
	case c.NoMarkers && q.KeepMarkers:
		return "was saved without folder markers: leave out --keep-markers, or save it with that"
	case d.Absences && c.TestsFiles:
		return "was saved with a test of size, time or class, so an object that it lacks may yet have been there: save it without that test"
	case d.Marker != "" && (c.TestsFiles || strings.Contains(c.Condition.Where+c.Condition.Filter, "_file.")):
		return fmt.Sprintf("was saved with a test of _file, which may have dropped %s: save it without that test", d.Marker)
	}
	held, err := newHolding(c)
	if err != nil {
		return "has a damaged record of what it covers: " + err.Error()
	}
	asked, _ := newHolding(&own) // its globs have been read
	alike := slices.Equal(c.Exclusions, own.Exclusions) && c.Defaults == own.Defaults || len(c.Exclusions) == 0
	for _, src := range own.Sources {
		why := ""
		if q.Folders && !c.Folders { // a folder shows by what is in it
			src.Glob += "**"
		}
		if !alike || !held.has[src] {
			why = held.lacks(src, asked)
		}
		if why == "" && d.Marker != "" {
			if why = held.lacks(markersOf(src, d.Marker), asked); why != "" {
				why = fmt.Sprintf("cannot show which folders are ready: for --ready, save it with --no-default-excludes and a pattern that matches %s", d.Marker)
			}
		}
		if why != "" {
			return why
		}
	}
	return ""
}

// markersOf returns the resource of the files with a name in the folders of another's objects.
func markersOf(src record.Covered, name string) record.Covered {
	p, err := match.Parse(src.Glob)
	if src.Exempt = true; src.Glob == "" || err != nil {
		src.Prefix = keypath.Folder(src.Prefix) + name
		return src
	}
	segments := p.Segments()
	if last := len(segments) - 1; segments[last] != "**" {
		segments = segments[:last]
	}
	src.Glob = strings.Join(append(slices.Clip(segments), match.Quote(name)), "/")
	return src
}

// A holding is the keys of a Coverage, as matchers.
type holding struct {
	*record.Coverage
	has        map[record.Covered]bool
	q          Question // for its exclusions
	all, plain *match.Matcher
	globs      map[string][]*match.Matcher
}

func newHolding(c *record.Coverage) (*holding, error) {
	h := &holding{Coverage: c, has: map[record.Covered]bool{}, globs: map[string][]*match.Matcher{}}
	for _, glob := range c.Exclusions {
		p, err := match.Parse(glob)
		if err != nil {
			return nil, err
		}
		h.q.Exclusions = append(h.q.Exclusions, p)
	}
	h.all, h.plain = match.NewMatcher(h.q.Exclusions...), match.NewMatcher(h.q.Exclusions[:c.Defaults]...)
	for _, src := range c.Sources {
		if _, err := match.Parse(src.Glob); err != nil && src.Glob != "" {
			return nil, err
		}
		h.has[src] = true
	}
	return h, nil
}

// setsEach is how many sets say whether a resource selects a key: its glob, the exclusions, and those of a [spelling].
const setsEach = 4

func selects(m []bool) bool { return m[0] && (!m[1] || m[2] && !m[3]) }

func (h *holding) sets(src record.Covered) (sets []match.Rooted) {
	if src.Glob == "" && src.Prefix != "" {
		folder := keypath.Folder(strings.TrimSuffix(src.Prefix, "/"))
		src.Prefix, src.Glob = folder, match.Quote(src.Prefix[len(folder):])
	}
	if h.globs[src.Glob] == nil {
		p, err := match.Parse(src.Glob)
		if err != nil {
			p = nothing
		}
		m := (&spelling{}).matchers()
		if sp := h.q.spellingOf(p, h.plain); sp != nil {
			m = sp.matchers()
		}
		h.globs[src.Glob] = []*match.Matcher{match.NewMatcher(p), h.all, m.names, m.rest}
	}
	for _, m := range h.globs[src.Glob] {
		sets = append(sets, match.Rooted{Prefix: src.Prefix, Matcher: m})
	}
	if src.Exempt {
		sets[1].Matcher = match.NewMatcher()
	}
	return sets
}

// lacks is Beyond for the keys that a resource of another holding selects.
func (h *holding) lacks(src record.Covered, asked *holding) string {
	related := func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
	root := match.JoinURI(src.Bucket, "")
	if i := slices.IndexFunc(h.Unlisted, func(prefix string) bool { return related(prefix, root+src.Prefix) }); i >= 0 && !h.has[src] {
		return fmt.Sprintf("was saved without the right to list %q: leave that out, or list the bucket", h.Unlisted[i])
	}
	sets := asked.sets(src)
	for _, other := range h.Sources {
		if other.Bucket == src.Bucket && related(other.Prefix, src.Prefix) {
			sets = append(sets, h.sets(other)...)
		}
	}
	search := func(holds func([]bool) bool) (string, bool) {
		return match.Search(sets, func(matches []bool) bool {
			for m := range slices.Chunk(matches[setsEach:], setsEach) {
				if holds(m) {
					return false
				}
			}
			return selects(matches)
		})
	}
	key, settled := search(selects)
	if key == "" && settled {
		return ""
	}
	var of []string
	for _, s := range h.Sources[:min(len(h.Sources), 3)] {
		of = append(of, match.JoinURI(s.Bucket, s.Prefix+s.Glob))
	}
	if len(h.Sources) > len(of) {
		of = append(of, "...")
	}
	switch unmatched, _ := search(func(m []bool) bool { return m[0] }); {
	case !settled:
		return fmt.Sprintf("is of %q, and the patterns are too intricate to compare: ask with the same, or list the bucket", strings.Join(of, ","))
	case unmatched != "":
		return fmt.Sprintf("is of %q, so it would lack a key such as %q: ask no more than that, or list the bucket", strings.Join(of, ","), root+unmatched)
	}
	i := slices.IndexFunc(h.Sources, func(s record.Covered) bool {
		return s.Bucket == src.Bucket && strings.HasPrefix(key, s.Prefix) && h.all.Match(key[len(s.Prefix):]) >= 0
	})
	if entry := h.all.Match(key[len(h.Sources[i].Prefix):]); entry >= h.Defaults {
		return fmt.Sprintf("was saved without what %q matches, such as %q: give that --exclude here too, or save it without", h.Exclusions[entry], root+key)
	}
	return "was saved with the default exclusions, which hid names such as _SUCCESS: save it with --no-default-excludes, " +
		"or leave those names out here too, as du and diff do with --default-excludes"
}
