// Package s3conn is the one way by which a request reaches S3, or the store of another driver.
//
// [Do] makes any call of the AWS SDK through a [Conn], which finds the bucket's region, holds the
// call to the limits, gives up on a try that has fallen silent, tries again where that can help,
// and says in an [Error] whose fault a failure is.
//
// Most programs want package pipeline, which does this for them.
package s3conn

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// What the zero Options stand for.
const (
	DefaultConcurrency    = 256
	DefaultRequestTimeout = 15 * time.Second
	DefaultRetryFor       = 2 * time.Minute
)

// Options are the limits of a Conn. They mean what they do in package lister, with the same defaults.
type Options struct {
	Concurrency    int
	MaxRPS         float64
	MaxRequests    int64
	RequestTimeout time.Duration
	RetryFor       time.Duration
	// Logger, if set, gets a record of each retry and each change of concurrency, and a warning if
	// the first connection is slow to come.
	Logger *slog.Logger
}

// A Conn makes requests with one client, under one set of limits. It is safe for concurrent use.
type Conn struct {
	opts   Options
	link   *link
	gate   *gate
	budget *budget

	requests, heads, retries, throttled, hedges atomic.Int64
}

// Counts says what a Conn has sent.
type Counts struct {
	Requests  int64 // every try of every request
	Heads     int64 // those with the method HEAD
	Retries   int64 // those that repeated a failed or slow one
	Throttled int64 // those that the server answered with "slow down"
}

// New returns a Conn. It does not change the client: retries, time-outs, the region and the pool
// of connections are set call by call. Requests to other stores take the settings of its HTTP client,
// and for them it may be nil.
func New(client *s3.Client, opts Options) *Conn { return newConn(newLink(client), opts) }

// With returns a Conn whose limits and counts start afresh. It shares c's connections and the
// regions that it has found, and under the same Concurrency its requests in flight too.
func (c *Conn) With(opts Options) *Conn {
	next := newConn(c.link, opts)
	if next.opts.Concurrency == c.opts.Concurrency {
		next.gate = c.gate
	}
	return next
}

func newConn(l *link, opts Options) *Conn {
	opts.Concurrency = cmp.Or(opts.Concurrency, DefaultConcurrency)
	opts.RequestTimeout = cmp.Or(opts.RequestTimeout, DefaultRequestTimeout)
	opts.RetryFor = cmp.Or(opts.RetryFor, DefaultRetryFor)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Conn{opts: opts, link: l, gate: newGate(opts.Concurrency), budget: newBudget(opts)}
}

// Client returns the client whose methods a try calls.
func (c *Conn) Client() *s3.Client { return c.link.client }

// Hold keeps idle connections open until release is called. They are closed whenever no call is
// under way and nobody holds them, so a Conn needs no Close.
func (c *Conn) Hold() (release func()) {
	l := c.link
	l.holders.Add(1)
	return sync.OnceFunc(func() {
		if l.holders.Add(-1) == 0 && l.pool != nil {
			l.pool.CloseIdleConnections()
			l.plain.CloseIdleConnections()
		}
	})
}

// Limit returns how many requests may be in flight now. More than that wait their turn.
func (c *Conn) Limit() int { return c.gate.limit() }

// Full reports whether one more than so many requests would only wait, for MaxRPS, the line or the server.
func (c *Conn) Full(requests int) bool { return c.budget.pacing.Load() > 1 || c.gate.full(requests) }

// Counts returns the counts so far.
func (c *Conn) Counts() Counts {
	return Counts{Requests: c.requests.Load(), Heads: c.heads.Load(), Retries: c.retries.Load(), Throttled: c.throttled.Load()}
}

// A Call says how a request is to be made.
type Call struct {
	// Bucket is the name or ARN that the request is for.
	Bucket string
	// Hedge marks a read of about a page. A second try may be sent beside one that straggles, and
	// its latency and size steer the concurrency.
	Hedge bool
	// Stream leaves the body of the reply open when Do returns, for the caller to read and close.
	// A read of it fails if the server falls silent. It does not go with Hedge.
	Stream bool
	// Optional is for a try that may send nothing, and then counts for nothing.
	Optional bool
	// Local is for a try that sends nothing, and counts as a request. It has no time-out, and Wait comes before it.
	Local bool
	// Wait, if set, may leave the body of a good reply in its socket until the caller has room for it.
	// That time is not held against the server.
	Wait func(context.Context)
}

// A Doer sends the request of one try.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// A Try makes one SDK call, to which it passes ctx and option, and returns that call's error as
// it is. It may be run many times, and under Hedge twice at once. An error of its own is final,
// unless it comes from [Again].
type Try[T any] = func(ctx context.Context, option func(*s3.Options)) (T, error)

// Do runs try until it succeeds or no further try is worthwhile. A failure of the SDK call is
// returned as an [*Error], and the end of ctx as its error.
func Do[T any](ctx context.Context, c *Conn, call Call, try Try[T]) (T, error) {
	return Send(ctx, c, call, func(ctx context.Context, doer Doer) (T, error) { return try(ctx, Option(doer)) })
}

// Option returns what makes an SDK call the try that [Send] has given doer to.
func Option(doer Doer) func(*s3.Options) { return doer.(*exchange).option }

// Send is [Do] for a try that sends its request through a Doer. A failure of that is classified
// here, and any other error is final unless it comes from [Fail] or [Again].
func Send[T any](ctx context.Context, c *Conn, call Call, try func(context.Context, Doer) (T, error)) (T, error) {
	defer c.Hold()()
	r := &retrier{conn: c, call: call, began: time.Now(), timeout: c.opts.RequestTimeout, backOff: firstBackOff}
	defer r.stop()
	once := func(ctx context.Context, f *flight) (result T, _ error) {
		err := c.exchange(ctx, call, f, r.terms(), func(ctx context.Context, doer Doer) (err error) {
			result, err = try(ctx, doer)
			return err
		})
		return result, err
	}
	for {
		result, err := hedged(ctx, c, call, once)
		if err == nil {
			return result, nil
		}
		if err := r.wait(ctx, err); err != nil {
			var none T
			return none, err
		}
	}
}
