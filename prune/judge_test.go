package prune_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/s3scan/s3scan/prune"
)

const (
	daily  = "year(ts), month(ts), day(ts)"
	hourly = daily + ", hour(ts)"
)

var now = time.Date(2024, 3, 15, 12, 0, 0, 0, time.UTC)

// compile keeps what is in doubt. Package pipeline tests what is refused.
func compile(t testing.TB, c prune.Config) *prune.Plan {
	t.Helper()
	if c.Superset = true; c.Now.IsZero() {
		c.Now = now
	}
	plan, err := prune.Compile(c)
	if err != nil {
		t.Fatalf("Compile(%+v): %v", c, err)
	}
	return plan
}

// A selection lists folders, separated by spaces, each marked + if its file is kept and - if not,
// and the words of each warning that is expected.
type selection struct {
	config   prune.Config
	folders  string
	warnings []string
}

func checkSelections(t *testing.T, cases []selection) {
	t.Helper()
	for _, c := range cases {
		plan := compile(t, c.config)
		judge := plan.NewJudge(prune.Scope{})
		for marked := range strings.FieldsSeq(c.folders) {
			f := prune.File{Key: marked[1:] + "/f"}
			if v := judge.Why(f); v.Kept != (marked[0] == '+') || v.Rule == "" {
				t.Errorf("%+v: %s: kept is %v: %s", c.config, marked, v.Kept, v.Rule)
			}
			checkGuide(t, judge, f)
		}
		plan.Finish()
		got := plan.Warnings()
		if !slices.EqualFunc(got, c.warnings, strings.Contains) {
			t.Errorf("%+v: warnings are %q, want %q", c.config, got, c.warnings)
		}
	}
}

// checkGuide fails if any leading part of a kept key is dead, or has continuations that miss it.
func checkGuide(t testing.TB, judge *prune.Judge, f prune.File) {
	t.Helper()
	if _, kept := judge.Keep(f); !kept {
		return
	}
	for n := range len(f.Key) + 1 {
		o := judge.Below(f.Key[:n])
		leads := func(next string) bool { return strings.HasPrefix(f.Key, next) }
		if o.Verdict == prune.Dead || len(o.Next) > 0 && !slices.ContainsFunc(o.Next, leads) {
			t.Fatalf("%q is kept, but below %q is %v", f.Key, f.Key[:n], o)
		}
		for i, next := range o.Next {
			if len(next) <= n || next[:n] != f.Key[:n] || i > 0 && (o.Next[i-1] >= next || strings.HasPrefix(next, o.Next[i-1])) {
				t.Fatalf("below %q come %q", f.Key[:n], o.Next)
			}
		}
	}
}

func where(condition string) prune.Config { return prune.Config{Where: condition} }

func TestPathKeys(t *testing.T) {
	const template = "{account}/logs/{year}"
	for _, c := range []struct{ detection, path, key, want string }{
		{"", "", "t/a=1/x/b=007/c=3", "a=1 b=007"},
		{"HIVE", "", "=1/a=b=c/k=/a=1/a=2/f", "a=b=c k="},
		{"", "", "v=a+b%20c/w=a%252Fb/x=100%/y=%zz%20/a%3Ab=1/f", "v=a+b c w=a%2Fb x=100% y=%zz%20 a:b=1"},
		{"", "", "k=__HIVE_DEFAULT_PARTITION__/l=NULL//f", "k:null l=NULL"},
		{"None", "", "a=1/f", ""},
		{"template", template, "p=1/042/logs/2024/f", "account=042 year=2024"},
		{"template", template, "042/other/2024/f", "account=042"},
		{"template", template, "logs/2024/f", ""},
		{"template", "/{year}/", "year=2024/f", "year=year=2024"},
		{"auto", template, "p=1/042/logs/y=2024/f", "p=1 account=042 y=2024"},
		{"auto", template, "year=1999/042/logs/2024/f", "year=1999 account=042"},
	} {
		judge := compile(t, prune.Config{Detection: c.detection, Path: c.path}).NewJudge(prune.Scope{})
		parts, kept := judge.Keep(prune.File{Key: c.key})
		var got []string
		for _, p := range parts {
			if p.Null {
				got = append(got, p.Name+":null")
			} else {
				got = append(got, p.Name+"="+p.Value)
			}
		}
		if !kept || strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q, %v", c, got, kept)
		}
	}
}

func TestKeyFilters(t *testing.T) {
	const null = "k=__HIVE_DEFAULT_PARTITION__"
	checkSelections(t, []selection{
		{where("month == 7"), "+month=07 +month=7 +month=7.0 -month=08 +month=july -month=last", nil},
		{where(`month == "7"`), "+month=07 +month=7", nil},
		{where("n > 2"), "-n=2 +n=9 +n=10 -n=-3 +n=abc +n=def", []string{`"n=abc" is not a number`}},
		{where("NOT n > 2"), "+n=2 -n=9 +n=abc", []string{"not a number"}},
		{where("n != 2"), "-n=02 +n=abc", nil},
		{where("id == 9007199254740993"), "+id=9007199254740993 -id=9007199254740992", nil},
		{where("id > 99999999999999999999.5"), "+id=1e20 -id=99999999999999999999", nil},
		{where("-1 <= n AND 2.5 > n"), "+n=-1 +n=2 -n=-2 -n=2.50", nil},
		{where("k IS NULL"), "+" + null + " -k= -k=NULL -k=x", nil},
		{where("k is not null"), "-" + null + " +k=", nil},
		{where(`k != "x"`), "-" + null + " +k= +k=NULL -k=x", nil},
		{where(`NOT (k != "x")`), "-" + null + " -k= +k=x", nil},
		{where(`k NOT IN ("a", 'b')`), "-" + null + " -k=a -k=b +k=c", nil},
		{where(`WHERE aws-region LIKE "eu-*-?"`), "+aws-region=eu-west-1 -aws-region=eu-west-10 -aws-region=us-eu-a-1", nil},
		{where(`k NOT LIKE ("a\\*", "b.")`), "-k=a* +k=ab -k=b. +k=bc -" + null, nil},
		{where(`k LIKE "a%"`), "+k=ab", []string{"wildcards are * and ?"}},
		{where("`a b` = 'it''s' OR n BETWEEN 2 AND 4"), "+a%20b=it's/n=9 +a%20b=x/n=4 -a%20b=x/n=5", nil},
		{where("n NOT BETWEEN 2 AND 4 AND n <> 9"), "+n=1 -n=2 -n=9", nil},
		{where("ok == true"), "+ok=True -ok=false", nil},
		{where("a == 1 OR a == 2 AND b == 3"), "+a=1/b=0 -a=2/b=0 +a=2/b=3", nil},
		{where("year == 2024"), "+loose -year=2023 +old/year=2024 -year=2023/year=2024", nil},
		{where("status == 500 AND NOT status == 500 AND n == 1"), "+n=1 -n=2", []string{`column "status" is neither`}},
		{where("status == 500 OR n == 1"), "+n=1 +n=2", []string{"skips nothing"}},
		{where(`year == YEAR("2024-01-01") AND m == DATE_EXTRACT("month_of_year", NOW() - 1 month)`), "+year=2024/m=02 -year=2024/m=03 -year=2023", nil},
		{where("1 == 1.0 AND (TRUE) AND (n) == (1)"), "+n=1 -n=2", nil},
		{prune.Config{Spec: "aws-region=region, identity(az)", Where: `region == "eu" AND aws-region != "x" AND az == "a"`},
			"+aws-region=eu/az=a -aws-region=us/az=a -aws-region=eu/az=b", nil},
		{prune.Config{Path: "year={year}", Where: "year == 2024"}, "+year=2024 -year=2023", []string{"is a literal folder name"}},
	})
}

func TestFileColumns(t *testing.T) {
	f := prune.File{Key: "n=1/part-7.csv", Size: 2048, Modified: now.Add(-time.Hour), StorageClass: "GLACIER"}
	for condition, want := range map[string]bool{
		`_file.name LIKE "part-?.csv"`:             true,
		`_file.name == "part-7"`:                   false,
		`_file.path == "s3://b/n=1/part-7.csv"`:    true,
		`_file.size > 2047.5 AND _file.size < 1e4`: true,
		`_file.size > 2048`:                        false,
		`_file.size > 2048 OR n == 1`:              true,
		`_file.size > 2048 OR n == 2`:              false,
		`_file.modified >= NOW() - 1 hour`:         true,
		`_file.modified > NOW() - 1 hour`:          false,
		`YEAR(_file.modified) < 2024`:              false,
		`_file.storage_class != "GLACIER"`:         false,
		`_file.size IS NULL`:                       false,
	} {
		judge := compile(t, where(condition)).NewJudge(prune.Scope{Bucket: "b"})
		if v := judge.Why(f); v.Kept != want {
			t.Errorf("%s: kept is %v: %s", condition, v.Kept, v.Rule)
		}
	}
	judge := compile(t, where("_file.size > 0")).NewJudge(prune.Scope{})
	if parts, kept := judge.KeepFolder("n=1/"); !kept || len(parts) != 1 {
		t.Errorf("KeepFolder = %v, %v", parts, kept)
	}
}

func TestAValueThatTheListingLacksIsInDoubt(t *testing.T) {
	for condition, want := range map[string]struct{ kept, doubted bool }{
		`_file.modified < NOW() - 30 days`:                      {true, true},
		`NOT _file.modified < NOW() - 30 days`:                  {true, true},
		`_file.storage_class == "STANDARD"`:                     {true, true},
		`_file.storage_class IS NULL`:                           {true, false},
		`_file.modified < NOW() AND _file.modified IS NOT NULL`: {false, false},
		`_file.modified < NOW() OR _file.size == 1`:             {true, false},
		`_file.modified < NOW() AND _file.size == 2`:            {false, false},
		`_file.size == 1`:                                       {true, false},
	} {
		plan, err := prune.Compile(where(condition))
		if err != nil {
			t.Fatal(err)
		}
		judge := plan.NewJudge(prune.Scope{})
		if _, kept := judge.Keep(prune.File{Key: "a", Size: 1}); kept != want.kept || (judge.Doubt() != "") != want.doubted {
			t.Errorf("%s: kept is %v: %q", condition, kept, judge.Doubt())
		}
		if judge.WhyKey("a"); judge.Doubt() != "" {
			t.Errorf("%s: the key alone is in doubt: %s", condition, judge.Doubt())
		}
	}
}

func TestAFolderSharesItsPartitions(t *testing.T) {
	judge := compile(t, prune.Config{Spec: daily, Since: "2024-03-01"}).NewJudge(prune.Scope{})
	a, _ := judge.Keep(prune.File{Key: "year=2024/month=03/day=01/a"})
	b, _ := judge.Keep(prune.File{Key: "year=2024/month=03/day=01/b"})
	if n := testing.AllocsPerRun(10, func() { judge.Keep(prune.File{Key: "year=2024/month=03/day=01/c"}) }); n != 0 {
		t.Errorf("a key in the same folder takes %v allocations", n)
	}
	judge.Keep(prune.File{Key: "year=2024/month=03/day=02/a"})
	if &a[0] != &b[0] || a[2].Value != "01" {
		t.Errorf("got %v at %p and %v at %p", a, a, b, b)
	}
}

func TestWarningsComeOnceFromManyJudges(t *testing.T) {
	plan := compile(t, where("n > 2"))
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			plan.NewJudge(prune.Scope{}).Keep(prune.File{Key: fmt.Sprintf("n=x%d/f", i)})
			plan.Warnings()
		})
	}
	wg.Wait()
	if got := plan.Warnings(); len(got) != 1 {
		t.Errorf("warnings are %q", got)
	}
}

func TestKeysBelowSkippedFoldersAreNotCalledMissing(t *testing.T) {
	plan := compile(t, prune.Config{Spec: daily, Since: "2024-01-01"})
	judge := plan.NewJudge(prune.Scope{})
	judge.Keep(prune.File{Key: "README"})
	judge.Below("year=2023/")
	if plan.Finish(); len(plan.Warnings()) != 1 || !strings.HasPrefix(plan.Warnings()[0], `"README" is kept`) {
		t.Errorf("warnings are %q", plan.Warnings())
	}
}

func TestNotBefore(t *testing.T) {
	config := prune.Config{Spec: daily + ", lead(ts, 1h)", Where: "n == 1"}
	plan := compile(t, config)
	bound := time.Date(2024, 3, 15, 1, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		key    string
		bound  time.Time
		before bool
	}{
		{"year=2024/month=03/day=14/f", bound, true},
		{"year=2024/month=03/day=14/f", bound.Add(-1), false},
		{"year=2023/f", bound, true},
		{"loose", bound, false},
	} {
		config.NotBefore = c.bound
		_, kept := compile(t, config).NewJudge(prune.Scope{}).Keep(prune.File{Key: c.key})
		if before := plan.NewJudge(prune.Scope{}).Before(c.key, c.bound); before != c.before || kept == before {
			t.Errorf("%+v: before is %v, kept is %v", c, before, kept)
		}
	}
	if _, err := prune.Compile(prune.Config{Detection: "none", NotBefore: bound}); err == nil {
		t.Error("NotBefore needs no time column")
	}
}

// From an anchor on the 10th until now on the 20th, each of these has selected the days from first to last.
func TestLowerBoundsCountFromTheAnchor(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		config      prune.Config
		first, last int
		motion      prune.Motion
	}{
		{prune.Config{Since: "3d"}, 7, 31, prune.Motion{Start: true}},
		{prune.Config{Since: "yesterday", Until: "today"}, 9, 19, prune.Motion{Start: true, End: true}},
		{prune.Config{Since: "2024-03-12", Until: "2d"}, 12, 17, prune.Motion{End: true, Trail: 2 * day}},
		{prune.Config{Where: "NOW() - 3 days <= ts AND ts < NOW() - 1 day"}, 7, 18, prune.Motion{Start: true, End: true, Trail: day}},
		{prune.Config{Where: "NOT (ts < NOW() - 3 days)"}, 7, 31, prune.Motion{Start: true}},
		{prune.Config{Filter: `{"range": {"ts": {"gte": "now-3d/d"}}}`}, 7, 31, prune.Motion{Start: true}},
		{prune.Config{Where: "ts == NOW() - 1 day"}, 9, 19, prune.Motion{Start: true, End: true, Trail: day}},
	} {
		c.config.Spec, c.config.Now = "dt=day(ts)", time.Date(2024, 3, 20, 0, 0, 0, 0, time.UTC)
		c.config.Anchor = c.config.Now.Add(-10 * day)
		plan := compile(t, c.config)
		for d := 1; d <= 31; d++ {
			if _, kept := plan.NewJudge(prune.Scope{}).Keep(prune.File{Key: fmt.Sprintf("dt=2024-03-%02d/f", d)}); kept != (c.first <= d && d <= c.last) || plan.Motion() != c.motion {
				t.Errorf("%+v: day %d is kept: %v; %+v", c.config, d, kept, plan.Motion())
			}
		}
	}
}

func BenchmarkKeep(b *testing.B) {
	for name, config := range map[string]prune.Config{
		"nothing": {Detection: "none"},
		"hive":    {},
		"window":  {Spec: hourly + ", lag(ts, 20m)", Since: "2024-03-02T10:00", Until: "2024-09-01", Where: `aws-region == "eu-west-1"`},
		"stamps":  {Layout: "vpcflow", Since: "2024-03-01T10:00", Until: "2024-03-02"},
	} {
		for _, files := range []int{3, 1000} {
			keys := make([]prune.File, 6000)
			for i := range keys {
				keys[i].Key = time.Date(2024, 3, 1, 8+i/files, 0, 0, 0, time.UTC).Format("year=2006/month=01/day=02/hour=15/a_20060102T1504Z_")
				keys[i].Key = fmt.Sprintf("AWSLogs/aws-account-id=111122223333/aws-service=vpcflowlogs/aws-region=eu-west-1/%s%08x.log.parquet", keys[i].Key, i)
			}
			b.Run(fmt.Sprintf("%s/%d a folder", name, files), func(b *testing.B) {
				judge := compile(b, config).NewJudge(prune.Scope{Layout: true})
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					judge.Keep(keys[i%len(keys)])
				}
			})
		}
	}
}
