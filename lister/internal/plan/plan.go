// Package plan answers: what should be asked next?
//
// The contract. A Planner only proposes. It gets every request from a cover.Cover, and reshapes the
// work only by that Cover's methods, so a bad plan costs time and requests, and never a key. What
// it owes is this:
//
//   - While work is left and nothing is in flight, Next has a request.
//   - With P the requests of a serial listing, a whole listing takes at most
//     min(3 P + 10, 1.25 P + 400), and under a cap 1.5 P + 10 (budget.go).
//
// It enters a task flat or as a walk (enter.go, levels.go), follows and jumps (follow.go), cuts
// ranges (cut.go, hints.go), and where there is no StartAfter, shares by prefix (tokens.go). It has
// no goroutines and no clock, and knows nothing of delivery.
package plan

import (
	"errors"
	"slices"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A Job is what a Planner works with.
type Job struct {
	Cover   *cover.Cover
	Server  *trust.Server
	Guide   *guide.Guide
	Folders bool
	// Hints holds keys of an earlier listing, in order and about evenly spaced.
	Hints []string
	Walks Walks
}

// A Planner proposes the requests of one job. It enters tasks and keeps the budget, and leaves the way
// through each task to one of two planners.
type Planner struct {
	Job
	*Run

	ranges *rangePlanner
	tokens *tokenPlanner

	tasks  []*task
	levels []*level
	ready  []*cover.Request
	asked  map[*cover.Request]*question

	sizes sizes
	walks walks
	// thrifty is set once the job is known to be less than a whole listing. Its P is then unknown,
	// and mostly small.
	thrifty bool
	// sampling makes it a survey, which follows no chain.
	sampling bool
	// onlyLevels is set once a listing without a delimiter has been denied, and one with it not, or if the store has no other.
	onlyLevels bool
	// leadsTried counts the leads asked for one by one because nothing else would do.
	leadsTried int
}

// A task is a cover.Task that has started, and what is guessed of it.
type task struct {
	*cover.Task
	origin
	seen    int  // entries received
	levels  int  // of its own that have folders left
	scouted bool // it has reported as a scout, and has not had to jump since

	chains []*chain // one for each gap
	cuts   []string // the StartAfter of each cut in flight
	pages  float64  // listed in ranges

	byToken
}

// An origin is how a task came about.
type origin struct {
	// root is the widest prefix that the job has been allowed to list.
	root string
	// scout is the depth whose folder size this task is to report, or zero.
	scout int
	// flatAt is the depth at which a walk has been found not to pay, or zero.
	flatAt int
	// spread: the task is a share of a long list of leads.
	spread bool
	// denied: the task has been denied without a delimiter.
	denied bool
}

// A question is why a request was made, and then what See has noted of its reply.
type question struct {
	task  *task
	chain *chain // that it goes on from
	like  string // the key that a cut was modelled on
	empty int    // pages that a cut has followed
	page
}

// New returns the Planner of a job.
func New(job Job, run *Run) *Planner {
	p := &Planner{Job: job, Run: run, onlyLevels: job.Server.ByFolders(), walks: newWalks(job.Walks), asked: map[*cover.Request]*question{}}
	p.ranges, p.tokens = &rangePlanner{Planner: p}, &tokenPlanner{p}
	return p
}

// Next returns a request that is needed, or nil if there is none for now.
func (p *Planner) Next() *cover.Request {
	for {
		if len(p.ready) > 0 {
			r := p.ready[0]
			if p.ready[0], p.ready = nil, p.ready[1:]; r.Task().Open() {
				return r
			}
			p.answered(r)
		} else if !p.enterLevel() {
			t, given, ok := p.Cover.Open()
			if !ok {
				return nil
			}
			p.enterGiven(t, given)
		}
	}
}

// Spare returns a request that would save time, or nil. It is for when Next has none, and there is
// room for more.
func (p *Planner) Spare() *cover.Request {
	p.sweep()
	if p.Server.State() == trust.Tokens {
		return p.tokens.propose()
	}
	return p.ranges.propose()
}

// ask queues a request that is needed.
func (p *Planner) ask(r *cover.Request, t *task, from *chain) {
	if p.ready, p.asked[r] = append(p.ready, r), (&question{task: t, chain: from}); from != nil {
		from.busy = true
	}
}

// guess notes a request that may prove wasted.
func (p *Planner) guess(r *cover.Request, q question) *cover.Request {
	q.guess, p.asked[r] = true, &q
	p.pending++
	return r
}

func (p *Planner) answered(r *cover.Request) *question {
	q := p.asked[r]
	if delete(p.asked, r); q.guess {
		p.pending--
	}
	if q.chain != nil {
		q.chain.busy = false
	}
	if q.task != nil && q.task.awaited == r {
		q.task.awaited = nil
	}
	return q
}

// See shows the planner a reply before the cover takes it.
func (p *Planner) See(r *cover.Request, proof trust.Proof) {
	q := p.asked[r]
	if proof.Token != "" && r.MaxKeys == 0 {
		p.pageSize = max(p.pageSize, len(proof.Entries))
	}
	switch t := q.task; {
	case t == nil:
		p.ranges.named(r, proof.Reply)
	case t.Open() && !r.Head && !r.ForBranches():
		p.onlyLevels = p.onlyLevels || t.denied
		p.look(t, r, q, proof)
	}
}

// Took tells the planner what the cover made of a reply that it has seen.
func (p *Planner) Took(r *cover.Request, res cover.Result) {
	q := p.answered(r)
	t := q.task
	if t == nil {
		p.spent++
		return
	}
	p.account(r, q, res)
	t.sync()
	if len(t.chains) > 0 && !r.ForBranches() {
		p.ranges.placed(t, r, q, res)
	}
	for _, l := range res.Levels {
		p.addLevel(t, l, res.Gap)
	}
	if r.ForBranches() {
		p.tokens.branched(t, q)
	}
	p.advance(t)
}

// Failed looks for another way to ask, and reports whether the task can go on.
func (p *Planner) Failed(r *cover.Request, err error, mended bool) bool {
	q := p.answered(r)
	t := q.task
	switch denied := errors.Is(err, store.ErrDenied); {
	case t == nil:
		p.naming--
	case !t.Open():
	case r.ForBranches():
		t.giveUpSharing()
		p.advance(t)
	case r.Head && (denied || errors.Is(err, store.ErrRefused) || errors.Is(err, store.ErrNoSuchKey)):
		p.start(t.Task, t.origin, cover.Method{Prefix: t.Range().Prefix}) // any of these may be said of a key that is there
	case mended && r.StartAfter != "":
		p.advance(t)
	case mended && t.seen == 0:
		p.restart(t, t.IsLevel())
	default:
		return denied && t.seen == 0 && !r.IsCut() && p.denied(t)
	}
	return true
}

// advance finds the next move of everything in t that waits for nothing. A task can fall from ranges to tokens.
func (p *Planner) advance(t *task) {
	if t.Open() && t.NeedsLevel() && !t.IsLevel() {
		p.tokens.goRound(t)
	}
	if p.ranges.advance(t); t.Open() && t.ByToken() {
		p.tokens.advance(t)
	}
	if t.sync(); !t.Open() {
		p.reported(t)
	}
}

// Wake goes on with what has waited for the server's state to change.
func (p *Planner) Wake() {
	for _, t := range slices.Clone(p.tasks) {
		p.advance(t)
	}
}

// sweep forgets the tasks that have ended.
func (p *Planner) sweep() {
	p.tasks = slices.DeleteFunc(p.tasks, func(t *task) bool { return !t.Open() })
}

// account enters a reply in the budget.
func (p *Planner) account(r *cover.Request, q *question, res cover.Result) {
	t, size := q.task, float64(max(p.pageSize, 1))
	if q.truncated {
		size = float64(max(q.entries, 1))
	}
	worth := float64(res.Fresh) / size
	switch {
	case r.ForBranches():
		p.spent++
		return
	case r.Head, p.pageSize == 0 && !q.truncated:
		return
	case q.entries == 0 && q.truncated && !r.IsCut():
		worth = 1 // a serial listing has its empty pages too
	}
	if p.earn(worth, p.thrifty && !t.ByToken()); t.ByToken() {
		if t.charged && !t.Open() {
			p.spent -= worth
		}
		return
	}
	t.pages += worth
	asked := min(1, float64(q.entries)/size)
	if r.IsCut() || !t.Open() && q.entries == 0 && q.guess {
		asked = 1
	} else if r.Token == "" && (p.thrifty || p.capped) && p.spare(true) >= pendingCost && (q.chain == nil || q.chain.waited < longWait) {
		p.spent += joinCost // a walk's first pages are mostly part empty, but must not put cuts in debt
	}
	p.spent += max(0, asked-worth)
	p.joins += max(len(t.Gaps()), 1) - max(len(t.chains), 1)
}
