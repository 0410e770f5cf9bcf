package main

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline/shard"
)

type planCommand struct {
	query
	path string
	plan shard.PlanOptions
}

func newPlan() *cobra.Command {
	var p planCommand
	cmd := &cobra.Command{
		Use:   "plan [flags] RESOURCE... --shards N -o JOB",
		Short: "Cut a scan into shards, for a batch scheduler",
		Long: `It samples the keys and stores a plan in JOB. Then run "scan shard" once for each shard,
on any machines that can reach JOB, and "scan commit" at the end.`,
		Example: `  scan plan --demo 's3://blobs/**' --shards 2 --format parquet -o job
  scan shard --demo job --index 0
  scan shard --demo job --index 1
  scan commit --demo job`,
		RunE: p.run,
	}
	p.addFlags(cmd, func() {
		flags.AddJob(cmd, &p.path, &p.plan)
		cli.Group(cmd, "Job", func(f *pflag.FlagSet) { f.BoolP("quiet", "q", false, "show no summary and no warnings") })
	})
	cmd.Flags().Lookup("from").Hidden = true // it is refused, with the reason
	return cmd
}

func (p *planCommand) run(cmd *cobra.Command, args []string) error {
	con := newConsole(cmd)
	client, clientErr := p.connect(cmd)
	p.warnOfEncryption(cmd, con)
	scan, err := p.compile(cmd, args, client, con)
	if err := errors.Join(err, clientErr, flags.CheckJob(cmd, p.path, p.plan), p.checkPlace(p.path)); err != nil {
		return err
	}
	if err := con.refuse(scan, p.Options.Strict); err != nil {
		return err
	}
	job, err := shard.Plan(cmd.Context(), p.place(p.path, client), scan, p.plan)
	con.warn(scan.Report().Warnings...)
	if err != nil {
		return err
	}
	if job.Ranges() < job.Shards() {
		con.warn("there are too few keys, or too few places to cut them, for every shard to have work")
	}
	con.tell("planned %s for %s, in %s", count(int64(job.Ranges()), "range"), count(int64(job.Shards()), "shard"),
		count(scan.Report().Requests, "request"))
	return nil
}

func (q *query) place(path string, client *s3.Client) shard.Place {
	return shard.Place{Path: path, Client: client, Files: q.Options.Files, Effort: q.Options.Effort}
}

// checkPlace refuses a job that would be gone before the next command could read it.
func (q *query) checkPlace(path string) error {
	if q.demo && q.Options.Files == nil && strings.Contains(path, "://") {
		return cli.Usagef("the buckets of --demo last only as long as one command: keep the job in a folder")
	}
	return nil
}

// openJob reads the plan of the job that the arguments name.
func (q *query) openJob(cmd *cobra.Command, args []string) (*shard.Job, error) {
	if len(args) != 1 {
		return nil, cli.Usagef("give the one folder or s3:// prefix that was given to scan plan, as in: %s jobs/monday", cmd.CommandPath())
	}
	client, err := q.connect(cmd)
	if err := errors.Join(err, q.checkPlace(args[0])); err != nil {
		return nil, err
	}
	q.Options.Effort.Drivers = q.drivers() // the endpoint is for what the job scans, which is not known yet
	job, err := shard.Open(cmd.Context(), q.place(args[0], client))
	if err == nil {
		q.Options.Effort.Drivers = q.drivers(job.Resources()...)
	}
	return job, err
}
