package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
)

func (q *query) addVersions(cmd *cobra.Command) {
	cli.Group(cmd, "Select", func(f *pflag.FlagSet) {
		f.BoolVar(&q.Options.Versions, "versions", false, "take every version and delete marker of each key")
		f.Var(flags.Moment(&q.Options.AsOf), "as-of", "take the version that each key had at this `TIME`: a date, a time, or a span back")
	})
}
