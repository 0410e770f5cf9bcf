package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/cmd/internal/flags"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/formats"
)

// formatFlags is the flags that choose the format of a list.
type formatFlags struct {
	name string
	nul  bool
}

func (ff *formatFlags) add(f *pflag.FlagSet) {
	names := formats.Names()
	last := len(names) - 1
	ff.addWith(f, names[0]+" (default), "+strings.Join(names[1:last], ", ")+" or "+names[last])
}

// addWith is add for a subcommand that has more formats, which help describes.
func (ff *formatFlags) addWith(f *pflag.FlagSet, help string, more ...string) {
	f.Var(flags.Choice(&ff.name, append(more, formats.Names()...)...), "format", "the `NAME` of a format: "+help)
	f.BoolVarP(&ff.nul, "null", "0", false, "end each record with NUL and leave keys untouched")
}

// named returns the format that the flag, or else the name of the file, asks for. It is zero for one
// that only a subcommand has.
func (ff *formatFlags) named(r *results) formats.Format {
	format, _ := formats.Named(cmp.Or(ff.name, formats.NameFor(r.path), "uri"))
	return format
}

// foreignFormats holds the extensions that promise a format which is not ours.
var foreignFormats = []string{"tsv", "tab", "psv", "xls", "xlsx", "xml", "html", "yaml", "yml", "orc", "avro", "arrow", "feather", "pq", "db", "sqlite"}

// choose returns the format for the results.
func (ff *formatFlags) choose(r *results, con *console) (output.Format, error) {
	if ext := output.Ext(r.path); ff.name == "" && slices.Contains(foreignFormats, ext) {
		con.doubt("-o writes no ." + ext + " format, so the file holds bare addresses: name it .csv, .jsonl or .parquet, or give --format long for columns, or --format uri")
	}
	switch format := ff.named(r); {
	case ff.nul && format.NUL == nil:
		return nil, cli.Usagef("%s has no form with -0: leave -0 out, or give --format uri, key, long or jsonl", format.Name)
	case ff.nul:
		con.exact = true
		return format.NUL, nil
	case format.Extension == ".parquet" && r.toStdout() && cli.Width(con.stdout) > 0:
		return nil, cli.Usagef("parquet is not for a terminal: add -o list.parquet")
	default:
		return format.Format, nil
	}
}

// checkManifest refuses to encrypt a manifest in a way that S3 Batch Operations cannot read.
func (q *query) checkManifest(format, path string) error {
	kms := strings.HasPrefix(q.access.SSE, "aws:kms") || q.access.SSEKMSKeyID != ""
	if kms && strings.HasPrefix(strings.ToLower(format), "s3batch") && strings.Contains(path, "://") {
		return cli.Usagef("S3 Batch Operations reads no such manifest that is encrypted with KMS: give --sse AES256")
	}
	return nil
}
