package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/worker"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline"
)

// stopTimeout is how long a worker that is leaving waits to report the tasks that it gives up.
const stopTimeout = 2 * time.Second

type workerCommand struct {
	connection
	queue  string
	access pipeline.Access
	effort lister.Options
	slots  int
	quiet  bool
}

func newWorker() *cobra.Command {
	w := workerCommand{slots: 1}
	cmd := &cobra.Command{
		Use:   "worker [flags]",
		Short: "Work on submitted jobs until interrupted",
		Long: `A worker lists and writes with its own credentials, for anyone who can submit to its queue.
The Effort flags apply to each task.`,
		Example: "  scan-cluster worker --address temporal.example.com:7233 --concurrency 128",
		Args:    cobra.NoArgs,
		RunE:    w.run,
	}
	cli.Group(cmd, "Worker", func(f *pflag.FlagSet) {
		f.Var(flags.Count(&w.slots), "slots", "work on `N` tasks at once")
		f.BoolVarP(&w.quiet, "quiet", "q", false, "log only warnings and errors")
	})
	w.addFlags(cmd)
	addQueue(cmd, &w.queue)
	flags.AddAccess(cmd, &w.access, &w.effort)
	flags.AddEffort(cmd, &w.effort)
	return cmd
}

func (w *workerCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	level := slog.LevelInfo
	if w.quiet {
		level = slog.LevelWarn
	}
	log := slog.New(slog.NewTextHandler(redact.Writer(cmd.ErrOrStderr()), &slog.HandlerOptions{Level: level}))
	client, err := flags.NewClient(cmd, w.access, func(warning string) { log.Warn(warning) })
	w.effort.Drivers = flags.Drivers(w.access, w.effort) // a worker takes any job, so its endpoint is S3's
	if invalid := w.effort.Validate(); invalid != nil {
		err = errors.Join(err, cli.Usagef("%w", invalid))
	}
	if err != nil {
		return err
	}
	temporal, err := w.dial(cmd, log)
	if err != nil {
		return err
	}
	defer temporal.Close()

	running := worker.New(temporal, w.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.slots,
		// Otherwise a task goes to the worker that ran the workflow's last step, however slow it is.
		DisableEagerActivities:       true,
		BackgroundActivityContext:    ctx,
		MaxHeartbeatThrottleInterval: longestBeat,
		WorkerStopTimeout:            stopTimeout,
	})
	(&activities{client: client, effort: w.effort, log: log}).register(running)
	interrupted := make(chan any, 1)
	defer context.AfterFunc(ctx, func() { interrupted <- context.Cause(ctx) })()
	if err := running.Run(interrupted); err != nil {
		return fmt.Errorf("run the worker: %w", err)
	}
	return context.Cause(ctx)
}
