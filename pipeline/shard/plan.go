package shard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/output"
)

// MaxShards is the most shards of a job. It is the largest array that AWS Batch runs.
const MaxShards = 10_000

const (
	// rangesPerShard is enough for the errors of the estimates to even out. A range costs about
	// three requests: its sample, and the pages that run past its ends.
	rangesPerShard = 22
	// Up to fewRanges, shards get twice as many: a smaller sample misses whole branches.
	fewRanges = 128
	// Past manyRanges, which every process must read, shards get fewer, down to leastPerShard.
	manyRanges, leastPerShard = 16_384, 4
)

func rangesFor(shards int) int {
	return max(min(2*rangesPerShard*shards, fewRanges), min(rangesPerShard*shards, manyRanges), leastPerShard*shards)
}

// PlanOptions say how a scan is shared out and written.
type PlanOptions struct {
	// Shards is from 1 to MaxShards.
	Shards int `json:"shards"`
	// Format is that of the parts: a name from package formats, by default "uri". All but those
	// in Parquet may end in ".gz" or ".zst".
	Format string `json:"format,omitempty"`
	// ID makes Plan safe to try again: a plan with this ID that is already in the place is
	// returned as it is. If it is empty, a new one is made up.
	ID string `json:"id,omitempty"`
}

// Validate reports, with no request, whatever [Plan] would refuse in its arguments. Each error is
// [pipeline.ErrInvalid]. The place needs no Client.
func (o PlanOptions) Validate(place Place, scan *pipeline.Scan) error {
	format, formatErr := parseFormat(o.Format)
	terms := output.TermsOf(format.Format, place.Path).
		Refusing(record.Limited, "shards cannot keep to a limit between them: leave it out, or scan in one process").
		Refusing(record.Saved, "shards share out listing requests, and a saved listing takes none: read it in one process")
	terms.Faults = append(terms.Faults, formatErr, checkPath(place.Path))
	if o.Shards < 1 || o.Shards > MaxShards {
		terms.Faults = append(terms.Faults, fmt.Errorf("a job cannot have %d shards: give 1 to %d", o.Shards, MaxShards))
	}
	// The shards would list each other's files, and so no two runs would agree.
	if (!blob.InS3(place.Path) || blob.Server(place.files()) == blob.Server(place.Client)) &&
		slices.ContainsFunc([]string{planFile, Shard(0).receiptFile(), "parts/00000-a" + format.extension}, func(name string) bool {
			return slices.ContainsFunc((*flow.Scan)(scan).Addresses(strings.TrimSuffix(place.Path, "/")+"/"+name), func(address string) bool {
				verdict, err := scan.ExplainKey(address)
				return err == nil && verdict.Kept
			})
		}) {
		terms.Faults = append(terms.Faults, fmt.Errorf("the scan would list the job's own files in %q: keep the job elsewhere, or exclude its folder", place.Path))
	}
	_, err := (*flow.Scan)(scan).Join(terms)
	return err
}

// Plan samples what scan would list, with its pruning, and stores a plan in a place that has none.
// The plan holds the scan's Now, so that all shards mean the same by it. Of its Effort, it keeps
// only Listing, RequestPayer and URLEncodedKeys.
func Plan(ctx context.Context, place Place, scan *pipeline.Scan, o PlanOptions) (*Job, error) {
	if err := o.Validate(place, scan); err != nil {
		return nil, err
	}
	st, err := openStore(ctx, place)
	if err != nil {
		return nil, err
	}
	format, _ := parseFormat(o.Format) // validated above
	bare := output.TermsOf(format.Format, place.Path).Asks.Bare
	if bare {
		scan = (*pipeline.Scan)((*flow.Scan)(scan).Bare())
	}
	q, effort := (*flow.Scan)(scan).Question(), (*flow.Scan)(scan).Settings().Effort
	p := plan{header: header{version, cmp.Or(o.ID, newID())}, Fingerprint: q.Fingerprint(), Shards: o.Shards, Checked: true}
	existing := func() (*Job, error) {
		j, err := Open(ctx, place)
		if errors.Is(err, pipeline.ErrInvalid) || err == nil && j.plan.Plan != p.Plan {
			return nil, refusal.Errorf("there is already a plan at %q, and a plan never changes: choose a new place, or delete that job", st.path(planFile))
		}
		return j, err
	}
	if _, err := st.size(ctx, planFile); err == nil {
		return existing()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	p.Dataset, p.Options.Options = q.Dataset, q.Options
	if bare && p.Dataset.Exclusions == nil {
		p.Dataset.Exclusions = []string{}
	}
	p.Options.Effort = lister.Options{Listing: effort.Listing, RequestPayer: effort.RequestPayer, URLEncodedKeys: effort.URLEncodedKeys}
	p.Format = format.name
	ranges := rangesFor(o.Shards)
	if effort.MaxRequests > 0 { // a range takes about a request, and half is left for when it takes more
		ranges = int(min(int64(ranges), max(int64(o.Shards), effort.MaxRequests/2)))
	}
	pieces, err := (*flow.Scan)(scan).Split(ctx, ranges)
	if err != nil {
		return nil, err
	}
	for job := range pieces {
		for _, piece := range pieces[job] {
			p.Ranges = append(p.Ranges, keyRange{Share: record.Share{Job: job, Work: piece.Work}, Pages: math.Ceil(piece.Pages)})
		}
	}
	assign(p.Ranges, o.Shards)

	j, err := newJob(place, st, p)
	if err == nil {
		err = save(ctx, st, planFile, p, blob.Absent)
	}
	if errors.Is(err, fs.ErrExist) {
		return existing()
	} else if err != nil {
		return nil, err
	}
	return j, nil
}

// assign deals the ranges out in rounds. Estimates err alike for neighbours, so each shard gets
// one of every run of neighbours; within a round, the largest goes to the shard with least.
func assign(ranges []keyRange, shards int) {
	type load struct {
		shard int
		pages float64
	}
	loads := make([]load, shards)
	for i := range loads {
		loads[i].shard = i
	}
	for round := range slices.Chunk(ranges, shards) {
		largest := make([]*keyRange, len(round))
		for i := range round {
			largest[i] = &round[i]
		}
		slices.SortStableFunc(largest, func(a, b *keyRange) int { return cmp.Compare(b.Pages, a.Pages) })
		slices.SortStableFunc(loads, func(a, b load) int { return cmp.Compare(a.pages, b.pages) })
		for i, r := range largest {
			r.Shard = loads[i].shard
			loads[i].pages += r.Pages
		}
	}
}

// newID returns 60 random bits that suit a file's name.
func newID() string { return strings.ToLower(rand.Text()[:12]) }
