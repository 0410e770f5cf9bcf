package saved_test

import (
	"errors"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/saved/parquet"
)

// The samples are of s3://drop/partner=acme/** where dt >= "2024-03-30", with version 1 of the record of that.
func TestStoredCoverage(t *testing.T) {
	for _, path := range []string{"testdata/coverage-1/list.parquet", "testdata/coverage-1/job"} {
		listing, err := saved.Open(t.Context(), path, saved.Options{Parquet: parquet.RowGroups})
		if err != nil {
			t.Fatal(err)
		}
		defer listing.Close()
		for where, answered := range map[string]bool{`dt >= "2024-03-30"`: true, `dt == "2024-03-31"`: true, `dt >= "2024-03-29"`: false, "": false} {
			scan, err := pipeline.New(nil, pipeline.Dataset{Resources: []string{"s3://drop/partner=acme/*/*.csv.gz"}}, pipeline.Options{From: listing, Where: where})
			if err != nil {
				t.Fatal(err)
			}
			for _, last := range scan.Objects(t.Context()) {
				err = last
			}
			if answered != (err == nil && scan.Report().Objects > 0) || !answered && !errors.Is(err, pipeline.ErrInvalid) {
				t.Errorf("%s, %q: %d objects, %v", path, where, scan.Report().Objects, err)
			}
		}
	}
}
