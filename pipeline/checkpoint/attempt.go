package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// An attempt is the stream of a checkpoint.
type attempt struct {
	flow.Stream
	path, target string
	unlock       func()

	start    header
	resumed  bool
	former   []string // the exclusions of the release that began it, if they are not ours
	warning  string   // why it was not, if the user would expect it
	journal  *journal // nil if there is a receiver
	receiver record.Receiver
	saver    *saver
}

func (a *attempt) Each(ctx context.Context, take func(record.Batch) error) error {
	if err := a.begin(); err != nil {
		return err
	}
	if a.journal != nil {
		err := a.journal.replay(a.start.Dropped, func(objects []record.Object) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return take(record.Batch{Objects: objects})
		})
		if err != nil {
			return err
		}
	}
	p := progress{attempt: a, all: a.start.Done, byUnit: map[uint64]record.Sum{}}
	err := a.Stream.Each(ctx, func(b record.Batch) error {
		if err := p.note(&b); err != nil {
			return err
		}
		defer a.saver.look()
		return take(record.Batch{Objects: b.Objects, Uploads: b.Uploads})
	})
	if err == nil {
		// The consumer may have long to go, sorting or uploading, and may yet fail.
		return p.mark(&lister.Position{Work: make([]lister.Work, len(a.start.Work))}, true)
	}
	if a.receiver != nil && ctx.Err() == nil && a.receiver.Await(ctx) == nil {
		a.saver.look() // so that the next attempt need not repeat the last pages
	}
	return err
}

// begin makes the files, which settles Now before any object is given.
func (a *attempt) begin() error {
	first := a.start
	if a.journal != nil {
		err := a.journal.open()
		if err == nil {
			first.Journal, err = a.journal.flush()
		}
		if err != nil {
			return err
		}
	}
	return a.saver.start(first)
}

// save moves the checkpoint, after making durable all that it passes.
func (a *attempt) save(h header) (err error) {
	if a.journal != nil {
		err = a.journal.file.Sync()
	} else {
		if file := a.receiver.File(); file != nil && h.Done != a.start.Done {
			h.Outputs, err = withOutput(h.Outputs, file) // first, so that a crash cannot leave less than it says
		}
		err = cmp.Or(err, a.receiver.Sync())
	}
	if err == nil {
		_, err = kind.Replace(context.Background(), blob.Store{}, a.path, blob.Condition{}, h, nil)
	}
	if err != nil {
		return fmt.Errorf("save checkpoint %q: %w", a.path, err)
	}
	return nil
}

func (a *attempt) Report() record.Report {
	r := a.Stream.Report()
	r.Sum, r.Resumed, r.Unlisted = record.Plus(r.Sum, a.start.Done), a.resumed, record.AppendNew(slices.Clone(a.start.Unlisted), r.Unlisted...)
	if a.receiver != nil {
		r.Given = a.start.Done
	}
	if a.warning != "" {
		r = record.Warned(r, a.warning)
	}
	return r
}

func (a *attempt) WhyEmpty() string {
	switch {
	case a.Report().Objects > 0:
		return ""
	case a.resumed: // the clues were in the pages of the earlier attempts
		return "neither this run nor the ones that it resumed selected any; 'scan explain' shows what is listed"
	}
	return a.Stream.WhyEmpty()
}

func (a *attempt) Commit(ctx context.Context) error {
	_ = a.saver.stop(false) // how far it had come no longer matters
	a.saver = nil
	// A journal without its checkpoint is harmless, and the reverse is damage.
	if err := os.Remove(a.target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("commit checkpoint %q: %w", a.path, err)
	}
	if a.journal != nil {
		a.journal.remove()
	}
	return a.Stream.Commit(ctx)
}

// Close saves what progress is still unsaved.
func (a *attempt) Close() (err error) {
	if a.saver != nil {
		err = a.saver.stop(true)
	}
	if a.journal != nil {
		a.journal.close()
	}
	a.unlock()
	return cmp.Or(err, a.Stream.Close())
}
