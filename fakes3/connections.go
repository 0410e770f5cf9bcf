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
	idle []*time.Timer // each closes its connection
}

// connect reports false if the client left or the server closed first.
func (p *pool) connect(ctx context.Context) bool {
	return p.reuse() || p.server.connections.take(ctx.Done(), p.server.closed)
}

func (p *pool) reuse() (found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !found && len(p.idle) > 0 {
		last := len(p.idle) - 1
		found, p.idle = p.idle[last].Stop(), p.idle[:last]
	}
	return found
}

// done keeps the connection of a reply that arrived whole, and closes that of any other.
func (p *pool) done(whole bool) {
	if !whole || p.server.connections == nil {
		p.server.connections.release()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, time.AfterFunc(keepAlive, p.server.connections.release))
}
