package s3conn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/redact"
)

var (
	errTimeout = errors.New("no whole reply")
	errHeld    = errors.New("the server left the connection waiting")
)

const (
	// slowestUpload is the bytes a second that a request's body is given time for. Its progress
	// cannot be watched, since the system's buffers take megabytes at once.
	slowestUpload = 32 << 10
	// slowestCredentials leaves a person the time to type a code, or to touch a key.
	slowestCredentials = time.Minute
	// soonestWord is how long a first connection may take before the user is told.
	soonestWord = 5 * time.Second
)

// An exchange is one try of one request. It stands between the SDK and the HTTP client, and so
// knows what was sent and what came back.
type exchange struct {
	conn   *Conn
	call   Call
	flight *flight
	terms
	cancel  context.CancelCauseFunc
	counted bool

	next             s3.HTTPClient
	region, endpoint string
	request          *http.Request // nil until the SDK has signed one
	body             *body
	broke            error // why the request got no whole reply

	credentials aws.CredentialsProvider
	unsigned    bool  // they have failed
	sessionErr  error // why a directory bucket gave no session

	mu         sync.Mutex
	timer      *time.Timer
	ended      bool
	connecting bool     // the HTTP client has said that it needs a connection
	socket     net.Conn // and has got this one
}

// The terms of a try follow from the tries before it.
type terms struct {
	timeout   time.Duration
	evictable bool
	shunned   netip.AddrPort // where the last one failed, if the name has another address
}

// exchange makes one try, once the gate and the budget allow it.
func (c *Conn) exchange(parent context.Context, call Call, f *flight, t terms, try func(context.Context, Doer) error) (err error) {
	if err := c.gate.enter(parent, f); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(parent)
	x := &exchange{conn: c, call: call, flight: f, terms: t, cancel: cancel}
	f.page, f.logger, f.evict = call.Hedge, c.opts.Logger, func() {
		if call.Hedge && t.evictable { // any other is left to its time-out: it may be a write
			cancel(errHeld)
		}
	}
	defer func() {
		if x.counted {
			c.budget.end()
		}
		c.gate.leave(f, x.outcome(err))
		if err == nil && call.Stream && x.body != nil {
			x.body.stream(ctx)
		} else {
			cancel(nil)
		}
	}()
	if !call.Optional {
		if err := x.count(parent); err != nil {
			return err
		}
	}

	x.timer = time.AfterFunc(max(t.timeout, slowestCredentials), func() { cancel(errTimeout) })
	if call.Local {
		if x.timer.Stop(); call.Wait != nil {
			call.Wait(ctx)
		}
	}
	err = try(ctx, x)
	x.mu.Lock()
	x.ended = true
	x.timer.Stop()
	socket := x.socket
	x.mu.Unlock()
	switch {
	case err == nil:
		if x.body != nil {
			c.link.answered.Store(true)
		}
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case errors.Is(context.Cause(ctx), errHeld):
		return &Error{Kind: Unreachable, retry: atOnce, text: errHeld.Error()}
	case ctx.Err() != nil:
		err = x.timedOut()
	default:
		err = x.explain(err)
	}
	if errors.Is(err, Throttled) {
		c.throttled.Add(1)
	}
	secrets := secretsOf(x.request)
	if e, ok := errors.AsType[*Error](err); ok {
		own := *e // a try may return the same one each time
		own.Bucket = call.Bucket
		own.peer, own.text, own.cause = peerOf(socket), redact.Text(e.text, secrets...), redact.Error(e.cause, secrets...)
		return &own
	}
	return redact.Error(err, secrets...)
}

// count waits until the budget allows the try.
func (x *exchange) count(ctx context.Context) error {
	if err := x.conn.budget.begin(ctx); err != nil {
		return err
	}
	x.counted = true
	x.conn.requests.Add(1)
	return nil
}

func (x *exchange) outcome(err error) outcome {
	o := outcome{overloaded: errors.Is(err, Throttled) || errors.Is(err, errTimeout) || errors.Is(err, syscall.EMFILE)}
	if x.body != nil {
		o.ok, o.bytes, o.whole = err == nil, x.body.bytes, !x.body.broken
	}
	return o
}

// unconnected reports whether the try is known to have no connection yet.
func (x *exchange) unconnected() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.connecting && x.socket == nil
}

func (x *exchange) timedOut() error {
	switch {
	case x.request == nil:
		return &Error{Kind: Credentials, retry: IfEverAnswered, text: fmt.Sprintf("their source gave none in %v", max(x.timeout, slowestCredentials))}
	case x.unconnected():
		return &Error{Kind: Unreachable, retry: IfEverAnswered, text: fmt.Sprintf("no connection to %s in %v", x.request.URL.Host, x.timeout), cause: errTimeout}
	}
	return &Error{Kind: Unreachable, retry: Always, text: fmt.Sprintf("%v, and nothing more of it for %v", errTimeout, x.timeout), cause: errTimeout}
}

// watch ends a try that has been silent for its time-out.
func (x *exchange) watch() {
	own, all := x.conn.gate.silence(x.flight)
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.ended:
	case own < x.timeout:
		x.timer.Reset(x.timeout - own)
	default:
		x.cancel(errTimeout)
		if x.socket != nil && all >= x.timeout/2 {
			// HTTP/2 would keep a connection that has fallen silent, and send each retry down it.
			go x.socket.Close() // under TLS it can block
		}
	}
}

func (x *exchange) option(o *s3.Options) {
	x.conn.link.adapt(o, x.call.Bucket)
	if x.shunned.IsValid() {
		o.HTTPClient = x.conn.link.fresh
	}
	if IsDirectoryBucket(x.call.Bucket) {
		o.ExpressCredentials = sessions{x, o.ExpressCredentials}
	}
	x.watchCredentials(o)
	x.region, x.next, o.HTTPClient = o.Region, o.HTTPClient, x
	x.endpoint = aws.ToString(o.BaseEndpoint)
}

func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	c := x.conn
	if !x.counted {
		if err := x.count(req.Context()); err != nil {
			return nil, err
		}
	}
	if x.next == nil {
		x.next = c.link.other(x.shunned.IsValid())
	}
	if x.request = req; req.Method == http.MethodHead {
		c.heads.Add(1)
	}
	c.gate.send(x.flight)
	x.mu.Lock()
	x.timer.Stop()
	x.timer = time.AfterFunc(x.timeout+time.Duration(max(0, req.ContentLength)/slowestUpload)*time.Second, x.watch)
	x.mu.Unlock()
	if !c.link.answered.Load() {
		defer time.AfterFunc(soonestWord, func() {
			if x.unconnected() && !c.link.warned.Swap(true) {
				c.opts.Logger.Warn(fmt.Sprintf("there is no connection to %s after %v: still trying", req.URL.Host, soonestWord))
			}
		}).Stop()
	}

	ctx := req.Context()
	if x.shunned.IsValid() {
		ctx = context.WithValue(ctx, shunKey{}, x.shunned)
	}
	resp, err := x.next.Do(req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { x.connect(nil) },
		GotConn: func(info httptrace.GotConnInfo) { x.connect(info.Conn) },
	})))
	if x.broke = err; err != nil {
		return resp, err
	}
	c.gate.hear(x.flight)
	x.body = &body{exchange: x, reader: resp.Body, closer: resp.Body}
	if resp.StatusCode >= http.StatusMultipleChoices {
		x.body.reader = io.LimitReader(resp.Body, maxErrorBody)
	} else if x.call.Wait != nil && resp.ProtoMajor < 2 { // HTTP/2 has read the body into memory already
		c.gate.setAside(x.flight, func() { x.call.Wait(req.Context()) })
	}
	resp.Body = x.body
	return resp, nil
}

func (x *exchange) connect(socket net.Conn) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.connecting, x.socket = true, socket
}
