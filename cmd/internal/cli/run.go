// Package cli is what the project's programs share as commands: exit statuses, signals, the
// wording of errors, and help.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/lister/redact"
)

// A signalled is the cause of a context that a signal ended.
type signalled syscall.Signal

func (s signalled) Error() string {
	if syscall.Signal(s) == syscall.SIGINT {
		return "interrupted"
	}
	return syscall.Signal(s).String()
}

// Run executes root with the process's arguments, reports its error and returns the exit status.
// A signal ends the command's context. If the command has not returned after grace, which counts
// from the end of any [RunChild], or a second signal comes, the process exits.
func Run(root *cobra.Command, grace time.Duration) int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the write fails instead
	go func() {
		s, _ := (<-signals).(syscall.Signal)
		cancel(signalled(s))
		signalChild(s)
		overdue := make(chan struct{})
		go func() {
			awaitChild()
			time.Sleep(grace)
			close(overdue)
		}()
		select {
		case second := <-signals:
			again, _ := second.(syscall.Signal)
			signalChild(again)
		case <-overdue:
		}
		os.Exit(status(signalled(s)))
	}()

	started := prepare(root)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case !*started:
		err = Usagef("%w\nSee '%s --help'.", err, cmd.CommandPath())
	}
	report(root.ErrOrStderr(), cmd, err)
	return status(err)
}

// prepare gives the commands their help and error handling. The result turns true when one of
// them starts to run: any error before that is one of usage.
func prepare(root *cobra.Command) (started *bool) {
	started = new(bool)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(explainFlagError)
	root.SetHelpFunc(help)
	root.SetHelpCommand(helpCommand(root))
	root.InitDefaultCompletionCmd()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error { return check(cmd, arguments(cmd, args)) }
		}
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				*started = true
				if err := refuseSecrets(cmd); err != nil {
					return err
				}
				return run(cmd, arguments(cmd, args))
			}
		} else if cmd.Run == nil && cmd.HasSubCommands() {
			// Left alone, cobra answers an unknown subcommand with help and success.
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if len(args) == 0 {
					return nil
				}
				return UnknownCommand(cmd, args[0])
			}
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
	return started
}

// PayerWord is the value that the AWS CLI wants after --request-payer.
const PayerWord = "requester"

// arguments returns args without the word that "--request-payer requester" leaves among them.
func arguments(cmd *cobra.Command, args []string) []string {
	if i := slices.Index(args, PayerWord); i >= 0 && cmd.Flags().Changed("request-payer") {
		return slices.Delete(slices.Clone(args), i, i+1)
	}
	return args
}

// refuseSecrets keeps a URL with a secret from code that would store it, or show it in a form that
// is no longer recognised, such as a cleaned path.
func refuseSecrets(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		exempt := f.Name == "exec" || f.Name == "key" || strings.HasSuffix(f.Name, "endpoint-url") // a program's line, a key, and what has a check of its own
		if value := f.Value.String(); !exempt && strings.Contains(value, "://") && redact.Text(value) != value {
			err = Usagef("--%s has a URL with a signature or a password: give an object as s3://bucket/key, and credentials by --profile or the environment", f.Name)
		}
	})
	return err
}
