package sorted

import (
	"context"
	"errors"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

var errEnough = errors.New("the limit is reached")

// contenders returns the objects that can still be among the first Limit.
func (s *Sorter) contenders(objects []record.Object) []record.Object {
	if s.cutoff == nil {
		return objects
	}
	var kept []record.Object
	var at position
	for i := range objects {
		o := &objects[i]
		at = position{s.rank(o), append(append(append(at.path[:0], o.Bucket...), '/'), o.Key...), newer(o)}
		if s.compare(&at, s.cutoff) <= 0 {
			kept = append(kept, *o)
		}
	}
	return kept
}

// trim drops the held blocks that lie past Limit, once they are about half of all.
func (s *Sorter) trim(ctx context.Context) error {
	if s.Limit == 0 || s.count/2-blockObjects < s.Limit {
		return nil
	}
	err := merge(ctx, s.Order, s.takeHeld(), func(sorted span) error {
		if s.hold(sorted); s.count < s.Limit {
			return nil
		}
		last := sorted.last.clone()
		s.cutoff = &last
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
