package lister

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// What the zero Options stand for.
const (
	DefaultConcurrency    = s3conn.DefaultConcurrency
	DefaultRequestTimeout = s3conn.DefaultRequestTimeout
	DefaultRetryFor       = s3conn.DefaultRetryFor
)

// maxConcurrency is past what one process has sockets and memory for.
const maxConcurrency = 16384

// Options set how hard a Lister works. Only URLEncodedKeys changes which objects it finds.
type Options struct {
	// Concurrency is the most requests in flight. Zero means DefaultConcurrency.
	Concurrency int
	// MaxRPS is the most requests a second, retries included. Zero means no limit.
	MaxRPS float64
	// MaxRequests is the most requests of a Lister, retries included. A run that needs more
	// ends with ErrRequestLimit. Zero means no limit.
	MaxRequests int64
	// RequestTimeout bounds the first try of a request, its body included, and doubles each
	// time it is hit. Zero means DefaultRequestTimeout.
	RequestTimeout time.Duration
	// RetryFor is how long a failing request is tried again. Zero means DefaultRetryFor, and a
	// negative value means one try.
	RetryFor time.Duration
	// Thrifty spends fewer requests on speed: at most 1.5 P + 10 for a listing of P pages, as
	// under MaxRPS or MaxRequests. It suits a run that may be stopped early.
	Thrifty bool `json:",omitempty"`
	// KeepGoing lists all that can be listed after a part has failed. The run still fails.
	KeepGoing bool
	// Listing chooses the method. Zero means Auto.
	Listing Listing
	// RequestPayer agrees to pay for the requests to a requester-pays bucket.
	RequestPayer bool
	// URLEncodedKeys is for a server that URL-encodes the keys in a listing and does not say so.
	URLEncodedKeys bool `json:",omitempty"`
	// Logger, if set, gets a record of each retry, with its cause, and of each change of concurrency.
	Logger *slog.Logger `json:"-"`

	// Drivers reach the stores other than S3.
	Drivers driver.Set `json:"-"`

	// PositionEvery is how often a page carries a Position. A run that fails also ends with
	// one. Zero means never.
	PositionEvery time.Duration
}

// A Listing is a method of getting keys out of a server.
type Listing string

// The methods of listing.
const (
	// Auto cuts key ranges, checks the server's answers, and falls back to Folders if they fail.
	Auto Listing = "auto"
	// Ranges cuts key ranges on any server, and takes its StartAfter on trust, as Auto does on AWS.
	Ranges Listing = "ranges"
	// Folders never sends StartAfter: it lists folders in parallel and pages each by token.
	Folders Listing = "folders"
	// Serial is Folders with one request in flight, walking only where that skips something.
	Serial Listing = "serial"
)

// Validate reports every option that is out of range.
func (o Options) Validate() error {
	var errs []error
	if o.Concurrency < 0 || o.Concurrency > maxConcurrency {
		errs = append(errs, fmt.Errorf("concurrency %d is out of range: give 1 to %d", o.Concurrency, maxConcurrency))
	}
	if !(o.MaxRPS >= 0) {
		errs = append(errs, fmt.Errorf("max rps %v is not a rate: give one such as 100", o.MaxRPS))
	}
	if o.MaxRequests < 0 {
		errs = append(errs, fmt.Errorf("max requests %d is negative: give a count such as 10000", o.MaxRequests))
	}
	if o.RequestTimeout < 0 {
		errs = append(errs, fmt.Errorf("request timeout %v is negative: give a time such as 30s", o.RequestTimeout))
	}
	switch o.Listing {
	case "", Auto, Ranges, Folders, Serial:
	default:
		errs = append(errs, fmt.Errorf("unknown listing %q: give auto, ranges, folders or serial", o.Listing))
	}
	return errors.Join(errs...)
}

// withDefaults settles the concurrency, which the loop needs too. Package s3conn settles the times.
func (o Options) withDefaults() Options {
	o.Concurrency = cmp.Or(o.Concurrency, DefaultConcurrency)
	if o.Listing == Serial {
		o.Concurrency = 1
	}
	return o
}

// capped reports whether requests are to be spared.
func (o Options) capped() bool { return o.Thrifty || o.MaxRequests > 0 || o.MaxRPS > 0 }
