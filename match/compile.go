package match

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// A program is a nondeterministic automaton over bytes, so that it can judge a prefix that ends
// anywhere. Its size is linear in the globs: no product or range is multiplied out.
type program struct {
	nodes    []node
	entry    int32
	patterns int

	// While compiling: the choice that new nodes belong to, and the last one given out.
	choice, choices int32
}

type node struct {
	op     op
	lo, hi byte
	next   int32
	arg    int32 // opFork: the other way on; opAccept, opRest: the index of the pattern

	// choice numbers the group, range or class that the node is part of, or is plain or wild.
	choice int32
}

const (
	plain int32 = 0  // literal text outside any group
	wild  int32 = -1 // too many ways on to spell out
)

type op uint8

const (
	opByte   op = iota // one byte from lo to hi
	opFork             // no byte: go on at both next and arg
	opStar             // any bytes but "/", then next
	opDeep             // any bytes, then next
	opRest             // any bytes, then a match
	opAccept           // a match
	opFail             // no way on
)

// smallClass is the size of the largest class that is spelled out as continuations. It holds
// the ASCII letters and digits.
const smallClass = 64

func compile(patterns []*Pattern) *program {
	p := &program{patterns: len(patterns)}
	var starts []int32
	for i, pattern := range patterns {
		starts = append(starts, p.segments(pattern.segments, int32(i)))
	}
	m := merger{program: p, effort: mergeEffort * len(p.nodes), merged: map[string]int32{}}
	p.entry = m.merge(starts)
	return p
}

// Each method below adds the nodes that match its argument and then go on to next, and returns
// the first of them. So a glob is compiled from its end.

func (p *program) add(n node) int32 {
	if n.choice == plain {
		n.choice = p.choice
	}
	p.nodes = append(p.nodes, n)
	return int32(len(p.nodes) - 1)
}

func (p *program) either(ways ...int32) int32 {
	if len(ways) == 0 {
		return p.add(node{op: opFail})
	}
	first := ways[0]
	for _, way := range ways[1:] {
		first = p.add(node{op: opFork, next: first, arg: way})
	}
	return first
}

func (p *program) segments(segments []segment, index int32) int32 {
	segments = slices.CompactFunc(slices.Clone(segments), func(a, b segment) bool { return a.deep() && b.deep() })
	accept := p.add(node{op: opAccept, arg: index, choice: wild})
	last := len(segments) - 1
	next := accept
	for i := last; i >= 0; i-- {
		switch s := segments[i]; {
		case !s.deep():
			next = p.terms(s.terms, next)
		case i == last || i == last-1 && segments[last].text == "*":
			next = p.add(node{op: opRest, arg: index, choice: wild})
		default:
			next = p.either(next, p.add(node{op: opDeep, next: p.literal("/", next), choice: wild}))
		}
		switch {
		case i == 0 || segments[i-1].deep(): // "**" brings its own slashes
		case i == last && segments[i].deep(): // "a/**" matches "a"
			next = p.either(accept, p.literal("/", next))
		default:
			next = p.literal("/", next)
		}
	}
	return next
}

func (p *program) terms(terms []term, next int32) int32 {
	outer := p.choice
	for _, t := range slices.Backward(terms) {
		switch t := t.(type) {
		case literal:
			next = p.literal(string(t), next)
		case star:
			next = p.add(node{op: opStar, next: next, choice: wild})
		case class:
			next = p.class(t, next)
		case group:
			next = p.group(t, next)
		case numbers:
			next = p.numbers(t, next)
		}
		p.choice = outer
	}
	return next
}

func (p *program) beginChoice() {
	p.choices++
	p.choice = p.choices
}

func (p *program) literal(text string, next int32) int32 { return p.between(text, text, next) }

// between matches the strings whose every byte lies between those of lo and hi.
func (p *program) between(lo, hi string, next int32) int32 {
	for i := len(lo) - 1; i >= 0; i-- {
		next = p.add(node{op: opByte, lo: lo[i], hi: hi[i], next: next})
	}
	return next
}

func (p *program) group(g group, next int32) int32 {
	if len(g) > 1 {
		p.beginChoice()
	}
	var ways []int32
	var words []string
	for _, alternative := range g {
		if len(alternative) == 1 {
			if word, ok := alternative[0].(literal); ok {
				words = append(words, string(word))
				continue
			}
		}
		ways = append(ways, p.terms(alternative, next))
	}
	if len(words) > 0 {
		slices.Sort(words)
		ways = append(ways, p.trie(slices.Compact(words), 0, next))
	}
	slices.Sort(ways) // empty alternatives are all the same way
	return p.either(slices.Compact(ways)...)
}

// trie matches sorted words from the byte at depth on. They share nodes while they agree, so
// that a long list keeps few threads alive.
func (p *program) trie(words []string, depth int, next int32) int32 {
	if len(words) == 1 {
		return p.literal(words[0][depth:], next)
	}
	var ways []int32
	if len(words[0]) == depth {
		ways, words = append(ways, next), words[1:]
	}
	for len(words) > 0 {
		n := 1
		for n < len(words) && words[n][depth] == words[0][depth] {
			n++
		}
		ways = append(ways, p.literal(words[0][depth:depth+1], p.trie(words[:n], depth+1, next)))
		words = words[n:]
	}
	return p.either(ways...)
}

// numbers cuts a range into blocks that are each a range of digits at every place, such as
// 120 to 159.
func (p *program) numbers(r numbers, next int32) int32 {
	p.beginChoice()
	spell := func(n uint64) string { return fmt.Sprintf("%0*d", r.width, n) }
	var ways []int32
	for lo, hi := uint64(r.lo), uint64(r.hi); lo <= hi; {
		unit := uint64(1)
		for lo > 0 && lo%(10*unit) == 0 && lo+10*unit-1 <= hi {
			unit *= 10
		}
		end := lo + unit*min(10-lo/unit%10, (hi-lo+1)/unit)
		ways = append(ways, p.between(spell(lo), spell(end-1), next))
		lo = end
	}
	return p.either(ways...)
}

// encodings are the runs of characters whose UTF-8 has one length. Surrogates have none.
var encodings = []span{{0, 0x7F}, {0x80, 0x7FF}, {0x800, 0xD7FF}, {0xE000, 0xFFFF}, {0x10000, utf8.MaxRune}}

// class cuts each span into blocks that are a range of bytes at every place of their UTF-8.
func (p *program) class(c class, next int32) int32 {
	var size rune
	for _, s := range c {
		size += s.hi - s.lo + 1
	}
	if size > smallClass {
		p.choice = wild
	} else if size > 1 {
		p.beginChoice()
	}
	var ways []int32
	for _, s := range c {
		for _, e := range encodings {
			for lo, hi := max(s.lo, e.lo), min(s.hi, e.hi); lo <= hi; {
				end := hi + 1
				if lo >= utf8.RuneSelf {
					unit := rune(1) // each byte after the first holds one of 64 values
					for lo%(64*unit) == 0 && lo+64*unit-1 <= hi {
						unit *= 64
					}
					end = lo + unit*min(64-lo/unit%64, (hi-lo+1)/unit)
				}
				ways = append(ways, p.between(string(lo), string(end-1), next))
				lo = end
			}
		}
	}
	return p.either(ways...)
}
