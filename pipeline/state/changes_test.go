package state_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/state"
)

// begin starts a round that the test drives itself.
func (j *job) begin() *state.Round {
	j.Helper()
	file, err := state.Open(j.path, j.state)
	j.check(err)
	j.Cleanup(file.Close)
	round, err := file.BeginContext(j.Context(), j.scan())
	j.check(err)
	return round
}

func (j *job) scan() *pipeline.Scan {
	scan, err := pipeline.New(j.Client(), j.dataset, j.options)
	j.check(err)
	return scan
}

func (j *job) drain(round *state.Round) (objects []pipeline.Object) {
	for o, err := range round.Objects(j.Context()) {
		j.check(err)
		objects = append(objects, o)
	}
	return objects
}

func (j *job) inS3() *job {
	j.AddBucket("jobs", nil)
	j.path = "s3://jobs/s"
	return j
}

// The consumer's view is a map. An object of size 0 fails the filter, and so leaves without a word.
func TestRetriesAndDeletionsAgreeWithAMap(t *testing.T) {
	for seed := range uint64(3) {
		rng, j := rand.New(rand.NewPCG(seed, 1)), newJob(t, fakes3.Options{PageSize: 7}).inS3()
		j.state.Deleted, j.state.AllowEmpty, j.options.Where = true, true, "_file.size > 0"
		held, loaded := map[string]int{}, map[string]int{}
		for range 10 {
			for range rng.IntN(20) {
				key := fmt.Sprint("d", rng.IntN(3), "/", rng.IntN(10))
				if size := rng.IntN(4) - 1; size < 0 {
					j.Delete("b", key)
					delete(held, key)
				} else {
					held[key] = size
					j.Put("b", fakes3.Object{Key: key, Size: int64(size), ETag: fmt.Sprint("e", size)})
				}
			}
			all := maps.Clone(loaded)
			maps.Copy(all, held)
			var want []string
			j.retry = nil
			for _, key := range slices.Sorted(maps.Keys(all)) {
				size, exists := held[key]
				change := key
				switch {
				case !exists:
					change = "-" + key
				case size == 0:
					delete(loaded, key)
					continue
				case size == loaded[key]:
					continue
				case loaded[key] > 0:
					change = "~" + key
				}
				if want = append(want, change); rng.IntN(4) == 0 {
					// It may have been loaded in part, so it comes again whatever becomes of it.
					if j.retry = append(j.retry, change); change != key {
						loaded[key] = map[bool]int{true: 9, false: -1}[exists]
					}
				} else if loaded[key] = size; !exists {
					delete(loaded, key)
				}
			}
			j.expect(want...)
			failed := slices.DeleteFunc(slices.Clone(j.retry), func(change string) bool { return change[0] == 'd' })
			if s := j.round.Report().Changes; s.Remembered != int64(len(loaded)-len(failed)) || s.Retried != int64(len(j.retry)) || s.Added+s.Overwritten+s.Deleted != int64(len(want)) {
				t.Fatalf("seed %d: %+v for %d changes, %d retried and %d loaded", seed, s, len(want), len(j.retry), len(loaded))
			}
		}
	}
}

func TestManyRetriesAndDeletions(t *testing.T) {
	j := newJob(t, fakes3.Options{}).inS3()
	j.AddBucket("b", fakes3.Flat("", 2500))
	round := j.begin()
	objects := j.drain(round)
	for _, o := range slices.Backward(slices.Concat(objects[1:], objects[1:50])) {
		round.Retry(o)
	}
	j.check(round.Commit())
	if got, err := j.run(); len(got) != 2499 || got[0] != objects[1].Key {
		t.Fatalf("%d came again, %v", len(got), err)
	}
	j.AddBucket("b", nil)
	j.state.Deleted, j.state.AllowEmpty = true, true
	gone := j.drain(j.begin())
	if last := gone[len(gone)-1]; len(gone) != 2500 || last.URI() != objects[2499].URI() || last.ETag != objects[2499].ETag {
		t.Errorf("%d deleted, the last %+v", len(gone), last)
	}
}

func TestARetryOutlastsTheLookback(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.lookBack(day)
	bad := dated(-20, "bad")
	j.retry = []string{bad}
	j.on(0, bad, dated(-20, "good"), dated(0, "a"))
	j.on(5, bad, dated(5, "a"))
	j.retry = []string{dated(6, "a")}
	j.on(9, bad, dated(6, "a"), dated(6, "b"))
	j.retry = nil
	j.on(12, dated(6, "a"), dated(12, "a"))
	if j.on(12); j.round.Report().Changes.Remembered != 1 || len(j.round.Report().Warnings) > 0 {
		t.Errorf("the window has not closed: %+v, %q", j.round.Report().Changes, j.round.Report().Warnings)
	}
}

func TestALoadersFileOfRetries(t *testing.T) {
	const odd = "a\nb \x01"
	for text, want := range map[string]string{
		"":                             "",
		"s3://b/a\ns3://b/c d":         "a,c d",
		"\ufeff\r\n  s3://b/a\r\n\r\n": "a",
		"\xff\xfes\x003\x00:\x00/\x00/\x00b\x00/\x00a\x00\r\x00\n\x00": "a",
		"s3://b/" + odd + "\x00s3://b/a\x00":                           "a," + odd,
		`"s3://b/a\nb \x01"`:                                           odd,
		`"s3:\/\/b\/a\nb \u0001"`:                                      odd,
		`{"uri":"s3://b/c d","size":1}` + "\n":                         "c d",
		"s3://b/a\nc d":                                                `line 2: "c d" is not`,
		"s3://b/":                                                      "line 1",
		"s3://b/z":                                                     "not in this run's list",
		strings.Repeat("x", 2<<20):                                     "line 1",
	} {
		j := newJob(t, fakes3.Options{}).inS3()
		j.put(time.Time{}, "a", odd, "c d")
		commitErr := j.into(output.Target{Load: func(_ context.Context, _ *os.File, retry string) error {
			return os.WriteFile(retry, []byte(text), 0o600)
		}})
		again, err := j.run()
		j.check(err)
		if failed, ok := errors.AsType[*pipeline.FailedError](commitErr); ok && failed.Count == int64(len(again)) {
			commitErr = nil
		}
		if commitErr != nil && (want == "" || !strings.Contains(commitErr.Error(), want) || len(again) != 3) ||
			commitErr == nil && strings.Join(again, ",") != want {
			t.Errorf("%.40q: %v, and then %q", text, commitErr, again)
		}
	}
}

func TestWhatMerelyLeftIsNotDeleted(t *testing.T) {
	old, recent := dated(0, "a"), dated(5, "a")
	for name, leave := range map[string]func(*job){
		"the lookback": func(j *job) { j.state.Lookback = day },
		"a window":     func(j *job) { j.options.Since, j.state.Adopt = "2d", true },
		"a filter":     func(j *job) { j.dataset.Where, j.state.Adopt = "day > 16", true },
		"an exclusion": func(j *job) { j.dataset.Exclusions, j.state.Adopt = []string{"**/day=15/*"}, true },
		"the pattern":  func(j *job) { j.dataset.Resources, j.state.Adopt = []string{"s3://b/*/*/day=2*/*"}, true },
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, fakes3.Options{})
			j.lookBack(0)
			j.on(5, old, recent, dated(5, "b"), dated(5, "c"), dated(5, "d"))
			leave(j)
			j.state.Deleted, j.options.Strict = true, true
			j.Delete("b", recent)
			j.expect("-" + recent)
			j.state.Adopt = false
			j.expect()
		})
	}
}

func TestAnIncompleteScanDeletesNothing(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.dataset.Resources, j.state.Deleted, j.options.Effort.KeepGoing = []string{"s3://b/{x,y}/*"}, true, true
	j.put(time.Time{}, "x/1", "y/1")
	j.expect("x/1", "y/1")
	j.Delete("b", "x/1")
	j.put(time.Time{}, "x/2")
	j.SetFaults(fakes3.Faults{Allow: []string{"x/"}})
	if got, err := j.run(); !errors.Is(err, lister.ErrDenied) || !slices.Equal(got, []string{"x/2"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDoubtfulRounds(t *testing.T) {
	for _, c := range []struct {
		gone           int
		resource       string
		options        state.Options
		given          int
		warning, error string
	}{
		{2, "s3://b/**", state.Options{Deleted: true}, 2, "", ""},
		{3, "s3://b/**", state.Options{Deleted: true}, 0, "", "deleted 3 of the 4"},
		{3, "s3://b/**", state.Options{Deleted: true, AllowEmpty: true}, 3, "", ""},
		{3, "s3://b/**", state.Options{}, 0, "forget 3 of the 4", ""},
		{4, "s3://b/**", state.Options{}, 0, "", "matched no files"},
		{4, "s3://b/**", state.Options{Deleted: true, AllowEmpty: true}, 4, "", ""},
		{0, "s3://b/a*", state.Options{Deleted: true, Adopt: true}, 0, "forget 3 of the 4", ""},
	} {
		j, keys := newJob(t, fakes3.Options{}), []string{"a", "b", "c", "d"}
		j.put(time.Time{}, keys...)
		j.expect(keys...)
		j.Delete("b", keys[:c.gone]...)
		j.dataset.Resources, j.state = []string{c.resource}, c.options
		before := j.stored()
		if j.options.Strict = true; c.warning != "" {
			if got, err := j.run(); !errors.As(err, new(*pipeline.StrictError)) || got != nil {
				t.Errorf("%+v, strict: got %q, %v", c, got, err)
			}
		}
		j.options.Strict = false
		got, err := j.run()
		warnings := strings.Join(j.round.Report().Warnings, "")
		if len(got) != c.given || (err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(err), c.error) ||
			(warnings == "") != (c.warning == "") || !strings.Contains(warnings, c.warning) || bytes.Equal(before, j.stored()) != (err != nil) {
			t.Errorf("%+v: got %q, %v, %q", c, got, err, warnings)
		}
	}
}

func TestALoopThatIsLeftCannotCommit(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.put(time.Time{}, "a", "b")
	round := j.begin()
	for _, err := range round.Objects(t.Context()) {
		j.check(err)
		break
	}
	if round.Commit() == nil {
		t.Error("b is lost")
	}
}
