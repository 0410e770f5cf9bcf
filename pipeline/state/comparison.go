package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// A comparison is the stream of a state.
type comparison struct {
	flow.Stream
	*step
	paths
	scan  *flow.Scan
	saved bool // the listing is a saved one

	old       *sealed.Reader[header] // nil in the first round, and once it is closed
	last      *header
	unchanged blob.Condition
	adopted   bool // the state is another scan's

	window  window
	draft   *scratch.File // a table of all that is to be remembered, before retries and expiry
	expired bool          // some of that lies before the horizon
	retries retries

	mu       sync.Mutex
	changes  record.Changes
	warnings []string
}

// Each holds the changes back if the review can fail the round, since a consumer cannot take back what
// it has done about a million deletions.
func (c *comparison) Each(ctx context.Context, take func(record.Batch) error) error {
	if !c.Question().Strict || c.old == nil {
		return c.compare(ctx, take)
	}
	return flow.Sorting(ctx, &sorted.Sorter{Dir: c.TempDir}, nil, c.compare, take)
}

func (c *comparison) compare(ctx context.Context, take func(record.Batch) error) error {
	listing, stop := context.WithCancel(ctx)
	defer stop()
	var guard errgroup.Group
	if c.guardsBeside() {
		guard.Go(func() error {
			err := c.guard(listing, c.old.Body.Size())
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
	if err = m.finish(ctx, err); err != nil {
		return err
	}
	if info, err := c.draft.Stat(); err != nil {
		return c.writeError(err)
	} else if err := c.guard(ctx, info.Size()); err != nil {
		return errors.New(err.Error()) // no refusal, since objects have been given
	}
	return c.review(m)
}

// guardsBeside reports whether the guard runs while the scan lists, and not before. In S3 it takes
// about as many round trips as a listing, and where there is a state, one has passed before.
func (c *comparison) guardsBeside() bool { return c.old != nil && blob.IsAddress(c.path) }

// guard fails if a state of about this size could not be written safely, so that this is known before the load.
func (c *comparison) guard(ctx context.Context, size int64) error {
	files := c.scan.Files()
	defer files.Monitor(ctx)()
	place, err := files.At(c.out())
	if err != nil {
		return kind.Refuse(c.out(), err)
	}
	if c.Out != "" {
		if name, filled := sealed.KindAt(ctx, place, c.Out); filled && name != kind.Name {
			return kind.Refuse(c.Out, errors.New("it is no state file, and would be replaced: give another name"))
		}
	}
	switch err := place.Guard(ctx, c.out(), size); {
	case err == nil:
		return nil
	case errors.Is(err, blob.ErrNoConditions):
		return c.unsafe(err)
	case errors.Is(err, blob.ErrProbeTaken), !blob.IsAddress(c.path):
		return kind.Refuse(c.out(), err)
	default:
		return c.writeError(err)
	}
}

func (c *comparison) unsafe(why error) error {
	return kind.Refuse(c.path, fmt.Errorf("%w, so two runs could both commit: keep the state in a local file, or on another server", why))
}

// review looks in a complete listing for the signs of a mistyped path, a wrong endpoint or an
// emptied bucket, which would otherwise pass for "nothing new".
func (c *comparison) review(m *merger) error {
	var doubts []string
	still := m.changes.Overwritten + m.changes.Unchanged
	if m.changes.Added+still == 0 && !c.AllowEmpty {
		doubts = append(doubts, "the scan found nothing at all, new or old: "+c.WhyEmpty())
	}
	if known := still + m.missing + m.unseen; m.lost > known/2 {
		doubts = append(doubts, fmt.Sprintf("this run would have state %q forget %s of the %s that it knows, and any that come back are new: check the resource and the endpoint",
			c.path, humanize.Comma(m.lost), humanize.Comma(known)))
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
	report.Changes = c.changes
	report.Changes.Compared = true
	return record.Warned(report, c.warnings...)
}

func (c *comparison) warn(warnings ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(c.warnings, warnings...)
}

func (c *comparison) setChanges(changes record.Changes) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = changes
}

// known returns a new reader of the state that the round began with.
func (c *comparison) known() *tableReader {
	if c.old == nil {
		return &tableReader{ended: true}
	}
	return newTableReader(io.NewSectionReader(c.old.Body, 0, c.old.Body.Size()))
}

func (c *comparison) readError(err error) error { return fmt.Errorf("read state %q: %w", c.path, err) }
func (c *comparison) writeError(err error) error {
	return fmt.Errorf("write state %q: %w", c.path, err)
}

func (c *comparison) Close() error {
	c.discard()
	return c.Stream.Close()
}

func (c *comparison) discard() {
	c.closeOld()
	if c.draft != nil {
		_ = c.draft.Close() // its content is no longer wanted
	}
	c.retries.close()
}

func (c *comparison) closeOld() {
	if c.old != nil {
		_ = c.old.Close() // nothing was written
		c.old = nil
	}
}
