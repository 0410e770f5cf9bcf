package parquet

import (
	"context"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A label is a part with no rows, which has what a file's footer says that it covers.
type label struct{ coverage *record.Coverage }

func (label) Fields() pipeline.Fields { return pipeline.AllFields }
func (l label) About() record.About   { return record.About{Coverage: l.coverage} }

func (label) Read(context.Context, pipeline.Fields, func([]pipeline.Object) error) error { return nil }

// coverageOf returns what a file says that it covers, or nil.
func coverageOf(f *parquet.File) (*record.Coverage, error) {
	text, _ := f.Lookup(record.CoverageKey)
	if !strings.Contains(f.Metadata().CreatedBy, "parquet-go") { // another program has kept the footer, and perhaps not the rows
		return nil, nil
	}
	return record.ReadCoverage(text)
}
