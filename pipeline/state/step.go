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
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// Step is the state at path as a step of a job. It is locked from the first pass until the job ends.
func Step(path string, opts Options) pipeline.Step { return &step{path: path, Options: opts} }

type step struct {
	path string
	Options
	unlock func()  // nil unless it is locked
	stored *stored // as the last pass left it, or nil
}

// out is where a commit writes.
func (s *step) out() string { return cmp.Or(s.Out, s.path) }

// keepsAside reports whether an object that has not changed is still not to be given.
func (s *step) keepsAside(e status) bool { return e.aside && e.attempts >= s.MaxAttempts }

func (s *step) Terms() record.Terms {
	terms := record.Terms{
		Who: "a state", Needs: record.FieldETag, Adds: record.Compared | record.Sorted, Not: map[record.Trait]string{},
		Faults: []error{kind.CheckName(s.path)}, Writes: []record.File{{Role: "the state", Name: s.path}, {Role: "the state's progress", Name: s.path + progressSuffix}},
	}
	fault := func(why string) { terms.Faults = append(terms.Faults, kind.Refuse(s.path, errors.New(why))) }
	if s.Deleted {
		terms.Adds |= record.Deletions
	}
	if s.Out == "" && !s.DryRun && !s.AtMostOnce {
		terms.Adds |= record.Final
	}
	if s.MaxAttempts < 0 {
		fault(fmt.Sprintf("%d attempts are negative: give a count such as 3", s.MaxAttempts))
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
		terms.Not[record.Batched] = "--batch commits after each batch: leave out --state-out"
	}
	return terms
}

func (s *step) lock() (err error) {
	if s.unlock == nil && !blob.IsAddress(s.path) && !s.DryRun {
		s.unlock, err = kind.Lock(s.path)
	}
	return err
}

// read makes stored current. A watch reads a state again only if someone else has written it.
func (s *step) read(ctx context.Context, files blob.Store, now time.Time) error {
	if err := s.lock(); err != nil {
		return err
	}
	if s.stored != nil && s.stored.Run == "" && s.Out == "" {
		if current, err := s.stored.isCurrent(ctx, files, s.path); err != nil {
			return s.readError(err)
		} else if current {
			return nil
		}
	}
	s.forget()
	read, err := load(ctx, files, s.path, s.TempDir, now)
	if err != nil {
		return err
	}
	s.stored = read
	return read.checkVersioned(s.path)
}

func (s *step) forget() {
	if s.stored != nil {
		s.stored.close()
		s.stored = nil
	}
}

// Close gives up the lock.
func (s *step) Close() error {
	if s.forget(); s.unlock != nil {
		s.unlock()
		s.unlock = nil
	}
	return nil
}

func (s *step) readError(err error) error  { return fmt.Errorf("read state %q: %w", s.path, err) }
func (s *step) writeError(err error) error { return fmt.Errorf("write state %q: %w", s.path, err) }

func (s *step) Open(ctx context.Context, in flow.Input, d record.Demand) (_ flow.Stream, err error) {
	q, files := in.Scan.Question(), in.Scan.Files()
	now := cmp.Or(d.Now, q.Now)
	if err := s.read(ctx, files, now); err != nil {
		return nil, err
	}
	c := &comparison{
		step: s, scan: in.Scan, last: s.stored.header, paths: paths{in.Has(record.Versions) && !in.Has(record.Past)},
		saved: in.Has(record.Saved), about: record.AboutOf(in.Scan.Settings().From), sized: in.Fields&record.FieldSize != 0,
	}
	c.marks.sorter.Dir, c.filed = s.TempDir, d.Filed && s.Out == "" && !s.AtMostOnce
	if c.adopted, err = s.adopts(in.Scan); err != nil {
		return nil, err
	}
	if !c.guardsBeside() {
		if err := c.guard(ctx, files, 0); err != nil {
			return nil, err
		}
	}
	if c.first = c.last.Begun.IsZero() && q.Plan.Motion().Start; c.first {
		if c.last.Begun, err = s.begun(ctx, files, sealed.OwnerOf(q), now); err != nil {
			return nil, err
		}
	}
	seen := c.last
	if c.adopted { // it has seen nothing of what the new question adds
		seen.Seen, c.past = time.Time{}, c.last.past()
	} else if c.last.Asked == nil && c.last.Fingerprint != "" && q.Grown() { // nor has version 1 of what a layout has gained
		seen.Seen, c.past = time.Time{}, c.last.formerPast(q)
	}
	c.seen = seen.Seen
	d.Anchor, d.NotBefore = seen.bounds(now, s.Lookback)
	d.Fields, d.TempDir, d.Basis, d.Outside = d.Fields|record.FieldSize|record.FieldModified, s.TempDir, s.stored.basis, true
	record.SetWalks(&c.route, c.last.Walks)
	if d.Absences, d.Route = s.Deleted, &c.route; s.stored.exists() {
		found, err := c.survey(ctx)
		if err != nil {
			return nil, err
		}
		if d.Cuts = func(context.Context) (map[string][]string, error) { return found.cuts, nil }; s.Lookback > 0 || q.Plan.Motion().Start {
			d.Also = found.due.prefixes
		}
		if d.Quota > 0 {
			c.ration = rationOf(found.failed, max(d.Quota-c.last.Left, 0))
		}
	}
	if s.Out != "" {
		if err := s.checkOut(ctx, q.Fingerprint(), c.last.Fingerprint); err != nil {
			return nil, err
		}
	}
	if in.Has(record.Batched) {
		if err := checkProgress(ctx, files, s.path); err != nil {
			return nil, err
		}
	}
	if c.Stream, err = (flow.Sort{}).Open(ctx, in, d); err != nil {
		return nil, err
	}
	if c.reopens = c.Question().NotBefore.Before(c.last.Horizon); c.reopens && c.past == nil {
		c.warn(fmt.Sprintf("state %q has forgotten the folders before %s, and this run looks further back: their objects come again", c.path, c.last.Horizon.Format(time.RFC3339)))
	}
	return c, nil
}

// adopts reports whether the state is of another question or store, which it refuses unless Adopt is set.
func (s *step) adopts(scan *flow.Scan) (bool, error) {
	var err error
	if q := scan.Question(); s.stored.Fingerprint != "" && q.Former(s.stored.Fingerprint) == nil {
		err = kind.CheckOwner(s.path, s.stored.Owner, sealed.OwnerOf(q))
	}
	if was, is := s.stored.Store, scan.Store(); err == nil && was != "" && was != is {
		err = kind.Refuse(s.path, fmt.Errorf("%w; %s", kind.Unusable(fmt.Sprintf("it is of %q, and this run asks %q", was, is)), kind.Adopt))
	}
	if s.Adopt {
		return err != nil, nil
	}
	return false, err
}
