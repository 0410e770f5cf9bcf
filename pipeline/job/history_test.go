package job_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/state"
)

// TestModelOfHistories runs an ingestion job through weeks of outages, clock steps, empty and denied listings,
// an edited question, and loaders that fail or stop. Every object that stays must be loaded as it is in the
// end, none that is there may be called deleted, and without trouble none may come twice.
func TestModelOfHistories(t *testing.T) {
	soak(t, 150, runHistory)
	for _, seed := range []uint64{3127, 3598, 4744, 5442, 5797, 6086, 7766, 8652} { // each has found a loss before a first commit
		simulate(t, seed, 1, runHistory)
	}
}

// A history is such a job, its bucket, and what its consumer has.
type history struct {
	*testing.T
	r             *rand.Rand
	server, empty *fakes3.Server
	job           job.Job
	dataset       pipeline.Dataset
	options       pipeline.Options
	troubled      bool

	mu           sync.Mutex
	live, loaded map[string]int64 // sizes
	begun        time.Time        // by the clock of the first run that gave anything
	writes       int64
}

// No file comes later than this after its folder's day has begun.
const window = 3 * day

func runHistory(t *testing.T, r *rand.Rand) {
	h := &history{
		T: t, r: r, server: fakes3.New(fakes3.Options{PageSize: oneOf(r, 3, 1000)}), empty: fakes3.New(fakes3.Options{}),
		live: map[string]int64{}, loaded: map[string]int64{}, troubled: r.IntN(8) > 0,
		dataset: pipeline.Dataset{Resources: []string{oneOf(r, "s3://b/t/p=1/**", "s3://b/t/**")}, PartitionSpec: oneOf(r, "", "dt=day(ts)")},
		options: pipeline.Options{Limit: oneOf[int64](r, 0, 0, 0, 5)},
		job: job.Job{
			State: oneOf(r, filepath.Join(t.TempDir(), "state"), "s3://jobs/state"), Batch: oneOf(r, 0, 0, 3), Ready: oneOf(r, "", "", "_SUCCESS"),
			StateOptions: state.Options{Deleted: r.IntN(2) == 0},
		},
	}
	h.server.AddBucket("jobs", nil)
	h.server.AddBucket("b", nil)
	h.empty.AddBucket("b", nil)
	switch r.IntN(5) {
	case 0:
		h.options.Since = "3d"
	case 1:
		h.options.Since, h.options.Until = "3d", "2d"
	case 2:
		h.dataset.PartitionSpec, h.options.Where = "dt=day(ts)", oneOf(r, "ts >= NOW() - 3 days", "_file.modified >= NOW() - 3 days")
	case 3:
		h.job.StateOptions.Lookback, h.options.Until = window, oneOf(r, "", "", "4d")
	}
	t.Log(h.dataset.Resources, h.dataset.PartitionSpec, h.options.Since, h.options.Until, h.options.Where, h.options.Limit, h.job)
	for today := range 24 {
		time.Sleep(day)
		h.change()
		if today == 14 && h.dataset.Resources[0] != "s3://b/t/**" {
			h.dataset.Resources, h.job.StateOptions.Adopt = []string{"s3://b/t/**"}, true
		}
		if outage := h.troubled && (r.IntN(4) == 0 || 16 < today && today < 22); today >= 5 && !outage {
			h.run(map[bool]string{true: oneOf(r, "", "", "ahead", "behind", "empty", denied, consumer, killed)}[h.troubled])
		}
	}
	for key := range h.live { // the markers that are still missing come very late
		h.server.Put("b", fakes3.Object{Key: key[:strings.LastIndex(key, "/")] + "/_SUCCESS"})
	}
	time.Sleep(5 * day)
	for h.run("") > 0 {
		time.Sleep(time.Minute)
	}
	for key, size := range h.live {
		folder, _ := time.Parse("dt=2006-01-02", strings.Split(key, "/")[2])
		if old := h.options.Since+h.options.Where != "" && folder.Before(h.begun.Add(-window)); h.loaded[key] != size && !old {
			t.Errorf("%s has the size %d, and was loaded with %d", key, size, h.loaded[key])
		}
	}
}

func (h *history) change() {
	for range oneOf(h.r, 0, 2, 6) {
		folder := fmt.Sprint("t/p=", h.r.IntN(2), time.Now().Add(-oneOf(h.r, 0, 0, day, 2*day)).UTC().Format("/dt=2006-01-02/"))
		key := folder + oneOf(h.r, "a", "b", "c")
		if h.writes++; h.live[key] != 0 && h.r.IntN(2) == 0 {
			delete(h.live, key)
			h.server.Delete("b", key)
			continue
		}
		h.live[key] = h.writes
		if h.server.Put("b", fakes3.Object{Key: key, Size: h.writes}); h.r.IntN(2) == 0 {
			h.server.Put("b", fakes3.Object{Key: folder + "_SUCCESS"})
		}
	}
	time.Sleep(time.Minute)
}

// run returns how many objects were given.
func (h *history) run(trouble string) (given int) {
	ctx, cancel := context.WithCancel(h.Context())
	defer cancel()
	j, o, client := h.job, h.options, h.server.Client()
	o.Now, o.Files = time.Now(), client
	h.server.SetFaults(fakes3.Faults{})
	switch step := oneOf(h.r, time.Hour, 2*day, 9*day); trouble {
	case "ahead":
		o.Now = o.Now.Add(step)
	case "behind":
		o.Now = o.Now.Add(-step)
	case "empty":
		client, j.StateOptions.AllowEmpty = h.empty.Client(), !j.StateOptions.Deleted && !h.begun.IsZero() && h.r.IntN(2) == 0
	case denied:
		h.server.SetFaults(fakes3.Faults{Deny: []string{"t/"}})
	}
	failing := map[bool]int64{true: oneOf[int64](h.r, 1, 3)}[trouble == consumer]
	stopAt := map[bool]int{true: 1 + h.r.IntN(5)}[trouble == killed]
	j.Sink = job.Workers(2, func(_ context.Context, object pipeline.Object) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		if given++; h.begun.IsZero() {
			h.begun = o.Now
		}
		switch {
		case object.Change == pipeline.Deleted && h.live[object.Key] != 0:
			h.Errorf("%s is there, and is called deleted", object.Key)
		case given == stopAt:
			cancel()
		case failing > 0 && object.Size%failing == 0:
			return errConsumer
		case !h.troubled && object.Size > 0 && h.loaded[object.Key] == object.Size:
			h.Errorf("%s comes twice", object.Key)
		default:
			h.loaded[object.Key] = object.Size
		}
		return nil
	})
	var err error
	if j.Scan, err = pipeline.New(client, h.dataset, o); err == nil {
		err = j.Run(ctx)
	}
	if errors.As(err, new(*pipeline.DoubtError)) && trouble != "empty" { // a person finds that they have gone
		j.StateOptions.AllowEmpty = true
		err = j.Run(ctx)
	}
	h.Logf("%s %s: %d given, %v", o.Now.Format(time.DateTime), trouble, given, err)
	if trouble == "" && err != nil && !errors.Is(err, pipeline.ErrEmpty) {
		h.Fatal(err)
	}
	return given
}
