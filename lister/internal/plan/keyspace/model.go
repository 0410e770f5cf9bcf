// Package keyspace guesses where in a range of keys the keys are, so that the range can be cut
// into shares of like size. A wrong guess costs a request, never a key.
//
// Think of the keys as a trie. Two keys known to be neighbours show which branches between them
// do not exist. A Model counts that for each byte at each place in a name, and so learns that one
// place is fixed text, another a hexadecimal digit, and a third the tens of a month.
package keyspace

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

// A Model is what has been learnt about the names in one bucket. The zero Model knows nothing.
type Model struct {
	places  map[place]*tries
	levels  levels
	pages   int
	scratch []place
}

// A place is a position in a key, counted so that it lines up between keys whose earlier parts
// differ in length: the folder, the word within it, and the byte within that. Its kind tells
// apart keys that are built differently, as those of two datasets are.
type place struct{ kind, folder, word, offset uint8 }

// placesOf appends the place of each byte of key, up to depth limit.
func placesOf(dst []place, key string, limit int) []place {
	folders := uint8(min(strings.Count(key, "/"), 7))
	p := place{kind: kindOf(key, folders)}
	for i := range min(len(key), limit) {
		dst = append(dst, p)
		switch b := key[i]; {
		case b == '/':
			p = place{kind: kindOf(key[i+1:], folders), folder: min(p.folder+1, 24)}
		case classOf(b) == mark:
			p.word, p.offset = min(p.word+1, 255), 0
		default:
			p.offset = min(p.offset+1, 255)
		}
	}
	return dst
}

// kindOf hashes the depth of a key, and the script and the first two marks in one of its names.
func kindOf(name string, folders uint8) uint8 {
	kind := folders
	if r, n := utf8.DecodeRuneInString(name); n == 2 {
		kind += uint8(r>>8+1) << 4
	} else if n > 2 {
		kind += uint8(n) << 3
	}
	for i, marks := 0, 0; i < len(name) && name[i] != '/' && marks < 2; i++ {
		if classOf(name[i]) == mark {
			kind, marks = kind*31+name[i], marks+1
		}
	}
	return kind
}

// maxPlaces bounds a Model, at 2 KB a place. One that is full starts again.
const maxPlaces = 4096

// tries counts, for each byte at one place, how often a branch with a lower byte was followed
// by a branch with this one, and how often it could have been.
type tries struct {
	found [256]uint32
	// tried is kept as differences: the count for byte b is the sum up to b.
	tried [257]int32
	// pages have been listed in branches at this place, and left exits of them.
	pages, exits float32
}

func (m *Model) at(p place) *tries {
	t := m.places[p]
	if t == nil {
		if m.places == nil || len(m.places) == maxPlaces {
			m.places = map[place]*tries{}
		}
		t = new(tries)
		m.places[p] = t
	}
	return t
}

// Neighbours records that no key lies between a and b, looking at depths from floor to ceiling.
// An empty b means that no key follows a; unless exists is set, b is a bound and not a key. If a is
// not a key, like is one that begins as it does.
func (m *Model) Neighbours(like, a, b string, exists bool, floor, ceiling int) {
	parting := keys.Shared(a, b)
	m.scratch = placesOf(m.scratch[:0], like, min(len(a), ceiling+1, keys.Shared(like, a)+1))
	for depth := max(parting, floor); depth < len(m.scratch); depth++ {
		t := m.at(m.scratch[depth])
		t.tried[int(a[depth])+1]++
		if depth == parting && depth < len(b) {
			end := int(b[depth])
			if exists {
				t.found[end]++
				end++
			}
			t.tried[end]--
		}
	}
}

// pairsPerPage bounds the work of learning from a page. The pairs that part earliest say the
// most about distances greater than a page.
const pairsPerPage = 40

// After its youth, in pages, a Model learns from one page in four.
const youth = 200

// Page learns from a sorted page, in which key i has shared[i] bytes in common with key i-1.
func (m *Model) Page(key func(int) string, shared []uint16, floor int) {
	if m.pages++; len(shared) < 2 {
		return
	}
	if m.levels.count(m.pages, key(len(shared)-1), shared); m.pages > youth && m.pages%4 != 0 {
		return
	}
	var pairs [256]int
	least := int(slices.Min(shared[1:]))
	for _, n := range shared[1:] {
		pairs[min(int(n)-least, len(pairs)-1)]++
	}
	ceiling := least
	for total := pairs[0]; ceiling-least+1 < len(pairs) && total < pairsPerPage/2; total += pairs[ceiling-least] {
		ceiling++
	}
	m.scratch = placesOf(m.scratch[:0], key(len(shared)-1), ceiling+1)
	exits := 0
	for depth := floor; depth < len(m.scratch); depth++ {
		if depth >= least {
			exits += pairs[depth-least]
		}
		t := m.at(m.scratch[depth])
		t.pages, t.exits = t.pages+1, t.exits+float32(exits)
	}
	for i, left := 1, pairsPerPage*2; i < len(shared); i++ {
		if n := int(shared[i]); n < ceiling || n == ceiling && left > 0 {
			left--
			m.Neighbours(key(i-1), key(i-1), key(i), true, floor, ceiling)
		}
	}
}

type class uint8

const (
	mark class = iota
	digit
	lower
	upper
	lead // begins a character beyond ASCII
	tail // continues one
)

func classOf(b byte) class { return classes[b] }

var classes = func() (t [256]class) {
	for b := range t {
		switch {
		case '0' <= b && b <= '9':
			t[b] = digit
		case 'a' <= b && b <= 'z':
			t[b] = lower
		case 'A' <= b && b <= 'Z':
			t[b] = upper
		case b >= 0xC0:
			t[b] = lead
		case b >= 0x80:
			t[b] = tail
		}
	}
	return t
}()
