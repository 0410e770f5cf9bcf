package diff

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// withB opens side B at the time of A, and commits it if use returns nil.
func (c *Comparison) withB(ctx context.Context, a *flow.Pass, terms record.Terms, checkpointPath string, use func(b *flow.Pass) error) error {
	steps := []flow.Step{c.order()}
	if checkpointPath != "" {
		steps = slices.Insert(steps, 0, checkpoint.Step(checkpointPath))
	}
	chain, err := c.sides[1].scan.Join(terms, steps...)
	if err != nil {
		return err
	}
	b, err := chain.Open(ctx, a.Question().Now)
	if err != nil {
		return c.sides[1].failure(err)
	}
	defer b.Close()
	if err := use(b); err != nil {
		return err
	}
	return b.Commit(ctx)
}

// run lists both sides at once, and calls give on the caller's goroutine.
func (c *Comparison) run(ctx context.Context, passA, passB *flow.Pass, give func(Difference) error) error {
	c.record(Summary{})
	ctx, stop := context.WithCancel(ctx)
	g, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		_ = g.Wait() // returned below, or else it would only say that it was stopped
	}()
	a, b := &cursor{side: c.sides[0], batches: make(chan record.Batch)}, &cursor{side: c.sides[1], batches: make(chan record.Batch)}
	g.Go(func() error { return a.fill(ctx, passA) })
	g.Go(func() error { return b.fill(ctx, passB) })
	if err := c.merge(ctx, a, b, give); err != nil && ctx.Err() == nil {
		return err
	} else if err := cmp.Or(g.Wait(), err, errors.Join(a.gap, b.gap)); err != nil || c.Summary() != (Summary{}) {
		return err
	}
	doubt := "both sides are empty, so nothing was compared: " + passA.WhyEmpty()
	c.record(Summary{}, doubt)
	return passA.Question().Refuse(doubt)
}

func (c *Comparison) record(s Summary, warnings ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.summary, c.warnings = s, warnings
}

// merge walks both sides in step. Unless they are complete, a path that one lacks proves nothing.
func (c *Comparison) merge(ctx context.Context, a, b *cursor, give func(Difference) error) (err error) {
	var sum Summary
	defer func() { c.record(sum) }()
	var x, y *pipeline.Object
	for d := (Difference{A: new(pipeline.Object), B: new(pipeline.Object)}); ; {
		if d.A != nil {
			x, err = a.next(ctx)
		}
		if d.B != nil && err == nil {
			y, err = b.next(ctx)
		}
		if err != nil || x == nil && y == nil {
			return err
		}
		var count *int64
		switch order := comparePaths(a, x, b, y); {
		case order < 0:
			d, count = Difference{a.show(x), Missing, x, nil}, &sum.Missing
		case order > 0:
			d, count = Difference{b.show(y), Extra, nil, y}, &sum.Extra
		case x.Size != y.Size:
			d, count = Difference{a.show(x), Different, x, y}, &sum.Different
		case !c.options.SizeOnly && (x.ETag == "" || x.ETag != y.ETag):
			d, count = Difference{a.show(x), Unknown, x, y}, &sum.Unknown
		default:
			d, count = Difference{A: x, B: y}, &sum.Same
		}
		if (a.partial || b.partial) && (d.A == nil || d.B == nil) {
			continue
		}
		*count++
		if only := c.options.Only; d.Change != "" && (len(only) == 0 || slices.Contains(only, d.Change)) {
			if err := give(d); err != nil {
				return err
			}
		}
	}
}

// comparePaths puts the end of a side, which is nil, after every path.
func comparePaths(a *cursor, x *pipeline.Object, b *cursor, y *pipeline.Object) int {
	switch {
	case x == nil:
		return 1
	case y == nil:
		return -1
	}
	p, q := a.pathOf(x), b.pathOf(y)
	return cmp.Or(cmp.Compare(p.first, q.first), strings.Compare(p.rest, q.rest))
}
