package prune_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/prune"
)

var renaming = map[string]prune.Mapping{"@timestamp": {Type: "date", Path: "start"}}

func TestRejections(t *testing.T) {
	spec := func(s string) prune.Config { return prune.Config{Spec: s} }
	filter := func(s string) prune.Config { return prune.Config{Filter: s} }
	for _, c := range []struct {
		config prune.Config
		want   string
	}{
		{spec("week(ts)"), `[partition_spec] entry 1, "week(ts)": unknown transform`},
		{spec("year(ts, seconds)"), "unknown unit"},
		{spec("identity(a, epoch_second)"), "identity takes no unit"},
		{spec("year(ts, epoch_second), month(ts)"), "two units"},
		{spec("year(ts), YEAR(ts)"), "duplicate"},
		{spec("a, identity(a)"), "duplicate"},
		{spec("day(ts), lag(ts, 1m), lag(ts, 2m)"), "duplicate"},
		{spec("year, year(ts)"), "bound both"},
		{spec("year(ts), k=lag(ts, 1m)"), "binds no path key"},
		{spec("year(ts), end, lead(end, 1m)"), "no time binding"},
		{spec("year(ts), lag(ts, -1m)"), "negative duration"},
		{spec("year(ts), lag(ts, 1.5h)"), "bad duration"},
		{spec("year(ts), lag(ts)"), "bad duration"},
		{spec("year(ts), lag(ts, 999999999999d)"), "longer than"},
		{spec("year(ts),"), "empty entry"},
		{spec("year(event time)"), "backticks"},
		{spec("year(ts"), "expected"},
		{prune.Config{Spec: "year(ts)", Path: "{yyy}"}, "absent from partition_path"},
		{prune.Config{Spec: "year(start)", Mappings: renaming}, `renamed the column "start" to "@timestamp"`},
		{prune.Config{Spec: "a", Detection: "none", LenientSpec: true}, `partition_detection is "none"`},
		{prune.Config{Spec: "yr(ts)", Since: "6h", LenientSpec: true}, "unknown transform"},
		{prune.Config{Detection: "hiv"}, "[partition_detection] unknown mode"},
		{prune.Config{Detection: "template"}, "needs a partition_path"},
		{prune.Config{Detection: "hive", Path: "{a}"}, "[partition_path] has no use"},
		{prune.Config{Path: "{a}/{a}"}, "twice"},
		{prune.Config{Path: "year/month"}, "no placeholder"},
		{prune.Config{Timezone: "Local"}, "[partition_timezone] unknown time zone"},
		{prune.Config{Layout: "trail", Since: "6h", Spec: "lag(ts, 1h)"}, "use one of alb, alb-connection"},
		{prune.Config{Layout: "alb", Spec: "lag(time, 1h)"}, "no time binding"},
		{prune.Config{Spec: "a", Since: "6h", Until: "1h"}, "_file.modified"},
		{prune.Config{Spec: daily, Since: "last week"}, `[since] cannot read "last week"`},
		{prune.Config{Spec: daily, Until: "03/04/2024"}, "[until] cannot read"},
		{prune.Config{Spec: daily, Since: "1M"}, "cannot read"},
		{prune.Config{Spec: daily, Since: "1h", Until: "6h"}, "must be earlier than until"},

		{where("a == 1 AND"), "[where] position 11, at the end: expected a column or a value"},
		{where("é == eu"), `position 6, near "eu": one side must be a literal: text goes in quotes`},
		{where("dt >= 2024-03-15"), "a date goes in quotes"},
		{where(`"region" = 'eu'`), "both sides are text"},
		{where(`a == "x`), `closing " is missing`},
		{where("a == “x”"), "straight quotes"},
		{where("a == 1 && b == 2"), "write AND"},
		{where("a == NULL"), "IS NULL"},
		{where("(a == 1"), `expected ")"`},
		{where("a == 1)"), "position 7"},
		{where("a IN ()"), "position 7"},
		{where("a"), "expected =="},
		{where("a b"), "expected ==, !="},
		{where("NOT _file.is_latest AND a == 1"), "write _file.is_latest == true"},
		{where(`a ILIKE "x"`), "position 3"},
		{where("LOWER(a) == 1"), "unknown function"},
		{where("a + 1 == 2"), "only a time"},
		{where("a > NOW() - 6 fortnights"), "expected a span"},
		{where("a > NOW() - 999999999 weeks"), "longer than"},
		{where(`a > "2024-02-30"::datetime`), "expected a time"},
		{where("a::long > 1"), "only cast"},
		{where(`YEAR(a) == "2024"`), "is a number"},
		{where("a == 1e9999"), "too large"},
		{where("_file.sise > 1"), "use _file.name"},
		{where(`_file.size > "1M"`), "number of bytes"},
		{bound(daily, `ts > "last week"`), `position 6, near "\"last week\"": "ts" is a time`},

		{filter(`{"term": {"a": 1}`), "[filter] position 18, at the end"},
		{filter(`{term: 1}`), "position 2"},
		{filter(`{} {}`), "more follows"},
		{filter(`{"term": {"a": 1, "a": 2}}`), "given twice"},
		{filter(`{"term": {"a": 1}, "range": {}}`), "one member"},
		{filter(`{"term": {"a": [1]}}`), "must be a string"},
		{filter(`{"range": {"a": 1}}`), "takes an object"},
		{filter(`{"range": {"a": {"gt": 1, "time_zone": "Mars"}}}`), "unknown time zone"},

		{where(strings.Repeat("(", 50_000)), "nested more than 100 deep"},
		{where(strings.Repeat("NOT ", 50_000)), "nested more than 100 deep"},
		{where(strings.Repeat("YEAR(", 50_000)), "nested more than 100 deep"},
		{where(strings.Repeat("a", 1<<20+1)), "the limit is"},
		{filter(strings.Repeat("[", 50_000)), "nested more than 100 deep"},
		{filter(strings.Repeat("1", 1<<20+1)), "the limit is"},
		{spec(strings.Repeat("(", 50_000)), "the limit is"},
		{spec(strings.Repeat("a,", 300)), "the limit is"},
		{prune.Config{Path: strings.Repeat("{", 50_000)}, "the limit is"},
	} {
		_, err := prune.Compile(c.config)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") || len(err.Error()) > 300 {
			t.Errorf("%.200s:\ngot %.400v\nwant one short line with %q", fmt.Sprintf("%+v", c.config), err, c.want)
		}
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	_, err := prune.Compile(prune.Config{Detection: "x", Timezone: "y", Spec: "a(b), year(ts), year(ts)", Where: "(", Filter: "{", Since: "z"})
	list, ok := err.(interface{ Unwrap() []error })
	if !ok || len(list.Unwrap()) != 7 {
		t.Errorf("want seven problems, got:\n%v", err)
	}
}

func TestLenientSpec(t *testing.T) {
	lenient := func(spec, path string) prune.Config {
		return prune.Config{Spec: spec, Path: path, Mappings: renaming, LenientSpec: true, Where: `@timestamp >= "2024-01-01"`}
	}
	checkSelections(t, []selection{
		{lenient("year(@timestamp), mon(@timestamp)", ""), "+year=2020", []string{"unknown transform"}},
		{lenient("year(start)", ""), "+year=2020", []string{"renamed"}},
		{lenient("year(@timestamp), month(@timestamp)", "{year}"), "-2020 +2024", []string{`"month" was not detected`}},
	})
}

func TestALongListOfValues(t *testing.T) {
	var values []string
	for i := range 5000 {
		values = append(values, fmt.Sprint(1_600_000_000+i*7200))
	}
	list := "(" + strings.Join(values, ",") + ")"
	checkSelections(t, []selection{
		{bound("h=hour(ts, epoch_second)", "ts IN "+list), "+h=2020091312 -h=2020091313", nil},
		{where("id NOT IN " + list), "-id=1600007200 +id=1", nil},
	})
}
