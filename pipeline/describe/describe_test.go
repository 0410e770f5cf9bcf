package describe_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/describe"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var now = time.Date(2025, time.June, 1, 0, 0, 0, 0, time.UTC)

func serve(t *testing.T, keys fakes3.Keys, dialect fakes3.Dialect) *fakes3.Server {
	server := fakes3.New(fakes3.Options{Faults: fakes3.Faults{Dialect: dialect}, ServerHeader: string(dialect)})
	t.Cleanup(server.Close)
	server.AddBucket("b", keys)
	return server
}

func run(t *testing.T, server *fakes3.Server, most int64) (*describe.Report, string) {
	t.Helper()
	r, err := describe.Run(t.Context(), server.Client(), "s3://b", pipeline.Options{Now: now, Effort: lister.Options{MaxRequests: most}})
	if err != nil {
		t.Fatal(err)
	}
	if most == 0 {
		most = describe.DefaultRequests
	}
	if n := int64(server.Counts().Requests); n > most || n > r.Requests {
		t.Errorf("%d requests, of which %d were reported; want at most %d", n, r.Requests, most)
	}
	var text bytes.Buffer
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return r, text.String() + strings.Join(r.Summary(), "\n")
}

func sorted(keys []string) fakes3.Keys {
	return fakes3.Sorted(slices.Compact(slices.Sorted(slices.Values(keys)))...)
}

// selected runs a dataset's command.
func selected(t *testing.T, server *fakes3.Server, args []string, since string) (keys []string) {
	t.Helper()
	d, o := pipeline.Dataset{Resources: args[:1]}, pipeline.Options{Since: since, Strict: true, Now: now}
	for i := 1; i < len(args); i += 2 {
		switch args[i] {
		case "--layout":
			d.Layout = args[i+1]
		case "--partition-spec":
			d.PartitionSpec = args[i+1]
		case "--partition-timezone":
			d.PartitionTimezone = args[i+1]
		default:
			o.Exclude = append(o.Exclude, args[i+1])
		}
	}
	scan, err := pipeline.New(server.Client(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	for o, err := range scan.Objects(context.Background()) {
		if err != nil {
			t.Fatalf("%q: %v", args, err)
		}
		keys = append(keys, o.Key)
	}
	return slices.Sorted(slices.Values(keys))
}

func spell(layout string, t time.Time) string {
	year, week := t.ISOWeek()
	if !strings.Contains(layout, "{ww}") {
		year = t.Year()
	}
	return strings.NewReplacer("{yyyy}", fmt.Sprint(year), "{MM}", t.Format("01"), "{M}", t.Format("1"), "{dd}", t.Format("02"), "{d}", t.Format("2"),
		"{HH}", t.Format("15"), "{H}", fmt.Sprint(t.Hour()), "{mm}", t.Format("04"), "{ss}", t.Format("05"), "{DDD}", t.Format("002"), "{MMM}", t.Format("Jan"),
		"{MMMM}", t.Format("January"), "{ww}", fmt.Sprintf("%02d", week), "{Q}", fmt.Sprint((int(t.Month())+2)/3),
		"{epoch_second}", fmt.Sprint(t.Unix()), "{epoch_millis}", fmt.Sprint(t.UnixMilli())).Replace(layout)
}

func randomLayout(r *rand.Rand) (layout string) {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	date := pick("{yyyy}-{MM}-{dd}", "{yyyy}-{M}-{d}", "{dd}-{MM}-{yyyy}", "{MM}-{dd}-{yyyy}", "{d}-{M}-{yyyy}", "{yyyy}-{DDD}", "{yyyy}-{MMM}-{dd}", "{dd}-{MMMM}-{yyyy}",
		"{yyyy}{MM}{dd}", "{dd}{MM}{yyyy}", "{yyyy}{DDD}", "{yyyy}{MM}-{dd}", "{yyyy}-{MM}", "{yyyy}-W{ww}", "{yyyy}-Q{Q}", "{epoch_second}", "{epoch_millis}")
	clock, key := "", pick("", "", "{region}/", "{account}/{region}/", "site-{site}/raw/")
	daily := strings.ContainsAny(strings.ReplaceAll(date, "second", ""), "dD")
	if r.IntN(3) == 0 && !strings.HasSuffix(date, "{MM}-{dd}") || date == "{yyyy}{MM}-{dd}" || r.IntN(3) == 0 {
		if daily && strings.Contains(date, "{d}") {
			clock = pick("", "/{H}")
		} else if daily {
			clock = pick("", "/{HH}", "/{HH}/{mm}")
		}
		return key + strings.ReplaceAll(date, "-", "/") + clock + "/"
	}
	if daily {
		clock = pick("", "", "T{HH}", "_{HH}{mm}{ss}", "-{HH}-{mm}")
	}
	return key + pick("", "run_", "export-") + strings.ReplaceAll(date, "-", pick("-", "_")) + clock + pick("/", ".")
}

func TestSweepGivesBackTheLayoutThatMadeTheKeys(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		layouts, made, all := map[string]string{}, map[string][]string{}, []string{"README.md"}
		for _, root := range []string{"alpha/", "beta/v2/", "gamma/x y/"}[:1+r.IntN(3)] {
			layout := randomLayout(r)
			for at := time.Date(2023, time.November, 20, 0, 7, 0, 0, time.UTC); at.Year() < 2025; at = at.Add(time.Duration(1+r.IntN(6*86400)) * time.Second) {
				for i := range 3 {
					keys := strings.NewReplacer("{region}", []string{"eu-west-1", "us-east-1", "us-east-2"}[i], "{account}", fmt.Sprint(111122223333*(1+r.IntN(2))), "{site}", fmt.Sprint(i))
					made[root] = append(made[root], root+keys.Replace(spell(layout, at))+"part"+fmt.Sprint(i)+".csv")
				}
			}
			layouts["s3://b/"+root], all = layout, append(all, made[root]...)
		}
		server := serve(t, sorted(all), "")
		report, text := run(t, server, 0)
		if len(report.Datasets) != len(layouts)+1 {
			t.Errorf("seed %d: want %q, got\n%s", seed, layouts, text)
			continue
		}
		for _, d := range report.Datasets[1:] {
			want := slices.Compact(slices.Sorted(slices.Values(made[strings.TrimPrefix(d.Root, "s3://b/")])))
			if d.Layout != layouts[d.Root] || d.MonthFirst != nil || !slices.Equal(selected(t, server, d.Args, "2020-01-01"), want) {
				t.Errorf("seed %d: want %q, got\n%s", seed, layouts, text)
			}
		}
	}
}

func series(n int, format func(i int) string) (keys []string) {
	for i := range n {
		keys = append(keys, format(i))
	}
	return keys
}

func days(n int, layout string) []string {
	return series(n, func(i int) string { return spell(layout, time.Date(2024, time.March, 1+i, 0, 0, 0, 0, time.UTC)) })
}

func TestDatasets(t *testing.T) {
	for name, c := range map[string]struct {
		keys []string
		want []string // the kind and the arguments of each
	}{
		"day or month": {days(9, "in/{dd}-{MM}-{yyyy}/a.csv"), []string{"date-folders s3://b/in/ --layout {dd}-{MM}-{yyyy}/ or s3://b/in/ --layout {MM}-{dd}-{yyyy}/"}},
		"ids":          {series(300, func(i int) string { return fmt.Sprintf("orders/%d/a.pdf", 20240101+i) }), []string{"plain s3://b/orders/ --layout {order}/"}},
		"counters":     {series(3000, func(i int) string { return fmt.Sprintf("img/%d.jpg", i) }), []string{"plain s3://b/img/**"}},
		"tables": {
			slices.Concat(days(3, "d/dt={yyyy}-{MM}-{dd}/a.parquet"), []string{"d/_delta_log/0.json", "h/.hoodie/hoodie.properties", "h/a.parquet", "i/data/a.parquet", "i/metadata/v1.metadata.json"}),
			[]string{"delta s3://b/d/**", "hudi s3://b/h/**", "iceberg s3://b/i/data/**"},
		},
		"two tables of one shape": {
			slices.Concat(days(3, "w/clicks/dt={yyyy}-{MM}-{dd}/part-0.parquet"), days(3, "w/orders/dt={yyyy}-{MM}-{dd}/part-0.parquet")),
			[]string{"hive s3://b/w/clicks/**", "hive s3://b/w/orders/**"},
		},
		"customers, and a stray": {
			slices.Concat(days(40, "customers/acme/{yyyy}/{MM}/{dd}/a.csv"), days(40, "customers/globex/{yyyy}/{MM}/{dd}/a.csv"), []string{"customers/notes.txt"}),
			[]string{"date-folders s3://b/customers/ --layout {customer}/{yyyy}/{MM}/{dd}/", "plain s3://b/customers/*"},
		},
		"hive with the day first": {days(20, "t/day={dd}-{MM}-{yyyy}/a.csv"), []string{"hive s3://b/t/ --layout day={dd}-{MM}-{yyyy}/"}},
		"month, then names":       {days(40, "t/{yyyy}/{MM}/sales_{yyyy}{MM}{dd}.csv"), []string{"date-names s3://b/t/ --layout {yyyy}/{MM}/sales_{yyyy}{MM}{dd}."}},
		"access logs":             {days(5, "l/{yyyy}-{MM}-{dd}-10-00-00-0123456789ABCDEF"), []string{"logs s3://b/l/ --layout s3access"}},
		"glob characters":         {days(3, "a[1],b/{yyyy}/{MM}/{dd}/x"), []string{"date-folders s3://b/a[[]1][,]b/ --layout {yyyy}/{MM}/{dd}/"}},
	} {
		report, text := run(t, serve(t, sorted(c.keys), ""), 0)
		var got []string
		for _, d := range report.Datasets {
			got = append(got, strings.TrimSuffix(string(d.Kind)+" "+strings.Join(d.Args, " ")+" or "+strings.Join(d.MonthFirst, " "), " or "))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q\n%s", name, got, c.want, text)
		}
	}
}

func TestTimesNeedEvidence(t *testing.T) {
	const date, run8 = "{yyyy}-{MM}-{dd}", "{yyyy}{MM}{dd}"
	both := func(a, b string) []string { return slices.Concat(days(60, a), days(60, b)) }
	two := func(layout string, after int) []string { // <> is a later date
		return series(60, func(i int) string {
			at := time.Date(2024, time.March, 1+i, 0, 0, 0, 0, time.UTC)
			return spell(strings.NewReplacer("<", "{", ">", "}").Replace(spell(layout, at)), at.AddDate(0, 0, after))
		})
	}
	r := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		keys              []string
		args, other, note string
		since             int // how many are selected from noon on 20 April
	}{
		"two keys":          {two("t/event="+date+"/ingest=<yyyy>-<MM>-<dd>/a", 5), "** --partition-spec event=day(ts)", "** --partition-spec ingest=day(ts)", "goes by event", 10},
		"two folders":       {two("t/"+date+"/<yyyy>-<MM>-<dd>/a", 0), " --layout " + date + "/", " --layout {key}/" + date + "/", "goes by the first", 10},
		"ids":               {both("t/"+date+"/1001/a", "t/"+date+"/1102/a"), " --layout " + date + "/", "", "", 20},
		"counter":           {both("t/"+run8+"_000001.gz", "t/"+run8+"_000002.gz"), " --layout " + run8 + "_", "", "", 20},
		"shards of a day":   {both("t/"+date+"/00/a", "t/"+date+"/01/a"), " --layout " + date + "/", "", "", 20},
		"shards of a month": {both("t/{yyyy}/{MM}/01/a", "t/{yyyy}/{MM}/02/a"), " --layout {yyyy}/{MM}/", "", "", 2},
		"names contradict":  {both("t/{yyyy}/{MM}/01/"+run8+".csv", "t/{yyyy}/{MM}/25/"+run8+".csv"), " --layout {yyyy}/{MM}/{key}/" + run8 + ".", "", "", 20},
		"no period":         {two("t/L_"+run8+"_<yyyy><MM><dd>_02.tif", 9), " --layout L_" + run8 + "_", " --layout L_{name}_" + run8 + "_", "goes by the first", 10},
		"constant second":   {days(60, "t/L_"+run8+"_20240601.tif"), " --layout L_" + run8 + "_", "", "goes by the first", 10},
		"period":            {two("t/L_"+run8+"_<yyyy><MM><dd>.tif", 0), " --layout L_" + run8 + "_" + run8 + ".", "", "", 10},
		"constant":          {days(60, "t/r_20200101_"+run8+".csv"), " --layout r_20200101_" + run8 + ".", "", "goes by the second", 10},
		"offset":            {days(60, "t/"+date+"T23:00:00-14:00/a"), " --layout " + date + "T{HH}:{mm}:{ss}-14:00/ --partition-timezone -14:00", "", "", 11},
		"offsets":           {both("t/"+date+"T05:00-08:00/a", "t/"+date+"T05:00-05:00/a"), " --layout " + date + "T{HH}:{mm}-*/ --partition-spec lead(ts, 180m) --partition-timezone -05:00", "", "different offsets", 20},
		"epochs":            {days(60, "t/{epoch_second}/a"), " --layout {epoch_second}/", "", "a guess", 9},
		"random ids":        {series(60, func(int) string { return fmt.Sprintf("t/%d/a", 1_200_000_000+r.IntN(500_000_000)) }), " --layout {key}/", "", "", 0},
		"day of the year":   {days(60, "t/MOD.A{yyyy}{DDD}.h10.hdf"), " --layout MOD.A{yyyy}{DDD}.", "", "", 10},
		"month and day":     {days(60, "t/{yyyy}/data_{MM}{dd}.gz"), " --layout {yyyy}/data_{MM}{dd}.", "", "", 10},
	} {
		server := serve(t, sorted(c.keys), "")
		report, text := run(t, server, 0)
		d := report.Datasets[0]
		line := func(args []string) string { return strings.TrimPrefix(strings.Join(args, " "), "s3://b/t/") }
		if len(report.Datasets) != 1 || line(d.Args) != c.args || line(d.OtherDate) != c.other || !strings.Contains(text, c.note) || (d.Notes == nil) != (c.note == "") {
			t.Errorf("%s: got\n%s", name, text)
		} else if c.since > 0 {
			if got := selected(t, server, d.Args, "2024-04-20T12:00:00Z"); len(got) != c.since {
				t.Errorf("%s: selected %q, want %d", name, got, c.since)
			}
		}
	}
}

func TestSweepAnEstimateIsNearOrNotGiven(t *testing.T) {
	keys, err := shapes.New("timestamps", 50_000)
	if err != nil {
		t.Fatal(err)
	}
	for _, most := range []int64{1, 0} {
		r, text := run(t, serve(t, keys, ""), most)
		if d := r.Datasets[0]; d.Accuracy == describe.AtLeast && (d.Objects != d.Seen || strings.Contains(text, "estimate from")) ||
			d.Accuracy == describe.Estimate && (d.Objects > 3*50_000 || 3*d.Objects < 50_000) {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestKeysStayText(t *testing.T) {
	_, text := run(t, serve(t, sorted(slices.Concat(days(3, "it's $(x)/{yyyy}-{MM}-{dd}/a.csv"), days(3, "\x1b[2J/k=\x07/a"))), ""), 0)
	if strings.ContainsAny(text, "\x1b\x07") || !strings.Contains(text, `scan 's3://b/it'\''s $(x)/' `) || !strings.Contains(text, `scan $'s3://b/\033[[]2J/**'`) {
		t.Errorf("got %q", text)
	}
}

func TestSweepFindsTheEndsOfLargeDatasets(t *testing.T) {
	start := time.Date(2022, time.February, 3, 0, 0, 0, 0, time.UTC)
	for layout, dialects := range map[string][]fakes3.Dialect{
		"a/{yyyy}/{M}/{d}/{H}/x.json": {"", fakes3.MinIO, fakes3.Directory}, "a/dt={yyyy}-{MM}-{dd}/h={HH}/x": {"", fakes3.SeaweedFS},
		"a/log-{yyyy}{MM}{dd}T{HH}.gz": {"", fakes3.MinIO}, "a/{epoch_second}.json": {""},
	} {
		const n = 12_000
		keys := series(n, func(i int) string { return spell(layout, start.Add(time.Duration(i)*time.Hour)) })
		for _, dialect := range dialects {
			r, text := run(t, serve(t, sorted(keys), dialect), 0)
			last := start.Add((n - 1) * time.Hour)
			if d := r.Datasets[0]; len(r.Datasets) != 1 || !d.First.Equal(start) || last.Sub(d.Last) >= 24*time.Hour || d.Objects < n*2/3 || d.Objects > n*3/2 {
				t.Errorf("%s on %q: want %d objects up to %v, got\n%s", layout, dialect, n, last, text)
			}
		}
	}
}

func TestSweepEveryShapeKeepsToTheBudget(t *testing.T) {
	for _, name := range slices.DeleteFunc(shapes.Names(), func(name string) bool { return name == "gotree" }) {
		keys, err := shapes.New(name, 3000)
		if err != nil {
			t.Fatal(err)
		}
		r, text := run(t, serve(t, keys, ""), 20)
		dated := slices.Contains([]string{"cloudtrail", "flowlogs", "hive", "timestamps"}, name)
		if len(r.Datasets) == 0 || len(r.Datasets) > 8 || slices.ContainsFunc(r.Datasets, func(d describe.Dataset) bool { return len(d.Args) == 0 || d.First.IsZero() == dated }) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestCostGoesToBreadthFirst(t *testing.T) {
	var keys, want []string
	for c := range 1500 {
		keys = append(keys, days(8, fmt.Sprintf("a/customers/c%05d/{yyyy}/{MM}/{dd}/x.csv", c))...)
	}
	for i, layout := range slices.Repeat([]string{"{yyyy}/{MM}/{dd}/", "dt={yyyy}-{MM}-{dd}/", "{yyyy}{DDD}/", "{yyyy}/{M}/{d}/"}, 4) {
		root := fmt.Sprintf("%c-feed/", 'b'+i)
		want = append(want, "s3://b/"+root)
		for _, folder := range days(400, root+layout) {
			keys = append(keys, series(3, func(n int) string { return fmt.Sprintf("%s%d.t%c", folder, n, 'a'+i) })...)
		}
	}
	r, text := run(t, serve(t, sorted(keys), ""), 0)
	if d := r.Datasets[0]; len(r.Datasets) != 1+len(want) || d.Layout != "{customer}/{yyyy}/{MM}/{dd}/" || d.Objects != 1500*8 {
		t.Fatalf("got\n%s", text)
	}
	for i, d := range r.Datasets[1:] {
		if d.Root != want[i] || d.Last.Format(time.DateOnly) != "2025-04-04" {
			t.Fatalf("%s: got\n%s", want[i], text)
		}
	}
}
