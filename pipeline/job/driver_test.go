package job_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/gcs"
)

// The kinds of driver. With none, the store is S3.
var drivers = map[string]driver.Traits{
	"ranges":     {Sound: true, Inclusive: true, UTF16: true, PageSize: 1000},
	"by folders": {ByFolders: true, PageSize: 1000},
}

// A standIn is a driver with any traits, for the buckets of a fake S3.
type standIn struct {
	client *s3.Client
	traits driver.Traits
}

func through(doer driver.Doer) func(*s3.Options) {
	return func(o *s3.Options) {
		o.HTTPClient, o.Retryer, o.RequestChecksumCalculation = doer, aws.NopRetryer{}, aws.RequestChecksumCalculationWhenRequired
	}
}

func nameOf(bucket string) *string { return aws.String(strings.TrimPrefix(bucket, "gs://")) }

func given(s string) *string { return map[bool]*string{true: &s}[s != ""] }

func classified(err error) error {
	e, ok := errors.AsType[*smithyhttp.ResponseError](err)
	switch {
	case !ok || e.HTTPStatusCode() < http.StatusMultipleChoices:
		return driver.Fail(driver.Unreachable, driver.Always, "%v", err)
	case e.HTTPStatusCode() == http.StatusNotFound:
		return driver.Fail(driver.NoSuchKey, driver.Never, "%v", err)
	}
	return driver.FailStatus(e.HTTPStatusCode(), "%v", err)
}

func (s standIn) Traits(context.Context, driver.Doer, string) (driver.Traits, error) {
	return s.traits, nil
}

func (s standIn) List(ctx context.Context, doer driver.Doer, q driver.Query) (p driver.Page, _ error) {
	if q.Head {
		info, err := s.Stat(ctx, doer, q.Bucket, q.Prefix)
		return driver.Page{Objects: []driver.Entry{{Key: q.Prefix, Size: info.Size, Modified: info.Modified, ETag: strings.Trim(info.Version, `"`)}}}, err
	} else if s.traits.ByFolders && (q.Delimiter != "/" || q.StartAfter != "" || !strings.HasSuffix("/"+q.Prefix, "/")) {
		return p, fmt.Errorf("%+v is not by folders", q)
	}
	if n := len(q.StartAfter); n > 0 { // which makes it inclusive
		q.StartAfter = q.StartAfter[:n-1] + string(q.StartAfter[n-1]-1) + "\x7f"
	}
	out, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: nameOf(q.Bucket), Prefix: &q.Prefix, Delimiter: given(q.Delimiter), StartAfter: given(q.StartAfter), ContinuationToken: given(q.Token), MaxKeys: aws.Int32(int32(q.MaxKeys)),
	}, through(doer))
	if err != nil {
		return p, classified(err)
	}
	for _, o := range out.Contents {
		p.Objects = append(p.Objects, driver.Entry{Key: *o.Key, Size: *o.Size, Modified: *o.LastModified, ETag: strings.Trim(*o.ETag, `"`)})
	}
	for _, folder := range out.CommonPrefixes {
		p.Folders = append(p.Folders, *folder.Prefix)
	}
	p.Truncated, p.Token = *out.IsTruncated, aws.ToString(out.NextContinuationToken)
	return p, nil
}

func (s standIn) Stat(ctx context.Context, doer driver.Doer, bucket, key string) (driver.Info, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: nameOf(bucket), Key: &key}, through(doer))
	if err != nil {
		return driver.Info{}, classified(err)
	}
	return driver.Info{Size: *out.ContentLength, Modified: *out.LastModified, Version: *out.ETag, Mark: out.Metadata["mark"]}, nil
}

func (s standIn) Read(ctx context.Context, doer driver.Doer, bucket, key string, part driver.Part) (io.ReadCloser, driver.Info, error) {
	in := &s3.GetObjectInput{Bucket: nameOf(bucket), Key: &key, IfMatch: given(part.Version)}
	if part.Length > 0 {
		in.Range = aws.String(fmt.Sprintf("bytes=%d-%d", part.Offset, part.Offset+part.Length-1))
	}
	out, err := s.client.GetObject(ctx, in, through(doer))
	if err != nil {
		return nil, driver.Info{}, classified(err)
	}
	return out.Body, driver.Info{Size: *out.ContentLength, Modified: *out.LastModified, Version: *out.ETag}, nil
}

func (s standIn) Write(ctx context.Context, try driver.Retrier, bucket, key string, u driver.Upload) (version string, _ error) {
	err := try(ctx, func(ctx context.Context, doer driver.Doer) error {
		out, err := s.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: nameOf(bucket), Key: &key, Body: io.NewSectionReader(u.Content, 0, u.Content.Size()), Metadata: map[string]string{"mark": u.Mark},
			IfMatch: given(u.IfMatch), IfNoneMatch: given(map[bool]string{true: "*"}[u.IfAbsent]),
		}, through(doer))
		if err != nil {
			return classified(err)
		}
		version = *out.ETag
		return nil
	})
	return version, err
}

// top is the address of the scanned bucket.
func (c recipe) top() string {
	if strings.HasPrefix(c.Driver, "azure") {
		return "az://b/"
	}
	return cmp.Or(map[bool]string{true: "s3"}[c.Driver == ""], "gs") + "://b/"
}

// gcsDriver is the real one, and no stand-in.
const gcsDriver = "gcs"

func (w *world) drivers() driver.Set {
	if w.Driver == gcsDriver {
		return driver.Set{gcs.Scheme: gcs.New(driver.Access{Endpoint: "http://127.0.0.1", Anonymous: true})}
	}
	return driver.Set{
		"gs": standIn{w.server.Client(), drivers[w.Driver]},
		"az": azure.New(azure.Options{ConnectionString: fakes3.AzureConnection("http://127.0.0.1")}), // in process, by the scan's client
	}
}
