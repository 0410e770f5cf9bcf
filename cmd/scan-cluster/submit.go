package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// maxJob leaves a margin under Temporal's limit of 2 MiB on a payload.
const maxJob = 2_000_000

type submitCommand struct {
	flags.Selection
	connection
	reporter
	queue  string
	job    job
	detach bool
}

func newSubmit() *cobra.Command {
	s := submitCommand{job: job{Plan: shard.PlanOptions{Shards: 16}, Budget: time.Minute, Heartbeat: 30 * time.Second, Parallel: 100}}
	cmd := &cobra.Command{
		Use:   "submit [flags] RESOURCE... -o JOB",
		Short: "Start a job, and wait for it",
		Long: `It needs no access to S3: the workers have that. Every worker must be able to reach JOB. When
the job is complete, it prints the path of the index. The job goes on if this is interrupted.`,
		Example: `  scan-cluster submit 's3://bucket/dir/**' --format parquet -o s3://results/monday
  scan-cluster submit s3://audit/ --layout cloudtrail --since 30d -o /mnt/shared/audit --detach`,
		RunE: s.run,
	}
	s.Add(cmd)
	flags.AddJob(cmd, &s.job.Path, &s.job.Plan)
	cli.Group(cmd, "Job", func(f *pflag.FlagSet) {
		f.Var(flags.Duration(&s.job.Budget), "budget", "after this `TIME`, a task hands back the rest for others to share")
		f.Var(flags.Duration(&s.job.Heartbeat), "heartbeat-timeout", "give a task to another worker after this `TIME` of silence")
		f.Var(flags.Count(&s.job.Parallel), "parallel", "offer at most `N` tasks at once")
		f.Var(flags.Choice(&s.Options.Effort.Listing, string(lister.Auto), string(lister.Ranges), string(lister.Folders)),
			"listing", "the `METHOD`: auto (default), ranges or folders")
		f.BoolVar(&s.detach, "detach", false, "do not wait; see the status command")
		s.reporter.addFlags(f)
	})
	s.connection.addFlags(cmd)
	addQueue(cmd, &s.queue)
	return cmd
}

func (s *submitCommand) run(cmd *cobra.Command, args []string) error {
	if err := s.prepare(cmd, args); err != nil {
		return err
	}
	temporal, err := s.dial(cmd, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer temporal.Close()
	_, err = temporal.ExecuteWorkflow(cmd.Context(), client.StartWorkflowOptions{
		ID: workflowID(s.job.Path), TaskQueue: s.queue, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowName, s.job)
	if _, ok := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); ok {
		return cli.Usagef("a job in %q is already running: follow it with scan-cluster status --wait", s.job.Path)
	} else if err != nil {
		return fmt.Errorf("submit the job: %w", err)
	}
	s.say(cmd, "submitted as the workflow %q", workflowID(s.job.Path))
	if s.detach {
		return nil
	}
	return s.follow(cmd, temporal, s.job.Path)
}

// prepare checks all that can be checked here, and fixes the time that the job counts from.
func (s *submitCommand) prepare(cmd *cobra.Command, args []string) error {
	dataset, warnings, err := s.Dataset(cmd, args)
	s.Options.Now = time.Now().Truncate(time.Second).UTC()
	s.job.Dataset, s.job.Options = dataset, s.Options
	if text, err := json.Marshal(s.job); err == nil && len(text) > maxJob {
		return cli.Usagef("the dataset and its filter take %s, and Temporal carries at most %s: use globs in place of long lists, or scan plan",
			humanize.Bytes(uint64(len(text))), humanize.Bytes(maxJob))
	}
	var scan *pipeline.Scan
	if err == nil {
		scan, err = pipeline.New(nil, dataset, s.Options)
	}
	errs := []error{err, flags.CheckJob(cmd, s.job.Path, s.job.Plan)}
	if s.job.Parallel > maxParallel {
		errs = append(errs, cli.Usagef("--parallel is more than one workflow should have pending: give at most %d", maxParallel))
	}
	if s.job.Heartbeat < time.Second {
		errs = append(errs, cli.Usagef("--heartbeat-timeout would take working tasks away: give 1s or more"))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, w := range append(warnings, scan.Report().Warnings...) {
		s.say(cmd, "scan-cluster: warning: %s", w)
	}
	if err := s.job.Plan.Validate(shard.Place{Path: s.job.Path}, scan); err != nil {
		return err
	}
	s.job.Path, err = canonical(s.job.Path)
	return err
}

// canonical spells a job's path so that it means the same to every worker, and to status.
func canonical(path string) (string, error) {
	if strings.Contains(path, "://") {
		return strings.TrimSuffix(path, "/"), nil
	}
	return filepath.Abs(path)
}

// workflowID lets one workflow at a time work in a place.
func workflowID(path string) string { return "s3scan " + path }
