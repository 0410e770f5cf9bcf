package plan

import (
	"sort"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/plan/keyspace"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A page is what is kept of a reply, whose own memory is reused.
type page struct {
	guess     bool // the request was one
	entries   int
	truncated bool
	// stuck says that it has no token, and is not believed to be the last; claims that it says it is.
	stuck, claims bool
	wasted        bool // a walk would have been cheaper

	first, last, reach string
	lateKey            string // three quarters through it
	trail              keyspace.Trail
}

// look learns from a reply to one of t's own requests.
func (p *Planner) look(t *task, r *cover.Request, q *question, proof trust.Proof) {
	entries, isFirst := proof.Entries, t.seen == 0
	q.entries, q.truncated = len(entries), proof.Token != ""
	q.stuck, q.claims = proof.Next == nil && !proof.Ends, proof.ClaimsEnd
	if n := len(entries); n > 0 {
		q.first, q.last = strings.Clone(entries[0].Key), strings.Clone(entries[n-1].Key)
		q.reach, q.lateKey = r.Reach(q.last), strings.Clone(entries[n*3/4].Key)
	}
	full := q.truncated && q.entries > 0
	q.wasted = full && r.MaxKeys == 0 && p.wasteful(t, entries)
	if !t.IsLevel() && (isFirst || q.wasted) {
		p.measure(t, proof.Reply, r.IsFirst())
	}
	if proof.Unsafe || proof.Err != nil {
		return
	}
	t.seen += len(entries)
	if t.ByToken() || p.Server.State() == trust.Tokens {
		if full && !t.IsLevel() {
			p.tokens.look(t, q, entries, isFirst)
		}
		return
	}
	if isFirst && q.wasted && r.IsFirst() && t.Untouched() && p.Guide.Skip(r.Prefix, keys.Before(q.first)) >= q.last && p.walkPays(t.Range()) {
		// All of the page is dead, so the walk owes nothing to the server's order.
		if again, ok := p.Cover.Reopen(t.Task); ok {
			p.walkOn(t, again, t.Range())
			return
		}
	}
	if r.IsCut() && r.MaxKeys == 0 && (q.entries > 0 || !q.truncated) {
		p.ranges.learnFromCut(t, r, q)
	}
	if full {
		p.model.Page(func(i int) string { return entries[i].Key }, proof.Shared, len(r.Prefix))
		if q.chain != nil {
			q.trail = q.chain.trail
		}
		q.trail = q.trail.Next(q.first, q.last, proof.Shared)
	}
}

// wasteful reports whether a truncated page of t shows that there may be a cheaper way.
func (p *Planner) wasteful(t *task, entries []store.Entry) bool {
	r, last := t.Range(), entries[len(entries)-1].Key
	if t.IsLevel() { // only leads are cheaper than a level's names
		if strings.HasSuffix(last, "/") {
			last = keys.End(last)
		}
		_, o := p.Guide.Follow(keys.Range{Prefix: r.Prefix, After: last, Until: r.Until})
		return len(o.Next) > 0 && !p.Folders && p.wasted(r.Prefix, entries)
	}
	if t.flatAt > 0 && keys.Depth(keys.CommonPrefix(entries[0].Key, last)) < t.flatAt {
		return false
	}
	return p.wasted(r.Prefix, entries)
}

// wasted reports whether a walk would have got past this flat page for less than the request
// that it cost: most of it is dead, and at the level where its keys part it has passed at most
// one lead or live folder.
func (p *Planner) wasted(prefix string, entries []store.Entry) bool {
	live := 0
	for i := range wasteSamples {
		if p.Guide.RulesOut(prefix, entries[(len(entries)-1)*(wasteSamples-i)/wasteSamples].Key) {
			p.thrifty = true
		} else if live++; live > mostLive {
			return false
		}
	}
	first, last := entries[0].Key, entries[len(entries)-1].Key
	if _, o := p.Guide.Follow(keys.Range{Prefix: prefix, After: keys.Before(first), Until: last}); len(o.Next) > 0 {
		return false
	}
	parent := keys.FolderOf(keys.CommonPrefix(first, last))
	outlook := p.Guide.Below(max(parent, prefix))
	if outlook.Separator != "" {
		parent = max(parent, prefix)
	}
	for live = 0; len(entries) > 0 && live < 2; {
		n := 1
		if child, ok := outlook.Child(parent, entries[0].Key); ok {
			n = sort.Search(len(entries), func(i int) bool { return !strings.HasPrefix(entries[i].Key, child) })
			if len(child) <= len(prefix) || p.Guide.Below(child).Verdict != guide.Dead {
				live++
			}
		}
		entries = entries[n:]
	}
	return live < 2 || outlook.Separator != "" && live == 2 && len(entries) == 0
}
