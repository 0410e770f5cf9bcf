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

// A bucket says what a fake serves, and how.
type bucket struct {
	Shape string
	File  string // in place of the shape
	Keys  int

	LikeAWS bool // in its probes, its connections and its rate
	// These are as in fakes3.Options.
	Latency, LatencyP99 time.Duration
	Workers             int
	Bandwidth           int64
	TLS                 bool
}

func (b bucket) options() (o fakes3.Options) {
	if b.LikeAWS {
		o = fakes3.LikeAWS().WithLatency(b.Latency)
	}
	o.Latency, o.LatencyP99, o.ServerHeader = b.Latency, b.LatencyP99, ""
	o.Workers, o.Bandwidth, o.TLS = b.Workers, b.Bandwidth, b.TLS
	return o
}

// An order starts a new server for a run, or with no Glob only asks for its count of requests.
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
	Error       string // why the bucket or the order cannot be served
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
	return keys, err
}

// A service is the fake's own end.
type service struct {
	bucket
	keys   fakes3.Keys
	truths map[string]truth // by glob
	server *fakes3.Server
}

func serveFake(in io.Reader, out io.Writer) error {
	orders, answers := json.NewDecoder(in), json.NewEncoder(out)
	s := service{truths: map[string]truth{}, server: fakes3.New(fakes3.Options{})}
	err := orders.Decode(&s.bucket)
	if err == nil {
		s.keys, err = s.load()
	}
	for o := (order{}); ; err = s.ready(o) {
		answer := status{URL: s.server.URL(), Certificate: s.server.Certificate(), Truth: s.truths[o.Glob], Requests: s.server.Counts().Requests}
		if err != nil {
			answer.Error = err.Error()
		}
		if err := errors.Join(answers.Encode(answer), orders.Decode(&o)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *service) ready(o order) (err error) {
	if o.Glob == "" {
		return nil
	}
	opts := s.options().WithLatency(cmp.Or(o.Latency, s.Latency))
	if opts.Faults, err = fakes3.ParseFaults(o.Faults); err != nil {
		return err
	}
	s.server.Close()
	s.server = fakes3.New(opts)
	s.server.AddBucket(bucketName, s.keys)
	if _, known := s.truths[o.Glob]; !known {
		s.truths[o.Glob] = findTruth(s.keys, o.Glob)
		debug.FreeOSMemory() // now, and not on the tool's time
	}
	if o.CutsFile != "" {
		err = writeCuts(o.CutsFile, s.keys)
	}
	return errors.Join(err, s.server.Listen(""))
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
	spec.Latency, spec.LatencyP99, spec.LikeAWS, spec.TLS = b.latency, b.latencyP99, b.likeAWS, spec.TLS || b.tls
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
	if _, err = ask(f, spec); err == nil {
		rows(f)
	}
	return errors.Join(err, in.Close(), cmd.Wait())
}

func ask[M bucket | order](f *fake, message M) (s status, err error) {
	if err := errors.Join(f.orders.Encode(message), f.answers.Decode(&s)); err != nil {
		return s, fmt.Errorf("ask the fake: %w", err)
	}
	if s.Error != "" {
		return s, errors.New(s.Error)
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
