package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// Commit replaces the state, atomically and durably.
func (c *comparison) Commit(ctx context.Context) error {
	if err := c.commit(ctx); errors.Is(err, blob.ErrChanged) || errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("commit state %q: %w", c.out(), ErrOvertaken)
	} else if err != nil {
		return fmt.Errorf("commit state %q: %w", c.out(), err)
	}
	return c.Stream.Commit(ctx)
}

func (c *comparison) commit(ctx context.Context) error {
	retrying, err := c.retries.finish()
	if err != nil {
		return err
	}
	report := c.Report()
	h := header{Owner: sealed.OwnerOf(c.Question()), Now: c.window.now, Horizon: c.window.horizon, Retrying: retrying, PerPage: perPage(report.Stats)}
	if retrying { // the window stays open, or what is to come again could fall out of it
		h.Horizon = c.window.from
	}
	changes := report.Changes
	err = kind.Replace(ctx, c.scan.Files(), c.out(), c.unchanged, h, func(body io.Writer) (err error) {
		defer c.closeOld() // Windows does not replace a file that is open
		if retrying || c.expired {
			changes.Remembered, changes.Retried, err = c.amend(ctx, body, h)
			return err
		}
		_, err = io.CopyBuffer(body, c.draft.Reader(), make([]byte, chunkSize))
		return err
	})
	if err != nil {
		return err
	}
	c.setChanges(changes)
	if retrying {
		c.warn(fmt.Sprintf("the commit left out %s of this run's objects, to come again", humanize.Comma(changes.Retried)))
	}
	if log := c.scan.Settings().Effort.Logger; log != nil {
		log.InfoContext(ctx, "committed", "state", c.path, "", changes)
	}
	return nil
}

// amend writes the draft less what has expired, and with each retried object as the old state had it.
func (c *comparison) amend(ctx context.Context, w io.Writer, h header) (remembered, retried int64, err error) {
	table, draft, known, retry := newTableWriter(w), newTableReader(c.draft.Reader()), c.known(), newCursor(ctx, &c.retries.sorter)
	defer retry.stop()
	expiry := c.newExpiry(h.Horizon)
	keep := func(e *entry) error {
		remembered++
		return table.add(e)
	}
	// undo takes back the change of the next retried object, whose entry in the draft may be nil.
	undo := func(listed *entry) error {
		was, err := known.seek(retry.path)
		switch {
		case err != nil:
			return err
		case listed == nil && (!was || !c.Deleted), listed != nil && was && bytes.Equal(listed.version, known.version):
			// Most likely it is a misspelling of one that failed, and that one would be lost.
			return fmt.Errorf("%.1100q is to come again, but was not in this run's list: give addresses exactly as the list has them", c.objectAt(retry.path).URI())
		case was:
			err = keep(&known.entry)
		}
		retried++
		return cmp.Or(err, retry.next())
	}

	err = cmp.Or(draft.next(), retry.next())
	for err == nil && (!draft.ended || !retry.ended) {
		switch order := bytes.Compare(draft.path, retry.path); {
		case retry.ended || !draft.ended && order < 0:
			if !expiry.passed(draft.path) {
				err = keep(&draft.entry)
			}
			err = cmp.Or(err, draft.next())
		case draft.ended || order > 0:
			err = undo(nil)
		default:
			err = cmp.Or(undo(&draft.entry), draft.next())
		}
	}
	return remembered, retried, cmp.Or(err, table.close())
}
