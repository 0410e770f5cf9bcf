// Package flow joins an origin, steps and a sink, and runs objects through them:
//
//	origin ─▶ prune ─▶ match ─▶ exclude ─▶ step ─▶ ... ─▶ step ─▶ sink
//
// A demand runs from right to left before a pass starts, and so does the commit when it has ended.
package flow

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Stream is one pass. Report, Again and Fail are safe for concurrent use. A step's embeds the one before
// it, and so hands on whatever it has nothing to add to.
type Stream interface {
	// Each calls take with every batch, on the caller's goroutine. It is called once, and returns when
	// all that it started has ended. Only nil means that the list is complete. An error of take comes
	// back as it is, unless it is [Enough] and the pass has a fault of its own.
	Each(ctx context.Context, take func(record.Batch) error) error
	// Report covers what has been taken so far.
	Report() record.Report
	WhyEmpty() string
	// Question returns that of this pass.
	Question() *question.Question
	// Unmarked is that of the origin.
	Unmarked(ctx context.Context, bucket string, folders []string) ([]string, error)
	// Overlooks is too, once the listing has ended.
	Overlooks(bucket, key string) error
	// Coverage says what the list holds, once Each has returned nil.
	Coverage() record.Coverage
	// Awaited says which path key the question hangs on that has not turned up, or is "".
	Awaited() string

	// Unloaded reports whether a list in the sink's file may hold objects that will not be given again.
	Unloaded() bool
	// Again leaves objects out of the commit that the consumer has not had, if the stream is Compared.
	Again(objects []record.Object)
	// Fail says that the consumer could not load an object. The cause may be nil.
	Fail(o record.Object, cause error)
	// Advance is Commit for the objects so far, up to and with a key, if the stream is Compared.
	Advance(ctx context.Context, last record.Object) error
	// Commit records that the consumer has the list: first in this step, and then in those before it.
	Commit(ctx context.Context) error
	// Close is called once, whatever has come of the pass.
	Close() error
}

// Enough is how a consumer ends a pass that has nothing wrong with it.
var Enough = errors.New("enough has been taken") //nolint:errname,revive,staticcheck // it is no failure

// A Step makes a stream from a stream. One that is an [io.Closer] keeps something between passes.
type Step interface {
	Terms() record.Terms
	// Open passes the demand on to in, changed as the step needs. It lists nothing yet.
	Open(ctx context.Context, in Input, d record.Demand) (Stream, error)
}

// A Sink is where a stream ends.
type Sink interface {
	Terms() record.Terms
	// Take runs the pass. It returns nil only when the consumer has everything for good, since the pass
	// is then committed. Otherwise it takes back what it can.
	Take(ctx context.Context, pass *Pass) error
}

// An Input is what comes before a step.
type Input struct {
	Scan *Scan
	record.Traits
	// Open starts a pass.
	Open func(context.Context, record.Demand) (Stream, error)
}

// then returns the input that a step makes of in. The traits follow even if the step is refused.
func (in Input) then(step Step) (Input, error) {
	traits, err := step.Terms().Fit(in.Traits)
	return Input{in.Scan, traits, func(ctx context.Context, d record.Demand) (Stream, error) { return step.Open(ctx, in, d) }}, err
}

// Drain runs produce, which must close its channel, on a goroutine of its own, and calls take with
// what it sends, on the caller's. It returns after produce has, with take's error or else produce's.
func Drain[T any](ctx context.Context, produce func(context.Context, chan<- T) error, take func(T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	items := make(chan T)
	var g errgroup.Group
	defer func() {
		cancel()
		_ = g.Wait() // returned below, or else it would only say that it was stopped
	}()
	g.Go(func() error { return produce(ctx, items) })
	for item := range items {
		err := ctx.Err()
		if err == nil {
			err = take(item)
		}
		if err != nil {
			return err
		}
	}
	return g.Wait()
}

// Send sends nothing once ctx has ended, so that no item can follow one that was dropped.
func Send[T any](ctx context.Context, out chan<- T, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case out <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
