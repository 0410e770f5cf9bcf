package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/s3scan/s3scan/lister/s3conn"
)

// inclusive is a server whose start is inclusive, and which returns the folder that holds it.
type inclusive struct {
	keys    []string
	compare func(a, b string) int
	size    int
}

func (inclusive) Traits(context.Context, s3conn.Doer, string) (Traits, error) { return Traits{}, nil }

func (s inclusive) entries(q Query) (names []string) {
	for _, key := range s.keys {
		if rest, ok := strings.CutPrefix(key, q.Prefix); ok && s.compare(key, q.StartAfter) >= 0 {
			if i := strings.Index(rest, "/"); i >= 0 && q.Delimiter != "" {
				key = q.Prefix + rest[:i+1]
			}
			names = append(names, key)
		}
	}
	slices.SortFunc(names, s.compare)
	return slices.Compact(names)
}

func (s inclusive) List(_ context.Context, _ s3conn.Doer, q Query) (l Listing, _ error) {
	from, _ := strconv.Atoi(q.Token)
	names := s.entries(q)[from:]
	for _, name := range names[:min(len(names), s.size)] {
		if q.IsFolder(name) {
			l.Folders = append(l.Folders, name)
		} else {
			l.Objects = append(l.Objects, Entry{Key: name})
		}
	}
	l.Truncated, l.Token = len(names) > s.size, strconv.Itoa(from+s.size)
	return l, nil
}

func TestAnInclusiveStartInEitherOrderGivesByteOrder(t *testing.T) {
	name := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("a/\uD7FF\uE000\uFFFF\U00010000\U0001F600\U0010FFFF")), least, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := inclusive{keys: rapid.SliceOfN(name(1, 4), 20, 200).Draw(t, "keys"), compare: strings.Compare, size: rapid.IntRange(1, 9).Draw(t, "size")}
		q := Query{Prefix: name(0, 1).Draw(t, "prefix"), Delimiter: rapid.SampledFrom([]string{"", "/"}).Draw(t, "delimiter")}
		if rapid.Bool().Draw(t, "cut") {
			q.StartAfter = q.Prefix + name(0, 3).Draw(t, "start")
		}
		want := slices.DeleteFunc(s.entries(q), func(key string) bool { return key <= q.StartAfter })
		b := Bucket{Traits: Traits{Inclusive: true, UTF16: rapid.IntRange(0, 4).Draw(t, "order") < 4}}
		if b.Traits.UTF16 {
			s.compare = func(a, b string) int { return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))) }
		}
		b.driver = s
		var got []string
		for requests := 0; requests == 0 || q.Token != ""; requests++ {
			r, err := b.try(t.Context(), nil, q)
			if err != nil || requests > 1000 {
				t.Fatalf("request %d: %v", requests, err)
			}
			for _, e := range r.Entries {
				got = append(got, e.Key)
			}
			q.StartAfter, q.Token = "", r.Token
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %+q, want %+q", got, want)
		}
	})
}
