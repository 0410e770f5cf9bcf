package question

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune"
)

// underLayout takes src, which has no glob or ends in a slash, for the root of the dataset's layout.
func (q *Question) underLayout(src Source) (_ Source, err error) {
	if q.Plan == nil {
		return src, nil
	}
	src.Layout, src.excludable = src.Named() || q.Plan.NeedsRoot(), true
	if src.Named() {
		src.root, src.rooted = src.Prefix, true
	} else if src.Layout {
		if src.rootDepth = src.Pattern.Depth(); src.rootDepth < 0 {
			return src, fmt.Errorf("the layout starts below %q, which has no fixed depth: write one * for each folder", src)
		}
	}
	if src.Prefix != keypath.Folder(src.Prefix) {
		src.Prefix += "/"
	}
	src.Tree = true
	roots := src.Glob()
	if src.Pattern, err = match.Parse(q.layoutGlob(roots + q.Plan.Pattern(src.Prefix+roots))); err != nil {
		return src, err
	}
	if former := q.Plan.FormerPattern(); former != "" {
		src.former, _ = match.Parse(q.layoutGlob(roots + former)) // the roots have been read
	}
	src.reach, err = match.Parse(roots + "**")
	return src, err
}

// checkFit doubts an object that is not selected, if that is only since the layout spells its date otherwise.
func (t *Tests) checkFit(o *lister.Object) {
	if !t.src.Layout || t.src.reach == nil || !t.Judge().Misfit(o.Key) {
		return
	}
	path, under := strings.CutPrefix(o.Key, t.src.Prefix)
	marker := o.Size == 0 && strings.HasSuffix(path, "/") && !t.q.Folders
	if under && !marker && t.exclusion(path) < 0 && t.globs.ofPattern(t.src.reach).Match(path) >= 0 {
		t.Judge().DoubtMisfit(o.Key)
	}
}

// misfits reports whether the keys that start with prefix are such, so that they must be listed to be doubted.
func (g *adviser) misfits(prefix string) bool {
	src, path := &g.q.Sources[g.job], prefix[len(g.prefix):]
	if !src.Layout || src.reach == nil || !g.judge.MisfitBelow(keypath.Folder(prefix)) {
		return false
	}
	verdict, _ := g.globs.ofPattern(src.reach).Below(path)
	return verdict != match.Dead && (g.exclusions == nil || g.exclusions.Covers(path) < 0)
}

// Repadded returns the questions that find what the pass so far may have missed for the padding of its dates.
// Each has the jobs of [Question.Asked].
func (q *Question) Repadded(blind bool) (others []*Question) {
	for _, plan := range q.Plan.Repadded(blind) {
		sources := slices.Clone(q.Asked())
		for job := range sources {
			if src := &sources[job]; src.reach != nil {
				src.Pattern, src.segments, src.reach = src.reach, 0, nil
			}
		}
		others = append(others, &Question{
			Dataset: Dataset{Layout: q.Dataset.Layout}, Options: Options{Versions: q.ListsVersions()},
			Sources: sources, index: newIndex(sources), Plan: plan, Exclusions: q.Exclusions,
		})
	}
	return others
}

// Grown reports whether the question selects more than it did in earlier releases, under the same fingerprint.
func (q *Question) Grown() bool {
	return slices.ContainsFunc(q.Sources, func(src Source) bool { return src.former != nil })
}

// Ungrown returns a selector of what it selected there.
func (q *Question) Ungrown() *Selector {
	former := *q
	former.Sources = slices.Clone(q.Sources)
	for job := range former.Sources {
		former.Sources[job].Pattern = cmp.Or(q.Sources[job].former, q.Sources[job].Pattern)
	}
	former.index = newIndex(former.Sources)
	return former.NewSelector()
}

// layoutGlob returns the glob of a layout's files or, under Options.Folders, of the folders where
// its templates end.
func (q *Question) layoutGlob(files string) string {
	if q.Folders {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(files, "**/*"), "**"), "*")
	}
	return files
}

// variantsOf returns a source for each other place where the tree of a job's layout may be.
func (q *Question) variantsOf(job int) (sources []Source) {
	src := q.Sources[job]
	if !src.rooted {
		return nil
	}
	for _, v := range q.Plan.Variants(src.root) {
		if pattern, err := match.Parse(q.layoutGlob(v.Scope.Pattern)); err == nil { // it has no text but the root's and the layout's
			sources = append(sources, Source{
				Resource:   match.Resource{Bucket: src.Bucket, Prefix: v.Scope.Prefix, Pattern: pattern},
				excludable: true, Layout: true, Tree: true, Variant: &Variant{v, job},
			})
		}
	}
	return sources
}

// A Variant is what makes a source one more place to look for the tree of another.
type Variant struct {
	prune.Variant
	of int
}

// Asked returns the sources that the dataset names. Their variants come after them all, so that the
// number of a job does not depend on the variants that there are.
func (q *Question) Asked() []Source {
	return q.Sources[:sort.Search(len(q.Sources), func(i int) bool { return q.Sources[i].Variant != nil })]
}

// AskedJob returns the job that the dataset names: this one, or the one that it is a variant of.
func (q *Question) AskedJob(job int) int {
	if v := q.Sources[job].Variant; v != nil {
		return v.of
	}
	return job
}
