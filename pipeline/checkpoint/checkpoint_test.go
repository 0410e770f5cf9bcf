package checkpoint_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const latency = 100 * time.Millisecond

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve gives a bucket b with the folder names on which some servers lose keys.
func serve(faults fakes3.Faults) *fakes3.Server {
	var keys []string
	for _, folder := range []string{"p/a-b/", "p/a.b/", "p/a/", "p/a/k=1/", "p/a/k=2/", "p/b/", "p/", "q/"} {
		for i := range 35 {
			keys = append(keys, fmt.Sprintf("%s%02d.txt", folder, i))
		}
	}
	server := fakes3.New(fakes3.Options{PageSize: 8, Latency: latency, Faults: faults})
	server.AddBucket("b", fakes3.Sorted(append(keys, "p/a.txt", "top")...))
	return server
}

func newScan(t *testing.T, server *fakes3.Server, o pipeline.Options, resources ...string) *pipeline.Scan {
	t.Helper()
	if resources == nil {
		resources = []string{"s3://b/**"}
	}
	scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: resources}, o)
	check(t, err)
	return scan
}

// A tally holds each object as often as it came.
type tally map[string][]pipeline.Object

func (c tally) add(page pipeline.Page) error {
	for _, o := range page.Objects {
		c[o.Key] = append(c[o.Key], o)
	}
	return nil
}

func unbroken(t *testing.T, scan *pipeline.Scan) tally {
	t.Helper()
	got := tally{}
	check(t, flow.Drain(t.Context(), scan.Run, got.add))
	return got
}

// attempt runs once, and commits if that succeeds.
func attempt(ctx context.Context, t *testing.T, path string, scan *pipeline.Scan, opts checkpoint.Options,
	consume func(*checkpoint.Checkpoint, pipeline.Page) error,
) (pipeline.Stats, error) {
	t.Helper()
	c, err := checkpoint.Open(path, scan, opts)
	check(t, err)
	defer func() { check(t, c.Close()) }()
	if err := flow.Drain(ctx, c.Run, func(page pipeline.Page) error { return consume(c, page) }); err != nil {
		if c.Commit() == nil && ctx.Err() == nil {
			t.Error("a scan that failed was committed")
		}
		return c.Report().Stats, err
	}
	return c.Report().Stats, c.Commit()
}

func into(got tally) func(*checkpoint.Checkpoint, pipeline.Page) error {
	return func(_ *checkpoint.Checkpoint, page pipeline.Page) error { return got.add(page) }
}

func expectNoFiles(t *testing.T, dir string) {
	t.Helper()
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}

// Where and how a scan is broken off, and with what effort it goes on, never changes the list.
func TestBreaksDoNotChangeTheList(t *testing.T) {
	dialects := []fakes3.Dialect{"", fakes3.MinIO, fakes3.SeaweedFS, fakes3.Garage, fakes3.Unordered, fakes3.Directory}
	for seed := range uint64(18) {
		dialect, opts := dialects[seed%6], checkpoint.Options{Acknowledge: seed/6%3 == 2}
		t.Run(fmt.Sprintf("%d %s %v", seed, dialect, opts.Acknowledge), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { breakAndResume(t, seed, dialect, opts) })
		})
	}
}

func breakAndResume(t *testing.T, seed uint64, dialect fakes3.Dialect, opts checkpoint.Options) {
	rng, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
	server, path := serve(fakes3.Faults{Dialect: dialect}), filepath.Join(dir, "c")
	resources := [][]string{nil, {"s3://b/p/*/*", "s3://b/top", "s3://b/p/a/**"}}[rng.IntN(2)]
	clean := newScan(t, serve(fakes3.Faults{}), pipeline.Options{}, resources...)
	want, got := unbroken(t, clean), tally{}

	for n := 1; ; n++ {
		effort := lister.Options{Concurrency: 1 + rng.IntN(3), PositionEvery: latency * 3 / 2}
		limit := time.Duration(rng.IntN(4+n))*latency + latency/3
		if rng.IntN(3) == 0 {
			effort.MaxRequests, limit = int64(2+n), time.Hour
		}
		if !opts.Acknowledge {
			got = tally{}
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		var held []pipeline.Page // lost if the attempt fails
		stats, err := attempt(ctx, t, path, newScan(t, server, pipeline.Options{Effort: effort}, resources...), opts,
			func(c *checkpoint.Checkpoint, page pipeline.Page) error {
				for held = append(held, page); len(held) > 2; {
					i := rng.IntN(len(held))
					_ = got.add(held[i])
					c.Ack(held[i])
					held = slices.Delete(held, i, i+1)
				}
				return nil
			})
		cancel()
		if err == nil {
			for _, page := range held {
				_ = got.add(page)
			}
			if s := clean.Report().Stats; n == 1 || stats.Objects != s.Objects || stats.Bytes != s.Bytes || stats.Digest != s.Digest {
				t.Errorf("after %d attempts: %+v, and unbroken %+v", n, stats, s)
			}
			break
		}
		if n == 200 || !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, lister.ErrRequestLimit) {
			t.Fatalf("attempt %d: %v", n, err)
		}
		if f, err := os.OpenFile(path+".journal", os.O_APPEND|os.O_WRONLY, 0); err == nil {
			_, err = f.WriteString("what a kill leaves of a page")
			check(t, errors.Join(err, f.Close()))
		}
	}
	if opts.Acknowledge {
		for key := range got {
			got[key] = got[key][:1]
		}
	}
	if !reflect.DeepEqual(got, want) {
		maps.DeleteFunc(want, func(key string, o []pipeline.Object) bool { return reflect.DeepEqual(o, got[key]) })
		t.Errorf("%d keys, and these are missing, repeated or changed: %q", len(got), slices.Sorted(maps.Keys(want)))
	}
	expectNoFiles(t, dir)
}

func TestAKillLosesAtMostASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, path := serve(fakes3.Faults{}), filepath.Join(t.TempDir(), "c")
		scan := newScan(t, server, pipeline.Options{Effort: lister.Options{Concurrency: 1}})
		unbroken(t, scan)
		whole := server.Counts().Requests
		server.ResetCounts()

		// Only the files as they are in mid-run are kept, so nothing that Close does counts.
		killed, start := filepath.Join(t.TempDir(), "c"), time.Now()
		errKilled := errors.New("killed")
		_, err := attempt(t.Context(), t, path, scan, checkpoint.Options{}, func(_ *checkpoint.Checkpoint, _ pipeline.Page) error {
			if time.Since(start) < 24*latency {
				return nil
			}
			copyFiles(t, path, killed)
			return errKilled
		})
		if !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		_, err = attempt(t.Context(), t, killed, scan, checkpoint.Options{}, into(tally{}))
		check(t, err)
		if extra := server.Counts().Requests - whole; extra > int(time.Second/latency) {
			t.Errorf("%d requests more than the %d of an unbroken scan", extra, whole)
		}
	})
}

func copyFiles(t *testing.T, from, to string) {
	t.Helper()
	for _, ext := range []string{"", ".journal"} {
		data, err := os.ReadFile(from + ext)
		check(t, errors.Join(err, os.WriteFile(to+ext, data, 0o600)))
	}
}

func TestAConsumerThatFailsLateNeedsNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, path := serve(fakes3.Faults{}), filepath.Join(t.TempDir(), "c")
		scan := newScan(t, server, pipeline.Options{})
		c, err := checkpoint.Open(path, scan, checkpoint.Options{})
		check(t, err)
		want, got := tally{}, tally{}
		check(t, errors.Join(flow.Drain(t.Context(), c.Run, want.add), c.Close()))
		if c.Commit() == nil || c.Run(t.Context(), make(chan pipeline.Page)) == nil {
			t.Error("it could be used after Close")
		}
		server.ResetCounts()
		_, err = attempt(t.Context(), t, path, scan, checkpoint.Options{}, into(got))
		if n := server.Counts().Requests; err != nil || n > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%d of %d keys in %d requests, %v", len(got), len(want), n, err)
		}
	})
}

func TestNothingMovesWithoutAckOrSync(t *testing.T) {
	errDisk := errors.New("the disk is gone")
	for _, acks := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			server, path := serve(fakes3.Faults{}), filepath.Join(t.TempDir(), "c")
			scan := newScan(t, server, pipeline.Options{Effort: lister.Options{Concurrency: 1}})
			syncs := 0
			c, err := checkpoint.Open(path, scan, checkpoint.Options{Acknowledge: true, Sync: func() error {
				if syncs++; syncs > 1 {
					return errDisk
				}
				return nil
			}})
			check(t, err)
			err = flow.Drain(t.Context(), c.Run, func(page pipeline.Page) error {
				if from, _ := record.SpanOf(page); acks || from > 0 {
					c.Ack(page)
				}
				return nil
			})
			if closeErr := c.Close(); errors.Is(err, errDisk) != acks || errors.Is(closeErr, errDisk) != acks {
				t.Errorf("acks %v: Run gave %v, and Close %v", acks, err, closeErr)
			}
			got := tally{}
			_, err = attempt(t.Context(), t, path, scan, checkpoint.Options{Acknowledge: true}, into(got))
			if want := unbroken(t, scan); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("acks %v: %d of %d keys came again, %v", acks, len(got), len(want), err)
			}
		})
	}
}

func TestNowIsThatOfTheFirstAttempt(t *testing.T) {
	server, path := fakes3.New(fakes3.Options{PageSize: 1}), filepath.Join(t.TempDir(), "c")
	server.AddBucket("b", fakes3.Sorted("year=2022/a", "year=2023/a", "year=2023/b", "year=2024/a"))
	d := pipeline.Dataset{Resources: []string{"s3://b/*/*"}, PartitionSpec: "year(ts)"}
	got := tally{}
	for i, o := range []pipeline.Options{
		{Now: time.Date(2023, 6, 1, 0, 0, 0, 0, time.UTC), Effort: lister.Options{MaxRequests: 1}},
		{Now: time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)},
	} {
		o.Since, got = "6h", tally{}
		scan, err := pipeline.New(server.Client(), d, o)
		check(t, err)
		if _, err = attempt(t.Context(), t, path, scan, checkpoint.Options{}, into(got)); (err == nil) != (i == 1) {
			t.Fatalf("attempt %d: %v", i, err)
		}
	}
	if keys := slices.Sorted(maps.Keys(got)); !slices.Equal(keys, []string{"year=2023/a", "year=2023/b", "year=2024/a"}) {
		t.Errorf("got %q", keys)
	}
}
