package origin

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// fewPieces is the least that a job is asked for, however many jobs there are.
const fewPieces = 4

// A Splitter is a Reader whose work can be shared out.
type Splitter interface {
	// Split samples the key space, and cuts the shares, which must be new, into about n disjoint pieces,
	// or a few each if that is more. The result is indexed by job, and each job's pieces are in key order.
	Split(ctx context.Context, shares []record.Share, n int) ([][]lister.Piece, error)
}

func (r *listing) Split(ctx context.Context, shares []record.Share, n int) ([][]lister.Piece, error) {
	pieces := make([][]lister.Piece, len(r.q.Sources))
	shares = slices.DeleteFunc(slices.Clone(shares), func(share record.Share) bool { return len(share.Work.Units) == 0 })
	each := max(n/len(shares), min(n, fewPieces))
	if err := r.split(ctx, shares, each, pieces); err != nil {
		return nil, err
	}

	// What the small jobs have no use for goes to those that took all they were offered.
	large := slices.DeleteFunc(shares, func(share record.Share) bool { return 4*len(pieces[share.Job]) < 3*each })
	if len(large) > 0 && n/len(large) >= 2*each {
		return pieces, r.split(ctx, large, n/len(large), pieces)
	}
	return pieces, nil
}

// split cuts each of the shares into about n pieces.
func (r *listing) split(ctx context.Context, shares []record.Share, n int, pieces [][]lister.Piece) error {
	// Each job is sampled by a run of its own, with at most n requests in flight. Limits on rate
	// and concurrency apply to a run, so they hold only if few enough go on at once.
	effort, together := r.effort, 1
	if effort.MaxRPS == 0 && effort.Listing != lister.Serial {
		if together = effort.Concurrency; together == 0 {
			together = lister.DefaultConcurrency
		}
		together = max(1, together/max(1, n))
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(together)
	for _, share := range shares {
		g.Go(func() (err error) {
			if pieces[share.Job], err = r.lister.Split(ctx, r.guides.Job(share), n); err != nil {
				return fmt.Errorf("sample %q: %w", r.q.Sources[share.Job], err)
			}
			return nil
		})
	}
	return g.Wait()
}
