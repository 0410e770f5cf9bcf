package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	terms := s.termsOf(1)
	terms.Asks.Omit = a.Own
	return s.withB(ctx, a, terms, s.checkpointB(), func(b *flow.Pass) error {
		return s.Target.Sink(result{s, b}).Take(ctx, a)
	})
}

// listed returns the side whose objects a List has.
func (s sink) listed() int {
	if slices.Contains(s.options.Only, Extra) {
		return 1
	}
	return 0
}

func (s sink) termsOf(side int) record.Terms {
	var list record.Terms
	var fields pipeline.Fields
	switch only := s.options.Only; {
	case s.List == nil && s.Format == Text:
	case s.List == nil && (s.Format == JSONL || s.Format == CSV):
		fields = pipeline.AllFields
	case s.List == nil:
		list.Faults = []error{fmt.Errorf("%q is not a format of differences: give text, jsonl or csv", s.Format)}
	case len(only) == 0 || s.listed() == 1 && slices.ContainsFunc(only, func(c Change) bool { return c != Extra }):
		list.Faults = []error{errors.New("a list of objects is of one side: ask only for some of A's, as with --only missing,different, or only for extra, which are B's")}
	case side != s.listed() && s.sides[side].past(): // its versions are in no list
		fields = s.List.Columns().Shows
	default:
		list, fields = output.TermsOf(s.List, s.Target.Path), s.List.Columns().Shows
		if _, deletes := s.List.(output.S3Delete); deletes {
			list = list.Refusing(record.Past, "these are the versions to restore, and s3delete would remove them for good: give --format s3batch to copy them, or --only extra")
		}
	}
	terms := s.terms(list)
	terms.Asks.Fields = fields
	return terms
}

// A result is the differences, once side B is open.
type result struct {
	sink sink
	b    *flow.Pass
}

func (r result) Terms() record.Terms { return r.sink.termsOf(0) }

func (r result) Write(ctx context.Context, a *flow.Pass, dst *output.Destination) (some bool, err error) {
	s := r.sink
	run := func(give func(Difference) error) error {
		return s.run(ctx, a, r.b, s.List != nil, func(d Difference) error {
			some = true
			return give(d)
		})
	}
	if s.List == nil {
		err = write(dst, s.Format, run)
	} else {
		encoder := s.List.NewEncoder(dst, [...]*flow.Pass{a, r.b}[s.listed()].Schema())
		record.Label(encoder, record.Coverage{Only: "the differences between two sides"})
		err = writeList(encoder, run)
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
