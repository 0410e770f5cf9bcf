package flow

import (
	"context"
	"fmt"
	"iter"

	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// Batches says that the objects are loaded and committed so many at a time. As a step it comes before
// those that mind, and [Batches.Of] does the work.
type Batches int

// Terms implements [Step].
func (n Batches) Terms() record.Terms {
	terms := record.Terms{Adds: record.Batched}
	if n < 0 {
		terms.Faults = []error{fmt.Errorf("a batch of %d is negative: give a count such as 1000", n)}
	}
	return terms
}

// Open implements [Step].
func (Batches) Open(ctx context.Context, in Input, d record.Demand) (Stream, error) {
	return in.Open(ctx, d)
}

// Of returns a sink that gives each batch to sink as a list of its own, and then has the pass advance.
// The versions of a key stay together.
func (n Batches) Of(sink Sink) Sink { return batcher{sink, int(n)} }

type batcher struct {
	Sink
	size int
}

func (b batcher) Take(ctx context.Context, pass *Pass) error {
	p := &portion{Stream: pass, size: b.size}
	var stop func()
	p.pull, stop = iter.Pull(func(yield func([]record.Object) bool) {
		p.err = pass.Each(ctx, func(b record.Batch) error {
			if b.Partial || len(b.Objects) == 0 || yield(b.Objects) { // nothing of a listing that has failed can be committed
				return nil
			}
			return errLeft
		})
	})
	defer stop()
	for {
		if err := b.Sink.Take(ctx, &Pass{Stream: p, Traits: pass.Traits, Files: pass.Files}); err != nil || len(p.ahead) == 0 {
			return err
		}
		if err := pass.Advance(ctx, p.last); err != nil {
			return err
		}
	}
}

// A portion is a stream each run of which gives the next batch.
type portion struct {
	Stream
	size  int
	pull  func() ([]record.Object, bool)
	err   error           // once pull has ended
	ahead []record.Object // pulled and not given; empty after a run only if it was the last
	last  record.Object   // the bucket and key that were last given
}

func (p *portion) Each(_ context.Context, take func(record.Batch) error) error {
	for left := p.size; ; {
		if len(p.ahead) == 0 {
			var more bool
			if p.ahead, more = p.pull(); !more {
				return p.err
			}
		}
		n := 0
		for ; n < len(p.ahead) && (n < left || sorted.Compare(&p.ahead[n], &p.last) == 0); n++ {
			p.last = record.Object{Bucket: p.ahead[n].Bucket, Key: p.ahead[n].Key}
		}
		if n == 0 {
			return nil
		}
		objects := p.ahead[:n:n]
		p.ahead, left = p.ahead[n:], left-n
		if err := take(record.Batch{Objects: objects}); err != nil {
			return err
		}
	}
}
