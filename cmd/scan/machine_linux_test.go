package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

// At this latency, the 300 resources would all be asked for at once.
func TestALowLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	const resources = 300
	w := workplace{t, listen(t, fakes3.Options{Latency: 30 * time.Millisecond}), t.TempDir()}
	defer w.server.Close()
	var keys []string
	for i := range resources {
		keys = append(keys, fmt.Sprintf("%03d/k", i))
	}
	w.server.AddBucket("b", fakes3.Sorted(keys...))
	all := "s3://b/" + strings.ReplaceAll(strings.Join(keys, ",s3://b/"), "/k", "/*")
	for _, limit := range []int{64, 256} {
		for _, flags := range []string{"--sort", fmt.Sprint("--checkpoint c", limit), fmt.Sprint("--at-most-once --state s", limit)} {
			w.server.ResetCounts()
			w.expect(fmt.Sprintf("ulimit -n %d; scan '%s' %s --retry-for 0 | wc -l", limit, all, flags), resources)
			if peak := w.server.Counts().PeakInFlight; peak > limit/2 {
				t.Errorf("%d requests at once, with %d files", peak, limit)
			}
		}
	}
}

func TestAScanThatWasStoppedGoesOnRetrying(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a"))
	w.server.SetFaults(fakes3.Faults{Internal: 1})
	cmd := w.command("exec scan 's3://b/*' --retry-for 2s --verbose 2>&1")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("the scan did not start", err)
	}
	lines := bufio.NewReader(stdout)
	untilRetry := func() {
		t.Helper()
		for line := ""; !strings.Contains(line, "retrying"); {
			if line, err = lines.ReadString('\n'); err != nil {
				t.Fatal("the scan has ended:", cmd.Wait())
			}
		}
	}
	untilRetry()
	if err := cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2500 * time.Millisecond)
	before := w.server.Counts().Requests
	if err := cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	for w.server.Counts().Requests <= before+1 { // so one that failed after the stop has been repeated
		untilRetry()
	}
	w.server.SetFaults(fakes3.Faults{})
	rest, _ := io.ReadAll(lines)
	if err := cmd.Wait(); err != nil || !strings.Contains(string(rest), "s3://b/a\n") {
		t.Errorf("%v: %s", err, rest)
	}
}
