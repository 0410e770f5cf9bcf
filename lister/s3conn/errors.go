package s3conn

import "net/netip"

// A Kind is a cause of failure that a caller can act on. Test for one with errors.Is.
type Kind string //nolint:errname // it is a field of an Error first

// The kinds of failure.
//
//nolint:errname // package lister has them under Err names
const (
	Denied       Kind = "access denied"
	Credentials  Kind = "no usable credentials"
	NoSuchBucket Kind = "no such bucket"
	NoSuchKey    Kind = "no such object"
	Unreachable  Kind = "the server cannot be reached"
	Throttled    Kind = "the server keeps throttling"
	RequestLimit Kind = "the request limit is used up"
	// Refused is a request that the server will not take in this form. Another form may do.
	Refused Kind = "the server refuses the request"
	// NotS3 is a reply that lacks what S3's has. A portal or a proxy may answer 200, or 404, to anything.
	NotS3 Kind = "the reply is not S3's"
)

func (k Kind) Error() string { return string(k) }

// An Error is a failed try. It wraps its Kind, and the SDK's error.
type Error struct {
	// Kind is empty if none fits.
	Kind Kind
	// Status and Code are those of S3's reply, if there was one. A reply to HEAD has no Code of its own.
	Status int
	Code   string
	// Bucket is that of the Call.
	Bucket string

	retry Retry
	text  string
	cause error
	peer  netip.AddrPort // that the try went to, if that is known
	// notIn is the region that was asked, if the reply says that the bucket is in another, but not which.
	notIn string
}

func (e *Error) Error() string {
	if e.Kind == "" {
		return e.text
	}
	return string(e.Kind) + ": " + e.text
}

func (e *Error) Unwrap() []error {
	var errs []error
	if e.Kind != "" {
		errs = append(errs, e.Kind)
	}
	if e.cause != nil {
		errs = append(errs, e.cause)
	}
	return errs
}

// A Retry says for how long a request that failed in some way is worth repeating.
type Retry uint8

const (
	never Retry = iota
	// Briefly is a few times, the first at once: something may just have been put right.
	Briefly
	// IfEverAnswered is Always if the server has answered well before. If not, the address is
	// probably wrong, and the user should hear soon.
	IfEverAnswered
	// Always is for as long as RetryFor allows.
	Always
	// atOnce is for a try that was withdrawn, and did not fail.
	atOnce
	// ifRenewed is once, with new credentials, for a refusal that may mean that they have expired.
	ifRenewed
)

// Fail is what a try returns for a failure that it has classified itself.
func Fail(kind Kind, retry Retry, err error) error {
	return &Error{Kind: kind, retry: retry, text: err.Error(), cause: err}
}

// Again is what a try returns for a reply that it cannot use, to have the request repeated.
func Again(retry Retry, err error) error {
	return &Error{Status: 200, retry: retry, text: err.Error(), cause: err}
}
