package du_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
)

func object(key string, size int64, class string) pipeline.Object {
	o := pipeline.Object{Bucket: "b", Key: key, Size: size, StorageClass: class}
	for folder := range strings.SplitSeq(key, "/") {
		if name, value, ok := strings.Cut(folder, "="); ok {
			o.Partitions = append(o.Partitions, pipeline.Partition{Name: name, Value: value, Null: value == "null"})
		}
	}
	return o
}

var objects = []pipeline.Object{
	object("t/loose", 1, "STANDARD"), object("t/m=/a", 2, "STANDARD"), object("t/m=10/d=1/a", 4096, "STANDARD"),
	object("t/m=10/d=1/b", 2048, "GLACIER"), object("t/m=9/d=1/a", 3072, "STANDARD"), object("t/m=null/a", 4, "STANDARD"),
	object("t/m=@x/a", 8, "STANDARD"),
}

func sum(t *testing.T, opts du.Options, objects ...pipeline.Object) *du.Report {
	t.Helper()
	r, err := du.Sum(t.Context(), sample.Source(nil, objects[:len(objects)/2], objects[len(objects)/2:]), opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func text(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestGroups(t *testing.T) {
	clash := pipeline.Object{Key: "bytes=1/a", Partitions: []pipeline.Partition{{Name: "bytes", Value: "1"}}}
	if got := text(t, sum(t, du.Options{By: []string{"bytes"}}, clash).WriteCSV); got != "_bytes,objects,bytes\n1,1,0\n" {
		t.Errorf("a key named as a measure: %q", got)
	}
	for _, c := range []struct {
		opts du.Options
		want string
	}{
		{du.Options{}, "objects,bytes 7,9231"},
		{du.Options{By: []string{"m"}}, `m,objects,bytes 9,1,3072 10,2,6144 "",1,2 '@x,1,8 ,2,5`},
		{du.Options{By: []string{"d", du.StorageClass}}, "d,storage_class,objects,bytes 1,GLACIER,1,2048 1,STANDARD,2,7168 ,STANDARD,4,15"},
		{du.Options{By: []string{"m"}, Top: 2}, "m,objects,bytes 10,2,6144 9,1,3072"},
		{du.Options{Depth: 1}, "folder,objects,bytes s3://b/t/,7,9231"},
		{du.Options{Depth: 1, Roots: []string{"s3://b/t/m=10/", "s3://b/t/"}, Top: 2}, "folder,objects,bytes s3://b/t/m=10/,2,6144 s3://b/t/m=9/,1,3072"},
		{du.Options{Depth: 99, Top: 1}, "folder,objects,bytes s3://b/t/m=10/d=1/,2,6144"},
	} {
		if got := strings.Join(strings.Fields(text(t, sum(t, c.opts, objects...).WriteCSV)), " "); got != c.want {
			t.Errorf("%+v:\ngot  %s\nwant %s", c.opts, got, c.want)
		}
	}
}

func TestJSONL(t *testing.T) {
	got := text(t, sum(t, du.Options{By: []string{"m"}}, objects[5:]...).WriteJSONL)
	if want := `{"m":"@x","objects":1,"bytes":8}` + "\n" + `{"m":null,"objects":1,"bytes":4}` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTable(t *testing.T) {
	r := sum(t, du.Options{By: []string{"m"}, Top: 2}, objects...)
	got := text(t, func(w io.Writer) error { return r.WriteTable(w, 44) })
	want := `m         objects     size   share
10              2  6.0 KiB   66.6%  ████████
9               1  3.0 KiB   33.3%  ████
(3 more)        4     15 B    0.2%  ▏
total           7  9.0 KiB  100.0%
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTableFitsAndStaysText(t *testing.T) {
	r := sum(t, du.Options{Depth: 300}, sample.Awkward()...)
	r.Groups = append(r.Groups, du.Group{Values: []pipeline.Partition{{Value: "\x1b[2J\n"}}})
	for width := 30; width < 140; width++ {
		lines := strings.Split(text(t, func(w io.Writer) error { return r.WriteTable(w, width) }), "\n")
		for _, line := range lines {
			if utf8.RuneCountInString(line) > width || strings.Contains(line, "\x1b") || len(lines) != len(r.Groups)+3 {
				t.Fatalf("width %d: %q", width, line)
			}
		}
	}
}

func TestProblems(t *testing.T) {
	_, err := du.Sum(t.Context(), sample.Source(nil, objects), du.Options{By: []string{"m", "month"}})
	if !errors.As(err, new(*pipeline.DoubtError)) || !strings.Contains(err.Error(), `"month"; these can be grouped by, the nearest first: ["m" "d" "storage_class"]`) {
		t.Errorf("a name that no object has: %v", err)
	}
	for _, opts := range []du.Options{{Depth: -1}, {Top: 3}, {Top: -1}, {By: []string{""}}, {By: []string{"folder"}, Depth: 1}} {
		if _, err := du.Sum(t.Context(), nil, opts); !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	failed := errors.New("failed")
	if r, err := du.Sum(t.Context(), sample.Source(failed, objects), du.Options{}); !errors.Is(err, failed) || r.Total.Objects != 7 {
		t.Errorf("got %+v, %v", r, err)
	}
}
