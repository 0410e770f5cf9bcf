package question

import (
	"slices"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune"
)

// A Reason says what becomes of an object.
type Reason uint8

// The reasons. An object that is dropped has the first that applies.
const (
	Keep      Reason = iota
	Doubt            // it is selected as the question is written, and likely not as it was meant
	OtherTime        // it was not its key's object at the time of AsOf
	Pruned           // it fails the filter
	Unmatched        // it does not match the pattern
	Marker           // it is a folder marker
	Excluded         // it matches an exclusion
	Own              // it is a file of the job itself, or any job's probe
	Repeat           // an earlier job selects it
)

// A Verdict is a Reason, with the index of the exclusion for Excluded, or of the guess for Doubt.
type Verdict struct {
	Reason
	Entry int
}

// Selected reports whether the object is in the list.
func (r Reason) Selected() bool { return r <= Doubt }

// A Selector is the only code that says who selects a key. It is for one goroutine at a time, since
// its matchers and judges remember, and it is fastest on keys in order.
type Selector struct {
	q          *Question
	globs      globs
	judges     cache[prune.Scope, *prune.Judge]
	joint      cache[*rivals, *match.Matcher]
	exclusions *match.Matcher
	spelled    cache[*spelling, spelled]
	guesser    *guesser  // nil if there are no guesses
	wide       *Selector // nil if nothing is asked for beyond the bounds

	folder      place     // of the last key that was looked up
	above       []*rivals // those whose listing prefix starts it
	found       []int
	last        *rivals
	lastMatcher *match.Matcher
}

// NewSelector returns a Selector.
func (q *Question) NewSelector() *Selector {
	s := &Selector{q: q, exclusions: match.NewMatcher(q.Exclusions...)}
	if q.wide != nil {
		s.wide = q.wide.NewSelector()
	}
	if len(q.guesses) > 0 {
		s.guesser = newGuesser(q.guesses)
	}
	return s
}

// Judge puts an object to all the tests of the jobs that match it, until one selects it. If none
// does, the verdict is that of the one with which it got furthest.
func (s *Selector) Judge(bucket string, o *lister.Object) (v Verdict, partitions []prune.Partition) {
	v.Reason = Unmatched
	for _, job := range s.Jobs(bucket, o.Key) {
		t := s.For(job)
		if partitions, reason := t.Filter(o); reason == Keep {
			if v = t.admit(o); v.Selected() {
				return v, partitions
			}
		} else if v.Reason == Unmatched {
			v.Reason = reason
		}
	}
	return v, nil
}

// InDoubt says why an object that Judge selects may not have been meant: by the filter, and by an exclusion.
func (s *Selector) InDoubt(bucket string, o *lister.Object) (filter, exclusion string) {
	for _, job := range s.Jobs(bucket, o.Key) {
		t := s.For(job)
		if _, reason := t.Filter(o); reason != Keep {
			continue
		} else if v := t.admit(o); v.Reason == Doubt {
			return t.InDoubt(), s.q.Misread(job, o.Key, v)
		} else if v.Selected() {
			return t.InDoubt(), ""
		}
	}
	return "", ""
}

// Selects reports whether an object with this key is selected, if its size, time and the like allow.
func (s *Selector) Selects(bucket, key string) bool {
	return slices.ContainsFunc(s.Jobs(bucket, key), func(job int) bool {
		t := s.For(job)
		v, _ := t.judgeKey(key)
		return v.Selected()
	})
}

// Admits reports whether a resource matches a key, in a folder that the filter keeps.
func (s *Selector) Admits(bucket, key string) bool {
	return slices.ContainsFunc(s.Jobs(bucket, key), func(job int) bool {
		t := s.For(job)
		return t.Judge().Below(keypath.Folder(key)).Verdict != prune.Dead
	})
}

// Reader returns the judge that reads the folders of a key that comes without its job.
func (s *Selector) Reader(bucket, key string) *prune.Judge {
	for _, job := range s.Jobs(bucket, key) {
		if t := s.For(job); t.src.Layout {
			return t.Judge()
		}
	}
	return s.judge(prune.Scope{Bucket: bucket})
}

func (s *Selector) judge(scope prune.Scope) *prune.Judge {
	return s.judges.get(scope, func() *prune.Judge { return s.q.Plan.NewJudge(scope) })
}

// Find returns the key of the first of the objects that passes the job's tests, be it a marker, or "".
func (s *Selector) Find(job int, objects []lister.Object) string {
	t := s.For(job)
	for i := range objects {
		if key := objects[i].Key; t.Match(key) && t.exclusion(key[len(t.src.Prefix):]) < 0 {
			if _, reason := t.Filter(&objects[i]); reason == Keep {
				return key
			}
		}
	}
	return ""
}
