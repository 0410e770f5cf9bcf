package sorted

import (
	"container/heap"
	"context"

	"github.com/s3scan/s3scan/pipeline/internal/block"
)

// minWhole is the fewest records for which a block is passed on as it is. Smaller blocks are
// gathered into larger ones, which are cheaper to store and to hand on.
const minWhole = 32

// An input is a sorted sequence of blocks, and a position in it.
type input struct {
	span
	block.Cursor
	order   Order
	age     int      // of equal records, that of the older input comes first
	at      position // of the current record
	atStart bool
	more    runReader // the blocks after span
}

// before reports whether a position in this input comes before the current record of another.
func (in *input) before(p *position, other *input) bool {
	order := in.order.compare(p, &other.at)
	return order < 0 || order == 0 && in.age < other.age
}

// start moves to the first record of the current block.
func (in *input) start() error {
	if err := in.Reset(in.data); err != nil {
		return err
	}
	err := in.next()
	in.atStart = true
	return err
}

func (in *input) next() error {
	err := in.Next()
	in.at, in.atStart = in.order.ofRecord(&in.Record), false
	return err
}

// nextBlock moves to the first record of the next block, if there is one.
func (in *input) nextBlock() (ok bool, err error) {
	if in.span, ok, err = in.more.next(); !ok {
		return false, err
	}
	return true, in.start()
}

// A merger passes blocks on in order.
type merger struct {
	ctx     context.Context
	emit    func(span) error
	pending block.Builder
	last    position // of the last record in pending, without its path
}

// merge calls emit with blocks that hold all records of the inputs in order, and equal ones in the
// order of the inputs. A block is valid only during the call.
func merge(ctx context.Context, order Order, inputs []*input, emit func(span) error) error {
	waiting := make(inOrder, 0, len(inputs))
	for age, in := range inputs {
		var err error
		in.order, in.age = order, age
		ok := in.data != nil
		if ok {
			err = in.start()
		} else {
			ok, err = in.nextBlock()
		}
		if err != nil {
			return err
		}
		if ok {
			waiting = append(waiting, in)
		}
	}
	heap.Init(&waiting)
	m := merger{ctx: ctx, emit: emit}
	for len(waiting) > 0 {
		more, err := m.takeUpTo(waiting[0], waiting.second())
		switch {
		case err != nil:
			return err
		case more:
			heap.Fix(&waiting, 0)
		default:
			heap.Pop(&waiting)
		}
	}
	return m.flush()
}

// takeUpTo passes on the records of in that sort before the current one of bound, which is nil for none. It
// reports whether any are left.
func (m *merger) takeUpTo(in *input, bound *input) (more bool, err error) {
	within := func(p *position) bool { return bound == nil || in.before(p, bound) }
	for within(&in.at) {
		if in.atStart && in.Left()+1 >= minWhole && within(&in.last) {
			if err := m.flush(); err != nil {
				return false, err
			}
			if err := m.send(in.span); err != nil {
				return false, err
			}
		} else {
			m.last.rank, m.last.newer = in.at.rank, in.at.newer
			if m.pending.Add(&in.Record); m.pending.Len() == blockObjects {
				if err := m.flush(); err != nil {
					return false, err
				}
			}
			if in.Left() > 0 {
				if err := in.next(); err != nil {
					return false, err
				}
				continue
			}
		}
		if ok, err := in.nextBlock(); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (m *merger) flush() error {
	if m.pending.Len() == 0 {
		return nil
	}
	data, last := m.pending.Finish()
	return m.send(span{data, position{m.last.rank, last, m.last.newer}})
}

func (m *merger) send(s span) error {
	if err := m.ctx.Err(); err != nil {
		return err
	}
	return m.emit(s)
}

// inOrder is a heap of inputs, by the position of the current record.
type inOrder []*input

func (h inOrder) Len() int           { return len(h) }
func (h inOrder) Less(i, j int) bool { return h[i].before(&h[i].at, h[j]) }
func (h inOrder) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *inOrder) Push(x any)        { *h = append(*h, x.(*input)) }

func (h *inOrder) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// second returns the input whose record comes second, or nil if there are none.
func (h inOrder) second() *input {
	switch {
	case len(h) < 2:
		return nil
	case len(h) > 2 && h.Less(2, 1):
		return h[2]
	}
	return h[1]
}
