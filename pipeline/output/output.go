// Package output writes the objects of a scan to a stream, a file or S3, as lines, JSON or CSV.
// Parquet is in a sub-package, so that only the programs that write it link it.
//
//	dst, err := output.Create(ctx, "list.jsonl.gz", output.CreateOptions{})
//	...
//	err = output.Write(ctx, dst, output.JSONL, output.Sorted(scan.Run, output.SortOptions{}))
//
// That is for a [pipeline.Source]. In a job, the same is a [Target] and a [SortStep].
package output

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Format is a way to write objects down.
type Format interface {
	// NewEncoder starts a list on w.
	NewEncoder(w io.Writer, s Schema) Encoder
	Columns() Columns
}

// A Schema says which columns a list has besides those of every object: Versions and Changes are bools.
// In a job it also has the Root, whose Scheme, Bucket and Prefix are those of the first resource.
type Schema = record.Schema

// Columns is what a Format has room for.
type Columns struct {
	// Shows holds the fields that it writes, and Needs those of them that it cannot leave empty.
	Shows, Needs pipeline.Fields
	// Change says that it tells a deleted object from a new one.
	Change bool
}

// An Encoder writes one list.
type Encoder interface {
	// Encode adds objects to the list. It neither changes nor keeps the slice, or any string in it.
	Encode(objects []pipeline.Object) error
	// Close ends a complete list. It does not close the writer.
	Close() error
}

const hidesDeletions = "in this format a deleted object would pass for a new one: give --deleted with --format jsonl, csv or parquet"

// Write runs source and writes its objects to dst, with the columns that the first of them calls for.
// It commits dst if the list is complete, an empty one too, and otherwise aborts it. An error of the
// source comes back as it is.
//
// A stream gets each page as it arrives, in whole records. While dst blocks, so does the source.
func Write(ctx context.Context, dst *Destination, format Format, source pipeline.Source) error {
	defer dst.Abort()
	var encoder Encoder
	err := flow.Drain(ctx, source, func(page pipeline.Page) error {
		switch {
		case len(page.Objects) == 0:
			return nil
		case !format.Columns().Change && slices.ContainsFunc(page.Objects, func(o pipeline.Object) bool { return o.Change == pipeline.Deleted }):
			return errors.New(hidesDeletions)
		case encoder == nil:
			encoder = format.NewEncoder(dst, Schema{Versions: page.Objects[0].Version != nil, Changes: page.Objects[0].Change != 0})
		}
		return encoder.Encode(page.Objects)
	})
	if encoder == nil && err == nil {
		encoder = format.NewEncoder(dst, Schema{})
	}
	if err == nil {
		err = encoder.Close()
	}
	if err != nil {
		return cmp.Or(dst.err, err) // an encoder may have reworded a failed write
	}
	return dst.Commit()
}
