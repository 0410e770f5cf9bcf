package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/state"
)

func newState() *cobra.Command {
	cmd := &cobra.Command{Use: "state", Short: "Show a job's state, have files come again, or mark them as loaded"}
	cmd.AddCommand(newStateShow(), newStateEdit(state.Forget, "will come again", &cobra.Command{
		Use:     "forget [flags] FILE RESOURCE...",
		Short:   "Have the selected files come again, also if the job's window has left them",
		Example: `  scan state forget drop.state 's3://drop/**' --since 2024-03-15 --until 2024-03-16`,
	}), newStateEdit(state.Seed, "marked as loaded", &cobra.Command{
		Use:     "seed [flags] FILE RESOURCE...",
		Short:   "Mark the selected files as loaded, in a state that need not exist yet",
		Example: `  scan state seed drop.state 's3://drop/**' --until 2024-03-01`,
	}))
	return cmd
}

func newStateEdit(edit func(context.Context, string, *pipeline.Scan) (int64, error), done string, cmd *cobra.Command) *cobra.Command {
	var q query
	q.addFlags(cmd, func() {
		cli.Group(cmd, "Output", func(f *pflag.FlagSet) { f.BoolP("quiet", "q", false, "show no summary and no warnings") })
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) == 1 && q.File() == "" {
			return cli.Usagef("give a state and a resource, as in: %s", strings.TrimSpace(cmd.Example))
		}
		con := newConsole(cmd)
		scan, err := q.open(cmd, args[1:], con)
		if err != nil {
			return err
		}
		n, err := edit(cmd.Context(), args[0], scan)
		if con.warn(scan.Report().Warnings...); err == nil {
			con.tell("scan: %s %s", count(n, "object"), done)
		}
		return err
	}
	return cmd
}

func newStateShow() *cobra.Command {
	var q query
	var format string
	cmd := &cobra.Command{
		Use:     "show [flags] FILE",
		Short:   "Show a state's counts and times, and the files that have failed",
		Example: `  scan state show s3://jobs/drop.state`,
	}
	cli.Group(cmd, "Output", func(f *pflag.FlagSet) {
		f.Var(flags.Choice(&format, "text", "jsonl"), "format", "the `NAME` of a format: text (default), or jsonl: the summary, and a record for each failed file")
	})
	q.addAccess(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return cli.Usagef("give one state, as in: %s", strings.TrimSpace(cmd.Example))
		}
		var client *s3.Client
		if strings.Contains(args[0], "://") {
			if client, err = q.connect(cmd); err != nil {
				return err
			}
		}
		summary, err := state.Show(cmd.Context(), args[0], cmp.Or(q.Options.Files, client), q.Options.Effort)
		if err != nil {
			return err
		}
		defer summary.Close()
		out := bufio.NewWriter(newConsole(cmd).results())
		return cmp.Or(showState(out, summary, format == "jsonl"), out.Flush())
	}
	return cmd
}

// showState leaves the errors of w, which is buffered, to its caller.
func showState(w io.Writer, s *state.Summary, asJSON bool) error {
	records := json.NewEncoder(w)
	records.SetEscapeHTML(false)
	line := func(name string, value string) { fmt.Fprintf(w, "%-11s %s\n", name, value) }
	at := func(name string, t time.Time) {
		if !t.IsZero() {
			line(name, t.UTC().Format(time.RFC3339))
		}
	}
	if asJSON {
		_ = records.Encode(s)
	} else {
		scan := strconv.Quote(s.Resources[0])
		if more := len(s.Resources) - 1; more > 0 {
			scan += fmt.Sprintf(" and %d more", more)
		}
		line("scan", scan)
		line("loaded", humanize.Comma(s.Loaded))
		line("waiting", humanize.Comma(s.Waiting))
		line("failed", humanize.Comma(s.Failed))
		line("set aside", humanize.Comma(s.SetAside))
		at("first run", s.Begun)
		at("last change", s.Listed)
		at("seen up to", s.Seen)
		at("kept from", s.Horizon)
	}
	for failure, err := range s.Failures() {
		if err != nil {
			return err
		}
		if asJSON {
			_ = records.Encode(failure)
		} else {
			fmt.Fprintln(w, failure)
		}
	}
	return nil
}
