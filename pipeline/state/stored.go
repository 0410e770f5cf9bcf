package state

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

// A table is entries in a local file. The zero table has none. It must be closed.
type table struct {
	body  *io.SectionReader
	first bool // it is of version 1
	file  io.Closer
}

func (t table) reader() *tableReader {
	if t.body == nil {
		return &tableReader{ended: true}
	}
	return newTableReader(io.NewSectionReader(t.body, 0, t.body.Size()), t.first)
}

func (t table) size() int64 {
	if t.body == nil {
		return 0
	}
	return t.body.Size()
}

func (t *table) close() {
	if t.file != nil {
		_ = t.file.Close() // its content is no longer wanted
	}
	*t = table{}
}

// A draft is a table that is being written.
type draft struct {
	*tableWriter
	file *scratch.File
}

func newDraft(tempDir string) (*draft, error) {
	file, err := scratch.Create(tempDir, "state")
	if err != nil {
		return nil, err
	}
	return &draft{newTableWriter(file), file}, nil
}

// table returns all that has been added. Closing it closes the draft.
func (d *draft) table() (table, error) {
	err := d.flush()
	size, seekErr := d.file.Seek(0, io.SeekCurrent)
	return table{body: io.NewSectionReader(d.file, 0, size), file: d.file}, cmp.Or(err, seekErr)
}

// makeTable returns the table that fill writes.
func makeTable(tempDir string, fill func(add func(*entry) error) error) (table, error) {
	d, err := newDraft(tempDir)
	if err != nil {
		return table{}, err
	}
	err = fill(d.add)
	t, flushErr := d.table()
	if err = cmp.Or(err, flushErr); err != nil {
		t.close()
	}
	return t, err
}

func (t table) copyTo(w io.Writer) error {
	if t.body == nil {
		return nil
	}
	_, err := io.CopyBuffer(w, io.NewSectionReader(t.body, 0, t.body.Size()), make([]byte, chunkSize))
	return err
}

// A stored is a state as it is in its place, with a copy of its entries at hand.
type stored struct {
	header
	table
	// unchanged is blob.Absent if there is none yet. Basis tells it from any other.
	unchanged blob.Condition
	basis     string
}

func (s *stored) exists() bool { return s.unchanged != blob.Absent }

// load reads a state, and settles in it what a round in batches has left.
func load(ctx context.Context, files blob.Store, path, tempDir string, now time.Time) (*stored, error) {
	in, err := kind.Open(ctx, files, path, tempDir)
	if err != nil || in == nil {
		return &stored{unchanged: blob.Absent, basis: "no state"}, err
	}
	s := &stored{in.Header, table{in.Body, in.Version == 1, in}, in.Unchanged, in.Seal}
	if s.first {
		s.fromFirstVersion(now)
	}
	if s.Run == "" {
		return s, nil
	}
	p, err := progressKind.Open(ctx, files, path+progressSuffix, tempDir)
	if err == nil && p != nil {
		defer p.Close()
		if old := s.table; p.Header.Run == s.Run {
			defer old.close()
			s.table, err = makeTable(tempDir, func(add func(*entry) error) error { return p.Header.settle(old, table{body: p.Body}, add) })
		}
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// isCurrent reports whether the place still holds s, without reading it.
func (s *stored) isCurrent(ctx context.Context, files blob.Store, path string) (bool, error) {
	place, err := files.At(path)
	if err != nil {
		return false, err
	}
	info, err := place.Stat(ctx, path)
	return err == nil && info.Unchanged() == s.unchanged, ignoreAbsent(err)
}

// replace writes a state in place of s, which then stands for it and owns the table.
func (s *stored) replace(ctx context.Context, files blob.Store, path string, h header, t table) error {
	unfinished := s.Run != ""
	s.close() // Windows does not replace a file that is open
	unchanged, err := kind.Replace(ctx, files, path, s.unchanged, h, t.copyTo)
	if *s = (stored{h, t, unchanged, fmt.Sprint(unchanged)}); err != nil {
		s.unchanged = blob.Condition{IfMatch: "unknown"}
		return overtaken(err)
	}
	if unfinished && h.Run == "" && !blob.IsAddress(path) {
		_ = os.Remove(path + progressSuffix) // it is void, as one in a bucket is, where it stays
	}
	return nil
}

// checkVersioned refuses a server that cannot say whether the state has changed.
func (s *stored) checkVersioned(path string) error {
	if s.exists() && s.unchanged.IfMatch == "" {
		return unsafe(path, fmt.Errorf("%w: it gives no ETag", blob.ErrNoConditions))
	}
	return nil
}
