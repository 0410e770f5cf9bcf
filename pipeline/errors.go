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
