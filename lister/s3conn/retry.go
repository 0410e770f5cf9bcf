package s3conn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

const (
	firstBackOff, longestBackOff = 40 * time.Millisecond, 5 * time.Second
	// briefTries take about a second together. A server that does answer, if with something else
	// than was asked for, gets the few seconds of garbledTries.
	briefTries, garbledTries = 6, 10
	// A request that is taken for held more than mostEvictions times is slow by itself.
	mostEvictions = 2
	// longestUnanswered is the patience with a server that has never answered, if its tries are slow to fail.
	longestUnanswered = 15 * time.Second
)

// A retrier decides whether and when one request is repeated, with jittered back-off.
type retrier struct {
	conn             *Conn
	call             Call
	began            time.Time
	timeout, backOff time.Duration
	countdown        *countdown // from the first failure
	tries, brief     int
	evicted          int
	renewed          bool
	unconnected      bool // the last try timed out before it had a connection
	before           error
	shunned          netip.AddrPort
}

func (r *retrier) terms() terms {
	t := terms{timeout: r.timeout, evictable: r.evicted < mostEvictions, shunned: r.shunned}
	if r.unconnected && !r.conn.link.answered.Load() {
		t.timeout = min(t.timeout, max(time.Second, longestUnanswered-time.Since(r.began)))
	}
	return t
}

// wait takes the error of a try. It returns nil when the next is due, or else the error to end with.
func (r *retrier) wait(ctx context.Context, err error) error {
	r.tries++
	e, ok := errors.AsType[*Error](err)
	if ok && e.notIn != "" && r.conn.findRegion(ctx, r.call.Bucket, e.notIn) {
		e.retry = Briefly
	}
	switch {
	case ctx.Err() != nil && ok && e.notIn != "":
		return ctx.Err()
	case ok && e.Kind == RequestLimit && r.before != nil:
		return fmt.Errorf("%w, and the last try failed: %s", err, r.before.Error())
	case !ok || e.retry == never, e.retry == ifRenewed && !r.renew():
		return err
	}
	pause, again := r.pause(e)
	if !again && r.tries > 1 {
		return fmt.Errorf("%w (tried %d times)", err, r.tries)
	} else if !again {
		return err
	}
	if r.shunned = (netip.AddrPort{}); (e.retry == Always || e.retry == IfEverAnswered) && r.conn.link.spreader.hasOther(e.peer) {
		r.shunned = e.peer
	}
	r.before, r.unconnected = err, errors.Is(err, errTimeout) && e.retry == IfEverAnswered
	if errors.Is(err, errTimeout) {
		r.timeout *= 2 // a page over many delete markers really can take minutes
	}
	r.conn.opts.Logger.InfoContext(ctx, "retrying", "bucket", r.call.Bucket, "tries", r.tries, "pause", pause, "cause", err.Error())
	if err := sleep(ctx, pause); err != nil {
		return err
	}
	r.conn.retries.Add(1)
	return nil
}

// renew reports whether new credentials are worth a try. Once they have not helped, the requests
// that follow are spared them: there may be a million objects with a customer's key.
func (r *retrier) renew() bool {
	l := r.conn.link
	if r.renewed {
		l.renewedInVain.Store(true)
	}
	if r.renewed = true; l.renewedInVain.Load() {
		return false
	}
	l.renewCredentials()
	return true
}

func (r *retrier) pause(e *Error) (_ time.Duration, again bool) {
	if e.retry == atOnce {
		r.evicted++
	}
	if e.retry == atOnce || e.retry == ifRenewed {
		return 0, true
	}
	if r.countdown == nil {
		r.countdown = startCountdown(r.conn.opts.RetryFor)
	}
	unanswered := e.retry == IfEverAnswered && !r.conn.link.answered.Load()
	if e.retry == Briefly || unanswered {
		r.brief++
	}
	most, left, late := briefTries, r.countdown.left(), time.Since(r.began) >= longestUnanswered
	if unanswered && e.Status == http.StatusOK {
		most, late = garbledTries, false
	}
	switch {
	case e.retry == Briefly && r.brief == 1: // a correction is not a retry
		return 0, true
	case left <= 0, e.retry == Briefly && r.brief >= most, unanswered && (r.brief >= most || late):
		return 0, false
	}
	pause := min(left, r.backOff/2+rand.N(r.backOff/2))
	r.backOff = min(r.backOff*8/5, longestBackOff)
	return pause, true
}

func (r *retrier) stop() {
	if r.countdown != nil {
		r.countdown.stop()
	}
}

// A countdown measures time in steps, and so loses at most one while the process is stopped or the
// machine sleeps. That time says nothing of the server.
type countdown struct {
	mu         sync.Mutex
	rest, step time.Duration
	stepped    time.Time
	timer      *time.Timer
}

const countdownSteps = 16

func startCountdown(d time.Duration) *countdown {
	c := &countdown{rest: d, step: max(d/countdownSteps, time.Millisecond), stepped: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(c.step, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.rest, c.stepped = c.rest-c.step, time.Now(); c.rest > 0 {
			c.timer.Reset(c.step)
		}
	})
	return c
}

func (c *countdown) left() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rest - min(c.step, time.Since(c.stepped))
}

func (c *countdown) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rest = 0
	c.timer.Stop()
}
