package job_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// TestModel draws an origin, steps and a sink, and runs that job day after day, on a simulated
// clock, over a bucket that changes. Attempts fail and are killed, and whatever they give is compared
// with a plain map. SOAK is the number of jobs, and SEED the first one's seed:
//
//	SEED=1234 SOAK=1 go test -run TestModel ./pipeline/job
func TestModel(t *testing.T) { soak(t, 200, runJob) }

func runJob(t *testing.T, r *rand.Rand) {
	c := draw(r)
	t.Logf("%+v", c)
	newWorld(t, r, c).simulate()
}

func soak(t *testing.T, usual uint64, run func(*testing.T, *rand.Rand)) {
	first, _ := strconv.ParseUint(os.Getenv("SEED"), 10, 64)
	jobs, _ := strconv.ParseUint(os.Getenv("SOAK"), 10, 64)
	simulate(t, first, cmp.Or(jobs, usual), run)
}

// These few are for the race detector, which would make the rest too slow.
func TestSomeJobsForRaces(t *testing.T) {
	simulate(t, 1<<32, 16, runJob)
	simulate(t, 1<<32, 4, runHistory)
}

func simulate(t *testing.T, first, jobs uint64, run func(*testing.T, *rand.Rand)) {
	for i := range jobs {
		t.Run(fmt.Sprint("SEED=", first+i), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { run(t, rand.New(rand.NewPCG(first+i, 0))) })
		})
	}
}

func (w *world) simulate() {
	known, failed := memory{}, map[string]bool{}
	for today := range 7 {
		if w.nextDay(today); w.senseless() {
			w.expectRefusal()
			return
		}
		var earlier []item // what this day's attempts have given, if the next need not
		for _, trouble := range append(make([]string, w.r.IntN(3)), "none") {
			a := &attempt{world: w, trouble: cmp.Or(trouble, oneOf(w.r, killed, killed, killedLate, outOfFunds, denied, consumer)), retried: map[string]bool{}}
			time.Sleep(time.Minute)
			due, next := w.due(known)
			before := w.read(w.path("state"))
			err := a.run()
			w.Logf("%s, %s: %d due, %d given, %v", time.Now().Format(time.DateTime), a.trouble, len(due), len(a.items()), err)
			if err != nil && (trouble == "none" || errors.Is(err, pipeline.ErrInvalid) && !errors.Is(err, errKilled)) {
				w.Fatal(err)
			}
			committed := err == nil || a.Batch == 0 && !bytes.Equal(before, w.read(w.path("state")))
			if got := a.items(); a.Limit > 0 && a.State != "" { // what has failed may have to let others go first
				due = slices.DeleteFunc(due, func(it item) bool {
					return failed[it.URI] && !slices.ContainsFunc(got, func(g item) bool { return g.URI == it.URI })
				})
			}
			maps.Copy(failed, a.retried)
			given := a.judge(due, earlier, committed)
			if a.Batch > 0 && !committed {
				given = a.committedBatches(given)
			}
			if committed || len(given) > 0 && a.Batch > 0 {
				known = a.settle(next, given)
			}
			if left, _ := filepath.Glob(filepath.Join(w.dir, "checkpoint*")); err == nil && len(left) > 0 {
				w.Fatalf("a job that has succeeded leaves %q", left)
			}
			if committed {
				break
			} else if w.resumes() {
				earlier = append(earlier, a.items()...)
			}
		}
	}
}

// settle returns what a state holds when it has committed some of what was due.
func (a *attempt) settle(next memory, given []item) memory {
	next = maps.Clone(next)
	for _, it := range given {
		if !a.retried[it.URI] {
			next.take(a.recipe, it)
		}
	}
	return next
}

// committedBatches returns those of the due objects that an attempt which has failed has committed: all that
// it has loaded, or all but the last batch.
func (a *attempt) committedBatches(due []item) []item {
	n := len(a.items())
	if n > 0 && bytes.Equal(a.recorded, a.record()) {
		n -= len(a.batches[len(a.batches)-1])
	}
	return due[:n]
}

func (w *world) expectRefusal() {
	err := (&attempt{world: w}).run()
	if files, _ := os.ReadDir(w.dir); !errors.Is(err, pipeline.ErrInvalid) || len(files)+w.server.Counts().Requests+w.other.Counts().Requests > 0 {
		w.Fatalf("got %v, the files %v and %+v", err, files, w.server.Counts())
	}
}

// due returns what a job is to give now, in order and before any limit, and what its state would hold
// if it gave none of it.
func (w *world) due(known memory) (due []item, next memory) {
	due, outside := w.listed.list(w.recipe, time.Now())
	next = memory{}
	switch {
	case w.State != "":
		due, next = known.changes(w.recipe, due, outside)
	case w.Ready:
		due = slices.DeleteFunc(due, func(it item) bool { return it.waits })
	case w.Sink == differences:
		copied, _ := w.copied.list(w.recipe, time.Now())
		due = slices.DeleteFunc(due, func(it item) bool { return slices.Contains(copied, it) })
	}
	w.arrange(due)
	return due, next
}

// judge fails unless all that the attempt gave is due and, if it has committed, all that is due has been
// given. It returns that, if it is known which objects they are.
func (a *attempt) judge(due, earlier []item, committed bool) (given []item) {
	a.Helper()
	want := slices.Clone(due)
	for i := range want {
		if a.Brief {
			want[i] = item{URI: want[i].URI}
		}
	}
	n := len(due)
	if a.Limit > 0 {
		n = min(n, int(a.Limit))
	}
	got := a.items()
	switch {
	case a.Sink == sums:
		sum := du.Usage{Objects: int64(len(due))}
		for _, it := range due {
			sum.Bytes += it.Size
		}
		if a.total == nil && committed || a.total != nil && *a.total != sum {
			a.Fatalf("the sum is %+v, want %+v", a.total, sum)
		}
	case !committed && a.stale:
	case !committed && a.Batch > 0:
		if len(got) > n || !slices.Equal(got, want[:len(got)]) {
			a.Fatalf("got  %v\nwant the first of %v", got, want[:n])
		}
	case a.ordered() && (committed || len(got) > 0 && a.Sink != stream && a.Sink != differences):
		if !slices.Equal(got, want[:n]) {
			a.Fatalf("got  %v\nwant %v", got, want[:n])
		}
	default:
		seen := map[item]bool{}
		for _, it := range got {
			if seen[it] || !slices.Contains(want, it) {
				a.Fatalf("%v is given twice, or is not among %v", it, want)
			}
			seen[it] = true
		}
		for _, it := range earlier {
			seen[it] = true
		}
		// A stream cannot be taken back, so after a kill it may run over its limit.
		if whole := committed || len(got) > 0 && a.Sink != stream && a.Sink != differences; whole && (len(seen) < n || len(got) > n) {
			a.Fatalf("got %d after %d, want %d of %v", len(got), len(earlier), n, want)
		}
	}
	return due[:n]
}
