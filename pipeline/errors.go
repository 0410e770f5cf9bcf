package pipeline

import (
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// ErrInvalid marks a fault in a dataset or in options, found before any request. Test for it with
// errors.Is. A scan that started and did not finish gives a [*lister.IncompleteError] instead.
var ErrInvalid = refusal.ErrInvalid

var invalid = refusal.All
