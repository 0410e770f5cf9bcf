package plan

import (
	"strings"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// An approach is what is known about a task before it is entered.
type approach uint8

const (
	// atTheTop: nothing is known, not even how far the user's rights reach.
	atTheTop approach = iota
	// asSizeSays: walk it if folders at its depth have been big.
	asSizeSays
	// walkIt: a flat listing of it has been wasted.
	walkIt
	// asBefore: an earlier listing entered its like one by one.
	asBefore
)

func (p *Planner) tokensOnly() bool { return p.Server.State() == trust.Tokens }

// enterGiven starts on a unit that was given, and not found. One that a run had begun goes on as it was.
func (p *Planner) enterGiven(t *cover.Task, given cover.Unit) {
	o := origin{root: given.Prefix}
	p.thrifty = p.thrifty || given.Bounded()
	switch {
	case t == nil:
	case t.Required(), given.Kind != cover.Folder && (p.tokensOnly() || len(given.Done) == 0 && !given.ByToken):
		p.enter(t, o, atTheTop)
	default:
		p.start(t, o, cover.Method{Prefix: given.Prefix, Level: given.Kind == cover.Folder, ByToken: given.ByToken})
	}
}

// enter decides how to list t, which may be nil, and starts on it.
func (p *Planner) enter(t *cover.Task, o origin, how approach) {
	if t == nil {
		return
	}
	r, outlook, leads := t.Range(), t.Outlook(), t.Outlook().Next
	if how == atTheTop && (r.After == "" || p.tokensOnly()) {
		o.root = r.Prefix
	}
	p.thrifty = p.thrifty || len(leads) > 0
	big := how == walkIt || how == asSizeSays && p.sizes.big(keys.Depth(r.Prefix)) ||
		how == asBefore && (len(leads) > 0 || p.walks.depths[keys.Depth(r.Prefix)])
	switch {
	case p.Folders:
		p.enterForFolders(t, o)
	case outlook.Verdict == guide.Exact:
		p.ask(p.Cover.LookUp(t), &task{Task: t, origin: o}, nil)
	case how != walkIt && outlook.Verdict == guide.Mixed && p.walks.has(r.Prefix) && !r.Bounded():
		p.walk(t, o)
	case p.asksEach(t, how, big):
		top := o.root == r.Prefix && !p.sizes.known()
		p.enterEach(t, origin{root: o.root}, top, asSizeSays)
	case t.Doubted() && r.After != "", p.tokensOnly() && (r.Bounded() || !t.Untouched()):
		p.walk(t, o)
	case big && len(leads) > 0 && !p.tokensOnly() && (how != walkIt || o.spread || !areFolders(r.Prefix, leads)):
		p.spread(t, o, how)
	case big && (outlook.Verdict == guide.Mixed && outlook.Separator == "" || len(leads) > 0):
		p.walk(t, o)
	case len(leads) > 0 && r.After == "":
		p.start(t, o, cover.Method{Prefix: keys.CommonPrefix(leads[0], leads[len(leads)-1])})
	default:
		p.flat(t, o)
	}
}

func (p *Planner) asksEach(t *cover.Task, how approach, big bool) bool {
	switch leads := t.Outlook().Next; {
	case len(leads) == 0:
		return false
	case how == atTheTop:
		return len(leads) <= firstKeys || len(leads) <= firstLeads && p.Guide.Below(leads[0]).Verdict != guide.Exact
	case p.tokensOnly() && !p.Server.WholeFolders() && !areFolders(t.Range().Prefix, leads):
		return how == walkIt && len(leads) <= tokenLeads
	default:
		return len(leads) <= fewLeads && (how == walkIt || big && p.tokensOnly())
	}
}

// enterEach enters each lead of t by itself. With top set, the user's rights may stop at it.
func (p *Planner) enterEach(t *cover.Task, o origin, top bool, how approach) {
	leads := t.Outlook().Next
	for _, part := range p.Cover.Divide(t, len(leads)) {
		for _, lead := range leads {
			if top && strings.HasPrefix(part.Range().Prefix, lead) {
				o.root = lead
			}
		}
		p.enter(part, o, how)
	}
}

// spread lists leads as key ranges, so that one page can serve several. If that has just been
// wasted, it makes several ranges, each of which may be spread again.
func (p *Planner) spread(t *cover.Task, o origin, how approach) {
	shares, leads := 1, t.Outlook().Next
	if how == walkIt {
		shares, o.spread = fewLeads, true
	}
	for _, part := range p.Cover.Divide(t, shares) {
		if part.Range().After == "" || len(leads) <= shares {
			p.enter(part, o, asSizeSays)
		} else {
			p.flat(part, o)
		}
	}
}

func areFolders(prefix string, leads []string) bool {
	return strings.Contains(leads[0][len(prefix):], "/")
}

// enterForFolders walks t for a job that wants folders. A folder that only the guide has named is
// looked for in its parent, to see that it exists.
func (p *Planner) enterForFolders(t *cover.Task, o origin) {
	prefix := t.Range().Prefix
	if n := len(t.Outlook().Next); n > 0 && n <= firstLeads && p.leadsTried < mostNamedFolders {
		p.leadsTried += n
		p.enterEach(t, o, false, walkIt)
		return
	}
	if t.Announces() {
		prefix = strings.TrimSuffix(prefix, "/")
	}
	p.start(t, o, cover.Method{Prefix: prefix, Level: true})
}

// flat lists t without a delimiter. If it needs StartAfter, it goes under the widest prefix
// allowed, so that the reply runs on past its end rather than claiming that there is no more.
func (p *Planner) flat(t *cover.Task, o origin) {
	if t == nil {
		return
	}
	prefix, state := t.Range().Prefix, p.Server.State()
	if t.Range().After != "" && strings.HasPrefix(prefix, o.root) && state != trust.Untested && state != trust.Tokens && t.Untouched() {
		prefix = o.root
	}
	p.start(t, o, cover.Method{Prefix: prefix, Level: p.onlyLevels})
}

func (p *Planner) walk(t *cover.Task, o origin) {
	p.start(t, o, cover.Method{Prefix: t.Range().Prefix, Level: true})
}

func (p *Planner) start(ct *cover.Task, o origin, m cover.Method) *task {
	t := p.adopt(ct, o, m)
	p.advance(t)
	return t
}

// adopt starts a task, and asks for nothing yet.
func (p *Planner) adopt(ct *cover.Task, o origin, m cover.Method) *task {
	untouched := ct.Untouched()
	p.Cover.Start(ct, m)
	if len(p.tasks) == cap(p.tasks) {
		p.sweep()
	}
	t := &task{Task: ct, origin: o}
	if p.tasks = append(p.tasks, t); m.Level {
		p.walks.note(t, 0)
	}
	if t.sync(); len(t.chains) > 0 && untouched {
		t.chains[0].unasked = t.Range().After == "" || t.IsLevel() && !t.Doubted()
	}
	return t
}

// restart lists t afresh, under its own prefix.
func (p *Planner) restart(t *task, level bool) bool {
	again, ok := p.Cover.Reopen(t.Task)
	if p.reported(t); again != nil {
		p.start(again, t.origin, cover.Method{Prefix: again.Range().Prefix, Level: level, ByToken: t.ByToken() && !t.OnTrial()})
	}
	return ok
}

// walkPays reports whether the guide knows a better way through r than a flat listing.
func (p *Planner) walkPays(r keys.Range) bool {
	n, o := p.Guide.Follow(r)
	return o.Verdict != guide.Open && o.Separator == "" || len(o.Next) > 0 || n.Prefix != r.Scope()
}

// walkOn enters next, which is the part r of a task whose flat listing was being wasted.
func (p *Planner) walkOn(t *task, next *cover.Task, r keys.Range) {
	if next == nil {
		return
	}
	how, n := walkIt, next.Range()
	if len(next.Outlook().Next) == 0 && n.After == "" && keys.Depth(n.Prefix) > keys.Depth(r.Scope()) {
		how = asSizeSays // the guide leads somewhere that the page has not been
	}
	p.enter(next, origin{root: t.root, spread: t.spread || t.IsLevel()}, how)
}

// denied asks for a task in a narrower way, since rights often stop at a prefix or demand a
// delimiter. It reports whether there was one.
func (p *Planner) denied(t *task) bool {
	asked := t.Range().Prefix
	n, o := p.Guide.Follow(t.Range())
	narrower := n.Prefix != asked && (!p.Folders || n.Prefix == asked+"/")
	each := len(o.Next) > 0 && !p.Folders && p.leadsTried+len(o.Next) <= mostDeniedLeads
	if t.Required() || t.Outlook().Verdict == guide.Exact && !p.Folders || p.Server.WholeFolders() || !narrower && !each && t.IsLevel() {
		return false
	}
	again, ok := p.Cover.Reopen(t.Task)
	switch p.reported(t); {
	case again == nil:
	case each:
		p.leadsTried += len(o.Next)
		p.enterEach(again, origin{}, true, atTheTop)
	case narrower:
		p.start(again, origin{root: again.Range().Prefix}, cover.Method{Prefix: again.Range().Prefix, Level: t.IsLevel()})
	default:
		p.walk(again, origin{root: t.root, denied: true})
	}
	return ok
}
