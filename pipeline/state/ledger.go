package state

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A ledger records what the consumer of a round has loaded.
type ledger struct {
	*comparison
	header  header
	draft   table // the next state, with the list as offered; zero once that has been stored
	differs bool  // from the last state, even if nothing is loaded

	through []byte       // what has been recorded
	cursor  *tableReader // in base, at the last of the exceptions
	except  *tableWriter // the marks since base was made, or nil

	spent     int64          // on files of progress since then, in bytes
	unchanged blob.Condition // of that file; zero if it is not known
}

// base returns the table that the progress applies to.
func (l *ledger) base() table {
	if l.draft.file != nil {
		return l.draft
	}
	return l.stored.table
}

// commit records the list up to a path, or if that is nil all of it. A part costs a file of progress, until
// those have cost as much as the state would.
func (l *ledger) commit(ctx context.Context, through []byte) error {
	p := progress{Run: l.header.Run, Through: through, MaxAttempts: l.MaxAttempts}
	except, err := l.collect(ctx, p)
	switch {
	case err != nil:
		return err
	case through == nil && !l.differs && l.Out == "":
		return nil
	case through == nil || l.header.Run == "" || l.spent > l.base().size():
		err = l.storeState(ctx, p, except)
	default:
		err = l.storeProgress(ctx, p, except)
	}
	if log := l.scan.Settings().Effort.Logger; err == nil && log != nil && through == nil {
		log.InfoContext(ctx, "committed", "state", l.path, "", l.Report().Changes)
	} else if err == nil && log != nil && len(through) > 0 {
		log.InfoContext(ctx, "committed a batch", "state", l.path)
	}
	l.through = through
	return err
}

// collect checks the consumer's marks, and returns them with the earlier ones. The table is not to be closed.
func (l *ledger) collect(ctx context.Context, p progress) (table, error) {
	err := l.marks.drain(ctx, func(mark *entry) (err error) {
		if l.except == nil {
			if l.except, err = newTableWriter(l.TempDir); err != nil {
				return err
			}
			l.cursor = l.base().reader()
		}
		found, err := l.cursor.seek(mark.path)
		if err != nil {
			return err
		} else if !found || !l.cursor.offered || !p.covers(mark.path) || bytes.Compare(mark.path, l.through) <= 0 {
			// Most likely it is a misspelling of one that failed, and that one would be lost.
			return fmt.Errorf("%.1100q is to come again, but was not in this run's list: give addresses exactly as the list has them", l.objectAt(mark.path).URI())
		}
		if after := l.cursor.status; mark.attempts > 0 {
			p.fail(&after)
			l.note(func() {
				if l.changes.Retried++; len(l.failed) < record.MostFailures {
					l.failed = append(l.failed, record.Failure{URI: l.objectAt(mark.path).URI(), Attempts: after.attempts, SetAside: after.aside})
				}
			})
		} else if after.attempts == 0 {
			l.header.Left++
		}
		return l.except.add(mark)
	})
	if err != nil || l.except == nil {
		return table{}, err
	}
	return l.except.table()
}

func (l *ledger) storeState(ctx context.Context, p progress, except table) error {
	var counts tally
	expiry := expiry{paths: l.paths, selector: l.Question().NewSelector(), horizon: l.header.Horizon}
	next, err := makeTable(l.TempDir, func(add func(*entry) error) error {
		return p.settle(l.base(), except, func(e *entry) error {
			if e.due == 0 && expiry.passed(e.path) {
				return nil
			}
			counts.add(e)
			return cmp.Or(ctx.Err(), add(e))
		})
	})
	if err != nil {
		return err
	}
	if l.header.Run = ""; len(p.Through) > 0 {
		l.header.Run = rand.Text()
	}
	l.close()
	l.spent, l.unchanged = 0, blob.Condition{}
	if l.Out != "" {
		defer next.close()
		_, err = kind.Replace(ctx, l.scan.Files(), l.Out, blob.Condition{}, l.header, next.copyTo)
	} else {
		err = l.stored.replace(ctx, l.scan.Files(), l.path, l.header, next)
	}
	if err == nil {
		l.note(func() { counts.fill(&l.changes) })
		l.endFirst(ctx)
	}
	return err
}

// storeProgress first looks whether another run has taken the state, since the progress would then be void.
func (l *ledger) storeProgress(ctx context.Context, p progress, except table) error {
	files, name := l.scan.Files(), l.path+progressSuffix
	if current, err := l.stored.isCurrent(ctx, files, l.path); err != nil || !current {
		return cmp.Or(err, ErrOvertaken)
	}
	var err error
	if l.unchanged == (blob.Condition{}) {
		l.unchanged, err = files.Unchanged(ctx, name)
	}
	if err == nil {
		l.spent += except.size()
		l.unchanged, err = progressKind.Replace(ctx, files, name, l.unchanged, p, except.copyTo)
	}
	return overtaken(err)
}

func (l *ledger) close() {
	if l.draft.close(); l.except != nil {
		t, _ := l.except.table() // its content is no longer wanted
		t.close()
		l.except = nil
	}
}
