package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
)

// killScan kills the parent of the load's guard.
const killScan = `scan=$(cut -d ' ' -f 4 /proc/$PPID/stat); kill -9 $scan`

// loadPoints are the loads that kill their scan: before, amid and after their work.
var loadPoints = []string{
	killScan,
	`head -1 >> loaded; ` + killScan,
	`cat >> loaded; ` + killScan,
}

// survivesAroundTheCommit kills a job with its state in S3 at each point of its load, and before and
// after each of its requests, in a seeded order, while objects arrive. Its bucket must exist.
func survivesAroundTheCommit(t *testing.T, endpoint string, env []string, client *s3.Client, seed uint64) {
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	var victim atomic.Pointer[os.Process]
	var countdown atomic.Int64 // of points, two for each request
	point := func() (struck bool) {
		if struck = countdown.Add(-1) == 0; struck {
			for victim.Load() == nil { // Start has yet to return
				runtime.Gosched()
			}
			_ = victim.Load().Kill() // the status tells
		}
		return struck
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(*http.Response) error { point(); return nil }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !point() {
			proxy.ServeHTTP(w, r)
		}
	}))
	defer front.Close()

	dir, arrived := t.TempDir(), map[string]string{}
	run := func(load string, at int64) (killed bool) {
		cmd := exec.CommandContext(t.Context(), "scan", "s3://kills/in/**", "--state", "s3://kills/in/job.state", "--endpoint-url", front.URL,
			"--format", "csv", "--allow-empty", "--exec", "sed 1d | { "+load+"; }")
		var stderr strings.Builder
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
		victim.Store(nil)
		countdown.Store(at)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		victim.Store(cmd.Process)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
			t.Fatalf("%v: %s", err, &stderr)
		}
		return !cmd.ProcessState.Success()
	}
	loaded := func() []string {
		data, _ := os.ReadFile(filepath.Join(dir, "loaded")) // there is none before the first load
		return strings.Split(string(data), "\n")
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	arrive := func() {
		for range 2 {
			key := fmt.Sprint("in/", rng.IntN(1000))
			out, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String("kills"), Key: &key, Body: strings.NewReader(fmt.Sprint(rng.Int()))})
			if err != nil {
				t.Fatal(err)
			}
			arrived["s3://kills/"+key] = strings.Trim(*out.ETag, `"`)
		}
	}

	const load = "cat >> loaded"
	arrive()
	run(load, 0) // makes the probe, so that later runs are alike
	arrive()
	run(load, 0)
	points := int(-countdown.Load())
	kills := 0
	for _, i := range rng.Perm(points + len(loadPoints)) {
		arrive()
		if i < points && run(load, int64(i+1)) || i >= points && run(loadPoints[i-points], 0) {
			kills++
		} else if i >= points || countdown.Load() <= 0 { // a run without a retry has fewer points
			t.Errorf("point %d of %d killed nothing", i, points)
		}
	}
	run(load, 0)
	records := loaded()
	for _, record := range records {
		if fields := strings.Split(record, ","); len(fields) > 3 && arrived[fields[0]] == fields[3] {
			delete(arrived, fields[0])
		}
	}
	if run(load, 0); len(arrived) > 0 || len(loaded()) != len(records) {
		t.Errorf("lost %v, and one more run loaded %d", arrived, len(loaded())-len(records))
	}
	t.Log(kills, "kills")
}

func TestKillsAroundTheCommitLoseNothing(t *testing.T) {
	w := newWorkplace(t, nil)
	w.server.AddBucket("kills", nil)
	survivesAroundTheCommit(t, w.server.URL(), environment(w.server, w.dir), w.server.Client(), 1)
}

// start starts a shell line in a session of its own, as in a container, and returns a function that
// expects its next line of output.
func (w workplace) start(line string) (cmd *exec.Cmd, next func(want string)) {
	cmd = w.command(line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		w.Fatal("the scan did not start", err)
	}
	timeout := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	w.Cleanup(func() { timeout.Stop() })
	lines := bufio.NewScanner(stdout)
	return cmd, func(want string) {
		w.Helper()
		if lines.Scan(); !strings.HasPrefix(lines.Text(), want) {
			w.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
}

// The load is one part of a pipeline, takes longer than the grace to tidy up, and then exits 0.
func TestExecPassesSignalsOn(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a"))
	cmd, next := w.start(`exec scan 's3://b/*' --state s --exec '
		trap : TERM; cat | (trap "sleep 1; echo tidied; exit 0" TERM; sleep 30 & echo loading; wait $!)'`)
	next("loading")
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	next("tidied")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("got %v", err)
	}
	w.expect("ls -A | wc -l", 0) // neither a state, nor the retry file of a scan that did not wait
}

func TestExecUnderWatch(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a"))
	cmd, next := w.start(`exec scan 's3://b/*' --state s3://b/state --watch 20ms --format csv --exec 'test -e ready || { touch ready; exit 1; }; cat' 2>&1`)
	next("scan: this round failed, and the next will make up for it: the command of --exec failed")
	next("uri,")
	next("s3://b/a,")
	w.server.Put("b", fakes3.Object{Key: "z"})
	next("uri,")
	next("s3://b/z,")
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	next("scan: interrupted")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v", err)
	}
}

func TestTheSecondRunToCommitFails(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a"))
	const line = "scan s3://b/a --at-most-once --state s3://b/state"
	if out := w.run(3, line+" --exec 'cat; "+line+"'"); !strings.Contains(out, "another run has committed") {
		t.Errorf("got %q", out)
	}
	w.expect(line+" | wc -l", 0)
}
