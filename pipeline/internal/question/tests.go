package question

import (
	"fmt"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune"
)

// Tests are the three that one job puts an object to, in the order Filter, Match, Exclude. Each
// has a stage of its own.
type Tests struct {
	*Selector
	job      int
	src      *Source
	segments int
	overlaps bool // an earlier job may select the same

	judge *prune.Judge   // made when first needed
	glob  *match.Matcher // likewise
	doubt string         // about the last object, besides the judge's; Superset cannot settle it
}

// For returns the tests of a job.
func (s *Selector) For(job int) Tests {
	src := &s.q.Sources[job]
	return Tests{Selector: s, job: job, src: src, segments: src.segments, overlaps: s.q.index.first[src.Bucket] < job}
}

// Judge returns the judge of the job's filter.
func (t *Tests) Judge() *prune.Judge {
	if t.judge == nil {
		scope := prune.Scope{Bucket: t.src.Bucket} // all that a verdict on one object needs, but for a layout's root
		if t.src.Layout {
			scope = t.src.Scope()
		}
		t.judge = t.Selector.judge(scope)
	}
	return t.judge
}

// Filter applies the filter and AsOf, and finds the partitions of an object that passes.
func (t *Tests) Filter(o *lister.Object) (partitions []prune.Partition, _ Reason) {
	keep := true
	if t.doubt = ""; t.q.AsOf != "" {
		if why := unknownPast(o, t.q.Then); why != "" && t.Match(o.Key) && t.Judge().WhyKey(o.Key).Kept {
			t.doubtPast(o.Key, why)
			return nil, Keep
		} else if !wasCurrent(o, t.q.Then) {
			return nil, OtherTime
		}
	}
	switch {
	case t.segments > 0 && strings.Count(o.Key, "/")+1 != t.segments:
		// It cannot match, and a template would misread its folders and warn of them.
		t.checkFit(o)
	case t.q.Folders:
		partitions, keep = t.Judge().KeepFolder(o.Key)
	case o.Restore == lister.RestoreUntold:
		partitions, keep = t.keepUntold(o)
	default:
		partitions, keep = t.Judge().Keep(fileOf(o))
	}
	if !keep && t.wide != nil && t.q.Also(t.src.Bucket, o.Key) {
		unbounded := t.wide.For(t.job)
		return unbounded.Filter(o)
	} else if !keep {
		t.checkFit(o)
		return nil, Pruned
	}
	return partitions, Keep
}

// KeepsAll reports whether Filter would keep every object, and has nothing to learn from them.
func (t *Tests) KeepsAll() bool { return t.q.AsOf == "" && t.q.Dataset.Layout == "" && t.q.Plan.Idle() }

// keepUntold is in doubt about an object whose fate hangs on a restore that the server has not told of.
func (t *Tests) keepUntold(o *lister.Object) ([]prune.Partition, bool) {
	f, restored := fileOf(o), fileOf(o)
	restored.Restored = true
	_, ifRestored := t.Judge().Keep(restored)
	partitions, keep := t.Judge().Keep(f)
	if keep != ifRestored {
		t.doubt = fmt.Sprintf("%s is not known for %q, in the class %.40q: the server is not AWS and sent no RestoreStatus, so it may ignore the question; "+
			"name objects in full, which asks HeadObject, or test _file.storage_class", prune.RestoredColumn, match.JoinURI(t.src.Bucket, o.Key), o.StorageClass)
	}
	return partitions, keep || ifRestored
}

// InDoubt says why the object that Filter has last kept may not have been meant, or is "".
func (t *Tests) InDoubt() string {
	if t.doubt != "" || t.judge == nil {
		return t.doubt
	}
	return t.judge.DoubtBelow(t.src.Prefix)
}

// Match reports whether the job's resource matches a key.
func (t *Tests) Match(key string) bool {
	path, under := strings.CutPrefix(key, t.src.Prefix)
	if !under || t.src.Named() {
		return under && path == ""
	}
	if r := t.q.index.rivals[t.job]; len(r.jobs) > 1 { // one matcher for them all mostly settles it
		if first := t.winner(r, key); first < 0 || first >= t.job {
			return first == t.job
		}
	}
	if t.glob == nil {
		t.glob = t.globs.of(t.src)
	}
	return t.glob.Match(path) >= 0
}

// MatchesAll reports whether Match is known to hold for all of objects without reading them by the
// pattern, as it is for "**".
func (t *Tests) MatchesAll(objects []lister.Object) bool {
	if r := t.q.index.rivals[t.job]; r == nil || len(r.jobs) > 1 || t.globs.of(t.src).Covers("") < 0 {
		return false
	}
	for i := range objects {
		if !strings.HasPrefix(objects[i].Key, t.src.Prefix) {
			return false
		}
	}
	return true
}

// Exclude gives the verdict on an object that has passed Filter and Match.
func (t *Tests) Exclude(o *lister.Object) Verdict {
	v := t.admit(o)
	if t.overlaps && v.Selected() && t.repeats(o) {
		return Verdict{Reason: Repeat}
	}
	return v
}

// admit is Exclude for a job that is alone.
func (t *Tests) admit(o *lister.Object) Verdict {
	q, path := t.q, o.Key[len(t.src.Prefix):]
	if !t.src.Named() && o.Size == 0 && strings.HasSuffix(o.Key, "/") && !q.KeepMarkers && !q.Folders {
		return Verdict{Reason: Marker}
	}
	if entry := t.exclusion(path); entry >= 0 {
		return Verdict{Excluded, entry}
	}
	if q.Omits(t.src.Bucket, o.Key) || !t.src.Named() && blob.IsProbe(o) {
		return Verdict{Reason: Own}
	}
	if t.guesser != nil && !t.src.Named() {
		if guess := t.guesser.match(path); guess >= 0 && (!t.src.excludable || !q.guesses[guess].own) {
			return Verdict{Doubt, guess}
		}
	}
	return Verdict{}
}

// exclusion returns the index of the one that hides path, or -1. A folder is hidden only if all that
// it could hold is.
func (t *Tests) exclusion(path string) int {
	if !t.src.excludable {
		return -1
	}
	hides := (*match.Matcher).Match
	if t.q.Folders {
		hides = (*match.Matcher).Covers
	}
	entry := hides(t.exclusions, path)
	if entry < 0 {
		return entry
	} else if sp := t.q.spellings[t.src.Glob()]; sp != nil {
		if m := t.spelled.get(sp, sp.matchers); m.names.Match(path) >= 0 {
			return hides(m.rest, path)
		}
	}
	return entry
}

// repeats reports whether an earlier job selects an object that this one does.
func (t *Tests) repeats(o *lister.Object) bool {
	for _, job := range t.find(t.src.Bucket, o.Key, func(r *rivals) int {
		if r.jobs[0] >= t.job {
			return -1
		}
		return t.winner(r, o.Key)
	}) {
		if job >= t.job {
			break
		}
		earlier, filtered := t.For(job), Keep
		if t.q.Dataset.Layout != "" { // only a layout reads folders differently from one root to the next
			_, filtered = earlier.Filter(o)
		}
		if filtered == Keep && earlier.admit(o).Selected() {
			return true
		}
	}
	return false
}

// judgeKey gives the verdict on a key that matches, whatever its size and time, and the filter's words.
func (t *Tests) judgeKey(key string) (Verdict, prune.Decision) {
	d := t.Judge().WhyKey(key)
	if t.q.Folders {
		if _, d.Kept = t.Judge().KeepFolder(keypath.Folder(key)); d.Kept {
			d.Rule = "the filter does not rule it out"
		}
	}
	if !d.Kept {
		return Verdict{Reason: Pruned}, d
	}
	return t.admit(&lister.Object{Key: key}), d
}
