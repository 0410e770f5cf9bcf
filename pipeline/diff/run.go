package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/drain"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

func (c *Comparison) run(ctx context.Context, give func(Difference) error) error {
	c.record(Summary{})
	var sorters [2]sorted.Sorter
	var gaps [2]error // of the sides that kept going
	g, listing := errgroup.WithContext(ctx)
	for i, s := range c.sides {
		sorters[i].Dir = c.options.TempDir
		defer sorters[i].Close()
		g.Go(func() error {
			err := drain.Each(listing, s.scan.Run, func(page pipeline.Page) error {
				defer page.Release()
				return sorters[i].Add(listing, page.Objects)
			})
			switch {
			case err == nil:
			case c.options.Scan.Effort.KeepGoing && errors.As(err, new(*lister.IncompleteError)):
				gaps[i] = s.failure(err)
			default:
				return s.failure(err)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	incomplete := errors.Join(gaps[:]...)
	if a, b := c.Scans(); incomplete == nil && a.Stats().Objects+b.Stats().Objects == 0 {
		if err := a.Warn(fmt.Sprintf("both sides are empty, so nothing was compared: %s", a.WhyEmpty())); err != nil {
			return err
		}
	}

	a, b := newCursor(ctx, &sorters[0], c.sides[0].prefix), newCursor(ctx, &sorters[1], c.sides[1].prefix)
	defer a.stop()
	defer b.stop()
	if err := c.merge(a, b, incomplete == nil, give); err != nil {
		return err
	}
	return incomplete
}

func (c *Comparison) record(s Summary) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.summary = s
}

// merge walks both sides in step. Unless they are complete, a path that one lacks proves nothing.
func (c *Comparison) merge(a, b *cursor, complete bool, give func(Difference) error) error {
	var sum Summary
	defer func() { c.record(sum) }()
	for x, y := a.next(), b.next(); ; {
		if a.err != nil || b.err != nil || x == nil && y == nil {
			return cmp.Or(a.err, b.err)
		}
		var d Difference
		var count *int64
		switch order := comparePaths(a, x, b, y); {
		case order < 0:
			d, count = Difference{a.path(x), Missing, x, nil}, &sum.Missing
		case order > 0:
			d, count = Difference{b.path(y), Extra, nil, y}, &sum.Extra
		case x.Size != y.Size:
			d, count = Difference{a.path(x), Different, x, y}, &sum.Different
		case !c.options.SizeOnly && (x.ETag == "" || x.ETag != y.ETag):
			d, count = Difference{a.path(x), Unknown, x, y}, &sum.Unknown
		default:
			d, count = Difference{A: x, B: y}, &sum.Same
		}
		if complete || d.A != nil && d.B != nil {
			*count++
			if only := c.options.Only; d.Change != "" && (len(only) == 0 || slices.Contains(only, d.Change)) {
				if err := give(d); err != nil {
					return err
				}
			}
		}
		if d.A != nil {
			x = a.next()
		}
		if d.B != nil {
			y = b.next()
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
	return strings.Compare(a.path(x), b.path(y))
}

// A cursor gives the sorted objects of a side one by one.
type cursor struct {
	prefix  string
	pull    func() ([]pipeline.Object, bool)
	stop    func()
	objects []pipeline.Object
	err     error
}

func newCursor(ctx context.Context, sorter *sorted.Sorter, prefix string) *cursor {
	c := &cursor{prefix: prefix}
	c.pull, c.stop = iter.Pull(func(yield func([]pipeline.Object) bool) {
		c.err = sorter.Each(ctx, func(objects []pipeline.Object) error {
			if !yield(objects) {
				return errLeft
			}
			return ctx.Err()
		})
	})
	return c
}

func (c *cursor) path(o *pipeline.Object) string { return o.Key[len(c.prefix):] }

// next returns nil at the end, and after an error. Of a key that a saved listing has more than
// once, as one that has been appended to does, it returns the newest.
func (c *cursor) next() (newest *pipeline.Object) {
	for more := true; more; {
		if len(c.objects) == 0 {
			c.objects, more = c.pull()
			continue
		}
		o := &c.objects[0]
		if newest != nil && o.Key != newest.Key {
			break
		}
		if c.objects = c.objects[1:]; newest == nil || o.Modified.After(newest.Modified) {
			newest = o
		}
	}
	return newest
}
