// Scan lists the S3 objects that a glob selects, in parallel, and skips the folders that cannot
// matter. Run "scan --help", or see docs/command.md.
package main

import (
	"os"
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
