package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

var kind = sealed.Kind[header]{
	Name: "state", Version: 1, Afresh: "get every object again",
	Adopt: "to keep it across an edit of the scan, run once with --state-adopt (in Go, Options.Adopt)",
}

type header struct {
	sealed.Owner
	// Now is the time of the listing: what was there by then is known. It is zero if a saved listing has none.
	Now time.Time `json:"now"`
	// Horizon, if not zero, is the time before which folders have been forgotten.
	Horizon time.Time `json:"horizon,omitzero"`
	// Retrying says that objects are to come again, so the next round must look back to Horizon.
	Retrying bool `json:"retrying,omitempty"`
	// PerPage, if not zero, is how many of the entries came from one page of the listing, on average.
	PerPage int `json:"per_page,omitempty"`
}

// Step is the state at path as a step of a job. It is locked from the first pass until the job ends.
func Step(path string, opts Options) pipeline.Step { return &step{path: path, Options: opts} }

type step struct {
	path string
	Options
	unlock func() // nil unless it is locked
}

// out is where a commit writes.
func (s *step) out() string { return cmp.Or(s.Out, s.path) }

func (s *step) Terms() record.Terms {
	terms := record.Terms{
		Who: "a state", Needs: record.FieldETag, Adds: record.Compared | record.Sorted, Not: map[record.Trait]string{},
		Faults: []error{kind.CheckName(s.path)}, Writes: []record.File{{Role: "the state", Name: s.path}},
	}
	fault := func(why string) { terms.Faults = append(terms.Faults, kind.Refuse(s.path, errors.New(why))) }
	if s.Deleted {
		terms.Adds |= record.Deletions
	}
	if s.Lookback < 0 {
		fault(fmt.Sprintf("the lookback %v is negative: give a span such as 72h", s.Lookback))
	} else if s.Lookback > 0 {
		terms.Who, terms.Needs = "a state with a lookback", terms.Needs|record.FieldModified
		terms.Not[record.Undated] = `looking back from a time needs a time column: give a layout, or a partition_spec such as "year(ts), month(ts), day(ts)" or "dt=day(ts)"`
	}
	if blob.IsAddress(s.path) {
		terms.Writes = append(terms.Writes, record.File{Role: "the state's probe", Name: s.path + blob.ProbeSuffix})
	}
	if s.Out != "" {
		if blob.IsAddress(s.path) || blob.IsAddress(s.Out) {
			fault("an object cannot be renamed, so the next state cannot wait elsewhere: give a local file for both, or commit after the load, as --exec does")
		}
		terms.Faults, terms.Writes = append(terms.Faults, kind.CheckName(s.Out)), append(terms.Writes, record.File{Role: "the next state", Name: s.Out})
		terms.Not[record.Endless] = "--watch commits after each round: leave out --state-out, or loop in the shell"
	}
	return terms
}

func (s *step) lock() (err error) {
	if s.unlock == nil && !blob.IsAddress(s.path) {
		s.unlock, err = kind.Lock(s.path)
	}
	return err
}

// Close gives up the lock.
func (s *step) Close() error {
	if s.unlock != nil {
		s.unlock()
		s.unlock = nil
	}
	return nil
}

func (s *step) Open(ctx context.Context, in flow.Input, d record.Demand) (_ flow.Stream, err error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	c := &comparison{step: s, scan: in.Scan, saved: in.Has(record.Saved), paths: paths{in.Has(record.Versions) && !in.Has(record.Past)}}
	c.retries.sorter.Dir = s.TempDir
	if err := c.open(ctx, in, d); err != nil {
		c.discard()
		return nil, err
	}
	return c, nil
}

func (c *comparison) open(ctx context.Context, in flow.Input, d record.Demand) (err error) {
	q := in.Scan.Question()
	if c.old, err = kind.Open(ctx, in.Scan.Files(), c.path, c.TempDir); err != nil {
		return err
	}
	d.Fields, d.TempDir, d.Basis, c.unchanged = d.Fields|record.FieldSize|record.FieldModified, c.TempDir, "no state", blob.Absent
	if c.old != nil {
		c.last, c.unchanged = &c.old.Header, c.old.Unchanged
		err := kind.CheckOwner(c.path, c.last.Owner, sealed.OwnerOf(q))
		if c.adopted = err != nil; c.adopted && !c.Adopt {
			return err
		}
		if blob.IsAddress(c.path) && c.unchanged.IfMatch == "" {
			return c.unsafe(fmt.Errorf("%w: it gives no ETag", blob.ErrNoConditions))
		}
		d.Basis, d.Outside, d.Cuts, d.NotBefore = c.old.Seal, true, c.cuts, lookFrom(cmp.Or(d.Now, q.Now), c.Lookback, c.last)
	}
	if !c.guardsBeside() {
		if err := c.guard(ctx, 0); err != nil {
			return err
		}
	}
	if c.draft, err = scratch.Create(c.TempDir, "state"); err != nil {
		return c.writeError(err)
	}
	if c.Stream, err = (flow.Sort{}).Open(ctx, in, d); err != nil {
		return err
	}
	if c.last != nil && c.Question().NotBefore.Before(c.last.Horizon) {
		c.warn(fmt.Sprintf("state %q has forgotten the folders before %s, and this run looks further back: their objects come again", c.path, c.last.Horizon.Format(time.RFC3339)))
	}
	return nil
}
