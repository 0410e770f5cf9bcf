package checkpoint_test

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
)

// A stream that is broken off passes its limit by just as many as it would repeat without one.
func TestALimitCountsWhatEarlierRunsGave(t *testing.T) {
	const limit, beforeBreak = 200, 150
	const every = 4*latency + latency/7 + 1 // never at the moment of a reply
	given := func(t *testing.T, limit int64) (total int) {
		path, errBreak := filepath.Join(t.TempDir(), "c"), errors.New("broken off")
		for _, want := range []error{errBreak, nil} {
			scan := newScan(t, serve(fakes3.Faults{}), pipeline.Options{Limit: limit, Effort: lister.Options{Concurrency: 1, PositionEvery: every}})
			_, err := attempt(t.Context(), t, path, scan, checkpoint.Options{Acknowledge: true}, func(c *checkpoint.Checkpoint, page pipeline.Page) error {
				if total += len(page.Objects); want != nil && total >= beforeBreak {
					return want
				}
				c.Ack(page)
				return nil
			})
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		return total
	}
	synctest.Test(t, func(t *testing.T) {
		repeats := given(t, 0) - len(unbroken(t, newScan(t, serve(fakes3.Faults{}), pipeline.Options{})))
		if over := given(t, limit) - limit; over < 0 || over > repeats || repeats >= beforeBreak {
			t.Errorf("%d are past the limit, and %d repeated without one", over, repeats)
		}
	})
}
