package match

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxContinuations is more than a lister would ever request one by one.
	maxContinuations = 4096
	// maxKey is the length of the longest S3 key, so no continuation need be longer.
	maxKey = 1024
	// maxSpelled bounds the bytes spelled out for one state, before they are thinned.
	maxSpelled = 4 << 20
)

// continuations returns the strings that every match from s starts with one of, or nil.
func (d *dfa) continuations(s *state) []string {
	if !s.continued {
		s.continuations, s.continued = d.spell(s.threads), true
		for _, c := range s.continuations {
			d.spent += 16 + len(c)
		}
	}
	next := s.continuations
	if d.spent > d.budget {
		d.forget()
	}
	return next
}

func (p *program) spell(threads []int32) []string {
	sp := speller{nodes: p.nodes}
	for _, i := range threads {
		if p.nodes[i].choice == wild {
			return nil
		}
		sp.follow(i, plain, nil)
	}
	if sp.spelled > maxSpelled {
		return nil
	}
	words := prefixFree(sp.words)
	// Too many are cut to the longest length at which they are few enough.
	for len(words) > maxContinuations {
		longest := len(slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }))
		for i, w := range words {
			words[i] = wholeRunes(w, longest-1)
		}
		words = prefixFree(words)
	}
	if len(words) == 0 || words[0] == "" {
		return nil
	}
	return slices.Clip(words)
}

// prefixFree sorts the words, and drops each that starts with another.
func prefixFree(words []string) []string {
	slices.Sort(words)
	kept := words[:0]
	for _, w := range words {
		if len(kept) == 0 || !strings.HasPrefix(w, kept[len(kept)-1]) {
			kept = append(kept, w)
		}
	}
	return kept
}

// A speller collects the text along every way from a node, up to a wildcard or a second choice.
type speller struct {
	nodes   []node
	words   []string
	spelled int
}

func (sp *speller) follow(i, choice int32, text []byte) {
	for sp.spelled <= maxSpelled {
		n := sp.nodes[i]
		if choice == plain {
			choice = n.choice
		}
		switch {
		case n.op == opFail:
			return
		case n.choice == wild, n.choice != plain && n.choice != choice,
			len(text) >= maxKey && n.op == opByte && utf8.RuneStart(n.lo):
			sp.words = append(sp.words, string(text))
			sp.spelled += 16 + len(text)
			return
		case n.op == opFork:
			sp.follow(n.arg, choice, text)
		default:
			for b := n.lo; b < n.hi; b++ {
				sp.follow(n.next, choice, append(text, b))
			}
			text = append(text, n.hi)
		}
		i = n.next
	}
}
