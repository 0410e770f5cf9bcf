package fakes3

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// StartArrivals hides the objects of every bucket's [Keys], and lets each appear when its own time
// comes, on a clock that starts now at the earliest of them and runs speed times as fast as life.
// They keep their times. It reads each object once, and then holds about a bit for it. Call it once.
func (s *Server) StartArrivals(ctx context.Context, speed float64) error {
	if finite := 0 < speed && speed <= math.MaxFloat64; !finite {
		return fmt.Errorf("arrivals at a speed of %v: give one above zero, such as 1000", speed)
	}
	clock, all := &clock{origin: math.MaxInt64, speed: speed}, map[*bucket]*arrivals{}
	for _, b := range s.allBuckets() {
		n := b.base.n
		a := &arrivals{clock: clock, keys: &b.base, earliest: make([]int64, (n+arrivalBlock-1)/arrivalBlock), fetched: make([]atomic.Uint64, (n+63)/64)}
		v := view{arrivals: a}
		for block := range a.earliest {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			first := int64(math.MaxInt64)
			for i := block * arrivalBlock; i < min(n, (block+1)*arrivalBlock); i++ {
				first = min(first, v.modified(i))
			}
			a.earliest[block], clock.origin = first, min(clock.origin, first)
		}
		all[b] = a
	}
	clock.start = time.Now()
	for b, a := range all {
		b.mu.Lock()
		b.arrivals = a
		b.reordered.clear()
		b.mu.Unlock()
	}
	return nil
}

func (s *Server) allBuckets() []*bucket {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.buckets))
}

// Arrivals is how a job has kept up with [Server.StartArrivals].
type Arrivals struct {
	// Of the Objects, so many have Arrived, and so many of those have been Fetched: a GET of the
	// object, or of a range of it, has been answered to its end.
	Objects, Arrived, Fetched int
	// Median and P99 are of the real time from arrival to that first GET, to within 1%.
	Median, P99 time.Duration
}

// Arrivals returns the figures so far. It reads every object that has arrived.
func (s *Server) Arrivals() (total Arrivals) {
	total.Fetched, total.Median, total.P99 = s.waits.count(), s.waits.quantile(0.5), s.waits.quantile(0.99)
	for _, b := range s.allBuckets() {
		if v := b.view(); v != nil {
			total.Objects += b.base.n
			for i := v.next(0); i < b.base.n; i = v.next(i + 1) {
				total.Arrived++
			}
		}
	}
	return total
}

// A clock shows origin, in Unix milliseconds, at start.
type clock struct {
	start  time.Time
	origin int64
	speed  float64
}

// arrivalBlock objects share an earliest time, by which a listing passes over those yet to come.
const arrivalBlock = 1024

// arrivals is when a bucket's objects appear, and which have been read.
type arrivals struct {
	*clock
	keys     *computed
	earliest []int64
	fetched  []atomic.Uint64
}

// A view is the objects that have arrived at one moment. It is for one goroutine.
type view struct {
	*arrivals
	passed float64 // the clock's milliseconds since its origin
	entry  entry
	facts  facts
}

func (a *arrivals) now() *view {
	return &view{arrivals: a, passed: float64(time.Since(a.start)) * a.speed / float64(time.Millisecond)}
}

// view returns nil if the bucket's objects were all there from the start.
func (b *bucket) view() *view {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.arrivals == nil {
		return nil
	}
	return b.arrivals.now()
}

func (v *view) modified(i int) int64 {
	v.entry.key, v.entry.modified = v.keys.appendKey(v.entry.key[:0], i)
	if v.keys.details != nil {
		v.entry.details = v.keys.details(i)
	}
	v.entry.describe(&v.facts)
	return v.facts.modified
}

// age returns how long ago, in the clock's milliseconds, a time came. It is negative until then.
func (v *view) age(modified int64) float64 { return v.passed - float64(modified-v.origin) }

// next returns the first object from number i on that has arrived, or the number of objects.
func (v *view) next(i int) int {
	for i < v.keys.n {
		switch block := i / arrivalBlock; {
		case v.age(v.earliest[block]) < 0:
			i = (block + 1) * arrivalBlock
		case v.age(v.modified(i)) < 0:
			i++
		default:
			return i
		}
	}
	return v.keys.n
}

// fetched notes how long an object has waited, if it has arrived and this is its first GET.
func (b *bucket) fetched(key string, waits *histogram) {
	v := b.view()
	if v == nil {
		return
	}
	i := gallop(0, b.base.n, func(i int) bool { return b.base.Key(i) < key })
	if i == b.base.n || b.base.Key(i) != key {
		return
	}
	if age, bit := v.age(v.modified(i)), uint64(1)<<(i%64); age >= 0 && v.fetched[i/64].Or(bit)&bit == 0 {
		waits.add(time.Duration(age / v.speed * float64(time.Millisecond)))
	}
}
