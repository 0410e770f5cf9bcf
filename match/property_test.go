package match

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// pieces are parts of globs, each with texts that it matches or nearly matches.
var pieces = [][]string{
	{"a", "a"}, {"b", "b"}, {"_", "_"}, {".", "."}, {"é", "é", "è"}, {"1", "1"}, {"]", "]"}, {"}", "}"}, {`\`, `\`},
	{"/", "/"}, {"/", "/"}, {"/", "/", "//"},
	{"*", "", "a", "ab.", "é", "_"}, {"**", "", "a", "a/b"}, {"?", "a", "é", "世", "😀", "/"},
	{"/**/", "/", "/a/", "/a/b/", "//"}, {"**/", "", "a/", "b/a/"}, {"/**", "", "/", "/a/b"}, {"/**/*", "", "/", "/a/b"},
	{"[ab]", "a", "b"}, {"[!a]", "a", "b", "é", "/"}, {"[+-1]", ".", "/", "1"}, {"[]é-世]", "]", "é", "è", "世", "丗"},
	{"[è-ê]", "é", "ë"}, {"[*]", "*"}, {"[,]", ","},
	{"{a,ab,b}", "a", "ab", "b"}, {"{,a}", "", "a"}, {"{a/b,b}", "a/b", "b"}, {"{a*,[,b]1}", "a", "ab", ",1", "b1"},
	{"{é,è}", "é", "è"}, {"{**,a/}", "b", "a/", "a/b"}, {"{a}", "a"}, {"{}", ""},
	{"{1..12}", "1", "12", "13", "01"}, {"{11..08}", "08", "8", "11"},
}

func drawGlob(r *rand.Rand) (glob string, drawPath func() string) {
	var parts [][]string
	for range r.IntN(7) {
		piece := pieces[r.IntN(len(pieces))]
		glob, parts = glob+piece[0], append(parts, piece[1:])
	}
	return glob, func() (path string) {
		for _, texts := range parts {
			if r.IntN(12) == 0 {
				texts = pieces[r.IntN(len(pieces))][1:]
			}
			path += texts[r.IntN(len(texts))]
		}
		return path
	}
}

// checkPath holds all that m says of path, and of each leading part of it, against the reference.
func checkPath(t *testing.T, m *Matcher, globs []string, path string) (matched bool) {
	t.Helper()
	want := slices.IndexFunc(globs, func(glob string) bool { return reference(glob, path) })
	if got := m.Match(path); got != want {
		t.Fatalf("%q: Match(%q) = %d, want %d", globs, path, got, want)
	}
	open := false
	for n := range len(path) + 1 {
		prefix := path[:n]
		verdict, next := m.Below(prefix)
		var fault string
		switch covers := m.Covers(prefix); {
		case covers >= 0 && !reference(globs[covers], path):
			fault = "covered, yet no match"
		case open && verdict != Open:
			fault = "not open below an open prefix"
		case verdict == Exact && (n == len(path)) != (want >= 0), verdict == Dead && want >= 0:
			fault = "wrong verdict"
		case want >= 0 && len(next) > 0 && !slices.ContainsFunc(next, func(c string) bool { return strings.HasPrefix(path[n:], c) }):
			fault = "a match has none of the continuations"
		}
		for i, c := range next {
			if c == "" || !utf8.ValidString(prefix+c) || i > 0 && (c < next[i-1] || strings.HasPrefix(c, next[i-1])) {
				fault = "continuations are not sorted, whole and prefix-free"
			}
		}
		if fault != "" {
			t.Fatalf("%q, path %q: Below(%q) = %d, %q: %s", globs, path, prefix, verdict, next, fault)
		}
		open = verdict == Open
	}
	return want >= 0
}

func TestSweepAgainstReference(t *testing.T) {
	matches, paths := 0, 0
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		var globs []string
		var drawPaths []func() string
		for range 1 + r.IntN(4)/3 {
			glob, drawPath := drawGlob(r)
			globs, drawPaths = append(globs, glob), append(drawPaths, drawPath)
		}
		m := matcher(t, globs...)
		if seed%5 == 0 {
			m.dfa.budget = 1000
		}
		for range 8 {
			path := drawPaths[r.IntN(len(globs))]()
			if paths++; !checkPath(t, m, globs, path) {
				continue
			}
			matches++
			if depth := parse(t, globs[m.Match(path)]).Depth(); depth >= 0 && depth != strings.Count(path, "/") {
				t.Fatalf("%q: Depth = %d, yet %q matches", globs, depth, path)
			}
		}
	}
	if matches < paths/4 || matches > paths*3/4 {
		t.Errorf("%d of %d paths matched: the generator is lopsided", matches, paths)
	}
}

func TestRangesMatchTheirValuesOnly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		lo := r.IntN(1 + r.IntN(12000))
		hi, width := lo+r.IntN(maxRange), r.IntN(2)*6
		m := matcher(t, fmt.Sprintf("{%0*d..%d}", width, lo, hi))
		for n := max(0, lo-120); n < hi+120; n++ {
			if got, want := m.Match(fmt.Sprintf("%0*d", width, n)) == 0, lo <= n && n <= hi; got != want {
				t.Fatalf("%d to %d, width %d: %d matches: %v", lo, hi, width, n, got)
			}
		}
	}
}

func TestClassesMatchTheirCharactersOnly(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	near := func() rune {
		edges := []rune{0x80, 0x800, 0x1000, 0xD800, 0xE000, 0x10000, 0x40000, 0x100000, utf8.MaxRune, 0x80 + r.Int32N(utf8.MaxRune)}
		for {
			if c := edges[r.IntN(len(edges))] + r.Int32N(200)*r.Int32N(2) - r.Int32N(20); utf8.ValidRune(c) {
				return c
			}
		}
	}
	for range 300 {
		a, b := near(), near()
		lo, hi := min(a, b), max(a, b)
		m := matcher(t, fmt.Sprintf("[%c-%c]", lo, hi), fmt.Sprintf("[!%c-%c]", lo, hi))
		for range 200 {
			c := near()
			if got := m.Match(string(c)); got < 0 || (got == 0) != (lo <= c && c <= hi) {
				t.Fatalf("%U to %U: Match(%U) = %d", lo, hi, c, got)
			}
		}
	}
}

func FuzzMatch(f *testing.F) {
	for _, piece := range pieces {
		f.Add("a"+piece[0]+"*", "a"+piece[1])
	}
	f.Fuzz(func(t *testing.T, glob, path string) {
		SplitList(glob)
		if utf8.ValidString(path) && len(path) < maxPattern/3 && matcher(t, Quote(path)).Match(path) != 0 {
			t.Fatalf("Quote(%q) does not match it", path)
		}
		p, err := Parse(glob)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "Invalid glob pattern [") {
				t.Fatalf("Parse(%q): %v", glob, err)
			}
			return
		}
		m := NewMatcher(p)
		m.Below(path)
		// The reference takes exponential time.
		if len(glob) <= 24 && len(path) <= 16 && utf8.ValidString(path) {
			checkPath(t, m, []string{glob}, path)
		}
	})
}
