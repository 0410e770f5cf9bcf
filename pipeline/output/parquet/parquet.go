// Package parquet writes the objects of a scan as a Parquet file.
//
// The columns are named as in JSONL: uri, bucket, key, etag and storage_class are strings, size
// is a 64-bit integer, modified is a timestamp in UTC (null for a folder), and partitions is a
// map from string to string or null. Pages are compressed with Snappy.
package parquet

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/pipeline/output"
)

// Format is the [output.Format] for Parquet. A list that is not complete gets no footer, so no
// reader takes it for a whole one. Versions add the string version_id and the booleans is_latest and
// delete_marker, and changes the string change.
type Format struct{}

// Columns implements [output.Format].
func (Format) Columns() output.Columns { return output.CSV.Columns() }

// row gives the schema. The values are written column by column, without it. Delta encodings would
// save about an eighth of a file, but Spark before 3.3 cannot read them.
type row struct {
	URI          string             `parquet:"uri,plain"`
	Bucket       string             `parquet:"bucket,dict"`
	Key          string             `parquet:"key,plain"`
	Size         int64              `parquet:"size"`
	Modified     int64              `parquet:"modified,optional,timestamp(microsecond)"`
	ETag         string             `parquet:"etag,plain,uncompressed"`
	StorageClass string             `parquet:"storage_class,dict"`
	Partitions   map[string]*string `parquet:"partitions" parquet-key:",dict" parquet-value:",dict"`
}

type changedRow struct {
	row
	Change string `parquet:"change,dict"`
}

type versionRow struct {
	row
	VersionID    string `parquet:"version_id,plain"`
	IsLatest     bool   `parquet:"is_latest"`
	DeleteMarker bool   `parquet:"delete_marker"`
}

type changedVersionRow struct {
	versionRow
	Change string `parquet:"change,dict"`
}

// The leaf columns, in order. That of the change is the last that there is.
const (
	colURI = iota
	colBucket
	colKey
	colSize
	colModified
	colETag
	colStorageClass
	colPartitionName
	colPartitionValue
	colVersionID
	colIsLatest
	colDeleteMarker
	_
	numColumns
)

const (
	// A row group is held in memory until it is full; this size is what readers scan well.
	groupRows  = 128 << 10
	groupBytes = 64 << 20

	batchRows = 1024
)

// NewEncoder implements [output.Format].
func (Format) NewEncoder(w io.Writer, s output.Schema) output.Encoder {
	schema, colChange := parquet.SchemaOf(row{}), colVersionID
	switch {
	case s.Versions && s.Changes:
		schema, colChange = parquet.SchemaOf(changedVersionRow{}), numColumns-1
	case s.Versions:
		schema = parquet.SchemaOf(versionRow{})
	case s.Changes:
		schema = parquet.SchemaOf(changedRow{})
	}
	return &encoder{Schema: s, colChange: colChange, w: parquet.NewGenericWriter[any](w, schema,
		parquet.Compression(fastSnappy{&parquet.Snappy}), parquet.DataPageVersion(1), parquet.WriteBufferSize(256<<10))}
}

// fastSnappy is Snappy by the quick encoder; parquet-go's own choice is the thorough one.
type fastSnappy struct{ compress.Codec }

func (fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

type encoder struct {
	w *parquet.GenericWriter[any]
	output.Schema
	colChange   int
	columns     [numColumns][]parquet.Value
	uris        []byte
	rows, bytes int // in the open row group
}

func (e *encoder) Encode(objects []pipeline.Object) error {
	for len(objects) > 0 {
		n := min(len(objects), batchRows, groupRows-e.rows)
		if err := e.gather(objects[:n]); err != nil {
			return err
		}
		for i, w := range e.w.ColumnWriters() {
			if _, err := w.WriteRowValues(e.columns[i]); err != nil {
				return err
			}
		}
		objects, e.rows, e.bytes = objects[n:], e.rows+n, e.bytes+2*len(e.uris)
		if e.rows == groupRows || e.bytes >= groupBytes {
			e.rows, e.bytes = 0, 0
			if err := e.w.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Label puts a pair in the footer.
func (e *encoder) Label(key, value string) { e.w.SetKeyValueMetadata(key, value) }

func (e *encoder) Close() error { return e.w.Close() }

var unversioned = pipeline.Version{Latest: true}

// gather lays objects out by column.
func (e *encoder) gather(objects []pipeline.Object) error {
	for i := range e.columns {
		e.columns[i] = e.columns[i][:0]
	}
	e.uris = e.uris[:0]
	c := &e.columns
	var partitions []pipeline.Partition // the last that were laid out
	for i := range objects {
		o := &objects[i]
		if !utf8.ValidString(o.Key) {
			return fmt.Errorf("write %q: %w", o.URI(), text.ErrNotUTF8)
		}
		start := len(e.uris)
		e.uris = append(append(append(append(e.uris, match.Lead(o.Bucket)...), o.Bucket...), '/'), o.Key...)
		e.uris = append(e.uris, o.VersionQuery()...)
		c[colURI] = append(c[colURI], parquet.ByteArrayValue(e.uris[start:]))
		c[colBucket] = append(c[colBucket], value(o.Bucket))
		c[colKey] = append(c[colKey], value(o.Key))
		c[colSize] = append(c[colSize], parquet.Int64Value(o.Size))
		if o.Modified.IsZero() {
			e.add(colModified, parquet.NullValue(), 0, 0)
		} else {
			e.add(colModified, parquet.Int64Value(o.Modified.UnixMicro()), 0, 1)
		}
		c[colETag] = append(c[colETag], value(valid(o.ETag)))
		c[colStorageClass] = append(c[colStorageClass], value(valid(o.StorageClass)))
		if e.Versions {
			v := cmp.Or(o.Version, &unversioned)
			c[colVersionID] = append(c[colVersionID], value(valid(v.ID)))
			c[colIsLatest] = append(c[colIsLatest], parquet.BooleanValue(v.Latest))
			c[colDeleteMarker] = append(c[colDeleteMarker], parquet.BooleanValue(v.DeleteMarker))
		}
		if e.Changes {
			c[e.colChange] = append(c[e.colChange], value(o.Change.String()))
		}
		if n := len(o.Partitions); i > 0 && n == len(partitions) && (n == 0 || &o.Partitions[0] == &partitions[0]) {
			for _, j := range [...]int{colPartitionName, colPartitionValue} {
				c[j] = append(c[j], c[j][len(c[j])-max(1, n):]...) // an empty map is one null
			}
		} else {
			partitions = o.Partitions
			e.addPartitions(partitions)
		}
	}
	return nil
}

func (e *encoder) addPartitions(partitions []pipeline.Partition) {
	if len(partitions) == 0 {
		e.add(colPartitionName, parquet.NullValue(), 0, 0)
		e.add(colPartitionValue, parquet.NullValue(), 0, 0)
	}
	for i, p := range partitions {
		repetition := min(i, 1)
		e.add(colPartitionName, value(valid(p.Name)), repetition, 1)
		if p.Null {
			e.add(colPartitionValue, parquet.NullValue(), repetition, 1)
		} else {
			e.add(colPartitionValue, value(valid(p.Value)), repetition, 2)
		}
	}
}

// add appends a value to a column that can hold nulls.
func (e *encoder) add(column int, v parquet.Value, repetition, definition int) {
	e.columns[column] = append(e.columns[column], v.Level(repetition, definition, column))
}

func valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

// value refers to s without copying it: the writer only reads it.
func value(s string) parquet.Value {
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(s), len(s)))
}
