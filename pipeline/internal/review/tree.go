package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// lookers is how many looks for a tree go on at once.
const lookers = 32

// SeePage notes the layouts' trees that are there, whatever the filter makes of them. It is for the
// first stage.
func (r *Review) SeePage(job int, objects []lister.Object) {
	if asked := r.q.AskedJob(job); r.q.Sources[job].Tree && !r.trees[asked] && r.unfiltered.Find(job, objects) != "" {
		r.trees[asked] = true
	}
}

// checkTrees tells a tree that is not there from one that has nothing in the window. A scan
// goes straight to the window, so for a root where it has met no file this takes another look. One
// root without a tree among others is a doubt, since their list would pass for the whole.
func (r *Review) checkTrees(ctx context.Context, listed []record.Share) {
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
		g.Go(func() error { _, absent[job] = r.origin.Look(ctx, r.q.Unfiltered(), shares); return nil })
	}
	_ = g.Wait() // a look that fails has found nothing to warn of
	job := slices.Index(absent, true)
	if job < 0 {
		return
	}
	src := r.q.Sources[job]
	why := fmt.Sprintf("the layout's tree is not there: no key under %q fits it", src.Root())
	r.absentTree.Store(&why)
	count := len(slices.DeleteFunc(absent, func(a bool) bool { return !a }))
	if count > 1 {
		why += fmt.Sprintf(" (nor under %d more)", count-1)
	}
	if why += r.whatIsThere(ctx, src); count < len(r.q.Asked()) {
		r.clues.Doubt(why + "; or leave out that root")
	} else {
		r.clues.Warn(why)
	}
}

// checkPadding looks for the dates of the question with the other padding, if the pass has gone straight to
// prefixes such as 2024/09/ and keys have not shown that the tree is written so throughout.
func (r *Review) checkPadding(ctx context.Context, blind bool) {
	for _, other := range r.q.Repadded(blind) {
		shares := slices.DeleteFunc(other.Start(), func(s record.Share) bool { return !other.Sources[s.Job].Layout || other.Sources[s.Job].Named() })
		if found, _ := r.origin.Look(ctx, other, shares); found != nil {
			key, tests := found.Key, other.NewSelector().For(found.Job)
			r.clues.Doubt(fmt.Sprintf("[layout] %q would be left out, since it pads its date otherwise: write --layout '%s', or if both are in use, scan each with an --exclude for the other's folders", key, tests.Judge().Respelled(key)))
			return
		}
	}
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
		return fmt.Sprintf("; %q is there, so write %q", key, match.JoinURI(src.Bucket, above+"/"))
	}
	return fmt.Sprintf("; %s, and the first key is %q: give the root where the tree starts, or a template that spells such keys", wanted, key)
}
