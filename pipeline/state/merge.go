package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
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
	take               func(record.Batch) error
	q                  *question.Question
	known              *tableReader // at the first entry that the listing has not reached
	draft              *tableWriter
	bounded, unbounded *question.Selector
	witness            witness
	unlisted           []string
	blank              bool // it has ended with nothing at all, which is no proof that an object need not come
	partial            bool // the listing has failed, so what it lacks proves nothing

	entry    entry           // scratch
	versions []record.Object // of one key, which the next batch may have more of
	page     []record.Object

	changes         record.Changes
	tally           tally // of the draft
	differs         bool  // there is something to commit
	listed, offered int64
	loaded          int64 // known objects that the consumer has
	lost            int64 // those of them that have left, and not in the ordinary way, as by the window
	unseen          int64 // known objects under a prefix that was not listed
	firstGone       string
}

func (c *comparison) newMerger(take func(record.Batch) error) (*merger, error) {
	report, q := c.Stream.Report(), c.Question()
	draft, err := newTableWriter(c.TempDir)
	if err != nil {
		return nil, c.writeError(err)
	}
	m := &merger{
		comparison: c, take: take, q: q, known: c.known().reader(), draft: draft, bounded: q.Bounded().NewSelector(), unbounded: q.Unbounded().NewSelector(),
		witness: witness{selector: q.NewSelector(), listed: report.Time}, unlisted: report.Unlisted,
		differs: c.last.Asked == nil || c.last.Run != "" || c.last.Begun.After(q.Now) || c.adopted || c.reopens || c.last.Left > 0 || c.last.Filed && !c.filed,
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
	return err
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

// finish deals with what is left after a listing that has ended with listErr. The table must be closed.
func (m *merger) finish(ctx context.Context, listErr error) (_ table, err error) {
	if listErr == nil || m.partial && errors.As(listErr, new(*lister.IncompleteError)) {
		err = m.compareVersions()
		m.blank = m.listed == 0
		for err == nil && listErr == nil && !m.known.ended {
			err = cmp.Or(m.miss(), ctx.Err())
		}
		if err == nil {
			err = m.flush()
		}
	}
	m.tally.fill(&m.changes)
	m.note(func() { m.comparison.changes = m.changes })
	draft, writeErr := m.draft.table()
	if err == nil && writeErr != nil {
		err = m.writeError(writeErr)
	}
	return draft, cmp.Or(err, listErr)
}

func (m *merger) nextKnown() error {
	if err := m.known.next(); err != nil {
		return m.readError(err)
	}
	if m.known.offered = false; !m.known.ended && m.known.due == 0 {
		m.loaded++
	}
	return nil
}

// compare sets the Change of a listed object that is to be given, and first deals with the known ones before it.
func (m *merger) compare(o *record.Object) error {
	e, k := &m.entry, m.known
	e.path = m.appendPath(e.path[:0], o)
	for !k.ended && bytes.Compare(k.path, e.path) < 0 {
		if err := m.miss(); err != nil {
			return err
		}
	}
	known, marked := !k.ended && bytes.Equal(k.path, e.path), o.Change
	if o.Change = 0; marked == record.Outside || (!known || k.due == 0) && m.q.Also(o.Bucket, o.Key) && !selects(m.bounded, o) {
		if !known {
			return nil
		}
		return cmp.Or(m.leave(), m.nextKnown())
	}
	if m.listed++; !m.partial {
		m.witness.see(o, keypath.Folder(o.Key))
	}
	e.set(o, m.sized)
	switch same := known && k.due != record.Deleted && k.matches(e.stamp, o, m.last.Listed); {
	case same:
		e.status = k.status
	case known && k.due != record.Added && k.due != record.Deleted:
		e.status = status{due: record.Overwritten}
	case !known && m.past.gave(o):
		e.status = status{}
	default:
		e.status = status{due: record.Added, had: known && k.had}
	}
	m.differs = m.differs || !known || e.status != k.status || !e.equal(k.stamp)
	if e.due == 0 {
		m.changes.Unchanged++
	} else if marked != record.Waiting {
		m.offer(e, o)
	}
	if err := m.remember(e); err != nil || !known {
		return err
	}
	return m.nextKnown()
}

// offer has a due object given, unless it has been set aside or must let others go first.
func (m *merger) offer(e *entry, o *record.Object) {
	if m.keepsAside(e.status) || !m.ration.take(e.attempts) {
		return
	}
	m.offered, m.differs, e.offered, e.aside, o.Change = m.offered+1, true, true, false, e.due
	switch e.due {
	case record.Added:
		m.changes.Added++
	case record.Overwritten:
		m.changes.Overwritten++
	default:
		m.changes.Deleted++
	}
}

func (m *merger) remember(e *entry) error {
	if !e.offered {
		m.tally.add(e)
	} else if e.due != record.Deleted { // as it will be, if all goes well
		m.tally.loaded++
	}
	if err := m.draft.add(e); err != nil {
		return m.writeError(err)
	}
	return nil
}

// forget accounts for the next known object. One that the window has left can as well be dropped next time.
func (m *merger) forget(gone bool) {
	if m.differs = m.differs || gone || m.known.due != 0; (gone || m.adopted) && m.known.due == 0 {
		m.lost++
	}
}

// leave deals with the next known object, which has left the selection and has not gone. One that is due may
// have done so only because the clock has been set back.
func (m *merger) leave() error {
	if m.known.due != 0 && m.q.Plan.Motion().End && !m.adopted {
		return m.remember(&m.known.entry)
	}
	m.forget(false)
	return nil
}

// miss deals with the next known object, which the listing lacks. It has gone only if the listing is
// complete, covers it, and would have selected its key.
func (m *merger) miss() (err error) {
	if m.partial {
		return m.nextKnown()
	}
	e := &m.known.entry
	o := m.objectAt(e.path)
	covered := m.bounded.Selects(o.Bucket, o.Key)
	due := !covered && e.due != 0 && m.unbounded.Selects(o.Bucket, o.Key)
	switch {
	case m.blank && (covered || due) && e.due != 0 && (!m.Deleted || e.unheard()): // it may yet be there
		err = m.remember(e)
	case !covered && !due:
		err = m.leave()
	case slices.ContainsFunc(m.unlisted, func(prefix string) bool { return strings.HasPrefix(o.URI(), prefix) }):
		m.unseen++
		err = m.remember(e)
	case !m.Deleted || e.unheard():
		m.forget(true)
	default:
		if err := m.Overlooks(o.Bucket, o.Key); err != nil {
			return err
		}
		if m.firstGone = cmp.Or(m.firstGone, o.URI()); e.due != record.Deleted {
			m.forget(true)
			e.status = status{due: record.Deleted}
		}
		if o.Partitions = m.bounded.Reader(o.Bucket, o.Key).Partitions(o.Key); !e.timed {
			o.ETag = string(e.tag)
		}
		m.offer(e, &o)
		err = cmp.Or(m.remember(e), m.give(&o))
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
	page := m.page
	m.page = m.page[:0]
	return m.take(record.Batch{Objects: page})
}
