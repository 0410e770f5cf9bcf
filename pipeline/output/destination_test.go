package output_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
	"github.com/s3scan/s3scan/pipeline/output"
)

func create(t *testing.T, path string) *output.Destination {
	t.Helper()
	dst, err := output.Create(t.Context(), path, output.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(dst.Abort)
	return dst
}

func save(t *testing.T, path string, objects ...pipeline.Object) {
	t.Helper()
	if err := output.Write(t.Context(), create(t, path), output.Key, sample.Source(nil, objects)); err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, e := range must(os.ReadDir(dir)) {
		got = append(got, e.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want || err != nil {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestCompressionFollowsTheName(t *testing.T) {
	for _, objects := range [][]pipeline.Object{nil, sample.Logs(0, 3000)} {
		for _, name := range []string{"a.txt", "a.txt.gz", "a.ZST", strings.Repeat("é", 125) + ".gz"} {
			dir := t.TempDir()
			save(t, filepath.Join(dir, name), objects...)
			wantFiles(t, dir, name)
			got := must(os.ReadFile(filepath.Join(dir, name)))
			switch filepath.Ext(name) {
			case ".gz":
				got = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(got)))))
			case ".ZST":
				if len(got) == 0 {
					t.Error("an empty file is not a zstd frame")
				}
				got = must(must(zstd.NewReader(nil)).DecodeAll(got, nil))
			}
			if string(got) != written(t, output.Key, objects...) {
				t.Errorf("%s with %d objects reads back wrong", name, len(objects))
			}
		}
	}
}

func TestExt(t *testing.T) {
	for path, want := range map[string]string{"a.csv": "csv", "s3://b/a.JSONL.gz": "jsonl", "a.zst": "", "a.csv/b": "", "": ""} {
		if got := output.Ext(path); got != want {
			t.Errorf("Ext(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestAFailureKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "list")
	save(t, path, pipeline.Object{Key: "old"})

	failure := &lister.IncompleteError{}
	if err := output.Write(t.Context(), create(t, path), output.Key, sample.Source(failure, sample.Logs(0, 10))); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancelling := func(ctx context.Context, pages chan<- pipeline.Page) error {
		defer close(pages)
		pages <- pipeline.Page{Objects: sample.Logs(0, 10)}
		cancel()
		return ctx.Err()
	}
	if err := output.Write(ctx, create(t, path), output.Key, cancelling); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old\n")
	wantFiles(t, dir, "list")
}

func TestOneWriterAndNoStrays(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "list")
	if err := os.WriteFile(filepath.Join(dir, ".list.partial"), []byte("left by a killed process"), 0o600); err != nil {
		t.Fatal(err)
	}
	first := create(t, path)
	must(first.Write([]byte("new")))
	if _, err := output.Create(t.Context(), path, output.CreateOptions{}); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("a second writer: %v", err)
	}
	wantFiles(t, dir, ".list.partial")
	if err := first.Commit(); err != nil {
		t.Fatal(err)
	}
	wantContent(t, path, "new")
	wantFiles(t, dir, "list")
	if _, err := first.Write([]byte("late")); err == nil {
		t.Error("a write after the commit passed")
	}
}

func TestBadPaths(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{
		"": "not a folder", dir: "not a folder", dir + "/new/": "not a folder", dir + "/no/list": "make the folder",
		"s3://b": "one object", "s3://b/dir/": "one object", "ftp://b/a": "one object", "S3A://b/a": "needs an S3 client",
	} {
		if _, err := output.Create(t.Context(), path, output.CreateOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", path, err, want)
		}
	}
	wantFiles(t, dir)
}

func TestAFailedWriteStopsTheSource(t *testing.T) {
	full := errors.New("full")
	taken := 0
	endless := func(ctx context.Context, pages chan<- pipeline.Page) error {
		defer close(pages)
		for flow.Send(ctx, pages, pipeline.Page{Objects: sample.Logs(0, 1)}) == nil {
			taken++
		}
		return ctx.Err()
	}
	dst := output.Stream(t.Context(), writerFunc(func([]byte) (int, error) { return 0, full }))
	if err := output.Write(t.Context(), dst, output.URI, endless); !errors.Is(err, full) || taken != 1 {
		t.Errorf("got %v after %d pages", err, taken)
	}
}

func TestSorted(t *testing.T) {
	incomplete, other := &lister.IncompleteError{}, errors.New("other")
	for _, c := range []struct {
		err         error
		limit, want int
	}{{nil, 0, 300}, {nil, 100, 100}, {nil, 150, 150}, {nil, 999, 300}, {incomplete, 0, 300}, {incomplete, 5, 5}, {other, 0, 0}} {
		source := sample.Source(c.err, sample.Logs(200, 100), sample.Logs(0, 100), nil, sample.Logs(100, 100))
		var got bytes.Buffer
		err := output.Write(t.Context(), output.Stream(t.Context(), &got), output.JSONL,
			output.Sorted(source, output.SortOptions{Limit: int64(c.limit)}))
		if !errors.Is(err, c.err) || got.String() != written(t, output.JSONL, sample.Logs(0, c.want)...) {
			t.Errorf("%+v: %d bytes, %v", c, got.Len(), err)
		}
	}
}
