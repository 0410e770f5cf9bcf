package main

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// indexVariables are where Kubernetes and AWS Batch put the index of a process.
var indexVariables = []string{"JOB_COMPLETION_INDEX", "AWS_BATCH_JOB_ARRAY_INDEX"}

type shardCommand struct {
	query
	index string
	stats bool
}

func newShard() *cobra.Command {
	var s shardCommand
	cmd := &cobra.Command{
		Use:   "shard [flags] JOB",
		Short: "List one shard of a plan",
		Long:  "Running a shard again, or twice at once, does no harm.",
		Example: `  scan shard s3://bucket/jobs/monday --index 3
  JOB_COMPLETION_INDEX=3 scan shard s3://bucket/jobs/monday`,
		RunE: s.run,
	}
	cli.Group(cmd, "Job", func(f *pflag.FlagSet) {
		f.StringVar(&s.index, "index", "", "list shard `I`, from 0 (default $"+strings.Join(indexVariables, " or $")+")")
		f.BoolVar(&s.stats, "stats", false, "end with counts, requests, cost and a digest")
		f.BoolP("quiet", "q", false, "show no progress, no summary and no warnings")
	})
	s.addAccess(cmd)
	flags.AddEffort(cmd, &s.Options.Effort)
	return cmd
}

func (s *shardCommand) run(cmd *cobra.Command, args []string) error {
	index, source, err := s.chooseIndex(cmd)
	if err != nil {
		return err
	}
	con := newConsole(cmd)
	s.Options.Effort.Logger = con.log
	job, err := s.openJob(cmd, args)
	if err != nil {
		return err
	}
	if err := s.checkManifest(job.Format(), job.Path(shard.Part{})); err != nil {
		return err
	}
	if index >= job.Shards() {
		return cli.Usagef("%s is %d, and the job's shards are 0 to %d", source, index, job.Shards()-1)
	}

	// A cluster's workers may have done a part of the shard, and handed back the rest.
	objects, earlier := int64(0), true
	for tasks := []shard.Task{shard.Shard(index)}; len(tasks) > 0; tasks = tasks[1:] {
		result, err := s.runTask(cmd, con, job, tasks[0])
		if err != nil {
			return err
		}
		objects, earlier, tasks = objects+result.Objects, earlier && result.Earlier, append(tasks, result.Rest...)
	}
	summary := count(objects, "object")
	if earlier {
		summary += ", done already"
	}
	con.tell("shard %d of %d: %s", index, job.Shards(), summary)
	return nil
}

func (s *shardCommand) runTask(cmd *cobra.Command, con *console, job *shard.Job, task shard.Task) (shard.Result, error) {
	var scan *pipeline.Scan
	var stop func() time.Duration
	result, err := job.Run(cmd.Context(), task, shard.RunOptions{Effort: s.Options.Effort, Started: func(started *pipeline.Scan) {
		scan, stop = started, watch(con, started, con.draws(), func() {})
	}})
	if stop != nil {
		if elapsed := stop(); s.stats {
			con.stats(scan.Report(), elapsed, err == nil)
		}
	}
	return result, err
}

// chooseIndex also returns the name of the flag or the variable that gave it.
func (s *shardCommand) chooseIndex(cmd *cobra.Command) (index int, source string, err error) {
	text := s.index
	if cmd.Flags().Changed("index") { // even if empty, as from an unset shell variable
		source = "--index"
	}
	for _, name := range indexVariables {
		if value := os.Getenv(name); source == "" && value != "" {
			text, source = value, name
		}
	}
	if source == "" {
		return 0, "", cli.Usagef("say which shard, with --index 0 or in %s", strings.Join(indexVariables, " or "))
	}
	if index, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || index < 0 {
		return 0, "", cli.Usagef("%s is %q: give a whole number from 0 up", source, text)
	}
	return index, source, nil
}
