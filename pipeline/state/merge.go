package state

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/drain"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// pageObjects is the most objects in a page of changes, as in a page of S3's.
const pageObjects = 1000

// merge walks the sorted listing and the old state side by side. It sends the changes, writes the
// draft of the next state, and reviews the result.
func (r *Round) merge(ctx context.Context, found *listing, send func([]pipeline.Object) error) error {
	m := merger{
		round: r, found: found, send: send,
		known: r.known(), pruned: newCursor(ctx, &found.pruned), draft: newTableWriter(r.draft),
		selects: r.scan.Selector(), expiry: expiry{scan: r.scan, horizon: r.window.horizon},
	}
	defer m.pruned.stop()
	err := m.run(ctx)
	if writeErr := m.draft.close(); err == nil && writeErr != nil {
		err = r.writeError(writeErr)
	}
	r.setStats(m.stats)
	if err != nil || !found.complete {
		return err
	}
	if info, err := r.draft.Stat(); err != nil {
		return r.writeError(err)
	} else if err := r.file.store.check(ctx, info.Size()); err != nil {
		return errors.New(err.Error()) // no refusal, since objects have been sent
	}
	s := m.stats
	r.expired = s.Remembered < s.Added+s.Overwritten+s.Unchanged
	return r.review(s.Added+s.Overwritten+s.Unchanged, s.Overwritten+s.Unchanged+m.missing, m.lost)
}

// mergeThenSend is merge for a round whose review can fail. It holds the changes back until then,
// since a consumer cannot take back what it has done about a million deletions.
func (r *Round) mergeThenSend(ctx context.Context, found *listing, send func([]pipeline.Object) error) error {
	held := sorted.Sorter{Dir: r.file.opts.TempDir}
	defer held.Close()
	if err := r.merge(ctx, found, func(objects []pipeline.Object) error { return held.Add(ctx, objects) }); err != nil {
		return err
	}
	return held.Each(ctx, send)
}

type merger struct {
	round   *Round
	found   *listing
	send    func([]pipeline.Object) error
	known   *tableReader // at the first entry that the listing has not reached
	pruned  *cursor
	draft   *tableWriter
	selects func(bucket, key string) bool
	expiry  expiry

	entry   entry // scratch
	changes []pipeline.Object
	stats   Stats
	missing int64 // known objects that the listing lacks
	lost    int64 // those of them that did not leave in the ordinary way, as by the window
}

func (m *merger) run(ctx context.Context) error {
	if err := m.nextKnown(); err != nil {
		return err
	}
	sorted := func(ctx context.Context, pages chan<- pipeline.Page) error { // decodes beside the comparing
		defer close(pages)
		return m.found.selected.Each(ctx, func(objects []pipeline.Object) error {
			return drain.Send(ctx, pages, pipeline.Page{Objects: objects})
		})
	}
	err := drain.Each(ctx, sorted, func(page pipeline.Page) error {
		for i := range page.Objects {
			if err := m.compare(&page.Objects[i]); err != nil {
				return err
			}
		}
		if len(m.changes) < len(page.Objects)/2 {
			detach(m.changes)
		}
		return m.flush()
	})
	for err == nil && !m.known.ended {
		if err = ctx.Err(); err == nil {
			err = m.miss()
		}
	}
	if err != nil {
		return err
	}
	return m.flush()
}

func (m *merger) nextKnown() error {
	if m.known.ended {
		return nil
	}
	if err := m.known.next(); err != nil {
		return m.round.readError(err)
	}
	return nil
}

// compare deals with a listed object, and first with the known ones before it.
func (m *merger) compare(o *pipeline.Object) error {
	e := &m.entry
	e.set(o)
	for !m.known.ended && bytes.Compare(m.known.path, e.path) < 0 {
		if err := m.miss(); err != nil {
			return err
		}
	}
	if err := m.draft.add(e); err != nil {
		return m.round.writeError(err)
	}
	if !m.expiry.passed(e.path) {
		m.stats.Remembered++
	}
	switch {
	case m.known.ended || !bytes.Equal(m.known.path, e.path):
		m.stats.Added++
		return m.give(*o, pipeline.Added)
	case bytes.Equal(m.known.version, e.version):
		m.stats.Unchanged++
	default:
		m.stats.Overwritten++
		if err := m.give(*o, pipeline.Overwritten); err != nil {
			return err
		}
	}
	return m.nextKnown()
}

// miss deals with the next known object, which the listing lacks. It has gone only if the listing is
// complete, did not drop it for its size or its time, and would have selected its key.
func (m *merger) miss() error {
	if !m.found.complete {
		return m.nextKnown()
	}
	exists, err := m.pruned.seek(m.known.path)
	if err != nil {
		return err
	}
	r := m.round
	bucket, key := splitPath(string(m.known.path))
	gone := !exists && !m.found.isOwn(bucket, key) && m.selects(bucket, key)
	if m.missing++; gone || r.adopted {
		m.lost++
	}
	if gone && r.file.opts.Deleted {
		m.stats.Deleted++
		o := pipeline.Object{Bucket: bucket, Key: key, ETag: etagOf(string(m.known.version)), Partitions: r.scan.Partitions(bucket, key)}
		if err := m.give(o, pipeline.Deleted); err != nil {
			return err
		}
	}
	return m.nextKnown()
}

func (m *merger) give(o pipeline.Object, change pipeline.Change) error {
	o.Change = change
	if m.changes = append(m.changes, o); len(m.changes) < pageObjects {
		return nil
	}
	err := m.flush()
	m.changes = make([]pipeline.Object, 0, pageObjects) // one full page is most often followed by another
	return err
}

func (m *merger) flush() error {
	changes := m.changes
	if len(changes) == 0 {
		return nil
	}
	m.changes = nil
	return m.send(changes)
}

// detach copies the strings of a few objects, so that whoever keeps them does not keep a whole page.
func detach(objects []pipeline.Object) {
	for i := range objects {
		o := &objects[i]
		o.Bucket, o.Key, o.ETag = strings.Clone(o.Bucket), strings.Clone(o.Key), strings.Clone(o.ETag)
	}
}
