package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

// A Delivery says what a job makes of the differences.
type Delivery struct {
	Target output.Target
	// Format is that of the differences, unless List is set.
	Format Format
	// List makes them a list to act on: of A's objects, to be copied, or if Options.Only is Extra alone,
	// of B's. Any other Only that has Extra, or an empty one, is refused.
	List output.Format
	// Checkpoint, if set, names that of side A. B's has ".b" added.
	Checkpoint string
}

// Job returns the comparison as a job, to be given any Reads and Around, and run.
func (c *Comparison) Job(d Delivery) job.Job {
	return job.Job{Scan: (*pipeline.Scan)(c.sides[0].scan), Checkpoint: d.Checkpoint, Sort: &output.SortOptions{TempDir: c.options.TempDir}, Sink: sink{c, d}}
}

// A sink takes side A, and brings side B to it.
type sink struct {
	*Comparison
	Delivery
}

func (s sink) checkpointB() string {
	if s.Checkpoint == "" {
		return ""
	}
	return s.Checkpoint + ".b"
}

func (s sink) Terms() record.Terms {
	terms := s.Target.Sink(result{sink: s}).Terms()
	terms.Reads = s.sides[1].scan.Reads()
	if s.Checkpoint != "" {
		for _, f := range checkpoint.Step(s.checkpointB()).Terms().Writes {
			terms.Writes = append(terms.Writes, record.File{Role: f.Role + " of side B", Name: f.Name})
		}
	}
	return terms
}

func (s sink) Take(ctx context.Context, a *flow.Pass) error {
	r := result{sink: s}
	terms := r.termsOf(1)
	terms.Asks.Omit = a.Own
	return s.withB(ctx, a, terms, s.checkpointB(), func(b *flow.Pass) error {
		r.b = b
		return s.Target.Sink(r).Take(ctx, a)
	})
}

type result struct {
	sink sink
	b    *flow.Pass
}

func (r result) Terms() record.Terms { return r.termsOf(0) }

func (r result) termsOf(side int) record.Terms {
	s, terms := r.sink, r.sink.terms()
	switch only := s.options.Only; {
	case s.List == nil && !slices.Contains([]Format{Text, JSONL, CSV}, s.Format):
		terms.Faults = []error{fmt.Errorf("%q is not a format of differences: give text, jsonl or csv", s.Format)}
	case s.List == nil && s.Format != Text:
		terms.Asks.Fields = pipeline.AllFields
	case s.List == nil:
	case len(only) == 0 || slices.Contains(only, Extra) && slices.ContainsFunc(only, func(c Change) bool { return c != Extra }):
		terms.Faults = []error{errors.New("a list of objects is of one side: ask only for some of A's, as with --only missing,different, or only for extra, which are B's")}
	default:
		terms.Asks.Fields = s.List.Columns().Shows
		if listed := slices.Contains(only, Extra) == (side == 1); listed || !s.sides[side].past() { // else its versions are in no list
			return s.withList(terms)
		}
	}
	return terms
}

// withList adds what the list's format cannot take.
func (s sink) withList(own record.Terms) record.Terms {
	terms := output.TermsOf(s.List, s.Target.Path)
	terms.Who, terms.Needs, terms.Asks, terms.Faults = own.Who, own.Needs, own.Asks, append(terms.Faults, own.Faults...)
	for _, trait := range slices.Sorted(maps.Keys(own.Not)) {
		terms = terms.Refusing(trait, own.Not[trait])
	}
	if _, deletes := s.List.(output.S3Delete); deletes {
		terms = terms.Refusing(record.Past, "these are the versions to restore, and s3delete would remove them for good: give --format s3batch to copy them, or --only extra")
	}
	return terms
}

func (r result) Write(ctx context.Context, a *flow.Pass, dst *output.Destination) (some bool, _ error) {
	run := func(give func(Difference) error) error {
		return r.sink.run(ctx, a, r.b, r.sink.List != nil, func(d Difference) error {
			some = true
			return give(d)
		})
	}
	var err error
	if r.sink.List != nil {
		of := a
		if slices.Contains(r.sink.options.Only, Extra) {
			of = r.b
		}
		encoder := r.sink.List.NewEncoder(dst, of.Schema())
		record.Label(encoder, record.Coverage{Only: "the differences between two sides"})
		err = writeList(encoder, run)
	} else {
		err = write(dst, r.sink.Format, run)
	}
	return some, err
}

// pageSize is how many objects of a list are written at once.
const pageSize = 1000

func writeList(encoder output.Encoder, run func(func(Difference) error) error) error {
	var objects []pipeline.Object
	flush := func() error {
		page := objects
		objects = objects[:0]
		return encoder.Encode(page)
	}
	err := run(func(d Difference) error {
		if objects = append(objects, *cmp.Or(d.A, d.B)); len(objects) == pageSize {
			return flush()
		}
		return nil
	})
	if err := cmp.Or(flush(), err); err != nil {
		return err
	}
	return encoder.Close()
}
