package diff

import (
	"slices"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Report returns the sums of both sides' figures, without Hidden, and the warnings of A and then those
// that only B has. It may be called at any time.
func (c *Comparison) Report() pipeline.Report {
	r, b := (*pipeline.Scan)(c.sides[0].scan).Report(), (*pipeline.Scan)(c.sides[1].scan).Report()
	for to, n := range map[*int64]int64{
		&r.Requests: b.Requests, &r.Heads: b.Heads, &r.Retries: b.Retries, &r.Throttled: b.Throttled, &r.Listed: b.Listed, &r.FoldersSkipped: b.FoldersSkipped,
		&r.Pruned: b.Pruned, &r.Unmatched: b.Unmatched, &r.Markers: b.Markers, &r.Excluded: b.Excluded, &r.Own: b.Own, &r.Duplicates: b.Duplicates,
	} {
		*to += n
	}
	r.Sum, r.Hidden, r.Unlisted = record.Plus(r.Sum, b.Sum), nil, record.AppendNew(r.Unlisted, b.Unlisted...)
	r.Unpriced = r.Unpriced || b.Unpriced
	for _, w := range b.Warnings {
		if !slices.Contains(r.Warnings, w) {
			r = record.Warned(r, "side B: "+w)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		if conn != nil {
			n := conn.Counts()
			r.Requests, r.Heads, r.Retries, r.Throttled = r.Requests+n.Requests, r.Heads+n.Heads, r.Retries+n.Retries, r.Throttled+n.Throttled
		}
	}
	return record.Warned(r, c.warnings...)
}

// WhyEmpty makes a Comparison a [pipeline.Reporter]. It speaks of side A.
func (c *Comparison) WhyEmpty() string { return (*pipeline.Scan)(c.sides[0].scan).WhyEmpty() }
