package flow

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Pass is the end of a chain of streams. It sees to it that they run once, and that only a whole list
// is committed.
type Pass struct {
	Stream
	record.Traits
	Files blob.Store
	// Own holds the names of the job's own files.
	Own []string
	// KeepsGoing says that the user wants what can be had of a listing that fails.
	KeepsGoing bool

	release          func()
	ran              atomic.Bool
	complete, closed bool

	mu     sync.Mutex
	causes []error // of the first failures
}

var (
	errRun        = errors.New("the pass has been run or closed: begin another")
	errIncomplete = errors.New("nothing is committed: the pass is over, or its list is not complete")
)

// Schema returns that of the pass's list.
func (p *Pass) Schema() record.Schema {
	s := p.Traits.Schema()
	s.Root = p.Question().Roots()[0]
	return s
}

// Each implements [Stream].
func (p *Pass) Each(ctx context.Context, take func(record.Batch) error) error {
	if p.ran.Swap(true) {
		return errRun
	}
	err := p.Stream.Each(ctx, take)
	p.complete = err == nil
	return err
}

// Coverage implements [Stream].
func (p *Pass) Coverage() record.Coverage {
	c := p.Stream.Coverage()
	if c.Unlisted = p.Report().Unlisted; p.Has(record.Compared) {
		c.Only = "what had changed since a state"
	}
	return c
}

// Commit fails unless Each has returned nil. Whatever comes of it, the pass is then closed.
func (p *Pass) Commit(ctx context.Context) error {
	if !p.complete || p.closed {
		return errIncomplete
	}
	err := p.Stream.Commit(ctx)
	return cmp.Or(err, p.Close())
}

// Close may be called more than once.
func (p *Pass) Close() error {
	if p.closed {
		return nil
	}
	p.closed = true
	p.ran.Store(true)
	defer p.release()
	return p.Stream.Close()
}

// Fail implements [Stream].
func (p *Pass) Fail(o record.Object, cause error) {
	p.Stream.Fail(o, cause)
	p.mu.Lock()
	defer p.mu.Unlock()
	if cause != nil && len(p.causes) < record.MostFailures {
		p.causes = append(p.causes, cause)
	}
}

// Into runs the pass into a sink, commits it, and closes it. If that is done and some objects have
// failed, the error is a [*record.FailedError].
func (p *Pass) Into(ctx context.Context, sink Sink) error {
	err := sink.Take(ctx, p)
	if err == nil {
		err = p.Commit(ctx)
	}
	if report := p.Report(); err == nil && report.Changes.Retried > 0 {
		err = &record.FailedError{Count: report.Changes.Retried, First: report.Failed, Causes: p.causes}
	}
	if closeErr := p.Close(); closeErr != nil && !errors.Is(err, closeErr) {
		return errors.Join(err, closeErr)
	}
	return err
}

// Run is Each as a pipeline.Source.
func (p *Pass) Run(ctx context.Context, pages chan<- record.Page) error {
	defer close(pages)
	var sent int64
	return p.Each(ctx, func(b record.Batch) error {
		if len(b.Objects) == 0 {
			return nil
		}
		page := record.PageAt(sent, slices.Clone(b.Objects))
		record.Keep(page.Objects)
		sent += int64(len(b.Objects))
		return Send(ctx, pages, page)
	})
}

var errLeft = errors.New("the loop was left")

// Objects is Each as a loop, whose last pair holds the error if there is one. It calls seen, unless
// that is nil, for each page that the loop has been through.
func (p *Pass) Objects(ctx context.Context, seen func(record.Page)) iter.Seq2[record.Object, error] {
	return func(yield func(record.Object, error) bool) {
		var sent int64
		err := p.Each(ctx, func(b record.Batch) error {
			record.Keep(b.Objects)
			for _, o := range b.Objects {
				if !yield(o, nil) {
					return errLeft
				}
			}
			if seen != nil {
				seen(record.PageAt(sent, b.Objects))
			}
			sent += int64(len(b.Objects))
			return nil
		})
		if err != nil && !errors.Is(err, errLeft) {
			yield(record.Object{}, err)
		}
	}
}
