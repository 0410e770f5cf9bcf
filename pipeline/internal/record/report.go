package record

import (
	"fmt"
	"log/slog"
	"math/bits"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/lister"
)

// A Report is all that one pass has to say. See pipeline.Report.
type Report struct {
	Stats
	Warnings, Notes []string
	// Unlisted holds the prefixes, as addresses, that were passed over for want of rights.
	Unlisted []string
	// Time is that of the listing: what was there by then is in it. It is zero if that is not known.
	Time time.Time
	// Resumed says that the pass goes on from a checkpoint, and Given is what its consumer has already.
	Resumed bool
	Given   Sum
	Changes Changes
	// Failed holds the first few of the Changes.Retried.
	Failed []Failure
}

// Warned returns r with more warnings, of which it has each once.
func Warned(r Report, warnings ...string) Report {
	r.Warnings = AppendNew(slices.Clone(r.Warnings), warnings...)
	return r
}

// AppendNew appends the texts that list does not have yet.
func AppendNew(list []string, more ...string) []string {
	for _, text := range more {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// LogValue implements [slog.LogValuer], with a member for each figure, and the warnings.
func (r Report) LogValue() slog.Value {
	members := append(r.Stats.LogValue().Group(), slog.Any("warnings", append([]string{}, r.Warnings...)))
	if r.Changes.Compared {
		members = append(members, r.Changes.LogValue().Group()...)
	}
	return slog.GroupValue(members...)
}

// Stats counts what a pass has listed, selected and dropped. See pipeline.Stats.
type Stats struct {
	lister.Stats
	Sum
	OtherTimes, Pruned, Unmatched, Markers, Excluded, Own, Duplicates int64
	Hidden                                                            []Hidden

	// Unpriced says that the store is not S3, whose prices are the only ones known.
	Unpriced bool `json:"-"`
	// Unsized says that Bytes is not known: the files are local, and nothing has needed their sizes.
	Unsized bool `json:"-"`
}

// Hidden is what one exclusion dropped.
type Hidden struct {
	Exclusion      string
	Objects, Bytes int64
}

// Judged returns the number of objects that were selected or dropped.
func (s Stats) Judged() int64 {
	return s.Objects + s.OtherTimes + s.Pruned + s.Unmatched + s.Markers + s.Excluded + s.Own + s.Duplicates
}

// These are S3 Standard's prices in us-east-1.
const dollarsPerList, dollarsPerHead = 0.005 / 1000, 0.0004 / 1000

// Cost estimates the price of the requests in US dollars, from within the bucket's region. It is zero if they are Unpriced.
func (s Stats) Cost() float64 {
	if s.Unpriced {
		return 0
	}
	return float64(s.Requests-s.Heads)*dollarsPerList + float64(s.Heads)*dollarsPerHead
}

// LogValue implements [slog.LogValuer], with a member for each figure.
func (s Stats) LogValue() slog.Value {
	return slog.GroupValue(
		slog.Int64("objects", s.Objects), slog.Int64("bytes", s.Bytes), slog.Int64("listed", s.Listed),
		slog.Int64("pruned", s.Pruned), slog.Int64("unmatched", s.Unmatched), slog.Int64("markers", s.Markers),
		slog.Int64("excluded", s.Excluded), slog.Int64("duplicates", s.Duplicates), slog.Int64("folders_skipped", s.FoldersSkipped),
		slog.Int64("requests", s.Requests), slog.Int64("heads", s.Heads), slog.Int64("retries", s.Retries),
		slog.Int64("throttled", s.Throttled), slog.Float64("dollars", s.Cost()), slog.String("digest", fmt.Sprintf("%016x", s.Digest)),
	)
}

// A Sum stands for some objects, in any order. Checkpoints store it.
type Sum struct {
	Objects int64  `json:"objects"`
	Bytes   int64  `json:"bytes"`
	Digest  uint64 `json:"digest,string"`
}

// SumOf adds up the objects that are not Outside.
func SumOf(objects []Object) (s Sum) {
	bucket, bucketHash := "", xxhash.Sum64String("")
	for i := range objects {
		o := &objects[i]
		if o.Change == Outside {
			continue
		}
		if o.Bucket != bucket {
			bucket, bucketHash = o.Bucket, xxhash.Sum64String(o.Bucket)
		}
		address := xxhash.Sum64String(o.Key) ^ bucketHash
		if o.Version != nil {
			address += xxhash.Sum64String(o.Version.ID)
		}
		// The product ties the content to the address, so that no swap between objects cancels out.
		hi, lo := bits.Mul64(address, (xxhash.Sum64String(o.ETag)+uint64(o.Size))<<1|1)
		s.Objects, s.Bytes, s.Digest = s.Objects+1, s.Bytes+o.Size, s.Digest+(hi^lo)
	}
	return s
}

// Plus returns the sum of disjoint objects.
func Plus(a, b Sum) Sum { return Sum{a.Objects + b.Objects, a.Bytes + b.Bytes, a.Digest + b.Digest} }

// Minus undoes Plus.
func Minus(a, b Sum) Sum { return Sum{a.Objects - b.Objects, a.Bytes - b.Bytes, a.Digest - b.Digest} }

// Changes says how a listing differed from a state. See pipeline.Changes.
type Changes struct {
	Compared                                                                       bool
	Added, Overwritten, Unchanged, Deleted, Retried, Remembered, Waiting, SetAside int64
}

// LogValue implements [slog.LogValuer], with a member for each figure.
func (c Changes) LogValue() slog.Value {
	return slog.GroupValue(slog.Int64("new", c.Added), slog.Int64("overwritten", c.Overwritten), slog.Int64("deleted", c.Deleted),
		slog.Int64("unchanged", c.Unchanged), slog.Int64("retried", c.Retried), slog.Int64("remembered", c.Remembered),
		slog.Int64("waiting", c.Waiting), slog.Int64("set_aside", c.SetAside))
}
