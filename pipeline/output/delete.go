package output

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// S3Delete is the Format for "aws s3api delete-objects --delete": a JSON document a line, each for up to
// 1,000 objects or versions of one bucket, and short enough to be one argument on Linux.
type S3Delete struct{}

const (
	deleteObjects = 1000
	// deleteBytes leaves room for the rest of a command within the 128 KiB that xargs allows it.
	deleteBytes = 120_000

	deleteHead, deleteTail = `{"Objects":[`, `],"Quiet":true}` + "\n"
	deleteReader           = "delete-objects"
)

// Columns implements Format.
func (S3Delete) Columns() Columns { return URI.Columns() }

// Terms is for [TermsOf].
func (S3Delete) Terms() record.Terms {
	return record.Terms{Roots: func(first, root record.Root) error { return oneBucket(deleteReader, first.Bucket, root.Bucket) }}.
		Refusing(record.Folders, "delete-objects does not delete what is in a folder: leave out --folders, and end the pattern in /**").
		Refusing(record.Past, "s3delete under --as-of would delete for good the versions that a restore needs: choose those to delete with --versions and --where")
}

// NewEncoder implements Format. Each write to w is one line.
func (S3Delete) NewEncoder(w io.Writer, _ Schema) Encoder { return &deleteEncoder{w: w} }

type deleteEncoder struct {
	w           io.Writer
	bucket      string
	line, entry []byte
	count       int // of the objects in line
}

func (e *deleteEncoder) Encode(objects []pipeline.Object) error {
	for i := range objects {
		o := &objects[i]
		if e.bucket == "" {
			e.bucket = strings.Clone(o.Bucket)
		}
		if err := cmp.Or(oneBucket(deleteReader, e.bucket, o.Bucket), checkXML(o)); err != nil {
			return err
		}
		e.entry = text.AppendJSON(append(e.entry[:0], `{"Key":"`...), o.Key)
		if o.Version != nil {
			e.entry = text.AppendJSON(append(e.entry, `","VersionId":"`...), o.Version.ID)
		}
		e.entry = append(e.entry, `"}`...)
		if e.count == deleteObjects || len(e.line)+len(",")+len(e.entry)+len(deleteTail) > deleteBytes {
			if err := e.flush(); err != nil {
				return err
			}
		}
		if e.count++; e.count == 1 {
			e.line = append(e.line, deleteHead...)
		} else {
			e.line = append(e.line, ',')
		}
		e.line = append(e.line, e.entry...)
	}
	return nil
}

func (e *deleteEncoder) Close() error { return e.flush() }

func (e *deleteEncoder) flush() error {
	if e.count == 0 {
		return nil
	}
	_, err := e.w.Write(append(e.line, deleteTail...))
	e.line, e.count = e.line[:0], 0
	return err
}

// checkXML refuses a key that would spoil the request of its whole batch.
func checkXML(o *pipeline.Object) error {
	forbidden := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF }
	if !utf8.ValidString(o.Key) || strings.ContainsFunc(o.Key, forbidden) {
		return fmt.Errorf("write %q: delete-objects sends XML, which cannot hold this key: leave it out with --exclude, and use delete-object", o.URI())
	}
	return nil
}
