package match

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func parse(t testing.TB, glob string) *Pattern {
	t.Helper()
	p, err := Parse(glob)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func matcher(t testing.TB, globs ...string) *Matcher {
	t.Helper()
	var patterns []*Pattern
	for _, glob := range globs {
		patterns = append(patterns, parse(t, glob))
	}
	return NewMatcher(patterns...)
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ glob, yes, no string }{ // paths are separated by "|"
		{"*.gz", ".gz|a.gz|a.gz.gz|\n.gz|\xff.gz", "a.GZ|d/a.gz|a.gzip"},
		{"caf?", "cafe|caf\u00e9", "caf|cafe\u0301|caf/"},
		{"*??", "ab|éé", "é|世"},
		{"*/*", "/b|x/c|x/", "a|x//c"},
		{"**", "|a|a/b/|/", ""},
		{"*/logs/**", "t/logs|t/logs/|t/logs/a/b", "t/logs-old/b|logs/a"},
		{"in/**/**/x", "in/x|in/a/b/x|in//x", "in/ax|inx"},
		{"in/**/*", "in/|in/a/b", "in"},
		{"x**", "x|xy", "x/|x/y"},
		{"***/x", "a/x", "x|a/b/x"},
		{"{**,b}/x", "a/x", "x|a/b/x"},
		{"run[[]1]", "run[1]", "run1"},
		{"[^b-d]", "a|é", "c|/|"},
		{"[+-9]", ".|0", "/"},
		{"[a-c-e]", "b|-|e", "d"},
		{"[[:]", "[|:", "a"},
		{`q\?`, `q\x`, "q?"},
		{"{2024/12/31,2025/01/01}/*", "2024/12/31/a|2025/01/01/b", "2024/01/01/a"},
		{"{a[,}]b,c}", "a,b|a}b|c", "a|b"},
		{"v{8..010}", "v008|v010", "v8|v10|v08"},
		{"{9223372036854775806..9223372036854775807}", "9223372036854775807", "9223372036854775808"},
		{"{+1..2}", "+1..2", "1"},
	} {
		m := matcher(t, c.glob)
		for path := range strings.SplitSeq(c.yes, "|") {
			if m.Match(path) < 0 {
				t.Errorf("%q does not match %q", c.glob, path)
			}
		}
		for path := range strings.SplitSeq(c.no, "|") {
			if c.no != "" && m.Match(path) >= 0 {
				t.Errorf("%q matches %q", c.glob, path)
			}
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for glob, reason := range map[string]string{
		"x[12":                     "unterminated character class",
		"x[1/2]":                   "unterminated character class",
		"[]":                       "unterminated character class",
		"[!]":                      "unterminated character class",
		"[x[:alpha:]]":             "POSIX character classes",
		"[9-0]":                    "reversed range [9-0]",
		"x{1,2":                    "unterminated brace group",
		"{x,{1..2}}":               "nested brace groups",
		"{0..1024}":                "cannot be expanded: a range has at most 1024",
		"{1..9223372036854775808}": "cannot be expanded",
		"\xff*":                    "not UTF-8",
	} {
		_, err := Parse(glob)
		if e, ok := errors.AsType[*SyntaxError](err); !ok || !strings.Contains(e.Reason, reason) ||
			!strings.HasPrefix(err.Error(), "Invalid glob pattern ["+glob+"]: ") {
			t.Errorf("Parse(%q) = %v, want %q", glob, err, reason)
		}
	}
	if _, err := Parse(strings.Repeat("?", maxPattern+1)); err == nil || len(err.Error()) > 500 {
		t.Errorf("an oversized glob gives %.600v, want a short refusal", err)
	}
}

func TestBelow(t *testing.T) {
	for _, c := range []struct {
		glob, prefix string
		verdict      Verdict
		next         string
	}{
		{"y=*/m=*/*.pq", "", Mixed, "y="},
		{"y=*/m=*/*.pq", "y=20", Mixed, ""},
		{"y=*/m=*/*.pq", "y=2024/", Mixed, "m="},
		{"y=*/m=*/*.pq", "y=1/m=1/sub/", Dead, ""},
		{"id={17,42}/*", "", Mixed, "id=17/ id=42/"},
		{"id={17,42}/*", "id=4", Mixed, "2/"},
		{"{us,eu}/d/{1..3}/*", "", Mixed, "eu/d/ us/d/"},
		{"{us,eu}/d/{1..3}/*", "us/d/", Mixed, "1/ 2/ 3/"},
		{"{9..11}.csv", "", Mixed, "10.csv 11.csv 9.csv"},
		{"{1..11}", "1", Mixed, ""},
		{"{a,ab,b*c}", "", Mixed, "a b"},
		{"{a,*b}", "", Mixed, ""},
		{"h=1[0-2]/*", "", Mixed, "h=10/ h=11/ h=12/"},
		{"a[*]b{c,d}?", "", Mixed, "a*bc a*bd"},
		{"x[!a]", "", Mixed, "x"},
		{"{é,è}x", "\xc3", Mixed, "\xa8x \xa9x"},
		{"*/p.json", "u/", Mixed, "p.json"},
		{"*/p.json", "u/p.json", Exact, ""},
		{"*/logs/**", "t/", Mixed, "logs"},
		{"*/logs/**", "t/logs", Mixed, ""},
		{"*/logs/**", "t/logs/", Open, ""},
		{"**/x", "a/b", Open, ""},
	} {
		verdict, next := matcher(t, c.glob).Below(c.prefix)
		if verdict != c.verdict || !slices.Equal(next, strings.Fields(c.next)) {
			t.Errorf("%q: Below(%q) = %d, %q, want %d, %q", c.glob, c.prefix, verdict, next, c.verdict, c.next)
		}
	}
}

func TestCovers(t *testing.T) {
	m := matcher(t, append(DefaultExclusions()[:4], "tmp/**/*", "old/*")...)
	for prefix, want := range map[string]int{
		"_temporary/": 2, "a/b/_delta_log/x": 3, "tmp/": 4, "_temporary": -1, "_dept=a/": -1, "_": -1, "old/": -1, "": -1,
	} {
		if got := m.Covers(prefix); got != want {
			t.Errorf("Covers(%q) = %d, want %d", prefix, got, want)
		}
	}
}

func TestShape(t *testing.T) {
	for _, c := range []struct {
		glob   string
		finite bool
		depth  int
	}{
		{"a/{b,c}{1..9}", true, 1}, {"{a/b,c/d}/e", true, 2}, {"{a/b,c}", true, -1},
		{"{a,b*}", false, 0}, {"[ab]/c", false, 1}, {"a/**", false, -1},
	} {
		if p := parse(t, c.glob); p.Finite() != c.finite || p.Depth() != c.depth || strings.Join(p.Segments(), "/") != c.glob {
			t.Errorf("%q: finite %v, depth %d, segments %q", c.glob, p.Finite(), p.Depth(), p.Segments())
		}
	}
}

func TestNothingBlowsUp(t *testing.T) {
	for _, c := range []struct {
		glob, path string
		next       int
	}{
		{strings.Repeat("{a,b}", 40), strings.Repeat("a", 40), 2},
		{strings.Repeat("{,a}", 500) + "b", strings.Repeat("a", 250) + "b", 2},
		{strings.Repeat("{0..1023}/", 100), strings.Repeat("1023/", 100), 1024},
		{strings.Repeat("*a", 200), strings.Repeat("a", 1000), 0},
		{strings.Repeat("**/a/", 100), strings.Repeat("a/", 500), 0},
	} {
		m := matcher(t, c.glob)
		if _, next := m.Below(""); m.Match(c.path) != 0 || len(next) != c.next {
			t.Errorf("%.30q: match %d, %d continuations", c.glob, m.Match(c.path), len(next))
		}
		if len(m.dfa.nodes) > 5*len(c.glob) {
			t.Errorf("%.30q: %d nodes", c.glob, len(m.dfa.nodes))
		}
	}
}

func TestLongListIsThinned(t *testing.T) {
	var names []string
	for i := range 10000 {
		names = append(names, fmt.Sprintf("id-%04d", i))
	}
	m := matcher(t, "{"+strings.Join(names, ",")+"}/*")
	if _, next := m.Below(""); len(next) != 1000 || next[999] != "id-999" {
		t.Errorf("%d continuations, want the 1000 of three digits", len(next))
	}
	if _, next := m.Below("id-999"); len(next) != 10 || next[9] != "9/" {
		t.Errorf("below id-999: %q", next)
	}
}

func TestCacheIsBounded(t *testing.T) {
	m := matcher(t, "*a"+strings.Repeat("[ab]", 20)) // two million states
	m.dfa.budget = 50 << 10
	r := rand.New(rand.NewPCG(3, 0))
	for range 200 {
		path := make([]byte, 100)
		for i := range path {
			path[i] = "ab"[r.IntN(2)]
		}
		if got := m.Match(string(path)) == 0; got != (path[79] == 'a') || len(m.dfa.states) > 300 {
			t.Fatalf("Match(%q) = %v with %d states", path, got, len(m.dfa.states))
		}
	}
}

func logPaths(perFolder int) []string {
	paths := make([]string, 1000)
	for i := range paths {
		paths[i] = fmt.Sprintf("region=eu-west-1/year=2024/month=03/day=%02d/111122223333_flows_eu-west-1_20240315T1005Z_%08x.log.parquet", i/perFolder, i*7919)
	}
	return paths
}

func BenchmarkMatchAndExclude(b *testing.B) {
	for _, perFolder := range []int{1000, 3} {
		b.Run(fmt.Sprint(perFolder, "-a-folder"), func(b *testing.B) {
			paths := logPaths(perFolder)
			glob, exclusions := matcher(b, "region=*/year=*/month=*/day=*/*.parquet"), matcher(b, DefaultExclusions()...)
			for i := 0; b.Loop(); i++ {
				if path := paths[i%1000]; glob.Match(path) < 0 || exclusions.Match(path) >= 0 {
					b.Fatal(path)
				}
			}
		})
	}
}

func BenchmarkBelow(b *testing.B) {
	paths, m := logPaths(1), matcher(b, "region=*/year=*/month=*/day=*/*.parquet")
	for i := 0; b.Loop(); i++ {
		m.Below(paths[i%1000][:44])
	}
}
