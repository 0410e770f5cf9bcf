// Package hints keeps a scan's cut points in a file, so that the next scan starts at full width.
//
// [Open] the file, run [File.Scan] in place of the scan, and call [File.Save]. Hints cost time at
// worst and never a key, so whatever is wrong with the file is no more than a warning.
package hints

import (
	"context"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// patience bounds a read or a write. Hints save seconds, and are not worth waiting out an outage for.
const patience = 10 * time.Second

var kind = sealed.Kind[header]{Name: "hints", Version: 1}

// A header is all that a file holds.
type header struct {
	Keys  map[string][]string `json:"keys"` // by bucket
	Walks record.Walks        `json:"walks,omitempty"`
}

// A File is a hints file, local or in S3. It has no lock: of two scans at once, the last to save
// wins. It is not safe for concurrent use.
type File struct {
	step *step
	scan *flow.Scan
}

// Open reads the hints at path, which need not exist yet. An s3:// address is reached as the scan's
// Options.Files says. The error is that of ctx, or [pipeline.ErrInvalid] for a path that can name no file.
//
// Damaged hints are not used, and will be replaced. What cannot be read, is no hints file, or has a
// newer version is never replaced. Each of these is a warning in the Report of [File.Scan].
func Open(ctx context.Context, path string, scan *pipeline.Scan) (*File, error) {
	s := &step{path: path}
	f := &File{s, (*flow.Scan)(scan).With(s)}
	if _, err := f.scan.Join(record.Terms{}); err != nil {
		return nil, err
	}
	if err := s.load(ctx, f.scan.Files()); err != nil {
		return nil, err
	}
	return f, nil
}

// Scan returns the scan that was given to Open, with the file's hints.
func (f *File) Scan() *pipeline.Scan { return (*pipeline.Scan)(f.scan) }

// Save replaces the file, atomically, with the hints of the last complete run of [File.Scan], as by
// itself, a checkpoint or a state. It does nothing if the file has those already. Its failure takes
// nothing from the list.
func (f *File) Save(ctx context.Context) error { return f.step.save(ctx, f.scan.Files()) }
