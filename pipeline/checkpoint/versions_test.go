package checkpoint_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
)

func TestTheSampleOfVersionsResumes(t *testing.T) {
	const sample = "testdata/v1-versions.ckpt"
	synctest.Test(t, func(t *testing.T) {
		server, path := fakes3.New(fakes3.Options{PageSize: 8, Latency: latency}), filepath.Join(t.TempDir(), "c")
		server.AddBucket("b", fakes3.Versioned(fakes3.Flat("p/", 60), 3))
		if _, err := os.Stat(sample); err != nil && *update {
			broken := pipeline.Options{Versions: true, Effort: lister.Options{MaxRequests: 12, Concurrency: 2, Listing: lister.Ranges}}
			if _, err := attempt(t.Context(), t, path, newScan(t, server, broken), checkpoint.Options{}, into(tally{})); err == nil {
				t.Fatal("the scan did not fail")
			}
			copyFiles(t, path, sample)
		}
		copyFiles(t, sample, path)
		scan, got := newScan(t, server, pipeline.Options{Versions: true}), tally{}
		c, err := checkpoint.Open(path, scan, checkpoint.Options{})
		check(t, err)
		if n := c.Report().Objects; !c.Report().Resumed || n == 0 || n == 180 {
			t.Errorf("the sample holds %d of the 180 versions, and should hold some", n)
		}
		check(t, c.Close())
		_, err = attempt(t.Context(), t, path, scan, checkpoint.Options{}, into(got))
		if want := unbroken(t, scan); err != nil || len(want) != 60 || !reflect.DeepEqual(got, want) {
			t.Errorf("got %d of %d keys, %v", len(got), len(want), err)
		}
	})
}
