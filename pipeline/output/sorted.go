package output

import (
	"context"
	"errors"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// SortOptions adjusts Sorted.
type SortOptions struct {
	// TempDir takes what does not fit in memory, about 80 bytes an object. Empty means the
	// system's temporary folder.
	TempDir string
	// Limit has [Sorted] keep only the first objects. Zero means all. Memory then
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

// SortStep is the order as a step of a job.
func SortStep(opts SortOptions) pipeline.Step {
	s := opts.step()
	if opts.Limit != 0 {
		s.Fault = errors.New("the limit of a job is that of its scan: set pipeline.Options.Limit")
	}
	return s
}

func (o SortOptions) step() flow.Sort {
	s := flow.Sort{Order: sorted.Order{Reverse: o.Reverse}, TempDir: o.TempDir}
	switch o.By {
	case "", ByURI:
	case ByModified:
		s.By, s.Needs = sorted.ByModified, pipeline.FieldModified
	case BySize:
		s.By, s.Needs = sorted.BySize, pipeline.FieldSize
	default:
		s.Fault = refusal.Errorf("cannot sort by %q: give uri, modified or size", o.By)
	}
	return s
}

// Sorted returns the objects of source in order, by default the byte order of their URIs, in a
// fixed amount of memory. The first page comes when source has ended. If it ends with a
// [lister.IncompleteError], what it did list comes in order, and then that error.
func Sorted(source pipeline.Source, opts SortOptions) pipeline.Source {
	return func(ctx context.Context, pages chan<- pipeline.Page) error {
		defer close(pages)
		order, sent := opts.step(), int64(0)
		if order.Fault != nil {
			return order.Fault
		}
		each := func(ctx context.Context, take func(record.Batch) error) error {
			return flow.Drain(ctx, source, func(page pipeline.Page) error { return take(record.Batch{Objects: page.Objects}) })
		}
		err := flow.Sorting(ctx, &sorted.Sorter{Dir: opts.TempDir, Order: order.Order, Limit: max(opts.Limit, 0)}, nil, order.Checking(each), func(b record.Batch) error {
			if opts.Limit > 0 {
				b.Objects = b.Objects[:min(int64(len(b.Objects)), opts.Limit-sent)]
			}
			sent += int64(len(b.Objects))
			if err := flow.Send(ctx, pages, pipeline.Page{Objects: b.Objects}); err != nil || sent != opts.Limit {
				return err
			}
			return flow.Enough
		})
		if errors.Is(err, flow.Enough) {
			return nil
		}
		return err
	}
}
