package shard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A Task names some work of a job: a shard, or a part of what an attempt at one handed back.
// It is short, and holds no keys.
type Task string

// A task is named for its shard and, if it was handed back, for the attempt that did so. So the
// tasks of an attempt that does not count can never pass for those of one that does.
var taskName = regexp.MustCompile(`^([0-9]{5})(-[a-z0-9]+-[0-9]+)?$`)

// Shard returns the task of listing shard i.
func Shard(i int) Task { return Task(fmt.Sprintf("%05d", i)) }

// Shard returns the shard that the task is, or is a part of. It is -1 if t is no task.
func (t Task) Shard() int {
	m := taskName.FindStringSubmatch(string(t))
	if m == nil {
		return -1
	}
	i, _ := strconv.Atoi(m[1]) // five digits
	return i
}

func (t Task) file() string        { return "tasks/" + string(t) + ".json" }
func (t Task) receiptFile() string { return "receipts/" + string(t) + ".json" }

// A share is some or all of the work of one range. A task has at most one share of each.
type share struct {
	Range int         `json:"range"`
	Work  lister.Work `json:"work"`
}

// A storedTask is the work of a task that was handed back.
type storedTask struct {
	header
	Shares []share `json:"shares"`
}

// A receipt is the record of the attempt at a task that counts. It is written last.
type receipt struct {
	header
	Task Task `json:"task"`
	// Part is nil if nothing was selected.
	Part     *Part     `json:"part,omitempty"`
	Requests int64     `json:"requests"`
	Started  time.Time `json:"started"`
	// NoneHidden and NoMarkers say that the exclusions dropped nothing, and that it met no folder marker.
	NoneHidden bool     `json:"none_hidden,omitempty"`
	NoMarkers  bool     `json:"no_markers,omitempty"`
	Ranges     []listed `json:"ranges"`
	Rest       []handed `json:"rest,omitempty"`
}

// listed is what became of one share.
type listed struct {
	Range    int  `json:"range"`
	Finished bool `json:"finished"`
	// Edges has a First or a Beyond only where the share ends with the range.
	lister.Edges
}

// handed is a task that takes over unfinished ranges.
type handed struct {
	Task   Task  `json:"task"`
	Ranges []int `json:"ranges"`
}

func rangesOf(shares []share) []int {
	ranges := make([]int, len(shares))
	for i, s := range shares {
		ranges[i] = s.Range
	}
	return ranges
}

// shares returns the work of a task.
func (j *Job) shares(ctx context.Context, t Task) ([]share, error) {
	shard := t.Shard()
	if shard < 0 || shard >= j.plan.Shards {
		return nil, refusal.Errorf("the job has no task %q: its shards are 0 to %d", t, j.plan.Shards-1)
	}
	if t == Shard(shard) {
		var shares []share
		for _, i := range j.byShard[shard] {
			shares = append(shares, share{i, j.plan.Ranges[i].Work})
		}
		return shares, nil
	}
	var stored storedTask
	err := load(ctx, j.store, t.file(), &summed[storedTask]{&stored})
	if err == nil && (stored.header != j.plan.header || slices.ContainsFunc(stored.Shares, func(s share) bool {
		return !slices.Contains(j.byShard[shard], s.Range) || len(s.Work.Units) == 0
	})) {
		err = fmt.Errorf("%q is %w: it is not of this plan", j.store.path(t.file()), errDamaged)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) {
		err = fmt.Errorf("%w; delete %q, and run the shard again", err, j.store.path(Shard(shard).receiptFile()))
	}
	return stored.Shares, err
}

// errNotDone is a task that has no receipt, and errSpoilt one whose receipt cannot count.
var errNotDone, errSpoilt = errors.New("not done"), errors.New("has to be done again")

// receipt returns the receipt of a task, if it accounts for these ranges and its part is there.
func (j *Job) receipt(ctx context.Context, t Task, ranges []int) (*receipt, error) {
	r := new(receipt)
	switch err := load(ctx, j.store, t.receiptFile(), &summed[receipt]{r}); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNotDone
	case errors.Is(err, errDamaged):
		return nil, fmt.Errorf("%w: %w", errSpoilt, err)
	case err != nil:
		return nil, err
	case r.header != j.plan.header || r.Task != t || !r.accountsFor(ranges):
		return nil, fmt.Errorf("%w: %q is of other work", errSpoilt, j.store.path(t.receiptFile()))
	case r.Part == nil:
		return r, nil
	}
	switch size, err := j.store.size(ctx, r.Part.Name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: %q is gone", errSpoilt, j.store.path(r.Part.Name))
	case err != nil:
		return nil, err
	case size != r.Part.Size:
		return nil, fmt.Errorf("%w: %q has %d bytes, and had %d", errSpoilt, j.store.path(r.Part.Name), size, r.Part.Size)
	}
	return r, nil
}

var partName = regexp.MustCompile(`^parts/[0-9]{5}-[a-z0-9]+(\.[a-z]+)+$`)

// accountsFor reports whether each of the ranges, and no other, was either finished or handed on.
func (r *receipt) accountsFor(ranges []int) bool {
	handedOn := map[int]bool{}
	for _, h := range r.Rest {
		if h.Task.Shard() != r.Task.Shard() {
			return false
		}
		for _, i := range h.Ranges {
			handedOn[i] = true
		}
	}
	same := slices.EqualFunc(r.Ranges, ranges, func(l listed, i int) bool {
		defer delete(handedOn, i)
		return l.Range == i && l.Finished != handedOn[i]
	})
	return same && len(handedOn) == 0 && (r.Part == nil || partName.MatchString(r.Part.Name))
}
