package lister

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/plan"
)

// Split samples the job, which must be new, and returns up to about n pieces, in key order,
// that together are its Work. It makes about as many requests as it returns pieces, and never
// has more than n in flight. A job with few keys has few pieces, and one that cannot be cut has one.
func (l *Lister) Split(ctx context.Context, job Job, n int) ([]Piece, error) {
	pieces, err := l.sample(ctx, job, min(n, largestSurvey), n)
	if err != nil || n <= largestSurvey || len(pieces) < largestSurvey/2 {
		return pieces, err
	}
	return l.splitEach(ctx, job, pieces, n)
}

// sample makes one survey, with at most width requests in flight.
func (l *Lister) sample(ctx context.Context, job Job, n, width int) (pieces []Piece, _ error) {
	units := job.Work.Units
	if len(units) != 1 || units[0].Kind != cover.Tree || len(units[0].Done) > 0 || job.Folders || n < 2 {
		return []Piece{{Work: job.Work, Pages: 1}}, nil
	}
	var survey *plan.Survey
	r := l.newRun([]Job{job}, func(p Page) error { p.Release(); return nil })
	r.survey = func(j plan.Job) planner {
		survey = plan.NewSurvey(j, r.shared, units[0].Range, n, width)
		return survey
	}
	if err := r.drive(ctx); err != nil {
		return nil, err
	}
	switch known := survey.Server.Known(); {
	case known.Fallback != job.Work.Fallback:
		job.Work.Fallback = known.Fallback // cuts made before the fallback are of no use
		return l.sample(ctx, job, n, width)
	case len(survey.Cover.Failures()) > 0:
		return nil, r.finish(nil)
	default:
		for _, p := range survey.Pieces() {
			pieces = append(pieces, Piece{workOf(known, Unit{Kind: cover.Tree, Range: p.Range, ByToken: units[0].ByToken}), p.Pages})
		}
		return pieces, nil
	}
}

// largestSurvey is the most pieces of one survey, whose work grows with the square of their number.
const largestSurvey = 512

// splitEach surveys each piece of a job by itself, to make about n in all.
func (l *Lister) splitEach(parent context.Context, job Job, pieces []Piece, n int) ([]Piece, error) {
	guide, total := job.Guide, 0.0
	if guide != nil {
		guide = &sharedGuide{Guide: guide}
	}
	for _, p := range pieces {
		total += p.Pages
	}
	g, ctx := errgroup.WithContext(parent)
	g.SetLimit(max(1, l.opts.Concurrency/plan.SurveyWidth))
	finer := make([][]Piece, len(pieces))
	for i, p := range pieces {
		g.Go(func() (err error) {
			// Half goes by the estimates, and half is in case they are wrong.
			share := int(float64(n)/2*(p.Pages/total+1/float64(len(pieces))) + 0.5)
			if finer[i] = []Piece{p}; share > 1 {
				finer[i], err = l.sample(ctx, Job{Bucket: job.Bucket, Root: job.Root, Wants: job.Wants, Bare: job.Bare, Guide: guide, Work: p.Work}, min(share, largestSurvey), plan.SurveyWidth)
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(finer...)
	for _, p := range all {
		if p.Work.Fallback != pieces[0].Work.Fallback { // what one survey found holds for the others
			job.Work.Fallback = p.Work.Fallback
			return l.Split(parent, job, n)
		}
	}
	return all, nil
}

// A sharedGuide lets several surveys ask one Guide.
type sharedGuide struct {
	Guide
	mu sync.Mutex
}

func (g *sharedGuide) Below(prefix string) Outlook {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.Guide.Below(prefix)
}
