package match

import (
	"encoding/binary"
	"slices"
)

// mostSearched bounds the combinations of states that a search visits. Everyday globs have a few hundred.
const mostSearched = 100_000

// A Rooted is a Matcher for the paths below a prefix.
type Rooted struct {
	Prefix string
	*Matcher
}

// A position is where a Rooted stands after some text: within its prefix, at a state, or nowhere.
type position struct {
	left string
	*state
}

// everything stands for all the states that match whatever follows, of which a list of globs has very many.
var everything = &state{}

func (r Rooted) step(p position, b byte) position {
	switch {
	case p.state == nil, p.left != "" && p.left[0] != b:
		return position{}
	case p.state == everything:
		return p
	case p.left != "":
		return position{p.left[1:], p.state}
	}
	if next := r.dfa.step(p.state, b); next.covers >= 0 {
		return position{"", everything}
	} else if len(next.threads) > 0 {
		return position{"", next}
	}
	return position{}
}

// Search returns a shortest text that the first of the sets matches, and that wanted accepts when it is
// told which of them do. The text is "" if there is none. Settled is false if the globs are too intricate to tell.
func Search(sets []Rooted, wanted func(matches []bool) bool) (text string, settled bool) {
	type visit struct {
		text string
		at   []position
	}
	first := visit{sets[0].Prefix, make([]position, len(sets))}
	for i, r := range sets {
		first.at[i] = position{r.Prefix, r.dfa.start}
		for _, b := range []byte(first.text) {
			first.at[i] = r.step(first.at[i], b)
		}
	}
	letters, ids, seen := alphabet(sets, first.at), map[position]uint32{}, map[string]bool{}
	matches, next, name := make([]bool, len(sets)), make([]position, len(sets)), []byte(nil)
	for queue := []visit{first}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for i, p := range v.at {
			matches[i] = p.state != nil && p.left == "" && p.match >= 0
		}
		if matches[0] && v.text != "" && wanted(matches) {
			return v.text, true
		} else if len(seen) > mostSearched {
			return "", false
		}
		for _, b := range letters {
			if sets[0].step(v.at[0], b).state == nil {
				continue
			}
			name = name[:0]
			for i, r := range sets {
				if next[i] = r.step(v.at[i], b); ids[next[i]] == 0 {
					ids[next[i]] = uint32(len(ids) + 1)
				}
				name = binary.LittleEndian.AppendUint32(name, ids[next[i]])
			}
			if !seen[string(name)] {
				seen[string(name)], queue = true, append(queue, visit{v.text + string([]byte{b}), slices.Clone(next)})
			}
		}
	}
	return "", true
}

// alphabet returns a byte of each run that the sets do not tell apart, with the most legible first.
func alphabet(sets []Rooted, at []position) []byte {
	var edge [257]bool
	for i, r := range sets {
		for b := 1; b < 256; b++ {
			edge[b] = edge[b] || r.dfa.column[b] != r.dfa.column[b-1]
		}
		for _, b := range []byte(at[i].left) {
			edge[b], edge[int(b)+1] = true, true
		}
	}
	letters := []byte("xz0")
	for i := range 256 {
		if b := byte('a' + i); edge[b] || b == 0 {
			letters = append(letters, b)
		}
	}
	slices.SortStableFunc(letters, func(a, b byte) int { return illegible(a) - illegible(b) })
	return letters
}

func illegible(b byte) int {
	if b <= ' ' || b > 'z' {
		return 1
	}
	return 0
}
