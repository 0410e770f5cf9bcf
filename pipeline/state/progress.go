package state

import (
	"bytes"

	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// A round in batches stores its state once, with all that it has yet to give as offered. From then on it
// replaces only a small file beside that, which says how far it has come.
var progressKind = sealed.Kind[progress]{Name: "progress", Version: 1, Afresh: "get the last batches again"}

const progressSuffix = ".progress"

// A progress says that the consumer has loaded the offered entries up to a path, but for some. Those are
// the body of its file, as a table in which an entry that has failed has one attempt.
type progress struct {
	Run string `json:"run"`
	// Through is nil for all of them.
	Through     []byte `json:"through"`
	MaxAttempts int    `json:"max_attempts,omitempty"`
	// First is set in place of the rest before the job's first commit.
	First *firstRun `json:"first,omitempty"`
}

func (p progress) covers(path []byte) bool {
	return p.Through == nil || bytes.Compare(path, p.Through) <= 0
}

// fail counts an attempt.
func (p progress) fail(s *status) {
	s.attempts++
	s.aside = p.MaxAttempts > 0 && s.attempts >= p.MaxAttempts
}

// settle gives the entries of a table as they are after the progress.
func (p progress) settle(entries, except table, add func(*entry) error) error {
	marks := except.reader()
	return entries.each(func(e *entry) error {
		if !e.offered || !p.covers(e.path) {
			return add(e)
		}
		marked, err := marks.seek(e.path)
		switch e.offered = false; {
		case err != nil:
			return err
		case !marked && e.due == record.Deleted:
			return nil
		case !marked:
			e.status = status{}
		case marks.attempts > 0:
			p.fail(&e.status)
		}
		return add(e)
	})
}
