package du_test

import (
	"cmp"
	"errors"
	"io"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
)

var now = time.Date(2024, 3, 15, 12, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

func aged(key string, size int64, age time.Duration) pipeline.Object {
	o := object(key, size, "STANDARD")
	o.Modified = now.Add(-age)
	return o
}

func csv(t *testing.T, r *du.Report) string {
	t.Helper()
	return strings.Join(strings.Fields(text(t, r.WriteCSV)), " ")
}

var files = []pipeline.Object{
	aged("a.csv", 1, -time.Hour), aged("b.json.gz", 2, day-time.Second), aged("c.20240315.gz", 4, day),
	aged("d.x.csv", 8, 100*day), aged(".env", 16, 30*day), aged("v1.2/README", 32, 365*day), object("e.", 64, ""),
}

func TestFileColumnsAndRank(t *testing.T) {
	for _, c := range []struct {
		opts du.Options
		want string
	}{
		{du.Options{By: []string{du.Age}}, "_file.age,objects,bytes 0-1d,2,3 1-7d,1,4 30-90d,1,16 90-180d,1,8 365d+,1,32 ,1,64"},
		{du.Options{By: []string{du.Extension}}, "_file.extension,objects,bytes csv,2,9 gz,1,4 json.gz,1,2 ,3,112"},
		{du.Options{By: []string{du.Age}, Rank: du.Objects, Top: 2}, "_file.age,objects,bytes 0-1d,2,3 1-7d,1,4"},
		{du.Options{By: []string{du.Extension}, Rank: du.Bytes}, "_file.extension,objects,bytes ,3,112 csv,2,9 gz,1,4 json.gz,1,2"},
		{du.Options{Wide: true}, "objects,bytes,mean_bytes,oldest,newest,billed_bytes 7,127,18,2023-03-16T12:00:00Z,2024-03-15T13:00:00Z,127"},
	} {
		c.opts.Now = now
		if got := csv(t, sum(t, c.opts, files...)); got != c.want {
			t.Errorf("%+v:\ngot  %s\nwant %s", c.opts, got, c.want)
		}
	}
	got := text(t, sum(t, du.Options{Wide: true}, files[6]).WriteJSONL)
	if want := `{"objects":1,"bytes":64,"mean_bytes":64,"oldest":null,"newest":null,"billed_bytes":64}` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestBarsIncludeTheRemainder(t *testing.T) {
	r := sum(t, du.Options{By: []string{du.Age}, Rank: du.Objects, Top: 1, Now: now}, files...)
	want := `_file.age  objects   size   share
0-1d             2    3 B   28.6%  ████
(5 more)         5  124 B   71.4%  ██████████
total            7  127 B  100.0%
`
	if got := text(t, func(w io.Writer) error { return r.WriteTable(w, 45) }); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWideTableFitsAndLosesNoFigure(t *testing.T) {
	for _, by := range [][]string{nil, {du.Extension}, {du.Extension, du.Age}} {
		r := sum(t, du.Options{By: by, Wide: true, Now: now}, files...)
		for width := 50; width < 100; width++ {
			table := text(t, func(w io.Writer) error { return r.WriteTable(w, width) })
			tooWide := func(line string) bool { return utf8.RuneCountInString(line) > width }
			if slices.ContainsFunc(strings.Split(table, "\n"), tooWide) || !strings.HasSuffix(table, "18 B  2023-03-16  2024-03-15\n") {
				t.Fatalf("width %d:\n%s", width, table)
			}
		}
	}
}

func TestGaps(t *testing.T) {
	for _, c := range []struct{ by, folders, want, warning string }{
		{"dt", "dt=2024-02-27 dt=2024-03-02 dt=2024-02-28", "2024-02-29,0,0 2024-03-01,0,0", ""},
		{"dt", "dt=20231230 dt=20240101 dt=tmp x", "20231231,0,0", "no day fill no gap: 2, such as tmp"},
		{"dt", "dt=2024-03-01 dt=2024-03-04 dt=2024-03-02-10", "2024-03-03,0,0", ""},
		{"m", "m=2023-11 m=2024-01", "2023-12,0,0", ""},
		{"h", "h=2024-03-01T23 h=2024-03-02T01", "2024-03-02T00,0,0", ""},
		{"dt", "dt=2024-03-01", "", ""},
		{"p,dt", "p=a/dt=2024-03-01 p=a/dt=2024-03-03 p=b/dt=2024-03-01 p=b/dt=2024-03-02", "a,2024-03-02,0,0 b,2024-03-03,0,0", ""},
		{"year,month,day", "year=2024/month=01/day=31 year=2024/month=02/day=02 year=2024/month=02/day=30", "2024,02,01,0,0", "such as 2024 02 30"},
		{"Year,Month", "Year=2023/Month=12 Year=2024/Month=2", "2024,1,0,0", ""},
		{"year,dt", "year=2024/dt=2024-03-01 year=2024/dt=2024-03-03", "2024,2024-03-02,0,0", ""},
	} {
		var objects []pipeline.Object
		for folder := range strings.FieldsSeq(c.folders) {
			objects = append(objects, object(folder+"/f", 1, ""))
		}
		r := sum(t, du.Options{By: strings.Split(c.by, ","), Gaps: true}, objects...)
		_, got, _ := strings.Cut(csv(t, r), " ")
		if warnings := strings.Join(r.Warnings, ""); got != c.want || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: got %q and %q, want %q", c.folders, got, warnings, c.want)
		}
	}
}

func TestQuestionsWithNoAnswer(t *testing.T) {
	for _, opts := range []du.Options{
		{Gaps: true}, {Gaps: true, By: []string{"m"}}, {Gaps: true, By: []string{"dt"}, Top: 1},
		{Rank: du.Objects}, {Rank: "size", Depth: 1}, {By: []string{"_file.name"}},
	} {
		if _, err := du.Sum(t.Context(), sample.Source(nil, objects), opts); !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}

// slowOrder puts whole numbers first, by value, then other text by bytes, then null.
func slowOrder(a, b pipeline.Partition) int {
	kind := func(p pipeline.Partition) (int, *big.Int) {
		if n, ok := new(big.Int).SetString(p.Value, 10); ok {
			return 0, n
		} else if p.Null {
			return 2, new(big.Int)
		}
		return 1, new(big.Int)
	}
	aKind, m := kind(a)
	bKind, n := kind(b)
	return cmp.Or(cmp.Compare(aKind, bKind), m.Cmp(n), strings.Compare(a.Value, b.Value))
}

func TestOrderAgainstSlowReference(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"0", "1", "99999999999999999999", "a", "\x00", "\x01", "\xff", "aaaaaaaa"}
	objects := make([]pipeline.Object, 3000)
	counts := map[[2]pipeline.Partition]int64{}
	for i := range objects {
		values := [2]pipeline.Partition{{Name: "a"}, {Name: "b"}}
		for j := range values {
			for range r.IntN(4) {
				values[j].Value += pieces[r.IntN(len(pieces))]
			}
			values[j].Null = values[j].Value == "" && r.IntN(2) == 0
		}
		objects[i] = pipeline.Object{Key: strconv.Itoa(i) + "/f", Partitions: values[:]}
		counts[values]++
	}
	for rank, weight := range map[du.Measure]int64{"": 0, du.Objects: -1} {
		groups := sum(t, du.Options{By: []string{"a", "b"}, Rank: rank}, objects...).Groups
		sorted := slices.IsSortedFunc(groups, func(g, h du.Group) int {
			return cmp.Or(cmp.Compare(weight*g.Objects, weight*h.Objects), slices.CompareFunc(g.Values, h.Values, slowOrder))
		})
		wrong := slices.ContainsFunc(groups, func(g du.Group) bool { return counts[[2]pipeline.Partition(g.Values)] != g.Objects })
		if !sorted || wrong || len(groups) != len(counts) {
			t.Errorf("rank %q: sorted %v, wrong counts %v, %d groups of %d", rank, sorted, wrong, len(groups), len(counts))
		}
	}
}
