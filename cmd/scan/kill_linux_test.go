package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/s3scan/s3scan/fakes3"
)

// treacherousKeys has the folder names on which MinIO and SeaweedFS lose keys.
func treacherousKeys(perFolder int) fakes3.Keys {
	keys := []string{"p/a.txt", "p/z"}
	for _, folder := range []string{"p/a-b/", "p/a.b/", "p/a/", "p/b/k=1/"} {
		for i := range perFolder {
			keys = append(keys, fmt.Sprintf("%s%04d", folder, i))
		}
	}
	return fakes3.Sorted(keys...)
}

// A victim is a command line with a checkpoint, to be killed over and over.
type victim struct {
	env      []string
	resource string
	output   string // the value of -o
	sorted   bool
	keys     int
	fetch    func() []byte // reads an output on S3
}

func (v victim) command(t *testing.T, dir string, more ...string) (*exec.Cmd, *strings.Builder) {
	cmd := exec.CommandContext(t.Context(), "scan", append([]string{v.resource, "-o", v.output, "--sort=" + strconv.FormatBool(v.sorted)}, more...)...)
	stderr := new(strings.Builder)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, v.env, stderr
	return cmd, stderr
}

// records reads the output and removes it. They are put in order, unless the scan was to do that.
func (v victim) records(t *testing.T, dir string) (records []string) {
	var data []byte
	var err error
	if path := filepath.Join(dir, v.output); v.fetch != nil {
		data = v.fetch()
	} else if data, err = os.ReadFile(path); err == nil {
		err = os.Remove(path)
	}
	if err == nil {
		records, err = decodeRecords(data, filepath.Ext(v.output))
	}
	if err != nil {
		t.Fatal(err)
	}
	if !v.sorted {
		slices.Sort(records)
	}
	return records
}

func decodeRecords(data []byte, ext string) (records []string, err error) {
	var in io.Reader = bytes.NewReader(data)
	switch ext {
	case ".parquet":
		rows, err := parquet.Read[struct {
			URI      string `parquet:"uri"`
			ETag     string `parquet:"etag"`
			Size     int64  `parquet:"size"`
			Modified int64  `parquet:"modified,optional,timestamp(microsecond)"`
		}](bytes.NewReader(data), int64(len(data)))
		for _, row := range rows {
			records = append(records, fmt.Sprint(row))
		}
		return records, err
	case ".gz":
		in, err = gzip.NewReader(in)
	case ".zst":
		in, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	}
	if err == nil {
		data, err = io.ReadAll(in)
	}
	return slices.Collect(strings.Lines(string(data))), err
}

// strike runs the line, and kills it a delay after its checkpoint has been written so many times.
// It reports whether the scan finished first, and whether it resumed with objects in hand.
func (v victim) strike(t *testing.T, dir string, writes int, delay time.Duration, more ...string) (finished, resumed bool) {
	written := func() (at time.Time) {
		if info, err := os.Stat(filepath.Join(dir, "c.ckpt")); err == nil {
			at = info.ModTime()
		}
		return at
	}
	last := written()
	cmd, stderr := v.command(t, dir, append(more, "--checkpoint", "c.ckpt")...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }() // the status says more
	alive := func(wait time.Duration) bool {
		select {
		case <-ended:
			return false
		case <-time.After(wait):
			return true
		}
	}
	for writes > 0 && alive(3*time.Millisecond) {
		if at := written(); !at.Equal(last) {
			last, writes = at, writes-1
		}
	}
	alive(delay)
	if err := cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		t.Error(err)
	}
	<-ended
	if cmd.ProcessState.ExitCode() > 0 {
		t.Fatalf("%v: %s", cmd.ProcessState, stderr)
	}
	return cmd.ProcessState.Success(), regexp.MustCompile(`resuming from .* after [1-9]`).MatchString(stderr.String())
}

// survive kills the scan while it lists slowly, and then ever later in a run at full speed, which
// strikes the replay, the sort and the commit. Each list that it finishes must be a clean run's.
func (v victim) survive(t *testing.T, seed uint64, slowKills int) {
	rng, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
	// Any --max-rps makes a scan thriftier, and the slow runs are paced by this one's requests.
	clean, stats := v.command(t, dir, "--stats", "--concurrency", "4", "--max-rps", "100000")
	if err := clean.Run(); err != nil {
		t.Fatal(err, stats)
	}
	want := v.records(t, dir)
	if len(want) < v.keys {
		t.Fatalf("a clean run gave %d records for %d keys", len(want), v.keys)
	}
	requests, _ := strconv.Atoi(regexp.MustCompile(`requests +(\d+)`).FindStringSubmatch(stats.String())[1])
	slowly := []string{"--concurrency", "4", "--max-rps", fmt.Sprint(float64(requests) / 3)}

	kills, progressed := 0, false
	strike := func(writes int, delay time.Duration, more ...string) bool {
		finished, resumed := v.strike(t, dir, writes, delay, more...)
		if progressed = progressed || resumed; !finished {
			kills++
		} else if got := v.records(t, dir); !slices.Equal(got, want) {
			t.Fatalf("after %d kills: %d records, which are not the %d of a clean run", kills, len(got), len(want))
		}
		return finished
	}
	for n := 0; kills < slowKills || !progressed; n++ {
		if n == 10*slowKills {
			t.Fatalf("%d kills in %d runs, and progress was kept: %v", kills, n, progressed)
		}
		writes := 1 + rng.IntN(3)
		if !progressed {
			writes += n / slowKills
		}
		strike(writes, time.Duration(rng.IntN(300))*time.Millisecond, slowly...)
	}
	for delay := time.Duration(1+rng.IntN(4)) * time.Millisecond; !strike(1, delay); {
		delay *= 3
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("left %v", files)
	}
	t.Log(kills, "kills")
}

func TestSweepKillsDoNotChangeTheOutput(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup // they mostly wait, so they need no core each
	defer cases.Wait()
	for seed, c := range []struct {
		bucket, output string
		dialect        fakes3.Dialect
		sorted         bool
	}{
		{"b", "list.jsonl", "", false},
		{"b", "list.csv.gz", "", true},
		{"b", "list.parquet", fakes3.Garage, false},
		{"b", "s3://b/list.jsonl.zst", fakes3.MinIO, false},
		{"b", "list.parquet", fakes3.SeaweedFS, true},
		{"d--use1-az4--x-s3", "list.txt", "", false},
	} {
		cases.Go(func() {
			t.Run(fmt.Sprint(c), func(t *testing.T) {
				server := listen(t, fakes3.Options{PageSize: 10, Faults: fakes3.Faults{Dialect: c.dialect}})
				defer server.Close()
				keys := fakes3.Join(treacherousKeys(35), fakes3.Users(20))
				server.AddBucket(c.bucket, keys)
				v := victim{env: environment(server, t.TempDir()), resource: "s3://" + c.bucket + "/{p,users}/**", output: c.output, sorted: c.sorted, keys: keys.Len()}
				if key, ok := strings.CutPrefix(c.output, "s3://b/"); ok {
					v.fetch = func() []byte {
						defer server.Delete("b", key)
						o, _ := server.Object("b", key)
						return o.Body
					}
				}
				v.survive(t, uint64(seed), 5)
			})
		})
	}
}
