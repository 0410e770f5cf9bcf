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

// labelled adds the file's label, if it has one, to its row groups.
func labelled(groups []pipeline.Listing, f *parquet.File) ([]pipeline.Listing, error) {
	text, _ := f.Lookup(record.CoverageKey)
	if !strings.Contains(f.Metadata().CreatedBy, "parquet-go") { // another program has kept the footer, and perhaps not the rows
		return groups, nil
	}
	coverage, err := record.ReadCoverage(text)
	if coverage != nil {
		groups = append(groups, label{coverage})
	}
	return groups, err
}

// coverageOf leaves a fault for labelled to report.
func coverageOf(f *parquet.File) *record.Coverage {
	label, _ := labelled(nil, f)
	return record.CoverageOf(label)
}
