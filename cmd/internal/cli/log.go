package cli

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline"
)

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
