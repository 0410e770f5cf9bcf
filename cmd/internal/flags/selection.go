package flags

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/prune"
)

// A Selection is what the Select and Prune flags say.
type Selection struct {
	// Options is filled in by the flags. AddAccess and AddEffort can fill in its Effort.
	Options pipeline.Options
	// RefuseSpec refuses a faulty spec in a dataset file, of which a scan would only warn.
	RefuseSpec bool
	// WholeFolders takes a bare bucket or folder for everything below it.
	WholeFolders bool

	typed             pipeline.Dataset // the settings that override the file's
	file              string
	exclude           []string
	noDefaultExcludes bool
	defaultExcludes   bool
	excludeStaging    bool
	literal           bool
}

// Add adds the Select and Prune flags to cmd.
func (s *Selection) Add(cmd *cobra.Command) {
	cli.Group(cmd, "Select", func(f *pflag.FlagSet) {
		f.Var(Path(&s.file), "dataset", "read resources and settings from a JSON `FILE`, or - for stdin")
		f.StringArrayVar(&s.exclude, "exclude", nil, "also leave out what `PATTERN` matches, such as '**/*.tmp', or './*.tmp' only at the top; repeats")
		f.BoolVar(&s.excludeStaging, "exclude-staging", false, "leave out the unfinished work of Spark and Hive, even where the default exclusions do not apply")
		f.BoolVar(&s.noDefaultExcludes, "no-default-excludes", false, "keep _* and .* files, unfinished work, and tables' logs")
		f.BoolVar(&s.Options.KeepMarkers, "keep-markers", false, "keep empty objects whose keys end in /")
		f.BoolVar(&s.literal, "literal", false, "take each argument as one exact key")
		f.Var(Count(&s.Options.Limit), "limit", "stop after `N` objects")
		f.BoolVar(&s.Options.Superset, "superset", false, "keep what is in doubt, and warn: for a reader that filters the rows itself")
		f.BoolVar(&s.Options.Strict, "strict", false, "exit 4 on any warning about the question")
	})
	cli.Group(cmd, "Prune", func(f *pflag.FlagSet) {
		f.Var(once{p: &s.Options.Where, advice: "join the conditions with AND", required: "condition"}, "where",
			"keep what can pass `EXPR`, such as 'year >= 2024' or '_file.size > 10MB'; it can test path keys, "+strings.Join(prune.FileColumns(), ", "))
		f.Var(once{p: &s.Options.Filter, advice: "join the clauses in a bool", required: "filter"}, "filter", "the same, as Query DSL `JSON`")
		f.Var(Moment(&s.Options.Since), "since", "from this `TIME`: a date, a time, or a span back such as 6h")
		f.Var(Moment(&s.Options.Until), "until", "up to, and not including, this `TIME`")
		f.Var(completed(&s.typed.Layout, prune.Layouts()...), "layout", "how keys begin: a template such as {region}/{yyyy}/{MM}/{dd}/, or a `NAME`: "+strings.Join(prune.Layouts(), ", "))
		f.Var(completed(&s.typed.PartitionDetection, "auto", "hive", "iceberg", "template", "none"),
			"partition-detection", "the `MODE` of finding path keys: auto, hive, iceberg, template or none")
		f.StringVar(&s.typed.PartitionPath, "partition-path", "", "a `TEMPLATE` for the last folders, such as {year}/{month}")
		f.Var(once{p: &s.typed.PartitionSpec, advice: "join the bindings with commas"},
			"partition-spec", "a `SPEC` that binds folders to columns, such as 'year(ts), month(ts)'")
		f.StringVar(&s.typed.PartitionTimezone, "partition-timezone", "", "the `ZONE` that folders are named in, if not UTC")
	})
}

// AddDefaultExcludes adds the flag of a subcommand that has no default exclusions.
func (s *Selection) AddDefaultExcludes(cmd *cobra.Command) {
	cli.Group(cmd, "Select", func(f *pflag.FlagSet) {
		f.BoolVar(&s.defaultExcludes, "default-excludes", false, "leave out what a list does: _* and .* files, unfinished work, and tables' logs")
	})
}

// Dataset returns the dataset file, if there is one, under what the flags and arguments say.
// Each argument is a list of resources, cut at its commas. It also fills in Options.Exclude. The error is [pipeline.ErrInvalid].
func (s *Selection) Dataset(cmd *cobra.Command, args []string) (d pipeline.Dataset, warnings []string, err error) {
	if s.file != "" {
		if d, warnings, err = s.read(cmd.InOrStdin()); err != nil {
			return d, warnings, err
		}
	}
	switch {
	case len(args) == 0 && s.literal:
		return d, warnings, cli.Usagef("--literal needs keys as arguments, such as 's3://bucket/run[1]/a.csv'")
	case len(args) == 0 && s.file == "":
		return d, warnings, cli.Usagef("give a resource, as in: %s 's3://bucket/dir/**'\nSee '%[1]s --help'.", cmd.CommandPath())
	case s.literal:
		d.Resources, d.Keys = nil, args
	case len(args) > 0:
		d.Resources, d.Keys = nil, nil
		for _, arg := range args {
			list, err := resources(arg)
			if err != nil {
				return d, warnings, err
			}
			d.Resources = append(d.Resources, list...)
		}
	}

	switch {
	case s.defaultExcludes:
		d.Exclusions = append(match.DefaultExclusions(), d.Exclusions...)
	case d.Exclusions == nil && s.noDefaultExcludes:
		d.Exclusions = []string{}
	case s.noDefaultExcludes:
		elastics := match.DefaultExclusions()[:4] // a file has any other by its author's choice
		d.Exclusions = slices.DeleteFunc(d.Exclusions, func(e string) bool { return slices.Contains(elastics, e) })
	}
	s.Options.Exclude = slices.Clone(s.exclude)
	for _, glob := range match.StagingExclusions() {
		if s.excludeStaging && !slices.Contains(d.Exclusions, glob) && !slices.Contains(s.exclude, glob) {
			s.Options.Exclude = append(s.Options.Exclude, glob)
		}
	}

	for name, setting := range map[string]*string{
		"layout": &d.Layout, "partition-detection": &d.PartitionDetection, "partition-path": &d.PartitionPath,
		"partition-spec": &d.PartitionSpec, "partition-timezone": &d.PartitionTimezone,
	} {
		if f := cmd.Flags().Lookup(name); f.Changed {
			if *setting = f.Value.String(); strings.TrimSpace(*setting) == "" && s.file == "" { // with a file, it clears the file's
				return d, warnings, cli.Usagef("--%s is empty, as an unset variable is: give a value, or leave the flag out", name)
			}
		}
	}
	d.LenientSpec = d.LenientSpec && !s.RefuseSpec && !cmd.Flags().Changed("partition-spec")
	if s.WholeFolders {
		d = d.WholeFolders()
	}
	return d, warnings, nil
}

// File returns the name of the dataset file, or "".
func (s *Selection) File() string {
	if s.file == "-" {
		return ""
	}
	return s.file
}

func resources(arg string) ([]string, error) {
	list := match.SplitList(arg)
	if len(list) == 0 { // an unset shell variable must not shorten the list unseen
		return nil, cli.Usagef("the argument %q holds no resource: give one such as 's3://bucket/dir/**'", arg)
	}
	if err := RefusePath(list[0]); err != nil {
		return nil, err
	}
	for _, r := range list[1:] {
		if !strings.Contains(r, "://") {
			return nil, cli.Usagef("%q after a comma is not an address: for a comma in a key, write [,] or add --literal", r)
		}
	}
	return list, nil
}

func (s *Selection) read(stdin io.Reader) (pipeline.Dataset, []string, error) {
	in := stdin
	if s.file != "-" {
		f, err := os.Open(s.file)
		if err != nil {
			return pipeline.Dataset{}, nil, cli.Usagef("--dataset takes a JSON file: %w", err)
		}
		defer f.Close()
		in = f
	}
	d, warnings, err := pipeline.ReadDataset(in)
	for i, w := range warnings {
		warnings[i] = fmt.Sprintf("dataset %q: %s", s.file, w)
	}
	var errs []error
	for _, problem := range cli.Problems(err) {
		errs = append(errs, cli.Usagef("dataset %q: %w", s.file, problem))
	}
	return d, warnings, errors.Join(errs...)
}
