package flow

import (
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/origin"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// Settings are those of pipeline.Options that are no part of the question, and the client.
type Settings struct {
	Client, Files *s3.Client
	From          record.Listing
	FromComplete  bool
	Hints         *record.Hints
	Limit         int64
	Effort        lister.Options
}

// A Scan is a question, and where to ask it. Package pipeline's has the same fields and other methods.
type Scan struct {
	question *question.Question
	settings Settings
	lister   *lister.Lister // nil if there is no client
	files    blob.Store
	steps    []Step
	latest   *atomic.Pointer[Pass]
}

// New checks all that it is given, and makes no request.
func New(d question.Dataset, o question.Options, with Settings) (*Scan, error) {
	q, err := question.New(d, o)
	if err := refusal.All(err, refusal.All(limit(with.Limit).Terms().Faults...), with.Effort.Validate()); err != nil {
		return nil, err
	}
	s := &Scan{question: q, settings: with, files: blob.New(with.Files, with.Effort), latest: new(atomic.Pointer[Pass])}
	if with.Client != nil || len(with.Effort.Drivers) > 0 {
		if s.lister, err = lister.New(with.Client, with.Effort); err != nil {
			return nil, refusal.Of(err)
		} else if with.Files == nil {
			s.files = blob.Beside(s.lister.Conn(), with.Effort)
		}
	}
	if _, err := s.Join(record.Terms{}); err != nil {
		return nil, err
	}
	return s, nil
}

// Question returns what the scan asks.
func (s *Scan) Question() *question.Question { return s.question }

// Settings returns the rest of what it was made from.
func (s *Scan) Settings() Settings { return s.settings }

// Files returns the way to the files of its steps and its sink.
func (s *Scan) Files() blob.Store { return s.files }

// Reads returns the files of its origin.
func (s *Scan) Reads() []record.File {
	_, terms := s.origin().Describe(s.question)
	return terms.Reads
}

// Latest returns the pass that was last opened, or nil.
func (s *Scan) Latest() *Pass { return s.latest.Load() }

// With returns a scan each of whose chains begins with a step. The two share their connections.
func (s *Scan) With(step Step) *Scan {
	with := *s
	with.steps, with.latest = append(slices.Clip(s.steps), step), new(atomic.Pointer[Pass])
	return &with
}

func (s *Scan) origin() origin.Origin {
	if s.settings.From != nil {
		return origin.Saved{Listing: s.settings.From, Complete: s.settings.FromComplete}
	}
	return origin.Store{Lister: s.lister, Effort: s.settings.Effort, Hints: s.settings.Hints}
}

// hold keeps connections open until release is called.
func (s *Scan) hold() (release func()) {
	files, listing := s.files.Hold(), func() {}
	if s.lister != nil {
		listing = s.lister.Conn().Hold()
	}
	return func() {
		files()
		listing()
	}
}
