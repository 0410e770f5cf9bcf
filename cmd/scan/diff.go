package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/diff"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/formats"
)

type diffCommand struct {
	query
	results
	format     formatFlags
	only       []string
	sizeOnly   bool
	checksum   bool
	otherFrom  savedFlags
	other      elsewhere
	checkpoint string
}

func newDiff() *cobra.Command {
	var d diffCommand
	cmd := &cobra.Command{
		Use:   "diff [flags] A [B]",
		Short: "Compare two resources, or a saved listing with now",
		Long: `It compares by the path below each one's listing prefix. A path is missing (from B), extra,
different (in size or MD5), or unknown: one size, and ETags that prove nothing, as after a
multipart upload or under KMS. Nothing is excluded by default. Filters and --exclude apply to
both sides. With --as-of, A is the resource then, and B the resource now.`,
		Example: `  scan diff --demo s3://logs/access/year=2023/ s3://logs/access/year=2024/
  scan diff s3://old/dir/ s3://new/dir/ --other-endpoint-url http://localhost:9000
  scan 's3://data/**' --no-default-excludes -o monday.parquet
  scan diff s3://data --from monday.parquet
  scan diff s3://data --as-of 24h
  scan diff s3://old s3://new --other-profile new --only missing,different -o copy.csv --format s3batch`,
		Annotations: map[string]string{cli.Footer: "Exit status: 0 the same, 1 not known to be, 2 bad usage, 3 a side is NOT complete."},
		RunE:        d.run,
	}
	cli.Group(cmd, "Compare", func(f *pflag.FlagSet) {
		f.BoolVar(&d.sizeOnly, "size-only", false, "take objects of one size for the same")
		f.BoolVar(&d.checksum, "checksum", false, "read the files of a file:/// side, to compare their MD5")
		f.StringSliceVar(&d.only, "only", nil, "give only these `CHANGES`: missing, extra, different or unknown")
		d.otherFrom.add(f, "other-from", "read B from the saved listing at `PATH`, as --from does A")
		d.other.add(f, "other", "B, if not A's")
	})
	d.addFlags(cmd, func() {
		cli.Group(cmd, "Output", func(f *pflag.FlagSet) {
			lists := slices.DeleteFunc(formats.Names(), func(name string) bool { return name == "jsonl" || name == "csv" })
			d.format.addWith(f, "text (default), jsonl or csv; with --only, also "+strings.Join(lists, ", "), string(diff.Text))
			d.addPath(f)
			d.addMessages(f)
			d.addExec(f)
		})
		addCheckpoint(cmd, &d.checkpoint)
	})
	d.Options.Effort.Concurrency = diff.DefaultConcurrency
	cmd.Flags().Lookup("concurrency").DefValue = strconv.Itoa(diff.DefaultConcurrency)
	for _, name := range []string{"limit", "literal", "no-default-excludes", "versions"} { // refused with the reason, or the rule here
		cmd.Flags().Lookup(name).Hidden = true
	}
	d.AddDefaultExcludes(cmd)
	return cmd
}

func (d *diffCommand) run(cmd *cobra.Command, args []string) error {
	con := newConsole(cmd)
	allowEmpty := d.allowEmpty
	d.Options.Effort.Logger, d.allowEmpty = con.log, true
	if err := cmd.Flags().Set("no-default-excludes", "true"); err != nil {
		return err
	}
	if err := d.check(cmd, args); err != nil {
		return err
	}
	d.warnOfEncryption(cmd, con)
	dataset, warnings, err := d.Dataset(cmd, args)
	con.doubt(warnings...)
	if err != nil {
		return err
	}
	format, err := d.chooseFormat(con)
	if err != nil {
		return err
	}
	a, b, err := d.sides(cmd, dataset, con)
	if err != nil {
		return err
	}
	options := diff.Options{Dataset: dataset, Scan: d.Options, SizeOnly: d.sizeOnly, Checksum: d.checksum, AllowEmpty: allowEmpty, Only: d.changes()}
	for _, side := range []*diff.Side{&a, &b} {
		if *side, err = side.FindFolder(cmd.Context(), options); err != nil {
			return err
		}
	}
	if a.From == nil && b.From == nil && d.Options.AsOf == "" && d.placeOf(a) == d.placeOf(b) {
		const why = "both sides are one resource on one server, so it is likely compared with itself: name B's server with --other-endpoint-url"
		if d.other.Profile+d.other.Region == "" { // to another tenant, or in another partition, it may be another bucket
			return cli.Usagef(why)
		}
		con.doubt(why)
	}
	c, err := diff.New(a, b, options)
	target, targetErr := d.target(cmd, con)
	if err := errors.Join(err, targetErr); err != nil {
		return err
	}
	j := c.Job(diff.Delivery{Target: target, Format: diff.Format(d.format.name), List: format, Checkpoint: d.checkpoint})
	d.attend(&j, con, &d.query, c)
	con.warn(c.Report().Warnings...)
	if err = cmp.Or(j.Check(), con.refuse(c, d.Options.Strict)); err == nil {
		err = j.Run(cmd.Context())
	}
	switch sum := c.Summary(); {
	case err != nil:
		return err
	case sum.Differences() > 0 && (len(d.only) == 0 || sum.Count(d.changes()...) > 0),
		sum.Unknown > 0 && slices.Contains(d.changes(), diff.Different): // each may be different
		return cli.NoMatch(d.differences(sum, a, b))
	case sum.Differences() > 0:
		con.tell("scan: nothing is %s, but %s", strings.Join(d.only, " or "), d.differences(sum, a, b))
	default:
		con.tell("scan: the sides are the same: %s", count(sum.Same, "object"))
	}
	return nil
}

func (d *diffCommand) changes() (only []diff.Change) {
	for _, name := range d.only {
		only = append(only, diff.Change(strings.ToLower(strings.TrimSpace(name))))
	}
	return only
}

func (d *diffCommand) check(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && !info.IsDir() {
			return cli.Usagef("%q is a local file: a saved listing goes after --from, as in: scan diff s3://bucket/dir/ --from list.parquet", arg)
		}
	}
	switch {
	case cmd.Flags().Changed("only") && len(d.only) == 0:
		return cli.Usagef("--only is empty: give some of missing, extra, different and unknown")
	case d.sizeOnly && slices.Contains(d.changes(), diff.Unknown):
		return cli.Usagef("under --size-only nothing is unknown: leave out --size-only, or unknown from --only")
	}
	return checkStdin(cmd)
}

// chooseFormat settles the format's name. It returns nil for a format of differences, and otherwise
// that of the list.
func (d *diffCommand) chooseFormat(con *console) (output.Format, error) {
	if ext := output.Ext(d.path); d.format.name == "" && slices.Contains(foreignFormats, ext) {
		con.warn("-o writes no ." + ext + " format, so the file holds plain text: name it .csv or .jsonl, or give --format text")
	}
	d.format.name = cmp.Or(d.format.name, formats.NameFor(d.path), string(diff.Text))
	switch {
	case !slices.Contains([]diff.Format{diff.Text, diff.JSONL, diff.CSV}, diff.Format(d.format.name)):
		return d.format.choose(&d.results, con)
	case d.format.nul:
		return nil, cli.Usagef("-0 is for a list of objects, as in: --only missing,different --format key -0")
	}
	return nil, nil
}

func (d *diffCommand) sides(cmd *cobra.Command, dataset pipeline.Dataset, con *console) (a, b diff.Side, err error) {
	switch n := len(dataset.Resources); {
	case len(dataset.Keys) > 0:
		return a, b, cli.Usagef("diff compares what is below two folders, and --literal names single objects: leave it out")
	case n == 2, n == 1 && d.from.path+d.otherFrom.path+d.Options.AsOf != "", n == 1 && d.other.Access != pipeline.Access{}:
		a.Resource, b.Resource = dataset.Resources[0], dataset.Resources[n-1]
	default:
		return a, b, cli.Usagef("give two resources, as in: scan diff s3://old/dir/ s3://new/dir/\nOr give one, with --as-of and a time, or --from and a listing that was saved of it.")
	}
	if a.Client, err = d.connect(cmd); err != nil {
		return a, b, err
	}
	if b.Client, err = d.other.client(cmd, &d.query); err != nil {
		return a, b, fmt.Errorf("side B: %w", err)
	}
	b.Client, d.Options.Effort.Drivers = cmp.Or(b.Client, a.Client), d.drivers(a.Resource, b.Resource)
	if other := d.access; d.other.endpoint.Changed {
		other.EndpointURL = d.other.EndpointURL
		b.Drivers = flags.Drivers(other, d.Options.Effort, b.Resource)
	}
	if a.From, err = d.from.source(cmd, cmp.Or(d.Options.Files, a.Client), d.Options.Effort, con); err == nil {
		b.From, err = d.otherFrom.source(cmd, cmp.Or(d.Options.Files, b.Client), d.Options.Effort, con)
	}
	return a, b, err
}

// placeOf returns what two sides share only if they are one resource on one server.
func (d *diffCommand) placeOf(s diff.Side) [2]string {
	whole := pipeline.Dataset{Resources: []string{s.Resource}}.WholeFolders().Resources[0]
	r, err := match.ParseResource(whole)
	switch {
	case err != nil || r.Pattern == nil:
		return [2]string{whole}
	case match.InS3(r.Bucket):
		return [2]string{match.JoinURI(r.Bucket, match.Quote(r.Prefix)+r.Pattern.String()), driver.Server(aws.ToString(s.Client.Options().BaseEndpoint))}
	case s.Drivers == nil:
		s.Drivers = d.Options.Effort.Drivers
	}
	return [2]string{s.Drivers.Canonical(r.Bucket, r.Prefix), r.Pattern.String()}
}

// differences sums up sides that differ. Of what is unknown, it names only the causes and the flags that bear on them.
func (d *diffCommand) differences(sum diff.Summary, sides ...diff.Side) string {
	text := fmt.Sprintf("the sides differ: %s; %s the same", nonZero(figure{sum.Missing, "missing from B"}, figure{sum.Extra, "extra in B"},
		figure{sum.Different, "different"}, figure{sum.Unknown, "unknown"}), humanize.Comma(sum.Same))
	if sum.Unknown == 0 {
		return text
	}
	cause, remedy := "other content, or a side that gives no MD5", ""
	for _, s := range sides {
		if bucket, _, _ := match.SplitURI(s.Resource); match.InS3(bucket) {
			cause = "other content, or a multipart upload or KMS"
		} else if bucket == local.Bucket && s.From == nil && !d.checksum {
			remedy = ", and --checksum reads local files"
		}
	}
	return text + "\nUnknown is one size, and ETags that prove nothing: " + cause + ". --size-only takes those for the same" + remedy + "."
}
