package flow

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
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

// Canonical returns the name by which a path or an address is compared with others.
func (s *Scan) Canonical(name string) string { return blob.Canonical(s.settings.Effort.Drivers, name) }

// Store names the server or account that is listed. It is "" for S3, whose client says that.
func (s *Scan) Store() string {
	if s.question.InS3() {
		return ""
	}
	return s.Canonical(match.JoinURI(s.question.Sources[0].Bucket, ""))
}

// Addresses returns all those under which the scan could come upon the files.
func (s *Scan) Addresses(names ...string) (addresses []string) {
	var places []string
	for _, name := range names {
		places = append(places, s.Canonical(name))
	}
	if s.question.InS3() || len(places) == 0 {
		return places
	}
	seen := map[string]bool{}
	for _, src := range s.question.Sources {
		if folder := match.JoinURI(src.Bucket, keypath.Folder(src.Prefix)); !seen[folder] {
			seen[folder] = true
			root := s.Canonical(folder)
			for _, place := range places {
				if below, ok := strings.CutPrefix(place, root); ok {
					addresses = append(addresses, folder+below)
				}
			}
		}
	}
	return addresses
}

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
