package diff

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// A Format is a way to write differences down, one a record.
type Format string

// The formats.
const (
	// Text is for people: the change, the path, and the sizes if they differ.
	Text Format = "text"
	// JSONL has path, change, and a and b, each null or with uri, size, modified, etag and
	// storage_class, and under AsOf A's version_id.
	JSONL Format = "jsonl"
	// CSV has a header, and those fields as a_uri to b_storage_class. A path that a spreadsheet
	// would run as a formula, or that starts with an apostrophe, has an apostrophe put before it.
	CSV Format = "csv"
)

const csvHeader = "path,change,a_uri,a_size,a_modified,a_etag,a_storage_class,b_uri,b_size,b_modified,b_etag,b_storage_class\n"

// write writes what run gives, in whole records.
func write(w io.Writer, format Format, run func(func(Difference) error) error) error {
	var e encoder
	encode := map[Format]func([]byte, Difference) []byte{Text: appendText, JSONL: e.appendJSON, CSV: e.appendCSV}[format]
	out := bufio.NewWriter(w)
	var record []byte
	if format == CSV { // it goes out with the first record, or once there is known to be none
		record = []byte(csvHeader)
	}
	write := func() (err error) {
		if len(record) > out.Available() {
			err = out.Flush()
		}
		if err == nil {
			_, err = out.Write(record)
		}
		record = record[:0]
		return err
	}
	err := run(func(d Difference) error {
		if format != Text && !utf8.ValidString(d.Path) {
			return fmt.Errorf("write %q: %w", d.Path, text.ErrNotUTF8)
		}
		record = append(encode(record, d), '\n')
		return write()
	})
	if err == nil {
		err = write()
	}
	return cmp.Or(err, out.Flush())
}

func appendText(b []byte, d Difference) []byte {
	path := cmp.Or(text.Visible(d.Path), `""`) // that of the listing prefix's own marker is empty
	b = fmt.Appendf(b, "%-11s%s", d.Change, path)
	if d.Change == Different && d.A.Size == d.B.Size {
		b = append(b, "  (in content)"...)
	} else if d.Change == Different {
		b = fmt.Appendf(b, "  (%d and %d bytes)", d.A.Size, d.B.Size)
	}
	return b
}

type encoder struct{ clock text.Clock }

func (e *encoder) appendJSON(b []byte, d Difference) []byte {
	b = text.AppendJSON(append(b, `{"path":"`...), d.Path)
	b = append(append(b, `","change":"`...), d.Change...)
	b = e.appendObject(append(b, `","a":`...), d.A)
	return append(e.appendObject(append(b, `,"b":`...), d.B), '}')
}

func (e *encoder) appendObject(b []byte, o *pipeline.Object) []byte {
	if o == nil {
		return append(b, "null"...)
	}
	b = text.AppendJSON(append(b, `{"uri":"`...), o.URI())
	b = append(strconv.AppendInt(append(b, `","size":`...), o.Size, 10), `,"modified":`...)
	if o.Modified.IsZero() {
		b = append(b, "null"...)
	} else {
		b = append(e.clock.Append(append(b, '"'), o.Modified), '"')
	}
	b = text.AppendJSON(append(b, `,"etag":"`...), o.ETag)
	if o.Version != nil {
		b = text.AppendJSON(append(b, `","version_id":"`...), o.Version.ID)
	}
	return append(text.AppendJSON(append(b, `","storage_class":"`...), o.StorageClass), `"}`...)
}

func (e *encoder) appendCSV(b []byte, d Difference) []byte {
	b = append(append(text.AppendGuardedCSV(b, d.Path), ','), d.Change...)
	for _, o := range [...]*pipeline.Object{d.A, d.B} {
		if o == nil {
			b = append(b, ",,,,,"...)
			continue
		}
		b = text.AppendCSV(append(b, ','), o.URI())
		if b = append(strconv.AppendInt(append(b, ','), o.Size, 10), ','); !o.Modified.IsZero() {
			b = e.clock.Append(b, o.Modified)
		}
		b = text.AppendGuardedCSV(append(b, ','), o.ETag)
		b = text.AppendGuardedCSV(append(b, ','), o.StorageClass)
	}
	return b
}
