package plan

import (
	"slices"
	"sort"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/plan/keyspace"
)

// A chain is the pages that lead into one gap, and what they suggest of it.
type chain struct {
	*cover.Gap
	busy    bool // a request from it is in flight
	levels  int  // of its pages, that have folders left
	unasked bool // it is to begin with the first page

	// What its latest page showed.
	wasted       bool   // a walk would have been cheaper
	mostlyDead   bool   // as wasted, but it stays set when the walk has been thought better of
	lateKey      string // a key three quarters through it
	claim        *claim
	trail        keyspace.Trail
	needsNoNames bool // of the folders that it lies in

	// age counts its pages, and waited those since the gap was last cut.
	age, waited int
	// misses counts the cuts in the gap that have found nothing lately, and emptyAfter is the
	// lowest that found nothing before the gap's end.
	misses     float32
	emptyAfter string

	// The best next cut, computed on demand.
	ahead    *keyspace.Gap
	cutKnown bool
	cut      keyspace.Cut
}

// A claim is a reply to StartAfter after which there is no token to go on with.
type claim struct {
	startAfter string
	entries    int
}

// sync gives t a chain for each gap that it has now.
func (t *task) sync() {
	t.chains = slices.DeleteFunc(t.chains, func(c *chain) bool { return !c.Open() || !t.Open() })
	for i, g := range t.Gaps() {
		if t.Open() && (i == len(t.chains) || t.chains[i].Gap != g) {
			c := &chain{Gap: g}
			if i > 0 {
				c.emptyAfter, t.chains[i-1].ahead = t.chains[i-1].emptyAfter, nil
			}
			t.chains = slices.Insert(t.chains, i, c)
		}
	}
}

// chainAt returns the chain of the first gap that ends after bound, or nil.
func (t *task) chainAt(bound string) *chain {
	if i := sort.Search(len(t.chains), func(i int) bool { return t.chains[i].Until() > bound }); i < len(t.chains) {
		return t.chains[i]
	}
	return nil
}

// placed keeps what a page says about the way on from where it ended.
func (p *rangePlanner) placed(t *task, r *cover.Request, q *question, res cover.Result) {
	if r.IsCut() && r.MaxKeys == 0 {
		p.cutEnded(t, r, q, res)
	}
	if res.Gap == nil {
		return
	}
	c := t.chainAt(res.Gap.After())
	if q.entries > 0 && q.reach >= c.After() {
		c.wasted, c.mostlyDead, c.lateKey, c.trail, c.ahead, c.claim = q.wasted, q.wasted, q.lateKey, q.trail, nil, nil
		c.needsNoNames = false
		c.age, c.waited, c.misses = c.age+1, c.waited+1, c.misses/2
	}
	// A full page that has lost its token to trimming claims nothing: StartAfter goes on from it.
	if q.stuck && (q.claims || res.Fresh == 0) && r.MaxKeys == 0 && (c == q.chain || q.reach >= c.After()) {
		c.claim = &claim{r.Claim(), q.entries}
	}
	if c.emptyAfter <= c.After() {
		c.emptyAfter = ""
	}
}

// advance finds the next move of each of t's chains that waits for nothing.
func (p *rangePlanner) advance(t *task) {
	for i := 0; t.Open() && !t.ByToken() && t.branches == nil; i++ {
		if t.sync(); i >= len(t.chains) {
			break
		}
		c := t.chains[i]
		for moved := true; moved && c.Open() && t.Open() && !c.busy && c.levels == 0 && t.branches == nil; {
			moved = p.move(t, c)
		}
		if !c.Open() {
			i--
		}
		for i+1 < len(t.chains) && t.chains[i+1].busy && t.chains[i+1].Open() && c.Open() {
			i++
		}
	}
}

// hasToken reports whether c's token is as good as a StartAfter would be, or can check a claim.
func (p *rangePlanner) hasToken(t *task, c *chain) bool {
	tail, ok := c.Token()
	return ok && (tail == c.After() || c.claim != nil && tail >= c.claim.startAfter || tail >= p.Cover.StartAfter(t.Task, c.Gap))
}

// move goes on from the start of a gap: over what is dead, into a walk, or to the next page. It
// returns false if it has to wait.
func (p *rangePlanner) move(t *task, c *chain) bool {
	if c.unasked {
		c.unasked = false
		p.ask(p.Cover.Continue(t.Task, c.Gap), t, c)
		return true
	}
	dead, hasToken := p.Cover.Dead(t.Task, c.After()), p.hasToken(t, c)
	// A short dead run is not worth a StartAfter, which has to be checked.
	skips := dead >= c.Until() || dead > c.After() && (!hasToken || c.wasted || p.Guide.Skip(t.Range().Prefix, c.lateKey) >= dead)
	if skips && t.scouted { // it was flat only to measure, and would jump from one folder to the next in turn
		t.scouted, c.wasted = false, true
	}
	if (skips || c.wasted || !hasToken && (c.claim == nil || c.claim.entries < 2)) && !p.Server.Sure() {
		return false
	}
	switch {
	case c.wasted && dead < c.Until():
		c.wasted = false
		p.leaveFlat(t, c)
	case skips && p.Cover.Skip(t.Task, c.Gap):
		p.thrifty = p.thrifty || c.Open()
	case p.sampling && c.age > 0:
		return false
	case hasToken:
		p.ask(p.Cover.Continue(t.Task, c.Gap), t, c)
	case c.claim == nil:
		p.ask(p.Cover.Jump(t.Task, c.Gap), t, c)
	case c != t.chains[0]:
		return false // the chain before it will bring a token
	default:
		p.confirm(t, c)
	}
	return true
}

// leaveFlat looks for a better way through a gap whose flat listing is being wasted.
func (p *rangePlanner) leaveFlat(t *task, c *chain) {
	r := t.RangeOf(c.Gap)
	if separator := p.Guide.Below(t.Own()).Separator; separator != "" && !t.unshared && !p.sampling {
		t.branches = p.Cover.Branches(t.Task, separator)
		p.ask(t.branches.Next(), t, nil)
	} else if p.Cover.CanDetach(t.Task) && p.walkPays(r) {
		next, _ := p.Cover.Detach(t.Task, c.Gap, false)
		p.walkOn(t, next, r)
	}
}

// confirm checks the claim that a gap is empty. If the page can be had one entry short, it comes
// with a token. Otherwise the folders that the gap begins in are asked what else they hold.
func (p *rangePlanner) confirm(t *task, c *chain) {
	if n := c.claim.entries; n > 1 {
		c.claim.entries = 0
		if r := p.Cover.Cut(t.Task, c.claim.startAfter, n-1); r != nil {
			p.ask(r, t, c)
		}
		return
	}
	next, ok := p.Cover.Detach(t.Task, c.Gap, true)
	if !ok {
		next, _ = p.Cover.Reopen(t.Task)
	}
	switch {
	case next == nil:
	case !ok, t.Doubted() && t.IsLevel():
		level := t.IsLevel() && (p.Folders || p.onlyLevels || p.amongFiles(next.Range()) == 0) // a flat chain can go over to its leads
		p.start(next, t.origin, cover.Method{Prefix: max(t.Range().Prefix, keys.FolderOf(next.Range().Prefix)), Level: level, ByToken: true})
	default:
		p.enter(next, origin{root: t.root}, walkIt)
	}
}
