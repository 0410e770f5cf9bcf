package match

import (
	"encoding/binary"
	"slices"
	"strings"
)

// cacheBytes bounds the states that one dfa keeps. Everyday globs need a few kilobytes. A long list
// of patterns gets listBytes for each, which holds the states of a word or two, up to mostBytes.
const (
	cacheBytes = 2 << 20
	listBytes  = 8 << 10
	mostBytes  = 32 << 20
)

// A dfa runs a program, and builds each deterministic state when it first meets it. When the
// states outgrow their budget it forgets them all, so a byte costs at worst one pass over the
// program.
type dfa struct {
	*program
	column  [256]uint8 // bytes that no node tells apart share a column of state.next
	columns int

	start  *state
	states map[string]*state
	spent  int
	budget int

	seen    []uint64 // the round in which each node was last reached
	round   uint64
	reached []int32
	stack   []int32
	name    []byte
}

// A state is the set of nodes that some path leads to.
type state struct {
	next    []*state
	threads []int32

	// A state that waits is changed by no byte but "/" and wake, so a run can jump to the next
	// of those. If only "/" changes it, wake is "/".
	waits bool
	wake  byte

	match  int  // the first pattern that matches here, or -1
	covers int  // the first pattern that matches here and whatever follows, or -1
	deep   bool // a "**" is under way

	ends  *[256]bool // the last bytes of the names that can lead to a match; nil until asked has grown
	asked int

	continuations []string
	continued     bool // continuations has been worked out
}

func newDFA(p *program) *dfa {
	d := &dfa{program: p, budget: min(max(cacheBytes, listBytes*p.patterns), mostBytes), seen: make([]uint64, len(p.nodes))}
	var edge [257]bool
	edge['/'], edge['/'+1] = true, true
	for _, n := range p.nodes {
		if n.op == opByte {
			edge[n.lo], edge[int(n.hi)+1] = true, true
		}
	}
	for b := 1; b < 256; b++ {
		if edge[b] {
			d.columns++
		}
		d.column[b] = uint8(d.columns)
	}
	d.columns++
	d.forget()
	return d
}

// forget empties the cache. A state that is still held stays valid.
func (d *dfa) forget() {
	d.states, d.spent = map[string]*state{}, 0
	d.beginSet()
	d.reach(d.entry)
	d.start = d.intern()
}

// run returns the state that name, which has no slash, leads to from s.
func (d *dfa) run(s *state, name string) *state {
	for i := 0; i < len(name); i++ {
		if s.waits {
			if s.wake == '/' {
				return s
			}
			skip := strings.IndexByte(name[i:], s.wake)
			if skip < 0 {
				return s
			}
			i += skip
		} else {
			for next := s.next; i < len(name)-1 && next[d.column[name[i]]] == s; { // no load waits for the one before
				i++
			}
		}
		s = d.step(s, name[i])
	}
	return s
}

func (d *dfa) step(s *state, b byte) *state {
	if next := s.next[d.column[b]]; next != nil {
		return next
	}
	return d.build(s, b)
}

func (d *dfa) build(s *state, b byte) *state {
	if d.spent > d.budget {
		d.forget()
	}
	d.beginSet()
	for _, i := range s.threads {
		switch n := d.nodes[i]; {
		case n.op == opByte && n.lo <= b && b <= n.hi:
			d.reach(n.next)
		case n.op == opStar && b != '/', n.op == opDeep, n.op == opRest:
			d.reach(i)
		}
	}
	next := d.intern()
	s.next[d.column[b]] = next
	return next
}

func (d *dfa) beginSet() {
	d.round++
	d.reached = d.reached[:0]
}

// reach adds a node to d.reached, with all that follow from it without a byte.
func (d *dfa) reach(first int32) {
	for d.stack = append(d.stack, first); len(d.stack) > 0; {
		i := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if d.seen[i] == d.round {
			continue
		}
		d.seen[i] = d.round
		switch n := d.nodes[i]; n.op {
		case opFork:
			d.stack = append(d.stack, n.next, n.arg)
		case opStar, opDeep:
			d.stack = append(d.stack, n.next)
			d.reached = append(d.reached, i)
		case opByte, opRest, opAccept:
			d.reached = append(d.reached, i)
		case opFail:
		}
	}
}

// intern returns the state of the nodes in d.reached.
func (d *dfa) intern() *state {
	slices.Sort(d.reached)
	d.name = d.name[:0]
	for _, i := range d.reached {
		d.name = binary.LittleEndian.AppendUint32(d.name, uint32(i))
	}
	s := d.states[string(d.name)]
	if s == nil {
		s = &state{next: make([]*state, d.columns), threads: slices.Clone(d.reached)}
		d.describe(s)
		d.states[string(d.name)] = s
		const overhead = 160 // the struct and its entry in the map
		d.spent += overhead + 8*d.columns + 2*len(d.name)
	}
	return s
}

// describe fills in what follows from the threads of a new state.
func (d *dfa) describe(s *state) {
	s.match, s.covers, s.waits, s.wake = -1, -1, true, '/'
	d.beginSet()
	for _, i := range slices.Backward(s.threads) { // so that the first pattern is met last
		switch n := d.nodes[i]; n.op {
		case opAccept:
			s.match = int(n.arg)
		case opRest:
			s.match, s.covers, s.deep = int(n.arg), int(n.arg), true
			d.reach(i)
		case opStar, opDeep:
			s.deep = s.deep || n.op == opDeep
			d.reach(i)
		case opByte:
			if n.lo != n.hi || n.lo != '/' && s.wake != '/' && s.wake != n.lo {
				s.waits = false
			} else if n.lo != '/' {
				s.wake = n.lo
			}
		case opFork, opFail:
		}
	}
	// Any other byte leaves only what the stars lead to.
	s.waits = s.waits && len(d.reached) == len(s.threads)
}
