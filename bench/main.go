// Command bench measures scan under load: beside your own clients, or beside the floor, s5cmd and
// rclone with the project's targets. Every tool runs as a process against a fake S3 in another, and every list is
// checked against the bucket's keys.
//
//	go run ./bench [flags] -client 'NAME=COMMAND'...
//	go run ./bench [flags] [GROUP...]
//
// It exits 1 if a run fails or a list is wrong. A missed target is reported, and is no failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// The conditions for which the targets were set.
const (
	standardKeys    = 2_000_000
	standardLatency = 80 * time.Millisecond
)

// A bench is one run of the benchmark.
type bench struct {
	ctx context.Context
	report

	keys, peerKeys      int
	shapes              []string // chosen by the user, or nil
	keysFile            string
	runs                int
	clients             []client
	sweeps              []sweep
	latency, latencyP99 time.Duration
	likeAWS             bool
	faults              string
	tls                 bool
	timeout             time.Duration

	scanPath, chartPath, jsonPath string
	dir                           string // scratch
}

// roleVariable makes the program one of the processes that it starts.
const roleVariable = "S3SCAN_BENCH_ROLE"

func main() {
	var err error
	switch os.Getenv(roleVariable) {
	case "fake":
		err = serveFake(os.Stdin, os.Stdout)
	case "library":
		err = listInLibrary(os.Args[1])
	case "floor":
		err = runFloor(os.Args[1])
	default:
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx, report: report{out: os.Stdout}}
	chosen, err := b.parseFlags()
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.scanPath == "" {
		if err := b.buildScan(); err != nil {
			return err
		}
	}

	b.introduce()
	start := time.Now()
	for _, g := range chosen {
		b.heading(g.name, g.about)
		if g.run(b); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	rows, err := encodeRows(b.rows)
	chart, chartErr := drawChart(b.panels)
	return errors.Join(err, chartErr, b.save("\nJSON", b.jsonPath, rows), b.save("Chart", b.chartPath, chart), b.conclude(time.Since(start)))
}

func (b *bench) save(what, path string, content []byte) error {
	if content == nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
		return err
	}
	b.note("%s: %s", what, path)
	return nil
}

func (b *bench) buildScan() error {
	b.scanPath = filepath.Join(b.dir, "scan.exe")
	if out, err := exec.CommandContext(b.ctx, "go", "build", "-o", b.scanPath, "github.com/s3scan/s3scan/cmd/scan").CombinedOutput(); err != nil {
		return fmt.Errorf("build scan: %w\n%s", err, out)
	}
	return nil
}

func (b *bench) introduce() {
	b.note("%s %s/%s, %d cores shared by the tool, the fake and the check of the list; %v a request.",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.latency)
	b.note("A row with a range in brackets has the medians of up to %d interleaved runs, and the least and the greatest.", b.runs)
	b.note("Memory is the peak resident size. Linux starts it at what this program holds, so it cannot read below 20 MB or so.")
	if b.inLab() {
		return
	}
	b.note("P is ceil(keys / 1000), and \"sooner\" is against P requests one after another.")
	b.note("The floor is a client that is told where each page begins, and checks and signs nothing.")
	if !b.noTargets && (b.keys != standardKeys || b.latency != standardLatency || b.latencyP99 != 0 || b.faults != "") {
		b.note("The targets were set for %s keys, %v and no added faults, and this run differs.", count(standardKeys), standardLatency)
	}
}
