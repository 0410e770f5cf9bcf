package saved_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
	"github.com/s3scan/s3scan/pipeline/output"
	parquetout "github.com/s3scan/s3scan/pipeline/output/parquet"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const names = pipeline.FieldBucket | pipeline.FieldKey

var withParquet = saved.Options{Parquet: parquet.RowGroups}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read returns all that a listing holds, in order of key.
func read(path string, o saved.Options) (all []pipeline.Object, fields pipeline.Fields, err error) {
	l, err := saved.Open(context.Background(), path, o)
	if err != nil {
		return nil, 0, err
	}
	defer l.Close()
	err = l.Read(context.Background(), pipeline.AllFields, func(objects []pipeline.Object) error {
		all = append(all, objects...)
		return nil
	})
	return only(pipeline.AllFields, all), l.Fields(), err
}

// only returns the objects in order of key, with only some fields.
func only(fields pipeline.Fields, objects []pipeline.Object) (cut []pipeline.Object) {
	for _, o := range objects {
		c := pipeline.Object{Key: o.Key}
		if fields&pipeline.FieldBucket != 0 {
			c.Bucket = o.Bucket
		}
		if fields&pipeline.FieldSize != 0 {
			c.Size, c.Modified, c.ETag, c.StorageClass = o.Size, o.Modified, o.ETag, o.StorageClass
		}
		cut = append(cut, c)
	}
	slices.SortFunc(cut, func(a, b pipeline.Object) int { return strings.Compare(a.Key, b.Key) })
	return cut
}

func expect(t *testing.T, path string, o saved.Options, fields pipeline.Fields, want []pipeline.Object) {
	t.Helper()
	got, has, err := read(path, o)
	if err != nil || has != fields || len(got) != len(want) {
		t.Fatalf("%s: got %d objects with %v, and %v; want %d with %v", filepath.Base(path), len(got), has, err, len(want), fields)
	}
	for i, o := range only(fields, want) {
		if !reflect.DeepEqual(got[i], o) {
			t.Fatalf("%s: got %+v, want %+v", filepath.Base(path), got[i], o)
		}
	}
}

func put(t testing.TB, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func encoded(t testing.TB, format output.Format, objects []pipeline.Object) string {
	t.Helper()
	var b bytes.Buffer
	must(t, output.Write(context.Background(), output.Stream(context.Background(), &b), format, sample.Source(nil, objects)))
	return b.String()
}

func gzipped(content string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return b.String()
}

// withChanges is a format as a job with a state writes it.
type withChanges struct{ output.Format }

func (f withChanges) NewEncoder(w io.Writer, _ output.Schema) output.Encoder {
	return f.Format.NewEncoder(w, output.Schema{Changes: true})
}

var everyFormat = []struct {
	output.Format
	fields pipeline.Fields
}{
	{output.URI, names}, {output.URI0, names}, {output.S3Batch, names}, {output.Key, pipeline.FieldKey}, {output.Key0, pipeline.FieldKey},
	{output.JSONL, pipeline.AllFields}, {output.JSONL0, pipeline.AllFields}, {output.CSV, pipeline.AllFields},
	{withChanges{output.CSV}, pipeline.AllFields}, {parquetout.Format{}, pipeline.AllFields},
}

// The names say nothing of the formats.
func TestSweepEveryKeyThroughEveryFormatAndBack(t *testing.T) {
	awkward := append(sample.Awkward(), pipeline.Object{Bucket: "b", Key: "folder/"}, pipeline.Object{Bucket: "b", Key: "guarded", ETag: "=1", StorageClass: "'x"})
	long := append(sample.Logs(0, 2100), awkward...)
	dir := t.TempDir()
	for i, f := range everyFormat {
		long := slices.Clone(long)
		if f.Format == output.Format(output.S3Batch) { // it takes one bucket
			for j := range long {
				long[j].Bucket = "b"
			}
		}
		content := encoded(t, f, awkward)
		expect(t, put(t, fmt.Sprint(dir, "/", i), content), settled(f.Format), f.fields, awkward)
		expect(t, put(t, fmt.Sprint(dir, "/gzip", i), gzipped(content)), settled(f.Format), f.fields, awkward)
		expect(t, put(t, fmt.Sprint(dir, "/empty", i), encoded(t, f, nil)), as("csv"), pipeline.AllFields, nil)

		path := fmt.Sprint(dir, "/long", i, ".zst")
		dst, err := output.Create(t.Context(), path, output.CreateOptions{})
		must(t, err)
		must(t, output.Write(t.Context(), dst, f, sample.Source(nil, long)))
		expect(t, path, settled(f.Format), f.fields, long)
	}
}

func TestAnyKeyCanComeFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list")
	objects := sample.Awkward()
	for _, key := range []string{"PAR1", "ORC", "key", "{a}", "[1]", "-", "a,b/c"} {
		objects = append(objects, pipeline.Object{Bucket: "b", Key: key})
	}
	for _, o := range objects {
		if strings.HasPrefix(o.Key, "\ufeff") { // it is a byte order mark there
			continue
		}
		pair := []pipeline.Object{o, {Bucket: "b", Key: "second"}}
		expect(t, put(t, path, encoded(t, output.Key, pair)), as("key"), pipeline.FieldKey, pair)
		expect(t, put(t, path, encoded(t, output.URI, pair)), withParquet, names, pair)
		expect(t, put(t, path, encoded(t, output.S3Batch, pair)), withParquet, names, pair)
	}
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	at := time.Date(2024, 3, 15, 10, 0, 0, 0, time.UTC)
	want := []pipeline.Object{
		{Bucket: "b", Key: "café/a b", Size: 1, Modified: at, ETag: "e1", StorageClass: "STANDARD"},
		{Bucket: "b", Key: "z,z", Size: 22, Modified: at, ETag: "e2", StorageClass: "GLACIER"},
	}
	dir := t.TempDir()
	for _, f := range everyFormat {
		clean := encoded(t, f, want)
		if strings.Contains(clean, "\x00") {
			continue
		}
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		must(t, err)
		for name, content := range map[string]string{
			"bom": "\ufeff" + clean, "crlf": crlf, "cr": strings.ReplaceAll(clean, "\n", "\r"), "utf16": wide, "unended": strings.TrimSuffix(clean, "\n"),
			"blank": "\n" + strings.ReplaceAll(clean, "\n", "\n\r\n"),
		} {
			if name == "unended" && f.Format == output.S3Batch { // its last key could be cut
				if got := told(put(t, filepath.Join(t.TempDir(), name), content), withParquet); !strings.Contains(got, "cut short") {
					t.Errorf("got %q", got)
				}
				continue
			}
			expect(t, put(t, filepath.Join(dir, name), content), settled(f.Format), f.fields, want)
		}
	}
	for name, content := range map[string]string{
		"semicolons.csv": "sep=;\nURI;Size;Modified;ETag;Storage Class;;\ns3://b/café/a b;1;2024-03-15 10:00:00;e1;STANDARD;;\n;;;;;;\n" +
			"s3://b/z,z;22;2024-03-15 12:00:00+02;e2;GLACIER;;\n",
		"tabs.txt": "note\tstorage_class\te_tag\tlast_modified_date\tsize\tkey\tbucket\n\"two\nlines\"\tSTANDARD\t\"\"\"e1\"\"\"\t2024-03-15T10:00:00Z\t1\tcafé/a b\tb\n" +
			"\tGLACIER\te2\t2024-03-15T10:00:00.000Z\t 22\tz,z\tb\n",
		"frame.csv": ",uri,size,modified,etag,storage_class\n0,s3://b/café/a b,1.0,2024-03-15T10:00:00+0000,e1,STANDARD\n" +
			"1,\"s3://b/z,z\",22.0,2024-03-15 11:00:00+0100,e2,GLACIER\n",
		"changes.jsonl": encoded(t, output.JSONL, want) + `{"bucket":"b","key":"gone","size":0,"modified":null,"etag":"","storage_class":"","change":"deleted"}`,
	} {
		expect(t, put(t, filepath.Join(dir, name), content), withParquet, pipeline.AllFields, want)
	}
	expect(t, put(t, filepath.Join(dir, "column.csv"), "s3://b/café/a b\n\"s3://b/z,z\"\n"), withParquet, names, want)
}

func TestWhatCannotBeRead(t *testing.T) {
	logs := sample.Logs(0, 50)
	table, zipped := encoded(t, parquetout.Format{}, logs), gzipped(encoded(t, output.URI, logs))
	long := gzipped(encoded(t, output.URI, sample.Logs(0, 10_000)))
	for _, c := range []struct {
		name, content, want string
		refused             bool
	}{
		{"long", encoded(t, output.Long, logs), "long format", true},
		{"long0", encoded(t, output.Long0, logs), "long format", true},
		{"aws", strings.Repeat(" ", 27) + "PRE a/\n", "line 1: it names a folder", false},
		{"total", "2024-03-15 10:00:00       1024 a/b\n\nTotal Objects: 2\n", "line 3: it counts", false},
		{"nothing", "", "it is empty", true},
		{"xml", "<Error><Code>AccessDenied</Code></Error>", "no format", true},
		{"gsutil", "ftp://b/a\n", "no format", true},
		{"sizes", "path,size\na,1\n", `line 2: "a,1" is in no format`, true},
		{"journal.csv", "bucket,key,record_type\nb,a,DELETE\n", "journal", true},
		{"headed.csv", "Bucket,Key,Size\nb,dt%3D1/a+b.csv,1\n", "line 2: the columns are an Inventory's", false},
		{"joined.csv", "bucket,key\nb,a\nkey,bucket\nc,b\n", "line 3: it is a header", false},
		{"symlink.txt", "s3://b/inv/data/1.csv.gz\n", "manifest.json", true},
		{"state", "s3scan state 1\n{}\n\x00", "a state file", true},
		{"a.orc", "ORC\x00\x01", "ORC", true},
		{"data", "ORC\x11\x00\x00\x0a\x06\x12\x04\xff\xfe", "ORC", true},
		{"a.xlsx", "PK\x03\x04", "workbook", true},
		{"array", "[\n {\"uri\": \"s3://b/a\"}]", "JSON array", true},
		{"other.json", `{"resource":"s3://b/**"}`, "neither", true},
		{"latin1", "a\ncaf\xe9\n", "line 2: it is neither UTF-8", true},
		{"utf16", "a\x00b\x00\n\x00", "byte order mark", true},
		{"title", "a,1\n\nkey,size\nb,1\n", `line 1: "a,1" is above`, true},
		{"names.csv", "Name,Size\na,1\n", "no header", true},
		{"twice.csv", "key,size,Size\n", "mean the same", true},
		{"versions.csv", "key,version_id\na,1\n", "versions", true},
		{"versions", "b,a,v1\n", "version", true},
		{"mixed", "s3://b/a\n\nb\n", `line 3: "b" is not an address`, false},
		{"folder", "s3://b/\n", "not an address", false},
		{"spaces", "a\n  \n", "line 2", false},
		{"tabs", "a\tb\n", "control character", false},
		{"quote", "a\n\"b\n", "line 2", true},
		{"huge", "a\n" + strings.Repeat("k", 1025), "1025 bytes", false},
		{"endless", "a\n" + strings.Repeat("k", 2<<20), "line 2 has no end", false},
		{"rounded.csv", "key,size\n\"a\nb\",1\nc,1.2E+11\n", `line 4: the size "1.2E+11"`, false},
		{"thousands.csv", "key,size\na,12.000\n", `line 2: the size "12.000"`, false},
		{"bucket.csv", "bucket,key\nb,a\nb ,c\n", `line 3: "b " is not a bucket`, false},
		{"bucket", "s3://b/a\ns3://ｂ/c\n", `line 2: "\uff42" is not a bucket`, false},
		{"date.csv", "key,modified\na,01/02/2024 10:00\n", `line 2: the time "01/02/2024 10:00"`, false},
		{"short.csv", "key,size\na,1\nb", "line 3: it has 1 cells", false},
		{"comma.csv", "key,size\na,b,1\n", "line 2: it has 3 cells", false},
		{"open.csv", "key,size\n\"a,1\nb,2\n", "line 2: a quote is never closed", false},
		{"cut.jsonl", `{"key":"a"}` + "\n" + `{"key":"b`, "line 2", false},
		{"less.jsonl", `{"key":"a","size":1}` + "\n" + `{"key":"b"}`, `line 2: it has no "size"`, false},
		{"cut0", "s3://b/a\x00s3://b/b", "cut short", false},
		{"cut.gz", zipped[:len(zipped)-3], "cut short", false},
		{"late.gz", long[:len(long)*9/10], "cut short", false},
		{"none.gz", "", "cut short", false},
		{"cut.parquet", table[:len(table)-9], "cut or damaged", false},
		{"none.parquet", "", "cut short", false},
		{"flipped.parquet", strings.Replace(table, logs[7].ETag, logs[8].ETag, 1), "checksum", false},
	} {
		_, _, err := read(put(t, filepath.Join(t.TempDir(), c.name), c.content), withParquet)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, pipeline.ErrInvalid) != c.refused {
			t.Errorf("%s: got %v (refused: %v), want %q", c.name, err, errors.Is(err, pipeline.ErrInvalid), c.want)
		}
	}
	if _, _, err := read(put(t, filepath.Join(t.TempDir(), "a"), table), saved.Options{}); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("Parquet without its reader: %v", err)
	}
}

func TestReadStopsWithItsConsumer(t *testing.T) {
	l, err := saved.Open(t.Context(), put(t, filepath.Join(t.TempDir(), "a"), encoded(t, output.URI, sample.Logs(0, 3000))), saved.Options{})
	must(t, err)
	calls, enough := 0, errors.New("enough")
	if err := l.Read(t.Context(), names, func([]pipeline.Object) error { calls++; return enough }); !errors.Is(err, enough) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func FuzzRead(f *testing.F) {
	for _, format := range everyFormat {
		f.Add(encoded(f, format, sample.Awkward()[:9]), uint8(0))
	}
	f.Add("sep=;\nkey;size\n\"a\"\"\";1\n", uint8(1))
	f.Add(`{"plan":"p","version":1,"parts":[{"name":"a"}]}`, uint8(2))
	f.Add(`{"fileFormat":"CSV","fileSchema":"Bucket, Key","creationTimestamp":"1","files":[{"key":"list.csv"}]}`, uint8(2))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string, name uint8) {
		objects, fields, _ := read(put(t, filepath.Join(dir, []string{"list", "list.csv", "manifest.json"}[name%3]), content), withParquet)
		for _, o := range objects {
			if o.Key == "" || len(o.Key) > 1024 || o.Size < 0 || (o.Bucket == "") != (fields&pipeline.FieldBucket == 0) {
				t.Fatalf("got %+v with %v", o, fields)
			}
		}
	})
}

// Whatever a key holds, the exact formats give it back.
func FuzzRoundTrip(f *testing.F) {
	f.Add("a\r\n\"b\",;")
	f.Add("\x00")
	path := filepath.Join(f.TempDir(), "list")
	f.Fuzz(func(t *testing.T, key string) {
		if key = strings.ToValidUTF8(key, "?"); key == "" || len(key) > 1024 {
			return
		}
		want := []pipeline.Object{{Bucket: "b", Key: key, Size: 1}}
		for _, f := range everyFormat {
			if f.Format != output.Key && f.Format != output.Key0 && (f.Format != output.URI0 || !strings.Contains(key, "\x00")) {
				expect(t, put(t, path, encoded(t, f, want)), withParquet, f.fields, want)
			}
		}
	})
}
