package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/pipeline"
)

// A dryRun takes all the flags of a list, so that a command line can be checked or explained by
// adding one word. Its help shows those that select.
type dryRun struct{ list }

func (d *dryRun) addFlags(cmd *cobra.Command) {
	d.list.addFlags(cmd)
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		group := cli.GroupOf(f)
		f.Hidden = group != "" && group != "Select" && group != "Prune" && f.Name != "folders"
	})
}

func (d *dryRun) compile(cmd *cobra.Command, args []string) (*pipeline.Scan, error) {
	con := newConsole(cmd)
	scan, err := d.list.compile(cmd, args, nil, con)
	d.job.StateOptions.AtMostOnce = d.job.StateOptions.AtMostOnce || d.command+d.path == "" // its own output is not the job's
	return scan, errors.Join(err, d.fill(cmd, con, scan))
}

func newCheck() *cobra.Command {
	var d dryRun
	d.RefuseSpec = true
	cmd := &cobra.Command{
		Use:   "check [flags] [RESOURCE...]",
		Short: "Report every problem in a dataset, pattern or filter, with no request",
		Example: `  scan check --dataset flow-logs.json
  scan check 's3://logs/**' --partition-spec 'year(ts), month(ts)' --where 'ts >= "2024-03-01"'`,
		Long: "It takes every flag of a scan. It refuses a faulty spec in a dataset file, of which a scan\nonly warns.",
		RunE: func(cmd *cobra.Command, args []string) error {
			scan, err := d.compile(cmd, args)
			if err != nil {
				return err
			}
			var hints []string
			for _, e := range scan.Explain() {
				hints = append(hints, e.Hints...)
			}
			slices.Sort(hints)
			newConsole(cmd).note(slices.Compact(hints)...)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "ok")
			return err
		},
	}
	d.addFlags(cmd)
	return cmd
}
