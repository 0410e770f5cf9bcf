package job

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Workers returns the sink that calls load for each object, so many at once. An object for which it
// returns an error has failed: the rest go on, and the job's error is a [*pipeline.FailedError] that wraps
// the first few. If the context ends, nothing has failed and the batch is not committed.
func Workers(n int, load func(context.Context, pipeline.Object) error) pipeline.Sink {
	return workers{n, load}
}

type workers struct {
	n    int
	load func(context.Context, pipeline.Object) error
}

func (w workers) Terms() record.Terms {
	terms := flow.Whole()
	if w.n < 1 || w.load == nil {
		terms.Faults = []error{fmt.Errorf("a job needs a function and at least one worker, and has %d", w.n)}
	}
	return terms
}

func (w workers) Take(ctx context.Context, pass *flow.Pass) error {
	var group errgroup.Group
	group.SetLimit(w.n)
	var listErr error
	for o, err := range pass.Objects(ctx, nil) {
		if listErr = err; err != nil || ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := w.load(ctx, o); err != nil {
				pass.Fail(o, fmt.Errorf("load %q: %w", o.URI(), err))
			}
			return nil
		})
	}
	if _ = group.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return listErr
}
