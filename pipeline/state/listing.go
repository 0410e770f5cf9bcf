package state

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// A listing is what a round's scan found, on its way into byte order. It keeps nothing of a page.
type listing struct {
	selected sorted.Sorter
	pruned   sorted.Sorter // objects that exist, and fail the filter
	own      []pipeline.Object
	complete bool
}

// newListing returns one that leaves out the job's own files.
func newListing(tempDir string, own []pipeline.Object) *listing {
	return &listing{selected: sorted.Sorter{Dir: tempDir}, pruned: sorted.Sorter{Dir: tempDir}, own: own}
}

func (l *listing) add(ctx context.Context, page pipeline.Page) error {
	defer page.Release()
	objects := page.Objects
	if len(l.own) > 0 {
		objects = slices.DeleteFunc(objects, func(o pipeline.Object) bool { return l.isOwn(o.Bucket, o.Key) })
	}
	if err := l.selected.Add(ctx, objects); err != nil {
		return err
	}
	return l.pruned.Add(ctx, page.Pruned)
}

func (l *listing) isOwn(bucket, key string) bool {
	for i := range l.own {
		if l.own[i].Key == key && l.own[i].Bucket == bucket {
			return true
		}
	}
	return false
}

func (l *listing) close() {
	l.selected.Close()
	l.pruned.Close()
}

// A cursor steps through the distinct paths of a sorter. It starts before the first.
type cursor struct {
	path  []byte
	ended bool

	pull    func() ([]pipeline.Object, error, bool)
	stop    func()
	objects []pipeline.Object
	spare   []byte
}

var errStopped = errors.New("the cursor is stopped")

// newCursor returns a cursor, which must be stopped.
func newCursor(ctx context.Context, sorter *sorted.Sorter) *cursor {
	c := &cursor{}
	c.pull, c.stop = iter.Pull2(func(yield func([]pipeline.Object, error) bool) {
		err := sorter.Each(ctx, func(objects []pipeline.Object) error {
			if !yield(objects, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	})
	return c
}

func (c *cursor) next() (err error) {
	for {
		for len(c.objects) == 0 {
			var more bool
			if c.objects, err, more = c.pull(); err != nil || !more {
				c.ended = true
				return err
			}
		}
		c.spare, c.objects = appendPath(c.spare[:0], &c.objects[0]), c.objects[1:]
		if !bytes.Equal(c.spare, c.path) {
			c.path, c.spare = c.spare, c.path
			return nil
		}
	}
}

// seek moves to the first path that is not before path, and reports whether it is path.
func (c *cursor) seek(path []byte) (found bool, err error) {
	for err == nil && !c.ended && bytes.Compare(c.path, path) < 0 {
		err = c.next()
	}
	return !c.ended && bytes.Equal(c.path, path), err
}
