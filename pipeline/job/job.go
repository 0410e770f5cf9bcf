// Package job joins a scan, what it keeps between runs, and a sink, as the command does:
//
//	scan ─▶ [hints] ─▶ [checkpoint] ─▶ [ready] ─▶ [state] ─▶ [sort] ─▶ [limit] ─▶ sink
//
// Any of them go together, or [Job.Check] says why not. Objects are lent and not copied, which saves
// about a third of the CPU.
package job

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/hints"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/state"
)

// A Job is a scan and all that is done with it. Only Scan and Sink must be set.
type Job struct {
	Scan *pipeline.Scan
	// Hints, Checkpoint and State name the files of those packages.
	Hints, Checkpoint, State string
	StateOptions             state.Options
	// Watch repeats a job that has a State, as [state.File.Watch] does.
	Watch time.Duration
	// Batch has the sink take so many objects at a time, and commits the State after each.
	Batch int
	// Ready is the name of a marker, such as _SUCCESS, without which a folder's files are not given.
	Ready string
	Sort  *output.SortOptions
	Sink  pipeline.Sink

	// Reads names other files that the job was made from, by what they are, so that it writes none of them.
	Reads map[string]string
	// Digest says that the report's Bytes and Digest are wanted, whatever the sink reads.
	Digest bool
	// Around, if set, is called for each pass in place of run, which lists, delivers and commits.
	Around func(ctx context.Context, pass pipeline.Reporter, run func(context.Context) error) error
}

// Check reports every reason why the job makes no sense. It makes no request and opens no file. Each
// error is [pipeline.ErrInvalid].
func (j Job) Check() error {
	_, err := j.join(j.steps())
	return err
}

// Run checks the job and runs it. The state and the checkpoint are committed once the sink has the
// whole list, and not otherwise. The scan's Report is then that of the job. If only some objects
// failed to load, the rest are committed, and the error is a [*pipeline.FailedError].
func (j Job) Run(ctx context.Context) error {
	steps := j.steps()
	if _, err := j.join(steps); err != nil {
		return err
	}
	for _, step := range steps {
		if closer, ok := step.(io.Closer); ok {
			defer closer.Close()
		}
	}
	once := func(ctx context.Context, now time.Time) error { return j.pass(ctx, steps, now) }
	if j.Watch == 0 {
		return once(ctx, time.Time{})
	}
	return (*flow.Scan)(j.Scan).Watch(ctx, flow.Every(j.Watch), once)
}

func (j Job) pass(ctx context.Context, steps []flow.Step, now time.Time) error {
	chain, err := j.join(steps) // a saved listing may have changed
	if err != nil {
		return err
	}
	pass, err := chain.Open(ctx, now)
	if err != nil {
		return err
	}
	defer pass.Close()
	sink := j.Sink
	if j.Batch > 0 {
		sink = flow.Batches(j.Batch).Of(sink)
	}
	run := func(ctx context.Context) error { return pass.Into(ctx, sink) }
	if j.Around == nil {
		return run(ctx)
	}
	return j.Around(ctx, pass, run)
}

func (j Job) steps() (steps []flow.Step) {
	if j.Watch != 0 {
		steps = append(steps, flow.Every(j.Watch))
	}
	if j.Batch != 0 {
		steps = append(steps, flow.Batches(j.Batch))
	}
	if j.Hints != "" {
		steps = append(steps, hints.Step(j.Hints))
	}
	if j.Checkpoint != "" {
		steps = append(steps, checkpoint.Step(j.Checkpoint))
	}
	if j.Ready != "" {
		steps = append(steps, flow.Ready(j.Ready))
	}
	if j.State != "" {
		steps = append(steps, state.Step(j.State, j.StateOptions))
	}
	if j.Sort != nil {
		steps = append(steps, output.SortStep(*j.Sort))
	}
	return steps
}

func (j Job) join(steps []flow.Step) (*flow.Chain, error) {
	if j.Scan == nil || j.Sink == nil {
		return nil, refusal.Errorf("a job needs a Scan and a Sink")
	}
	end := j.Sink.Terms()
	for _, role := range slices.Sorted(maps.Keys(j.Reads)) {
		end.Reads = append(end.Reads, record.File{Role: role, Name: j.Reads[role]})
	}
	if j.Digest {
		end.Shows |= record.FieldSize | record.FieldETag
	}
	needsState := func(when bool, why string) {
		if when && j.State == "" {
			end.Faults = append(end.Faults, errors.New(why))
		}
	}
	o := j.StateOptions
	needsState(o.Out != "", "--state-out needs --state, as in: --state job.state --state-out job.next")
	needsState(o.Lookback != 0, "--lookback needs --state FILE; for a window alone, give --since")
	needsState(j.Watch != 0, "--watch needs a file to remember objects in, as in: --state job.state --watch 1m")
	needsState(j.Batch != 0, "--batch needs a file to record its progress in, as in: --state job.state --batch 1000 --exec ./load")
	needsState(o.MaxAttempts != 0, "--max-attempts needs a file to count them in, as in: --state job.state --max-attempts 3")
	needsState(o.Adopt, "--state-adopt needs --state FILE")
	needsState(o.Deleted, "--deleted needs a file to remember objects in, as in: --state job.state --deleted --format jsonl")
	return (*flow.Scan)(j.Scan).Join(end, steps...)
}
