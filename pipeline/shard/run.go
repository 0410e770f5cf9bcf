package shard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/output"
)

// handBackWays is how many tasks are made of what an attempt leaves. One that is still too large
// is divided again.
const handBackWays = 4

// RunOptions say how hard one process works on a task.
type RunOptions struct {
	// Effort is this process's own. A plan's Listing holds unless this one is other than Auto.
	Effort lister.Options
	// Budget, if above zero, is the time after which the attempt keeps what it has listed and
	// hands back the rest. It runs over until it has listed something, and while it is in a
	// folder that can be listed only from its start.
	Budget time.Duration
	// Started, if not nil, is given the scan before its first request, to read its Report.
	Started func(*pipeline.Scan)
}

// A Result is what the attempt that counts made of a task.
type Result struct {
	Objects  int64 `json:"objects"`
	Requests int64 `json:"requests"`
	// Rest holds the tasks that were handed back. The job is not complete until they have been run.
	Rest []Task `json:"rest,omitempty"`
	// Earlier says that another attempt had finished first, and this is its result.
	Earlier bool `json:"earlier,omitempty"`
}

// Run lists a task into a part. A task that is done already is not listed again, unless its part
// has been lost. Of attempts at the same time, the first to finish counts.
func (j *Job) Run(ctx context.Context, t Task, o RunOptions) (Result, error) {
	defer j.store.files.Hold()()
	shares, err := j.shares(ctx, t)
	if err != nil || len(shares) == 0 {
		return Result{}, err
	}
	earlier, err := j.receipt(ctx, t, rangesOf(shares))
	if err == nil {
		return earlier.result(true), nil
	} else if !errors.Is(err, errNotDone) && !errors.Is(err, errSpoilt) {
		return Result{}, err
	}

	a := &attempt{Job: j, name: string(Shard(t.Shard())) + "-" + newID(), shares: shares}
	a.receipt = receipt{header: j.plan.header, Task: t, Started: time.Now().UTC()}
	if err := a.list(ctx, o); err != nil {
		return Result{}, err
	}
	if err := a.handBack(ctx); err != nil {
		return Result{}, err
	}
	err = save(ctx, j.store, t.receiptFile(), &summed[receipt]{&a.receipt}, blob.Absent)
	if errors.Is(err, fs.ErrExist) {
		if earlier, err = j.receipt(ctx, t, rangesOf(shares)); err == nil {
			// It is this attempt's own if the write was tried twice.
			return earlier.result(!earlier.Started.Equal(a.receipt.Started)), nil
		} else if errors.Is(err, errSpoilt) {
			err = save(ctx, j.store, t.receiptFile(), &summed[receipt]{&a.receipt}, blob.Condition{})
		}
	}
	if err != nil {
		return Result{}, err
	}
	return a.receipt.result(false), nil
}

func (r *receipt) result(earlier bool) Result {
	result := Result{Requests: r.Requests, Earlier: earlier}
	if r.Part != nil {
		result.Objects = r.Part.Objects
	}
	for _, h := range r.Rest {
		result.Rest = append(result.Rest, h.Task)
	}
	return result
}

// An attempt writes only under its own name, until it offers its receipt.
type attempt struct {
	*Job
	name    string
	shares  []share
	receipt receipt

	scan *flow.Scan
	left []lister.Work // by share, if it stopped for its budget
}

// list writes the part, and fills in the receipt for it.
func (a *attempt) list(ctx context.Context, o RunOptions) (err error) {
	if a.scan, err = flow.New(a.plan.Dataset, a.plan.Options.Options, flow.Settings{Client: a.place.Client, Effort: a.effort(o.Effort)}); err != nil {
		return err
	}
	part := &Part{Name: "parts/" + a.name + a.format.extension}
	sum := &checksum{Hash: sha256.New()}
	if err := a.store.place.MakeFolder(a.store.path("parts")); err != nil {
		return err
	}
	dst, err := output.Create(ctx, a.store.path(part.Name), output.CreateOptions{Client: a.place.files(), Effort: a.place.Effort, Copy: sum})
	if err != nil {
		return err
	}
	defer dst.Abort()
	if o.Started != nil {
		o.Started((*pipeline.Scan)(a.scan))
	}

	encoder := a.format.NewEncoder(dst, a.question.Schema())
	if err := a.each(ctx, o.Budget, encoder.Encode); err != nil {
		return err
	}
	stats := a.scan.Latest().Report()
	covered := a.scan.Latest().Coverage()
	a.receipt.NoneHidden, a.receipt.NoMarkers = len(covered.Exclusions) == 0, !covered.NoMarkers
	covered.Only = "one part of a job, whose folder --from takes"
	record.Label(encoder, covered)
	if a.receipt.Requests = stats.Requests; stats.Objects == 0 {
		return nil
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	if err := dst.Commit(); err != nil {
		return err
	}
	part.Size, part.SHA256 = sum.size, hex.EncodeToString(sum.Sum(nil))
	part.Objects, part.Bytes, part.Digest = stats.Objects, stats.Bytes, Digest(stats.Digest)
	a.receipt.Part = part
	return nil
}

// effort returns a process's own, with what the plan and the place say.
func (j *Job) effort(own lister.Options) lister.Options {
	planned := j.plan.Options.Effort
	if cmp.Or(own.Listing, lister.Auto) == lister.Auto {
		own.Listing = planned.Listing
	}
	own.RequestPayer = own.RequestPayer || j.place.Effort.RequestPayer || planned.RequestPayer
	if own.Drivers == nil {
		own.Drivers = j.place.Effort.Drivers
	}
	own.URLEncodedKeys = own.URLEncodedKeys || planned.URLEncodedKeys
	return own
}

// each lists the shares, until they end or the budget does.
func (a *attempt) each(ctx context.Context, budget time.Duration, consume func([]pipeline.Object) error) error {
	demand, method := record.Demand{Part: true}, a.scan.Settings().Effort.Listing
	if budget > 0 {
		demand.PositionEvery = min(max(budget/8, time.Millisecond), time.Second)
	}
	for _, s := range a.shares {
		demand.Shares = append(demand.Shares, record.Share{Job: a.plan.Ranges[s.Range].Job, Work: s.Work})
		byTokens := method == lister.Folders || method == lister.Serial || s.Work.Fallback != ""
		a.receipt.Ranges = append(a.receipt.Ranges, listed{Range: s.Range, Edges: lister.Edges{Fallback: byTokens}})
	}
	pass, err := a.scan.Open(ctx, record.Terms{Asks: demand})
	if err != nil {
		return err
	}
	defer pass.Close()
	deadline := time.Now().Add(budget)
	err = pass.Each(ctx, func(b record.Batch) error {
		if b.Edges != nil {
			a.finished(b.Share, *b.Edges)
		}
		if err := consume(b.Objects); err != nil || b.Position == nil || time.Now().Before(deadline) || !a.canStopAt(*b.Position) {
			return err
		}
		a.left = b.Position.Work
		return flow.Enough
	})
	if errors.Is(err, flow.Enough) {
		return nil
	}
	return err
}

// canStopAt reports whether the part so far and the position's work are the task, exactly once.
func (a *attempt) canStopAt(p lister.Position) bool {
	for i, work := range p.Work {
		if len(work.Units) > 0 && work.Fallback != a.shares[i].Work.Fallback {
			return false // its Edges may have something to say about its neighbours
		}
	}
	// Without headway, a task that always fails late would be handed back for ever.
	return len(p.Redo) == 0 && a.scan.Latest().Report().Judged() > 0
}

// finished records the end of a share, with the edges that are also its range's.
func (a *attempt) finished(i int, edges lister.Edges) {
	whole, own := a.plan.Ranges[a.shares[i].Range].unit(), a.shares[i].Work.Units[0]
	if own.Prefix != whole.Prefix || own.After != whole.After {
		edges.First = ""
	}
	if own.Prefix != whole.Prefix || own.Until != whole.Until {
		edges.Beyond = nil
	}
	a.receipt.Ranges[i].Finished, a.receipt.Ranges[i].Edges = true, edges
}

// handBack stores what is left as new tasks.
func (a *attempt) handBack(ctx context.Context) error {
	var tasks [handBackWays][]share
	dealt := 0
	for i, work := range a.left {
		divided := work.Divide(handBackWays)
		a.receipt.Ranges[i].Finished = len(divided) == 0
		for _, w := range divided {
			tasks[dealt%handBackWays] = append(tasks[dealt%handBackWays], share{a.shares[i].Range, w})
			dealt++
		}
	}
	for i, shares := range tasks[:min(dealt, handBackWays)] {
		t := Task(fmt.Sprint(a.name, "-", i))
		if err := save(ctx, a.store, t.file(), &summed[storedTask]{&storedTask{a.plan.header, shares}}, blob.Condition{}); err != nil {
			return err
		}
		a.receipt.Rest = append(a.receipt.Rest, handed{t, rangesOf(shares)})
	}
	return nil
}

type checksum struct {
	hash.Hash
	size int64
}

func (c *checksum) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	return c.Hash.Write(p)
}
