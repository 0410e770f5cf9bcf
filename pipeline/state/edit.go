package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// Seed marks as loaded all that a scan selects, and returns how many that is. The scan need not be that
// of the job, and the rest of the state stays as it is. A state that Seed has made belongs to the first job
// that uses it.
func Seed(ctx context.Context, path string, scan *pipeline.Scan) (int64, error) {
	return edit(ctx, path, (*flow.Scan)(scan), status{}, func(e *editor) error {
		q := e.scan.Question()
		if !e.stored.exists() {
			e.stored.Resource, e.stored.ByVersion = sealed.OwnerOf(q).Resource, q.Versions
		} else if q.Versions != e.stored.ByVersion {
			return kind.Refuse(path, errors.New("give --versions if and only if its job has it"))
		}
		return e.mark(ctx, e.scan, record.FieldETag)
	})
}

// Forget has all that a scan selects come again as new, and returns how many that is. The scan need not be
// that of the job. It is asked of the state alone, unless the job has a window that moves, or the filter
// tests sizes or times: then it lists too, and what it finds comes although the window has left it.
func Forget(ctx context.Context, path string, scan *pipeline.Scan) (int64, error) {
	return edit(ctx, path, (*flow.Scan)(scan), status{due: record.Added, had: true}, func(e *editor) error {
		if !e.stored.exists() {
			return kind.Refuse(path, fs.ErrNotExist)
		}
		q, settings := e.scan.Question(), e.scan.Settings()
		lists := e.stored.Moves || !q.KeyDecides() || settings.Limit > 0
		if q.KeyDecides() && settings.Limit == 0 {
			options, known := q.Options, settings
			options.Versions, options.AsOf, known.From = false, "", keys{e.stored.table, e.paths()}
			scan, err := flow.New(q.Dataset, options, known)
			if err == nil {
				err = e.mark(ctx, scan, 0)
			}
			// Where the state has forgotten, it may lack what the question is about.
			if err != nil && (!lists || !errors.Is(err, lister.ErrNoSuchKey) && !errors.Is(err, pipeline.ErrInvalid)) {
				return err
			}
		}
		if !lists {
			return nil
		} else if e.stored.ByVersion && !q.Versions {
			return kind.Refuse(path, errors.New("its job has --versions, and so must this"))
		}
		return e.mark(ctx, e.scan, 0)
	})
}

// An editor gives some objects one status.
type editor struct {
	*step
	scan   *flow.Scan
	status status
	marked sorted.Sorter // with keyOf for keys
}

func (e *editor) paths() paths { return paths{e.stored.ByVersion} }

func edit(ctx context.Context, path string, scan *flow.Scan, s status, find func(*editor) error) (count int64, err error) {
	e := &editor{step: &step{path: path}, scan: scan, status: s}
	defer e.marked.Close()
	defer e.Close()
	if err := refusal.All(e.Terms().Faults...); err != nil {
		return 0, err
	}
	if err := e.read(ctx, scan.Files(), scan.Question().Now); err != nil {
		return 0, err
	}
	if err := find(e); err != nil {
		return 0, err
	}
	next, err := makeTable("", func(add func(*entry) error) (err error) {
		count, err = e.apply(ctx, add)
		return err
	})
	if err == nil && count == 0 {
		err = fmt.Errorf("%w, so the state is as it was", record.ErrEmpty)
	} else if err == nil {
		err = e.guard(ctx, scan.Files(), next.size())
	}
	if err != nil {
		next.close()
		return 0, err
	}
	h := e.stored.header
	h.Run = ""
	if err := e.stored.replace(ctx, scan.Files(), path, h, next); err != nil {
		return 0, e.writeError(err)
	}
	return count, nil
}

// mark adds what a scan selects. An object that comes from the state itself has a negative size.
func (e *editor) mark(ctx context.Context, scan *flow.Scan, needs record.Fields) error {
	terms := e.Terms()
	terms.Needs, terms.Asks.Fields = needs, record.AllFields
	pass, err := scan.Open(ctx, terms.Refusing(record.Folders, "a state is edited by its files: leave out --folders"))
	if err != nil {
		return err
	}
	defer pass.Close()
	sized := scan.Settings().From == nil || scan.Settings().From.Fields()&record.FieldSize != 0
	return pass.Each(ctx, func(b record.Batch) error {
		for i := range b.Objects {
			o := &b.Objects[i]
			if o.Key, o.Version = e.paths().keyOf(o), nil; !sized {
				o.Size = -1
			}
		}
		return e.marked.Add(ctx, b.Objects)
	})
}

// apply gives the entries of the next state, and counts those that were marked.
func (e *editor) apply(ctx context.Context, add func(*entry) error) (count int64, _ error) {
	known := e.stored.reader()
	var last entry
	// keep gives the known entries that come before a path, or all that are left.
	keep := func(before []byte) (err error) {
		for ; err == nil && !known.ended && (before == nil || bytes.Compare(known.path, before) < 0); err = cmp.Or(err, known.next()) {
			known.offered = false
			if key, _, ok := bytes.Cut(known.path, []byte("\x00\x00")); ok && bytes.Equal(key, last.path) { // a version of a marked key
				known.status, count = e.status, count+1
			}
			err = add(&known.entry)
		}
		return err
	}
	if err := known.next(); err != nil {
		return 0, err
	}
	var path []byte
	err := e.marked.Each(ctx, func(objects []record.Object) error {
		for i := range objects {
			o := &objects[i]
			if path = (paths{}).appendPath(path[:0], o); bytes.Equal(path, last.path) {
				continue
			} else if err := keep(path); err != nil {
				return err
			}
			last.path, last.status = append(last.path[:0], path...), e.status
			if e.stored.ByVersion && !bytes.Contains(path, []byte("\x00\x00")) {
				continue
			}
			last.set(o, o.Size >= 0)
			err := add(&last)
			if count++; err == nil && !known.ended && bytes.Equal(known.path, path) {
				err = known.next()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = keep(nil)
	}
	return count, err
}

// keys is those of a table as a saved listing.
type keys struct {
	table
	paths
}

func (keys) Fields() record.Fields { return record.FieldBucket | record.FieldKey }

func (k keys) Read(ctx context.Context, _ record.Fields, emit func([]record.Object) error) error {
	var page []record.Object
	err := k.each(func(e *entry) (err error) {
		o := k.objectAt(e.path)
		if page = append(page, record.Object{Bucket: o.Bucket, Key: o.Key}); len(page) == pageObjects {
			page, err = page[:0], cmp.Or(ctx.Err(), emit(page))
		}
		return err
	})
	if err != nil {
		return err
	}
	return emit(page)
}
