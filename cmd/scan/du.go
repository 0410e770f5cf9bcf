package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/formats"
)

type duCommand struct {
	query
	results
	job      job.Job
	grouping du.Options
	format   string
}

func newDu() *cobra.Command {
	var d duCommand
	d.WholeFolders = true
	cmd := &cobra.Command{
		Use:   "du [flags] RESOURCE...",
		Short: "Add up objects and bytes, in total or by group",
		Example: `  scan du --demo s3://logs
  scan du --demo 's3://logs/access/**' --by year,month --top 5
  scan du --demo 's3://audit/AWSLogs/**' --depth 2 --format csv
  scan du --demo s3://users --by _file.extension --rank objects --wide
  scan du --demo s3://drop --by partner,dt --gaps
  scan du --demo s3://logs -o report.html`,
		Long: `A bucket or folder, with or without its slash, means everything below it. The sums leave out
some things that are billed: old versions and delete markers, unless --versions is given;
unfinished uploads, unless --uploads is; and what --exclude hides, which is counted on standard
error. Only --gaps has the default exclusions.`,
		RunE: d.run,
	}
	cli.Group(cmd, "Group", func(f *pflag.FlagSet) {
		f.StringSliceVar(&d.grouping.By, "by", nil, "group by these `NAMES`: path keys, storage_class, _file.age, _file.size or _file.extension")
		f.Var(flags.Count(&d.grouping.Depth), "depth", "group by the folder `N` levels below the listing prefix")
		f.Var(flags.Count(&d.grouping.Top), "top", "show only the `N` largest groups")
		f.Var(flags.Choice(&d.grouping.Rank, string(du.Bytes), string(du.Objects)), "rank", "put the groups with the most bytes or objects first, as `MEASURE` says")
		f.BoolVar(&d.grouping.Gaps, "gaps", false, "show only the dates of --by that are over and have no object, up to the window's ends; exit 1 if there is one")
		f.BoolVar(&d.grouping.Uploads, "uploads", false, "add unfinished multipart uploads, apart and with their age; a request each")
	})
	d.addFlags(cmd, func() {
		cli.Group(cmd, "Output", func(f *pflag.FlagSet) {
			f.Var(flags.Choice(&d.format, "table", "csv", "jsonl", "html"), "format", "the `NAME` of a format: table (default), csv, jsonl, or html for a page with a treemap")
			f.BoolVar(&d.grouping.Wide, "wide", false, "add the bytes that AWS bills, the mean size, and the oldest and newest time")
			d.addPath(f)
			d.addMessages(f)
		})
		addCheckpoint(cmd, &d.job.Checkpoint)
	})
	addHints(cmd, &d.job.Hints)
	cmd.Flags().Lookup("limit").Hidden = true // it is refused, with the reason
	d.AddDefaultExcludes(cmd)
	return cmd
}

func (d *duCommand) run(cmd *cobra.Command, args []string) error {
	con := newConsole(cmd)
	con.wrapAt = cli.Width(con.stderr)
	if cmd.Flags().Changed("by") && len(d.grouping.By) == 0 {
		return cli.Usagef("--by is empty: give names such as year,month")
	}
	for i, name := range d.grouping.By {
		d.grouping.By[i] = strings.TrimSpace(name)
	}
	if ext := output.Ext(d.path); d.format == "" && (ext == "html" || ext == "htm") {
		d.format = "html"
	}
	d.format = cmp.Or(d.format, formats.NameFor(d.path), "table")
	d.grouping.Page = d.format == "html"
	d.grouping.Wide = d.grouping.Wide || d.grouping.Uploads
	scan, err := d.open(cmd, args, con)
	target, targetErr := d.target(cmd, con)
	if d.format == "parquet" {
		targetErr = cli.Usagef("du writes no parquet: name the file .csv, .jsonl, .html or .txt")
	}
	if scan == nil {
		return errors.Join(err, d.grouping.Validate(), targetErr)
	}
	var gaps error
	d.job.Scan, d.job.Sink = scan, target.Sink(du.Result(d.grouping, func(w io.Writer, report *du.Report) error {
		if err := d.write(w, report, con); err != nil {
			return err
		}
		con.warn(report.Warnings...)
		if notes := d.notes(report, scan.Report()); len(notes) > 0 {
			con.tell("%s", strings.Join(notes, "\n"))
		}
		if report.Calendar != nil && len(report.Groups) > 0 {
			gaps = cli.NoMatch(gapsLine(report))
		}
		d.allowEmpty = d.allowEmpty || report.Uploads.Objects > 0 || gaps != nil
		return nil
	}))
	d.attend(&d.job, con, &d.query, nil)
	if err := cmp.Or(errors.Join(err, targetErr, d.job.Check()), con.refuse(scan, d.Options.Strict)); err != nil {
		return err
	}
	err = d.job.Run(cmd.Context())
	return cmp.Or(err, gaps)
}

func gapsLine(r *du.Report) string {
	return fmt.Sprintf("%s with no object, from %s to %s", count(int64(len(r.Groups)), r.Calendar.Unit), r.Calendar.First, r.Calendar.Last)
}

func (d *duCommand) write(dst io.Writer, report *du.Report, con *console) error {
	switch {
	case d.format == "csv":
		return report.WriteCSV(dst)
	case d.format == "jsonl":
		return report.WriteJSONL(dst)
	case d.format == "html":
		return report.WriteHTML(dst)
	case d.toStdout():
		return report.WriteTable(dst, cli.Width(con.stdout))
	}
	return report.WriteTable(dst, 0)
}

// notes returns what the rows do not show.
func (d *duCommand) notes(r *du.Report, s pipeline.Report) (lines []string) {
	if r.Calendar != nil && r.Complete && len(r.Groups) == 0 {
		lines = append(lines, gapsLine(r))
	}
	if u := r.Uploads; d.grouping.Uploads && r.Complete {
		line := count(u.Objects, "unfinished upload")
		if !u.Oldest.IsZero() {
			line += fmt.Sprintf(" (%s), the oldest begun %s", size(u.Bytes), humanize.Time(u.Oldest))
		}
		lines = append(lines, line)
	}
	least := ""
	if s.Resumed { // the earlier attempts saw some of them
		least = "at least "
	}
	for _, h := range s.Hidden {
		if h.Objects > 0 {
			lines = append(lines, fmt.Sprintf("not counted, but billed: %s%s (%s) excluded by %q", least, count(h.Objects, "object"), size(h.Bytes), h.Exclusion))
		}
	}
	return lines
}
