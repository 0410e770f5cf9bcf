package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/fakes3/servers"
)

const workerInFlight = "16"

// jobArguments are those of scan plan and scan-cluster submit: a shard for each worker.
func jobArguments(path string, workers int) []string {
	return []string{"-o", path, "--shards", strconv.Itoa(workers), "--format", "key", "--no-default-excludes", "--keep-markers", "--quiet"}
}

// workerRows times whole jobs, from before the plan until after the commit.
func workerRows(b *bench) {
	b.with(bucket{Shape: "flat", Keys: 5 * b.keys}, func(f *fake) {
		compare := func(name string, run func(workers int) result) {
			if one := run(1); b.row(name+", one worker", one, overP(one)) {
				four := run(4)
				b.row(name+", four workers", four, show("%s× sooner than one", ratio(one.wall, four.wall)).atLeast(3.2), overP(four))
			}
		}
		compare("shards", func(workers int) result { return f.run(b.shards(workers), job{}) })

		temporal, err := servers.Find("temporalio-cli", "temporal")
		if err != nil {
			b.note("%-30s not run: %v", "Temporal", err)
			return
		}
		b.note("(With Temporal, the CPU and memory are those of submit alone.)")
		compare("Temporal", func(workers int) result { return f.onCluster(temporal, workers) })
	})
}

func (b *bench) jobPath() string { return filepath.Join(b.dir, "job") }

// shards is a batch scheduler: this program, in the role of runShards.
func (b *bench) shards(workers int) tool {
	t := role("shards", b.scanPath, b.jobPath(), strconv.Itoa(workers))
	t.target, t.read = resource, b.readSaved(b.jobPath())
	return t
}

func runShards(scanPath, path, count, uri string) error {
	workers, err := strconv.Atoi(count)
	if err = errors.Join(err, os.RemoveAll(path)); err != nil {
		return err
	}
	scan := func(args ...string) error {
		cmd := exec.Command(scanPath, args...)
		cmd.Stderr = os.Stderr
		return cmd.Run()
	}
	if err := scan(append([]string{"plan", uri, "--concurrency", workerInFlight}, jobArguments(path, workers)...)...); err != nil {
		return err
	}
	var g errgroup.Group
	for i := range workers {
		g.Go(func() error {
			return scan("shard", path, "--index", strconv.Itoa(i), "--concurrency", workerInFlight, "--quiet")
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return scan("commit", path, "--quiet")
}

// onCluster times scan-cluster submit, with a server and workers that are already up.
func (f *fake) onCluster(temporal string, workers int) result {
	program := filepath.Join(f.dir, "scan-cluster.exe")
	ports, err := servers.FreePorts(1)
	s, askErr := f.ask(order{})
	env, envErr := f.env(s)
	if err := errors.Join(err, askErr, envErr, f.build("cmd/scan-cluster", program), os.RemoveAll(f.jobPath())); err != nil {
		return result{err: err}
	}
	address := "127.0.0.1:" + ports[0]
	env = append(env, "HOME="+f.dir, "TEMPORAL_ADDRESS="+address, "TEMPORAL_VERSION_CHECK_DISABLED=1")

	ctx, cancel := context.WithCancel(f.ctx)
	var background errgroup.Group
	defer func() {
		cancel()
		_ = background.Wait() // they are killed; one that died sooner has failed the job
	}()
	run := func(name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Env = env
		return cmd.Run()
	}
	background.Go(func() error {
		return run(temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", ports[0])
	})
	for tries := 0; run(temporal, "operator", "namespace", "describe", "-n", "default", "--command-timeout", "2s") != nil; tries++ {
		if time.Sleep(time.Second); tries == 30 || ctx.Err() != nil {
			return result{err: errors.New("the Temporal server did not start")}
		}
	}
	for range workers {
		background.Go(func() error { return run(program, "worker", "--concurrency", workerInFlight) })
	}
	time.Sleep(2 * time.Second) // for them to start polling; a late one only makes the row slower
	submit := append([]string{program, "submit", "--address", address}, jobArguments(f.jobPath(), workers)...)
	return f.run(tool{name: "scan-cluster", argv: submit, target: resource, read: f.readSaved(f.jobPath())}, job{})
}
