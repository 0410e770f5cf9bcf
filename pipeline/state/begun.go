package state

import (
	"context"
	"os"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// A job begins with its first run, although that may commit nothing. Until a state says when that was, the
// file of progress does, or each run would be a first, with a later window.

// begun returns the time of the first run of a question that has no commit yet.
func (s *step) begun(ctx context.Context, files blob.Store, owner sealed.Owner, now time.Time) (time.Time, error) {
	name := s.path + progressSuffix
	if err := checkProgress(ctx, files, s.path); err != nil {
		return now, err
	}
	if p, _ := progressKind.Open(ctx, files, name, s.TempDir); p != nil { // a damaged one is replaced
		defer p.Close()
		if first := p.Header.First; first != nil && (s.Adopt || kind.CheckOwner(s.path, first.Owner, owner) == nil) {
			if first.Fingerprint == owner.Fingerprint && !first.At.After(now) { // or else that clock was ahead
				return first.At, nil
			}
			now = earlier(first.At, now)
		}
	}
	if s.DryRun {
		return now, nil
	}
	if _, err := progressKind.Replace(ctx, files, name, blob.Condition{}, progress{First: &firstRun{owner, now}}, nil); err != nil {
		return now, s.writeError(err)
	}
	return now, nil
}

type firstRun struct {
	sealed.Owner
	At time.Time `json:"at"`
}

// endFirst voids that record once a state has been written, so that whoever deletes the state starts afresh.
// If that fails, such a start gives more than it need.
func (c *comparison) endFirst(ctx context.Context) {
	name := c.path + progressSuffix
	switch {
	case c.first && blob.IsAddress(name):
		_, _ = progressKind.Replace(ctx, c.scan.Files(), name, blob.Condition{}, progress{}, nil)
	case c.first && c.Out == "", c.Out != "" && !c.first && c.last.Run == "" && checkProgress(ctx, blob.Store{}, c.path) == nil:
		_ = os.Remove(name)
	}
	c.first = false
}
