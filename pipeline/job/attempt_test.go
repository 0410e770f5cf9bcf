package job_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/diff"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/shard"
	"github.com/s3scan/s3scan/pipeline/state"
)

// The ways in which an attempt is made to fail.
const (
	killed     = "killed"
	killedLate = "killed when its state has been stored"
	outOfFunds = "out of requests"
	denied     = "denied a folder"
	consumer   = "failed by its consumer"
)

var errConsumer, errKilled = errors.New("the consumer has failed"), errors.New("killed")

// An attempt is one process that runs the job.
type attempt struct {
	*world
	trouble string

	text     []byte          // what the consumer has been given
	batches  [][]item        // that it has loaded
	recorded []byte          // the state and its progress, when the last of them had been
	stale    bool            // it may be a file of an earlier attempt
	retried  map[string]bool // and wants again
	total    *du.Usage       // what it has been given in place of a list
}

// Write is a slow consumer of a stream.
func (a *attempt) Write(p []byte) (int, error) {
	time.Sleep(latency)
	if a.dead.Load() || a.trouble == consumer && a.r.IntN(3) == 0 {
		return 0, errConsumer
	}
	a.text = append(a.text, p...)
	return len(p), nil
}

func (a *attempt) load(_ context.Context, list *os.File, retry string) error {
	text, err := io.ReadAll(list)
	if time.Sleep(3 * latency); err != nil || a.dead.Load() || a.trouble == consumer && (a.Batch == 0 || a.r.IntN(3) == 0) {
		return errors.Join(err, errConsumer)
	}
	if a.Sink == fileAndLoad && !bytes.Equal(text, a.read(a.path("list"))) {
		a.Error("the loader is given another list than the file holds")
	}
	before := len(a.items())
	a.text = append(a.text, text...)
	batch := a.items()[before:]
	if a.batches = append(a.batches, batch); a.Batch > 0 && len(batch) > a.Batch && !a.Versions {
		a.Errorf("a batch of %d", len(batch))
	}
	a.recorded = a.record()
	var again []byte
	for i, it := range batch {
		if a.r.IntN(8) == 0 {
			a.retried[it.URI], again = true, append(again, bytes.SplitAfter(text, []byte("\n"))[i]...)
		}
	}
	return os.WriteFile(retry, again, 0o600)
}

func (a *attempt) record() []byte {
	return slices.Concat(a.read(a.path("state")), a.read(a.path("state.progress")))
}

func (a *attempt) items() (items []item) {
	for line := range bytes.Lines(a.text) {
		it := item{URI: strings.TrimSuffix(string(line), "\n")}
		if !a.Brief {
			a.check(json.Unmarshal(line, &it))
		}
		items = append(items, it)
	}
	return items
}

// run makes the attempt, and returns when nothing of it is left running.
func (a *attempt) run() error {
	faults := oneOf(a.r, fakes3.Faults{}, fakes3.Faults{SlowDown: 0.1, Reset: 0.05}, fakes3.Faults{Short: 0.3, Empty: 0.1, Slow: 0.1})
	if faults.Seed = a.r.Uint64(); a.trouble == denied {
		faults.Deny = []string{time.Now().UTC().Format("t/dt=2006-01-02/"), oneOf(a.r, "t/", "u/")}
	}
	a.server.SetFaults(faults)
	lifetime := time.Duration(a.r.Int64N(int64(oneOf(a.r, 5, 15, 40) * int(latency))))
	ctx, cancel := context.WithCancel(a.Context())
	defer cancel()
	done, listed := make(chan error), a.read(a.path("list"))
	go func() { done <- a.main(ctx) }()
	var err error
	select {
	case err = <-done:
	case <-map[string]<-chan time.Time{killed: time.After(lifetime), killedLate: a.stored}[a.trouble]:
		synctest.Wait()
		restore := a.kill()
		cancel()
		err = errors.Join(<-done, errKilled)
		time.Sleep(time.Minute) // for what it had sent
		restore()
	}
	if a.Sink == file || a.Sink == object {
		a.text = a.read(a.path("list"))
		a.stale = err != nil && bytes.Equal(a.text, listed)
		if a.State != "" { // as whoever loads it does
			a.remove(a.path("list"))
		}
	}
	if failed, ok := errors.AsType[*pipeline.FailedError](err); ok && failed.Count == int64(len(a.retried)) && !errors.Is(err, errKilled) {
		return nil
	} else if err == nil && len(a.retried) > 0 {
		a.Errorf("%d objects have failed, and there is no error", len(a.retried))
	}
	return err
}

func (a *attempt) main(ctx context.Context) error {
	client := a.client(a.server)
	d, o := a.question()
	o.Drivers = a.drivers()
	if a.trouble == outOfFunds && a.Sink != shards { // whose plan would keep the limit
		o.Effort.MaxRequests, o.Effort.KeepGoing = oneOf[int64](a.r, 2, 6, 12), a.r.IntN(2) == 0
	}
	if a.State == elsewhere {
		o.Files = a.client(a.other)
	}
	var from pipeline.Listing
	if a.Origin != store {
		listing, err := saved.Open(ctx, a.listing, saved.Options{})
		if err != nil {
			return err
		}
		defer listing.Close()
		from = listing
	}
	checkpoint := map[bool]string{true: filepath.Join(a.dir, "checkpoint")}[a.Checkpoint]
	if a.Sink == differences {
		c, err := diff.New(diff.Side{Client: client, Resource: d.Resources[0], From: from}, diff.Side{Client: client, Resource: "s3://copy/t/**"},
			diff.Options{Dataset: d, Scan: o, SizeOnly: true, Only: []diff.Change{diff.Missing, diff.Different}})
		if err != nil {
			return err
		}
		return a.withHints(c.Job(diff.Delivery{Target: output.Target{Stream: a}, List: a.format(), Checkpoint: checkpoint})).Run(ctx)
	}
	o.From = from
	scan, err := pipeline.New(client, d, o)
	if err != nil {
		return err
	} else if a.Sink == shards {
		return a.runShards(ctx, scan)
	}
	j := job.Job{Scan: scan, Checkpoint: checkpoint, Sort: a.sort(), Sink: a.sink(), Batch: a.Batch}
	if a.Ready {
		j.Ready = "_SUCCESS"
	}
	if a.State != "" {
		j.State, j.StateOptions = a.path("state"), state.Options{Deleted: a.Deleted, AllowEmpty: true, AtMostOnce: a.Sink == stream || a.Sink == sums}
	}
	if a.Lookback {
		j.StateOptions.Lookback = 2 * day
	}
	return a.withHints(j).Run(ctx)
}

func (a *attempt) withHints(j job.Job) job.Job {
	if a.Hints {
		j.Hints = a.path("hints")
	}
	return j
}

func (a *attempt) sink() pipeline.Sink {
	switch a.Sink {
	case sums:
		return output.Target{Stream: io.Discard}.Sink(du.Result(du.Options{}, func(_ io.Writer, r *du.Report) error {
			if r.Complete && !a.dead.Load() {
				a.total = &r.Total.Usage
			}
			return nil
		}))
	case stream:
		return output.Target{Stream: a}.List(a.format())
	case loader:
		return output.Target{Load: a.load}.List(a.format())
	case fileAndLoad:
		return output.Target{Path: a.path("list"), Load: a.load}.List(a.format())
	}
	return output.Target{Path: a.path("list")}.List(a.format())
}

// runShards takes up the day's plan, if an earlier attempt has made one.
func (a *attempt) runShards(ctx context.Context, scan *pipeline.Scan) error {
	place := shard.Place{Path: a.top() + "results/" + time.Now().Format(time.DateOnly), Client: a.client(a.server), Effort: lister.Options{Drivers: a.drivers()}}
	plan, err := shard.Open(ctx, place)
	if err != nil {
		plan, err = shard.Plan(ctx, place, scan, shard.PlanOptions{Shards: 3, Format: map[bool]string{false: "jsonl", true: "uri"}[a.Brief]})
	}
	for i := 0; err == nil && i < plan.Shards(); i++ {
		_, err = plan.Run(ctx, shard.Shard(i), shard.RunOptions{})
	}
	if err != nil {
		return err
	}
	index, err := plan.Commit(ctx, shard.CommitOptions{})
	if err != nil {
		return err
	}
	for _, part := range index.Parts {
		a.text = append(a.text, a.read(plan.Path(part))...)
	}
	return nil
}
