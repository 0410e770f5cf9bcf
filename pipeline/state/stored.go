package state

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
)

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
	s := &stored{in.Header, table{*in.Body, in.Version == 1, in}, in.Unchanged, in.Seal}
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
			s.table, err = makeTable(tempDir, func(add func(*entry) error) error { return p.Header.settle(old, table{body: *p.Body}, add) })
		}
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// isCurrent reports whether the place still holds s, without reading it.
func (s *stored) isCurrent(ctx context.Context, files blob.Store, path string) (bool, error) {
	now, err := files.Unchanged(ctx, path)
	return err == nil && s.exists() && now == s.unchanged, err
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
