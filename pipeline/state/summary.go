package state

import (
	"cmp"
	"context"
	"io/fs"
	"iter"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Summary is what a state holds. A zero time is one that it does not have. It must be closed.
type Summary struct {
	Resources []string `json:"resources"`
	// Loaded counts the objects that the consumer has. The others are to come for the first time, to come
	// again, and not to come.
	Loaded   int64 `json:"loaded"`
	Waiting  int64 `json:"waiting"`
	Failed   int64 `json:"failed"`
	SetAside int64 `json:"set_aside"`
	// Begun is the time of the first run, and Listed that of the last listing that changed anything. Up to
	// Seen it has seen everything, and before Horizon a lookback has forgotten.
	Begun   time.Time `json:"begun,omitzero"`
	Listed  time.Time `json:"listed,omitzero"`
	Seen    time.Time `json:"seen,omitzero"`
	Horizon time.Time `json:"horizon,omitzero"`

	stored *stored
}

// Show reads the state at path, and takes no lock. The client is for an s3:// address.
func Show(ctx context.Context, path string, client *s3.Client, effort lister.Options) (*Summary, error) {
	s, err := load(ctx, blob.New(client, effort), path, "", time.Now())
	if err != nil {
		return nil, err
	} else if !s.exists() {
		return nil, kind.Refuse(path, fs.ErrNotExist)
	}
	var t tally
	if err := s.each(func(e *entry) error { t.add(e); return nil }); err != nil {
		s.close()
		return nil, kind.Refuse(path, err)
	}
	resources := []string{s.Resource}
	if s.Asked != nil {
		resources = slices.Concat(s.Asked.Dataset.Resources, s.Asked.Dataset.Keys)
	}
	return &Summary{resources, t.loaded, t.waiting, t.failed, t.aside, s.Begun, s.Listed, s.Seen, s.Horizon, s}, nil
}

// Failures yields the objects that have failed, those that are set aside too, in byte order.
func (s *Summary) Failures() iter.Seq2[pipeline.Failure, error] {
	return func(yield func(pipeline.Failure, error) bool) {
		in := s.stored.reader()
		err := in.next()
		for ; err == nil && !in.ended; err = cmp.Or(err, in.next()) {
			if in.attempts > 0 && !yield(pipeline.Failure{URI: paths{s.stored.ByVersion}.objectAt(in.path).URI(), Attempts: in.attempts, SetAside: in.aside}, nil) {
				return
			}
		}
		if err != nil {
			yield(pipeline.Failure{}, err)
		}
	}
}

// Close gives back the copy of the state.
func (s *Summary) Close() { s.stored.close() }

// A tally counts entries.
type tally struct{ loaded, waiting, failed, aside int64 }

func (t *tally) add(e *entry) {
	switch {
	case e.due == 0:
		t.loaded++
	case e.aside:
		t.aside++
	case e.attempts > 0:
		t.failed++
	default:
		t.waiting++
	}
}

func (t *tally) fill(c *record.Changes) {
	c.Remembered, c.Waiting, c.SetAside = t.loaded, t.waiting+t.failed, t.aside
}
