package s3conn

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	// maxErrorBody is far more than an Error document takes.
	maxErrorBody = 1 << 20
	// signOfLife is how many bytes show that a reply is still arriving. With fewer, a server that
	// drips white space could hold a request for days.
	signOfLife = 1 << 10
)

// A body is that of a reply.
type body struct {
	exchange *exchange
	reader   io.Reader
	closer   io.Closer
	bytes    int64
	broken   bool

	// These are set once the body has outlived its try.
	ctx     context.Context
	release func()
}

func (b *body) stream(ctx context.Context) { b.ctx, b.release = ctx, b.exchange.conn.Hold() }

func (b *body) Read(p []byte) (int, error) {
	if b.ctx != nil {
		return b.readStream(p)
	}
	n, err := b.reader.Read(p)
	if b.bytes += int64(n); b.bytes%signOfLife < int64(n) {
		b.exchange.conn.gate.hear(b.exchange.flight)
	}
	if b.broken = err != nil && !errors.Is(err, io.EOF); b.broken {
		b.exchange.broke = err
	}
	return n, err
}

// readStream times each read by itself: the time between them is the reader's.
func (b *body) readStream(p []byte) (int, error) {
	timer := time.AfterFunc(b.exchange.timeout, func() { b.exchange.cancel(errTimeout) })
	n, err := b.reader.Read(p)
	if timer.Stop(); err != nil && errors.Is(context.Cause(b.ctx), errTimeout) {
		err = b.exchange.timedOut()
	}
	return n, err
}

func (b *body) Close() error {
	if b.ctx != nil {
		defer b.release()
		defer b.exchange.cancel(nil)
	}
	return b.closer.Close()
}
