package flow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A Chain is a scan and steps that go together, and with what takes their stream.
type Chain struct {
	in     Input
	demand record.Demand
}

// Join is the one check of which features go together. It makes no request, and reports every
// refusal at once. Before the steps it puts one that folds a key's repeats, if the origin has any,
// and after them the scan's limit. The terms of the end are those of whatever takes the stream.
func (s *Scan) Join(end record.Terms, steps ...Step) (*Chain, error) {
	if end.Asks.Bare {
		s = s.Bare()
	}
	fields, first := s.origin().Describe(s.question)
	traits, err := first.Fit(record.Traits{Trait: s.question.Traits(), Fields: fields})
	if steps = slices.Concat(s.steps, steps); traits.Has(record.Repeats) {
		steps = slices.Insert(steps, 0, Step(Sort{}))
	}
	if s.settings.Limit > 0 {
		steps = append(steps, limit(s.settings.Limit))
	}
	c, all, errs := &Chain{Input{s, traits, s.open}, end.Asks}, []record.Terms{first}, []error{err}
	for _, step := range steps {
		c.in, err = c.in.then(step)
		all, errs = append(all, step.Terms()), append(errs, err)
	}
	end.Faults = append(slices.Clip(end.Faults), s.checkRoots(end))
	_, err = end.Fit(c.in.Traits)
	var reads, writes []record.File
	for _, terms := range append(all, end) {
		c.demand.Fields, c.demand.Shows = c.demand.Fields|terms.Needs, c.demand.Shows|terms.Shows
		reads, writes = append(reads, terms.Reads...), append(writes, terms.Writes...)
	}
	c.demand.Plain = c.demand.Plain && c.demand.Shows&record.FieldETag == 0 && !c.in.Has(record.Resumes|record.Compared)
	for _, f := range writes {
		// What is written to another server is not in the scan. But a server can have two names, and each
		// commit of a state would make its files new again.
		if c.in.Has(record.Compared) || !blob.InS3(f.Name) || s.settings.Files == nil || blob.Server(s.settings.Files) == blob.Server(s.settings.Client) {
			c.demand.Omit = append(c.demand.Omit, f.Name)
		}
		if !s.question.InS3() { // it may be a local folder
			c.demand.Omit = append(c.demand.Omit, blob.Transient(f.Name)...)
		}
	}
	return c, refusal.All(append(errs, err, s.apart(reads, writes))...)
}

// Bare returns the scan without the default exclusions.
func (s *Scan) Bare() *Scan {
	bare := *s
	bare.question = s.question.Bare()
	return &bare
}

func (s *Scan) checkRoots(end record.Terms) (err error) {
	if end.Roots != nil {
		roots := s.question.Roots()
		for i := 0; err == nil && i < len(roots); i++ {
			err = end.Roots(roots[0], roots[i])
		}
	}
	return err
}

// apart refuses a file that is written, and is also read or written as something else.
func (s *Scan) apart(reads, writes []record.File) error {
	var errs []error
	for i, w := range writes {
		for _, other := range slices.Concat(reads, writes[:i]) {
			if blob.Same(s.settings.Effort.Drivers, other.Name, w.Name) {
				errs = append(errs, refusal.Errorf("%s and %s are the same file, %q: give each its own", other.Role, w.Role, w.Name))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// Open starts a pass, which must be closed. If now is not zero, it replaces the scan's.
func (c *Chain) Open(ctx context.Context, now time.Time) (*Pass, error) {
	d, release := c.demand, c.in.Scan.hold()
	d.Now = now
	stream, err := c.in.Open(ctx, d)
	if err != nil {
		release()
		return nil, err
	}
	p := &Pass{Stream: stream, Traits: c.in.Traits, Files: c.in.Scan.files, Own: slices.Clip(d.Omit), KeepsGoing: c.in.Scan.settings.Effort.KeepGoing, release: release}
	c.in.Scan.latest.Store(p)
	return p, nil
}

type bareKey struct{}

// AskBare is [record.Demand.Bare] for a consumer that reaches a scan only through a function.
func AskBare(ctx context.Context) context.Context { return context.WithValue(ctx, bareKey{}, true) }

// Open is Join and then Open, at the scan's own time.
func (s *Scan) Open(ctx context.Context, end record.Terms, steps ...Step) (*Pass, error) {
	end.Asks.Bare = end.Asks.Bare || ctx.Value(bareKey{}) != nil
	c, err := s.Join(end, steps...)
	if err != nil {
		return nil, err
	}
	return c.Open(ctx, time.Time{})
}

// Whole returns the terms of a program that takes objects with all that there is to know of them.
func Whole() record.Terms { return record.Terms{Asks: record.Demand{Fields: record.AllFields}} }
