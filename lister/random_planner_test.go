package lister

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/plan"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A randomPlanner calls whatever a cover offers, on whatever it has been given, ended or not, with
// arguments that need make no sense. After a while it only pages by token, so that it ends.
type randomPlanner struct {
	plan.Job
	rng  *rand.Rand
	keys []string

	tasks         []*cover.Task
	levels        []*cover.Level
	branches      []*cover.Branches
	moves, flying int
}

const wildMoves = 600

func pick[T any](p *randomPlanner, from []T) (one T) {
	if len(from) > 0 {
		one = from[p.rng.IntN(len(from))]
	}
	return one
}

// text returns a key, the start of one, or something near it.
func (p *randomPlanner) text() string {
	key := pick(p, p.keys)
	return keys.CommonPrefix(key, key[:p.rng.IntN(len(key)+1)]) + pick(p, []string{"", "", "", "-", "/", "0", "~"})
}

func (p *randomPlanner) keep(tasks ...*cover.Task) {
	p.tasks = append(p.tasks, slices.DeleteFunc(tasks, func(t *cover.Task) bool { return t == nil })...)
}

func (p *randomPlanner) Next() *cover.Request {
	for tries := 0; !p.Cover.Finished() && tries < 100_000 && (p.flying == 0 || p.moves < wildMoves); tries++ {
		if p.moves++; p.moves%16 == 0 || p.moves > wildMoves {
			p.tasks = slices.DeleteFunc(p.tasks, func(t *cover.Task) bool { return !t.Open() })
			p.levels = slices.DeleteFunc(p.levels, func(l *cover.Level) bool { return !l.Open() })
		}
		t, _, _ := p.Cover.Open()
		p.keep(t)
		if l := pick(p, p.levels); l != nil && p.rng.IntN(3) == 0 {
			if p.rng.IntN(4) == 0 && p.moves < wildMoves {
				t, _ = p.Cover.Rest(l)
			} else {
				t = p.Cover.Enter(l, p.rng.IntN(2)*p.rng.IntN(9))
			}
			p.keep(t)
		}
		var r *cover.Request
		if t = pick(p, p.tasks); t != nil && p.moves < wildMoves {
			r = p.wild(t)
		} else if t != nil && t.Open() {
			r = p.tame(t)
		}
		if r != nil {
			p.flying++
			return r
		}
	}
	return nil
}

func (p *randomPlanner) wild(t *cover.Task) *cover.Request {
	c, g, prefix := p.Cover, pick(p, t.Gaps()), t.Range().Prefix
	var next *cover.Task
	switch n := p.rng.IntN(20); {
	case n < 3:
		prefix = pick(p, []string{prefix, prefix, keys.CommonPrefix(prefix, p.text()), p.text()})
		c.Start(t, cover.Method{Prefix: prefix, Level: p.rng.IntN(3) == 0, ByToken: p.rng.IntN(4) == 0})
	case n == 3:
		p.keep(c.Divide(t, p.rng.IntN(40))...)
	case n == 4:
		return c.LookUp(t)
	case n == 5 && p.rng.IntN(3) == 0:
		next, _ = c.Reopen(t)
	case n == 6 && p.rng.IntN(2) == 0:
		p.branches = append(p.branches, c.Branches(t, pick(p, []string{"/", "/", "/", "."})))
	case n < 10 && len(p.branches) > 0:
		b := p.branches[len(p.branches)-1-p.rng.IntN(min(3, len(p.branches)))]
		prefixes := []string{p.text(), p.text(), p.text()}[:p.rng.IntN(4)]
		slices.Sort(prefixes)
		parts, _ := c.Share(b, prefixes)
		p.keep(parts...)
		return b.Next()
	case g == nil:
		return c.Next(t)
	case n < 12:
		return c.Cut(t, p.text(), p.rng.IntN(2)*p.rng.IntN(5))
	case n < 14:
		c.Skip(t, g)
	case n < 16:
		return c.Jump(t, g)
	case n == 16:
		next, _ = c.Detach(t, g, p.rng.IntN(2) == 0)
	default:
		return c.Continue(t, g)
	}
	p.keep(next)
	return nil
}

func (p *randomPlanner) tame(t *cover.Task) *cover.Request {
	if len(t.Gaps()) > 0 || t.NeedsLevel() && !t.IsLevel() {
		next, _ := p.Cover.Reopen(t)
		if p.keep(next); next == nil {
			return nil
		}
		t = next
	}
	p.Cover.Start(t, cover.Method{Prefix: t.Range().Prefix, ByToken: true})
	return p.Cover.Next(t)
}

func (p *randomPlanner) Took(_ *cover.Request, res cover.Result) {
	p.flying--
	p.levels = append(p.levels, res.Levels...)
}

func (p *randomPlanner) Failed(r *cover.Request, err error, _ bool) bool {
	if p.flying--; errors.Is(err, store.ErrRefused) && r.StartAfter == "" && !r.ForBranches() {
		next, _ := p.Cover.Reopen(r.Task())
		p.keep(next)
	}
	return true
}

func (*randomPlanner) Spare() *cover.Request           { return nil }
func (*randomPlanner) See(*cover.Request, trust.Proof) {}
func (*randomPlanner) Wake()                           {}

func (*randomPlanner) Walked() plan.Walks { return nil }
