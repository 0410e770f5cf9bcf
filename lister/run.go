package lister

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/s3scan/s3scan/lister/internal/plan"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A run lists some jobs: it has workers make their requests, and hands the listings the replies
// one at a time.
type run struct {
	lister  *Lister
	jobs    []Job
	buckets map[string]*store.Bucket
	deliver func(Page) error
	shared  *plan.Run
	lastID  uint64
	// survey, if set, makes the planner of a job that is only sampled.
	survey func(plan.Job) planner

	// A job has a listing from when it is begun until it has finished without a failure.
	listings []*listing
	active   []int // the jobs begun and not finished
	begun    int

	orders                  chan outcome // has room for every request in flight
	outcomes                chan outcome
	turns                   turns
	workers, inFlight, made int
	// stopped is set by a failure that ends the run.
	stopped bool
	// unread holds the links that may be wanted files. A position would pass over them, so none is given then.
	unread map[int][]Gap
}

type outcome struct {
	job  int
	root string
	bare bool
	request
	reply store.Reply
	err   error
}

func (l *Lister) newRun(jobs []Job, deliver func(Page) error) *run {
	return &run{
		lister: l, jobs: slices.Clone(jobs), buckets: map[string]*store.Bucket{}, unread: map[int][]Gap{}, deliver: deliver, listings: make([]*listing, len(jobs)),
		shared: plan.NewRun(l.opts.Concurrency, l.opts.capped()),
		lastID: rand.Uint64N(1 << 52), // those of different runs must differ, as a consumer may keep their pages together
	}
}

// drive is the loop. It returns nil once nothing is in flight and nothing more is proposed.
func (r *run) drive(parent context.Context) error {
	defer r.lister.conn.Hold()()
	if err := r.open(parent); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(parent)
	r.orders, r.outcomes, r.turns = make(chan outcome, r.lister.opts.Concurrency), make(chan outcome), newTurns(r.lister.opts.Concurrency)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(r.orders)
	defer cancel()

	var tick <-chan time.Time
	if every := r.lister.opts.PositionEvery; every > 0 && r.survey == nil {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		tick = ticker.C
	}
	for ctx.Err() == nil {
		err := r.launch(ctx, &workers)
		if err != nil || r.inFlight == 0 || r.stopped || len(r.active) == 0 && r.begun == len(r.jobs) {
			return err
		}
		select {
		case o := <-r.outcomes:
			if r.inFlight--; ctx.Err() == nil { // or its error is no failure of this request
				err = r.take(o)
			}
		case <-tick:
			if len(r.unread) == 0 {
				err = r.deliver(Page{Position: r.position()})
			}
		case <-ctx.Done():
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(parent)
}

// take hands an outcome to its listing, and delivers what comes of it.
func (r *run) take(o outcome) error {
	r.lister.listed.Add(int64(o.reply.Rows()))
	l := r.listings[o.job]
	if l == nil {
		return nil
	}
	for _, link := range o.reply.Links {
		r.takeLink(o.job, link)
	}
	failed := len(l.Cover.Failures())
	l.handle(o.request, o.reply, o.err)
	for _, err := range l.Cover.Failures()[failed:] {
		goesOn := errors.Is(err, ErrNoSuchKey) || r.lister.opts.KeepGoing && !errors.Is(err, ErrRequestLimit)
		r.stopped = r.stopped || !goesOn
	}
	if why := l.Server.Slowed(); why != "" {
		r.lister.warn(fmt.Sprintf("listing %q by folders and tokens, which is slower, because of the server: %s", r.jobs[o.job].Bucket, why))
	}
	return r.flush(o.job)
}

// takeLink sees to it that no link which could matter is passed over in silence.
func (r *run) takeLink(i int, link store.Link) {
	job := r.jobs[i]
	matters := func(prefix string) bool { return job.Guide == nil || job.Guide.Below(prefix).Verdict != Dead }
	switch {
	case link.Err != nil && matters(link.Key) && (job.Wants == nil || job.Wants(link.Key)):
		if !slices.ContainsFunc(r.unread[i], func(g Gap) bool { return g.Prefix == link.Key }) {
			r.unread[i] = append(r.unread[i], Gap{Bucket: job.Bucket, Prefix: link.Key, Err: link.Err})
		}
		r.stopped = r.stopped || !r.lister.opts.KeepGoing
	case job.Unfollowed != nil && matters(link.Key+"/"):
		job.Unfollowed(link.Key)
	}
}

// launch starts requests while there is room.
func (r *run) launch(ctx context.Context, workers *sync.WaitGroup) error {
	for !r.stopped && r.inFlight < min(r.lister.opts.Concurrency, r.lister.conn.Limit()) {
		o, ok, err := r.next()
		if !ok {
			return err
		}
		r.inFlight++
		r.made++
		o.root, o.bare = r.jobs[o.job].Root, r.jobs[o.job].Bare
		if r.orders <- o; r.workers < r.inFlight {
			r.workers++
			workers.Go(func() { r.work(ctx) })
		}
	}
	return nil
}

// work makes one request after another, which saves growing a stack for the SDK each time.
func (r *run) work(ctx context.Context) {
	for o := range r.orders {
		q := o.Query
		q.Root, q.Bare = o.root, o.bare
		r.turns.during(o.request, func(wait func(context.Context)) { o.reply, o.err = r.buckets[o.Bucket].Fetch(ctx, q, wait) }, func() {
			select {
			case r.outcomes <- o:
			case <-ctx.Done():
			}
		})
	}
}

// next returns a request that some job needs, or else a spare one.
func (r *run) next() (o outcome, ok bool, err error) {
	for i := 0; i < len(r.active) || r.begun < len(r.jobs); {
		if i == len(r.active) {
			r.begin()
		}
		o.job = r.active[i]
		o.request, ok = r.listings[o.job].next(false)
		if err = r.flush(o.job); ok || err != nil {
			return o, err == nil, err
		}
		if i < len(r.active) && r.active[i] == o.job {
			i++
		}
	}
	for i := 0; i < len(r.active) && !ok && !r.lister.conn.Full(r.inFlight); i++ { // then a cut only wastes rows
		o.job = r.active[(r.made+i)%len(r.active)]
		o.request, ok = r.listings[o.job].next(true)
	}
	return o, ok, nil
}

func (r *run) begin() {
	job, opts := r.jobs[r.begun], r.lister.opts
	if units := job.Work.Units; job.Folders || job.Versions || opts.capped() || opts.Concurrency == 1 || len(units) != 1 || units[0].Bounded() || len(units[0].Done) > 0 {
		job.Walks = nil
	}
	l := newListing(job, r.buckets[job.Bucket].Traits, r.lister.opts.Listing, &r.lastID)
	if l.planner = plan.New(l.Job, r.shared); r.survey != nil {
		l.planner = r.survey(l.Job)
	}
	r.listings[r.begun], r.active = l, append(r.active, r.begun)
	r.begun++
}

// flush delivers a job's pages, and its last if it has just finished.
func (r *run) flush(job int) error {
	l := r.listings[job]
	pages, skipped := l.Cover.Drain()
	r.lister.skipped.Add(skipped)
	for _, p := range pages {
		if err := r.deliver(Page{Job: job, Objects: p.Entries, Unit: p.ID, memory: p.Memory}); err != nil {
			return err
		}
	}
	if !l.Cover.Finished() {
		return nil
	}
	r.active = slices.DeleteFunc(r.active, func(j int) bool { return j == job })
	if len(l.Cover.Failures())+len(r.unread[job]) > 0 {
		return nil
	}
	edges := &Edges{Disordered: l.Server.Disordered(), Fallback: l.Server.State() == trust.Tokens}
	edges.First, edges.Beyond = l.Cover.Edges()
	r.listings[job], r.jobs[job] = nil, Job{Work: workOf(l.Server.Known())}
	return r.deliver(Page{Job: job, Edges: edges, Walks: l.planner.Walked()})
}

func (r *run) position() *Position {
	p := &Position{Work: make([]Work, len(r.jobs))}
	for i, l := range r.listings {
		if p.Work[i] = r.jobs[i].Work; l != nil {
			var redo []uint64
			p.Work[i], redo = l.position()
			p.Redo = append(p.Redo, redo...)
		}
	}
	return p
}

// finish reports whatever has not been covered. That includes work that is left with no request
// in flight and no failure: it would be a bug, but never a short list.
func (r *run) finish(given []Job) error {
	var failed, left []Gap
	for i, job := range r.jobs {
		l := r.listings[i]
		if l == nil {
			l = newListing(job, store.Traits{}, Auto, &r.lastID)
		}
		failed = append(failed, r.unread[i]...)
		for _, h := range l.Cover.Holes() {
			if g := (Gap{job.Bucket, h.Prefix, h.After, h.Until, h.Err}); h.Err != nil {
				failed = append(failed, g)
			} else {
				left = append(left, g)
			}
		}
	}
	if len(failed)+len(left) == 0 {
		return nil
	}
	if r.lister.opts.PositionEvery > 0 && r.survey == nil && len(r.unread) == 0 {
		at := r.position()
		if len(failed) > 0 && errors.Is(failed[0].Err, ErrRequestLimit) && slices.EqualFunc(given, at.Work, func(j Job, w Work) bool { return reflect.DeepEqual(j.Work, w) }) {
			failed[0].Err = fmt.Errorf("%w; that is too few to get any further, so another run needs a higher limit", failed[0].Err)
		}
		if err := r.deliver(Page{Position: at}); err != nil {
			return err
		}
	}
	return &IncompleteError{Gaps: append(failed, left...)}
}
