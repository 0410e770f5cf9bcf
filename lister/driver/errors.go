package driver

import (
	"fmt"
	"net/http"

	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Kind is a cause of failure that a caller can act on. Test for one with errors.Is.
type Kind = s3conn.Kind //nolint:errname // it is a field of an Error first

// The kinds of failure.
//
//nolint:errname // package lister has them under Err names
const (
	Denied       = s3conn.Denied // name the missing right
	Credentials  = s3conn.Credentials
	NoSuchBucket = s3conn.NoSuchBucket
	NoSuchKey    = s3conn.NoSuchKey
	Unreachable  = s3conn.Unreachable
	Throttled    = s3conn.Throttled // lowers the concurrency
	// Refused is a query that the server will not take in this form. If it had a start, or a prefix
	// that is no whole folder, the lister goes on without.
	Refused  = s3conn.Refused
	BadReply = store.ErrBadReply
	// Changed is the failure of a [Condition], or of a read of a version that is gone.
	Changed Kind = "the object has been changed by someone else"
)

// A Retry says for how long a try that failed is worth repeating.
type Retry = s3conn.Retry

// The values of a Retry.
const (
	Never Retry = 0
	// Briefly is a few times, the first at once: a token may just have been renewed.
	Briefly = s3conn.Briefly
	// IfEverAnswered is Always if the server has answered well before. It suits a reply that is
	// no listing, as a portal sends.
	IfEverAnswered = s3conn.IfEverAnswered
	// Always is for as long as the user allows. It suits throttling, a 5xx and a reply cut short.
	Always = s3conn.Always
)

// Fail returns a classified failure. The kind may be empty, and the text, which may wrap an error
// with %w, holds no secret. Any other error of a driver is final, unless it is the Doer's.
func Fail(kind Kind, retry Retry, format string, args ...any) error {
	return s3conn.Fail(kind, retry, fmt.Errorf(format, args...))
}

// FailStatus is Fail with the kind and the retry that an HTTP status usually means. What a 404 or
// a 409 means depends on the request, so they have no kind.
func FailStatus(status int, format string, args ...any) error {
	kind, retry := Kind(""), Never
	switch {
	case status == http.StatusBadRequest:
		kind = Refused
	case status == http.StatusUnauthorized:
		kind = Credentials
	case status == http.StatusForbidden:
		kind = Denied
	case status == http.StatusPreconditionFailed:
		kind = Changed
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		kind, retry = Throttled, Always
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		retry = Always
	}
	return Fail(kind, retry, format, args...)
}
