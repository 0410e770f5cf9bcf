package output_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
	"github.com/s3scan/s3scan/pipeline/output"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func written(t *testing.T, format output.Format, objects ...pipeline.Object) string {
	t.Helper()
	var b bytes.Buffer
	if err := output.Write(t.Context(), output.Stream(t.Context(), &b), format, sample.Source(nil, objects)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func records(t *testing.T, format output.Format, end string, objects []pipeline.Object) []string {
	t.Helper()
	list := strings.Split(written(t, format, objects...), end)
	if len(list) != len(objects)+1 || list[len(objects)] != "" {
		t.Fatalf("%d records for %d objects", len(list)-1, len(objects))
	}
	return list[:len(objects)]
}

func TestExactText(t *testing.T) {
	objects := []pipeline.Object{
		{Bucket: "b", Key: "y=1/a b", Size: 1536, Modified: time.Date(2024, 3, 5, 1, 2, 3, 0, time.UTC), ETag: "e", StorageClass: "STANDARD",
			Partitions: []pipeline.Partition{{Name: "y", Value: "1"}, {Name: "n", Null: true}}, Change: pipeline.Added},
		{Bucket: "b", Key: "-d\n/"},
	}
	for format, want := range map[output.Text]string{
		output.URI:     "s3://b/y=1/a b\n\"s3://b/-d\\n/\"\n",
		output.Key:     "y=1/a b\n\"-d\\n/\"\n",
		output.URI0:    "s3://b/y=1/a b\x00s3://b/-d\n/\x00",
		output.Key0:    "y=1/a b\x00-d\n/\x00",
		output.S3Batch: "b,y%3D1/a%20b\nb,%2Dd%0A/\n",
		output.Long: "2024-03-05 01:02:03Z   1.5 KiB  STANDARD      s3://b/y=1/a b\n" +
			"-                            -  -             \"s3://b/-d\\n/\"\n",
		output.CSV: "uri,size,modified,etag,storage_class,partitions,change\n" +
			`s3://b/y=1/a b,1536,2024-03-05T01:02:03Z,e,STANDARD,"{""y"":""1"",""n"":null}",new` + "\n\"s3://b/-d\n/\",0,,,,{},\n",
		output.JSONL: `{"uri":"s3://b/y=1/a b","bucket":"b","key":"y=1/a b","size":1536,"modified":"2024-03-05T01:02:03Z",` +
			`"etag":"e","storage_class":"STANDARD","partitions":{"y":"1","n":null},"change":"new"}` + "\n" +
			`{"uri":"s3://b/-d\n/","bucket":"b","key":"-d\n/","size":0,"modified":null,"etag":"","storage_class":"","partitions":{}}` + "\n",
	} {
		if got := written(t, format, objects...); got != want {
			t.Errorf("format %d:\ngot  %q\nwant %q", format, got, want)
		}
	}
	if got := written(t, output.CSV); !strings.HasPrefix(got, "uri,") {
		t.Errorf("an empty CSV is %q, want its header", got)
	}
}

func TestLinesReadBack(t *testing.T) {
	objects := append(sample.Awkward(), pipeline.Object{Bucket: "b", Key: "\xffnot UTF-8"})
	for format, prefix := range map[output.Text]string{output.URI: "s3://b/", output.Key: ""} {
		for i, line := range records(t, format, "\n", objects) {
			if strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("%q has a control character", line)
			}
			name := prefix + objects[i].Key
			odd := strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) || name[0] == '"'
			if quoted := line[0] == '"'; quoted != odd {
				t.Errorf("%q is written as %q", name, line)
			} else if quoted {
				line, _ = strconv.Unquote(line)
			}
			if line != prefix+objects[i].Key {
				t.Errorf("got %q for %q", line, objects[i].Key)
			}
		}
	}
	for _, format := range []output.Text{output.URI0, output.Key0, output.Long0} {
		for i, record := range records(t, format, "\x00", objects) {
			if !strings.HasSuffix(record, objects[i].Key) {
				t.Errorf("got %q for %q", record, objects[i].Key)
			}
		}
	}
	for i, line := range records(t, output.S3Batch, "\n", objects) {
		encoded := strings.TrimPrefix(line, "b,")
		if key, _ := url.QueryUnescape(encoded); key != objects[i].Key || strings.ContainsAny(encoded, ` +,"=@`) || encoded[0] == '-' {
			t.Errorf("got %q for %q", line, objects[i].Key)
		}
	}
	if long := written(t, output.Long, objects...); strings.ContainsAny(long, "\x1b\r\u009b\u202e") {
		t.Errorf("long can steer a terminal: %q", long)
	}
}

type jsonRecord struct {
	URI, Bucket, Key, ETag string
	Size                   int64
	Modified               time.Time
	StorageClass           string `json:"storage_class"`
	Partitions             map[string]*string
}

func recordOf(o pipeline.Object) jsonRecord {
	r := jsonRecord{o.URI(), o.Bucket, o.Key, o.ETag, o.Size, o.Modified, o.StorageClass, map[string]*string{}}
	for _, p := range o.Partitions {
		if r.Partitions[p.Name] = &p.Value; p.Null {
			r.Partitions[p.Name] = nil
		}
	}
	return r
}

func TestJSONLReadsBack(t *testing.T) {
	objects := append(sample.Awkward(), sample.Logs(0, 5000)...)
	objects[0].Key = "nul\x00"
	for format, end := range map[output.Text]string{output.JSONL: "\n", output.JSONL0: "\x00"} {
		for i, line := range records(t, format, end, objects) {
			var got jsonRecord
			err := json.Unmarshal([]byte(line), &got)
			if err != nil || !reflect.DeepEqual(got, recordOf(objects[i])) || strings.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("%q is %+v, %v", line, got, err)
			}
		}
	}
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	objects := sample.Awkward()
	for i := range objects {
		objects[i].ETag, objects[i].StorageClass = objects[i].Key, " "+objects[i].Key
	}
	rows, err := csv.NewReader(strings.NewReader(written(t, output.CSV, objects...))).ReadAll()
	if err != nil || len(rows) != len(objects)+1 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	for i, row := range rows[1:] {
		// Go's reader drops a carriage return before a newline, even in a quoted cell.
		if row[0] != strings.ReplaceAll(objects[i].URI(), "\r\n", "\n") {
			t.Errorf("uri %q for %q", row[0], objects[i].Key)
		}
		for _, cell := range row {
			if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
				t.Errorf("the cell %q is a formula", cell)
			}
		}
	}
}

func TestKeysThatAFormatCannotHold(t *testing.T) {
	for format, key := range map[output.Text]string{output.URI0: "a\x00b", output.Key0: "\x00", output.JSONL: "\xff", output.CSV: "\xc3"} {
		source := sample.Source(nil, []pipeline.Object{{Bucket: "b", Key: key}})
		err := output.Write(t.Context(), output.Stream(t.Context(), io.Discard), format, source)
		if err == nil || !strings.Contains(err.Error(), strconv.Quote("s3://b/"+key)) {
			t.Errorf("format %d: %v", format, err)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWritesHoldWholeRecords(t *testing.T) {
	lines, writes := 0, 0
	encoder := output.JSONL.NewEncoder(writerFunc(func(p []byte) (int, error) {
		if p[0] != '{' || p[len(p)-1] != '\n' {
			t.Errorf("write %d holds part of a record", writes)
		}
		lines, writes = lines+bytes.Count(p, []byte("\n")), writes+1
		return len(p), nil
	}), output.Schema{})
	if err := encoder.Encode(sample.Logs(0, 1000)); err != nil || lines != 1000 || writes < 2 || writes > 5 {
		t.Errorf("%d lines in %d writes, %v", lines, writes, err)
	}
}

func BenchmarkText(b *testing.B) {
	page := sample.Logs(0, 1000)
	for name, format := range map[string]output.Text{"uri": output.URI, "long": output.Long, "jsonl": output.JSONL, "csv": output.CSV, "s3batch": output.S3Batch} {
		b.Run(name, func(b *testing.B) {
			encoder := format.NewEncoder(io.Discard, output.Schema{})
			for b.Loop() {
				if err := encoder.Encode(page); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(page)), "ns/key")
		})
	}
}
