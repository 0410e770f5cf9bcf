package state

import (
	"context"
	"iter"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
)

// A Round is one comparison of a listing with the state. Retry and Report are safe for concurrent
// use. A commit must wait for Run to return.
type Round struct {
	pass      *flow.Pass
	committed bool
}

// A Report is that of a scan, whose Changes say how the listing differed from the state.
type Report = pipeline.Report

// Objects is [Round.Run] as a loop, like [pipeline.Scan.Objects]. After a loop that was left early,
// the round cannot be committed.
func (r *Round) Objects(ctx context.Context) iter.Seq2[pipeline.Object, error] {
	return r.pass.Objects(ctx, nil)
}

// Run lists, and then sends the objects that have changed, in the byte order of their keys and with
// Change set. It closes pages, and can be called once.
//
// Only a nil error means that the list is complete. It sends nothing if the state could not be
// replaced, or if the listing fails; but under Effort.KeepGoing it first sends what is new among
// what was listed.
//
// Without Options.AllowEmpty, a round that finds nothing at all fails with [pipeline.ErrEmpty], and one
// that would give over half of the state as deleted with a [*pipeline.DoubtError].
func (r *Round) Run(ctx context.Context, pages chan<- pipeline.Page) error {
	return r.pass.Run(ctx, pages)
}

// Retry records that an object which the round gave has failed, so that it alone comes again, with the
// same Change, also if the window has left it by then. Only its address counts. If the round did not give
// it, the commit fails.
func (r *Round) Retry(o pipeline.Object) { r.pass.Fail(o, nil) }

// Report returns what the round has found so far.
func (r *Round) Report() Report { return r.pass.Report() }

// Commit is [Round.CommitContext] with a context that never ends.
func (r *Round) Commit() error { return r.CommitContext(context.Background()) }

// CommitContext says that the consumer has all that Run sent, but for what it gave to [Round.Retry],
// and replaces the state, atomically and durably. It fails unless Run has returned nil. Objects that
// the listing lacked are forgotten. Whatever comes of it, the round is over.
func (r *Round) CommitContext(ctx context.Context) error {
	err := r.pass.Commit(ctx)
	r.committed = r.committed || err == nil
	return err
}
