package plan

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// A tokenPlanner plans the tasks that cannot send StartAfter.
type tokenPlanner struct{ *Planner }

// byToken is what is guessed of a task that has one chain of tokens. The only way to list it in
// parallel is to ask for its branches beside the chain, and to give some a chain of their own. Each
// of those wastes at most a request, which is paid before it starts.
type byToken struct {
	awaited *cover.Request // the next page
	begun   bool

	age      int  // pages since its prefix was last narrowed
	folders  int  // that those pages have been in, below the prefix
	crowded  bool // the last of them had too many folders to be worth naming
	walkDue  bool // the last of them was wasted
	leadsDue bool // enough of them were, among files, to ask for each lead instead
	branches *cover.Branches
	naming   bool    // a page of the branches is in flight
	needs    float64 // the allowance for the cheapest way to share them
	unshared bool    // they are of no use
	paused   bool    // the chain waits for them
	charged  bool    // it has been paid for as a wasted request
}

func (t *byToken) giveUpSharing() { t.branches, t.unshared, t.paused = nil, true, false }

// look learns from a full page of a flat chain.
func (p *tokenPlanner) look(t *task, q *question, entries []store.Entry, isFirst bool) {
	own, folders, last := t.Own(), 0, ""
	for i := range entries {
		if key := entries[i].Key; strings.HasPrefix(key, own) && (last == "" || !strings.HasPrefix(key, last)) {
			if child, ok := keys.ChildOf(own, key); ok {
				folders, last = folders+1, child
			}
		}
	}
	t.age, t.folders = t.age+1, max(t.folders+folders-1, folders)
	t.crowded = folders == 0 || folders > manyFolders || folders*2 > len(entries)
	if t.OnTrial() && !p.tokensOnly() {
		return
	}
	separator := p.Guide.Below(own).Separator
	t.walkDue = q.wasted && (folders > 0 || separator != "" || len(t.Outlook().Next) > 0) || p.sampling && !t.crowded && folders <= fewFolders
	leads := 0
	if q.wasted && folders == 0 && !p.sampling && !p.Server.WholeFolders() {
		leads = p.amongFiles(t.Range().Narrow(own))
	}
	switch {
	case q.wasted && separator != "" && !t.unshared && t.branches == nil && !p.tokensOnly(): // they could not be confirmed
		t.branches, t.naming, t.walkDue = p.Cover.Branches(t.Task, separator), true, false
		p.ask(t.branches.Next(), t, nil)
	case separator != "":
		t.walkDue = false
	case leads > 0: // a walk would list the same files
		t.walkDue, t.leadsDue = false, leads <= tokenLeads+leadsPerPage*t.age
	case !isFirst:
	case t.walkDue:
		p.walkInstead(t) // the page is dropped, so the walk has nothing to leave out
	case (p.Server.NoKnownOrder() || p.Server.WholeFolders()) && !t.crowded && !t.unshared && p.concurrency > 1 &&
		len(p.tasks) < busyChains && p.spare(false) >= float64(folders+2):
		// With no order, only a chain that has delivered nothing can be shared.
		p.spent++
		p.pause(t)
	}
}

// pause starts t afresh, to wait for its branches.
func (p *tokenPlanner) pause(t *task) {
	again, _ := p.Cover.Reopen(t.Task)
	if p.reported(t); again == nil {
		return
	}
	n := p.adopt(again, t.origin, cover.Method{Prefix: again.Range().Prefix, ByToken: true})
	n.branches, n.paused, n.naming, n.age, n.folders = p.Cover.Branches(again, "/"), true, true, 1, 1
	p.ask(n.branches.Next(), n, nil)
}

// goRound finds another way for a prefix that cannot be paged without a delimiter.
func (p *tokenPlanner) goRound(t *task) {
	if t.ByToken() && !t.OnTrial() && !t.paused && !t.unshared && !p.sampling {
		t.branches, t.paused, t.naming, t.age, t.folders = p.Cover.Branches(t.Task, "/"), true, true, 1, 1
		p.spent++
		p.ask(t.branches.Next(), t, nil)
	} else if !t.paused {
		p.restart(t, true)
	}
}

func (p *tokenPlanner) walkInstead(t *task) {
	next, ok := p.Cover.Reopen(t.Task)
	if t.walkDue = t.walkDue && !ok; next == nil {
		return
	}
	if leads := next.Outlook().Next; len(leads) > 0 && p.asksEach(next, walkIt, true) || next.Range().Prefix != t.Own() {
		p.enter(next, origin{root: t.root}, walkIt)
	} else {
		p.walk(next, origin{root: t.root, flatAt: t.flatAt})
	}
}

// amongFiles returns how many leads r has, if they are the starts of names in one folder.
func (p *Planner) amongFiles(r keys.Range) int {
	if r, o := p.Guide.Follow(r); len(o.Next) > 0 && !areFolders(r.Prefix, o.Next) {
		return len(o.Next)
	}
	return 0
}

// askEachLead replaces a chain by one for each of its leads.
func (p *tokenPlanner) askEachLead(t *task) {
	t.leadsDue = false
	if next, _ := p.Cover.Reopen(t.Task); next != nil && len(next.Outlook().Next) > 0 {
		p.enterEach(next, origin{root: t.root}, false, asSizeSays)
	} else {
		p.enter(next, origin{root: t.root}, asSizeSays)
	}
}

// advance asks for the next page of a chain, unless there is something better to do.
func (p *tokenPlanner) advance(t *task) {
	switch {
	case t.awaited != nil:
	case t.walkDue:
		p.walkInstead(t)
	case t.leadsDue:
		p.askEachLead(t)
	case t.pages > 0 && t.age == 0 && p.thrifty && !t.IsLevel() && !t.unshared:
		// It has fallen back from ranges, and may be a small part of its prefix.
		t.pages, t.unshared = 0, true
		if next, _ := p.Cover.Reopen(t.Task); next != nil {
			p.enter(next, origin{root: t.root}, asSizeSays)
		}
	}
	if t.Open() && t.branches != nil && !t.naming {
		p.share(t)
	}
	if !t.Open() || t.awaited != nil || t.levels > 0 || t.paused || p.sampling && t.age > 0 && !t.OnTrial() {
		return
	}
	if t.awaited = p.Cover.Next(t.Task); !t.begun {
		t.begun = true
		for r, q := range p.asked { // a request from the time of its ranges may be the very same
			if q.task == t && r.Query == t.awaited.Query && r.Claim() == "" && !r.ForBranches() {
				t.awaited = r
				return
			}
		}
	}
	p.ask(t.awaited, t, nil)
}

// propose returns a request for the branches of the chain that has lasted longest, or nil.
func (p *tokenPlanner) propose() *cover.Request {
	if p.sampling || p.spare(false) < 1+pendingCost {
		return nil
	}
	var oldest *task
	for _, t := range p.tasks {
		switch {
		case t.branches != nil && !t.naming && !t.crowded && t.branches.Next() != nil:
			t.naming = true
			return p.guess(t.branches.Next(), question{task: t})
		case t.branches != nil || t.IsLevel() || t.crowded || t.unshared || t.age <= len(p.tasks)/busyChains:
		case (oldest == nil || t.age > oldest.age) && p.Cover.Settles(t.Task):
			oldest = t
		}
	}
	if oldest == nil {
		return nil
	}
	oldest.branches, oldest.naming, oldest.needs = p.Cover.Branches(oldest.Task, "/"), true, 0
	return p.guess(oldest.branches.Next(), question{task: oldest})
}

// branched takes a page of branches.
func (p *tokenPlanner) branched(t *task, q *question) {
	if t.naming = false; t.branches == nil || !t.Open() {
		return
	}
	_, complete := t.branches.Entries()
	switch next := t.branches.Next(); {
	case complete && !t.ByToken():
		parts, _ := p.Cover.Share(t.branches, nil)
		for _, part := range parts {
			p.enter(part, origin{root: t.root}, asSizeSays)
		}
	case complete, next != nil && q.guess:
		return
	case next != nil && (t.NeedsLevel() || next.MaxKeys == 1 || p.spare(false) >= 1):
		t.naming = true
		p.ask(next, t, nil)
		return
	}
	t.giveUpSharing()
}

// share gives some of a chain's branches a chain of their own, once that can be afforded.
func (p *tokenPlanner) share(t *task) {
	entries, complete := t.branches.Entries()
	// A task that has been in ranges may have to read all that again.
	spare := p.spare(false) - t.pages
	if !complete || spare < t.needs && !t.paused {
		return
	}
	var prefixes []string
	s := splitter{wants: p.Cover.Wants(t.branches), tail: t.Tail(), whole: p.Server.WholeFolders(),
		branchPages: max(float64(t.age)/float64(t.folders), 1/float64(p.pageSize)), filePages: 1 / float64(p.pageSize)}
	if t.folders == 1 {
		s.branchPages = max(s.branchPages, bigFolder)
	}
	// Below a separator, the guide has leads for each name.
	byName := p.Guide.Below(t.Own()).Separator != ""
	if !byName {
		if prefixes, t.needs = s.split(entries, spare, p.concurrency); t.needs > spare && !t.NeedsLevel() {
			if t.paused {
				t.giveUpSharing()
			}
			return
		}
	}
	own := t.Own()
	parts, ok := p.Cover.Share(t.branches, prefixes)
	if !ok {
		if t.paused {
			t.giveUpSharing()
		}
		return
	}
	p.spent += float64(len(parts)) + t.pages
	t.branches, t.pages, t.folders, t.unshared = nil, 0, 1, t.Own() == own
	if t.Open() {
		_, deeper := keys.ChildOf(t.Own(), t.Tail())
		t.crowded = !deeper
	}
	for _, part := range parts {
		o := origin{root: t.root}
		switch leads := part.Outlook().Next; {
		case byName && len(leads) > 0 && !areFolders(part.Range().Prefix, leads): // one page may hold them all
			p.start(part, o, cover.Method{Prefix: keys.CommonPrefix(leads[0], leads[len(leads)-1]), ByToken: true})
		case len(leads) > 0 || part.Outlook().Verdict == guide.Exact:
			p.enter(part, o, walkIt)
		default:
			p.start(part, o, cover.Method{Prefix: part.Range().Prefix, ByToken: true}).charged = true
		}
	}
}

// A splitter groups branches by their common prefixes.
type splitter struct {
	wants                  func(cover.Branch) bool
	tail                   string // of the chain, whose own group is free
	whole                  bool   // a group can only be one folder
	branchPages, filePages float64
}

// A group is neighbouring branches, and all that start with its prefix.
type group struct {
	prefix   string
	branches []cover.Branch
	pages    float64
}

// split divides the branches, and then the largest group again and again, while that makes at most
// spare new chains, and there are fewer than most. It returns the prefixes and the number of new
// chains, which is over spare if even the first division takes more.
func (s splitter) split(branches []cover.Branch, spare float64, most int) (prefixes []string, chains float64) {
	groups := s.divide(branches)
	for chains = s.cost(groups); len(groups) > 0; {
		i := 0
		for j, g := range groups {
			if g.pages > groups[i].pages {
				i = j
			}
		}
		g := groups[i]
		groups = slices.Delete(groups, i, i+1)
		finer := s.divide(g.branches)
		if more := s.cost(finer) - s.cost([]group{g}); len(g.branches) > 1 && (s.whole || more <= 0 || chains+more <= spare && g.pages >= leastShare && int(chains) < most) {
			groups, chains = append(groups, finer...), chains+more
		} else {
			prefixes = append(prefixes, g.prefix)
		}
	}
	slices.Sort(prefixes)
	return prefixes, chains
}

func (s splitter) cost(groups []group) (chains float64) {
	for _, g := range groups {
		if s.tail == "" || !strings.HasPrefix(s.tail, g.prefix) {
			chains++
		}
	}
	return chains
}

// divide groups branches by the character at which they part. It leaves out the groups that have
// only files, which need no request, and those that are not wanted.
func (s splitter) divide(branches []cover.Branch) (groups []group) {
	if len(branches) == 0 {
		return nil
	}
	shared := len(keys.CommonPrefix(branches[0].Key, branches[len(branches)-1].Key))
	for len(branches) > 0 {
		key, n := branches[0].Key, 1
		_, size := utf8.DecodeRuneInString(key[shared:])
		for size > 0 && n < len(branches) && strings.HasPrefix(branches[n].Key, key[:shared+size]) {
			n++
		}
		g, folders := group{prefix: keys.CommonPrefix(key, branches[n-1].Key), branches: branches[:n]}, false
		for _, b := range g.branches {
			if b.IsFile {
				g.pages += s.filePages
			} else if s.wants(b) {
				g.pages, folders = g.pages+s.branchPages*float64(b.Weight), true
			}
		}
		if branches = branches[n:]; folders {
			groups = append(groups, g)
		}
	}
	return groups
}
