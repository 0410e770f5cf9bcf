package state_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	jobs "github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/state"
)

var errBad = errors.New("bad file")

// load runs a job in which keys that hold fail do, and which is stopped at the key stop.
func (j *job) load(batch int, fail, stop string) (keys []string, err error) {
	return j.loadFrom(j.scan(), batch, fail, stop)
}

func (j *job) loadFrom(scan *pipeline.Scan, batch int, fail, stop string) (keys []string, err error) {
	ctx, cancel := context.WithCancel(j.Context())
	defer cancel()
	err = jobs.Job{Scan: scan, State: j.path, StateOptions: j.state, Batch: batch, Sink: jobs.Workers(1, func(_ context.Context, o pipeline.Object) error {
		if keys = append(keys, o.Key); o.Key == stop {
			cancel()
		} else if fail != "" && strings.Contains(o.Key, fail) {
			return errBad
		}
		return nil
	})}.Run(ctx)
	return keys, err
}

// metered returns a scan that counts the bytes which it moves to and from its state.
func (j *job) metered(written, read *int64) *pipeline.Scan {
	return j.through(func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
		reply, err := next.Do(r)
		if err != nil || !strings.HasPrefix(r.URL.Path, "/jobs/") || strings.HasSuffix(r.URL.Path, ".probe") {
			return reply, err
		}
		if r.Method == http.MethodPut {
			*written += r.ContentLength
		} else if r.Method == http.MethodGet && reply.StatusCode == http.StatusOK {
			*read += reply.ContentLength
		}
		return reply, err
	})
}

func (j *job) summary() *state.Summary {
	s, err := state.Show(j.Context(), j.path, j.Client(), lister.Options{})
	j.check(err)
	j.Cleanup(s.Close)
	return s
}

func TestAFailedObjectIsAskedForByName(t *testing.T) {
	j := newJob(t, fakes3.Options{PageSize: 2})
	j.lookBack(day)
	j.state.MaxAttempts, j.options.Effort.Concurrency = 12, 1
	bad := dated(0, "bad")
	j.put(noon(0), bad)
	for d := range 14 {
		j.options.Now = noon(d)
		j.put(noon(d), dated(d, "a"), dated(d, "c"), dated(d, "d"), dated(d, "e"))
		got, err := j.load(0, "bad", "")
		failed, _ := errors.AsType[*pipeline.FailedError](err)
		if want := []pipeline.Failure{{URI: "s3://b/" + bad, Attempts: d + 1, SetAside: d == 11}}; d < 12 && (len(got) != 5 || !errors.Is(err, errBad) || !slices.Equal(failed.First, want)) ||
			d >= 12 && (len(got) != 4 || err != nil) {
			t.Fatalf("day %d: got %q, %v", d, got, err)
		}
		if s := j.summary(); s.Loaded > 8 || s.Failed+s.SetAside != 1 {
			t.Fatalf("day %d: %+v", d, s)
		}
	}
	j.state.MaxAttempts = 13
	j.expect(bad)
}

func TestBatchesCostLittleMoreThanOneCommit(t *testing.T) {
	const objects, batch = 40_000, 200
	for fail, most := range map[string]int64{"": 3, "00": 6} {
		j := newJob(t, fakes3.Options{}).inS3()
		j.AddBucket("b", fakes3.Flat("", objects))
		var written, read int64
		all := j.drain(j.begin())
		got, err := j.loadFrom(j.metered(&written, &read), batch, fail, all[objects*95/100].Key)
		if !errors.Is(err, context.Canceled) || len(got) < objects*95/100 {
			t.Fatalf("%d were loaded, %v", len(got), err)
		}
		s := j.summary()
		got, err = j.load(batch, "", "")
		stored, _ := j.Object("jobs", strings.TrimPrefix(j.path, "s3://jobs/"))
		if s.Waiting != objects/20 || int64(len(got)) != s.Waiting+s.Failed || err != nil || written == 0 || written > most*stored.Size {
			t.Errorf("failing %q: %+v, and then %d, %v; %d bytes were written for a state of %d", fail, s, len(got), err, written, stored.Size)
		}
	}
}

func TestAQuietWatchMovesNoState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJob(t, fakes3.Options{}).inS3()
		j.put(time.Time{}, "a", "b")
		ctx, cancel := context.WithCancel(t.Context())
		var written, read int64
		var got []string
		done := make(chan error)
		go func() {
			done <- jobs.Job{Scan: j.metered(&written, &read), State: j.path, Watch: time.Minute, Sink: jobs.Workers(1, func(_ context.Context, o pipeline.Object) error {
				got = append(got, o.Key)
				return nil
			})}.Run(ctx)
		}()
		pause := func(d time.Duration) { time.Sleep(d); synctest.Wait() }
		pause(time.Second)
		first := written
		if pause(time.Hour); first == 0 || written != first || read != 0 {
			t.Errorf("wrote %d and then %d, and read %d", first, written, read)
		}
		j.dataset.Resources = []string{"s3://b/a*"}
		_, err := state.Forget(ctx, j.path, j.scan())
		pause(time.Minute)
		if cancel(); !errors.Is(<-done, context.Canceled) || err != nil || !slices.Equal(got, []string{"a", "b", "a"}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAWatchEnds(t *testing.T) {
	for want, faults := range map[error]fakes3.Faults{lister.ErrDenied: {Allow: []string{"x/"}}, lister.ErrThrottled: {SlowDown: 1}, lister.ErrNoSuchBucket: {}, pipeline.ErrEmpty: {}} {
		synctest.Test(t, func(t *testing.T) {
			j := newJob(t, fakes3.Options{Faults: faults})
			if errors.Is(want, lister.ErrNoSuchBucket) {
				j.dataset.Resources = []string{"s3://wrong/**"}
			}
			err := jobs.Job{Scan: j.scan(), State: j.path, Watch: time.Hour, Sink: jobs.Workers(1, func(context.Context, pipeline.Object) error { return nil })}.Run(t.Context())
			if !errors.Is(err, want) || strings.Contains(err.Error(), "10 rounds") != (faults.SlowDown > 0) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestSinceIsTheWholeJob(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.options.Since, j.options.Now = "3d", noon(0)
	j.put(noon(-9), dated(-9, "history"))
	j.put(noon(-3), dated(-3, "a"))
	if got, err := j.load(0, "", dated(-3, "a")); err == nil || len(got) != 1 {
		t.Fatalf("got %q, %v", got, err)
	}
	j.on(8, dated(-3, "a"), dated(1, "a"), dated(8, "a"))
	for d := 9; d < 20; d++ {
		j.on(d, dated(d, "a"))
	}
	if s := j.summary(); s.Loaded > 5 || !s.Seen.Equal(noon(19)) {
		t.Errorf("%+v", s)
	}

	backfill := *j
	backfill.options.Since, backfill.options.Until = noon(-9).Format(time.DateOnly), noon(-2).Format(time.DateOnly)
	if n, err := state.Forget(t.Context(), j.path, backfill.scan()); n != 2 || err != nil {
		t.Fatalf("%d forgotten, %v", n, err)
	}
	j.expect(dated(-9, "history"), dated(-3, "a"))
	j.expect()
}

func TestAWiderQuestionGetsWhatItAddsAndNoMore(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.dataset.Resources, j.state.Lookback = []string{"s3://b/**/a"}, day
	var added []string
	for d := range 6 {
		added = append(added, dated(d, "b"))
		j.put(noon(d), dated(d, "b"))
		j.on(d, dated(d, "a"))
	}
	j.dataset.Resources, j.state.Adopt = []string{"s3://b/**"}, true
	j.expect(added...)
	j.on(6, dated(6, "a"))
}

func TestSeedAndForget(t *testing.T) {
	for _, versions := range []bool{false, true} {
		j := newJob(t, fakes3.Options{}).inS3()
		for i := range 4 {
			j.PutVersions("b", fakes3.Version{Object: fakes3.Object{Key: fmt.Sprint("k", i), Size: int64(i)}})
		}
		j.options.Versions = versions
		edit := func(edit func(context.Context, string, *pipeline.Scan) (int64, error), resource, where string, want int64) {
			t.Helper()
			other := *j
			other.dataset.Resources, other.options.Where = []string{resource}, where
			if n, err := edit(t.Context(), j.path, other.scan()); n != want || errors.Is(err, pipeline.ErrEmpty) != (want == 0) {
				t.Fatalf("%s %s: %d, %v", resource, where, n, err)
			}
		}
		edit(state.Seed, "s3://b/k[01]", "", 2)
		edit(state.Seed, "s3://b/k[12]", "", 2)
		j.expect("k3")
		j.ResetCounts()
		edit(state.Forget, "s3://b/k[0]*", "", 1)
		edit(state.Forget, "s3://b/z*", "", 0)
		if lists := j.Counts().Lists; lists > 0 {
			t.Errorf("%d listings", lists)
		}
		edit(state.Forget, "s3://b/*", "_file.size == 2", 1)
		j.expect("k0", "k2")
		j.expect()
	}
}

func TestFilesThatFailDoNotFillALimit(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.options.Limit = 2
	j.put(noon(0), "bad1", "bad2", "bad3", "c", "d")
	for _, want := range []string{"bad1 bad2", "bad3 c", "bad1 d", "bad2 bad3"} {
		if got, _ := j.load(0, "bad", ""); strings.Join(got, " ") != want {
			t.Fatalf("got %q, want %s", got, want)
		}
	}
}

func TestAForgottenObjectCanStillBeDeleted(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.state.Deleted = true
	j.put(noon(0), "a", "b", "c")
	j.expect("a", "b", "c")
	one := *j
	one.dataset.Resources = []string{"s3://b/a"}
	_, err := state.Forget(t.Context(), j.path, one.scan())
	j.check(err)
	j.Delete("b", "a")
	j.expect("-a")
}

func TestAJobBeginsWithItsFirstRun(t *testing.T) {
	for _, path := range []string{"s3://jobs/s", filepath.Join(t.TempDir(), "s")} {
		j := newJob(t, fakes3.Options{})
		j.AddBucket("jobs", nil)
		j.path, j.options.Since, j.options.Now = path, "3d", noon(0)
		j.put(noon(-9), dated(-9, "history"))
		if _, err := j.run(); !errors.Is(err, pipeline.ErrEmpty) {
			t.Fatal(err)
		}
		j.on(9, dated(1, "a"), dated(9, "a"))

		j.Delete("jobs", "s")
		_ = os.Remove(path)
		j.expect(dated(9, "a"))
	}
}

func TestAnObjectSetAsideOutlivesTheWindow(t *testing.T) {
	bad := dated(0, "bad")
	windows := map[string]func(*job){
		"lookback":      func(j *job) { j.lookBack(day) },
		"since":         func(j *job) { j.options.Since = "1d" },
		"time of write": func(j *job) { j.options.Where = "_file.modified > NOW() - 1 day" },
	}
	retries := map[string]func(*job){
		"more attempts": func(j *job) { j.state.MaxAttempts++ },
		"rewritten":     func(j *job) { j.Put("b", fakes3.Object{Key: bad, Size: 7, Modified: noon(5)}) },
		"forgotten": func(j *job) {
			one := *j
			one.dataset.Resources, one.options.Since, one.options.Where = []string{"s3://b/**/bad"}, "", ""
			_, err := state.Forget(j.Context(), j.path, one.scan())
			j.check(err)
		},
	}
	for window, set := range windows {
		for way, retry := range retries {
			t.Run(window+", "+way, func(t *testing.T) {
				j := newJob(t, fakes3.Options{})
				set(j)
				j.state.MaxAttempts, j.retry = 1, []string{bad}
				j.on(0, bad)
				for d := 1; d <= 5; d++ {
					j.on(d, dated(d, "a"))
				}
				if s := j.summary(); s.SetAside != 1 {
					t.Errorf("%+v", s)
				}
				j.retry = nil
				retry(j)
				j.expect(bad)
				j.expect()
			})
		}
	}
}
