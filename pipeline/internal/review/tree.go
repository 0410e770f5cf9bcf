package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// lookers is how many looks for a tree go on at once.
const lookers = 32

// SeePage notes the layouts' trees that are there, whatever the filter makes of them. It is for the
// first stage.
func (r *Review) SeePage(job int, objects []lister.Object) {
	if asked := r.q.AskedJob(job); r.q.Sources[job].Tree && !r.trees[asked] && r.unfiltered.Finds(job, objects) {
		r.trees[asked] = true
	}
}

// warnOfAbsentTrees tells a tree that is not there from one that has nothing in the window. A scan
// goes straight to the window, so for a root where it has met no file this takes another look.
func (r *Review) warnOfAbsentTrees(ctx context.Context, listed []record.Share) {
	unseen := map[int][]record.Share{}
	for _, share := range listed {
		src := &r.q.Sources[share.Job]
		if asked := r.q.AskedJob(share.Job); src.Tree && !r.trees[asked] && (src.Variant == nil || len(share.Work.Units) > 0) {
			unseen[asked] = append(unseen[asked], record.Share{Job: share.Job, Work: src.Work()})
		}
	}
	absent := make([]bool, len(r.q.Sources))
	var g errgroup.Group
	g.SetLimit(lookers)
	for job, shares := range unseen {
		g.Go(func() error { absent[job] = r.origin.Absent(ctx, shares); return nil })
	}
	_ = g.Wait() // a look that fails has found nothing to warn of
	job := slices.Index(absent, true)
	if job < 0 {
		return
	}
	src := r.q.Sources[job]
	why := fmt.Sprintf("the layout's tree is not there: no key under %q fits it", src.Root())
	r.absentTree.Store(&why)
	if others := len(slices.DeleteFunc(absent, func(a bool) bool { return !a })) - 1; others > 0 {
		why += fmt.Sprintf(" (nor under %d more)", others)
	}
	r.clues.Warn(why + r.whatIsThere(ctx, src))
}

// whatIsThere ends the warning about a tree with a key that is there, and how keys should begin.
func (r *Review) whatIsThere(ctx context.Context, src question.Source) string {
	wanted := fmt.Sprintf("it asks for %q", src.Glob())
	key, known := r.origin.First(ctx, src.Bucket, src.Prefix)
	switch above, _, deeper := strings.Cut(key, "/AWSLogs/"); {
	case !known:
		return "; " + wanted
	case key == "":
		return ", since there is none"
	case deeper && len(above) > len(src.Prefix) && strings.HasPrefix(src.Glob(), "AWSLogs/"):
		return fmt.Sprintf("; %q is there, so write %q", key, "s3://"+src.Bucket+"/"+above+"/")
	}
	return fmt.Sprintf("; %s, and the first key is %q: give the root where the tree starts, or a template that spells such keys", wanted, key)
}
