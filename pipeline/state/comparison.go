package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// A comparison is the stream of a state.
type comparison struct {
	flow.Stream
	*step
	paths
	scan         *flow.Scan
	saved, sized bool // the listing is a saved one; it has sizes
	about        record.About

	last    header    // that the round began with
	seen    time.Time // up to which this question has seen everything
	adopted bool      // the state is another scan's
	past    *past
	reopens bool // it lists folders that have been forgotten
	first   bool // the file of progress says when the job began
	filed   bool // as in the next header
	ration  ration

	route  record.Hints
	marks  marks
	ledger *ledger // nil until the listing is complete

	mu       sync.Mutex
	changes  record.Changes
	failed   []record.Failure
	warnings []string
}

// Each holds the changes back until they have been reviewed, since a consumer cannot take back what it has
// done about a million deletions.
func (c *comparison) Each(ctx context.Context, take func(record.Batch) error) error {
	return flow.Sorting(ctx, &sorted.Sorter{Dir: c.TempDir}, nil, c.compare, take)
}

func (c *comparison) compare(ctx context.Context, take func(record.Batch) error) error {
	listing, stop := context.WithCancel(ctx)
	defer stop()
	var guard errgroup.Group
	if size := c.stored.size(); c.guardsBeside() {
		guard.Go(func() error {
			err := c.guard(listing, c.scan.Files(), size)
			if err != nil {
				stop()
			}
			return err
		})
	}
	var m *merger
	begin := func() (err error) { // when the listing has ended, and so has a time and a report
		if err = guard.Wait(); err == nil && m == nil {
			m, err = c.newMerger(take)
		}
		return err
	}
	err := c.Stream.Each(listing, func(b record.Batch) error {
		if b.Partial && !c.scan.Settings().Effort.KeepGoing {
			return flow.Enough
		} else if err := begin(); err != nil {
			return err
		}
		return m.add(b)
	})
	if err = cmp.Or(guard.Wait(), err); err == nil {
		err = begin()
	}
	if m == nil {
		return err
	}
	draft, err := m.finish(ctx, err)
	if err == nil {
		err = c.review(m)
	}
	if err == nil {
		err = c.guard(ctx, c.scan.Files(), draft.size())
	}
	if err != nil {
		draft.close()
		return err
	}
	h := c.nextHeader(c.Stream.Report(), &m.witness)
	c.ledger = &ledger{comparison: c, header: h, draft: draft, differs: m.differs}
	return nil
}

// guardsBeside reports whether the guard runs while the scan lists, and not before. In S3 it takes
// about as many round trips as a listing, and where there is a state, one has passed before.
func (c *comparison) guardsBeside() bool { return c.stored.exists() && blob.IsAddress(c.path) }

// review looks in a complete listing for the signs of a mistyped path, a wrong endpoint or an
// emptied bucket, which would otherwise pass for "nothing new".
func (c *comparison) review(m *merger) error {
	if err := c.checkAge(m.witness.listed, m.changes.Deleted > 0); err != nil && m.offered+m.lost > 0 {
		return err
	}
	var doubts []string
	switch most := m.lost > m.loaded/2; {
	case m.listed == 0 && !c.AllowEmpty:
		return fmt.Errorf("%w, new or old, so nothing is committed: %s; if that is to be expected, give --allow-empty", record.ErrEmpty, c.WhyEmpty())
	case most && c.Deleted && m.changes.Deleted > 0 && !c.AllowEmpty:
		return &record.DoubtError{Why: fmt.Sprintf("this run would give as deleted %s of the %s objects that state %q knows, such as %q: "+
			"check the resource and the endpoint, and if they have gone, give --allow-empty", humanize.Comma(m.changes.Deleted), humanize.Comma(m.loaded), c.path, m.firstGone)}
	case most && !c.AllowEmpty:
		doubts = append(doubts, fmt.Sprintf("this run would have state %q forget %s of the %s that it knows, and any that come back are new: check the resource and the endpoint",
			c.path, humanize.Comma(m.lost), humanize.Comma(m.loaded)))
	}
	if m.unseen > 0 {
		doubts = append(doubts, fmt.Sprintf("this run may not list %q, so it cannot tell what is new there, and keeps the %s that state %q knows of",
			m.unlisted[0], humanize.Comma(m.unseen), c.path))
	}
	c.warn(doubts...)
	return c.Question().Refuse(doubts...)
}

func (c *comparison) Report() record.Report {
	report := c.Stream.Report()
	c.mu.Lock()
	defer c.mu.Unlock()
	report.Changes, report.Failed = c.changes, slices.Clone(c.failed)
	report.Changes.Compared = true
	return record.Warned(report, c.warnings...)
}

// Unloaded implements [flow.Stream].
func (c *comparison) Unloaded() bool { return c.filed || c.last.Filed }

func (c *comparison) warn(warnings ...string) {
	c.note(func() { c.warnings = append(c.warnings, warnings...) })
}

// note changes what Report gives.
func (c *comparison) note(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// known returns the entries of the state that the round began with. Entries for versions say nothing of
// keys, nor the other way round.
func (c *comparison) known() table {
	if c.last.ByVersion != c.byVersion {
		return table{}
	}
	return c.stored.table
}

var errNotWhole = errors.New("the listing is not complete")

// Advance implements [flow.Stream].
func (c *comparison) Advance(ctx context.Context, last record.Object) error {
	through := (paths{}).appendPath(nil, &last)
	if last.Version = (&record.Version{ID: "\xff"}); c.byVersion {
		through = c.appendPath(nil, &last)
	}
	return c.commit(ctx, through)
}

// Commit replaces the state, atomically and durably.
func (c *comparison) Commit(ctx context.Context) error {
	if err := c.commit(ctx, nil); err != nil {
		return err
	}
	return c.Stream.Commit(ctx)
}

func (c *comparison) commit(ctx context.Context, through []byte) error {
	err := errNotWhole
	if c.DryRun {
		return nil
	} else if c.ledger != nil {
		err = c.ledger.commit(ctx, through)
	}
	if err != nil {
		return fmt.Errorf("commit state %q: %w", c.out(), err)
	}
	return nil
}

func (c *comparison) Close() error {
	if c.marks.close(); c.ledger != nil {
		c.ledger.close()
	}
	return c.Stream.Close()
}
