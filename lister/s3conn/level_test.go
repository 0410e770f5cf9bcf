package s3conn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// A load is so many resources of so many pages each.
type load struct{ resources, pages, pageSize int }

// A cost is simulated time, and the requests that the server saw.
type cost struct {
	time     time.Duration
	requests int
}

func (l load) run(t *testing.T, opts fakes3.Options, concurrency int, client ...func(*s3.Options)) (c cost) {
	synctest.Test(t, func(t *testing.T) {
		opts.Latency, opts.PageSize = latency, l.pageSize
		server := fakes3.New(opts)
		defer server.Close()
		var jobs []lister.Job
		var sets []fakes3.Keys
		for i := range l.resources {
			prefix := fmt.Sprintf("%03d/", i)
			sets, jobs = append(sets, fakes3.Flat(prefix, l.pages*l.pageSize-1)), append(jobs, lister.Job{Bucket: "b", Work: lister.Under(prefix)})
		}
		keys := fakes3.Join(sets...)
		server.AddBucket("b", keys)
		lis, err := lister.New(server.Client(client...), lister.Options{Concurrency: concurrency})
		if err != nil {
			t.Fatal(err)
		}
		start, got := time.Now(), 0
		if err := lis.Run(t.Context(), jobs, func(p lister.Page) error { got += len(p.Objects); return nil }); err != nil || got != keys.Len() {
			t.Fatalf("%d keys of %d: %v", got, keys.Len(), err)
		}
		c = cost{time.Since(start), server.Counts().Requests}
	})
	return c
}

// nearTheBest holds the default settings to a quarter more than the best of some fixed ones. With
// pages that are smaller than 1,000 keys, the line is as much thinner.
func nearTheBest(t *testing.T, pages, pageSize int, also ...int) {
	megabit := int64(125 * pageSize)
	flat, many := load{1, pages, pageSize}, load{300, 1, pageSize}
	for name, c := range map[string]struct {
		load
		server fakes3.Options
		good   int
	}{
		"2 Mbit, many":         {many, fakes3.Options{Bandwidth: 2 * megabit}, 2},
		"10 Mbit, flat":        {flat, fakes3.Options{Bandwidth: 10 * megabit}, 2},
		"10 Mbit with a tail":  {flat, fakes3.Options{Bandwidth: 10 * megabit, LatencyP99: 300 * time.Millisecond}, 4},
		"4 workers, flat":      {flat, fakes3.Options{Workers: 4}, 4},
		"32 connections, flat": {flat, fakes3.Options{MaxConnections: 32}, 32},
		"32 connections, many": {many, fakes3.Options{MaxConnections: 32}, 32},
	} {
		t.Run(name, func(t *testing.T) {
			best := c.run(t, c.server, c.good)
			for _, concurrency := range also {
				if other := c.run(t, c.server, concurrency); other.time < best.time {
					best = other
				}
			}
			got := c.run(t, c.server, 0)
			if t.Logf("%+v, and at best %+v", got, best); 4*got.time > 5*best.time || 4*got.requests > 5*best.requests {
				t.Error("the defaults cost over a quarter more")
			}
		})
	}
}

func TestDefaultsCostLittleOverTheBestConcurrency(t *testing.T) { nearTheBest(t, 1000, 20) }

func TestDefaultsCostLittleOverTheBestConcurrencyAtFullSize(t *testing.T) {
	if os.Getenv("SOAK") == "" {
		t.Skip("make soak runs it")
	}
	nearTheBest(t, 1000, 1000, 8)
}

// One seed runs under the race detector, and the others as a test of cost.
func TestRequestsThatSwapConnectionsAreNotLeftWaiting(t *testing.T) { swapConnections(t, 0) }
func TestCostOfRequestsThatSwapConnections(t *testing.T)            { swapConnections(t, 1, 2, 3) }

func swapConnections(t *testing.T, seeds ...uint64) {
	flat, server := load{1, 1000, 20}, fakes3.Options{MaxConnections: 32}
	best := flat.run(t, server, 32)
	for _, seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 0))
		jostle := delayed(func() time.Duration { return time.Duration(rng.IntN(100)) * time.Microsecond })
		if got := flat.run(t, server, 0, jostle); 4*got.time > 5*best.time {
			t.Errorf("seed %d: %+v, and at best %+v", seed, got, best)
		}
	}
}

// keepBusy makes n requests, as many at once as the Conn allows, and returns the lowest limit.
func keepBusy(t *testing.T, c *s3conn.Conn, n int64) (lowest int) {
	var mu sync.Mutex
	var left atomic.Int64
	var workers sync.WaitGroup
	left.Store(n)
	lowest = c.Limit()
	for range lowest {
		workers.Go(func() {
			for left.Add(-1) >= 0 {
				if err := head(t.Context(), c); err != nil {
					t.Error(err)
				}
				mu.Lock()
				lowest = min(lowest, c.Limit())
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return lowest
}

// delayed holds each request back for as long as delay says, which is called for one at a time.
func delayed(delay func() time.Duration) func(*s3.Options) {
	var mu sync.Mutex
	return through(func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
		mu.Lock()
		d := delay()
		mu.Unlock()
		if d > 0 { // in simulated time, timers that are due at once can crash the race detector
			select {
			case <-time.After(d):
			case <-r.Context().Done():
			}
		}
		return next.Do(r)
	})
}

func TestTheLevelFollowsTheCause(t *testing.T) {
	const most = 64
	opts := s3conn.Options{Concurrency: most}
	bubble(t, "the jitter of a fast server does not lower it", func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		// The median is 80 ms, and one in a hundred takes 250.
		jitter := delayed(func() time.Duration {
			return time.Duration(float64(latency) * (0.6 + 0.4*math.Exp(0.8*rng.NormFloat64())))
		})
		if lowest := keepBusy(t, s3conn.New(serve(t, fakes3.Options{}).Client(jitter), opts), 600); lowest != most {
			t.Errorf("it fell to %d", lowest)
		}
	})
	bubble(t, "a lowering that does not help is taken back", func(t *testing.T) {
		n := 0
		farther := delayed(func() time.Duration { n++; return latency * time.Duration(1+9*min(1, n/100)) })
		c := s3conn.New(serve(t, fakes3.Options{}).Client(farther), opts)
		if lowest := keepBusy(t, c, 500); lowest < most/4 || c.Limit() != most {
			t.Errorf("it fell to %d, and ended at %d", lowest, c.Limit())
		}
	})
	bubble(t, "it outlives a run, and grows when the queue has gone", func(t *testing.T) {
		server := serve(t, fakes3.Options{Latency: latency, Workers: 2}).Client().Options().HTTPClient
		c := s3conn.New(serve(t, fakes3.Options{}).Client(through(func(r *http.Request, _ s3.HTTPClient) (*http.Response, error) { return server.Do(r) })), opts)
		keepBusy(t, c, 200)
		if c = c.With(opts); c.Limit() > most/4 || c.Counts().Requests != 0 {
			t.Errorf("the next run starts at %d, with %+v", c.Limit(), c.Counts())
		}
		server = serve(t, fakes3.Options{Latency: latency}).Client().Options().HTTPClient
		var runs sync.WaitGroup
		for range 10 {
			runs.Go(func() { keepBusy(t, c, 25) })
		}
		if runs.Wait(); c.Limit() != most {
			t.Errorf("it ended at %d", c.Limit())
		}
	})
	bubble(t, "time-outs lower it", func(t *testing.T) {
		start := time.Now()
		silent := delayed(func() time.Duration {
			if time.Since(start) < 10*time.Second {
				return time.Hour
			}
			return 0
		})
		if lowest := keepBusy(t, s3conn.New(serve(t, fakes3.Options{}).Client(silent), opts), most); lowest == most {
			t.Error("it did not fall")
		}
	})
	bubble(t, "a queue that moves has not failed", func(t *testing.T) {
		c := s3conn.New(serve(t, fakes3.Options{Latency: 10 * time.Second, Workers: 1}).Client(), opts)
		keepBusy(t, c, most)
		wantRequests(t, c, nil, most)
	})
	bubble(t, "nor has a body that arrives", func(t *testing.T) {
		server := serve(t, fakes3.Options{Bandwidth: 500})
		server.AddBucket("b", fakes3.Flat("", 200))
		c := s3conn.New(server.Client(), opts)
		wantRequests(t, c, list(t.Context(), c), 1)
	})
}

func TestLargePagesLowerTheLevel(t *testing.T) {
	server := serve(t, fakes3.Options{})
	server.AddBucket("b", fakes3.Flat(strings.Repeat("k", 960), 1000))
	for limit, most := range map[int64]int{math.MaxInt64: 128, 96 << 20: 24} {
		before := debug.SetMemoryLimit(limit)
		c := s3conn.New(server.Client(), s3conn.Options{})
		debug.SetMemoryLimit(before)
		if err := list(t.Context(), c); err != nil || c.Limit() > most || c.Limit() < most/2 {
			t.Errorf("under a memory limit of %d, %d pages of over a megabyte may be in flight: %v", limit, c.Limit(), err)
		}
	}
}

// AWS's latency has a long tail, and rises with the rate while more requests still list faster.
// The gate never passes DefaultConcurrency, so higher levels, which are faster still, are not compared.
func TestCostOfLatencyThatRisesWithTheRate(t *testing.T) {
	flat, aws := load{1, 3000, 5}, fakes3.LikeAWS()
	got, best := flat.run(t, aws, 0), flat.run(t, aws, 128).time
	if t.Logf("%+v, and at best %v", got, best); 4*got.time > 5*best {
		t.Error("the defaults cost over a quarter more")
	}
	// The gate works under any Concurrency, so that comparison alone could miss a fault of its own.
	bubble(t, "the level stays", func(t *testing.T) {
		if lowest := keepBusy(t, s3conn.New(serve(t, aws).Client(), s3conn.Options{}), 5000); lowest != s3conn.DefaultConcurrency {
			t.Errorf("it fell to %d", lowest)
		}
	})
}
