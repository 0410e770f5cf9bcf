package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

// results is the flags that say where a subcommand's results go and what is said beside them.
type results struct {
	path       string
	stats      bool
	allowEmpty bool

	command string // of --exec
	running pipeline.Reporter
}

func (r *results) addPath(f *pflag.FlagSet) {
	f.VarP(flags.Path(&r.path), "output", "o", "write to a file or object at `PATH`, which appears when complete; its name gives the format, and .gz or .zst")
}

func (r *results) addMessages(f *pflag.FlagSet) {
	f.BoolVar(&r.stats, "stats", false, "end with counts, requests, cost and a digest")
	f.BoolVar(&r.allowEmpty, "allow-empty", false, "exit 0 when nothing matches")
	f.BoolP("quiet", "q", false, "show no progress and no warnings")
}

func (r *results) toStdout() bool {
	return r.command == "" && r.path == "" || r.path == "-" || r.path == "/dev/stdout"
}

func (r *results) target(cmd *cobra.Command, con *console) (output.Target, error) {
	t := output.Target{Path: r.path, Warn: func(warning string) { con.warn(warning) }}
	if r.toStdout() {
		t.Path, t.Stream = "", con.results()
	}
	if r.command != "" {
		t.Load = func(ctx context.Context, list *os.File, retry string) error { return r.exec(ctx, con, list, retry) }
	}
	if ext := output.Ext(r.path); slices.Contains([]string{"bz2", "xz", "zip", "lz4"}, ext) {
		return t, cli.Usagef("-o does not compress as .%s: end the name with .gz or .zst", ext)
	}
	return t, r.checkExec(cmd)
}

// attend has each pass of a job shown and judged. What is shown is the pass itself, unless whole is set.
func (r *results) attend(j *job.Job, con *console, q *query, whole pipeline.Reporter) {
	j.Digest, j.Reads = r.stats, map[string]string{"the dataset": q.File(), "the CA bundle": q.access.CABundle}
	j.Around = func(ctx context.Context, pass pipeline.Reporter, run func(context.Context) error) error {
		if r.running = cmp.Or(whole, pass); r.running.Report().Resumed {
			con.tell("scan: resuming from %q, after %s", j.Checkpoint, count(pass.Report().Objects, "object"))
		}
		return r.run(ctx, con, r.running, run)
	}
}

// run calls run while the progress line shows. Then it gives the statistics, and judges an empty result.
func (r *results) run(ctx context.Context, con *console, pass pipeline.Reporter, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	con.warn(pass.Report().Warnings...)
	stop := watch(con, pass, r.showsProgress(con), func() {
		// A scan that finds little may not write, and so not notice, for a long time.
		if r.toStdout() && output.Abandoned(con.stdout) {
			cancel(syscall.EPIPE)
		}
	})
	err := run(ctx)
	elapsed, report := stop(), pass.Report()
	complete := err == nil || errors.As(err, new(*pipeline.FailedError))
	if !complete && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if complete {
		con.note(report.Notes...)
	}
	if r.stats && !errors.Is(err, syscall.EPIPE) && (report.Requests+report.Listed > 0 || !errors.Is(err, pipeline.ErrInvalid)) {
		con.stats(report, elapsed, complete)
	}
	if err == nil && report.Objects == 0 && !r.allowEmpty {
		return fmt.Errorf("%w: %s", pipeline.ErrEmpty, pass.WhyEmpty())
	}
	return err
}

// showsProgress is false wherever results could reach the terminal by a way that the console
// does not see: through a pipe into another program, or through a device.
func (r *results) showsProgress(con *console) bool {
	if !con.draws() {
		return false
	}
	if r.toStdout() {
		f, ok := con.stdout.(*os.File)
		if !ok {
			return false
		}
		info, err := f.Stat()
		return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
	}
	info, err := os.Stat(r.path)
	return err != nil || info.Mode().IsRegular() || r.path == os.DevNull
}
