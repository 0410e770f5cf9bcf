package pipeline_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

func TestNewReportsEveryProblem(t *testing.T) {
	_, err := pipeline.New(nil, pipeline.Dataset{
		Resources:          []string{"s3://b/[a", "s3://b/dir/", "s3://b", "b/*", "s3://b/" + strings.Repeat("k", 1025), "s3://b/\xff"},
		Keys:               []string{"s3://c/"},
		Exclusions:         []string{"", "{a"},
		PartitionDetection: "guess",
	}, pipeline.Options{Where: "a ==", Limit: -1, Effort: lister.Options{Concurrency: -1, MaxRPS: -1}})
	want := []string{
		"Invalid glob pattern [[a]: ", `write "s3://b/dir/**"`, `write "s3://b/**"`, "not an S3 address", "1024 bytes", "not UTF-8", `write "s3://c/**"`,
		"an entry is empty", "[file_exclusions] must contain only valid patterns: Invalid glob pattern [{a]: ",
		"[partition_detection]", "[where]", "limit -1", "concurrency -1", "max rps -1",
	}
	var list interface{ Unwrap() []error }
	if !errors.As(err, &list) || len(list.Unwrap()) != len(want) {
		t.Fatalf("want %d problems, got:\n%v", len(want), err)
	}
	for i, problem := range list.Unwrap() {
		if !errors.Is(problem, pipeline.ErrInvalid) || !strings.Contains(problem.Error(), want[i]) {
			t.Errorf("problem %d is %q, want ErrInvalid with %q", i, problem, want[i])
		}
	}
	if _, ok := errors.AsType[*match.SyntaxError](err); !ok {
		t.Error("the glob's error is not there to be found")
	}
	if _, err := pipeline.New(nil, pipeline.Dataset{}, pipeline.Options{}); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("no resource gives %v", err)
	}
}

func TestWhyEmpty(t *testing.T) {
	keys := fakes3.Sorted("job/_SUCCESS", "m/", "t/2024/a.CSV", "tmp/_temporary/0/a", "y/year=2023/a", "y/year=2024/a")
	for _, c := range []struct{ glob, where, want string }{
		{"t/**", "", ""},
		{"none/**", "", `nothing starts with "s3://b/none/"`},
		{"y/day=*/*", "", `nothing starts with "s3://b/y/day="`},
		{"y/{a,b}/*", "", `nothing under "s3://b/y/" matches "{a,b}/*"`},
		{"job/*", "", `excluded, by "**/_*" (1)`},
		{"tmp/**", "", `excluded, by "**/_temporary/**"`},
		{"tmp/{_temp*,x}/*/*", "", `excluded, by "**/_temporary/**"`},
		{"m/**", "", "only folder markers"},
		{"t/{year}/*", "", `{year} matches only the text "year": write "s3://b/t/*/*"`},
		{"t/*/*.gz", "", `"t/2024/a.CSV" is there, but "2024/a.CSV" does not match "*/*.gz"`},
		{"t/*/*.csv", "", "letter case counts"},
		{"t/*.CSV", "", `for any depth write "**/*.CSV"`},
		{"y/**", "year > 2024", `fails year > 2024`},
		{"y/year=2023/*", "year > 2024", `"y/year=2023/" fails year > 2024`},
		{"y/year=2023/a", "year > 2024", `fails year > 2024`},
		{"y/**", "_file.size < 0", "fails _file.size < 0"},
	} {
		s := mustNew(t, fakeWith(t, fakes3.Options{}, keys), inB(c.glob), pipeline.Options{Where: c.where})
		mustKeys(t, s)
		if got := s.WhyEmpty(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s %s: got %q, want %q", c.glob, c.where, got, c.want)
		}
	}
}

func TestWhyEmptyUnderALayout(t *testing.T) {
	d := inB("")
	d.Layout = "cloudtrail"
	s := mustNew(t, fakeWith(t, fakes3.Options{}, fakes3.CloudTrail(fakes3.Logs{})), d, pipeline.Options{Since: "2020-01-01", Until: "2020-01-02"})
	mustKeys(t, s)
	if why := s.WhyEmpty(); !strings.Contains(why, "2020-01-01") || strings.Contains(why, "does not match") {
		t.Errorf("got %q, want the window blamed, and not the digests", why)
	}
}

func TestExplainKey(t *testing.T) {
	s, err := pipeline.New(nil, inB("t/y=1/_named", "t/**/*.pq", "m/**"), pipeline.Options{Where: "y == 1 AND _file.size > 5"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		key  string
		kept bool
		rule string
	}{
		{"s3://b/t/y=1/a.pq", true, "must also pass the filter's test of _file.size"},
		{"t/y=1/_named", true, "a resource names it"},
		{"t/y=2/a.pq", false, `"t/y=2/" fails y == 1`},
		{"t/y=1/a.txt", false, `does not match the pattern "**/*.pq"`},
		{"t/y=1/_a.pq", false, `the exclusion "**/_*"`},
		{"m/y=1/", false, "folder marker"},
		{"u/a.pq", false, `not under the listing prefix "t/"`},
		{"s3://c/t/a.pq", false, `not in the bucket "b"`},
	} {
		if v, err := s.ExplainKey(c.key); err != nil || v.Kept != c.kept || !strings.Contains(v.Rule, c.rule) {
			t.Errorf("%s: got %+v, %v, want %v by %q", c.key, v, err, c.kept, c.rule)
		}
	}
	if _, err := s.ExplainKey("ftp://b/t/a.pq"); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("a faulty address gives %v", err)
	}
}

func TestExplain(t *testing.T) {
	d := inB("t/year=*/*.pq", "t/{a,b}", "t/a")
	d.PartitionSpec = "year(ts)"
	s, err := pipeline.New(nil, d, pipeline.Options{Since: "2024-01-01"})
	if err != nil {
		t.Fatal(err)
	}
	all := s.Explain()
	if e := all[0]; e.Prefix != "t/" || e.Pattern != "year=*/*.pq" || len(e.Exclusions) != 17 || len(e.Levels) == 0 || len(e.Windows) != 1 {
		t.Errorf("got %+v", e)
	}
	for i, note := range map[int]string{1: "finite", 2: "HeadObject"} {
		if e := all[i]; e.Exclusions != nil || !strings.Contains(strings.Join(e.Notes, "\n"), note) {
			t.Errorf("got %+v, want no exclusions and a note with %q", e, note)
		}
	}
}

func TestWarningsComeOnce(t *testing.T) {
	d := inB("t/**")
	d.Exclusions = []string{"s3://b/t/tmp/**"}
	s := mustNew(t, fakeWith(t, fakes3.Options{}, fakes3.Sorted("t/a")), d, pipeline.Options{Where: "colour == 1", Superset: true})
	before := s.Report().Warnings
	mustKeys(t, s)
	mustKeys(t, s)
	if after := s.Report().Warnings; len(before) != 1 || len(after) != 2 || after[0] != before[0] || !strings.Contains(after[1], "colour") {
		t.Errorf("warnings went from %q to %q", before, after)
	}
}

func TestLayoutUnderEachKindOfRoot(t *testing.T) {
	trail := fakes3.CloudTrail(fakes3.Logs{Prefix: "org/", Accounts: 2, Days: 3, Files: 2})
	var want, folders []string
	for i := range trail.Len() {
		if key := trail.Key(i); strings.Contains(key, "/CloudTrail/") {
			want, folders = append(want, key), append(folders, key[:strings.LastIndex(key, "/")+1])
		}
	}
	for _, roots := range [][]string{{"org/"}, {"org"}, {"org/AWSLogs/"}, {"o*/"}, {"", "org/", "org/AWSLogs/", "org/**/CloudTrail/**"}} {
		d := inB(roots...)
		d.Layout = "cloudtrail"
		server := fakeWith(t, fakes3.Options{}, trail)
		s := mustNew(t, server, d, pipeline.Options{Superset: roots[0] == ""}) // which has no tree
		expectKeys(t, mustKeys(t, s), want...)
		for o, err := range s.Objects(t.Context()) {
			if again := partitionsOf(s, o); err != nil || len(again) < 5 || !slices.Equal(again, o.Partitions) {
				t.Fatalf("%q: %q has %v, and Partitions gives %v", roots, o.Key, o.Partitions, again)
			}
		}
		if len(roots) == 1 {
			expectKeys(t, mustKeys(t, mustNew(t, server, d, pipeline.Options{Folders: true})), slices.Compact(slices.Clone(folders))...)
		}
	}
}

func TestNotBeforeAgreesWithBefore(t *testing.T) {
	d := inB("t/**")
	d.PartitionSpec = "year(ts)"
	from := time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)
	s := mustNew(t, fakeWith(t, fakes3.Options{}, fakes3.Sorted("t/year=2023/a", "t/year=2024/a")), d, pipeline.Options{})
	expectKeys(t, keysOn(t, s, record.Demand{NotBefore: from}), "t/year=2024/a")
	if judge := inner(s).Question().NewSelector().Reader("b", "t/"); !judge.Before("t/year=2023/a", from) || judge.Before("t/year=2024/a", from) {
		t.Error("Before disagrees with the scan")
	}
}

func TestExplainKeyKnowsOnlyTheKey(t *testing.T) {
	const open = "which its key does not tell"
	for where, want := range map[string]struct {
		kept bool
		rule string
	}{
		`_file.size > 10 AND _file.name == "x"`: {false, `fails _file.name == "x"`},
		`_file.name == "_file.size"`:            {false, "fails"},
		`_file.size < 10`:                       {true, open},
		`_file.storage_class == "GLACIER"`:      {true, open},
		`_file.size > 10 OR _file.name == "a"`:  {true, "nothing about it rules out"},
	} {
		s, err := pipeline.New(nil, inB("**"), pipeline.Options{Where: where})
		if err != nil {
			t.Fatal(err)
		}
		if v, err := s.ExplainKey("a"); err != nil || v.Kept != want.kept || !strings.Contains(v.Rule, want.rule) {
			t.Errorf("%s: got %+v, %v, want %+v", where, v, err, want)
		}
	}
}
