package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/s3scan/s3scan/bench/replay"
	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

// The fake runs in a process of its own, so that its CPU and memory count against no tool. It
// reads a bucket and then orders, in JSON, answers each with a status, and ends with its input.

const bucketName = "bench"

// A bucket says what a fake serves.
type bucket struct {
	Shape    string
	File     string // in place of the shape
	Keys     int
	Versions int // of each key, if the truth is those and not the keys

	// These are as in fakes3.Options.
	Latency, LatencyP99, ProbeLatency time.Duration
	ConnectLatency                    time.Duration
	BusyRate, RequestsPerConnection   int
	Workers                           int
	Bandwidth                         int64
	ServerHeader                      string
	TLS                               bool
	Stock                             bool // list with gofakes3's own handler
}

func (b bucket) options() fakes3.Options {
	return fakes3.Options{
		Latency: b.Latency, LatencyP99: b.LatencyP99, ProbeLatency: b.ProbeLatency,
		ConnectLatency: b.ConnectLatency, BusyRate: b.BusyRate, RequestsPerConnection: b.RequestsPerConnection,
		ServerHeader: b.ServerHeader, TLS: b.TLS, StockListing: b.Stock, Workers: b.Workers, Bandwidth: b.Bandwidth,
	}
}

// An order readies the fake for a run, or with no Glob only asks for its status.
type order struct {
	Glob     string
	Faults   string
	Latency  time.Duration // in place of the bucket's
	CutsFile string        // where to write the floor's cuts
}

type status struct {
	URL         string
	Certificate []byte
	Truth       truth
	Requests    int
	CPU         time.Duration
	Error       string // why the bucket cannot be served
}

func (b bucket) load() (fakes3.Keys, error) {
	if b.File == "" {
		return shapes.New(b.Shape, b.Keys)
	}
	listing, err := saved.Open(context.Background(), b.File, saved.Options{Parquet: parquet.RowGroups})
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	defer debug.SetGCPercent(debug.SetGCPercent(25)) // or the garbage of reading would double the peak
	keys, err := replay.Keys(context.Background(), listing)
	if err == nil && keys.Len() == 0 {
		return nil, errors.New("it lists no object")
	}
	if err != nil || b.Keys == 0 {
		return keys, err
	}
	return fakes3.First(keys, b.Keys), nil
}

// A service is the fake's own end.
type service struct {
	bucket
	keys    fakes3.Keys
	truths  map[string]truth // by glob
	server  *fakes3.Server
	serving time.Duration // the server's latency
}

func serveFake(in io.Reader, out io.Writer) (err error) {
	orders, answers := json.NewDecoder(in), json.NewEncoder(out)
	s := service{truths: map[string]truth{}}
	if err := orders.Decode(&s.bucket); err != nil {
		return err
	}
	if s.keys, err = s.load(); err != nil {
		return answers.Encode(status{Error: err.Error()})
	}
	if err := s.listen(s.Latency); err != nil {
		return err
	}
	defer func() { s.server.Close() }()

	for o := (order{}); ; {
		err := answers.Encode(status{
			URL: s.server.URL(), Certificate: s.server.Certificate(), Truth: s.truths[o.Glob], Requests: s.server.Counts().Requests, CPU: ownCPU(),
		})
		if o = (order{}); err == nil {
			err = orders.Decode(&o)
		}
		if err == nil && o.Glob != "" {
			err = s.ready(o)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// listen starts a server with a latency, unless there is one.
func (s *service) listen(latency time.Duration) error {
	if s.serving == latency {
		return nil
	}
	if s.server != nil {
		s.server.Close()
	}
	s.server, s.serving = fakes3.New(s.options().WithLatency(latency)), latency
	return s.server.Listen("")
}

func (s *service) ready(o order) error {
	faults, err := fakes3.ParseFaults(o.Faults)
	if err = errors.Join(err, s.listen(cmp.Or(o.Latency, s.Latency))); err != nil {
		return err
	}
	if s.Versions > 0 {
		s.server.AddBucket(bucketName, fakes3.Versioned(s.keys, s.Versions))
	} else {
		s.server.AddBucket(bucketName, s.keys)
	}
	s.server.SetFaults(faults)
	s.server.ResetCounts()
	if _, known := s.truths[o.Glob]; !known {
		if s.truths[o.Glob] = findTruth(s.keys, o.Glob); s.Versions > 0 {
			s.truths[o.Glob] = versionsIn(s.server)
		}
		debug.FreeOSMemory() // now, and not on the tool's time
	}
	if o.CutsFile != "" {
		return writeCuts(o.CutsFile, s.keys)
	}
	return nil
}

func (b *bench) cutsPath() string { return filepath.Join(b.dir, "cuts") }

// A fake is the benchmark's end of such a process.
type fake struct {
	*bench
	orders  *json.Encoder
	answers *json.Decoder
}

// with serves a bucket while rows runs.
func (b *bench) with(spec bucket, rows func(*fake)) {
	if b.ctx.Err() != nil {
		return
	}
	spec.Latency, spec.LatencyP99, spec.ProbeLatency = b.latency, cmp.Or(spec.LatencyP99, b.latencyP99), cmp.Or(spec.ProbeLatency, b.like.ProbeLatency)
	spec.ConnectLatency, spec.BusyRate, spec.RequestsPerConnection = b.like.ConnectLatency, b.like.BusyRate, b.like.RequestsPerConnection
	spec.TLS = spec.TLS || b.tls
	if err := b.runFake(spec, rows); err != nil {
		b.fail("the fake with "+spec.Shape, err)
	}
}

func (b *bench) runFake(spec bucket, rows func(*fake)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(b.ctx, self)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"=fake"), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	f := &fake{b, json.NewEncoder(in), json.NewDecoder(out)}
	var s status
	if err = errors.Join(f.orders.Encode(spec), f.answers.Decode(&s)); s.Error != "" {
		err = errors.New(s.Error)
	} else if err == nil {
		rows(f)
	}
	return errors.Join(err, in.Close(), cmd.Wait())
}

func (f *fake) ask(o order) (s status, err error) {
	if err = f.orders.Encode(o); err == nil {
		err = f.answers.Decode(&s)
	}
	if err != nil {
		return s, fmt.Errorf("ask the fake: %w", err)
	}
	return s, nil
}

// env returns the settings by which a tool finds the fake, and trusts it.
func (f *fake) env(s status) ([]string, error) {
	if s.Certificate == nil {
		return fakes3.Env(s.URL, ""), nil
	}
	caFile := filepath.Join(f.dir, "ca.pem")
	return fakes3.Env(s.URL, caFile), os.WriteFile(caFile, s.Certificate, 0o600)
}
