package plan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// A Survey is a planner that only samples: it cuts, follows no chain, and stops when it has found
// enough places to end a piece at.
type Survey struct {
	*Planner
	whole           keys.Range
	pieces, width   int
	requests, ended int
	fallback        string // as it was at the start

	marks []mark
	// varies holds the depths at which neighbouring samples part, and tried the cuts of steer.
	varies [keys.MaxLen]bool
	tried  map[string]bool
	// longest is the most entries in a level that is listed by token.
	longest int
}

// A mark is a place where keys were found.
type mark struct {
	bound string
	pages float64 // seen there, before bound
	task  *task
}

// NewSurvey returns a Survey of a job that is the one range whole. It aims at n pieces, and has at
// most width requests in flight.
func NewSurvey(job Job, run *Run, whole keys.Range, n, width int) *Survey {
	s := &Survey{Planner: New(job, run), whole: whole, pieces: n, width: width, tried: map[string]bool{}, fallback: job.Server.Known().Fallback}
	s.sampling = true
	return s
}

func (s *Survey) enough() bool {
	found := len(s.marks)
	if s.tokensOnly() { // a folder's name is as good a place to cut as any that is to be had
		found += s.unentered()
	}
	if len(s.marks) > 1 {
		s.Server.Sure() // once for all the pieces, which will start with StartAfter
	}
	return found >= s.pieces || s.Server.Known().Fallback != s.fallback || s.requests >= 2*s.pieces+SurveyWidth ||
		s.requests-s.ended >= min(s.pieces, s.width, s.pieces-found+SurveyWidth, max(SurveyWidth, found/marksPerSample))
}

func (s *Survey) count(r *cover.Request) *cover.Request {
	if r != nil {
		s.requests++
	}
	return r
}

// Next is Planner.Next, until there are enough samples.
func (s *Survey) Next() *cover.Request {
	if s.sweep(); s.enough() {
		return nil
	}
	// The last level is dealt with first, and a survey wants the shallowest.
	slices.SortStableFunc(s.levels, func(a, b *level) int {
		return keys.Depth(b.task.Range().Prefix) - keys.Depth(a.task.Range().Prefix)
	})
	return s.count(s.Planner.Next())
}

// Spare chooses some of the cuts without the model. A scan can afford to trust that, since a
// chain that goes on for too long is cut anyway, but a survey would never learn of its mistake.
func (s *Survey) Spare() *cover.Request {
	if s.sweep(); s.enough() || s.tokensOnly() {
		return nil
	}
	if t, _ := s.ranges.longestGap(); t == nil || s.requests%steerEvery == 0 {
		if r := s.steer(); r != nil {
			return s.count(r)
		}
	}
	return s.count(s.ranges.cut())
}

// Failed is Planner.Failed.
func (s *Survey) Failed(r *cover.Request, err error, mended bool) bool {
	s.ended++
	return s.Planner.Failed(r, err, mended)
}

// Took marks where a sample has found keys.
func (s *Survey) Took(r *cover.Request, res cover.Result) {
	s.ended++
	q := s.asked[r]
	switch t := q.task; {
	case r.Head || q.entries == 0:
	case t.IsLevel():
		if t.ByToken() {
			s.longest = max(s.longest, t.seen)
		}
	case t.ByToken() && (!t.OnTrial() || s.tokensOnly()): // it cannot be shared
		m := mark{bound: t.Range().Last(), pages: 1}
		if q.truncated {
			m.pages = bigFolder
		}
		if res.Fresh > 0 {
			s.marks = append(s.marks, m)
		}
	case res.Fresh > 0:
		s.marks = append(s.marks, mark{min(q.last, t.Range().Last()), 1, t})
		s.part(q.first, q.last)
		if c := t.chainAt(keys.Before(q.first)); c != nil && r.IsCut() {
			s.part(c.After(), q.first)
		}
	}
	s.Planner.Took(r, res)
}

func (s *Survey) part(a, b string) {
	if depth := keys.Shared(a, b); depth < keys.MaxLen {
		s.varies[depth] = true
	}
}

// steer skips the rest of the shallowest branch that has not been skipped. That finds the top of
// the tree, breadth first.
func (s *Survey) steer() *cover.Request {
	var best *chain
	var in *task
	at, limit := "", keys.MaxLen-utf8.UTFMax
	for _, t := range s.tasks {
		for _, c := range t.chains {
			if c.wasted || c.busy || c.levels > 0 {
				continue
			}
			if c.trail.Key == "" && c.age == 0 && s.ranges.hasToken(t, c) { // there is nothing to model a cut on yet
				s.ask(s.Cover.Continue(t.Task, c.Gap), t, c)
				return s.Planner.Next()
			}
			// Of branches at one depth, the one that is least far along has most left to find.
			m := s.branchAfter(t, c, limit)
			if m != "" && c.trail.Key != "" && (best == nil || len(m) < len(at) || m[len(m)-1] < at[len(at)-1]) {
				best, in, at, limit = c, t, m, len(m)
			}
		}
	}
	if best == nil {
		return nil
	}
	s.tried[at] = true
	if r := s.ranges.cutAt(in, best, at); r != nil {
		return r
	}
	return s.steer()
}

// branchAfter returns the shortest StartAfter, of at most limit bytes, that leaves the branch that c
// has come to, at a depth where keys are likely to part. It returns "" if the gap has none.
func (s *Survey) branchAfter(t *task, c *chain, limit int) string {
	key, end, floor := c.After(), c.limit(), len(t.Range().Prefix)
	first := max(floor, keys.Shared(key, end))
	for depth := first; depth < min(len(key), limit); depth++ {
		r, _ := utf8.DecodeRuneInString(key[depth:])
		likely := depth == floor || s.varies[depth] || key[depth-1] == '/' || key[depth-1] == '=' || s.whole.Bounded() && depth <= first+1
		if !likely || r == utf8.RuneError || !unicode.IsPrint(r+1) || r+1 == '/' {
			continue
		}
		switch at := key[:depth] + string(r+1); {
		case at >= end:
		case !s.tried[at]:
			return at
		case slices.Contains(t.cuts, at):
			return "" // its answer is still to come
		}
	}
	return ""
}

// unentered counts the folders that are known by name alone.
func (s *Survey) unentered() (folders int) {
	for _, l := range s.levels {
		folders += l.Folders()
	}
	for _, t := range s.tasks {
		if t.seen == 0 && t.Open() {
			folders++
		}
	}
	return folders
}

// markUnentered makes marks of up to about as many of those folders as there are to be pieces.
func (s *Survey) markUnentered() {
	for _, t := range s.tasks {
		if t.seen == 0 && t.Open() {
			s.marks = append(s.marks, mark{bound: t.Range().Last(), pages: bigFolder})
		}
	}
	every := s.unentered()/(2*s.pieces) + 1
	for _, l := range s.levels {
		for i, left := 0, l.Folders(); i < l.Len(); i++ {
			if name, kind := l.At(i); kind == cover.Subfolder {
				if left--; left%every == 0 {
					s.marks = append(s.marks, mark{bound: keys.End(name), pages: float64(bigFolder * every)})
				}
			}
		}
	}
}

// A Piece is a share of the whole, and a rough estimate of its requests.
type Piece struct {
	keys.Range
	Pages float64
}

// Pieces cuts the whole at the marks, once the survey has ended.
func (s *Survey) Pieces() (pieces []Piece) {
	s.markUnentered()
	slices.SortFunc(s.marks, func(a, b mark) int { return strings.Compare(a.bound, b.bound) })
	next := Piece{Range: s.whole}
	for i, m := range s.marks {
		if next.Pages += m.pages; i+1 < len(s.marks) && m.bound > next.After && m.bound < s.whole.Last() {
			next.Until = m.bound
			pieces, next = append(pieces, next), Piece{Range: keys.Range{Prefix: s.whole.Prefix, After: m.bound, Until: s.whole.Until}}
		}
		if m.task == nil || s.Server.State() == trust.Tokens {
			continue
		}
		if c := m.task.chainAt(m.bound); c != nil && c.After() == m.bound && c.trail.Key != "" {
			s.ranges.guessAhead(m.task, c)
			next.Pages += c.ahead.Pages()
		}
	}
	next.Pages = max(1, next.Pages)
	return s.thin(append(pieces, next))
}

// thin joins neighbours where many pieces would be dear: without StartAfter, each lists the whole
// of every level that its bounds lie in.
func (s *Survey) thin(pieces []Piece) (joined []Piece) {
	affordable := max(1, repeatsPerPiece*s.pieces/(s.longest/max(1, s.pageSize)+1))
	for group := range slices.Chunk(pieces, (len(pieces)-1)/affordable+1) {
		p := group[0]
		for _, next := range group[1:] {
			p.Until, p.Pages = next.Until, p.Pages+next.Pages
		}
		joined = append(joined, p)
	}
	return joined
}
