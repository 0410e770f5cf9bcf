package remote

import (
	"bytes"
	"context"
	"crypto/md5" // S3's check against damage in transit
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Condition is what must hold for a write to happen. The zero Condition always holds. If it
// does not, the error is ErrChanged, and for IfAbsent also fs.ErrExist.
//
// Some servers ignore or refuse conditions, so a write looks first. On those, two writers at the
// same moment may both succeed.
type Condition driver.Condition

func (c Condition) headers() (ifMatch, ifNoneMatch *string) {
	if c.IfAbsent {
		return nil, aws.String("*")
	}
	return optional(c.IfMatch), nil
}

// failed returns the error of a write whose condition did not hold.
func (c Condition) failed() error {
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

// Put writes the object whole, and returns its version.
func (o Object) Put(ctx context.Context, data []byte, c Condition) (version string, err error) {
	if o.files != nil {
		return o.Send(ctx, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), c)
	}
	m := newMark()
	return o.publish(ctx, c, m, func(c Condition) (string, error) { return o.put(ctx, data, m, c) })
}

// Send is Put for an object that a driver keeps, which may be of any size.
func (o Object) Send(ctx context.Context, content *io.SectionReader, c Condition) (version string, err error) {
	defer o.Conn.Hold()()
	try := func(ctx context.Context, once func(context.Context, driver.Doer) error) error {
		_, err := s3conn.Send(ctx, o.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, doer driver.Doer) (none struct{}, _ error) {
			return none, once(ctx, doer)
		})
		return err
	}
	u := driver.Upload{Content: content, Condition: driver.Condition(c), Mark: rand.Text()}
	if version, err = o.files.Write(ctx, try, o.Bucket, o.Key, u); !errors.Is(err, ErrChanged) {
		return version, failure(err)
	}
	if info, err := o.head(ctx); err == nil && info.Mark == u.Mark {
		return info.Version, nil
	}
	return "", c.failed()
}

// put makes one PutObject.
func (o Object) put(ctx context.Context, data []byte, m mark, c Condition) (etag string, _ error) {
	sum := o.md5(data)
	out, err := s3conn.Do(ctx, o.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, option func(*s3.Options)) (*s3.PutObjectOutput, error) {
		in := &s3.PutObjectInput{Bucket: &o.Bucket, Key: &o.Key, Body: bytes.NewReader(data), ContentMD5: sum, Metadata: m, RequestPayer: o.payer()}
		in.IfMatch, in.IfNoneMatch = c.headers()
		return vouched(o.Conn.Client().PutObject(ctx, in, option))
	})
	if err != nil {
		return "", err
	}
	return *out.ETag, nil
}

// publish has write make the object appear, if the condition holds.
func (o Object) publish(ctx context.Context, c Condition, m mark, write func(Condition) (etag string, _ error)) (string, error) {
	defer o.Conn.Hold()()
	conditional := c != Condition{}
	if conditional {
		info, err := o.Stat(ctx)
		absent := errors.Is(err, fs.ErrNotExist)
		if err != nil && !absent {
			return "", err
		} else if absent != c.IfAbsent || !absent && info.Version != c.IfMatch {
			return "", c.failed()
		}
	}
	etag, err := write(c)
	switch {
	case conditional && notImplemented(err):
		etag, err = write(Condition{})
	case !conditional && errors.Is(err, s3conn.Denied): // a policy may demand a condition
		c = Condition{IfAbsent: true}
		if info, statErr := o.Stat(ctx); statErr == nil {
			c = Condition{IfMatch: info.Version}
		}
		if again, againErr := write(c); !notImplemented(againErr) {
			etag, err, conditional = again, againErr, true
		}
	}
	status, code := answer(err)
	overtaken := conditional && (status == http.StatusPreconditionFailed || status == http.StatusConflict || code == "NoSuchKey")
	if overtaken || code == "NoSuchUpload" {
		if info, err := o.head(ctx); err == nil && info.Mark == m[markName] {
			return info.Version, nil
		} else if overtaken {
			return "", c.failed()
		}
	}
	return etag, failure(err)
}

// md5 gives the one checksum that all servers know, and that Object Lock demands.
func (o Object) md5(data []byte) *string {
	if s3conn.IsDirectoryBucket(o.Bucket) {
		return nil // directory buckets refuse the header
	}
	sum := md5.Sum(data)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}
