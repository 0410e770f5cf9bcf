package question

import (
	"fmt"
	"sort"
	"strings"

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
	src.Pattern, err = match.Parse(q.layoutGlob(src.Glob() + q.Plan.Pattern(src.Prefix+src.Glob())))
	return src, err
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
