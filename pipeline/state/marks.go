package state

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// Again implements [flow.Stream].
func (c *comparison) Again(objects []record.Object) {
	for i := range objects {
		c.marks.add(objects[i].Bucket, c.keyOf(&objects[i]), 0)
	}
}

// Fail implements [flow.Stream].
func (c *comparison) Fail(o record.Object, _ error) { c.marks.add(o.Bucket, c.keyOf(&o), 1) }

// marks holds the objects that the consumer has not loaded, any number in a fixed amount of memory.
type marks struct {
	mu     sync.Mutex
	batch  []record.Object // with the attempts for a time, so that a failure is the record that counts
	sorter sorted.Sorter
	err    error
}

var errRoundOver = errors.New("the round is over")

func (m *marks) add(bucket, key string, attempts int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err != nil {
		return
	}
	if m.batch = append(m.batch, record.Object{Bucket: strings.Clone(bucket), Key: strings.Clone(key), Modified: time.Unix(attempts, 0)}); len(m.batch) == pageObjects {
		m.flush()
	}
}

func (m *marks) flush() {
	m.err = cmp.Or(m.err, m.sorter.Add(context.Background(), m.batch))
	m.batch = m.batch[:0]
}

// drain gives those so far in order, each once, and forgets them.
func (m *marks) drain(ctx context.Context, take func(*entry) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.sorter.Close()
	if m.flush(); m.err != nil {
		return m.err
	}
	mark := entry{status: status{due: record.Added}}
	return m.sorter.EachOnce(ctx, func(objects []record.Object) (err error) {
		for i := 0; err == nil && i < len(objects); i++ {
			mark.path, mark.attempts = paths{}.appendPath(mark.path[:0], &objects[i]), int(objects[i].Modified.Unix())
			err = take(&mark)
		}
		return err
	}, nil)
}

func (m *marks) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = errRoundOver
	m.sorter.Close()
}
