package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

// driven is the Place of a store that has a driver. Its names, folders and reads are those of any bucket.
type driven struct{ *bucket }

// A spool keeps a file in the temporary folder until its Commit.
type spool struct {
	*scratch.File
	send    func(*io.SectionReader) (string, error)
	version string
}

func (s *spool) Commit() error {
	defer s.Abort()
	size, err := s.Seek(0, io.SeekCurrent)
	if err == nil {
		s.version, err = s.send(io.NewSectionReader(s, 0, size))
	}
	return err
}

func (s *spool) Abort()               { _ = s.Close() } // a second time does no harm
func (s *spool) Unchanged() Condition { return Condition{IfMatch: s.version} }

func (d driven) Create(ctx context.Context, name string, c Condition) (File, error) {
	file, err := scratch.Create("", "upload")
	if err != nil {
		return nil, fmt.Errorf("keep it in the temporary folder: %w", err)
	}
	return &spool{File: file, send: func(content *io.SectionReader) (string, error) { return d.object(name).Send(ctx, content, c) }}, nil
}

// Rehearse learns what a read can tell. The right to write shows only in writing.
func (d driven) Rehearse(ctx context.Context, name string, c Condition) (Writer, error) {
	if _, err := d.object(name).Stat(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	return d.Create(ctx, name, c)
}

// Guard has nothing to test: a driver's conditions hold by its contract.
func (driven) Guard(context.Context, string, int64) error { return nil }
