package pipeline

import (
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// ErrInvalid marks a fault in a dataset or in options, found before any request. Test for it with
// errors.Is. A scan that started and did not finish gives a [*lister.IncompleteError] instead.
var ErrInvalid = refusal.ErrInvalid

// A StrictError is how a scan with [Options.Strict] fails when a part of its question did not do its
// job. Its Warnings say what was seen, and the form that works. Objects may have been sent before it,
// and must not be acted on.
type StrictError = record.StrictError

// A DoubtError says that what was listed shows that the question cannot be answered as it was asked. Its
// Why quotes what was seen, and says what to do. Nothing is committed.
type DoubtError = record.DoubtError

// ErrEmpty is the error of a round of saved state whose scan selects nothing at all, new or old.
var ErrEmpty = record.ErrEmpty

// A FailedError says that a job has run and committed, and that its loader failed on some objects:
//
//	Count  int64
//	First  []Failure // the first few
//	Causes []error   // the first few that a function returned; errors.Is finds them
type FailedError = record.FailedError

// A Failure is the URI of an object that was not loaded. Under a state, Attempts counts the runs in which
// it has failed, and SetAside says that it will not come again unless it changes.
type Failure = record.Failure
