package question

import (
	"fmt"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/prune"
)

// An Explanation says, for people, what a scan does with one resource.
type Explanation struct {
	Bucket string
	// Prefix is the listing prefix, and Pattern the glob below it, as a layout may supply. If
	// Pattern is empty, Prefix is the key of one object.
	Prefix, Pattern string
	// Exclusions holds those that apply. None do to the objects that a resource names.
	Exclusions []string
	// Optional marks a job that no resource names: one more place where the tree of a layout may
	// be, such as Control Tower's. It is passed over where the user has no right to list.
	Optional bool

	prune.Explanation
}

// Explain describes each job: the distinct resources and keys in order, and then the optional
// ones. It makes no request.
func (q *Question) Explain() []Explanation {
	all := make([]Explanation, len(q.Sources))
	for i, src := range q.Sources {
		e := Explanation{Bucket: src.Bucket, Prefix: src.Prefix, Pattern: src.Glob(), Optional: src.Variant != nil, Explanation: q.Plan.Explain(src.Scope())}
		switch {
		case src.Named():
			e.Notes = append(e.Notes, "the resource names one object, which takes one HeadObject and no listing, and must exist")
		case !src.excludable:
			e.Notes = append(e.Notes, "the pattern is finite, so it names its objects, and exclusions do not apply")
		default:
			for _, p := range q.Exclusions {
				e.Exclusions = append(e.Exclusions, p.String())
			}
			if q.spellings[src.Glob()] != nil {
				e.Notes = append(e.Notes, "the pattern spells a name that the default exclusions hide, and finds it")
			}
		}
		if note := placeholderNote(src); note != "" {
			e.Notes = append(e.Notes, note)
		}
		all[i] = e
	}
	return all
}

// ExplainKey judges an object as if it existed, and makes no request. The key is an s3:// address
// in which no character is special, or a bare key in the first resource's bucket. The only error,
// which is [ErrInvalid], is a faulty address.
func (q *Question) ExplainKey(key string) (prune.Decision, error) {
	bucket := q.Sources[0].Bucket
	if scheme, _, ok := strings.Cut(key, "://"); ok && !strings.ContainsAny(scheme, "/=") {
		var err error
		if bucket, key, err = match.SplitURI(key); err != nil {
			return prune.Decision{}, refusal.Of(err)
		}
	}
	if q.Folders && !strings.HasSuffix(key, "/") {
		key += "/"
	}
	// Of the resources that drop the key, the one that it gets furthest with says most.
	var best prune.Decision
	furthest, s := -1, q.NewSelector()
	for job := range q.Sources {
		t := s.For(job)
		v, passed := t.explainKey(bucket, key)
		if v.Kept {
			return v, nil
		}
		if passed > furthest {
			best, furthest = v, passed
		}
	}
	return best, nil
}

// explainKey returns the decision of one job, and how many of its tests the key passed.
func (t *Tests) explainKey(bucket, key string) (_ prune.Decision, passed int) {
	src := t.src
	path, under := strings.CutPrefix(key, src.Prefix)
	switch {
	case bucket != src.Bucket:
		return prune.Decision{Rule: fmt.Sprintf("it is not in the bucket %q", src.Bucket)}, 0
	case t.Match(key):
	case src.Named():
		return prune.Decision{Rule: fmt.Sprintf("it is not the named object %q", src.Prefix)}, 1
	case !under:
		return prune.Decision{Rule: fmt.Sprintf("it is not under the listing prefix %q", src.Prefix)}, 2
	case src.rooted:
		return prune.Decision{Rule: fmt.Sprintf("its path %q does not fit the layout %q", path, t.q.Dataset.Layout)}, 3
	default:
		return prune.Decision{Rule: fmt.Sprintf("its path %q does not match the pattern %q", path, src.Glob())}, 3
	}
	v, d := t.judgeKey(key)
	switch d.Kept = v.Selected(); {
	case v.Reason == Pruned:
		return d, 4
	case v.Reason == Marker:
		d.Rule = "it is a folder marker, unless it has content"
	case v.Reason == Excluded:
		d.Rule = fmt.Sprintf("its path %q matches the exclusion %q", path, t.q.Exclusions[v.Entry])
	case v.Reason == Doubt:
		d.Rule = "it is in doubt, since " + t.q.Misread(t.job, key, v)
	case src.Named():
		d.Rule = "a resource names it, and " + d.Rule
	default:
		d.Rule = fmt.Sprintf("it matches the pattern %q, and %s", src.Glob(), d.Rule)
	}
	return d, 5
}
