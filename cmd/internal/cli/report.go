package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline"
)

// The exit statuses. A signal gives 128 and its number.
const (
	ExitComplete   = 0
	ExitNoMatch    = 1
	ExitUsage      = 2
	ExitIncomplete = 3
	ExitRefused    = 4
	ExitSomeFailed = 5
	ExitPipeClosed = 141
)

// Usagef returns an error for a bad command line, which gives ExitUsage as [pipeline.ErrInvalid]
// does. It takes %w.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type usageError struct{ error }

func (e usageError) Is(target error) bool { return target == pipeline.ErrInvalid }
func (e usageError) Unwrap() error        { return e.error }

// WithHint gives err a hint in place of the usual ones, which are about listing objects.
func WithHint(err error, hint string) error { return hinted{err, hint} }

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// NoMatch returns an error that gives ExitNoMatch, as [pipeline.ErrEmpty] does, for an answer of no.
func NoMatch(text string) error { return noMatchError(text) }

type noMatchError string

func (e noMatchError) Error() string      { return string(e) }
func (noMatchError) Is(target error) bool { return errors.Is(target, pipeline.ErrEmpty) }

func status(err error) int {
	if s, ok := errors.AsType[signalled](err); ok {
		return 128 + int(s)
	}
	switch {
	case err == nil:
		return ExitComplete
	case errors.As(err, new(*pipeline.FailedError)):
		return ExitSomeFailed
	case errors.As(err, new(*lister.IncompleteError)):
		return ExitIncomplete
	case pipeClosed(err):
		return ExitPipeClosed
	case errors.Is(err, pipeline.ErrInvalid):
		return ExitUsage
	case errors.As(err, new(*pipeline.StrictError)), errors.As(err, new(*pipeline.DoubtError)):
		return ExitRefused
	case errors.Is(err, pipeline.ErrEmpty):
		return ExitNoMatch
	}
	return ExitIncomplete
}

// pipeClosed reports whether the reader of the output has left. A server that has is a failure.
func pipeClosed(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // on Windows
	closed := errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
	return closed && !errors.As(err, new(*net.OpError))
}

func report(w io.Writer, cmd *cobra.Command, err error) {
	name := cmd.Root().Name()
	strict, isStrict := errors.AsType[*pipeline.StrictError](err)
	switch code := status(err); {
	case code == ExitComplete, code == ExitPipeClosed:
		return
	case LogsJSON(cmd):
		reportJSON(w, cmd, err)
		return
	case code == ExitUsage:
		for _, problem := range Problems(err) {
			Say(w, "%s: %v", name, problem)
		}
	case isStrict:
		if Given(cmd.Flags(), "quiet") { // otherwise they have been shown
			for _, warning := range strict.Warnings {
				Say(w, "%s: warning: %s", name, warning)
			}
		}
		Say(w, "%s: --strict: a part of the question did not do its job", name)
	default:
		Say(w, "%s: %v", name, err)
	}
	for _, hint := range hints(cmd.Flags(), err) {
		Say(w, "hint: %s", hint)
	}
}

// Problems takes apart what errors.Join has put together. Nil is none.
func Problems(err error) (list []error) {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, err := range joined.Unwrap() {
		list = append(list, Problems(err)...)
	}
	return list
}

// LogsJSON reports whether the command was given --log-format json.
func LogsJSON(cmd *cobra.Command) bool {
	f := cmd.Flags().Lookup("log-format")
	if f == nil || f.Changed {
		return f != nil && f.Value.String() == "json"
	}
	// A faulty flag before it may have ended the parsing.
	i := slices.Index(os.Args, "--log-format")
	return slices.Contains(os.Args, "--log-format=json") || i >= 0 && i+1 < len(os.Args) && os.Args[i+1] == "json"
}

// reportJSON is report as one record.
func reportJSON(w io.Writer, cmd *cobra.Command, err error) {
	attrs := []any{"status", status(err)}
	if list := hints(cmd.Flags(), err); len(list) > 0 {
		attrs = append(attrs, "hints", list)
	}
	if strict, ok := errors.AsType[*pipeline.StrictError](err); ok {
		attrs = append(attrs, "warnings", strict.Warnings)
	}
	if failed, ok := errors.AsType[*pipeline.FailedError](err); ok {
		attrs = append(attrs, "failed", failed.Count, "first", failed.First)
	}
	slog.New(slog.NewJSONHandler(redact.Writer(w), nil)).Error(err.Error(), attrs...)
}
