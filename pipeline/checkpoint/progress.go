package checkpoint

import (
	"maps"
	"slices"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// progress turns the batches of an attempt into marks.
type progress struct {
	*attempt
	given  int64 // objects, in this attempt
	all    record.Sum
	byUnit map[uint64]record.Sum // of the units that may yet be listed again
}

// note accounts for a batch that is about to be given. Uploads are listed anew in each attempt.
func (p *progress) note(b *record.Batch) error {
	if len(b.Objects) > 0 && !b.Uploads {
		p.given, p.all, p.byUnit[b.Unit] = p.given+b.Sum.Objects, record.Plus(p.all, b.Sum), record.Plus(p.byUnit[b.Unit], b.Sum)
		if p.journal != nil {
			if err := p.journal.append(b.Unit, b.Objects); err != nil {
				return err
			}
		}
	}
	if b.Position == nil {
		return nil
	}
	return p.mark(b.Position, false)
}

// mark has the checkpoint move to a position, once the pages so far are safe.
func (p *progress) mark(at *lister.Position, last bool) (err error) {
	r := p.start
	r.Unlisted = p.Report().Unlisted
	r.Work, r.Done = at.Work, p.all
	// Only this position's Redo counts: a unit that an earlier one named may have finished since.
	open := make(map[uint64]record.Sum, len(at.Redo))
	for _, unit := range at.Redo {
		if t, ok := p.byUnit[unit]; ok {
			open[unit], r.Done = t, record.Minus(r.Done, t)
		}
	}
	p.byUnit = open
	if p.journal != nil {
		r.Dropped = slices.AppendSeq(slices.Clone(r.Dropped), maps.Keys(open))
		if r.Journal, err = p.journal.flush(); err != nil {
			return err
		}
	}
	return p.saver.offer(mark{r, p.given, last})
}
