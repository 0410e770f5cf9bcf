package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sorted"
)

// pageObjects is the most objects in a page of changes, as in a page of S3's.
const pageObjects = 1000

// A merger walks the sorted listing and the old state side by side. It gives the changes, and writes
// the draft of the next state.
type merger struct {
	*comparison
	take     func(record.Batch) error
	known    *tableReader // at the first entry that the listing has not reached
	table    *tableWriter
	selector *question.Selector
	expiry   *expiry
	unlisted []string
	partial  bool // the listing has failed, so what it lacks proves nothing

	entry    entry           // scratch
	versions []record.Object // of one key, which the next batch may have more of
	page     []record.Object
	changes  record.Changes
	missing  int64 // known objects that the listing lacks
	lost     int64 // those of them that did not leave in the ordinary way, as by the window
	unseen   int64 // known objects under a prefix that was not listed
}

func (c *comparison) newMerger(take func(record.Batch) error) (*merger, error) {
	report := c.Stream.Report()
	c.window = c.windowOf(report.Time)
	m := &merger{
		comparison: c, take: take, known: c.known(), table: newTableWriter(c.draft),
		selector: c.Question().NewSelector(), expiry: c.newExpiry(c.window.horizon), unlisted: report.Unlisted,
	}
	return m, m.nextKnown()
}

func (m *merger) add(b record.Batch) (err error) {
	m.partial = b.Partial
	for i := 0; i < len(b.Objects) && err == nil; i++ {
		o := &b.Objects[i]
		if !m.byVersion {
			if err = m.compare(o); err == nil {
				err = m.give(o)
			}
			continue
		}
		if len(m.versions) > 0 && sorted.Compare(&m.versions[0], o) != 0 {
			err = m.compareVersions()
		}
		m.versions = append(m.versions, *o)
	}
	if err != nil {
		return err
	}
	return m.flush()
}

// compareVersions deals with those of a key in the order of the table, and gives them in their own.
func (m *merger) compareVersions() error {
	byID := make([]*record.Object, len(m.versions))
	for i := range byID {
		byID[i] = &m.versions[i]
	}
	slices.SortFunc(byID, func(a, b *record.Object) int { return strings.Compare(a.Version.ID, b.Version.ID) })
	for _, o := range byID {
		if err := m.compare(o); err != nil {
			return err
		}
	}
	for i := range m.versions {
		if err := m.give(&m.versions[i]); err != nil {
			return err
		}
	}
	m.versions = m.versions[:0]
	return nil
}

// finish deals with what is left after a listing that has ended with listErr.
func (m *merger) finish(ctx context.Context, listErr error) (err error) {
	if listErr == nil || m.partial && errors.As(listErr, new(*lister.IncompleteError)) {
		err = m.compareVersions()
		for err == nil && listErr == nil && !m.known.ended {
			err = cmp.Or(m.miss(), ctx.Err())
		}
		if err == nil {
			err = m.flush()
		}
	}
	m.setChanges(m.changes)
	if writeErr := m.table.close(); err == nil && writeErr != nil {
		err = m.writeError(writeErr)
	}
	return cmp.Or(err, listErr)
}

func (m *merger) nextKnown() error {
	if m.known.ended {
		return nil
	}
	if err := m.known.next(); err != nil {
		return m.readError(err)
	}
	return nil
}

// compare sets the Change of a listed object, and first deals with the known ones before it.
func (m *merger) compare(o *record.Object) error {
	e := &m.entry
	e.path, e.version = m.appendPath(e.path[:0], o), appendVersion(e.version[:0], o)
	for !m.known.ended && bytes.Compare(m.known.path, e.path) < 0 {
		if err := m.miss(); err != nil {
			return err
		}
	}
	known, outside := !m.known.ended && bytes.Equal(m.known.path, e.path), o.Change == record.Outside
	switch {
	case outside && known: // it has left the selection, and has not gone
		m.forget(false)
		fallthrough
	case outside:
		o.Change = 0
	case !known:
		m.changes.Added, o.Change = m.changes.Added+1, record.Added
	case bytes.Equal(m.known.version, e.version):
		m.changes.Unchanged++
	default:
		m.changes.Overwritten, o.Change = m.changes.Overwritten+1, record.Overwritten
	}
	if !outside {
		if err := m.remember(e); err != nil {
			return err
		}
	}
	if !known {
		return nil
	}
	return m.nextKnown()
}

func (m *merger) remember(e *entry) error {
	if m.expiry.passed(e.path) {
		m.expired = true
	} else {
		m.changes.Remembered++
	}
	if err := m.table.add(e); err != nil {
		return m.writeError(err)
	}
	return nil
}

func (m *merger) forget(gone bool) {
	if m.missing++; gone || m.adopted {
		m.lost++
	}
}

// miss deals with the next known object, which the listing lacks. It has gone only if the listing is
// complete, covers it, and would have selected its key.
func (m *merger) miss() (err error) {
	if m.partial {
		return m.nextKnown()
	}
	o := m.objectAt(m.known.path)
	selected := m.selector.Selects(o.Bucket, o.Key)
	if selected && slices.ContainsFunc(m.unlisted, func(prefix string) bool { return strings.HasPrefix(o.URI(), prefix) }) {
		m.unseen++
		return cmp.Or(m.remember(&m.known.entry), m.nextKnown())
	}
	if m.forget(selected); selected && m.Deleted {
		m.changes.Deleted++
		o.Change, o.ETag, o.Partitions = record.Deleted, etagOf(string(m.known.version)), m.selector.Reader(o.Bucket, o.Key).Partitions(o.Key)
		err = m.give(&o)
	}
	return cmp.Or(err, m.nextKnown())
}

// give passes on an object that has a Change.
func (m *merger) give(o *record.Object) error {
	if o.Change == 0 {
		return nil
	}
	if m.page = append(m.page, *o); len(m.page) < pageObjects {
		return nil
	}
	return m.flush()
}

func (m *merger) flush() error {
	if len(m.page) == 0 {
		return nil
	}
	page := m.page
	m.page = m.page[:0]
	return m.take(record.Batch{Objects: page, Partial: m.partial})
}
