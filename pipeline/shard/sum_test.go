package shard_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

const sumOfFile = `,\s*"sum": "\w+"`

func TestNoChangeToAReceiptChangesTheIndex(t *testing.T) {
	f := plan(t, serve(fakes3.Options{}, fakes3.Sorted("a", "b")).Client(), "", 1, pipeline.Options{}, "*")
	must(f.runAll(shard.RunOptions{}))
	want, path := must(f.commit()), filepath.Join(f.place.Path, "receipts", "00000.json")
	whole := must(os.ReadFile(path))
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 1
		if err := os.WriteFile(path, changed, 0o600); err != nil {
			t.Fatal(err)
		}
		if index, err := f.commit(); err == nil {
			t.Fatalf("commit takes %s for %+v", changed, index)
		}
	}
	if err := os.WriteFile(path, bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := f.commit(); !reflect.DeepEqual(got, want) {
		t.Errorf("with CRLF: %+v, %v", got, err)
	}
}

// stored returns a copy of a sample job, and the keys of its bucket.
func stored(t *testing.T, sample string) (fixture, []string) {
	var keys []string
	for i := range 40 {
		keys = append(keys, fmt.Sprintf("k%02d", i))
	}
	place := shard.Place{Path: t.TempDir(), Client: serve(fakes3.Options{}, fakes3.Sorted(keys...)).Client()}
	if err := os.CopyFS(place.Path, os.DirFS("testdata/"+sample)); err != nil {
		t.Fatal(err)
	}
	return fixture{must(shard.Open(t.Context(), place)), t, place}, keys
}

func TestAStoredReceiptThatLostItsPartIsSpoilt(t *testing.T) {
	for _, sample := range []string{"v1", "v1-summed"} {
		f, keys := stored(t, sample)
		if !must(f.Run(t.Context(), shard.Shard(0), shard.RunOptions{})).Earlier {
			t.Errorf("%s: the stored receipt does not count", sample)
		}
		f.finish(keys)
		edit(t, f.place.Path+"/receipts/00000.json", `"part"`, `"pbrt"`)
		_, err := f.commit()
		if missing, ok := errors.AsType[*shard.MissingError](err); !ok || len(missing.Spoilt) != 1 {
			t.Errorf("%s: commit gives %v", sample, err)
		}
		f.finish(keys)
	}
}

func TestAPlanCostsAtMostMaxRequests(t *testing.T) {
	for most, want := range map[int]error{700: nil, 30: lister.ErrRequestLimit} {
		server := serve(fakes3.Options{PageSize: 100}, fakes3.Flat("", 2_000_000))
		scan := scanOf(server.Client(), pipeline.Options{Effort: lister.Options{MaxRequests: int64(most)}}, "**")
		job, err := shard.Plan(t.Context(), shard.Place{Path: t.TempDir(), Client: server.Client()}, scan, shard.PlanOptions{Shards: 100})
		if got := server.Counts().Requests; got > most || !errors.Is(err, want) {
			t.Errorf("%d requests of %d: %v", got, most, err)
		} else if err == nil && job.Ranges() < 100 {
			t.Errorf("%d ranges", job.Ranges())
		}
	}
}
