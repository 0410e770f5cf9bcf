package flags

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// AddJob adds the flags that describe a job to cmd, after its selection. A number of shards
// that is already in o is the default.
func AddJob(cmd *cobra.Command, path *string, o *shard.PlanOptions) {
	cli.Group(cmd, "Job", func(f *pflag.FlagSet) {
		f.VarP(Path(path), "output", "o", "keep the job in `JOB`, a folder or a prefix in a bucket that has none yet")
		f.Var(Count(&o.Shards), "shards", "share the work out `N` ways")
		f.StringVar(&o.Format, "format", "", "the `NAME` of the parts' format: uri (default), or any other of scan's; "+
			"text also with .gz or .zst")
	})
	cmd.Flags().Lookup("limit").Hidden = true // it is refused, with the reason
}

// CheckJob names those of AddJob's flags that are needed and were not given.
func CheckJob(cmd *cobra.Command, path string, o shard.PlanOptions) error {
	if path == "" || o.Shards == 0 {
		return cli.Usagef("a job needs a place and a number of shards, as in: %s 's3://bucket/dir/**' --shards 8 -o s3://bucket/jobs/monday", cmd.CommandPath())
	}
	return nil
}
