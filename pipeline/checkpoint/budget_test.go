package checkpoint_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
)

// tryAll makes one run with a journal, which gives all that the runs so far have listed.
func tryAll(t *testing.T, path string, scan *pipeline.Scan) (tally, error) {
	t.Helper()
	c, err := checkpoint.Open(path, scan, checkpoint.Options{})
	check(t, err)
	defer c.Close()
	got := tally{}
	return got, flow.Drain(t.Context(), c.Run, got.add)
}

func (c tally) expectOnce(t *testing.T, n int) {
	t.Helper()
	for key, times := range c {
		if len(times) > 1 {
			t.Fatalf("%q came %d times", key, len(times))
		}
	}
	if len(c) != n {
		t.Errorf("got %d, want %d", len(c), n)
	}
}

func TestFoldersListedByTokenResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys []string
		for i := range 1500 {
			keys = append(keys, fmt.Sprintf("u/%04d/f", i))
		}
		server := fakes3.New(fakes3.Options{Latency: latency, ServerHeader: "MinIO", Faults: fakes3.Faults{Dialect: fakes3.MinIO}})
		server.AddBucket("b", fakes3.Sorted(keys...))
		path, o := filepath.Join(t.TempDir(), "c"), pipeline.Options{Folders: true, Effort: lister.Options{MaxRequests: 20}}
		if _, err := tryAll(t, path, newScan(t, server, o, "s3://b/u/**")); !errors.Is(err, lister.ErrRequestLimit) {
			t.Fatalf("got %v, want the limit", err)
		}
		got, err := tryAll(t, path, newScan(t, server, pipeline.Options{Folders: true}, "s3://b/u/**"))
		check(t, err)
		got.expectOnce(t, len(keys))
	})
}

func TestATinyLimitEndsOrSaysThatItCannot(t *testing.T) {
	for _, dialect := range []fakes3.Dialect{"", fakes3.MinIO, fakes3.SeaweedFS, fakes3.Garage} {
		for limit := range int64(4) {
			synctest.Test(t, func(t *testing.T) {
				server, path := serve(fakes3.Faults{Dialect: dialect}), filepath.Join(t.TempDir(), "c")
				for range 200 {
					got, err := tryAll(t, path, newScan(t, server, pipeline.Options{Effort: lister.Options{MaxRequests: limit + 1}}))
					if err == nil {
						got.expectOnce(t, 8*35+2)
					}
					if err == nil || strings.Contains(err.Error(), "too few to get any further") {
						return
					}
				}
				t.Errorf("%q: runs of %d requests never end", dialect, limit+1)
			})
		}
	}
}
