package remote

import (
	"bytes"
	"context"
	"crypto/md5" // S3's check against damage in transit
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Condition is what must hold for a write to happen. The zero Condition always holds. If it
// does not, the error is ErrChanged, and for IfAbsent also fs.ErrExist.
//
// Some servers ignore or refuse conditions, so a write looks first. On those, two writers at the
// same moment may both succeed.
type Condition struct {
	// IfMatch is the ETag of an Info.
	IfMatch  string
	IfAbsent bool
}

func (c Condition) headers() (ifMatch, ifNoneMatch *string) {
	if c.IfAbsent {
		return nil, aws.String("*")
	}
	return optional(c.IfMatch), nil
}

// Failed returns the error of a write whose condition did not hold.
func (c Condition) Failed() error {
	if c.IfAbsent {
		return alike{ErrChanged, fs.ErrExist}
	}
	return ErrChanged
}

// A mark is metadata by which a writer knows its own object. If the reply to a write is lost, the
// next try is refused as if someone else had come first.
type mark map[string]string

const markName = "write-id"

func newMark() mark { return mark{markName: rand.Text()} }

// Put writes the object whole, and returns its ETag.
func (o Object) Put(ctx context.Context, data []byte, c Condition) (etag string, err error) {
	m, sum := newMark(), o.md5(data)
	return o.publish(ctx, c, m, func(c Condition) (*string, error) {
		out, err := s3conn.Do(ctx, o.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, option func(*s3.Options)) (*s3.PutObjectOutput, error) {
			in := &s3.PutObjectInput{Bucket: &o.Bucket, Key: &o.Key, Body: bytes.NewReader(data), ContentMD5: sum, Metadata: m, RequestPayer: o.payer()}
			in.IfMatch, in.IfNoneMatch = c.headers()
			return vouched(o.Conn.Client().PutObject(ctx, in, option))
		})
		if err != nil {
			return nil, err
		}
		return out.ETag, nil
	})
}

// publish has write make the object appear, if the condition holds.
func (o Object) publish(ctx context.Context, c Condition, m mark, write func(Condition) (etag *string, _ error)) (string, error) {
	defer o.Conn.Hold()()
	conditional := c != Condition{}
	if conditional {
		info, err := o.Stat(ctx)
		absent := errors.Is(err, fs.ErrNotExist)
		if err != nil && !absent {
			return "", err
		} else if absent != c.IfAbsent || !absent && info.ETag != c.IfMatch {
			return "", c.Failed()
		}
	}
	etag, err := write(c)
	switch {
	case conditional && notImplemented(err):
		etag, err = write(Condition{})
	case !conditional && errors.Is(err, s3conn.Denied): // a policy may demand a condition
		c = Condition{IfAbsent: true}
		if info, statErr := o.Stat(ctx); statErr == nil {
			c = Condition{IfMatch: info.ETag}
		}
		if again, againErr := write(c); !notImplemented(againErr) {
			etag, err, conditional = again, againErr, true
		}
	}
	status, code := answer(err)
	overtaken := conditional && (status == http.StatusPreconditionFailed || status == http.StatusConflict || code == "NoSuchKey")
	if overtaken || code == "NoSuchUpload" {
		out, headErr := o.head(ctx)
		switch {
		case headErr == nil && out.Metadata[markName] == m[markName]:
			return aws.ToString(out.ETag), nil
		case overtaken:
			return "", c.Failed()
		}
	}
	return aws.ToString(etag), Failure(err)
}

// md5 gives the one checksum that all servers know, and that Object Lock demands.
func (o Object) md5(data []byte) *string {
	if s3conn.IsDirectoryBucket(o.Bucket) {
		return nil // directory buckets refuse the header
	}
	sum := md5.Sum(data)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}
