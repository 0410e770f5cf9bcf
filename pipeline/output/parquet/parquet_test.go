package parquet_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/parquet"
)

type record struct {
	URI          string             `parquet:"uri" json:"uri"`
	Bucket       string             `parquet:"bucket" json:"bucket"`
	Key          string             `parquet:"key" json:"key"`
	Size         int64              `parquet:"size" json:"size"`
	Modified     *int64             `parquet:"modified,optional" json:"modified"`
	ETag         string             `parquet:"etag" json:"etag"`
	StorageClass string             `parquet:"storage_class" json:"storage_class"`
	Partitions   map[string]*string `parquet:"partitions" json:"partitions"`
}

func recordOf(o pipeline.Object) record {
	r := record{o.URI(), o.Bucket, o.Key, o.Size, nil, o.ETag, o.StorageClass, map[string]*string{}}
	if !o.Modified.IsZero() {
		r.Modified = new(o.Modified.UnixMicro())
	}
	for _, p := range o.Partitions {
		if r.Partitions[p.Name] = &p.Value; p.Null {
			r.Partitions[p.Name] = nil
		}
	}
	return r
}

func objects(logs int) []pipeline.Object {
	return append(append(sample.Awkward(), pipeline.Object{Bucket: "b", Key: "folder/"}), sample.Logs(0, logs)...)
}

func write(t *testing.T, source pipeline.Source) (*bytes.Reader, error) {
	var b bytes.Buffer
	err := output.Write(t.Context(), output.Stream(t.Context(), &b), parquet.Format{}, source)
	return bytes.NewReader(b.Bytes()), err
}

func TestReadsBack(t *testing.T) {
	for _, want := range [][]pipeline.Object{nil, objects(3000)} {
		file, err := write(t, sample.Source(nil, want[:len(want)/3], nil, want[len(want)/3:]))
		if err != nil {
			t.Fatal(err)
		}
		got, err := pq.Read[record](file, file.Size())
		if err != nil || len(got) != len(want) {
			t.Fatalf("%d rows of %d, %v", len(got), len(want), err)
		}
		for i, o := range want {
			if !reflect.DeepEqual(got[i], recordOf(o)) {
				t.Fatalf("got %+v\nwant %+v", got[i], recordOf(o))
			}
		}
	}
}

func TestOldReadersKnowEveryEncoding(t *testing.T) {
	file, err := write(t, sample.Source(nil, objects(10)))
	if err != nil {
		t.Fatal(err)
	}
	f, err := pq.OpenFile(file, file.Size())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range f.Metadata().RowGroups[0].Columns {
		for _, e := range c.MetaData.Encoding {
			if name := e.String(); name != "PLAIN" && name != "RLE" && name != "RLE_DICTIONARY" {
				t.Errorf("%v is in %s", c.MetaData.PathInSchema, name)
			}
		}
	}
}

func TestChanges(t *testing.T) {
	type changed struct {
		Key    string `parquet:"key"`
		Change string `parquet:"change"`
	}
	var b bytes.Buffer
	source := sample.Source(nil, []pipeline.Object{{Key: "a", Change: pipeline.Added}, {Key: "b", Change: pipeline.Overwritten}})
	if err := output.Write(t.Context(), output.Stream(t.Context(), &b), parquet.Format{}, source); err != nil {
		t.Fatal(err)
	}
	got, err := pq.Read[changed](bytes.NewReader(b.Bytes()), int64(b.Len()))
	if err != nil || !reflect.DeepEqual(got, []changed{{"a", "new"}, {"b", "overwritten"}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRowGroupsAreBounded(t *testing.T) {
	page := make([]pipeline.Object, 70_000)
	file, err := write(t, sample.Source(nil, page, page))
	if err != nil {
		t.Fatal(err)
	}
	if f, err := pq.OpenFile(file, file.Size()); err != nil || f.NumRows() != 140_000 || len(f.RowGroups()) != 2 {
		t.Errorf("not two row groups: %v", err)
	}
}

func TestAShortListIsNoFile(t *testing.T) {
	for _, source := range []pipeline.Source{
		sample.Source(errors.New("failed"), objects(10)),
		sample.Source(nil, objects(10), []pipeline.Object{{Key: "\xff", Modified: time.Now()}}),
	} {
		file, err := write(t, source)
		if err == nil || err.Error() != "failed" && !strings.Contains(err.Error(), "UTF-8") {
			t.Errorf("got %v", err)
		}
		if _, err := pq.OpenFile(file, file.Size()); err == nil {
			t.Error("the file opens")
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	all := sample.Logs(0, 100_000)
	encoder, i := parquet.Format{}.NewEncoder(io.Discard, output.Schema{}), 0
	for b.Loop() {
		if err := encoder.Encode(all[i%100*1000:][:1000]); err != nil {
			b.Fatal(err)
		}
		i++
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*1000), "ns/key")
}
