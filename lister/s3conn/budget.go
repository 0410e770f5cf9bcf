package s3conn

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A budget holds tries to MaxRPS and MaxRequests.
type budget struct {
	rate   *rate.Limiter
	pacing atomic.Int64 // tries that wait for the rate limit

	most        int64
	made, ended atomic.Int64
	spent       chan struct{} // closed when the last try that is allowed has ended
}

func newBudget(opts Options) *budget {
	b := &budget{most: opts.MaxRequests, spent: make(chan struct{})}
	if opts.MaxRPS > 0 {
		b.rate = rate.NewLimiter(rate.Limit(opts.MaxRPS), 1)
	}
	return b
}

func (b *budget) unlimited() bool { return b.rate == nil && b.most == 0 }

// begin waits until a try may start. Unless it fails, end is due.
func (b *budget) begin(ctx context.Context) error {
	if b.rate != nil {
		b.pacing.Add(1)
		err := sleep(ctx, b.rate.Reserve().Delay())
		if b.pacing.Add(-1); err != nil {
			return err
		}
	}
	if b.made.Add(1) > b.most && b.most > 0 {
		select { // the refusal ends the run, which would throw away replies that are paid for
		case <-b.spent:
		case <-ctx.Done():
		}
		return &Error{Kind: RequestLimit, text: fmt.Sprintf("%d were allowed", b.most)}
	}
	return nil
}

func (b *budget) end() {
	if b.ended.Add(1) == b.most {
		close(b.spent)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
