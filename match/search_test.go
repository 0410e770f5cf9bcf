package match_test

import (
	"testing"

	"github.com/s3scan/s3scan/match"
)

func TestSearchFindsWhatOneGlobHasBeyondAnother(t *testing.T) {
	rooted := func(prefix, glob string) match.Rooted {
		p, err := match.Parse(glob)
		if err != nil {
			t.Fatal(err)
		}
		return match.Rooted{Prefix: prefix, Matcher: match.NewMatcher(p)}
	}
	for _, c := range [][5]string{
		{"a/", "*.csv", "", "**", ""},
		{"a/b/", "{1..9}.csv", "a/", "*/?.csv", ""},
		{"a/b/", "{1..10}.csv", "a/", "*/?.csv", "a/b/10.csv"},
		{"", "{a,b}/x", "a/", "**", "b/x"},
		{"", "[a-c]", "", "[ac]", "b"},
	} {
		got, settled := match.Search([]match.Rooted{rooted(c[0], c[1]), rooted(c[2], c[3])}, func(m []bool) bool { return !m[1] })
		if got != c[4] || !settled {
			t.Errorf("%q: got %q, %v", c, got, settled)
		}
	}
}
