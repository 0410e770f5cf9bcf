// Package diff compares two resources by the path below each one's listing prefix. Either can be
// read from a saved listing. Both are listed at once, and sorted in a fixed amount of memory.
package diff

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// DefaultConcurrency is for both sides together. It is less than a scan's, since the replies in
// flight are most of what a comparison holds in memory.
const DefaultConcurrency = 128

// A Change says how a path differs between the sides, A and B.
type Change string

// The ways in which a path can differ.
const (
	Missing   Change = "missing"   // only A has it
	Extra     Change = "extra"     // only B has it
	Different Change = "different" // in size, or in the MD5 of the content
	// Unknown is one size, and ETags that prove nothing, as after a multipart upload or under KMS. To rule
	// out encryption, a run asks HeadObject about at most 1,000 paths.
	Unknown Change = "unknown"

	same Change = "same" // what seemed Unknown, and has been read
)

// A Difference is one path that is not the same on both sides.
type Difference struct {
	Path   string
	Change Change
	// A and B are nil for the side that lacks the path.
	A, B *pipeline.Object
}

// A Side is one of the two things to compare.
type Side struct {
	// Resource is an address with a glob, or a bucket or folder, which stands for all that is in it.
	Resource string
	// Client lists it, unless From is set.
	Client *s3.Client
	From   pipeline.Listing
	// Drivers, if set, replace those of the options for this side.
	Drivers driver.Set
}

// Options say what is compared. The zero Options compare every object but folder markers.
type Options struct {
	// Dataset and Scan apply to both sides. The Dataset's resources are not used, and its
	// Exclusions have no default. A path is compared if the filter keeps it on either side. AsOf is for A alone.
	// Each side gets half of the Concurrency, and if both are listed, of MaxRPS and MaxRequests.
	Dataset pipeline.Dataset
	Scan    pipeline.Options
	// SizeOnly takes objects of one size for the same.
	SizeOnly bool
	// Checksum reads a local file for its MD5, where the other side has one of that size with an MD5 to compare.
	Checksum bool
	// AllowEmpty compares two sides that both select nothing, or gives Only some changes where A does.
	// Either is otherwise a doubt.
	AllowEmpty bool
	// Only gives these changes alone. The Summary counts them all.
	Only []Change
	// TempDir takes what does not fit in memory, about 80 bytes an object. Empty means the
	// system's temporary folder.
	TempDir string
}

// A Summary counts the paths of a run.
type Summary struct {
	Same, Missing, Extra, Different, Unknown int64
}

// Differences returns the number of paths that are not known to be the same.
func (s Summary) Differences() int64 { return s.Missing + s.Extra + s.Different + s.Unknown }

// Count returns the number of paths with one of the changes, of which none may come twice.
func (s Summary) Count(changes ...Change) (n int64) {
	for _, c := range changes {
		n += *s.of(c)
	}
	return n
}

func (s *Summary) of(c Change) *int64 {
	switch c {
	case Missing:
		return &s.Missing
	case Extra:
		return &s.Extra
	case Different:
		return &s.Different
	default:
		return &s.Unknown
	}
}

// A Comparison is two checked sides. It can be run any number of times, one at a time. Summary and
// Report may be called meanwhile.
type Comparison struct {
	sides   [2]side
	options Options

	mu       sync.Mutex
	summary  Summary
	warnings []string
	conns    [2]*s3conn.Conn // of the latest run's own requests
}

// New checks the sides and the options, and makes no request. Each error is [pipeline.ErrInvalid].
func New(a, b Side, o Options) (*Comparison, error) {
	if o.Scan.From != nil {
		return nil, refusal.Errorf("each side has its own From: leave it out of the options")
	}
	for _, change := range o.Only {
		if !slices.Contains([]Change{Missing, Extra, Different, Unknown}, change) {
			return nil, refusal.Errorf("%q is not a change: give some of missing, extra, different and unknown", change)
		}
	}
	if err := o.Scan.Effort.Validate(); err != nil {
		return nil, refusal.Of(err)
	}
	effort := &o.Scan.Effort
	effort.Concurrency = max(1, cmp.Or(effort.Concurrency, DefaultConcurrency)/2)
	if a.From == nil && b.From == nil {
		effort.MaxRPS, effort.MaxRequests = effort.MaxRPS/2, max(effort.MaxRequests/2, min(effort.MaxRequests, 1))
	}
	c := &Comparison{options: o}
	for i, s := range []Side{a, b} {
		var err error
		if c.sides[i], err = c.newSide("AB"[i:i+1], s); err != nil {
			return nil, err
		}
	}
	if o.Checksum && (o.SizeOnly || !c.sides[0].onDisk() && !c.sides[1].onDisk()) {
		return nil, refusal.Errorf("--checksum reads the files of a file:/// side, and objects are never opened: give such a side and no --size-only, or leave it out")
	}
	if err := c.checkGlobs(); err != nil {
		return nil, err
	}
	return c, nil
}

// Summary returns the counts of the latest run, so far.
func (c *Comparison) Summary() Summary {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.summary
}

var errLeft = errors.New("the loop has been left")

// Differences lists both sides, and then yields each path that differs once, in byte order. If a
// side is not complete, the last pair holds the error, and none came before it. Under
// Effort.KeepGoing, those that are Different or Unknown did.
func (c *Comparison) Differences(ctx context.Context) iter.Seq2[Difference, error] {
	return func(yield func(Difference, error) bool) {
		terms := c.terms(record.Terms{})
		terms.Asks.Fields = pipeline.AllFields
		a, err := c.sides[0].scan.Open(ctx, terms, c.order())
		if err == nil {
			defer a.Close()
			err = c.withB(ctx, a, terms, "", func(b *flow.Pass) error {
				return c.run(ctx, a, b, false, func(d Difference) error {
					if !yield(d, nil) {
						return errLeft
					}
					return nil
				})
			})
		}
		if err != nil && !errors.Is(err, errLeft) {
			yield(Difference{}, err)
		}
	}
}
