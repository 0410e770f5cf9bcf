package browse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
)

// An Upload is a multipart upload that was neither completed nor aborted. Its parts are billed.
type Upload struct {
	Bucket, Key, ID string
	Started         time.Time // in UTC; zero if the server does not say
	StorageClass    string
}

// ErrUploadGone says that an upload has been completed or aborted since it was listed.
var ErrUploadGone = errors.New("the upload has ended")

// noSuchUpload is the code of S3's reply for an upload that is not there.
const noSuchUpload = "NoSuchUpload"

// Uploads lists the unfinished uploads whose keys start with prefix.
func (b Browser) Uploads(ctx context.Context, bucket, prefix string, each func([]Upload) error) error {
	l := uploadListing{Browser: b, bucket: bucket, asked: prefix, wanted: prefix, encoding: types.EncodingTypeUrl}
	err := follow(ctx, b.Conn, bucket, each, l.fetch)
	// MinIO lists nothing under a folder, and a proxy may hide its name.
	if err == nil && !l.found && prefix != "" && l.server != "AmazonS3" {
		l.asked = ""
		err = follow(ctx, b.Conn, bucket, each, l.fetch)
	}
	if err != nil {
		return fmt.Errorf("list the unfinished uploads of %q: %w", match.JoinURI(bucket, prefix), err)
	}
	if strings.HasPrefix(l.server, "MinIO") && b.Warn != nil {
		b.Warn("MinIO may list only the uploads begun since it last started")
	}
	return nil
}

// An uploadListing asks for the uploads under one prefix, and keeps those under another.
type uploadListing struct {
	Browser
	bucket, asked, wanted string
	encoding              types.EncodingType

	server string // as the last reply names it
	found  bool   // some reply held an upload
}

type uploadMarker struct{ key, id string }

func (l *uploadListing) fetch(ctx context.Context, after uploadMarker, option func(*s3.Options)) (p page[Upload, uploadMarker], _ error) {
	out, err := l.Conn.Client().ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{
		Bucket: &l.bucket, Prefix: optional(l.asked), KeyMarker: optional(after.key), UploadIdMarker: optional(after.id),
		EncodingType: l.encoding, RequestPayer: l.payer(),
	}, option)
	if e, ok := errors.AsType[smithy.APIError](err); ok && e.ErrorCode() == noSuchUpload && !l.found {
		return p, nil // as servers built on gofakes3 say that there never was one
	}
	if err != nil {
		return p, err
	}
	if out.Bucket == nil && out.IsTruncated == nil {
		return p, errNoListing
	}
	if reply, ok := awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response); ok {
		l.server = reply.Header.Get("Server")
	}
	if strings.HasPrefix(l.server, "SeaweedFS") && l.encoding != "" {
		l.encoding = ""
		return p, badReply("the server says that it has encoded the keys, and is known not to")
	}
	if l.encoding != "" && out.EncodingType == "" && slices.ContainsFunc(out.Uploads, mayBeEncoded) {
		l.encoding = ""
		return p, badReply("the server does not say whether it has encoded the keys") // Ceph has
	}
	l.found = l.found || len(out.Uploads) > 0
	d := decoder{encoding: out.EncodingType}
	for _, u := range out.Uploads {
		if key := d.name(u.Key); strings.HasPrefix(key, l.wanted) {
			p.items = append(p.items, Upload{l.bucket, key, aws.ToString(u.UploadId), aws.ToTime(u.Initiated).UTC(), string(u.StorageClass)})
		}
	}
	p.more, p.next = aws.ToBool(out.IsTruncated), uploadMarker{d.name(out.NextKeyMarker), aws.ToString(out.NextUploadIdMarker)}
	return p, d.err
}

func mayBeEncoded(u types.MultipartUpload) bool {
	return strings.ContainsAny(aws.ToString(u.Key), "%+")
}

// Size adds up the parts of an upload, in a request for each thousand.
func (b Browser) Size(ctx context.Context, u Upload) (bytes int64, _ error) {
	add := func(parts []types.Part) error {
		for _, part := range parts {
			bytes += aws.ToInt64(part.Size)
		}
		return nil
	}
	err := follow(ctx, b.Conn, u.Bucket, add, func(ctx context.Context, after string, option func(*s3.Options)) (p page[types.Part, string], _ error) {
		out, err := b.Conn.Client().ListParts(ctx, &s3.ListPartsInput{
			Bucket: &u.Bucket, Key: &u.Key, UploadId: &u.ID, PartNumberMarker: optional(after), RequestPayer: b.payer(),
		}, option)
		if err != nil {
			return p, err
		}
		if out.UploadId == nil && out.IsTruncated == nil {
			return p, errNoListing
		}
		return page[types.Part, string]{out.Parts, aws.ToBool(out.IsTruncated), aws.ToString(out.NextPartNumberMarker)}, nil
	})
	if e, ok := errors.AsType[*s3conn.Error](err); ok && e.Code == noSuchUpload {
		err = ErrUploadGone
	}
	if err != nil {
		return 0, fmt.Errorf("list the parts of an upload to %q: %w", match.JoinURI(u.Bucket, u.Key), err)
	}
	return bytes, nil
}
