package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
)

type fakeCommand struct {
	buckets   fakeBuckets
	behaviour fakeBehaviour

	listen, certificate, log string
	stats                    bool
}

func newFake() *cobra.Command {
	var f fakeCommand
	cmd := &cobra.Command{
		Use:   "fake [flags] [-- COMMAND...]",
		Short: "Serve a fake S3 on loopback",
		Long: `It prints the environment that reaches it, and serves until it is interrupted. Given a
command, it runs that in the environment instead, and ends with it and with its status.`,
		Example: `  scan fake --listen 127.0.0.1:9000
  scan fake --bucket big=cloudtrail:2M --latency 80ms -- scan du 's3://big/**'
  scan fake --bucket mine=@monday.parquet --like aws --stats -- ./my-job
  scan fake --faults slowdown=30%,dialect=minio -- scan --stats 's3://logs/access/**'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected %q: a command goes after --, as in scan fake -- aws s3 ls", args[0])
			}
			return nil
		},
		RunE: f.run,
	}
	f.buckets.add(cmd)
	f.behaviour.add(cmd)
	cli.Group(cmd, "Server", func(set *pflag.FlagSet) {
		set.StringVar(&f.listen, "listen", "", "the loopback `ADDRESS`, such as 127.0.0.1:9000 (default a free port)")
		set.Var(flags.Path(&f.certificate), "tls", "serve HTTPS, and write the certificate to a new `FILE`")
		set.BoolVar(&f.stats, "stats", false, "end with the requests, bytes, faults, peak in flight and cost, and the waits under --arrive")
		set.Var(flags.Path(&f.log), "log", "write a line of JSON for each request to `FILE`")
	})
	return cmd
}

func (f *fakeCommand) run(cmd *cobra.Command, args []string) error {
	err := f.serve(cmd, args)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() && !errors.Is(err, pipeline.ErrInvalid) {
		os.Exit(exit.ExitCode()) // the command has given its own message
	}
	return err
}

func (f *fakeCommand) serve(cmd *cobra.Command, args []string) error {
	opts, err := f.behaviour.options(cmd.Flags().Changed)
	var log *fakes3.Logger
	if opts.TLS = f.certificate != ""; f.log != "" {
		opts.OnReply = func(r fakes3.Reply) { log.Log(r) }
	}
	server := fakes3.New(opts)
	defer server.Close()
	if err = errors.Join(err, f.buckets.fill(cmd, server, err != nil)); err != nil {
		return cmp.Or(context.Cause(cmd.Context()), cli.Usagef("%w", err))
	}
	if f.log == "" {
		return f.listenAndWait(cmd, server, args)
	}
	for _, name := range append(f.buckets.files, f.behaviour.body) {
		what := "saved listing"
		if name == f.behaviour.body {
			what = "body"
		}
		listing, _ := os.Stat(name)
		if old, err := os.Stat(f.log); err == nil && os.SameFile(listing, old) {
			return cli.Usagef("the %s and the log are the same file, %q: give each its own", what, f.log)
		}
	}
	// Only now, so that a mistyped line leaves an older log alone.
	file, err := os.Create(f.log)
	if err != nil {
		return cli.Usagef("--log: %w", err)
	}
	log = fakes3.NewLogger(file)
	err = f.listenAndWait(cmd, server, args)
	if lost := errors.Join(log.Err(), file.Close()); lost != nil {
		return fmt.Errorf("--log is not complete: %w", lost)
	}
	return err
}

// listenAndWait serves until the command ends or, with none, until an interrupt.
func (f *fakeCommand) listenAndWait(cmd *cobra.Command, server *fakes3.Server, args []string) (err error) {
	if f.buckets.speed > 0 {
		if err := server.StartArrivals(cmd.Context(), f.buckets.speed); err != nil {
			return err
		}
	}
	if err := server.Listen(f.listen); err != nil {
		return cli.Usagef("%w", err)
	}
	var caFile string
	if f.certificate != "" {
		if caFile, err = writeNewFile(f.certificate, server.Certificate()); err != nil {
			return cli.Usagef("--tls: %w", err)
		}
		defer os.Remove(caFile) // its key dies with the server
	}
	if env := fakes3.Env(server.URL(), caFile); len(args) > 0 {
		err = runBeside(cmd, env, args)
	} else {
		err = serveAlone(cmd, env, server)
	}
	if server.Close(); f.stats && !errors.Is(err, pipeline.ErrInvalid) {
		cmd.PrintErrln(fakeStatsText(server.Stats()))
		if f.buckets.speed > 0 {
			cmd.PrintErrln(arrivalsText(server.Arrivals()))
		}
	}
	return err
}

func serveAlone(cmd *cobra.Command, env []string, server *fakes3.Server) error {
	var exports strings.Builder
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&exports, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), exports.String()); err != nil {
		return err
	}
	cmd.PrintErrf("Serving on %s until interrupted.\n", server.URL())
	<-cmd.Context().Done()
	n := server.Counts()
	cmd.PrintErrf("Served %s, at most %d at once.\n", count(int64(n.Requests), "request"), n.PeakInFlight)
	return context.Cause(cmd.Context())
}

func fakeStatsText(s fakes3.Stats) string {
	requests := humanize.Comma(int64(s.Requests))
	if s.Requests > 0 {
		other := s.Requests - s.Lists - s.Heads - s.Gets - s.Writes
		requests += " (" + nonZero(figure{int64(s.Lists), "list"}, figure{int64(s.Heads), "head"}, figure{int64(s.Gets), "get"},
			figure{int64(s.Writes), "write"}, figure{int64(other), "other"}) + ")"
	}
	var faults, statuses []figure
	for _, name := range slices.Sorted(maps.Keys(s.Faults)) {
		faults = append(faults, figure{int64(s.Faults[name]), name})
	}
	for _, status := range slices.Sorted(maps.Keys(s.Errors)) {
		statuses = append(statuses, figure{int64(s.Errors[status]), fmt.Sprint("answered ", status)})
	}
	return fmt.Sprintf(`The fake served:
requests  %s
sent      %s
faults    %s
errors    %s
in flight %d at the most
cost      %s at AWS's usual price, from within the region`,
		requests, size(s.Bytes), cmp.Or(nonZero(faults...), "none"), cmp.Or(nonZero(statuses...), "none"), s.PeakInFlight, dollars(s.Cost))
}

func arrivalsText(a fakes3.Arrivals) string {
	text := fmt.Sprintf("arrived   %s of %s\nunfetched %s",
		humanize.Comma(int64(a.Arrived)), count(int64(a.Objects), "object"), humanize.Comma(int64(a.Arrived-a.Fetched)))
	if a.Fetched > 0 {
		text += fmt.Sprintf("\nfirst GET %v after arrival at the median, %v at p99", a.Median.Round(time.Millisecond), a.P99.Round(time.Millisecond))
	}
	return text
}

// writeNewFile returns the file's absolute path. It never overwrites: the name given to --tls
// could be taken for that of a certificate to read.
func writeNewFile(name string, content []byte) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", fmt.Errorf("the fake writes its own certificate, to a file that does not exist yet: %w", err)
	}
	_, err = file.Write(content)
	return path, errors.Join(err, file.Close())
}

// runBeside runs a command with env in place of every S3 setting of the user's, so that it
// cannot reach a real account by accident.
func runBeside(cmd *cobra.Command, env, args []string) error {
	child := exec.CommandContext(cmd.Context(), args[0], args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	child.Env = append(fakes3.Isolate(os.Environ()), env...)
	child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(os.Interrupt) }, grace/2
	if err := child.Start(); err != nil {
		return cli.Usagef("%w", err)
	}
	return child.Wait()
}
