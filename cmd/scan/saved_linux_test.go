package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

// A workplace is a folder and a server with a bucket b.
type workplace struct {
	*testing.T
	server *fakes3.Server
	dir    string
}

func newWorkplace(t *testing.T, keys fakes3.Keys) workplace {
	t.Parallel()
	w := workplace{t, listen(t, fakes3.Options{PageSize: 100}), t.TempDir()}
	t.Cleanup(w.server.Close)
	w.server.AddBucket("b", keys)
	return w
}

func (w workplace) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), "bash", "-o", "pipefail", "-c", line)
	cmd.Dir, cmd.Env = w.dir, environment(w.server, w.dir)
	return cmd
}

// run checks the status of a shell line, and returns all that it printed.
func (w workplace) run(status int, line string) string {
	w.Helper()
	cmd := w.command(line)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		w.Fatalf("%s: got %v, want status %d\n%.500s", line, err, status, out)
	}
	return string(out)
}

func (w workplace) expect(line string, want int) {
	w.Helper()
	if got := w.run(0, line); strings.TrimSpace(got) != fmt.Sprint(want) {
		w.Errorf("%s: got %q, want %d", line, got, want)
	}
}

// A limit on the size of files stands in for the full disk.
func TestAFullDiskLosesNothing(t *testing.T) {
	w := newWorkplace(t, fakes3.Flat("", 3000))
	const resumable = "scan 's3://b/*' --checkpoint c --format key -q -o list"
	w.run(3, resumable+" --concurrency 1 --max-requests 5")
	for _, kilobytes := range []int{0, 30, 150} { // for the checkpoint, the output, the journal
		if out := w.run(3, fmt.Sprintf("ulimit -f %d; %s", kilobytes, resumable)); !strings.Contains(out, "file too large") {
			t.Errorf("with %d KB: %s", kilobytes, out)
		}
	}
	w.expect(resumable+" && sort -u list | wc -l", 3000)
	w.expect("wc -l < list", 3000)

	const ingest = "scan 's3://b/*' --at-most-once --state s"
	w.expect(ingest+" | wc -l", 3000)
	w.server.Put("b", fakes3.Object{Key: "new"})
	w.run(3, "ulimit -f 20; "+ingest)
	w.run(3, ingest+" > /dev/full")
	w.expect(ingest+" | wc -l", 1)
	w.expect("ls -A | wc -l", 2)
}

func TestATornRecordDoesNotSwallowTheNext(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a", "b"))
	for line, want := range map[string]string{
		`printf torn > 1; scan 's3://b/*' --format key --checkpoint c >> 1; cat 1`: "torn\na\nb\n",
		`printf torn > 2; scan 's3://b/*' --format key --state s -0 >> 2; cat 2`:   "torn\x00a\x00b\x00",
		`echo whole > 3; scan 's3://b/*' --format key --state t >> 3; cat 3`:       "whole\na\nb\n",
	} {
		if got := w.run(0, line); got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestStateWaitsForTheReader(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a", "b"))
	cmd := w.command("exec scan 's3://b/*' --at-most-once --state s")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("the scan did not start", err)
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	stdout.Close()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 141 {
		t.Errorf("got %v", err)
	}
	w.expect("scan 's3://b/*' --at-most-once --state s | wc -l", 2)
}

// What a reader leaves in the pipe has not been delivered, however long it lay there.
func TestACheckpointWaitsForTheReader(t *testing.T) {
	w := newWorkplace(t, fakes3.Flat("", 1200))
	const line = "scan 's3://b/*' --checkpoint c --format key -q"
	cmd := w.command("exec " + line + " --concurrency 1 --max-rps 2")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("the scan did not start", err)
	}
	read := make([]byte, 250*len(fakes3.Flat("", 1).Key(0)+"\n"))
	if _, err := io.ReadFull(stdout, read); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); w.server.Counts().Lists < 7 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	stdout.Close()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 141 {
		t.Errorf("got %v", err)
	}
	if err := os.WriteFile(filepath.Join(w.dir, "first"), read, 0o600); err != nil {
		t.Fatal(err)
	}
	w.expect(line+" > second && sort -u first second | wc -l", 1200)
	if second, _ := os.ReadFile(filepath.Join(w.dir, "second")); bytes.Count(second, []byte("\n")) > 1100 {
		t.Error("the checkpoint did not pass what had been read")
	}
}

func TestWatchOutlivesAFailedRound(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("m"))
	cmd := w.command("exec scan 's3://b/*' --at-most-once --state s --watch 50ms --retry-for 0 --format csv 2>&1")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("the scan did not start", err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	lines := bufio.NewScanner(stdout)
	next := func(want string) {
		t.Helper()
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), want) {
				return
			} else if strings.HasPrefix(lines.Text(), "s3://") || strings.HasPrefix(lines.Text(), "uri,") {
				break
			}
		}
		t.Fatalf("got %q, want %q", lines.Text(), want)
	}
	next("uri,")
	next("s3://b/m,")
	if out := w.run(2, "scan 's3://b/*' --at-most-once --state s"); !strings.Contains(out, "another process") {
		t.Errorf("a second scan said %q", out)
	}
	w.server.SetFaults(fakes3.Faults{Internal: 1})
	next("scan: this round failed")
	w.server.Put("b", fakes3.Object{Key: "a"})
	w.server.SetFaults(fakes3.Faults{})
	next("s3://b/a,")
	w.server.Put("b", fakes3.Object{Key: "z"})
	next("s3://b/z,")
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	next("scan: terminated")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("got %v", err)
	}
	w.expect("ls -A | wc -l", 1)
}
