package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

// list is the command itself: scan with no subcommand.
type list struct {
	query
	results
	format formatFlags
	order  orderFlags
	job    job.Job
}

func newList() *cobra.Command {
	var l list
	cmd := &cobra.Command{
		Use:   "scan [flags] RESOURCE...",
		Short: "List the objects of a bucket that a glob selects",
		Example: `  scan describe --demo s3://drop
  scan --demo 's3://logs/access/**' --where 'year == 2024 AND month >= 11'
  scan --demo s3://audit/ --layout cloudtrail --since 6h -o recent.parquet
  scan du --demo 's3://logs/access/**' --by year`,
		Long: `A RESOURCE is s3://bucket/pattern, or gs://, az:// or file:///; quote it. In a pattern, * and ? stay within
a folder, ** crosses folders, and [a-c], {eu,us} and {01..12} choose. Without --demo, it has the cloud's own credentials.`,
		Annotations: map[string]string{cli.Footer: `Exit status: 0 complete, 1 nothing matched, 2 bad usage, 3 NOT complete,
4 refused for what was listed, 5 some files failed to load,
130 interrupted, 141 pipe closed, 143 terminated.`},
		Args:    notACommand,
		RunE:    l.run,
		Version: version(),
	}
	cmd.SetVersionTemplate("scan {{.Version}}\n")
	cmd.Flags().Bool("version", false, "")
	cmd.Flags().Lookup("version").Hidden = true
	l.addFlags(cmd)
	cli.Lead(cmd, "where", "filter by key=value folders, _file.size or _file.modified")
	cli.Lead(cmd, "since", "only folders dated from TIME, such as 6h or 2024-03-15; also --until")
	cli.Lead(cmd, "layout", "where keys have their date, such as '{site}/{yyyy}/{MM}/{dd}/'")
	cli.Lead(cmd, "format", "long shows times and sizes; jsonl and csv are for programs")
	cli.Lead(cmd, "output", "write a file, such as list.csv, which appears only when complete")
	cli.Lead(cmd, "state", "give only what is new since the last run")
	cli.Lead(cmd, "endpoint-url", "a server other than AWS, such as MinIO")
	cli.Lead(cmd, "profile", "credentials from this profile of the AWS CLI")
	return cmd
}

func (l *list) addFlags(cmd *cobra.Command) {
	l.query.addFlags(cmd, func() {
		cli.Group(cmd, "Output", func(f *pflag.FlagSet) {
			l.format.add(f)
			l.addPath(f)
			l.order.add(f)
			f.BoolVar(&l.Options.Folders, "folders", false, "list the folders that match, and not the files in them")
			l.addMessages(f)
			l.addExec(f)
		})
		addCheckpoint(cmd, &l.job.Checkpoint)
		addState(cmd, &l.job)
	})
	addHints(cmd, &l.job.Hints)
}

// notACommand catches a mistyped subcommand, which would otherwise be refused as a resource.
func notACommand(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 || strings.ContainsAny(args[0], ":/*."):
		return nil
	case args[0] == "list":
		return cli.Usagef("listing needs no command, as in: scan 's3://bucket/dir/**'")
	case cli.IsNearCommand(cmd, args[0]):
		return cli.UnknownCommand(cmd, args[0])
	}
	return nil
}

func (l *list) run(cmd *cobra.Command, args []string) error {
	con := newConsole(cmd)
	scan, err := l.open(cmd, args, con)
	if err := errors.Join(err, l.fill(cmd, con, scan)); err != nil {
		return err
	}
	return l.job.Run(cmd.Context())
}

// fill completes the job and checks it, unless there is no scan.
func (l *list) fill(cmd *cobra.Command, con *console, scan *pipeline.Scan) error {
	format, formatErr := l.format.choose(&l.results, con)
	j := &l.job
	if j.StateOptions.DryRun { // the format is still that of -o
		l.path, l.command, j.Hints, j.Checkpoint, j.Watch, j.Batch = "-", "", "", "", 0, 0
		cmd.Flags().Lookup("exec").Changed = false
		if _, isText := format.(output.Text); !isText && l.format.name == "" {
			format = output.JSONL
		}
	}
	target, targetErr := l.target(cmd, con)
	if scan == nil || formatErr != nil {
		return errors.Join(formatErr, targetErr)
	}
	j.Scan, j.Sort, j.Sink = scan, l.order.options(), target.List(format)
	if j.State != "" { // it is usual that nothing is new, and the state looks for the signs of a mistake
		j.StateOptions.AllowEmpty, l.allowEmpty = l.allowEmpty, true
	}
	l.attend(j, con, &l.query, nil)
	return cmp.Or(errors.Join(targetErr, j.Check()), con.refuse(scan, l.Options.Strict))
}
