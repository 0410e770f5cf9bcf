// Package du adds up the objects and bytes of a scan, in total and by group. Its memory follows
// the number of groups, and not of objects.
package du

import (
	"cmp"
	"context"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/prune"
)

// Usage is a number of objects and their size.
type Usage struct{ Objects, Bytes int64 }

// mean is the size of the average object, rounded down.
func (u Usage) mean() int64 { return u.Bytes / max(u.Objects, 1) }

// Times is when the oldest and the newest of some objects were modified, to the second. Both are
// zero if none has a time.
type Times struct{ Oldest, Newest time.Time }

// A Group is the objects that agree in every column.
type Group struct {
	// Values has one entry for each column of the report, but none in a total or a rest.
	Values []pipeline.Partition
	Usage
	Times
	// Billed is the bytes that AWS would charge storage for, with each class's minimum size and overhead.
	// It is zero in another cloud's store, and from a saved listing that has no classes.
	Billed int64
}

// A Report is the result of Sum.
type Report struct {
	// Complete says that the list was.
	Complete bool
	// Columns names what the groups differ in. Without columns there are no groups.
	Columns []string
	Groups  []Group
	// Rest is what Options.Top left out, and RestGroups how many groups that is.
	Rest       Group
	RestGroups int
	// Total is all objects, and Uploads the part of them that came from Options.Uploads.
	Total, Uploads Group
	// Calendar is set under Options.Gaps, unless there is no object and no date was due. Groups are then the gaps.
	Calendar *Calendar
	// Warnings names values that are no dates and, under Superset or after a failure, the path keys of
	// Options.By that no object had.
	Warnings []string

	// These are those of the Options, and say how the report is written.
	rank Measure
	wide bool

	billed bool // the billed bytes are known
	page   *page
}

// Sum runs source and adds its objects up. If the source fails, Sum returns that error with the
// report on what came before it. But for Gaps, a scan's Run is asked to drop its default exclusions.
// A name in Options.By that no object has is a [*pipeline.DoubtError].
func Sum(ctx context.Context, source pipeline.Source, opts Options) (*Report, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	} else if opts.Uploads {
		return nil, refusal.Errorf("a Source has no uploads: add them up in a job, with Result")
	}
	if !opts.Gaps {
		ctx = flow.AskBare(ctx)
	}
	a := newAdder(opts)
	a.plan, _ = prune.Compile(prune.Config{}) // which asks for everything
	return a.finish(false, a.Now, flow.Drain(ctx, source, func(page pipeline.Page) error {
		a.add(page.Objects)
		return nil
	}))
}

// finish takes the time of the listing, and the error that the objects ended with.
func (a *adder) finish(superset bool, listed time.Time, err error) (*Report, error) {
	report := a.report()
	if len(report.Warnings) > 0 && err == nil && !superset {
		return nil, &pipeline.DoubtError{Why: report.Warnings[0]}
	}
	if report.Complete = err == nil; a.Gaps {
		if gapsErr := a.findGaps(report, listed); gapsErr != nil {
			return nil, cmp.Or(err, gapsErr)
		}
	}
	if a.Page {
		report.page = a.overview.page(report)
	}
	return report, err
}
