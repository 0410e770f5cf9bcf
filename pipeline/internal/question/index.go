package question

import (
	"iter"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
)

// An index finds the sources that a key may belong to. Its cost does not grow with their number.
type index struct {
	first  map[string]int      // the first job of each bucket
	named  map[place]int       // the job that names a key
	under  map[place][]*rivals // by listing prefix
	rivals []*rivals           // by job; nil for one that names a key
}

type place struct{ bucket, path string }

// Rivals are sources that differ in nothing but their patterns, so the first that matches a key
// speaks for them all. One that places a layout is alone, since it reads keys in its own way.
type rivals struct {
	jobs     []int
	patterns []*match.Pattern
}

func newIndex(sources []Source) *index {
	x := &index{first: map[string]int{}, named: map[place]int{}, under: map[place][]*rivals{}, rivals: make([]*rivals, len(sources))}
	for job, src := range sources {
		at := place{src.Bucket, src.Prefix}
		if _, ok := x.first[src.Bucket]; !ok {
			x.first[src.Bucket] = job
		}
		if src.Named() {
			x.named[at] = job
			continue
		}
		i := slices.IndexFunc(x.under[at], func(r *rivals) bool {
			first := &sources[r.jobs[0]]
			return first.excludable == src.excludable && !first.Layout && !src.Layout
		})
		if i < 0 {
			i, x.under[at] = len(x.under[at]), append(x.under[at], &rivals{})
		}
		r := x.under[at][i]
		x.rivals[job], r.jobs, r.patterns = r, append(r.jobs, job), append(r.patterns, src.Pattern)
	}
	return x
}

// Jobs returns, in order, jobs whose resource matches a key: enough of them that if any job selects
// it, one of these does. The result lasts until the Selector is next asked.
func (s *Selector) Jobs(bucket, key string) []int {
	return s.find(bucket, key, func(r *rivals) int { return s.winner(r, key) })
}

// Near is Jobs for a caller that will judge the key in any case. It spares itself the matching where
// there is no choice, and has a job for every listing prefix that the key is under.
func (s *Selector) Near(bucket, key string) []int {
	return s.find(bucket, key, func(r *rivals) int {
		if len(r.jobs) == 1 {
			return r.jobs[0]
		}
		return max(s.winner(r, key), r.jobs[0])
	})
}

// find returns the job that names a key, and what choose makes of the rivals above it, but for -1.
func (s *Selector) find(bucket, key string, choose func(*rivals) int) []int {
	s.found = s.found[:0]
	if job, ok := s.q.index.named[place{bucket, key}]; ok {
		s.found = append(s.found, job)
	}
	if bucket != s.folder.bucket || !inFolder(key, s.folder.path) {
		s.folder, s.above = place{strings.Clone(bucket), strings.Clone(keypath.Folder(key))}, s.above[:0]
		for at := range s.folder.andAbove() {
			s.above = append(s.above, s.q.index.under[at]...)
		}
	}
	for _, r := range s.above {
		if job := choose(r); job >= 0 {
			s.found = append(s.found, job)
		}
	}
	if len(s.found) > 1 {
		slices.Sort(s.found)
	}
	return s.found
}

// winner returns the first of the rivals that matches a key under their prefix, or -1.
func (s *Selector) winner(r *rivals, key string) int {
	if r != s.last {
		s.last, s.lastMatcher = r, s.joint.get(r, func() *match.Matcher { return match.NewMatcher(r.patterns...) })
	}
	if i := s.lastMatcher.Match(key[len(s.q.Sources[r.jobs[0]].Prefix):]); i >= 0 {
		return r.jobs[i]
	}
	return -1
}

// andAbove yields each folder from the bucket's root down to this one.
func (folder place) andAbove() iter.Seq[place] {
	return func(yield func(place) bool) {
		for n := 0; yield(place{folder.bucket, folder.path[:n]}) && n < len(folder.path); {
			n += strings.IndexByte(folder.path[n:], '/') + 1
		}
	}
}

// inFolder reports whether folder is keypath.Folder(key), faster than working that out.
func inFolder(key, folder string) bool {
	name, ok := strings.CutPrefix(key, folder)
	return ok && strings.IndexByte(name, '/') < 0
}
