package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/pipeline"
)

// reportEvery is how often a command that waits looks at the progress.
const reportEvery = 5 * time.Second

type statusCommand struct {
	connection
	reporter
	wait bool
}

func newStatus() *cobra.Command {
	var s statusCommand
	cmd := &cobra.Command{
		Use:     "status [flags] JOB",
		Short:   "Say how far a job has come",
		Long:    "It exits 3 unless the job is complete, and then prints the path of the index.",
		Example: "  scan-cluster status s3://results/monday --wait",
		RunE:    s.run,
	}
	cli.Group(cmd, "Job", func(f *pflag.FlagSet) {
		f.BoolVar(&s.wait, "wait", false, "wait until the job ends")
		s.reporter.addFlags(f)
	})
	s.connection.addFlags(cmd)
	return cmd
}

func (s *statusCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return cli.Usagef("give the one folder or s3:// prefix that was given to submit, as in: scan-cluster status s3://results/monday")
	}
	path, err := canonical(args[0])
	if err != nil {
		return err
	}
	c, err := s.dial(cmd, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer c.Close()
	text, running, err := describe(cmd.Context(), c, path)
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return cli.Usagef("Temporal knows of no job in %q: check --namespace; if it ended long ago, scan commit still reads it", path)
	} else if err != nil {
		return fmt.Errorf("ask about the job: %w", err)
	}
	if running && !s.wait {
		return errors.New("the job is still running: " + text)
	}
	return s.follow(cmd, c, path)
}

// describe says how far the job in path has come.
func describe(ctx context.Context, c client.Client, path string) (text string, running bool, err error) {
	described, err := c.DescribeWorkflow(ctx, workflowID(path), "")
	if err != nil {
		return "", false, err
	}
	d := described.RawResponse
	info := d.GetWorkflowExecutionInfo()
	var p progress
	if memo := info.GetMemo().GetFields()[progressMemo]; memo != nil {
		if err := converter.GetDefaultDataConverter().FromPayload(memo, &p); err != nil {
			return "", false, err
		}
	}
	active, trouble := 0, ""
	for _, a := range d.GetPendingActivities() {
		if a.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			active++
		}
		if f := a.GetLastFailure(); f != nil {
			trouble = fmt.Sprintf("\n  a task is on attempt %d of %d, after: %s", a.GetAttempt(), maxAttempts, f.GetMessage())
		}
	}
	switch {
	case !p.Planned && active == 0:
		text = fmt.Sprintf("waiting for a worker on the queue %q", info.GetTaskQueue())
	case !p.Planned:
		text = "planning"
	default:
		text = fmt.Sprintf("%s objects, %s requests; tasks: %d done, %d left, %d under way",
			humanize.Comma(p.Objects), humanize.Comma(p.Requests), p.Done, p.Left, active)
	}
	return text + trouble, info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, nil
}

// A reporter waits for a job, and gives its outcome as scan would.
type reporter struct{ allowEmpty, quiet bool }

func (r *reporter) addFlags(f *pflag.FlagSet) {
	f.BoolVar(&r.allowEmpty, "allow-empty", false, "exit 0 when nothing matches")
	f.BoolVarP(&r.quiet, "quiet", "q", false, "show no progress, no summary and no warnings")
}

func (r *reporter) say(cmd *cobra.Command, format string, args ...any) {
	if !r.quiet {
		cli.Say(cmd.ErrOrStderr(), format, args...)
	}
}

func (r *reporter) follow(cmd *cobra.Command, c client.Client, path string) error {
	ctx, said := cmd.Context(), ""
	stop := cli.Every(reportEvery, func() {
		if text, running, err := describe(ctx, c, path); err == nil && running && text != said {
			r.say(cmd, "%s", text)
			said = text
		}
	})
	var result committed
	err := await(ctx, c, path, &result)
	stop()
	return r.conclude(cmd, path, result, err)
}

// await waits for the workflow's last run. It outlasts a reset, and a server that is away, as the job does.
func await(ctx context.Context, c client.Client, path string, result *committed) error {
	for {
		err := c.GetWorkflow(ctx, workflowID(path), "").Get(ctx, result)
		if errors.As(err, new(*temporal.TerminatedError)) { // a reset ends one run and starts the next
			if last, err := c.DescribeWorkflow(ctx, workflowID(path), ""); err == nil && last.Status != enums.WORKFLOW_EXECUTION_STATUS_TERMINATED {
				continue
			}
		}
		away := errors.As(err, new(*serviceerror.Unavailable)) || errors.As(err, new(*serviceerror.DeadlineExceeded)) ||
			errors.Is(err, context.DeadlineExceeded)
		if !away || errors.As(err, new(*temporal.WorkflowExecutionError)) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (r *reporter) conclude(cmd *cobra.Command, path string, result committed, err error) error {
	cause, hasCause := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case hasCause && cause.Type() == invalidType:
		return cli.Usagef("%s", cause.Message())
	case hasCause && cause.Type() == refusedType:
		return &pipeline.DoubtError{Why: cause.Message()}
	case hasCause:
		return errors.New("the job failed: " + cause.Message())
	case err != nil:
		return fmt.Errorf("the job is not complete: %w", err)
	case result.Objects == 0 && !r.allowEmpty:
		return fmt.Errorf("%w; the same scan in one process says why", pipeline.ErrEmpty)
	}
	r.say(cmd, "committed %s objects (%s), digest %016x; parts: %d", humanize.Comma(result.Objects),
		humanize.IBytes(uint64(max(0, result.Bytes))), uint64(result.Digest), result.Parts)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSuffix(path, "/")+"/index.json")
	return err
}
