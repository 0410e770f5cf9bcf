package state_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	jobs "github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var update = flag.Bool("update", false, "write the sample under testdata, for a new version")

// A job is an ingestion job and its server.
type job struct {
	*testing.T
	*fakes3.Server
	path     string
	dataset  pipeline.Dataset
	options  pipeline.Options
	state    state.Options
	noCommit bool
	retry    []string // keys, as run returns them

	round *state.Round // the latest
}

func newJob(t *testing.T, opts fakes3.Options) *job {
	j := &job{T: t, Server: fakes3.New(opts), path: filepath.Join(t.TempDir(), "s"), dataset: pipeline.Dataset{Resources: []string{"s3://b/**"}}}
	j.AddBucket("b", nil)
	return j
}

func (j *job) check(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

func (j *job) put(modified time.Time, keys ...string) {
	for _, key := range keys {
		j.Put("b", fakes3.Object{Key: key, Modified: modified})
	}
}

func (j *job) stored() []byte {
	data, err := os.ReadFile(j.path)
	j.check(err)
	return data
}

// run returns the keys of one round, with "~" before those overwritten and "-" before those deleted.
func (j *job) run() (keys []string, err error) {
	scan, err := pipeline.New(j.Client(), j.dataset, j.options)
	j.check(err)
	file, err := state.Open(j.path, j.state)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if j.round, err = file.BeginContext(j.Context(), scan); err != nil {
		return nil, err
	}
	err = flow.Drain(j.Context(), j.round.Run, func(page pipeline.Page) error {
		for _, o := range page.Objects {
			keys = append(keys, map[pipeline.Change]string{0: "?", pipeline.Overwritten: "~", pipeline.Deleted: "-"}[o.Change]+o.Key)
			if slices.Contains(j.retry, keys[len(keys)-1]) {
				j.round.Retry(o)
			}
		}
		return nil
	})
	if !j.noCommit {
		if commitErr := j.round.Commit(); (commitErr == nil) != (err == nil) {
			j.Errorf("Run gave %v, and Commit %v", err, commitErr)
		}
	}
	return keys, err
}

// into runs one round as a whole job.
func (j *job) into(target output.Target) error {
	return jobs.Job{Scan: j.scan(), State: j.path, StateOptions: j.state, Sink: target.List(output.JSONL)}.Run(j.Context())
}

func (j *job) expect(want ...string) {
	j.Helper()
	if got, err := j.run(); err != nil || !slices.Equal(got, want) {
		j.Fatalf("got %.300q and %v, want %.300q", got, err, want)
	}
}

// everyWay runs test with pages of each size, and with one worker and many.
func everyWay(t *testing.T, test func(*job)) {
	for _, page := range []int{1, 2, 1000} {
		for _, workers := range []int{1, 256} {
			t.Run(fmt.Sprintf("page %d, workers %d", page, workers), func(t *testing.T) {
				t.Parallel()
				j := newJob(t, fakes3.Options{PageSize: page})
				j.options.Effort.Concurrency = workers
				test(j)
			})
		}
	}
}

func TestArrivalsThatACursorMisses(t *testing.T) {
	seen := time.Date(2024, 3, 15, 10, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		modified time.Time
		keys     []string
	}{
		"before the last key":     {seen.Add(time.Hour), []string{"p=2/a"}},
		"old and new partitions":  {seen.Add(time.Hour), []string{"p=1/z", "p=3/a"}},
		"in the same second":      {seen, []string{"p=2/z"}},
		"a slow multipart upload": {seen.Add(-30 * time.Minute), []string{"p=2/z"}},
	} {
		t.Run(name, func(t *testing.T) {
			everyWay(t, func(j *job) {
				j.options.Now = seen
				j.put(seen, "p=1/m", "p=2/m")
				j.expect("p=1/m", "p=2/m")
				j.options.Now = seen.Add(2 * time.Hour)
				j.put(c.modified, c.keys...)
				j.expect(c.keys...)
				j.expect()
			})
		})
	}
}

func TestRoundsAgreeWithAMap(t *testing.T) {
	parts := []string{"a", "a/", "a-", "é", "\n", "\x7f", " ", "%", "0123456789", strings.Repeat("long", 50)}
	buckets := []string{"b", "b-2", "b.b"} // which sort otherwise than their addresses do
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 0))
		j := newJob(t, fakes3.Options{PageSize: 20, Faults: fakes3.Faults{Dialect: []fakes3.Dialect{"", fakes3.Directory}[seed%2]}})
		j.dataset.Resources = nil
		for _, b := range buckets {
			j.AddBucket(b, nil)
			j.dataset.Resources = append(j.dataset.Resources, "s3://"+b+"/**")
		}
		held, committed := map[string]string{}, map[string]string{}
		for range 8 {
			for range rng.IntN(80) {
				bucket, key := buckets[rng.IntN(3)], ""
				for range 1 + rng.IntN(2) {
					key += parts[rng.IntN(len(parts))]
				}
				if etag := rng.IntN(4); etag == 0 {
					j.Delete(bucket, key)
					delete(held, bucket+"/"+key)
				} else {
					held[bucket+"/"+key] = fmt.Sprint("e", etag)
					j.Put(bucket, fakes3.Object{Key: key, Size: 1, ETag: held[bucket+"/"+key]})
				}
			}
			var want []string
			for _, path := range slices.Sorted(maps.Keys(held)) {
				_, key, _ := strings.Cut(path, "/")
				if old, known := committed[path]; !known {
					want = append(want, key)
				} else if old != held[path] {
					want = append(want, "~"+key)
				}
			}
			j.noCommit = rng.IntN(4) == 0
			j.expect(want...)
			if s := j.round.Report().Changes; s.Added+s.Overwritten != int64(len(want)) || s.Remembered != int64(len(held)) || s.Unchanged != s.Remembered-int64(len(want)) {
				t.Errorf("seed %d: %+v for %d changes among %d", seed, s, len(want), len(held))
			}
			if !j.noCommit {
				committed = maps.Clone(held)
			}
		}
	}
}

func TestManyChunks(t *testing.T) {
	const n = 12_000
	j, keys := newJob(t, fakes3.Options{}), fakes3.Flat("", n)
	j.AddBucket("b", keys)
	if got, err := j.run(); len(got) != n || len(j.stored()) > 50*n {
		t.Fatalf("%d keys, %v, and %d bytes of state", len(got), err, len(j.stored()))
	}
	j.put(time.Time{}, "!", keys.Key(n/2), keys.Key(n-1), "z")
	j.expect("!", "~"+keys.Key(n/2), "~"+keys.Key(n-1), "z")
}

func TestAFailedScanNeitherAdvancesNorTrims(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.dataset.Resources = []string{"s3://b/{x,y}/*"}
	j.put(time.Time{}, "x/1", "y/1")
	j.expect("x/1", "y/1")
	before := j.stored()
	j.put(time.Time{}, "x/2", "y/2")
	j.SetFaults(fakes3.Faults{Allow: []string{"x/"}})
	for keepGoing, want := range map[bool][]string{false: nil, true: {"x/2"}} {
		j.options.Effort.KeepGoing = keepGoing
		if got, err := j.run(); !errors.Is(err, lister.ErrDenied) || !slices.Equal(got, want) || !bytes.Equal(j.stored(), before) {
			t.Errorf("keep going %v: got %q, %v, or the state has changed", keepGoing, got, err)
		}
	}
	j.SetFaults(fakes3.Faults{})
	j.expect("x/2", "y/2")
	if files, _ := os.ReadDir(filepath.Dir(j.path)); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestOutWaitsForTheRename(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.state.Out = j.path + ".next"
	for _, key := range []string{"a", "b"} {
		j.put(time.Time{}, key)
		j.expect(key)
		j.expect(key)
		j.check(os.Rename(j.state.Out, j.path))
		j.expect()
	}
}

const sample = "testdata/v1.state"

func sampleJob(t *testing.T) *job {
	j := newJob(t, fakes3.Options{})
	j.put(time.Time{}, "in/a", "in/ab", "in/b")
	data, err := os.ReadFile(sample)
	j.check(errors.Join(err, os.WriteFile(j.path, data, 0o600)))
	return j
}

func TestTheSampleIsRead(t *testing.T) {
	j := sampleJob(t)
	j.Put("b", fakes3.Object{Key: "in/ab", ETag: "other"}, fakes3.Object{Key: "in/c"})
	j.expect("~in/ab", "in/c")
}

func TestRefusalsTouchNothing(t *testing.T) {
	for want, prepare := range map[string]func(*job){
		"another scan": func(j *job) { j.dataset.Exclusions = []string{"x"} },
		"time column":  func(j *job) { j.state.Lookback, j.dataset.PartitionDetection = time.Hour, "none" },
		"negative":     func(j *job) { j.state.Lookback = -time.Hour },
		"local file":   func(j *job) { j.state.Out = "s3://b/next" },
		"the folder":   func(j *job) { j.state.Out = j.path + "-no/next" },
		"no state file": func(j *job) {
			j.state.Out = j.path + ".notes"
			j.check(os.WriteFile(j.state.Out, []byte("mine"), 0o600))
		},
		"would be replaced": func(j *job) {
			other := newJob(j.T, fakes3.Options{})
			other.dataset.Resources, other.state.AllowEmpty, j.state.Out = []string{"s3://b/x/*"}, true, other.path
			other.expect()
		},
		"damaged": func(j *job) { j.check(os.Truncate(j.path, int64(len(j.stored())-20))) },
		"version 3": func(j *job) {
			j.check(os.WriteFile(j.path, bytes.Replace(j.stored(), []byte("state 1"), []byte("state 3"), 1), 0o600))
		},
		"another process": func(j *job) {
			file, err := state.Open(j.path, state.Options{})
			j.check(err)
			j.Cleanup(file.Close)
		},
	} {
		t.Run(want, func(t *testing.T) {
			j := sampleJob(t)
			prepare(j)
			before := j.stored()
			j.ResetCounts()
			if _, err := j.run(); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			if !bytes.Equal(j.stored(), before) || j.Counts().Requests > 0 {
				t.Error("the state has changed, or there was a request")
			}
		})
	}
}
