package shard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/s3scan/s3scan/lister"
)

// clockSlack allows for a server that keeps times to the second, and for a little drift.
const clockSlack = 2 * time.Second

// An edge is what was seen from either side of the start of a range.
type edge struct {
	before *lister.Object // the first object past it, as the range before it saw
	first  string         // the first key past it, as the range itself saw
	began  time.Time      // when that was, at the earliest
}

// checkEdges fails if the ranges, each right by itself, may not add up to the whole.
func (j *Job) checkEdges(ctx context.Context, receipts []*receipt) error {
	edges := make([]edge, len(j.plan.Ranges)+1)
	disordered, byRanges := map[int]int{}, map[int]int{} // from a job to a range of it
	for _, r := range receipts {
		for _, l := range r.Ranges {
			if l.Beyond != nil {
				edges[l.Range+1].before = l.Beyond
			}
			if l.First != "" {
				edges[l.Range].first, edges[l.Range].began = l.First, r.Started
			}
			job := j.plan.Ranges[l.Range].Job
			if l.Disordered {
				disordered[job] = l.Range
			}
			if !l.Fallback {
				byRanges[job] = l.Range
			}
		}
	}

	for i, r := range j.plan.Ranges {
		witness, seen := disordered[r.Job]
		if other, trusted := byRanges[r.Job]; seen && trusted {
			return fmt.Errorf("%w: shard %d saw that, and shard %d relied on byte order; %s",
				lister.ErrDisorder, j.plan.Ranges[witness].Shard, j.plan.Ranges[other].Shard, planAgain)
		}
		e, until := edges[i], r.unit().Until
		if e.before == nil || e.first <= e.before.Key || until != "" && e.before.Key > until {
			continue
		}
		// A write or a delete during the job may fall between the two looks.
		since := e.began.Add(-clockSlack)
		if !e.before.Modified.Before(since) {
			continue
		}
		if stayed, err := j.stayed(ctx, r.Job, e.before.Key, since); err != nil {
			return fmt.Errorf("shards %d and %d disagree about %q, and it cannot be looked up: %w", j.plan.Ranges[i-1].Shard, r.Shard, e.before.Key, err)
		} else if stayed {
			return fmt.Errorf("%w: shard %d saw %q, which the server skipped for shard %d; %s",
				lister.ErrDisorder, j.plan.Ranges[i-1].Shard, e.before.Key, r.Shard, planAgain)
		}
	}
	return nil
}

const planAgain = "keys may be missing, so plan again in a new place, with the listing method folders"

// stayed reports whether a key is in the bucket of a job, and has not been written since a time.
func (j *Job) stayed(ctx context.Context, job int, key string, since time.Time) (old bool, _ error) {
	l, err := lister.New(j.place.Client, j.effort(lister.Options{}))
	if err != nil {
		return false, err
	}
	err = l.Run(ctx, []lister.Job{{Bucket: j.question.Sources[job].Bucket, Root: key, Work: lister.Named(key)}}, func(p lister.Page) error {
		for _, o := range p.Objects {
			old = o.Modified.Before(since)
		}
		return nil
	})
	if errors.Is(err, lister.ErrNoSuchKey) {
		return false, nil
	}
	return old, err
}
