package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/pipeline/output"
)

// Orphans is the [output.Format] for the file_list_view of Iceberg's remove_orphan_files: file_path and
// last_modified. It is for a job, which then has no default exclusions. An address has the scheme of the
// resource, and is not URL-encoded.
type Orphans struct{}

// Vacuum is like [Orphans], for Delta's VACUUM USING INVENTORY: path, length, isDir and modificationTime.
type Vacuum struct{}

type orphanRow struct {
	Path     string `parquet:"file_path,plain"`
	Modified int64  `parquet:"last_modified,timestamp(microsecond)"`
}

// Delta compares the order of the columns too.
type vacuumRow struct {
	Path     string `parquet:"path,plain"`
	Length   int64  `parquet:"length"`
	IsDir    bool   `parquet:"isDir"`
	Modified int64  `parquet:"modificationTime"` // in milliseconds
}

// Columns implements [output.Format].
func (Orphans) Columns() output.Columns {
	const fields = pipeline.FieldBucket | pipeline.FieldKey | pipeline.FieldModified
	return output.Columns{Shows: fields, Needs: fields}
}

// Columns implements [output.Format].
func (Vacuum) Columns() output.Columns {
	fields := Orphans{}.Columns().Needs | pipeline.FieldSize
	return output.Columns{Shows: fields, Needs: fields}
}

// Terms is for [output.TermsOf].
func (Vacuum) Terms() record.Terms { return Orphans{}.Terms() }

// Terms is for [output.TermsOf].
func (Orphans) Terms() record.Terms {
	const why = "a table's clean-up takes the files that are there now: leave out "
	return record.Terms{Asks: record.Demand{Bare: true}, Roots: func(first, root record.Root) error {
		if first != root {
			return fmt.Errorf("a table has one location, and here are %q and %q: scan each by itself", first, root)
		}
		return nil
	}}.Refusing(record.Versions, why+"--versions and --as-of").Refusing(record.Folders, why+"--folders")
}

// NewEncoder implements [output.Format].
func (Orphans) NewEncoder(w io.Writer, s output.Schema) output.Encoder {
	return newTable(w, s.Root, func(address string, o *pipeline.Object) (row orphanRow, _ error) {
		// Iceberg takes every path that starts with its location for its own, so t has all of t2 for orphans.
		if table, _, below := strings.Cut(strings.TrimPrefix(o.Key, s.Root.Prefix), "/metadata/"); below && isIcebergMetadata(o.Key) {
			return row, fmt.Errorf("it is of a table below the listing prefix, and Iceberg could take one table's files for another's orphans: scan one table, as in %q", s.Root.String()+table+"/**")
		}
		if strings.HasSuffix(o.Key, "/") {
			return row, errors.New("Iceberg takes files, and no folder markers: leave out --keep-markers, or --exclude it") //nolint:staticcheck // a name
		}
		return orphanRow{address, o.Modified.UnixMicro()}, nil
	})
}

// NewEncoder implements [output.Format].
func (Vacuum) NewEncoder(w io.Writer, s output.Schema) output.Encoder {
	return newTable(w, s.Root, func(address string, o *pipeline.Object) (row vacuumRow, _ error) {
		if !keypath.IsClean(strings.TrimSuffix(o.Key, "/")) {
			return row, errors.New("it has an empty, . or .. segment, so Delta would delete another file: leave it out with --exclude")
		}
		// Delta spares the folder named metadata when it lists, and not its files when it is given them.
		if strings.HasPrefix(o.Key, s.Root.Prefix+"metadata/") && isIcebergMetadata(o.Key) {
			return row, errors.New("it is the table's Iceberg metadata, which VACUUM would delete: add --exclude './metadata/**'")
		}
		address, isDir := strings.CutSuffix(address, "/")
		return vacuumRow{address, o.Size, isDir, o.Modified.UnixMilli()}, nil
	})
}

func isIcebergMetadata(key string) bool {
	return strings.HasSuffix(strings.TrimSuffix(key, ".gz"), ".metadata.json")
}

// A table writes a row for each object.
type table[Row any] struct {
	*parquet.GenericWriter[Row]
	scheme string
	row    func(address string, o *pipeline.Object) (Row, error)
	rows   []Row
}

func newTable[Row any](w io.Writer, root record.Root, row func(string, *pipeline.Object) (Row, error)) output.Encoder {
	return &table[Row]{scheme: root.Scheme, row: row, GenericWriter: parquet.NewGenericWriter[Row](w,
		parquet.Compression(fastSnappy{&parquet.Snappy}), parquet.DataPageVersion(1), parquet.MaxRowsPerRowGroup(groupRows))}
}

func (t *table[Row]) Encode(objects []pipeline.Object) error {
	t.rows = t.rows[:0]
	for i := range objects {
		o := &objects[i]
		row, err := t.row(record.Root{Scheme: t.scheme, Bucket: o.Bucket, Prefix: o.Key}.String(), o)
		switch {
		case t.scheme == "":
			err = errors.New("the table's location is not known: scan it by itself, and in Go give the format to Target.List")
		case !utf8.ValidString(o.Key):
			err = text.ErrNotUTF8
		case o.Modified.IsZero():
			err = errors.New("it has no time, so it would pass for old enough to delete")
		}
		if err != nil {
			return fmt.Errorf("write %q: %w", o.URI(), err)
		}
		t.rows = append(t.rows, row)
	}
	_, err := t.Write(t.rows)
	return err
}
