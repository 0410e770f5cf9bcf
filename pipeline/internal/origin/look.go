package origin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/s3scan/s3scan/prune"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// errSeen ends a look at a bucket.
var errSeen = errors.New("enough has been seen")

// lookers is how many looks go on at once. The lister's own limits apply to them too.
const lookers = 32

func (r *listing) First(ctx context.Context, bucket, prefix string) (key string, known bool) {
	key, err := r.first(ctx, bucket, prefix)
	return key, err == nil
}

func (r *listing) first(ctx context.Context, bucket, prefix string) (key string, err error) {
	err = r.lister.Run(ctx, []lister.Job{{Bucket: bucket, Root: prefix, Work: lister.Under(prefix), Versions: r.q.ListsVersions()}}, func(page lister.Page) error {
		if len(page.Objects) == 0 {
			return nil
		}
		key = strings.Clone(page.Objects[0].Key)
		return errSeen
	})
	if errors.Is(err, errSeen) {
		err = nil
	}
	return key, err
}

// Reach looks once at each place that variants lie under. Rights to the tree's usual place need not
// reach any further.
func (r *listing) Reach(ctx context.Context, shares []record.Share) error {
	byReach := map[[2]string][]*record.Share{}
	for i := range shares {
		if src := &r.q.Sources[shares[i].Job]; src.Variant != nil && src.Variant.Reach != "" && len(shares[i].Work.Units) > 0 {
			at := [2]string{src.Bucket, src.Variant.Reach}
			byReach[at] = append(byReach[at], &shares[i])
		}
	}
	var g errgroup.Group
	g.SetLimit(lookers)
	for at, shares := range byReach {
		g.Go(func() error {
			key, err := r.first(ctx, at[0], at[1])
			denied := errors.Is(err, lister.ErrDenied) || errors.Is(err, lister.ErrNoSuchBucket) // which the job itself will report
			if denied {
				r.note(func(report *record.Report) { report.Unlisted = append(report.Unlisted, match.JoinURI(at[0], at[1])) })
			}
			if denied || err == nil && key == "" {
				for _, share := range shares {
					share.Work = lister.Work{}
				}
			} else if !r.effort.KeepGoing {
				return err
			}
			return nil
		})
	}
	err := g.Wait()
	if incomplete, ok := errors.AsType[*lister.IncompleteError](err); ok {
		for _, share := range shares {
			if src := &r.q.Sources[share.Job]; src.Variant == nil && len(share.Work.Units) > 0 {
				incomplete.Gaps = append(incomplete.Gaps, lister.Gap{Bucket: src.Bucket, Prefix: src.Prefix})
			}
		}
	}
	return err
}

// maxLook is how many keys and folders a look for a tree goes through before it gives up.
const maxLook = 20_000

// A lookingGuide counts the folders of a look, which are not delivered.
type lookingGuide struct {
	lister.Guide
	spend func(int)
}

func (g lookingGuide) Below(prefix string) lister.Outlook {
	g.spend(1)
	return g.Guide.Below(prefix)
}

func (r *listing) Look(ctx context.Context, q *question.Question, shares []record.Share) (found *question.Finding, absent bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var spent atomic.Int64
	spend := func(n int) {
		if spent.Add(int64(n)) > maxLook {
			stop()
		}
	}
	guides, selector := q.NewGuides(&question.Clues{}), q.NewSelector()
	jobs := make([]lister.Job, len(shares))
	for i, share := range shares {
		jobs[i] = guides.Job(share)
		jobs[i].Guide = lookingGuide{jobs[i].Guide, spend}
	}
	err := r.lister.Run(ctx, jobs, func(page lister.Page) error {
		spend(len(page.Objects))
		if key := selector.Find(shares[page.Job].Job, page.Objects); key != "" {
			found = &question.Finding{Job: shares[page.Job].Job, File: prune.File{Key: strings.Clone(key)}}
			return errSeen
		}
		return nil
	})
	return found, err == nil
}

// run lists the jobs of the shares. The looks for variants, which mostly find none, are made beside the
// other jobs, unless one run must account for all.
func (r *listing) run(ctx context.Context, shares []record.Share, jobs []lister.Job, deliver func(lister.Page) error) error {
	isVariant := func(s record.Share) bool {
		v := r.q.Sources[s.Job].Variant
		return v != nil && v.Reach != ""
	}
	if r.demand.Part || !slices.ContainsFunc(shares, isVariant) {
		return r.lister.Run(ctx, jobs, deliver)
	}
	defer r.lister.Conn().Hold()()
	beside := r.effort.PositionEvery == 0 && !r.effort.KeepGoing && r.effort.MaxRequests == 0
	first := slices.Clone(jobs)
	for i, share := range shares {
		if isVariant(share) {
			first[i].Work = lister.Work{}
		}
	}
	looking, stop := context.WithCancel(ctx)
	defer stop()
	var g errgroup.Group
	g.Go(func() error { return r.Reach(looking, shares) })
	var err error
	if beside {
		if err = r.lister.Run(ctx, first, deliver); err != nil {
			stop()
		}
	}
	if err = cmp.Or(err, g.Wait()); err != nil {
		return err
	}
	for i, share := range shares {
		if jobs[i].Work = share.Work; beside && !isVariant(share) {
			jobs[i].Work = lister.Work{}
		}
	}
	return r.lister.Run(ctx, jobs, deliver)
}
