package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
)

// A row is a file of a small table, which is all that the plain answers look at.
type row struct {
	partner string
	day     time.Time
	name    string
}

func (r row) key() string {
	return "partner=" + r.partner + r.day.Format("/year=2006/month=01/dt=2006-01-02/") + r.name
}

// A clause is a part of a question, with the rows that it selects.
type clause struct {
	add     func(*asking)
	selects func(row) bool
}

func condition(text string, selects func(row) bool) clause {
	return clause{func(a *asking) {
		if a.Options.Where != "" {
			a.Options.Where += " AND "
		}
		a.Options.Where += text
	}, selects}
}

// drawClause returns a sound clause, and the same with a slip. The slip selects nothing by itself (nil), unless
// it is a sound clause too.
func drawClause(r *rand.Rand) (sound, spoiled clause) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	none := func(row) bool { return false }
	slip := func(word string) string { // a letter is dropped, doubled or in another case
		i := r.IntN(len(word))
		return pick(word[:i]+word[i+1:], word[:i+1]+word[i:], strings.ToUpper(word[:1])+word[1:])
	}
	month, day := 1+r.IntN(11), time.Date(2024, 3, 1+r.IntN(18), 0, 0, 0, 0, time.UTC)
	from := func(x row) bool { return !x.day.Before(day) }
	switch r.IntN(9) {
	case 0:
		is := func(x row) bool { return x.partner == "acme" }
		if sound = condition(`partner == "acme"`, is); r.IntN(2) == 0 {
			return sound, condition(fmt.Sprintf(`partner == %q`, pick(slip("acme"), "ac*")), none)
		}
		return sound, condition(slip("partner")+` == "acme"`, nil)
	case 1:
		return condition(`partner != "acme"`, func(x row) bool { return x.partner != "acme" }), condition(pick(slip("partner")+` != "acme"`, "NOT "+slip("partner")+` == "acme"`, `partner NOT LIKE "ac%"`), nil)
	case 2:
		op := pick(">=", "==")
		in := func(x row) bool { return int(x.day.Month()) == month || op == ">=" && int(x.day.Month()) > month }
		return condition(fmt.Sprint("month ", op, month), in), condition(fmt.Sprintf(pick(`month %s "%d"`, `month %s "%02d"`, "month %s %02d", "mnth %s %d", "MONTH(dt) %s %d"), op, month), nil)
	case 3:
		return condition(day.Format(`dt >= "2006-01-02"`), from), condition(pick(
			day.Format(pick(`dt >= "2006/01/02"`, `dt >= "2006-1-2"`, "dt >= 20060102", `dt >= "20060102"`, `dt >= "02.01.2006"`, `dt >= "01/02/2006"`, `dt >= "2006-01-02x"`, `date >= "2006-01-02"`)),
			fmt.Sprint("dt >= ", day.Unix())), nil)
	case 4:
		since := func(text string) clause { return clause{func(a *asking) { a.Since = text }, from} }
		return since(day.Format(time.DateOnly)), since(pick(day.Format(pick("2006/01/02", "20060102", "2006-1-2", "02.01.2006")), fmt.Sprint(20-day.Day(), pick("d", " days", "dd", "")), fmt.Sprint(day.Unix())))
	case 5:
		bound := func(spec, literal string) clause {
			c := condition("ts >= "+literal, from)
			return clause{func(a *asking) { a.PartitionSpec = spec; c.add(a) }, from}
		}
		millis := fmt.Sprint(day.UnixMilli())
		return bound("dt=day(ts)", millis), []clause{bound("dt=day(ts)", fmt.Sprint(day.Unix())), bound("dt=day(ts, epoch_second)", millis), bound("day(ts)", millis), bound("Dt=day(ts)", millis), bound("dt=day(tz)", millis)}[r.IntN(5)]
	case 6:
		return condition(`_file.name NOT LIKE "*.tmp"`, func(x row) bool { return x.name != "b.tmp" }), condition(pick(`_file.name NOT LIKE "%.tmp"`, `name NOT LIKE "*.tmp"`, `_file.nme NOT LIKE "*.tmp"`, `file.name NOT LIKE "*.tmp"`), nil)
	case 7:
		dsl := func(text string) clause { return clause{func(a *asking) { a.Filter = text }, from} }
		text := day.Format(`{"range": {"dt": {"gte": "2006-01-02"}}}`)
		word := pick("range", "gte", "dt")
		return dsl(text), dsl(strings.Replace(text, word, pick(word+word[len(word)-1:], strings.ToUpper(word)), 1))
	}
	return condition("_file.size < 1KB", func(row) bool { return true }), condition(pick("size < 1KB", "_file.size < 1KBB", "_file.Size < 1KB"), nil)
}

// Whatever comes of a slip, it is never a list that has ignored a part of the question.
func TestSweepOneSlipIsMendedOrRefused(t *testing.T) {
	var rows []row
	var keys []string
	for _, partner := range []string{"acme", "globex"} {
		for d := 0; d < 360; d += 9 {
			for _, name := range []string{"a.csv", "b.tmp"} {
				rows = append(rows, row{partner, time.Date(2024, 1, 1+d, 0, 0, 0, 0, time.UTC), name})
				keys = append(keys, rows[len(rows)-1].key())
			}
		}
	}
	server := fakes3.New(fakes3.Options{PageSize: 50})
	for _, key := range keys {
		server.Put("b", fakes3.Object{Key: key})
	}
	answer := func(clauses ...clause) (a asking, want []string) {
		for _, c := range clauses {
			c.add(&a)
		}
		for _, x := range rows {
			if !slices.ContainsFunc(clauses, func(c clause) bool { return c.selects == nil || !c.selects(x) }) {
				want = append(want, x.key())
			}
		}
		return a, want
	}
	refused := 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		sound, spoiled := drawClause(r)
		other := condition("year == 2024", func(row) bool { return true })
		resource := []string{[]string{"s3://b/**", "s3://b/partner=*/year=*/month=*/dt=*/*"}[r.IntN(2)]}
		a, meant := answer(other, sound)
		a.Resources = resource
		if got, warnings, _, err := a.of(t, server); !slices.Equal(got, meant) || len(warnings) > 0 {
			t.Fatalf("seed %d, %+v: got %d of %d, %q, %v", seed, a, len(got), len(meant), warnings, err)
		}
		a, exact := answer(other, spoiled)
		a.Resources = resource
		got, _, status, _ := a.of(t, server)
		if status != 0 {
			refused++
		}
		if status != 0 && len(got) > 0 || status == 0 && !slices.Equal(got, meant) && (spoiled.selects == nil || !slices.Equal(got, exact)) {
			t.Errorf("seed %d, %+v: got %d with status %d, and %d were meant", seed, a, len(got), status, len(meant))
		}
	}
	t.Log(refused, "were refused")
}

// A false refusal is a fault too.
func TestSweepOrdinaryQuestionsPassInSilence(t *testing.T) {
	layout := func(name, resource string, a asking) asking {
		return a.with(func(a *asking) { a.Layout, a.Resources = name, []string{resource} })
	}
	glob := func(resource string, a asking) asking {
		return a.with(func(a *asking) { a.Resources = []string{resource} })
	}
	const hourly = "year(ts), month(ts), day(ts), hour(ts)"
	anywhere := []asking{
		{}, asks("_file.size >= 0"), asks(`_file.name LIKE "*"`), asks(`_file.name NOT LIKE "*.tmp"`), asks(`_file.storage_class == "STANDARD"`),
		asks("_file.modified < NOW() + 100 years"), asks(`_file.path LIKE "s3://b/*"`), filters(`{"range": {"_file.size": {"gte": 0}}}`),
	}
	demo := []asking{
		glob("s3://logs/access/**", asks("year == 2024")),
		glob("s3://logs/access/**", asks("year == 2024 AND month >= 11")),
		glob("s3://logs/access/**", asks(`year == "2023" OR month IN (1, 2)`)),
		glob("s3://logs/access/**", asks("month BETWEEN 3 AND 5")),
		glob("s3://logs/access/**", asks("NOT (year < 2024)")),
		glob("s3://logs/access/**", asks("month IS NOT NULL")),
		glob("s3://logs/access/**", asks(`month != "01"`)),
		glob("s3://logs/access/year=*/month=*/*.parquet", asks("year >= 2024 AND _file.size > 1")),
		glob("s3://logs/access/year=2024/**", asks("year == 2024")),
		glob("s3://logs/access/**", during("2024-03-15", "")),
		glob("s3://logs/access/**", during("", "2024-01-01")),
		glob("s3://logs/access/**", during("30d", "now")),
		glob("s3://logs/access/**", asks(`ts >= "2024-03-15"`).spec("year(ts), month(ts)")),
		glob("s3://logs/access/**", asks("YEAR(ts) == 2023 AND MONTH(ts) == 6").spec("year(ts), month(ts)")),
		glob("s3://logs/**", asks("year == 2024 AND hour == 3 AND day == 2")),
		glob("s3://logs/**", asks(`aws-region == "eu-west-1" AND day == 2`)),
		glob("s3://logs/AWSLogs/**", during("2024-03-15T10:00", "2024-03-15T12:00")),
		glob("s3://logs/AWSLogs/**", during("6h", "now").spec(hourly+", lag(ts, 20m)")),
		glob("s3://logs/AWSLogs/**", asks(`region == "eu-west-1" AND day == 1`).spec("aws-region=region")),
		glob("s3://logs/AWSLogs/**", asks("ts >= 1711843200000").spec(hourly)),
		glob("s3://logs/AWSLogs/**", asks(`HOUR(ts) == 3 AND ts >= "2024-03-30"`).spec(hourly)),
		glob("s3://logs/AWSLogs/**", filters(`{"range": {"ts": {"gte": "now-1h", "lt": "now"}}}`).spec(hourly)),
		glob("s3://drop/**", asks(`partner == "acme"`)),
		glob("s3://drop/**", asks(`partner IN ("acme", "globex")`)),
		glob("s3://drop/**", asks(`partner NOT IN ("acme", "nobody")`)),
		glob("s3://drop/**", asks(`partner LIKE "a*"`)),
		glob("s3://drop/**", asks(`partner RLIKE "a.*|g.*"`)),
		glob("s3://drop/**", asks(`partner > "b"`)),
		glob("s3://drop/**", asks(`dt == "2024-03-15"`)),
		glob("s3://drop/**", asks(`dt IN ("2024-03-15", "2024-03-16", "2030-01-01")`)),
		glob("s3://drop/**", asks(`dt >= "2024-03"`)),
		glob("s3://drop/**", asks(`dt >= "2024"`)),
		glob("s3://drop/**", asks(`dt LIKE "2024-03-1*"`)),
		glob("s3://drop/**", asks("dt >= NOW() - 3 days")),
		glob("s3://drop/**", asks(`dt > DATE "2024-03-15" OR partner == "acme"`)),
		glob("s3://drop/**", during("yesterday", "today")),
		glob("s3://drop/partner=*/dt=*/*.csv.gz", during("2024-03-15", "2024-03-17").spec("dt=day(ts)")),
		glob("s3://drop/**", filters(`{"bool": {"filter": [{"term": {"partner": "acme"}}], "must_not": {"term": {"dt": "2024-03-15"}}}}`)),
		glob("s3://drop/*/*", asks(`partner == "acme"`).with(func(a *asking) { a.Folders = true })),
		layout("cloudtrail", "s3://audit/", during("2024-03-15", "2024-03-16")),
		layout("cloudtrail", "s3://audit/", asks(`region == "us-east-1" AND day == 15`)),
		layout("vpcflow", "s3://logs/", during("2024-03-15T10:00", "2024-03-15T11:00")),
		layout("{account}/CloudTrail/{region}/{yyyy}/{MM}/{dd}/", "s3://audit/AWSLogs/", during("2024-03-15", "2024-03-16")),
	}
	check := func(server *fakes3.Server, a asking) {
		if got, warnings, _, err := a.of(t, server); len(got) == 0 || len(warnings) > 0 || err != nil {
			t.Errorf("%+v: got %d, %q, %v", a, len(got), warnings, err)
		}
	}
	server := fakes3.New(fakes3.Options{})
	server.AddDemo(time.Date(2024, 3, 20, 0, 0, 0, 0, time.UTC))
	for _, a := range demo {
		check(server, a)
	}
	for _, name := range shapes.Names() {
		keys, err := shapes.New(name, 1000)
		if err != nil {
			t.Fatal(err)
		}
		server.AddBucket("b", keys)
		for _, a := range anywhere {
			a.Exclusions = []string{} // one shape is a table's log
			check(server, a)
		}
	}
}
