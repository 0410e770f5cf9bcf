package store

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3scan/s3scan/lister/internal/store/window"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// S3 is the Driver of ListObjectsV2 and ListObjectVersions. The SDK signs a request and finds its
// endpoint, and our scanner reads the reply.
type S3 struct {
	Client *s3.Client
	// RequestPayer and URLEncodedKeys mean what they do in package lister.
	RequestPayer, URLEncodedKeys bool
}

// Traits returns what the name tells. Each page tells what kind of server has sent it.
func (S3) Traits(_ context.Context, _ s3conn.Doer, bucket string) (Traits, error) {
	return TraitsOf(bucket), nil
}

// againIfBad has a request repeated whose reply is no usable listing.
func againIfBad(err error) error {
	if _, classified := errors.AsType[*s3conn.Error](err); classified || !errors.Is(err, ErrBadReply) {
		return err
	}
	if resp, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		err = resp.Err
	}
	switch {
	case errors.Is(err, window.ErrShort):
		return s3conn.Again(s3conn.Always, err)
	case errors.Is(err, errUnlistable):
		return err
	case errors.Is(err, errNoToken):
		return s3conn.Again(s3conn.Briefly, err)
	}
	return s3conn.Again(s3conn.IfEverAnswered, err)
}

// List makes one try.
func (s S3) List(ctx context.Context, doer s3conn.Doer, q Query) (Listing, error) {
	option := s3conn.Option(doer)
	var payer types.RequestPayer
	if s.RequestPayer {
		payer = types.RequestPayerRequester
	}
	if q.Head {
		out, err := s.Client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &q.Bucket, Key: &q.Prefix, RequestPayer: payer}, option)
		if err != nil {
			return Listing{}, err
		}
		return headReply(q.Prefix, out)
	}

	d := &decoder{bucket: q.Bucket, encoded: s.URLEncodedKeys, kind: objectsReply}
	var attributes []types.OptionalObjectAttributes
	if q.Restores && !TraitsOf(q.Bucket).WholeFolders { // a directory bucket has no archive, and does not take the header
		attributes = append(attributes, types.OptionalObjectAttributesRestoreStatus)
	}
	var err error
	if q.Versions {
		d.kind = versionsReply
		from := markersOf(q)
		_, err = s.Client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{
			Bucket: &q.Bucket, Prefix: optional(q.Prefix), KeyMarker: optional(from.key), VersionIdMarker: optional(from.id),
			MaxKeys: optional(int32(q.MaxKeys)), Delimiter: optional(q.Delimiter), EncodingType: types.EncodingTypeUrl, RequestPayer: payer,
			OptionalObjectAttributes: attributes,
		}, option, d.option)
		if why := d.traits.NoVersions; why != "" {
			err = noVersionsError(why)
		}
	} else {
		_, err = s.Client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &q.Bucket, Prefix: optional(q.Prefix), StartAfter: optional(q.StartAfter), ContinuationToken: optional(q.Token),
			MaxKeys: optional(int32(q.MaxKeys)), Delimiter: optional(q.Delimiter), EncodingType: types.EncodingTypeUrl, RequestPayer: payer,
			OptionalObjectAttributes: attributes,
		}, option, d.option)
	}
	if why, ok := errors.AsType[noVersionsError](err); ok {
		return Listing{}, why // bare, so that it is not tried again
	} else if err != nil {
		return Listing{}, err
	}
	if q.Restores && !d.traits.TellsRestores && !d.listing.toldRestore {
		markUntold(d.listing.Objects)
	}
	d.listing.traits = d.traits
	return d.listing, nil
}

func optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func headReply(key string, out *s3.HeadObjectOutput) (Listing, error) {
	if out.LastModified == nil && out.ETag == nil { // a portal or a proxy answers 200 to anything
		return Listing{}, badReply("it describes no object")
	}
	o := Entry{
		Key: key, Size: max(0, aws.ToInt64(out.ContentLength)), Modified: aws.ToTime(out.LastModified).UTC(),
		ETag: strings.Trim(aws.ToString(out.ETag), `"`), StorageClass: cmp.Or(string(out.StorageClass), standardClass),
		Restore: restoreIn(aws.ToString(out.Restore)),
	}
	return Listing{Objects: []Entry{o}}, nil
}

// A decoder takes the place of the SDK's deserializer in one call, and leaves errors to it.
type decoder struct {
	stock   middleware.DeserializeMiddleware
	bucket  string
	kind    *replyKind
	encoded bool
	listing Listing
	traits  Traits
}

func (*decoder) ID() string { return "OperationDeserializer" }

func (d *decoder) option(o *s3.Options) { o.APIOptions = append(o.APIOptions, d.install) }

func (d *decoder) install(stack *middleware.Stack) (err error) {
	// This step would copy each body to look for an Error document, which the scanner refuses.
	_, _ = stack.Deserialize.Remove("S3:ProcessResponseFor200Error")
	d.stock, err = stack.Deserialize.Swap(d.ID(), d)
	return err
}

func (d *decoder) HandleDeserialize(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, meta, err := next.HandleDeserialize(ctx, in)
	resp, ok := out.RawResponse.(*smithyhttp.Response)
	if err != nil {
		return out, meta, err
	} else if !ok {
		return out, meta, errors.New("the SDK gave no HTTP response")
	}
	defer resp.Body.Close()
	if d.kind == versionsReply && resp.StatusCode == http.StatusNotImplemented {
		return out, meta, noVersionsError("it answers ListObjectVersions with HTTP 501")
	}
	if resp.StatusCode/100 != 2 {
		return d.stock.HandleDeserialize(ctx, in, middleware.DeserializeHandlerFunc(
			func(context.Context, middleware.DeserializeInput) (middleware.DeserializeOutput, middleware.Metadata, error) {
				return out, meta, nil
			}))
	}
	if resp.ContentLength > maxReply {
		return out, meta, badReply("%w", window.ErrOversize)
	}
	if req, ok := in.Request.(*smithyhttp.Request); ok {
		d.traits = serverTraits(d.bucket, req.URL.Hostname(), resp.Header.Get("Server"))
	}
	out.Result = &s3.ListObjectsV2Output{}
	if d.kind == versionsReply {
		out.Result = &s3.ListObjectVersionsOutput{}
	}
	d.listing, err = d.kind.scan(resp.Body, d.encoded)
	return out, meta, err
}
