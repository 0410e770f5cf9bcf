package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
)

// retryVariable names the file in which the command of --exec lists the objects that are to come again.
const retryVariable = "SCAN_RETRY_FILE"

func (r *results) addExec(f *pflag.FlagSet) {
	f.StringVar(&r.command, "exec", "", "pipe the complete list, if not empty, to the shell `COMMAND`; nothing is committed unless it reads all and every part of it succeeds")
}

func (r *results) checkExec(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("exec") && strings.TrimSpace(r.command) == "":
		return cli.Usagef("--exec is empty: give a command such as ./load")
	case r.command != "":
		return cli.CheckLine(r.command, cli.Given(cmd.Flags(), "null"))
	}
	return nil
}

// namesOutput reports whether the command has the file of -o in it, as such or in a variable.
func (r *results) namesOutput() bool {
	if r.path == "" || r.path == "-" || strings.HasPrefix(r.path, "/dev/") {
		return false
	}
	name := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(r.path, "./"), "?"))
	return regexp.MustCompile(`(^|[^\w.-])` + name + `($|[^\w./-])`).MatchString(os.ExpandEnv(r.command))
}

// exec is an output.Target's Load.
func (r *results) exec(ctx context.Context, con *console, list *os.File, retry string) error {
	con.warn(r.running.Report().Warnings...)
	load := cli.Child{Line: r.command, Input: list, MayIgnoreInput: r.namesOutput(), Stdout: con.stdout, Stderr: con.stderr, Env: os.Environ(), Scratch: retry}
	if retry != "" {
		load.Env = append(load.Env, retryVariable+"="+retry)
	}
	if con.json != nil {
		lines := &lineLogger{log: con.json.With("from", "exec")}
		defer lines.flush()
		load.Stderr = lines
	}
	defer con.yield()()
	err := cli.RunChild(ctx, load)
	switch {
	case ctx.Err() != nil: // a command that was told to stop may exit 0 with its work undone
		return context.Cause(ctx)
	case err != nil:
		// The line itself may hold a password.
		return fmt.Errorf("the command of --exec failed, so its list is not committed: %w", err)
	}
	return nil
}
