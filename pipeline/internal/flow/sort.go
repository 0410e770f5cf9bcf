package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// Sort is the step that puts objects in order, in a fixed amount of memory. The zero Sort is by
// address, and gives a key that comes more than once as its newest record.
type Sort struct {
	sorted.Order
	Needs   record.Fields // by the Order
	TempDir string
	Fault   error // in the settings that it was made from
}

func (s Sort) byAddress() bool { return s.By == nil && !s.Reverse }

// Terms implements [Step].
func (s Sort) Terms() record.Terms {
	if s.byAddress() {
		return record.Terms{Faults: []error{s.Fault}, Adds: record.Sorted, Ends: record.Repeats}
	}
	terms := record.Terms{Who: "the order", Faults: []error{s.Fault}, Needs: s.Needs, Ends: record.Sorted}
	terms = terms.Refusing(record.Batched, "--batch commits the objects in byte order: leave out --sort-by and --reverse, or take so many a run with --limit")
	if s.By != nil {
		terms.Not = map[record.Trait]string{record.Folders: "folders have no size or time to sort by: for the largest, add them up with du"}
	}
	return terms
}

// Checking returns each, which then fails at an object that has no place in the order, for want of a time.
func (s Sort) Checking(each Run) Run {
	if s.Needs&record.FieldModified == 0 {
		return each
	}
	return func(ctx context.Context, take func(record.Batch) error) error {
		return each(ctx, func(b record.Batch) error {
			for i := range b.Objects {
				if o := &b.Objects[i]; o.Modified.IsZero() && o.Change < record.Deleted {
					return &record.DoubtError{Why: fmt.Sprintf("the listing has no time for %q, so it cannot be sorted by that: to leave out such objects, add --where '_file.modified IS NOT NULL'", o.URI())}
				}
			}
			return take(b)
		})
	}
}

// A Run is the Each of a [Stream].
type Run = func(context.Context, func(record.Batch) error) error

// Open implements [Step].
func (s Sort) Open(ctx context.Context, in Input, d record.Demand) (Stream, error) {
	if s.byAddress() && in.Has(record.Sorted) {
		return in.Open(ctx, d)
	}
	sorting := &sorting{order: s, sorter: sorted.Sorter{Dir: cmp.Or(s.TempDir, d.TempDir), Order: s.Order, Limit: d.Limit}, outside: d.Outside}
	if in.Has(record.Repeats) { // a key's newest record counts, even if the filter drops it
		d.Outside, d.Fields = true, d.Fields|record.FieldModified
	}
	if sorting.folds = d.Outside; sorting.folds {
		sorting.sorter.Limit = 0
	}
	d.Limit, d.Receiver = 0, nil
	var err error
	if sorting.Stream, err = in.Open(ctx, d); err != nil {
		return nil, err
	}
	return sorting, nil
}

type sorting struct {
	Stream
	order          Sort
	sorter         sorted.Sorter
	folds, outside bool

	mu      sync.Mutex
	repeats record.Sum
}

func (s *sorting) Each(ctx context.Context, take func(record.Batch) error) error {
	var fold func(*record.Object)
	if s.folds {
		fold = s.drop
	}
	return Sorting(ctx, &s.sorter, fold, s.order.Checking(s.Stream.Each), func(b record.Batch) error {
		if s.folds && !s.outside {
			b.Objects = slices.DeleteFunc(b.Objects, func(o record.Object) bool { return o.Change == record.Outside })
		}
		return take(b)
	})
}

func (s *sorting) drop(o *record.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repeats = record.Plus(s.repeats, record.SumOf([]record.Object{*o}))
}

func (s *sorting) Report() record.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.Stream.Report()
	report.Sum, report.Duplicates = record.Minus(report.Sum, s.repeats), report.Duplicates+s.repeats.Objects
	return report
}

func (s *sorting) WhyEmpty() string {
	if why := s.Stream.WhyEmpty(); why != "" || s.Report().Objects > 0 {
		return why
	}
	return "the filter passes only records that a newer one of the same key replaces"
}

// Sorting passes all that each gives through a sorter, which it closes. With a fold, it is by
// [sorted.Sorter.EachOnce]. If each ends with a [lister.IncompleteError], what it did give comes in
// order, and then that error.
func Sorting(ctx context.Context, sorter *sorted.Sorter, fold func(*record.Object), each Run, take func(record.Batch) error) error {
	defer sorter.Close()
	listErr := each(ctx, func(b record.Batch) error {
		if b.Uploads {
			return take(b)
		}
		return sorter.Add(ctx, b.Objects)
	})
	if listErr != nil && !errors.As(listErr, new(*lister.IncompleteError)) {
		return listErr
	}
	err := Drain(ctx, func(ctx context.Context, pages chan<- []record.Object) error { // decodes beside the consumer
		defer close(pages)
		send := func(objects []record.Object) error { return Send(ctx, pages, objects) }
		if fold != nil {
			return sorter.EachOnce(ctx, send, fold)
		}
		return sorter.Each(ctx, send)
	}, func(objects []record.Object) error {
		return take(record.Batch{Objects: objects, Partial: listErr != nil})
	})
	if err == nil || errors.Is(err, Enough) {
		return cmp.Or(listErr, err)
	}
	return err
}
