package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

type commitCommand struct {
	query
	options    shard.CommitOptions
	allowEmpty bool
}

func newCommit() *cobra.Command {
	var c commitCommand
	cmd := &cobra.Command{
		Use:   "commit [flags] JOB",
		Short: "Check the shards' parts, index them and print their paths",
		Long: `Read the parts that it prints, or that JOB/index.json names, and never the whole folder: a
retried shard leaves strays. If work is missing, it names the shards and exits 3.`,
		Example: `  scan commit s3://bucket/jobs/monday
  scan commit job | xargs cat`,
		RunE: c.run,
	}
	cli.Group(cmd, "Job", func(f *pflag.FlagSet) {
		f.BoolVar(&c.options.Verify, "verify", false, "also read every part, and check its checksum")
		f.BoolVar(&c.allowEmpty, "allow-empty", false, "exit 0 when nothing matches")
		f.BoolP("quiet", "q", false, "show no summary")
	})
	c.addAccess(cmd)
	return cmd
}

func (c *commitCommand) run(cmd *cobra.Command, args []string) error {
	job, err := c.openJob(cmd, args)
	if err != nil {
		return err
	}
	index, err := job.Commit(cmd.Context(), c.options)
	if err != nil {
		return err
	}
	if index.Objects == 0 && !c.allowEmpty {
		return fmt.Errorf("%w in any shard; the same scan in one process says why", pipeline.ErrEmpty)
	}
	var paths strings.Builder
	for _, part := range index.Parts {
		paths.WriteString(job.Path(part) + "\n")
	}
	con := newConsole(cmd)
	if _, err := io.WriteString(con.results(), paths.String()); err != nil {
		return err
	}
	con.tell("committed %s (%s) in %s, digest %016x", count(index.Objects, "object"), size(index.Bytes),
		count(int64(len(index.Parts)), "part"), uint64(index.Digest))
	return nil
}
