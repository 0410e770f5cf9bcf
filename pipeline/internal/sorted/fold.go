package sorted

import (
	"context"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// EachOnce is [Sorter.Each] in byte order, with the repeats of an address folded into one: the
// newest, or else the last to have been added. It calls dropped, unless that is nil, with the others.
func (s *Sorter) EachOnce(ctx context.Context, emit func([]record.Object) error, dropped func(*record.Object)) error {
	// fold leaves in later the one that counts.
	fold := func(earlier, later *record.Object) {
		if order := earlier.Modified.Compare(later.Modified); order > 0 || order == 0 && later.Change == record.Outside {
			*earlier, *later = *later, *earlier
		}
		if dropped != nil {
			dropped(earlier)
		}
	}
	var held []record.Object // until it is known whether the next page repeats its last
	flush := func() error {
		if len(held) == 0 {
			return nil
		}
		return emit(held)
	}
	err := s.Each(ctx, func(objects []record.Object) error {
		if last := len(held) - 1; last >= 0 && same(&held[last], &objects[0]) {
			fold(&held[last], &objects[0])
			held = held[:last]
		}
		n := 0
		for i := range objects {
			if i+1 < len(objects) && same(&objects[i], &objects[i+1]) {
				fold(&objects[i], &objects[i+1])
				continue
			}
			if n != i {
				objects[n] = objects[i]
			}
			n++
		}
		err := flush()
		held = objects[:n]
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

func same(a, b *record.Object) bool {
	return a.Key == b.Key && a.Bucket == b.Bucket && (a.Version == nil || b.Version == nil || a.Version.ID == b.Version.ID || a.Version.Newer == record.Unranked)
}
