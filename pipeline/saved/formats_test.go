package saved_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

func as(format string) saved.Options {
	return saved.Options{Format: format, Parquet: parquet.RowGroups}
}

// settled names the one format of ours that awkward keys can disguise.
func settled(f output.Format) saved.Options {
	if f == output.Key || f == output.Key0 {
		return as("key")
	}
	return withParquet
}

// told returns the objects of a file as bucket/key=size, or its error.
func told(path string, o saved.Options) string {
	objects, _, err := read(path, o)
	if err != nil {
		return err.Error()
	}
	var b strings.Builder
	for _, o := range objects {
		fmt.Fprintf(&b, "%s/%s=%d;", o.Bucket, o.Key, o.Size)
	}
	return "[" + b.String() + "]"
}

// The samples are what each program printed for the same four objects.
func TestOtherProgramsListings(t *testing.T) {
	const all = "[%[1]s/in/ lead=%d;%[1]s/in/a b+c%%20.csv=%[3]d;%[1]s/in/dt=1/café, \"x\".csv=%[4]d;%[1]s/in/tab\t␉．=%[5]d;]"
	keys, addresses := fmt.Sprintf(all, "", 1, 1234567, 22, 3), fmt.Sprintf(all, "bkt", 1, 1234567, 22, 3)
	for _, c := range []struct{ name, root, want string }{
		{"aws-ls.txt", "", keys}, {"aws-ls-human.txt", "", fmt.Sprintf(all, "", 0, 0, 0, 0)},
		{"s3api.json", "", keys}, {"s3api.json", "s3://bkt", addresses}, {"s3api-none.json", "", "[]"}, {"s3api-cut.json", "", "it has NextToken"},
		{"s5cmd.jsonl", "", addresses}, {"s5cmd.jsonl", "s3://bkt", "whole addresses"}, {"s5cmd-level.jsonl", "", "one level"}, {"s5cmd.txt", "", "no format"},
		{"rclone.json", "s3://bkt/in", addresses}, {"rclone.json", "", "--from-root"}, {"rclone-level.json", "s3://bkt/in/", "one level"}, {"rclone.txt", "", "no format"},
	} {
		if got := told("testdata/tools/"+c.name, saved.Options{Root: c.root}); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhatATextMeans(t *testing.T) {
	const versions = "key,size,version_id,is_latest,delete_marker\n"
	for _, c := range []struct{ content, format, want string }{
		{"doe,jane.pdf\nsmith,john.pdf\n", "", "[/doe,jane.pdf=0;/smith,john.pdf=0;]"},
		{"a b\x00c\x00", "", "[/a b=0;/c=0;]"},
		{"s3a://b/a\n", "", "[b/a=0;]"},
		{"Monday\n\nsize, key\n\"1,234,567\", a\nsize, key\n2, \" b\"\n", "", "[/ b=2;/a=1234567;]"},
		{"key,modified\na,2024-03-25 10:00:00 UTC\nb,25.03.2024 10:00\n", "", "[/a=0;/b=0;]"},
		{`"b","x","v","true","true","","2024-03-15T10:00:00.000Z"` + "\n" + `"b","a+b","v","true","false","7","2024-03-15T10:00:00.000Z"`, "", "[b/a b=7;]"},
		{"Bucket,Key\nb,dt%3D1/a+b\n", "inventory", "[b/dt=1/a b=0;]"},
		{"Bucket,Key\nb,dt%3D1/a+b\n", "csv", "[b/dt%3D1/a+b=0;]"},
		{"key,size,change\na,1,new\nb,1,new\na,,deleted\nb,,deleted\nb,2,new\n", "", "[/b=2;]"},
		{`{"key":"a"}` + "\n" + `{"key":"a","change":"deleted"}`, "", "[]"},
		{versions + "a,1,v1,true,false\nb,2,v1,true,false\na,,v2,true,true\nb,,v0,false,true\n", "", "[/b=2;]"},
		{versions + "a,1,v1,false,false\nb,2,v1,true,false\n", "", "--from-format as-of"},
		{versions + "a,1,v1,false,false\nb,2,v1,true,false\n", "as-of", "[/a=1;/b=2;]"},
		{versions + "a,1,v1,false,false\nb,2,v1,true,false\n", "versions", "[/b=2;]"},
		{"key,size\ns3://b/a,1\n", "", "name its column uri"},
		{`{"type": "file", "key": "s3://b/a"}`, "", "[b/a=0;]"},
		{`{"Prefix": "", "Contents": [{"Size": 1, "Key": "a"}]}`, "", "[/a=1;]"},
		{"bkt,d/a\nbkt,d/z.", "", "cut short"},
		{"bkt,d/a\nbkt,\"d/z\"", "", "[bkt/d/a=0;bkt/d/z=0;]"},
		{"2024-03-15 10:00:00       1024 d/z.", "", "cut short"},
		{"2024-03-15 10:00:00       1024 a2024-03-15 10:00:00       1024 b\n", "", "two lines"},
		{"s3://b/a\ns3://b/c", "", "[b/a=0;b/c=0;]"},
		{"s3://b/a,1500\ns3://b/c,1500\n", "", "no header"},
		{"s3://b/a,1500\n", "uri", "[b/a,1500=0;]"},
		{"aaa,d/a\nbbb,d/b\n", "", "no format"},
		{"s3://b/a\ns3://b/bs3://b/c\n", "", "line break between"},
		{"\ufeffs3://b/a\r\n\ufeffs3://b/c\r\n", "", "[b/a=0;b/c=0;]"},
		{"\ufeffa\n\ufeffc\n", "", "[/a=0;/c=0;]"},
		{"s3://b/a\ns3://b/e?versionId=1\n", "", "--from-format uri"},
		{"s3://b/a\ns3://b/e?versionId=1\n", "uri", "[b/a=0;b/e?versionId=1=0;]"},
		{"a\ne?versionId=1\n", "key", "[/a=0;/e?versionId=1=0;]"},
		{"a?versionId=1\ne?versionId=1\n", "key", "which are current"},
		{"a\n", "keys", "no format of a listing"},
	} {
		if got := told(put(t, filepath.Join(t.TempDir(), "list"), c.content), as(c.format)); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.content, got, c.want)
		}
	}
}

func TestRcloneWithAnEmptyFolder(t *testing.T) {
	path := put(t, filepath.Join(t.TempDir(), "list"), `[{"Path":"a","Size":1,"IsDir":false},{"Path":"dir","IsDir":true}]`)
	for format, want := range map[string]string{"": "--from-format rclone", "rclone": "[b/a=1;]"} {
		if got := told(path, saved.Options{Format: format, Root: "s3://b"}); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnInventoryByAnyOfItsFiles(t *testing.T) {
	dir := t.TempDir()
	for key, content := range inventory("CSV", csvData()) {
		put(t, filepath.Join(dir, key), content)
	}
	for _, name := range []string{newest + "manifest.checksum", reports + "hive/dt=2024-03-15-01-00/symlink.txt"} {
		expect(t, filepath.Join(dir, name), withParquet, pipeline.AllFields, current)
	}
}

// All that is allocated counts, freed or not, so this bounds the work too. The race detector adds allocations of its own.
func TestMemoryCostOfASmallFile(t *testing.T) {
	footer := "\x15\x02\x19\xfc\xff\xff\xff\xff\x07" + strings.Repeat("\x00", 21)
	for _, c := range []struct{ content, want string }{
		{"PAR1" + footer + "\x1e\x00\x00\x00PAR1", "4096 columns"},
		{gzipped(`{"fileFormat":"CSV","files":[` + strings.Repeat("{},", 21<<20) + "{}]}"), "1500000 values"},
		{gzipped(`{"Contents":[{"Key":"` + strings.Repeat("k", 60<<20)), "no end within"},
	} {
		path := put(t, filepath.Join(t.TempDir(), "list"), c.content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := told(path, withParquet)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; !strings.Contains(got, c.want) || spent > 256<<20 {
			t.Errorf("got %q after %d MiB, want %q", got, spent>>20, c.want)
		}
	}
}

// FuzzReaders gives any text to each reader by name.
func FuzzReaders(f *testing.F) {
	samples, _ := filepath.Glob("testdata/tools/*")
	for _, name := range samples {
		content, err := os.ReadFile(name)
		must(f, err)
		f.Add(string(content))
	}
	f.Add("key,version_id,is_latest,change\na,1,true,new\na,1,false,deleted\n")
	f.Add(`"b","a","v","true","false","1"`)
	path := filepath.Join(f.TempDir(), "list")
	f.Fuzz(func(t *testing.T, content string) {
		put(t, path, content)
		for _, format := range saved.Formats() {
			o := as(format)
			if format == "rclone" {
				o.Root = "s3://b"
			}
			objects, _, _ := read(path, o)
			for _, o := range objects {
				if o.Key == "" || len(o.Key) > 1024 || o.Size < 0 {
					t.Fatalf("%s: got %+v", format, o)
				}
			}
		}
	})
}
