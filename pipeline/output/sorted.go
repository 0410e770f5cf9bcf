package output

import (
	"context"
	"errors"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/drain"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// SortOptions adjusts Sorted.
type SortOptions struct {
	// TempDir takes what does not fit in memory, about 80 bytes an object. Empty means the
	// system's temporary folder.
	TempDir string
	// Limit keeps only the first objects of the sorted list. Zero means all. Memory then
	// follows Limit, and what cannot be among the first is dropped as it comes.
	Limit int64
	// By is what to sort by; ties go by URI, and a key's versions newest first. Empty means ByURI.
	By SortField
	// Reverse turns the whole list round.
	Reverse bool
}

// A SortField is what objects can be sorted by.
type SortField string

// The fields, each with what comes first.
const (
	ByURI      SortField = "uri"      // the least in byte order
	ByModified SortField = "modified" // the oldest
	BySize     SortField = "size"     // the smallest
)

func (o SortOptions) order() (sorted.Order, error) {
	order := sorted.Order{Reverse: o.Reverse}
	switch o.By {
	case "", ByURI:
	case ByModified:
		order.By = sorted.ByModified
	case BySize:
		order.By = sorted.BySize
	default:
		return order, refusal.Errorf("cannot sort by %q: give uri, modified or size", o.By)
	}
	return order, nil
}

var errEnough = errors.New("the limit is reached")

// Sorted returns the objects of source in order, by default the byte order of their URIs, in a
// fixed amount of memory. The first page comes when source has ended. If it ends with a
// [lister.IncompleteError], what it did list comes in order, and then that error.
func Sorted(source pipeline.Source, opts SortOptions) pipeline.Source {
	return func(ctx context.Context, pages chan<- pipeline.Page) error {
		defer close(pages)
		order, err := opts.order()
		if err != nil {
			return err
		}
		sorter := sorted.Sorter{Dir: opts.TempDir, Order: order, Limit: max(opts.Limit, 0)}
		defer sorter.Close()
		listErr := drain.Each(ctx, source, func(page pipeline.Page) error {
			defer page.Release()
			return sorter.Add(ctx, page.Objects)
		})
		if listErr != nil && !errors.As(listErr, new(*lister.IncompleteError)) {
			return listErr
		}
		var sent int64
		err = sorter.Each(ctx, func(objects []pipeline.Object) error {
			if opts.Limit > 0 {
				objects = objects[:min(int64(len(objects)), opts.Limit-sent)]
			}
			if err := drain.Send(ctx, pages, pipeline.Page{Objects: objects}); err != nil {
				return err
			}
			if sent += int64(len(objects)); sent == opts.Limit {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
		return listErr
	}
}
