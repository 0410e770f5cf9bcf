package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/fakes3"
)

const everything = "**"

// A job is what one run lists, and under what conditions. The zero job is a whole bucket.
type job struct {
	root    string // the bucket's address, if it is not bucketURI
	glob    string
	selects string        // what the run should list, if a filter makes that less than the glob
	latency time.Duration // in place of that of -latency
	pause   time.Duration // of the reader, after the first line
	sorted  bool          // check that the list is in byte order
}

func (j job) uri() string { return cmp.Or(j.root, bucketURI) }

// A result is the measure of a run whose list was right, unless err says otherwise.
type result struct {
	truth
	wall, first time.Duration
	cpu         time.Duration
	memory      float64 // bytes
	requests    int
	latency     time.Duration
	err         error
	runs        []result // those of which it is the median, or nil for a single run
}

func (r result) pages() float64      { return float64(pages(r.Keys)) }
func (r result) roundTrips() float64 { return ratio(r.wall, r.latency) }
func (r result) sooner() float64     { return r.pages() / r.roundTrips() }
func (r result) overP() float64      { return float64(r.requests) / r.pages() }
func (r result) cpuPerKey() float64  { return ratio(r.cpu, time.Microsecond) / float64(r.Keys) }
func (r result) megabytes() float64  { return r.memory / 1e6 }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// run measures one tool on one job.
func (f *fake) run(t tool, j job) result {
	r := result{latency: cmp.Or(j.latency, f.latency), err: t.missing}
	if r.err == nil {
		r.err = f.measure(t, j, &r)
	}
	return r
}

func (f *fake) measure(t tool, j job, r *result) error {
	j.glob = cmp.Or(j.glob, everything)
	o := order{Glob: cmp.Or(j.selects, j.glob), Latency: j.latency, Faults: f.faults}
	if t.needsCuts {
		o.CutsFile, o.Faults = f.cutsPath(), "" // it has no answer to a fault
	}
	before, err := ask(f, o)
	if err != nil {
		return err
	}
	r.truth = before.Truth
	env, err := f.env(before)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeoutCause(f.ctx, f.timeout, fmt.Errorf("stopped at the -timeout of %v", f.timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, t.argv[0], t.argv[1:]...)
	if t.target != nil {
		cmd.Args = append(cmd.Args, t.target(j)...)
	}
	if t.users {
		cmd.Env = slices.Concat(fakes3.Isolate(os.Environ()), env, t.env)
	} else {
		// Nothing of the user's is passed on, since settings such as GOGC would change the figures.
		cmd.Env = slices.Concat([]string{"HOME=" + f.dir, "TMPDIR=" + f.dir, "PATH=" + os.Getenv("PATH")}, env, t.env)
	}
	stopWhole(cmd)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := forgetPeak(); err != nil {
		return err
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	out, readErr := readList(stdout, j)
	if readErr != nil {
		cancel()
	}
	if err := cmd.Wait(); err != nil || readErr != nil {
		return fmt.Errorf("%w %.500s", cmp.Or(readErr, context.Cause(ctx), err), bytes.TrimSpace(stderr.Bytes()))
	}
	r.wall = time.Since(start)

	after, err := ask(f, order{})
	if err != nil {
		return err
	}
	if t.read != nil {
		if out.tally, err = t.read(out.firstLine); err != nil {
			return fmt.Errorf("read the list back: %w", err)
		}
	} else {
		r.first = out.firstAt.Sub(start)
	}
	r.requests = after.Requests
	r.cpu, r.memory = cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), peakMemory(cmd.ProcessState)
	if out.tally != r.tally {
		return fmt.Errorf("wrong list: its %s lines, of which the first is %.200q, are not the %s keys; print each once, as KEY or %sKEY",
			count(out.Keys), out.firstLine, count(r.Keys), bucketURI)
	}
	if r.requests == 0 && t.users {
		return errors.New("it made no request to the fake")
	}
	return nil
}

type listed struct {
	tally
	firstLine []byte
	firstAt   time.Time
}

func readList(r io.Reader, j job) (out listed, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	var previous []byte
	root, quoted := []byte(j.uri()), []byte(`"`+j.uri())
	for lines.Scan() {
		key := lines.Bytes()
		if out.Keys == 0 {
			out.firstAt, out.firstLine = time.Now(), bytes.Clone(key)
			time.Sleep(j.pause)
		}
		if bytes.HasPrefix(key, quoted) {
			text, err := strconv.Unquote(string(key))
			if err != nil {
				return out, fmt.Errorf("line %q: %w", key, err)
			}
			key = []byte(text)
		}
		key = bytes.TrimPrefix(key, root)
		out.add(xxhash.Sum64(key))
		if j.sorted {
			if bytes.Compare(previous, key) >= 0 {
				return out, errors.New("not in byte order at " + strconv.Quote(string(key)))
			}
			previous = append(previous[:0], key...)
		}
	}
	return out, lines.Err()
}
