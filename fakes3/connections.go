package fakes3

import (
	"context"
	"sync"
	"time"
)

// keepAlive is how long a server with Options.MaxConnections lets a connection idle.
const keepAlive = 5 * time.Second

// A pool stands for the connections of an in-process client. As with net/http, a request takes
// the one that was used last, or else opens its own and stays with it, however long the server
// takes to accept it.
type pool struct {
	server *Server

	mu   sync.Mutex
	idle []*connection
}

// connect returns nil if the client left or the server closed first.
func (p *pool) connect(ctx context.Context) *connection {
	if c := p.reuse(); c != nil || !p.server.connections.take(ctx.Done(), p.server.closed) {
		return c
	}
	return new(connection)
}

func (p *pool) reuse() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; c.expiry == nil || c.expiry.Stop() {
			return c
		}
	}
	return nil
}

// done keeps the connection of a reply that arrived whole, unless the server closes it.
func (p *pool) done(c *connection, whole bool) {
	if !whole || c.closing {
		p.server.connections.release()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, c); p.server.connections != nil {
		c.expiry = time.AfterFunc(keepAlive, p.server.connections.release)
	}
}

// A connection is a socket, or what stands for one in process. It has one request at a time,
// in whose context it is.
type connection struct {
	requests int
	closing  bool
	expiry   *time.Timer // closes it while it idles in a pool
}

type connectionKey struct{}

func (c *connection) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, connectionKey{}, c)
}

// useConnection counts the request against its connection, and returns the time that it took to open.
func (x *exchange) useConnection() time.Duration {
	if x.connection, _ = x.r.Context().Value(connectionKey{}).(*connection); x.connection == nil {
		x.connection = new(connection) // ServeHTTP was called directly, and opened none
		return 0
	}
	if x.connection.requests++; x.connection.requests == x.server.opts.RequestsPerConnection {
		x.closeConnection()
	}
	if x.connection.requests > 1 {
		return 0
	}
	return x.server.opts.ConnectLatency
}

// closeConnection makes the reply the last on its connection.
func (x *exchange) closeConnection() {
	x.connection.closing = true
	x.w.Header().Set("Connection", "close")
}
