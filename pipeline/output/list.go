package output

import (
	"context"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// List returns the sink that writes the objects to the target.
func (t Target) List(format Format) pipeline.Sink {
	l := &list{format: format, path: t.Path, loaded: t.Load != nil}
	if l.text, l.isText = format.(Text); l.isText && t.Stream != nil {
		l.far = receiverOf(t.Stream)
	}
	return t.Sink(l)
}

type list struct {
	format         Format
	path           string
	text           Text
	isText, loaded bool
	far            *receiver // nil unless it is text in a stream
	begun          bool      // that stream has had its header
}

func (l *list) Terms() record.Terms {
	columns := l.format.Columns()
	terms := TermsOf(l.format, l.path)
	terms.Who, terms.Needs, terms.Shows = "the result", columns.Needs, columns.Shows
	terms.Asks.Plain = l.isText && columns.Shows&record.FieldETag == 0
	if !columns.Change {
		terms = terms.Refusing(record.Deletions, hidesDeletions)
	}
	if _, inLines := l.format.(S3Delete); !l.isText && !inLines && !l.loaded {
		terms = terms.Refusing(record.Endless, "--watch never ends, and a Parquet file must: give --format jsonl")
	}
	if l.far != nil && !l.loaded { // anything else is of use only whole
		terms.Asks.Receiver = l.far
	}
	return terms
}

func (l *list) Write(ctx context.Context, pass *flow.Pass, dst *Destination) (some bool, _ error) {
	encoder := l.format.NewEncoder(dst, pass.Schema())
	if l.far != nil && pass.Has(record.Resumes|record.Compared) {
		if err := l.far.endRecord(l.text.end()); err != nil {
			return false, err
		}
		l.far.restart()
	}
	if e, ok := encoder.(*textEncoder); ok && l.far != nil && !l.loaded && pass.Has(record.Endless) { // its rounds make one list
		if l.begun {
			e.buf = nil
		}
		defer func() { l.begun = l.begun || len(e.buf) == 0 }()
	}
	err := pass.Each(ctx, func(b record.Batch) error {
		if err := encoder.Encode(b.Objects); err != nil || len(b.Objects) == 0 {
			return err
		}
		if some = true; l.far != nil && pass.Has(record.Resumes) {
			l.far.wrote(b.Objects)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if some || !pass.Has(record.Compared) { // an empty batch is told by its bytes
		record.Label(encoder, pass.Coverage())
	}
	return some, encoder.Close()
}
