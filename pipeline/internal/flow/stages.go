package flow

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/monitor"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

const (
	// queued is how many pages wait between two stages. It evens out bursts of replies, and is
	// small so that a slow consumer soon stops the requests.
	queued = 2
	// awaitedPages is how many pages a pass with a limit judges before it asks for more. Most
	// limits are met within them; after that, speed matters more than the last few requests.
	awaitedPages = 4
	// maxHeld is how many objects may come before a path key that the question hangs on.
	maxHeld = 10_000
)

// stages runs the origin and the three stages after it until all have ended, and then closes out.
// Each stage has a selector of its own.
func (s *source) stages(ctx context.Context, out chan<- *batch) error {
	defer close(out)
	g, ctx := errgroup.WithContext(ctx)
	listed, pruned, matched := make(chan *batch, queued), make(chan *batch, queued), make(chan *batch, queued)

	// The origin's failure does not cancel the group: what it has given still goes through.
	var listErr, unseen error
	g.Go(func() error {
		defer close(listed)
		listErr = s.list(ctx, listed)
		return nil
	})
	g.Go(func() error { return s.stage(ctx, listed, pruned, s.prune) })
	g.Go(func() error { return s.stage(ctx, pruned, matched, s.match) })
	g.Go(func() (err error) {
		unseen, err = s.lastStage(ctx, matched, out)
		return err
	})
	err := g.Wait()
	return cmp.Or(err, listErr, unseen)
}

func (s *source) list(ctx context.Context, out chan<- *batch) error {
	var delivering atomic.Bool
	defer monitor.Start(ctx, s.log, func() monitor.Sample {
		r := s.origin.Report()
		return monitor.Sample{Requests: r.Requests, Retries: r.Retries, Throttled: r.Throttled, Received: r.Listed, Waiting: s.saved || delivering.Load()}
	}, func() []any {
		r := s.Report()
		return []any{"objects", r.Objects, "bytes", r.Bytes, "listed", r.Listed, "requests", r.Requests, "retries", r.Retries}
	})()
	awaited := 0
	return s.origin.Read(ctx, s.shares, func(page lister.Page) error {
		delivering.Store(true)
		defer delivering.Store(false)
		b := &batch{Page: page, share: page.Job}
		b.Job = s.shares[page.Job].Job
		if s.demand.Limit == 0 || awaited == awaitedPages || len(page.Objects) == 0 {
			return Send(ctx, out, b)
		}
		awaited++
		judged := make(chan struct{})
		b.judged = judged
		if err := Send(ctx, out, b); err != nil {
			return err
		}
		select {
		case <-judged:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// stage applies test to each batch, and closes out.
func (s *source) stage(ctx context.Context, in <-chan *batch, out chan<- *batch, test func(*batch, question.Tests)) error {
	defer close(out)
	selector := s.q.NewSelector()
	for b := range in {
		if len(b.Objects) > 0 {
			test(b, selector.For(b.Job))
		}
		if err := Send(ctx, out, b); err != nil {
			return err
		}
	}
	return nil
}

// prune drops the objects that fail the filter, and finds the partitions of the others.
func (s *source) prune(b *batch, t question.Tests) {
	s.review.SeePage(b.Job, b.Objects)
	s.clues.SeeTables(&s.q.Sources[b.Job], b.Objects)
	if s.demand.Plain && t.KeepsAll() {
		return
	}
	outside := s.demand.Outside && !s.q.KeyDecides()
	waits := s.review.Waits() && s.review.Lacking() == ""
	b.retain(func(i int, o *lister.Object) question.Reason {
		partitions, reason := t.Filter(o)
		if reason == question.Keep {
			b.doubtful = b.doubtful || t.InDoubt() != ""
		} else if waits && reason == question.Pruned && t.Judge().Lacks() && t.Match(o.Key) && t.Exclude(o).Selected() {
			waits = false
			s.review.SeeLack(o.Key)
		}
		if len(partitions) > 0 && !s.demand.Plain {
			b.setPartitions(i, partitions)
		} else if reason == question.Pruned {
			if s.clues.Pruned.Note(b.Job, o); outside {
				b.outside = append(b.outside, record.Object{Bucket: s.q.Sources[b.Job].Bucket, Key: o.Key, Size: o.Size, Modified: o.Modified,
					ETag: o.ETag, StorageClass: o.StorageClass, Version: o.Version, Change: record.Outside})
			}
		}
		return reason
	})
}

// match drops the objects that do not match their resource.
func (s *source) match(b *batch, t question.Tests) {
	if t.MatchesAll(b.Objects) {
		return
	}
	b.retain(func(_ int, o *lister.Object) question.Reason {
		if t.Match(o.Key) {
			return question.Keep
		}
		s.clues.Unmatched.Note(b.Job, o)
		return question.Unmatched
	})
}

// exclude drops folder markers, excluded objects, the job's own files, and those of an earlier resource.
func (s *source) exclude(b *batch, t question.Tests) {
	b.retain(func(_ int, o *lister.Object) question.Reason {
		v := t.Exclude(o)
		switch v.Reason {
		case question.Doubt:
			s.review.SeeDoubt(b.Job, o.Key, v)
		case question.Excluded:
			b.hide(v.Entry, o.Size)
		default:
		}
		return v.Reason
	})
}

// lastStage excludes, and hands on what is left. While the review waits, it holds
// objects back. If the input ends meanwhile, unseen is the refusal, unless the listing has failed.
func (s *source) lastStage(ctx context.Context, in <-chan *batch, out chan<- *batch) (unseen, err error) {
	selector := s.q.NewSelector()
	var held []*batch
	release := func() (err error) {
		for ; err == nil && len(held) > 0; held = held[1:] {
			err = s.deliver(ctx, out, held[0])
		}
		return err
	}
	count := 0
	for b := range in {
		t := selector.For(b.Job)
		s.exclude(b, t)
		for i := 0; b.doubtful && i < len(b.Objects); i++ {
			if t.Filter(&b.Objects[i]); t.InDoubt() != "" {
				return nil, &record.DoubtError{Why: t.InDoubt()}
			}
		}
		waits := s.review.Waits()
		if waits || b.Position != nil && !s.demand.Part && !s.review.Resumable() {
			b.Position = nil // a pass that went on from it could not tell what this one has seen
		}
		switch {
		case !waits || s.demand.Paired:
			held = append(held, b)
			err = release()
		case len(b.Objects) == 0:
			err = s.deliver(ctx, out, b)
		default:
			b.judge()
			if held, count = append(held, b), count+len(b.Objects); count >= maxHeld && s.review.Waits() {
				err = s.review.NeverSeen(keysOf(held)...)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(held) > 0 && s.review.Waits() {
		return s.review.NeverSeen(keysOf(held)...), nil
	} else if key := s.review.Lacking(); key != "" && s.review.Waits() && !s.demand.Paired {
		return s.review.NeverSeen(key), nil
	}
	return nil, release()
}

func keysOf(batches []*batch) (keys []string) {
	for _, b := range batches {
		for i := range b.Objects {
			keys = append(keys, b.Objects[i].Key)
		}
	}
	return keys
}

func (s *source) deliver(ctx context.Context, out chan<- *batch, b *batch) error {
	if err := s.review.Check(); err != nil {
		return err
	}
	b.finish(s.q.Sources[b.Job].Bucket, s.demand.Plain)
	return Send(ctx, out, b)
}
