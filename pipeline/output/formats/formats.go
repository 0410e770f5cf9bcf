// Package formats names the formats of a list. It links Parquet, which package output does not.
package formats

import (
	"slices"

	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/output/parquet"
)

// A Format is an [output.Format] that has a name.
type Format struct {
	output.Format
	// Name is such as "jsonl", and Extension such as ".jsonl".
	Name, Extension string
	// NUL is the form whose records end in NUL, or nil.
	NUL output.Format
}

var all = []Format{
	{output.URI, "uri", ".txt", output.URI0},
	{output.Key, "key", ".txt", output.Key0},
	{output.Long, "long", ".txt", output.Long0},
	{output.JSONL, "jsonl", ".jsonl", output.JSONL0},
	{output.CSV, "csv", ".csv", nil},
	{parquet.Format{}, "parquet", ".parquet", nil},
	{output.S3Batch, "s3batch", ".csv", nil},
	{output.S3Delete{}, "s3delete", ".jsonl", nil},
	{output.Path, "path", ".txt", nil},
	{parquet.Orphans{}, "iceberg-orphans", ".parquet", nil},
	{parquet.Vacuum{}, "delta-vacuum", ".parquet", nil},
}

// Names returns those of the formats, the default first.
func Names() (names []string) {
	for _, f := range all {
		names = append(names, f.Name)
	}
	return names
}

// Named returns the format that has a name, if there is one.
func Named(name string) (Format, bool) {
	if i := slices.IndexFunc(all, func(f Format) bool { return f.Name == name }); i >= 0 {
		return all[i], true
	}
	return Format{}, false
}

// NameFor returns the name of the format that the extension of a path asks for, or "".
func NameFor(path string) string {
	switch ext := output.Ext(path); ext {
	case "jsonl", "csv", "parquet":
		return ext
	case "json", "ndjson":
		return "jsonl"
	}
	return ""
}
