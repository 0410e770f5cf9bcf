package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

func addHints(cmd *cobra.Command, path *string) {
	cli.Group(cmd, "Effort", func(f *pflag.FlagSet) {
		f.Var(flags.Path(path), "hints", "start at full width from the cut points in `FILE`, local or in a bucket, and rewrite it")
	})
}

func addCheckpoint(cmd *cobra.Command, path *string) {
	cli.Group(cmd, "State", func(f *pflag.FlagSet) {
		f.Var(flags.Path(path), "checkpoint", "save progress in `FILE`; the same line then resumes")
	})
}

func addState(cmd *cobra.Command, j *job.Job) {
	o := &j.StateOptions
	cli.Group(cmd, "State", func(f *pflag.FlagSet) {
		f.Var(flags.Path(&j.State), "state", "give only what is new since the last run with `FILE`, local or in a bucket")
		f.Var(flags.Path(&o.Out), "state-out", "put the next state in `FILE`, to rename after your load")
		f.BoolVar(&o.Adopt, "state-adopt", false, "keep the state across an edit of the pattern, exclusions or filter")
		f.BoolVar(&o.Deleted, "deleted", false, "also give what has gone since the last run")
		f.Var(flags.Duration(&o.Lookback), "lookback", "list only folders from this `TIME` before what the state has seen")
		f.Var(flags.Duration(&j.Watch), "watch", "repeat at this `TIME` apart, until stopped")
		f.Var(flags.Count(&j.Batch), "batch", "run --exec and commit for `N` objects at a time")
		f.Var(flags.Count(&o.MaxAttempts), "max-attempts", "set an object aside when it has failed in `N` runs")
		f.Var(flags.Path(&j.Ready), "ready", "give a folder's files only once it holds a marker of this `NAME`, such as _SUCCESS")
		f.BoolVar(&o.DryRun, "dry-run", false, "print what a run would give, and load, write and commit nothing")
		f.BoolVar(&o.AtMostOnce, "at-most-once", false, "commit into a pipe or a terminal, and lose the files if the reader fails")
	})
}

// orderFlags is the flags that put a list in order.
type orderFlags struct {
	sort bool
	output.SortOptions
}

func (o *orderFlags) add(f *pflag.FlagSet) {
	f.BoolVar(&o.sort, "sort", false, "give the list in byte order")
	f.Var(flags.Choice(&o.By, string(output.ByURI), string(output.ByModified), string(output.BySize)),
		"sort-by", "sort by `FIELD`: uri, modified (oldest first) or size (smallest first)")
	f.BoolVar(&o.Reverse, "reverse", false, "sort the other way; with --limit 10, the ten newest or largest")
}

// options is nil if the list is not to be sorted.
func (o *orderFlags) options() *output.SortOptions {
	if !o.sort && o.By == "" && !o.Reverse {
		return nil
	}
	return &o.SortOptions
}
