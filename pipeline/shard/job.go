// Package shard spreads one scan over many processes, which share nothing but a folder or an S3
// prefix. It knows no scheduler.
//
// [Plan] samples the key space, and stores disjoint ranges, dealt out to shards. [Job.Run] lists
// one shard into a part. [Job.Commit] checks that the parts cover every range once, and writes
// their [Index]. Any step can be tried again, and Run and Commit by several processes at once.
//
//	plan.json       the scan and its ranges
//	parts/          a list for each attempt; a failed or late attempt may leave a stray
//	receipts/       for each task, the one attempt that counts
//	tasks/          what attempts over their budget have handed back
//	index.json      the parts that make the result
package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// version is that of every file of a job.
const version = 1

const (
	planFile  = "plan.json"
	indexFile = "index.json"
)

// A Place is where a job is kept.
type Place struct {
	// Path is a folder, or an address such as "s3://bucket/jobs/monday".
	Path string
	// Client lists the objects. It also reaches a Path on S3, unless Files is set.
	Client, Files *s3.Client
	// Effort gives the requests for the job's own files their RequestTimeout, RetryFor and Logger. Its
	// RequestPayer holds for the listing too.
	Effort lister.Options
}

func (p Place) files() *s3.Client { return cmp.Or(p.Files, p.Client) }

// A Job is a stored plan. Its methods are safe for concurrent use.
type Job struct {
	place    Place
	store    store
	question *question.Question
	plan     plan
	format   format
	byShard  [][]int // indexes of plan.Ranges
}

// A header starts every file of a job.
type header struct {
	Version int    `json:"version"`
	Plan    string `json:"plan"` // tells the files of one plan from those of another
}

type plan struct {
	header
	Dataset     question.Dataset `json:"dataset"`
	Options     options          `json:"options"`
	Fingerprint string           `json:"fingerprint"`
	Format      string           `json:"format"`
	Shards      int              `json:"shards"`
	// Checked is false in the plans of the releases, which kept what was in doubt, and go on doing so.
	Checked bool `json:"checked,omitempty"`
	// Ranges is in order of job, and then of key.
	Ranges []keyRange `json:"ranges"`
}

type options struct {
	question.Options
	Effort lister.Options `json:"effort,omitzero"`
}

type keyRange struct {
	record.Share
	Shard int     `json:"shard"`
	Pages float64 `json:"pages"` // an estimate
}

func (r *keyRange) unit() lister.Unit { return r.Work.Units[0] }

// Open reads the plan at a place. If there is none, or it is faulty, the error is
// [pipeline.ErrInvalid].
func Open(ctx context.Context, place Place) (*Job, error) {
	st, err := openStore(ctx, place)
	if err != nil {
		return nil, err
	}
	var p plan
	if err := load(ctx, st, planFile, &p); errors.Is(err, fs.ErrNotExist) {
		return nil, refusal.Errorf("there is no plan at %q: make one first, in a place that every process can reach", st.path(planFile))
	} else if errors.Is(err, errDamaged) {
		return nil, refusal.Of(err)
	} else if err != nil {
		return nil, err
	}
	return newJob(place, st, p)
}

func newJob(place Place, st store, p plan) (*Job, error) {
	format, err := parseFormat(p.Format)
	p.Options.Superset = p.Options.Superset || !p.Checked
	var q *question.Question
	if err == nil {
		q, err = question.New(p.Dataset, p.Options.Options)
	}
	if err == nil && q.Fingerprint() != p.Fingerprint {
		if former := q.Former(p.Fingerprint); former != nil { // all of its parts must be of one list
			p.Dataset.Exclusions, p.Options.Exclude = former, nil
			q, err = question.New(p.Dataset, p.Options.Options)
		}
	}
	if err == nil {
		err = p.check(q)
	}
	if err != nil {
		return nil, refusal.Errorf("the plan %q cannot be used: %w", st.path(planFile), err)
	}
	j := &Job{place: place, store: st, question: q, plan: p, format: format, byShard: make([][]int, p.Shards)}
	for i, r := range p.Ranges {
		j.byShard[r.Shard] = append(j.byShard[r.Shard], i)
	}
	return j, nil
}

// check makes sure that the ranges are the whole of the scan, with no gap and no overlap.
func (p *plan) check(q *question.Question) error {
	switch {
	case q.Fingerprint() != p.Fingerprint:
		return errors.New("it has been edited, or is by a version that selects other objects: plan again")
	case p.Shards < 1 || p.Shards > MaxShards:
		return fmt.Errorf("it has %d shards", p.Shards)
	}
	ranges := p.Ranges
	for job, src := range q.Sources {
		if src.Variant != nil && (len(ranges) == 0 || ranges[0].Job != job) {
			continue
		}
		for want, more := src.Work().Units[0], true; more; ranges = ranges[1:] {
			n := len(p.Ranges) - len(ranges)
			if len(ranges) == 0 || ranges[0].Job != job || len(ranges[0].Work.Units) != 1 {
				return fmt.Errorf("range %d is missing", n)
			}
			r := &ranges[0]
			want.Until = r.unit().Until
			if more = want.Until != ""; !reflect.DeepEqual(r.unit(), want) || more && want.Until <= want.After {
				return fmt.Errorf("range %d does not start where the one before it ends", n)
			}
			if r.Shard < 0 || r.Shard >= p.Shards {
				return fmt.Errorf("range %d belongs to no shard", n)
			}
			want.After = want.Until
		}
	}
	if len(ranges) > 0 {
		return errors.New("it has ranges beyond its last")
	}
	return nil
}

// ID returns what tells the plan from any other; see [PlanOptions].
func (j *Job) ID() string { return j.plan.Plan }

// Shards returns the number of shards. They are numbered from 0.
func (j *Job) Shards() int { return j.plan.Shards }

// Resources returns the addresses that the job scans.
func (j *Job) Resources() []string {
	return slices.Concat(j.plan.Dataset.Resources, j.plan.Dataset.Keys)
}

// Ranges returns the number of key ranges. If it is below Shards, some shards have nothing to do.
func (j *Job) Ranges() int { return len(j.plan.Ranges) }

func hexadecimal(n uint64) string { return fmt.Sprintf("%016x", n) }
