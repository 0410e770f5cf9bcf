package pipeline_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

func TestAwkwardKeysAreSelected(t *testing.T) {
	for _, c := range []struct {
		name, glob   string
		want, others []string
		faults       fakes3.Faults
	}{
		{name: "space as plus", glob: "in/*", want: []string{"in/a 1", "in/a 2", "in/a+3"}},
		{name: "space as percent", glob: "in/*", want: []string{"in/a 1", "in/a 2", "in/a+3"}, faults: fakes3.Faults{SpaceAsPercent: true}},
		{name: "not encoded", glob: "in/*", want: []string{"in/100%", "in/a%20b", "in/c+d"}, faults: fakes3.Faults{IgnoreEncoding: true}},
		{name: "control characters", glob: "in/*", want: []string{"in/a\x04b", "in/a\rb", "in/c\nd"}},
		{name: "not normalised", glob: "in/caf?", want: []string{"in/caf\u00e9"}, others: []string{"in/cafe\u0301"}},
		{name: "empty segment", glob: "raw/*/*", want: []string{"raw//b", "raw/x/c"}, others: []string{"raw/a"}},
		{name: "anchor", glob: "*/logs/**", want: []string{"t/logs", "t/logs/a"}, others: []string{"t/logs-old/b"}},
		{name: "anchor in the prefix", glob: "t/logs/**", want: []string{"t/logs/a"}, others: []string{"t/logs", "t/logs-old/b"}},
		{name: "bracket", glob: "run[[]1]/*", want: []string{"run[1]/a"}, others: []string{"run1/a"}},
		{name: "slash in a group", glob: "{a/b,c}/*", want: []string{"a/b/1", "c/1"}, others: []string{"a/1", "c/b/1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
				server := fakeWith(t, fakes3.Options{PageSize: pageSize, Faults: c.faults}, fakes3.Sorted(slices.Concat(c.want, c.others)...))
				expectKeys(t, mustKeys(t, mustNew(t, server, inB(c.glob), pipeline.Options{Effort: effort})), c.want...)
			})
		})
	}
}

func TestMarkers(t *testing.T) {
	everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
		server := fakeWith(t, fakes3.Options{PageSize: pageSize}, fakes3.Sorted("in/", "in/sub/", "in/a"))
		server.Put("b", fakes3.Object{Key: "in/odd/", Size: 6})
		s := mustNew(t, server, inB("in/**"), pipeline.Options{Effort: effort})
		expectKeys(t, mustKeys(t, s), "in/a", "in/odd/")
		if n := s.Report().Markers; n != 2 {
			t.Errorf("%d markers counted, want 2", n)
		}
		s = mustNew(t, server, inB("in/**"), pipeline.Options{Effort: effort, KeepMarkers: true})
		expectKeys(t, mustKeys(t, s), "in/", "in/a", "in/odd/", "in/sub/")

		d := inB("in/*/")
		d.Keys = []string{"s3://b/in/sub/"}
		expectKeys(t, mustKeys(t, mustNew(t, server, d, pipeline.Options{Effort: effort})), "in/odd/", "in/sub/")
	})
}

func TestExclusions(t *testing.T) {
	all := []string{"_t/.crc", "_t/_SUCCESS", "_t/_d=1/a", "_t/_temporary/0/a", "_t/a", "_t/old/a"}
	for _, c := range []struct {
		glob       string
		exclusions []string
		want       []string
	}{
		{"_t/**", nil, []string{"_t/_d=1/a", "_t/a", "_t/old/a"}},
		{"_t/**", []string{}, all},
		{"_t/**", []string{"*/a", "_t/**", ".*"}, []string{"_t/_SUCCESS", "_t/_temporary/0/a", "_t/a"}},
		{"_t/_temporary/**", nil, []string{"_t/_temporary/0/a"}},
		{"_t/_SUCCESS", nil, []string{"_t/_SUCCESS"}},
		{"_t/{_SUCCESS,_temporary/0/a,gone}", nil, []string{"_t/_SUCCESS", "_t/_temporary/0/a"}},
		{"_t/{_SUCCESS,a*}", nil, []string{"_t/_SUCCESS", "_t/a"}},
		{"_t/{_SUCCESS,a*}", []string{"_*"}, []string{"_t/a"}},
	} {
		d := inB(c.glob)
		d.Exclusions = c.exclusions
		expectKeys(t, mustKeys(t, mustNew(t, fakeWith(t, fakes3.Options{}, fakes3.Sorted(all...)), d, pipeline.Options{})), c.want...)
	}
}

func TestMissingNamedObjectFailsAfterTheRest(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted("a*", "ab", "in/1"))
	d := inB("gone", "in/*")
	d.Keys = []string{"s3://b/a*"}
	keys, err := tryKeys(t, mustNew(t, server, d, pipeline.Options{}))
	expectKeys(t, keys, "a*", "in/1")
	if !errors.Is(err, lister.ErrNoSuchKey) {
		t.Errorf("got %v, want ErrNoSuchKey", err)
	}
}

func TestSameKeyInTwoBuckets(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted("k"))
	server.AddBucket("c", fakes3.Sorted("k"))
	d := pipeline.Dataset{Resources: []string{"s3://b/*", "s3://c/*", "s3://c/k", "S3A://b/*"}}
	expectKeys(t, mustKeys(t, mustNew(t, server, d, pipeline.Options{})), "k", "k")
}

func TestManyExactKeysBesideAPattern(t *testing.T) {
	keys := sequence("in/%04d", 400)
	d := inB("in/*0")
	for _, key := range keys[:200] {
		d.Keys = append(d.Keys, "s3://b/"+key, "s3://b/"+key)
	}
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted(keys...))
	s := mustNew(t, server, d, pipeline.Options{})
	if got := mustKeys(t, s); len(got) != 220 || len(slices.Compact(got)) != 220 || s.Report().Duplicates != 20 {
		t.Errorf("%d keys and %d duplicates dropped, want 220 and 20", len(got), s.Report().Duplicates)
	}
	if stats := s.Report().Stats; stats.Requests-stats.Retries > 201 {
		t.Errorf("got %+v for 200 keys and one page", stats.Stats)
	}
}

// TestSweepSelectionAgainstOneKeyAtATime draws buckets and overlapping resources, and compares a scan
// with what the patterns say of each key.
func TestSweepSelectionAgainstOneKeyAtATime(t *testing.T) {
	names := []string{"a", "b", "a-b", "ab", "_x", "_temporary", "1", "10", "é"}
	globs := []string{"a", "b", "_temporary", "*", "*", "**", "a*", "?", "{a,b}", "{_x,ab,a/b}", "{1..10}", "[ab]*", "*b"}
	total := 0
	for seed := range uint64(75) {
		r := rand.New(rand.NewPCG(seed, 0))
		draw := func(from []string) string {
			parts := make([]string, 1+r.IntN(3))
			for i := range parts {
				parts[i] = from[r.IntN(len(from))]
			}
			return strings.Join(parts, "/")
		}
		var keys []string
		for range 60 {
			keys = append(keys, draw(names))
		}
		d := inB(draw(globs), draw(globs), keys[0], draw(globs))
		d.Exclusions = []string{"**/_*", "**/_temporary/**", draw(globs)}
		r.Shuffle(len(d.Resources), func(i, j int) { d.Resources[i], d.Resources[j] = d.Resources[j], d.Resources[i] })

		var want []string
		for _, uri := range d.Resources {
			resource, _ := match.ParseResource(uri)
			if resource.Pattern == nil {
				keys = append(keys, resource.Prefix)
			}
		}
		keys = slices.Compact(slices.Sorted(slices.Values(keys)))
		for _, key := range keys {
			if slices.ContainsFunc(d.Resources, func(uri string) bool { return selects(uri, d.Exclusions, key) }) {
				want = append(want, key)
			}
		}
		server := fakeWith(t, fakes3.Options{PageSize: []int{2, 7, 1000}[seed%3]}, fakes3.Sorted(keys...))
		s := mustNew(t, server, d, pipeline.Options{Effort: lister.Options{Concurrency: 1 + r.IntN(2)*15}})
		if expectKeys(t, mustKeys(t, s), want...); t.Failed() {
			t.Fatalf("seed %d: %+v", seed, d)
		}
		for _, key := range keys[:10] {
			if v, err := s.ExplainKey("s3://b/" + key); err != nil || v.Kept != slices.Contains(want, key) {
				t.Fatalf("seed %d: %+v: ExplainKey(%q) = %+v, %v", seed, d, key, v, err)
			}
		}
		total += len(want)
	}
	if total < 500 {
		t.Errorf("only %d keys were selected in all", total)
	}
}

func selects(uri string, exclusions []string, key string) bool {
	r, _ := match.ParseResource(uri)
	path, under := strings.CutPrefix(key, r.Prefix)
	if r.Pattern == nil || !under {
		return key == r.Prefix
	}
	return match.NewMatcher(r.Pattern).Match(path) == 0 && (r.Pattern.Finite() || !slices.ContainsFunc(exclusions, func(glob string) bool {
		p, _ := match.Parse(glob)
		return match.NewMatcher(p).Match(path) == 0
	}))
}

func TestFolders(t *testing.T) {
	keys := []string{"t/file", "t/y=1/m=1/a", "t/y=1/m=2/a", "t/y=1/m=2/x/a", "t/y=2/m=1/a", "t/y=2/b", "t/_temporary/0/a", "t/z/"}
	for _, c := range []struct{ glob, where, want string }{
		{"t/*", "", "t/y=1/ t/y=2/ t/z/"},
		{"t/*/", "", "t/y=1/ t/y=2/ t/z/"},
		{"t/y=*/m=*", "", "t/y=1/m=1/ t/y=1/m=2/ t/y=2/m=1/"},
		{"t/y=*/m=*", "y == 1 AND m > 1", "t/y=1/m=2/"},
		{"t/y=*/m=*", `m == "2"`, "t/y=1/m=2/"},
		{"t/**", "", "t/y=1/ t/y=1/m=1/ t/y=1/m=2/ t/y=1/m=2/x/ t/y=2/ t/y=2/m=1/ t/z/"},
		{"t/y={2,3}/**", "", "t/y=2/ t/y=2/m=1/"},
		{"t/{y=1,y=3,file}", "", "t/y=1/"},
		{"t/{y=1/,z}", "", "t/y=1/ t/z/"},
		{"t/*/m=2", "", "t/y=1/m=2/"},
		{"t/y=1", "", "t/y=1/"},
	} {
		t.Run(c.glob+c.where, func(t *testing.T) {
			everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
				server := fakeWith(t, fakes3.Options{PageSize: pageSize}, fakes3.Sorted(keys...))
				s := mustNew(t, server, inB(c.glob), pipeline.Options{Folders: true, Where: c.where, Effort: effort})
				expectKeys(t, mustKeys(t, s), strings.Fields(c.want)...)
			})
		})
	}
}
