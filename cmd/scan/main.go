// Scan lists the S3 objects that a glob selects, in parallel, and skips the folders that cannot
// matter. Run "scan --help", or see docs/command.md.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"
	_ "time/tzdata" // --partition-timezone works where the system has no zones

	"github.com/spf13/cobra"

	"github.com/s3scan/s3scan/cmd/internal/cli"
)

// grace is how long a command has to tidy up after Ctrl-C.
const grace = 900 * time.Millisecond

func main() {
	cli.PaceCollector()
	os.Exit(cli.Run(newRoot(), grace))
}

func newRoot() *cobra.Command {
	root := newList()
	root.AddCommand(
		newLs(),
		newDescribe(),
		newDu(),
		newDiff(),
		newState(),
		newExplain(),
		newCheck(),
		newPlan(),
		newShard(),
		newCommit(),
		newFake(),
		newVersion(),
	)
	addLogFlags(root)
	return root
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:                   "version",
		Short:                 "Print the version",
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "scan", version())
			return err
		},
	}
}

// version is what the Go tool stamped into the program: a tag, or a date and a commit.
func version() string {
	v := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		v = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", v, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
