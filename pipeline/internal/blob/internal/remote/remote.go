// Package remote reads and writes single objects, in S3 or through a driver, as sturdily as the lister lists.
//
// Its errors do not name the object, which the caller does. That for a missing object is
// fs.ErrNotExist, that for a denied one fs.ErrPermission, and the lister's Err variables match too.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
)

// ErrChanged says that an object is no longer the one that was opened, or that a [Condition] names.
var ErrChanged error = driver.Changed

// A Store is the way to objects, in any bucket.
type Store struct {
	Conn         *s3conn.Conn
	RequestPayer bool
	drivers      driver.Set
}

// Connect returns a Store with the drivers, the patience, the payer and the logger of effort. Its limits on
// requests are left out: they are for the listing, whose result must still be written.
func Connect(client *s3.Client, effort lister.Options) Store {
	return Store{s3conn.New(client, patience(effort)), effort.RequestPayer, effort.Drivers}
}

// Beside is [Connect] on the connections and regions of conn.
func Beside(conn *s3conn.Conn, effort lister.Options) Store {
	return Store{conn.With(patience(effort)), effort.RequestPayer, effort.Drivers}
}

func patience(effort lister.Options) s3conn.Options {
	return s3conn.Options{RequestTimeout: effort.RequestTimeout, RetryFor: effort.RetryFor, Logger: effort.Logger}
}

// An Object is a key in a bucket, which need not exist.
type Object struct {
	Store
	Bucket, Key string
	files       driver.Files // nil in S3
}

// Object returns an object by its bucket, which may be an access point's ARN, and its key.
func (s Store) Object(bucket, key string) Object {
	o := Object{Store: s, Bucket: bucket, Key: key}
	if !match.InS3(bucket) {
		o.files, _ = s.drivers.For(bucket).(driver.Files)
	}
	return o
}

// A scheme has two letters or more, so that C://list is a file.
var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+://`)

// IsAddress reports whether path is meant as an address, if not a right one, and not as a file.
func IsAddress(path string) bool { return scheme.MatchString(path) }

// Parse reads the address of one object, by the rules for a resource but with no glob.
func Parse(address string) (bucket, key string, err error) {
	bucket, key, err = match.SplitURI(address)
	if err != nil || key == "" || strings.HasSuffix(key, "/") {
		return "", "", errors.New("give a file or one object, such as list.csv or s3://bucket/list.csv")
	}
	return bucket, key, nil
}

// Info describes one version of an object. In S3 its Version is the ETag as the server sent it,
// which may be none, and its Size is -1 if the server did not say.
type Info = driver.Info

func infoOf(size *int64, etag *string, modified *time.Time, m mark) Info {
	return Info{Size: *cmp.Or(size, aws.Int64(-1)), Version: aws.ToString(etag), Modified: aws.ToTime(modified), Mark: m[markName]}
}

// Stat describes the object as it is now.
func (o Object) Stat(ctx context.Context) (Info, error) {
	info, err := o.head(ctx)
	return info, o.readFailure(ctx, err)
}

func (o Object) head(ctx context.Context) (Info, error) {
	if o.files != nil {
		return s3conn.Send(ctx, o.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, doer driver.Doer) (Info, error) {
			return o.files.Stat(ctx, doer, o.Bucket, o.Key)
		})
	}
	out, err := call(ctx, o, (*s3.Client).HeadObject, s3.HeadObjectInput{Bucket: &o.Bucket, Key: &o.Key, RequestPayer: o.payer()})
	if err != nil {
		return Info{}, err
	}
	return infoOf(out.ContentLength, out.ETag, out.LastModified, out.Metadata), nil
}

// call makes a request that has no body, and whose reply is read whole.
func call[In, Out any](ctx context.Context, o Object, operation func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error), in In) (*Out, error) {
	return s3conn.Do(ctx, o.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, option func(*s3.Options)) (*Out, error) {
		return vouched(operation(o.Conn.Client(), ctx, new(in), option)) // a copy, which the SDK may change
	})
}

// vouched fails a reply that lacks what S3's has. The SDK takes any 200 for success.
func vouched[Out any](out *Out, err error) (*Out, error) {
	if err != nil {
		return nil, err
	}
	has := func(s *string) bool { return aws.ToString(s) != "" }
	var proof bool
	var meta middleware.Metadata
	switch out := any(out).(type) {
	case *s3.PutObjectOutput:
		proof, meta = has(out.ETag), out.ResultMetadata
	case *s3.UploadPartOutput:
		proof, meta = has(out.ETag), out.ResultMetadata
	case *s3.CreateMultipartUploadOutput:
		proof = has(out.UploadId)
	case *s3.CompleteMultipartUploadOutput:
		proof = has(out.ETag) || has(out.Key)
	case *s3.HeadObjectOutput:
		proof, meta = has(out.ETag) || out.LastModified != nil, out.ResultMetadata
	case *s3.GetObjectOutput:
		proof, meta = has(out.ETag) || out.LastModified != nil, out.ResultMetadata
	default: // nothing rests on it
		proof = true
	}
	if reply, ok := awsmiddleware.GetRawResponse(meta).(*smithyhttp.Response); !proof || ok && s3conn.IsWebPage(reply.Response) {
		return out, s3conn.Again(s3conn.IfEverAnswered, fmt.Errorf("%w: it reports success, and describes no object", s3conn.NotS3))
	}
	return out, nil
}

func (s Store) payer() types.RequestPayer {
	if s.RequestPayer {
		return types.RequestPayerRequester
	}
	return ""
}

// readFailure settles a denial by a listing. S3 does not say that an object is missing to someone
// whose right to list stops at a prefix.
func (o Object) readFailure(ctx context.Context, err error) error {
	if errors.Is(err, s3conn.Denied) && o.files == nil {
		out, listErr := call(ctx, o, (*s3.Client).ListObjectsV2, s3.ListObjectsV2Input{Bucket: &o.Bucket, Prefix: &o.Key, RequestPayer: o.payer()})
		if listErr == nil && out.IsTruncated != nil && !*out.IsTruncated &&
			!slices.ContainsFunc(out.Contents, func(c types.Object) bool { return aws.ToString(c.Key) == o.Key }) {
			err = s3conn.NoSuchKey
		}
	}
	return failure(err)
}

// failure lets an error match the one that a file would give.
func failure(err error) error {
	switch {
	case errors.Is(err, s3conn.NoSuchKey):
		return alike{err, fs.ErrNotExist}
	case errors.Is(err, s3conn.Denied):
		return alike{err, fs.ErrPermission}
	}
	return err
}

// alike is an error that also matches another.
type alike struct {
	error
	other error
}

func (a alike) Unwrap() []error { return []error{a.error, a.other} }

// answer returns the status and the code with which S3 failed a request, if it did.
func answer(err error) (status int, code string) {
	if e, ok := errors.AsType[*s3conn.Error](err); ok {
		return e.Status, e.Code
	}
	return 0, ""
}

// notImplemented knows the code too, which Alibaba OSS sends with 400.
func notImplemented(err error) bool {
	status, code := answer(err)
	return status == http.StatusNotImplemented || code == "NotImplemented"
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
