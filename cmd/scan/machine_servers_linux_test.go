//go:build servers

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

// The limit is the one that the command sets in a container of 128 MiB.
func TestLongKeysFitASmallContainer(t *testing.T) {
	const resources, each = 300, 1000
	w := workplace{t, listen(t, fakes3.Options{Latency: 80 * time.Millisecond}), t.TempDir()}
	defer w.server.Close()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(w.dir, "scan"), ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out) // the test's own program is far larger
	}
	var sets []fakes3.Keys
	var all []string
	for i := range resources {
		sets, all = append(sets, fakes3.Flat(fmt.Sprintf("%03d/%s", i, strings.Repeat("k", 960)), each)), append(all, fmt.Sprintf("s3://b/%03d/*", i))
	}
	w.server.AddBucket("b", fakes3.Join(sets...))
	many := strings.Join(all, ",")
	for _, c := range [][2]string{{"s3://b/**", ""}, {many, ""}, {many, "--sort"}, {many, "--at-most-once --state s"}, {many, "--checkpoint c"}} {
		lines, peak := w.peakOf(fmt.Sprintf("GOGC=300 GOMEMLIMIT=88MiB exec ./scan '%s' %s", c[0], c[1]))
		if t.Logf("%.20s %s: %d MiB", c[0], c[1], peak>>10); lines != resources*each || peak == 0 || peak >= 128<<10 {
			t.Errorf("%d keys, in %d KiB", lines, peak)
		}
	}
}

// peakOf returns the lines that a program prints, and its most resident KiB until the last of them.
// The figure that wait gives would be the test's own, if that is higher.
func (w workplace) peakOf(line string) (lines, peak int) {
	cmd := w.command(line)
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		w.Fatal("the scan did not start", err)
	}
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); lines++ {
		if lines%500 == 0 {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may have ended
			_, rest, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(rest, &peak)
		}
	}
	if err := cmd.Wait(); err != nil {
		w.Error(err)
	}
	return lines, peak
}
