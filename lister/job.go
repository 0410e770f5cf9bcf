package lister

import (
	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/plan"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A planner proposes requests, and hears of their outcomes. See [plan.Planner].
type planner interface {
	Next() *cover.Request
	Spare() *cover.Request
	See(*cover.Request, trust.Proof)
	Took(*cover.Request, cover.Result)
	Failed(r *cover.Request, err error, mended bool) (goesOn bool)
	Wake()
	Walked() plan.Walks
}

// A request is a query, and who made it. Trust's probe, a request for the rest of a key's versions, and
// one that is made early are not the planner's.
type request struct {
	trust.Ask
	of    *cover.Request
	rest  bool
	early bool
}

func (r request) isProbe() bool { return r.of == nil && !r.rest && !r.early }

// A listing is one job under way. It passes each reply through trust, cover and plan, and has no
// goroutines and no clock.
type listing struct {
	plan.Job
	planner            planner
	versions, restores bool
	state              trust.State
	probe              *trust.Ask // that has met an empty page
	held               []heldReply
	ahead              ahead
}

// A heldReply waits for the probe.
type heldReply struct {
	*cover.Request
	store.Reply
}

func newListing(job Job, traits store.Traits, method Listing, lastID *uint64) *listing {
	choice := map[Listing]trust.Choice{Ranges: trust.Believe, Folders: trust.Avoid, Serial: trust.Avoid}[method]
	l := &listing{Job: plan.Job{Guide: &guide.Guide{}, Folders: job.Folders, Hints: job.Hints, Walks: job.Walks}, versions: job.Versions, restores: job.Restores}
	if job.Guide != nil {
		l.Guide = guide.New(job.Guide.Below)
	}
	l.ahead = newAhead(job, l.Guide)
	l.Server = trust.NewServer(job.Bucket, traits, job.Work.known(), choice)
	l.Cover, l.state = cover.New(job.Work.Units, job.Folders, l.Guide, l.Server, lastID), l.Server.State()
	return l
}

// next returns a request that is needed, or with spare set, one that would save time.
func (l *listing) next(spare bool) (request, bool) {
	a, rest := l.Cover.Unasked(true)
	if !rest {
		for r, ok := l.propose(spare); ok; r, ok = l.propose(spare) {
			r.Versions, r.Restores = l.versions, l.restores
			l.Cover.Asked(r.Query)
			if e := l.ahead.claim(r); e == nil {
				return r, true
			} else if e.come {
				l.handle(r, e.reply, nil)
			}
		}
		if r, ok := l.ahead.next(); ok {
			return r, true
		}
		a, rest = l.Cover.Unasked(false)
	}
	return request{Ask: a, rest: true}, rest
}

func (l *listing) propose(spare bool) (request, bool) {
	if a, ok := l.Server.Probe(); ok {
		return request{Ask: a}, true
	} else if l.probe != nil {
		a, l.probe = *l.probe, nil
		return request{Ask: a}, true
	}
	propose := l.planner.Next
	if spare {
		propose = l.planner.Spare
	}
	if r := propose(); r != nil {
		return request{Ask: r.Ask, of: r}, true
	}
	a, ok := l.Server.Probe()
	return request{Ask: a}, ok
}

// handle takes the outcome of a request.
func (l *listing) handle(r request, reply store.Reply, err error) {
	if r.early {
		wanted := l.ahead.take(r.Query, reply, err)
		if wanted == nil {
			return
		}
		r = *wanted
	}
	if l.Cover.TakeRest(r.Query, reply, err, r.rest); r.rest {
		return
	}
	if err == nil && !r.Head {
		l.Server.Notice(r.Ask, reply)
	}
	switch {
	case r.isProbe():
		if l.probe, err = l.Server.Probed(r.Ask, reply, err); err != nil {
			l.Cover.FailRanges(err)
		}
	case err == nil:
		l.held = append(l.held, heldReply{r.of, reply})
	default:
		l.Cover.Missing(r.of, err)
		mended := r.of.Task() != nil && !r.of.ForBranches() && l.Server.Refused(r.Ask, err)
		if l.Cover.FallBack(); !l.planner.Failed(r.of, err, mended) {
			l.Cover.Fail(r.of.Task(), err)
		}
	}

	changed := l.state != l.Server.State()
	if l.state = l.Server.State(); changed {
		l.Cover.FallBack()
	}
	held := l.held
	l.held = nil
	for _, h := range held {
		if l.Cover.Waits(h.Request, h.Reply) {
			l.held = append(l.held, h)
			continue
		}
		proof := l.Server.Judge(h.Ask, h.Reply)
		l.planner.See(h.Request, proof)
		l.planner.Took(h.Request, l.Cover.Take(h.Request, proof))
	}
	if changed || err != nil {
		l.planner.Wake()
	}
}

// position returns the work that is left, and the units that will be listed again from their start.
func (l *listing) position() (Work, []uint64) {
	units, redo := l.Cover.Position()
	return workOf(l.Server.Known(), units...), redo
}
