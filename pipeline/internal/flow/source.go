package flow

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/origin"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/review"
)

// A source is the first stream of a chain: an origin and the stages.
type source struct {
	q      *question.Question
	demand record.Demand
	log    *slog.Logger
	saved  bool
	shares []record.Share
	origin origin.Reader
	clues  question.Clues
	review *review.Review

	mu     sync.Mutex
	stats  record.Stats
	failed record.FailedError
}

func (s *Scan) open(_ context.Context, d record.Demand) (Stream, error) { return s.newSource(d) }

func (s *Scan) newSource(d record.Demand) (_ *source, err error) {
	src := &source{log: s.settings.Effort.Logger, saved: s.settings.From != nil, shares: s.question.Start()}
	if !d.Part && reflect.DeepEqual(d.Shares, src.shares) {
		d.Shares = nil
	} else if d.Shares != nil {
		src.shares = slices.Clone(d.Shares)
	}
	d.Omit, src.stats.Unpriced = s.Addresses(d.Omit...), !s.question.InS3()
	if src.q, err = s.question.For(d); err != nil {
		return nil, err
	}
	if src.origin, err = s.origin().Open(src.q, &src.clues, d); err != nil {
		return nil, err
	}
	src.stats.Unsized = !src.saved && origin.Bare(src.q, d)
	src.demand, src.review = d, review.New(src.q, &src.clues, src.origin, d)
	for _, p := range src.q.Exclusions {
		src.stats.Hidden = append(src.stats.Hidden, record.Hidden{Exclusion: p.String()})
	}
	return src, src.review.Check()
}

func (s *source) Each(ctx context.Context, take func(record.Batch) error) error {
	if s.demand.Part { // what it does not see proves nothing
		if err := s.flow(ctx, take); err != nil {
			return err
		}
		return s.review.Check()
	}
	err := s.flow(ctx, take)
	if err != nil && !errors.Is(err, Enough) {
		return s.review.Offering(err)
	}
	if err := cmp.Or(s.review.Finish(ctx, s.shares, err != nil, s.saved), err); err != nil || !s.demand.Uploads {
		return err
	}
	return s.origin.Uploads(ctx, func(objects []record.Object) error {
		if err := s.review.Check(); err != nil {
			return err
		}
		return take(record.Batch{Objects: objects, Uploads: true})
	})
}

// flow gives take what leaves the stages.
func (s *source) flow(ctx context.Context, take func(record.Batch) error) error {
	return Drain(ctx, s.stages, func(b *batch) error {
		defer b.release()
		s.count(b)
		if len(b.outside) > 0 {
			if err := take(record.Batch{Objects: b.outside, Mark: record.Mark{Share: b.share, Unit: b.Unit}}); err != nil {
				return err
			}
		}
		if err := take(record.Batch{Objects: *b.selected, Mark: record.Mark{Sum: b.sum, Share: b.share, Unit: b.Unit, Edges: b.Edges, Position: b.Position}}); err != nil {
			return err
		}
		b.judge()
		return nil
	})
}

func (s *source) count(b *batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.stats
	t.Sum = record.Plus(t.Sum, b.sum)
	for reason, to := range [...]*int64{
		question.OtherTime: &t.OtherTimes, question.Pruned: &t.Pruned, question.Unmatched: &t.Unmatched, question.Marker: &t.Markers,
		question.Excluded: &t.Excluded, question.Own: &t.Own, question.Repeat: &t.Duplicates,
	} {
		if to != nil {
			*to += b.dropped[reason]
		}
	}
	for i, h := range b.hidden {
		t.Hidden[i].Objects += h.Objects
		t.Hidden[i].Bytes += h.Bytes
	}
}

func (s *source) Report() record.Report {
	report := s.origin.Report()
	s.mu.Lock()
	stats := s.stats
	stats.Hidden, report.Changes.Retried, report.Failed = slices.Clone(stats.Hidden), s.failed.Count, slices.Clone(s.failed.First)
	s.mu.Unlock()
	stats.Stats = report.Stats.Stats
	report.Stats, report.Notes, report.Warnings = stats, s.review.Notes(), record.AppendNew(s.review.Warnings(), report.Warnings...)
	return report
}

func (s *source) Fail(o record.Object, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := (record.Failure{URI: o.URI()}); !slices.Contains(s.failed.First, f) {
		if s.failed.Count++; len(s.failed.First) < record.MostFailures {
			s.failed.First = append(s.failed.First, f)
		}
	}
}

func (s *source) Unmarked(ctx context.Context, bucket string, folders []string) ([]string, error) {
	return s.origin.Unmarked(ctx, bucket, folders)
}

func (s *source) Overlooks(bucket, key string) error { return s.origin.Overlooks(bucket, key) }

func (s *source) Awaited() string {
	if !s.review.Waits() {
		return ""
	}
	return s.q.Plan.Awaited("")
}

// Coverage leaves out what has dropped nothing, unless earlier passes have listed a part.
func (s *source) Coverage() record.Coverage {
	c, report := s.q.Coverage(), s.Report()
	if s.demand.Shares == nil || s.demand.Part {
		if c.NoMarkers = report.Markers > 0; report.Excluded == 0 && s.clues.ExcludedFolder.Load() == nil {
			c.Exclusions, c.Defaults = nil, 0
		}
	}
	return s.origin.Coverage(c)
}

func (*source) Advance(context.Context, record.Object) error { return nil }

func (s *source) WhyEmpty() string             { return s.review.WhyEmpty(s.Report().Stats) }
func (s *source) Question() *question.Question { return s.q }
func (*source) Unloaded() bool                 { return false }
func (*source) Again([]record.Object)          {}
func (*source) Commit(context.Context) error   { return nil }
func (*source) Close() error                   { return nil }

// Split cuts the scan into about n pieces, as [origin.Splitter] says. It counts as a pass.
func (s *Scan) Split(ctx context.Context, n int) ([][]lister.Piece, error) {
	src, err := s.newSource(record.Demand{})
	if err != nil {
		return nil, err
	}
	splitter, ok := src.origin.(origin.Splitter)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	defer s.hold()()
	s.latest.Store(&Pass{Stream: src})
	// Some questions can be checked only by listing, and no piece can do that: it may well have none of
	// the folders that the question is about.
	if src.q.Strict || src.review.Waits() {
		count := 0
		err = src.Each(ctx, func(b record.Batch) error {
			if count += len(b.Objects); count >= maxHeld || !src.q.Strict && !src.review.Waits() {
				return Enough
			}
			return nil
		})
	} else {
		err = src.origin.Reach(ctx, src.shares)
	}
	if err == nil || errors.Is(err, Enough) {
		err = src.review.Ahead(ctx, src.shares)
	}
	if err != nil {
		return nil, err
	}
	return splitter.Split(ctx, src.shares, n)
}
