package du

import (
	"cmp"
	"context"
	"io"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/output"
)

// Result is the sums as the result of a job, whose scan gives the Options their Roots and Versions.
// The default exclusions apply only to Gaps. Excluded folders are listed, so that the job's report has all that is hidden.
//
// It calls write once the list is complete. A sum does not show that it is short, so after a failure
// it does so only under Effort.KeepGoing, and the job still fails.
func Result(opts Options, write func(io.Writer, *Report) error) output.Result {
	return result{opts, write}
}

type result struct {
	Options
	write func(io.Writer, *Report) error
}

func (r result) Terms() record.Terms {
	terms := record.Terms{Who: "the result", Needs: pipeline.FieldSize, Asks: record.Demand{Bare: !r.Gaps, Excluded: true, Total: true, Uploads: r.Uploads}, Not: map[record.Trait]string{
		record.Deletions: "what has been deleted has no size to add up: leave out --deleted",
		record.Endless:   "sums are of one listing: leave out --watch",
		record.Limited:   "a sum of some objects would pass for that of all: leave out --limit, and narrow the pattern, or for fewer rows give --top",
	}}
	for _, column := range r.readers() {
		terms.Needs |= column.needs
	}
	if r.Wide {
		terms.Needs |= pipeline.FieldModified
	}
	if r.Wide || r.Page {
		terms.Shows = pipeline.FieldStorageClass | pipeline.FieldModified
	}
	if r.Gaps {
		terms.Not[record.Versions] = "--gaps goes by the data that is there now: leave out --versions and --as-of"
	}
	if r.Uploads {
		terms.Not[record.Past] = "uploads have no history: give --as-of or --uploads"
		terms.Not[record.Saved] = "no saved listing holds unfinished uploads: leave out --uploads or --from"
		terms.Not[record.Compared] = "a state remembers no uploads: leave out --uploads or --state"
	}
	terms.Faults = []error{r.Validate()}
	return terms
}

func (r result) Write(ctx context.Context, pass *flow.Pass, dst *output.Destination) (some bool, _ error) {
	q := pass.Question()
	r.Versions, r.Roots = q.Versions, nil
	for _, src := range q.Sources {
		r.Roots = append(r.Roots, src.Root())
	}
	a := newAdder(r.Options)
	a.plan, a.sources, a.unbilled = q.Plan, q.Sources, !match.InS3(q.Sources[0].Bucket) || pass.Fields&pipeline.FieldStorageClass == 0
	err := pass.Each(ctx, func(b record.Batch) error {
		a.uploading = b.Uploads
		a.add(b.Objects)
		return nil
	})
	if r.Page {
		a.overview.note(q, pass.Report())
	}
	report, err := a.finish(q.Superset, cmp.Or(pass.Report().Time, q.Now), err)
	if err == nil {
		err = q.Refuse(report.Warnings...)
	}
	if err != nil && (!pass.KeepsGoing || ctx.Err() != nil || report == nil) {
		return false, err
	}
	return report.Total.Objects > 0, cmp.Or(r.write(dst, report), err)
}
