// Package fakes3 is an S3 for tests, benchmarks and demonstrations.
//
// It is gofakes3 over a backend that seeks, and it lists as AWS documents: in byte order, with
// opaque tokens and URL encoding. A bucket holds given keys, or computes up to a billion in
// constant memory, and takes writes in either case. [Faults] makes the server fail, or misbehave
// as other servers do. Signatures are not verified, and so it listens on loopback only.
package fakes3

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/johannesboyne/gofakes3"
	"golang.org/x/time/rate"
)

// Options configure a Server. The zero Options give a healthy one that answers at once.
type Options struct {
	// Latency is how long every request waits for its answer.
	Latency time.Duration
	// LatencyP99, if above Latency, gives it a long tail: a log-normal one with Latency as its
	// median and this as its 99th percentile. Like a share, each draw follows from Faults.Seed.
	LatencyP99 time.Duration
	// ProbeLatency, if set, takes the place of Latency for every request but a listing of several
	// entries. That takes longer with each, up to Latency for a full page.
	ProbeLatency time.Duration
	// BusyRate, if set, is the listings a second above which every latency grows in proportion to their rate.
	BusyRate int
	// ConnectLatency is added to the first request on each connection.
	ConnectLatency time.Duration
	// RequestsPerConnection is how many a connection serves before it is closed. Zero means no limit.
	RequestsPerConnection int
	// Workers is how many requests can wait out their latency at once. The others queue for a
	// worker first. Zero means no limit.
	Workers int
	// Bandwidth is the bytes a second that all replies share. They take turns, so that each
	// arrives gradually. Zero means no limit.
	Bandwidth int64
	// MaxConnections is how many connections the server accepts. A request on any other waits
	// unseen until one is closed: by its client, or after it has idled for five seconds. An
	// in-process client keeps and reuses connections as net/http does. Zero means no limit.
	MaxConnections int
	// PageSize is the most entries in a page. Zero, or more than 1,000, means 1,000.
	PageSize int
	// Body, if not nil, is the content of every object of a [Keys], which then has its size and
	// its MD5 as the ETag. One whose key ends in "/" is empty. It must not change.
	Body []byte
	// Faults are the faults to begin with; see [Server.SetFaults].
	Faults Faults
	// ServerHeader is sent as the Server header, if it is not empty.
	ServerHeader string
	// TLS makes [Server.Listen] serve HTTPS; see [Server.Certificate].
	TLS bool
	// StockListing has gofakes3's own handler write the listings. It is many times slower, never
	// URL-encodes, and knows none of the faults that change a page.
	StockListing bool
	// Hierarchical gives the Azure account a hierarchical namespace, as a data lake has.
	Hierarchical bool
	// OnRequest, if set, is called with each request as it arrives, from many goroutines. The
	// answer waits for it, and it may call the Server's methods.
	OnRequest func(Request)
	// OnReply, if set, is called with each request when it has ended, from many goroutines.
	OnReply func(Reply)
}

// A Server is a fake S3 endpoint. Its methods are safe for concurrent use.
type Server struct {
	opts   Options
	stock  http.Handler
	faults atomic.Pointer[injector]
	record record

	content  *content // nil without Options.Body
	blocks   sync.Map // from a blockID to its content
	listings rateMeter
	waits    histogram // from an object's arrival to its first GET

	workers, connections slots
	link                 *rate.Limiter // nil without a limit on bandwidth

	closed    chan struct{}
	closeOnce sync.Once
	sessions  atomic.Int64 // credentials given out

	mu      sync.RWMutex
	buckets map[string]*bucket
	socket  *socket // nil until Listen
}

// New returns a server with no buckets. It has no socket and no goroutine until [Server.Listen],
// and without them it also works inside a testing/synctest bubble.
func New(opts Options) *Server {
	if opts.PageSize <= 0 || opts.PageSize > maxPage {
		opts.PageSize = maxPage
	}
	s := &Server{opts: opts, buckets: map[string]*bucket{}, closed: make(chan struct{})}
	s.workers, s.connections, s.link = newSlots(opts.Workers), newSlots(opts.MaxConnections), newLink(opts.Bandwidth)
	s.stock = gofakes3.New(backend{s}, gofakes3.WithTimeSkewLimit(0)).Server()
	s.content = newContent(opts.Body)
	s.SetFaults(opts.Faults)
	return s
}

// SetFaults replaces the faults, for the requests that arrive from now on.
func (s *Server) SetFaults(f Faults) { s.faults.Store(newInjector(f)) }

// AddBucket creates a bucket that holds keys, in place of any of that name. Nil is no keys.
func (s *Server) AddBucket(name string, keys Keys) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buckets[name] = newBucket(keys, s.content)
}

func (s *Server) bucket(name string) *bucket {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.buckets[name]
}

// ensure returns the bucket of that name, which it creates if there is none.
func (s *Server) ensure(name string) *bucket {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] == nil {
		s.buckets[name] = &bucket{}
	}
	return s.buckets[name]
}

// Put stores objects, and creates the bucket if there is none. It is not counted as a request.
func (s *Server) Put(bucket string, objects ...Object) {
	b := s.ensure(bucket)
	for _, o := range objects {
		o.Body = slices.Clone(o.Body)
		b.put(newWritten(o, nil))
	}
}

// Delete removes those of the keys that exist, or with versioning gives each a delete marker. It
// is not counted as a request.
func (s *Server) Delete(bucket string, keys ...string) {
	_, _ = backend{s}.DeleteMulti(bucket, keys...) // it fails only if there is no such bucket
}

// Object returns what a key holds, and whether it exists. It is not counted as a request.
func (s *Server) Object(bucket, key string) (Object, bool) {
	if b := s.bucket(bucket); b != nil {
		if e, ok := b.get(key); ok {
			o := e.object()
			o.Body = slices.Clone(o.Body)
			return o, true
		}
	}
	return Object{}, false
}
