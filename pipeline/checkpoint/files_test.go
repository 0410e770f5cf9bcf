package checkpoint_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
)

var update = flag.Bool("update", false, "write the sample under testdata, for a new version")

const sample = "testdata/v1.ckpt"

func TestTheSampleResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, path := serve(fakes3.Faults{}), filepath.Join(t.TempDir(), "c")
		if *update {
			for _, effort := range []lister.Options{{MaxRequests: 12}, {MaxRequests: 9}} {
				effort.Listing, effort.Concurrency = lister.Folders, 2
				if _, err := attempt(t.Context(), t, path, newScan(t, server, pipeline.Options{Effort: effort}), checkpoint.Options{}, into(tally{})); err == nil {
					t.Fatal("the scan did not fail")
				}
			}
			copyFiles(t, path, sample)
		}
		copyFiles(t, sample, path)
		scan, got := newScan(t, server, pipeline.Options{}), tally{}
		c, err := checkpoint.Open(path, scan, checkpoint.Options{})
		check(t, err)
		if !c.Report().Resumed || c.Report().Objects == 0 {
			t.Error("the sample holds no progress")
		}
		check(t, c.Close())
		_, err = attempt(t.Context(), t, path, scan, checkpoint.Options{}, into(got))
		if want := unbroken(t, scan); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %d of %d keys, %v", len(got), len(want), err)
		}
	})
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, err := os.ReadDir(dir)
	check(t, err)
	texts := map[string]string{}
	for _, f := range files {
		data, err := os.ReadFile(filepath.Join(dir, f.Name()))
		check(t, err)
		texts[f.Name()] = string(data)
	}
	return texts
}

func TestRefusalsTouchNothing(t *testing.T) {
	change := func(ext string, edit func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			data, err := os.ReadFile(path + ext)
			check(t, errors.Join(err, os.WriteFile(path+ext, edit(data), 0o600)))
		}
	}
	flip := func(b []byte) []byte { b[len(b)/2] ^= 1; return b }
	server := serve(fakes3.Faults{})
	for _, c := range []struct {
		want     string
		prepare  func(t *testing.T, path string)
		resource []string
		options  pipeline.Options
		ack      bool
	}{
		{want: `another scan, of "s3://b/**":`, resource: []string{"s3://b/p/**"}},
		{want: "with other resources", options: pipeline.Options{Where: "k == 1"}},
		{want: "cannot go on into a stream", ack: true},
		{want: "it is damaged", prepare: change("", flip)},
		{want: "it is empty", prepare: change("", func([]byte) []byte { return nil })},
		{want: "version 2", prepare: change("", func(b []byte) []byte { return bytes.Replace(b, []byte(" 1\n"), []byte(" 2\n"), 1) })},
		{want: `journal" is damaged`, prepare: change(".journal", flip)},
		{want: `journal" is damaged`, prepare: change(".journal", func(b []byte) []byte { return b[:len(b)-1] })},
		{want: "is missing", prepare: func(t *testing.T, path string) { check(t, os.Remove(path+".journal")) }},
		{want: "something else", prepare: func(t *testing.T, path string) {
			check(t, errors.Join(os.Remove(path), os.WriteFile(path+".journal", []byte("dear diary"), 0o600)))
		}},
		{want: "another process", prepare: func(t *testing.T, path string) {
			c, err := checkpoint.Open(path, newScan(t, server, pipeline.Options{}), checkpoint.Options{})
			check(t, err)
			t.Cleanup(func() { check(t, c.Close()) })
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "c")
			if copyFiles(t, sample, path); c.prepare != nil {
				c.prepare(t, path)
			}
			before := snapshot(t, dir)
			_, err := checkpoint.Open(path, newScan(t, server, c.options, c.resource...), checkpoint.Options{Acknowledge: c.ack})
			if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			if !reflect.DeepEqual(snapshot(t, dir), before) {
				t.Error("the files have changed")
			}
		})
	}
}

// A kill inside Commit leaves the journal alone.
func TestAJournalWithoutItsCheckpointIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, scan, got := t.TempDir(), newScan(t, serve(fakes3.Faults{}), pipeline.Options{}), tally{}
		path := filepath.Join(dir, "c")
		copyFiles(t, sample, path)
		check(t, os.Remove(path))
		_, err := attempt(t.Context(), t, path, scan, checkpoint.Options{}, into(got))
		if want := unbroken(t, scan); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %d of %d keys, %v", len(got), len(want), err)
		}
		expectNoFiles(t, dir)
	})
}
