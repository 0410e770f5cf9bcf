package shard

import (
	"cmp"
	"strings"

	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/formats"
)

// A format is how parts are written and named.
type format struct {
	output.Format
	name, extension string
}

func parseFormat(text string) (format, error) {
	text = strings.ToLower(cmp.Or(text, "uri"))
	name, _, _ := strings.Cut(text, ".")
	compression := text[len(name):]
	if f, ok := formats.Named(name); ok && (compression == "" || f.Extension != ".parquet" && (compression == ".gz" || compression == ".zst")) {
		return format{f.Format, text, f.Extension + compression}, nil
	}
	return format{}, refusal.Errorf("%q is not a format: give one of %s; all but those in Parquet may end in .gz or .zst", text, strings.Join(formats.Names(), ", "))
}

// Format returns that of the job's parts, as in [PlanOptions].
func (j *Job) Format() string { return j.format.name }
