package flow

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A limit is the step that gives only the first objects. Of a Compared stream, the rest come next time.
type limit int64

func (n limit) Terms() record.Terms {
	terms := record.Terms{Who: "a limit", Adds: record.Limited}
	if n < 0 {
		terms.Faults = []error{fmt.Errorf("limit %d is negative: give a count such as 10", n)}
	}
	return terms
}

func (n limit) Open(ctx context.Context, in Input, d record.Demand) (Stream, error) {
	compared := in.Has(record.Compared)
	if compared {
		d.Quota = int64(n)
	} else {
		d.Limit = int64(n)
	}
	stream, err := in.Open(ctx, d)
	if err != nil {
		return nil, err
	}
	return &limited{Stream: stream, most: int64(n), compared: compared}, nil
}

type limited struct {
	Stream
	most     int64
	compared bool
	given    atomic.Pointer[record.Sum] // set once the stream has been cut
}

func (l *limited) Each(ctx context.Context, take func(record.Batch) error) error {
	given := l.Stream.Report().Given
	if given.Objects >= l.most {
		l.given.Store(&given)
		return nil
	}
	err := l.Stream.Each(ctx, func(b record.Batch) error {
		if left := l.most - given.Objects; int64(len(b.Objects)) > left {
			defer l.Again(b.Objects[left:]) // not before the consumer has committed those before them
			b.Objects = b.Objects[:left]
		}
		given = record.Plus(given, record.SumOf(b.Objects))
		if err := take(b); err != nil || l.compared || given.Objects < l.most {
			return err
		}
		l.given.Store(&given)
		return Enough
	})
	if errors.Is(err, Enough) && l.given.Load() != nil {
		return nil
	}
	return err
}

func (l *limited) Report() record.Report {
	report := l.Stream.Report()
	if given := l.given.Load(); given != nil {
		report.Sum = *given
	}
	return report
}

func (l *limited) Coverage() record.Coverage {
	c := l.Stream.Coverage()
	if l.given.Load() != nil {
		c.Only = fmt.Sprintf("what came within --limit %d", l.most)
	}
	return c
}
