package lister

import (
	"fmt"
	"strings"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// The causes of an incomplete listing that a caller can act on. Test for them with errors.Is.
var (
	ErrDenied       error = s3conn.Denied
	ErrCredentials  error = s3conn.Credentials
	ErrNoSuchBucket error = s3conn.NoSuchBucket
	ErrNoSuchKey    error = s3conn.NoSuchKey
	ErrUnreachable  error = s3conn.Unreachable
	ErrThrottled    error = s3conn.Throttled
	ErrBadReply     error = store.ErrBadReply
	ErrDisorder     error = cover.ErrDisorder
	ErrNoVersions   error = store.ErrNoVersions
	ErrRequestLimit error = s3conn.RequestLimit
)

// An IncompleteError says that a run did not cover all of its work.
type IncompleteError struct {
	// Gaps holds the ranges not covered, those that failed first.
	Gaps []Gap
}

// A Gap is the keys in (After, Until] under Prefix, some of which were not listed. An empty
// After or Until is no bound.
type Gap struct {
	Bucket, Prefix, After, Until string

	// Err is why, or nil if the run stopped for another gap before it came to this one.
	Err error
}

// String names the range, quoting what came from keys.
func (g Gap) String() string {
	s := fmt.Sprintf("%q", driver.Address(g.Bucket, g.Prefix))
	if g.After != "" {
		s += " after " + describeBound(g.After)
	}
	if g.Until != "" {
		s += " up to " + describeBound(g.Until)
	}
	return s
}

func describeBound(bound string) string {
	if prefix, ok := strings.CutSuffix(bound, keys.Top); ok {
		return fmt.Sprintf("the end of %q", prefix)
	}
	return fmt.Sprintf("%q", bound)
}

// gapsShown keeps the message to a screenful.
const gapsShown = 10

// Error gives the cause and the first few ranges not covered, one a line.
func (e *IncompleteError) Error() string {
	var b strings.Builder
	b.WriteString("the list is not complete")
	var told string
	for i, g := range e.Gaps {
		if i == gapsShown {
			fmt.Fprintf(&b, "\n  and %d more ranges", len(e.Gaps)-i)
			break
		}
		if g.Err != nil && g.Err.Error() != told {
			told = g.Err.Error()
			if i == 0 {
				b.WriteString(": " + told)
			} else {
				b.WriteString("\nalso: " + told)
			}
		}
		b.WriteString("\n  not covered: " + g.String())
	}
	return b.String()
}

// Unwrap returns the causes.
func (e *IncompleteError) Unwrap() []error {
	var errs []error
	for _, g := range e.Gaps {
		if g.Err != nil {
			errs = append(errs, g.Err)
		}
	}
	return errs
}
