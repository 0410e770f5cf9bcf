package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline/describe"
)

type describeCommand struct {
	query
	format string
	reach  []*pflag.Flag // those that a scan of the same objects needs too
}

func newDescribe() *cobra.Command {
	var d describeCommand
	cmd := &cobra.Command{
		Use:   "describe [flags] s3://BUCKET/FOLDER/",
		Short: "Find the datasets in a bucket, and a command for each",
		Example: `  scan describe --demo s3://logs
  scan describe --demo s3://audit/AWSLogs/ --format jsonl`,
		Long: `It takes a sample, in 200 requests at the most, and says what it did not see. Each command has
been checked against the sample. Where a dataset has dates, add --since to its command.`,
		RunE:              d.run,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	d.addFrom(cmd)
	flags.AddReadAccess(cmd, &d.access, &d.Options.Effort)
	d.addDemo(cmd)
	cmd.Flags().VisitAll(func(f *pflag.Flag) { d.reach = append(d.reach, f) })
	cli.Group(cmd, "Output", func(f *pflag.FlagSet) {
		f.Var(flags.Choice(&d.format, "text", "jsonl"), "format", "the `NAME` of a format: text (default) or jsonl")
		f.BoolP("quiet", "q", false, "show no summary and no warnings")
	})
	flags.AddSomeEffort(cmd, &d.Options.Effort, "max-requests", "concurrency", "max-rps", "request-timeout", "retry-for", "listing")
	return cmd
}

func (d *describeCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return cli.Usagef("give one bucket or folder, as in: scan describe s3://bucket/")
	}
	con := newConsole(cmd)
	client, err := d.client(cmd)
	if err != nil {
		return err
	}
	d.Options.Effort.Logger = con.log
	if d.Options.From, err = d.from.source(cmd, client, d.Options.Effort, con); err != nil {
		return err
	}
	report, err := describe.Run(cmd.Context(), client, args[0], d.Options)
	if err != nil {
		return err
	}
	for i := range report.Datasets {
		set := &report.Datasets[i]
		set.Args, set.MonthFirst, set.OtherDate = d.withReach(set.Args), d.withReach(set.MonthFirst), d.withReach(set.OtherDate)
	}
	write := report.WriteText
	if d.format == "jsonl" {
		write = report.WriteJSONL
	}
	if err := write(con.results()); err != nil {
		return err
	}
	con.warn(report.Warnings...)
	con.tell("%s", strings.Join(report.Summary(), "\n"))
	return nil
}

// withReach adds to a command the flags by which the objects were reached, but for one that holds a secret.
func (d *describeCommand) withReach(args []string) []string {
	for _, f := range d.reach {
		switch value := f.Value.String(); {
		case !f.Changed, len(args) == 0, value == "false", redact.Text(value) != value:
		case f.NoOptDefVal != "":
			args = append(slices.Clip(args), "--"+f.Name)
		default:
			args = append(slices.Clip(args), "--"+f.Name, value)
		}
	}
	return args
}
