package hints

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// Step is the file at path as a step of a job. It is read before the first pass, and saved after each.
func Step(path string) pipeline.Step { return &step{path: path, saves: true} }

type step struct {
	path  string
	saves bool
	hints record.Hints

	loaded, unusable bool
	saved            *header // nil if the file is missing or damaged
	warnings         []string
}

func (s *step) Terms() record.Terms {
	return record.Terms{
		Not:    map[record.Trait]string{record.Saved: "hints speed up a listing of S3, and a saved listing takes its place: leave out --hints or --from"},
		Faults: []error{kind.CheckName(s.path)},
		Writes: []record.File{{Role: "the hints", Name: s.path}},
	}
}

func (s *step) Open(ctx context.Context, in flow.Input, d record.Demand) (flow.Stream, error) {
	if err := s.load(ctx, in.Scan.Files()); err != nil {
		return nil, err
	}
	d.Hints = &s.hints
	stream, err := in.Open(ctx, d)
	if err != nil {
		return nil, err
	}
	h := &hinted{Stream: stream, warnings: s.warnings, save: func() error { return nil }}
	if s.saves {
		h.save = func() error { return s.save(ctx, in.Scan.Files()) }
	}
	if e := in.Scan.Settings().Effort; d.Limit > 0 || e.MaxRequests > 0 || e.MaxRPS > 0 {
		h.notes = []string{"--hints speeds up nothing under --limit, --max-requests or --max-rps"}
	}
	return h, nil
}

func (s *step) load(ctx context.Context, files blob.Store) error {
	if s.loaded {
		return nil
	}
	if _, err := files.At(s.path); err != nil {
		return kind.Refuse(s.path, err)
	}
	switch keys, err := s.read(ctx, files); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, sealed.ErrDamaged):
		s.warnings = []string{fmt.Sprintf("hints %q are damaged, so this scan goes without, and writes new ones", s.path)}
	case err != nil:
		s.unusable, s.warnings = true, []string{fmt.Sprintf("this scan goes without hints, and leaves the file as it is: %v", err)}
	case keys != nil:
		s.hints.SetKeys(keys.Keys)
		record.SetWalks(&s.hints, keys.Walks)
		s.saved = s.current()
	}
	s.loaded = true
	return nil
}

// read returns nil if there is no file.
func (s *step) read(ctx context.Context, files blob.Store) (*header, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r, err := kind.Open(ctx, files, s.path, "")
	if r == nil {
		return nil, err
	}
	return &r.Header, r.Close()
}

func (s *step) current() *header { return &header{s.hints.Keys(), record.WalksOf(&s.hints)} }

func (s *step) save(ctx context.Context, files blob.Store) error {
	now := s.current()
	if s.unusable || now.Keys == nil || reflect.DeepEqual(now, s.saved) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := s.read(ctx, files) // something else may have taken the name since
	if err == nil || errors.Is(err, sealed.ErrDamaged) {
		_, err = kind.Replace(ctx, files, s.path, blob.Condition{}, *now, nil)
	}
	if err != nil {
		return fmt.Errorf("write hints %q: %w", s.path, err)
	}
	s.saved = now
	return nil
}

type hinted struct {
	flow.Stream
	save            func() error
	warnings, notes []string
	unsaved         atomic.Pointer[error]
}

func (h *hinted) Report() record.Report {
	report := record.Warned(h.Stream.Report(), h.warnings...)
	if err := h.unsaved.Load(); err != nil {
		report = record.Warned(report, (*err).Error())
	}
	report.Notes = append(report.Notes, h.notes...)
	return report
}

func (h *hinted) Close() error {
	if err := h.save(); err != nil && !errors.Is(err, context.Canceled) {
		h.unsaved.Store(&err)
	}
	return h.Stream.Close()
}
