package lister

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// One in turnEvery of the requests in flight, and at least leastTurns, may have its reply read
	// and waiting for the loop.
	turnEvery, leastTurns = 24, 8
	// longestTurn is how long a body that is slow to come keeps others waiting. That costs little,
	// since theirs arrive meanwhile.
	longestTurn = 50 * time.Millisecond
	// longestUnread is how long a reply waits for a turn. Servers drop one after 20 s or more.
	longestUnread = 10 * time.Second
)

// turns keeps replies in their sockets until the loop is nearly ready for them. Decoded at once, a
// burst of them would fill the heap, leave the processor's cache, and keep the loop from running.
type turns chan struct{}

func newTurns(inFlight int) turns { return make(turns, max(leastTurns, inFlight/turnEvery)) }

// during runs fetch, whose wait takes a turn, and then hand, with the turn if it has not run out.
// The probe takes none: the replies ahead of it would all be held in memory until it had been read.
func (t turns) during(r request, fetch func(wait func(context.Context)), hand func()) {
	var asked atomic.Bool
	var lease *time.Timer
	fetch(func(ctx context.Context) {
		if r.isProbe() || asked.Swap(true) { // a second try goes without too
			return
		}
		select {
		case t <- struct{}{}:
			lease = time.AfterFunc(longestTurn, func() { <-t })
		case <-time.After(longestUnread):
		case <-ctx.Done():
		}
	})
	held := lease != nil && lease.Stop()
	if hand(); held {
		<-t
	}
}
