package output

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// A Text is a Format with one record for each object.
//
// In URI, Key and Long, a name that holds a control character, is not UTF-8 or begins with a
// double quote is written as a quoted Go string. JSONL and CSV are always exact,
// so a key that is not UTF-8 (S3 has none) is an error there.
//
// An object that has a Version has its [pipeline.Object.VersionQuery] after its URI or key, three more
// members in JSONL, and one more column in Long and S3Batch.
type Text uint8

// The text formats.
const (
	URI     Text = iota // s3://bucket/key and a newline
	Key                 // the key and a newline
	Long                // time, size, storage class and URI, for people
	JSONL               // a JSON object a line
	CSV                 // a header, then uri, size, modified, etag, storage_class, partitions, and what the Schema adds
	S3Batch             // the manifest of S3 Batch Operations: bucket and URL-encoded key
	Path                // the key below the listing prefix, for rclone --files-from-raw; only in a job

	URI0   // URI, with the key untouched and NUL for the newline
	Key0   // Key, likewise
	JSONL0 // JSONL with NUL for the newline
	Long0  // Long, with the key untouched and NUL for the newline
)

const csvHeader = "uri,size,modified,etag,storage_class,partitions"

// Columns implements Format.
func (t Text) Columns() Columns {
	const names = pipeline.FieldBucket | pipeline.FieldKey
	switch t {
	case Long, Long0:
		return Columns{Shows: pipeline.AllFields &^ pipeline.FieldETag, Needs: names | pipeline.FieldSize | pipeline.FieldModified}
	case JSONL, JSONL0, CSV:
		return Columns{Shows: pipeline.AllFields, Needs: names | pipeline.FieldSize, Change: true}
	default:
		return Columns{Shows: names, Needs: names}
	}
}

// end returns the byte that ends each record.
func (t Text) end() byte {
	if t >= URI0 {
		return 0
	}
	return '\n'
}

// NewEncoder implements Format. Each write to w holds whole records, and nothing is held back
// when Encode returns.
func (t Text) NewEncoder(w io.Writer, s Schema) Encoder {
	e := &textEncoder{format: t, schema: s, w: w, limit: writeSize}
	if d, ok := w.(*Destination); ok {
		if e.warn = d.warn; d.smallWrites {
			e.limit = smallWriteSize
		}
	}
	if t == CSV {
		e.buf = []byte(csvHeader)
		if s.Versions {
			e.buf = append(e.buf, csvVersionsHeader...)
		}
		if s.Changes {
			e.buf = append(e.buf, ",change"...)
		}
		if s.Past {
			e.buf = append(e.buf, ",was_current"...)
		}
		e.buf = append(e.buf, '\n')
	}
	return e
}

const (
	writeSize = 128 << 10

	// smallWriteSize is what most systems put into a pipe whole or not at all.
	smallWriteSize = 4096
)

type textEncoder struct {
	format Text
	schema Schema
	w      io.Writer
	limit  int // the most bytes in a write, unless one record is longer
	buf    []byte

	warn func(string) // nil once it has been called

	clock text.Clock
	// The bucket last seen, and whether it has a control character.
	bucket, lead string
	oddBucket    bool
	// The partitions last seen, and how the format spells them.
	partitions []pipeline.Partition
	spelled    []byte
}

func (e *textEncoder) Encode(objects []pipeline.Object) error {
	for i := range objects {
		start := len(e.buf)
		if err := e.add(&objects[i]); err != nil {
			return err
		}
		if len(e.buf) > e.limit && start > 0 {
			if err := e.flush(start); err != nil {
				return err
			}
		}
	}
	if len(objects) == 0 {
		return nil
	}
	return e.flush(len(e.buf))
}

func (e *textEncoder) Close() error { return e.flush(len(e.buf)) }

func (e *textEncoder) flush(n int) error {
	if n == 0 {
		return nil
	}
	_, err := e.w.Write(e.buf[:n])
	e.buf = e.buf[:copy(e.buf, e.buf[n:])]
	return err
}

// quotes reports whether the object's name is written as a quoted Go string.
func (e *textEncoder) quotes(o *pipeline.Object) bool {
	if o.Bucket != e.bucket || o.Bucket == "" {
		e.bucket, e.lead, e.oddBucket = strings.Clone(o.Bucket), match.Lead(o.Bucket), text.HasControl(o.Bucket)
	}
	quotes := e.format == URI && (e.oddBucket || text.HasControl(o.Key)) ||
		e.format == Key && (text.HasControl(o.Key) || strings.HasPrefix(o.Key, `"`)) ||
		e.format == Long && (e.oddBucket || text.Misleads(o.Key))
	if quotes && e.warn != nil {
		e.warn("a key with a control character or a leading quote is printed as a quoted string; -0 or --format jsonl gives it exactly")
		e.warn = nil
	}
	return quotes
}

func (e *textEncoder) add(o *pipeline.Object) error {
	switch e.format {
	case URI0, Key0, Long0:
		if strings.IndexByte(o.Key, 0) >= 0 {
			return fmt.Errorf("write %q: the key holds a NUL, which would end its record; jsonl can hold it", o.URI())
		}
	case JSONL, JSONL0, CSV:
		if !utf8.ValidString(o.Key) {
			return fmt.Errorf("write %q: %w", o.URI(), text.ErrNotUTF8)
		}
	case URI, Key, Long, S3Batch, Path: // these spell any key, or have a check of their own
	}
	b := e.buf
	switch e.format {
	case Long, Long0:
		b = appendLongColumns(b, o)
		fallthrough
	case URI, URI0:
		if e.quotes(o) {
			b = strconv.AppendQuote(b, o.URI())
		} else {
			b = appendVersionQuery(append(append(append(append(b, e.lead...), o.Bucket...), '/'), o.Key...), o)
		}
	case Key, Key0:
		if e.quotes(o) {
			b = strconv.AppendQuote(b, o.Key+o.VersionQuery())
		} else {
			b = appendVersionQuery(append(b, o.Key...), o)
		}
	case JSONL, JSONL0:
		b = e.appendJSON(b, o)
	case CSV:
		if b = e.appendCSV(b, o); e.schema.Versions {
			b = appendVersionCSV(b, o.Version)
		}
		if e.schema.Changes {
			b = append(append(b, ','), o.Change.String()...)
		}
		if e.schema.Past {
			b = append(b, ",true"...)
		}
	case Path:
		path, err := pathOf(e.schema.Root, o)
		if err != nil {
			return err
		}
		b = append(b, path...)
	case S3Batch:
		if e.bucket == "" {
			e.bucket = strings.Clone(o.Bucket)
		}
		if err := checkManifest(e.bucket, o.Bucket); err != nil {
			return err
		}
		b = appendURLEncoded(append(text.AppendGuardedCSV(b, o.Bucket), ','), o.Key)
		if o.Version != nil {
			b = text.AppendCSV(append(b, ','), o.Version.ID) // exact, since S3 reads it
		}
	default:
		return fmt.Errorf("unknown text format %d", e.format)
	}
	b = append(b, e.format.end())
	e.buf = b
	return nil
}
