package s3conn

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// A gate lets so many tries be in flight at once. It starts wide open, so a fast server costs
// nothing, and keeps to the lowest of the limits that it then finds: one for each thing that can
// be overloaded.
type gate struct {
	most int

	mu            sync.Mutex
	allowed, busy int
	waiting       []chan struct{}

	throttle throttle
	queue    queue
	sockets  sockets
	memory   memory

	usual    time.Duration // a moving mean of the latency of pages
	heard    time.Time     // when a part of any reply last came
	passed   time.Time     // when the latest try that has succeeded was sent
	waited   time.Time     // when a caller last left a reply unread
	finished int           // tries that have succeeded
}

// A flight is what the gate knows of one try. The gate's lock guards it.
type flight struct {
	page   bool // its latency can be compared with that of others
	evict  func()
	logger *slog.Logger

	throttleEra, queueEra int
	busy, finished        int // the gate's, when it was sent
	sent, heard           time.Time
	answered              bool // the head of its reply has come
	aside, waited         bool // its caller is not reading the body now; it left it for a good part of its latency
}

// An outcome is how a try ended.
type outcome struct {
	ok         bool
	whole      bool // its connection can be used again
	overloaded bool // it was throttled, timed out, or found no socket
	bytes      int64
}

func newGate(most int) *gate {
	most = min(most, mostSockets())
	g := &gate{most: most, throttle: throttle{limit: most}, queue: queue{limit: most, excused: 1}, sockets: sockets{limit: most}, memory: newMemory()}
	g.allowed = min(most, g.memory.limit())
	return g
}

// limit returns how many requests may be in flight now.
func (g *gate) limit() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.allowed
}

// full reports whether so many requests would fill the line, or the server's workers.
func (g *gate) full(requests int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.queue.enough > 0 && requests >= g.queue.enough
}

// enter waits for room. Unless it fails, leave is due.
func (g *gate) enter(ctx context.Context, f *flight) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.busy >= g.allowed {
		turn := make(chan struct{})
		g.waiting = append(g.waiting, turn)
		g.mu.Unlock()
		select {
		case <-turn:
		case <-ctx.Done():
		}
		g.mu.Lock()
		if ctx.Err() != nil {
			g.waiting = slices.DeleteFunc(g.waiting, func(c chan struct{}) bool { return c == turn })
			g.admit() // pass on a turn that may have been given
			return ctx.Err()
		}
	}
	g.busy++
	f.throttleEra, f.queueEra = g.throttle.era, g.queue.era
	return nil
}

// send notes that a try has been signed, and goes out now.
func (g *gate) send(f *flight) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f.sent, f.busy, f.finished = time.Now(), g.busy, g.finished
	f.heard = f.sent
	if g.sockets.take(f) {
		time.AfterFunc(lookForHeld, g.evictHeld)
	}
}

// hear notes that the head of a try's reply, or more of its body, has come.
func (g *gate) hear(f *flight) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.heard = time.Now()
	if f.heard = g.heard; !f.answered {
		f.answered = true
		g.sockets.answer(f)
	}
}

// setAside runs a wait of the caller's, in which a try is neither silent nor slow.
func (g *gate) setAside(f *flight, wait func()) {
	g.mu.Lock()
	f.aside = true
	g.mu.Unlock()
	start := time.Now()
	wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	f.aside, f.heard = false, time.Now()
	if f.waited = f.heard.Sub(start) > start.Sub(f.sent)/4; f.waited {
		g.waited = f.heard
	}
}

func (g *gate) leave(f *flight, o outcome) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if f.throttleEra == g.throttle.era {
		g.throttle.judge(o.overloaded, g.allowed, g.most)
	}
	if !f.sent.IsZero() {
		g.sockets.give(f, o.whole, g.most)
	}
	if o.ok {
		g.finished++
		if f.sent.After(g.passed) {
			g.passed = f.sent
		}
	}
	if o.ok && f.page {
		g.memory.observe(o.bytes)
	}
	if o.ok && f.page && !f.waited {
		latency := time.Since(f.sent)
		g.usual = cmp.Or(g.usual, latency)
		g.usual += (latency - g.usual) / 16
		// When the load ebbs, the pages that are left are the slow ones, and say nothing of a queue.
		ebbing := 4*g.busy < 3*f.busy
		if s := g.queue.measure(latency, o.bytes, (f.busy+g.busy+1)/2, g.finished-f.finished); f.queueEra == g.queue.era && !ebbing {
			g.queue.judge(s, g.most)
		}
	}
	g.busy--
	g.settle(f.logger)
}

// evictHeld sends again the tries whose connections the server has left waiting.
func (g *gate) evictHeld() {
	g.mu.Lock()
	defer g.mu.Unlock()
	held, again := g.sockets.held(g.usual)
	if again {
		time.AfterFunc(lookForHeld, g.evictHeld)
	}
	for _, f := range held {
		g.settle(f.logger)
		f.evict()
	}
}

// settle applies the lowest limit.
func (g *gate) settle(logger *slog.Logger) {
	allowed, by := g.most, "nothing"
	for _, l := range [...]struct {
		limit int
		by    string
	}{{g.throttle.limit, "throttling or time-outs"}, {g.queue.limit, "latency"}, {g.sockets.limit, "connections"}, {g.memory.limit(), "memory"}} {
		if l.limit < allowed {
			allowed, by = l.limit, l.by
		}
	}
	if allowed != g.allowed {
		logger.Debug("concurrency changed", "from", g.allowed, "to", allowed, "limited_by", by)
		g.allowed = allowed
	}
	g.admit()
}

func (g *gate) admit() {
	for room := g.allowed - g.busy; room > 0 && len(g.waiting) > 0; room-- {
		close(g.waiting[0])
		g.waiting = g.waiting[1:]
	}
}

// silence returns for how long a try has shown no sign of life, and for how long none has. Until
// a later try has passed it, it may be in a queue, and any reply shows that the queue moves.
func (g *gate) silence(f *flight) (own, all time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if f.aside {
		return 0, 0
	}
	own, all = time.Since(f.heard), time.Since(g.heard)
	if !g.passed.After(f.sent) {
		own = min(own, all)
	}
	return own, all
}
