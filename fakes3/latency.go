package fakes3

import (
	"cmp"
	"math"
	"sync"
	"time"
)

// LikeAWS returns the Options nearest to S3. A page takes 80 ms at the median and 300 ms at the
// 99th percentile, where published measurements give 75 to 96 and 190 to 420, and one key takes
// 40 ms, where they give 35 to 46. They also have latency rise above 1,000 pages a second, and a
// connection closed after 100 requests. Above the 5,500 reads a second that AWS promises for a
// prefix it answers 503. How steeply latency rises, and the 30 ms of a new connection, are guesses.
func LikeAWS() Options {
	return Options{
		Latency: 80 * time.Millisecond, LatencyP99: 300 * time.Millisecond, ProbeLatency: 40 * time.Millisecond,
		BusyRate: 1000, ConnectLatency: 30 * time.Millisecond, RequestsPerConnection: 100,
		ServerHeader: "AmazonS3", Faults: Faults{MaxRPS: 5500, Chunked: true},
	}
}

// WithLatency returns o with another Latency, and its tail, probes and connections in proportion.
func (o Options) WithLatency(latency time.Duration) Options {
	scaled := func(d time.Duration) time.Duration {
		return time.Duration(math.Round(float64(d) * float64(latency) / float64(max(o.Latency, 1))))
	}
	o.Latency, o.LatencyP99, o.ProbeLatency, o.ConnectLatency = latency, scaled(o.LatencyP99), scaled(o.ProbeLatency), scaled(o.ConnectLatency)
	return o
}

// latency returns how long the reply is held back.
func (x *exchange) latency(strikable bool) time.Duration {
	opts := &x.server.opts
	d := opts.Latency
	if opts.ProbeLatency > 0 {
		entries := 0
		if b := x.server.bucket(x.Bucket); x.Kind == List && b != nil {
			entries = x.api.entries(b)
		}
		d = opts.ProbeLatency + (d-opts.ProbeLatency)*time.Duration(max(entries-1, 0))/time.Duration(max(opts.PageSize-1, 1))
	}
	if opts.hasTail() {
		const z99 = 2.3263 // standard deviations to the 99th percentile
		uniform := (float64(x.roll()>>12) + 0.5) / (1 << 52)
		z := math.Sqrt2 * math.Erfinv(2*uniform-1)
		d = time.Duration(float64(d) * math.Pow(float64(opts.LatencyP99)/float64(opts.Latency), z/z99))
	}
	if opts.BusyRate > 0 {
		listings := 0.0
		if x.Kind == List {
			listings = 1
		}
		d = time.Duration(float64(d) * max(1, x.server.listings.add(listings)/float64(opts.BusyRate)))
	}
	if strikable && x.deals("slow", x.faults.Slow) {
		d += cmp.Or(x.faults.SlowBy, time.Second)
	}
	return d
}

func (o *Options) hasTail() bool { return 0 < o.Latency && o.Latency < o.LatencyP99 }

// A rateMeter counts events, and forgets each with a mean life of a second. So its count is their rate.
type rateMeter struct {
	mu    sync.Mutex
	count float64
	at    time.Time
}

// add returns the rate.
func (m *rateMeter) add(events float64) float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.count, m.at = m.count*math.Exp(-now.Sub(m.at).Seconds())+events, now
	return m.count
}
