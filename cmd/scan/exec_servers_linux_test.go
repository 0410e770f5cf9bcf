//go:build servers

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/servers"
)

func environmentOf(t *testing.T, server *servers.Server) []string {
	home := t.TempDir()
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home}, server.Env()...)
}

func TestKillsAroundTheCommitOnMinIO(t *testing.T) {
	server := servers.MinIO(t)
	server.Fill(t, "kills", fakes3.Sorted())
	survivesAroundTheCommit(t, server.URL, environmentOf(t, server), server.Client(), 2)
}

func TestAStateOnGarageIsRefused(t *testing.T) {
	server := servers.Garage(t)
	server.Fill(t, "drop", fakes3.Sorted("a"))
	cmd := exec.CommandContext(t.Context(), "scan", "s3://drop/*", "--state", "s3://drop/state", "--exec", "cat")
	cmd.Env = environmentOf(t, server)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "conditional writes") {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
}

func TestALargeStateInS3TakesLittleMemory(t *testing.T) {
	const keys, limit = 2_000_000, 128_000_000
	// The peak is read at each write, the last of which commits. Rusage would count this process too.
	var pid, peak atomic.Int64
	server := listen(t, fakes3.Options{OnRequest: func(r fakes3.Request) {
		if r.Kind != fakes3.Write {
			return
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid.Load())) // a failure leaves no peak
		if m := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); m != nil {
			kilobytes, _ := strconv.ParseInt(string(m[1]), 10, 64)
			peak.Store(kilobytes << 10)
		}
	}})
	defer server.Close()
	server.AddBucket("b", fakes3.Flat("", keys))
	server.AddBucket("jobs", nil)
	for _, want := range []int{keys, 1} {
		cmd := exec.CommandContext(t.Context(), "scan", "s3://b/**", "--state", "s3://jobs/s", "--exec", "wc -l")
		var out strings.Builder
		cmd.Env, cmd.Stdout, cmd.Stderr = environment(server, t.TempDir()), &out, os.Stderr
		peak.Store(0)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		pid.Store(int64(cmd.Process.Pid))
		if err := cmd.Wait(); err != nil || strings.TrimSpace(out.String()) != fmt.Sprint(want) {
			t.Fatalf("%v: %s", err, &out)
		}
		t.Logf("%d new: a peak of %d MB", want, peak.Load()/1e6)
		server.Put("b", fakes3.Object{Key: "new"})
	}
	if peak.Load() == 0 || peak.Load() > limit {
		t.Errorf("the second run took %d MB", peak.Load()/1e6)
	}
}
