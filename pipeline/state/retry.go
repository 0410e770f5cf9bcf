package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// Again implements [flow.Stream].
func (c *comparison) Again(objects []record.Object) {
	for i := range objects {
		c.retries.add(objects[i].Bucket, c.keyOf(&objects[i]))
	}
}

// retries holds any number of objects in a fixed amount of memory.
type retries struct {
	mu     sync.Mutex
	batch  []record.Object
	sorter sorted.Sorter
	some   bool
	err    error
}

var errRoundOver = errors.New("the round is over")

func (r *retries) add(bucket, key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return
	}
	r.some, r.batch = true, append(r.batch, record.Object{Bucket: strings.Clone(bucket), Key: strings.Clone(key)})
	if len(r.batch) == pageObjects {
		r.flush()
	}
}

func (r *retries) flush() {
	r.err = cmp.Or(r.err, r.sorter.Add(context.Background(), r.batch))
	r.batch = r.batch[:0]
}

// finish leaves the sorter to the caller, and reports whether it holds anything.
func (r *retries) finish() (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flush()
	err := r.err
	r.err = errRoundOver
	return r.some, err
}

func (r *retries) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = errRoundOver
	r.sorter.Close()
}

// A cursor steps through the distinct paths of a sorter. It starts before the first.
type cursor struct {
	path  []byte
	ended bool

	pull    func() ([]record.Object, error, bool)
	stop    func()
	objects []record.Object
	spare   []byte
}

var errStopped = errors.New("the cursor is stopped")

// newCursor returns a cursor, which must be stopped.
func newCursor(ctx context.Context, sorter *sorted.Sorter) *cursor {
	c := &cursor{}
	c.pull, c.stop = iter.Pull2(func(yield func([]record.Object, error) bool) {
		err := sorter.Each(ctx, func(objects []record.Object) error {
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
		c.spare, c.objects = paths{}.appendPath(c.spare[:0], &c.objects[0]), c.objects[1:]
		if !bytes.Equal(c.spare, c.path) {
			c.path, c.spare = c.spare, c.path
			return nil
		}
	}
}
