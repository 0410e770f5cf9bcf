package shard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/fanout"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// readers is how many files Commit reads at once.
const readers = 16

// A MissingError says that a job cannot be committed until more of it has been run.
type MissingError struct {
	// Tasks holds those that are not done, in order.
	Tasks []Task
	// Spoilt says, for each that was done once, why that no longer counts.
	Spoilt []error
}

// Error names the shards as Kubernetes writes indexes, such as "1,4-7".
func (e *MissingError) Error() string {
	var shards []int
	for _, t := range e.Tasks {
		shards = append(shards, t.Shard())
	}
	shards = slices.Compact(shards)
	text := "the job is not complete: shards " + runs(shards) + " have not finished"
	if len(shards) == 1 {
		text = "the job is not complete: shard " + runs(shards) + " has not finished"
	}
	const shown = 5
	for _, err := range e.Spoilt[:min(shown, len(e.Spoilt))] {
		text += "\n  " + err.Error()
	}
	return text
}

func runs(sorted []int) string {
	var texts []string
	for len(sorted) > 0 {
		n, text := 1, strconv.Itoa(sorted[0])
		for n < len(sorted) && sorted[n] == sorted[0]+n {
			n++
		}
		if n > 1 {
			text += "-" + strconv.Itoa(sorted[n-1])
		}
		texts, sorted = append(texts, text), sorted[n:]
	}
	return strings.Join(texts, ",")
}

// CommitOptions say how far Commit checks.
type CommitOptions struct {
	// Verify reads each part, and checks its checksum. Its size is always checked.
	Verify bool
}

// Commit checks that the parts cover every range exactly once and agree at their edges, and then
// writes the index. It can be called again, and gives the same index.
//
// If work is missing, the error is a [*MissingError]. If the server has skipped keys between two
// ranges, it is [lister.ErrDisorder], and the job has to be planned anew with [lister.Folders].
func (j *Job) Commit(ctx context.Context, o CommitOptions) (*Index, error) {
	defer j.store.files.Hold()()
	receipts, err := j.receipts(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.checkEdges(ctx, receipts); err != nil {
		return nil, err
	}
	index := &Index{Version: version, Plan: j.plan.Plan, Format: j.plan.Format, Versions: j.question.ListsVersions(), Coverage: j.coverage(receipts), Parts: []Part{}}
	for _, r := range receipts {
		index.Requests += r.Requests
		if p := r.Part; p != nil {
			index.Parts = append(index.Parts, *p)
			index.Objects, index.Bytes, index.Digest = index.Objects+p.Objects, index.Bytes+p.Bytes, index.Digest+p.Digest
		}
	}
	if o.Verify {
		if err := fanout.Each(ctx, readers, index.Parts, j.verify); err != nil {
			return nil, err
		}
	}
	// A reader who commits only to be told the parts needs no right to write.
	if stored := new(Index); load(ctx, j.store, indexFile, stored) == nil && sameResult(*stored, *index) {
		return index, nil
	}
	if err := save(ctx, j.store, indexFile, index, blob.Condition{}); err != nil {
		return nil, err
	}
	return index, nil
}

// sameResult leaves out the coverage, which the first releases did not record.
func sameResult(a, b Index) bool {
	a.Coverage, b.Coverage = nil, nil
	return reflect.DeepEqual(a, b)
}

func (j *Job) coverage(receipts []*receipt) *record.Coverage {
	c := j.question.Coverage()
	if c.Time = j.question.Now; c.Past && j.question.Then.Before(c.Time) {
		c.Time = j.question.Then.UTC()
	}
	if !slices.ContainsFunc(receipts, func(r *receipt) bool { return !r.NoneHidden }) {
		c.Exclusions, c.Defaults = nil, 0
	}
	c.NoMarkers = c.NoMarkers && slices.ContainsFunc(receipts, func(r *receipt) bool { return !r.NoMarkers })
	return &c
}

// receipts follows each shard through all that was handed back. A receipt counts only if it
// finishes or hands on just the ranges that it was given, so together they cover each once.
func (j *Job) receipts(ctx context.Context) ([]*receipt, error) {
	type node struct {
		handed
		receipt *receipt
		err     error
	}
	var level []*node
	for shard, ranges := range j.byShard {
		if len(ranges) > 0 {
			level = append(level, &node{handed: handed{Shard(shard), ranges}})
		}
	}
	var receipts []*receipt
	var missing MissingError
	for seen := map[Task]bool{}; len(level) > 0; {
		err := fanout.Each(ctx, readers, level, func(ctx context.Context, n *node) error {
			if n.receipt, n.err = j.receipt(ctx, n.Task, n.Ranges); errors.Is(n.err, errNotDone) || errors.Is(n.err, errSpoilt) {
				return nil
			}
			return n.err
		})
		if err != nil {
			return nil, err
		}
		var next []*node
		for _, n := range level {
			if seen[n.Task] {
				return nil, fmt.Errorf("the receipts in %q are %w: they name the task %s twice", j.place.Path, errDamaged, n.Task)
			}
			seen[n.Task] = true
			if errors.Is(n.err, errSpoilt) {
				missing.Spoilt = append(missing.Spoilt, fmt.Errorf("shard %d %w", n.Task.Shard(), n.err))
			}
			if n.err != nil {
				missing.Tasks = append(missing.Tasks, n.Task)
				continue
			}
			receipts = append(receipts, n.receipt)
			for _, h := range n.receipt.Rest {
				next = append(next, &node{handed: h})
			}
		}
		level = next
	}
	if slices.Sort(missing.Tasks); len(missing.Tasks) > 0 {
		return nil, &missing
	}
	slices.SortFunc(receipts, func(a, b *receipt) int { return cmp.Compare(a.Task, b.Task) })
	return receipts, nil
}

func (j *Job) verify(ctx context.Context, p Part) error {
	f, err := j.store.open(ctx, p.Name)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return fmt.Errorf("read %q: %w", j.Path(p), err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != p.SHA256 {
		return fmt.Errorf("%q is %w: its checksum has changed; delete it, and commit again to see which shard to run", j.Path(p), errDamaged)
	}
	return nil
}
