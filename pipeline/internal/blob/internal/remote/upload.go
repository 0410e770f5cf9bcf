package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/lister/s3conn"
)

const (
	// Parts start at firstPartSize and double after every partsPerSize, so that S3's 10,000
	// parts hold its largest object and a usual list needs little memory.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	partsInFlight = 3

	// tidyTimeout is how long the calls that leave no upload behind may go on after the context has ended.
	tidyTimeout = 10 * time.Second
	// An unfinished upload younger than strayAge may be another client's, still in progress.
	strayAge = 7 * 24 * time.Hour
)

// An Upload writes an S3 object of unknown size, which appears whole or not at all: by one PutObject
// if it stays small, and otherwise in parts. It ends with Commit or Abort.
type Upload struct {
	ctx       context.Context
	object    Object
	condition Condition
	mark      mark
	etag      string

	buf   []byte
	spare chan []byte // the buffers of parts that have been sent
	id    *string     // of the multipart upload, while there is one
	parts []*types.CompletedPart

	group    *errgroup.Group
	groupCtx context.Context
	cancel   context.CancelFunc
	release  func()
}

// Create starts an upload, and fails now if the write is sure to be refused. The context covers
// the whole upload, and the condition is checked at its Commit.
func (o Object) Create(ctx context.Context, c Condition) (*Upload, error) {
	u := o.Start(ctx, c)
	if err := u.rehearse(); err != nil {
		u.Abort()
		return nil, err
	}
	return u, nil
}

// Start is Create with no request, for a writer that has nothing to gain by failing early.
func (o Object) Start(ctx context.Context, c Condition) *Upload {
	u := &Upload{ctx: ctx, object: o, condition: c, mark: newMark(), spare: make(chan []byte, partsInFlight+1), release: o.Conn.Hold()}
	ctx, u.cancel = context.WithCancel(ctx)
	u.group, u.groupCtx = errgroup.WithContext(ctx)
	u.group.SetLimit(partsInFlight)
	return u
}

// rehearse begins a multipart upload and aborts it. That needs what any write does (the bucket,
// its region, the right, the encryption that a policy demands), and changes no object.
func (u *Upload) rehearse() error {
	err := u.begin()
	u.discard()
	status, _ := answer(err)
	switch {
	case errors.Is(err, s3conn.NoSuchBucket):
		return alike{fmt.Errorf("there is no bucket %q", u.object.Bucket), err}
	case errors.Is(err, s3conn.Denied) && u.condition != Condition{}: // a policy may demand the condition, which this call cannot carry
	case errors.Is(err, s3conn.Denied), errors.Is(err, s3conn.Credentials), errors.Is(err, s3conn.NotS3), status == 0 && err != nil:
		return failure(err)
	}
	return u.ctx.Err() // any other answer may be about multipart uploads alone
}

func (u *Upload) Write(p []byte) (int, error) {
	size := firstPartSize << (len(u.parts) / partsPerSize)
	for rest := p; len(rest) > 0; {
		if len(u.buf) == size {
			if err := u.sendPart(); err != nil {
				return len(p) - len(rest), failure(err)
			}
			size = firstPartSize << (len(u.parts) / partsPerSize)
			select {
			case u.buf = <-u.spare:
			default:
			}
			u.buf = slices.Grow(u.buf[:0], size)
		}
		n := min(len(rest), size-len(u.buf))
		u.buf, rest = append(u.buf, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (u *Upload) sendPart() error {
	if u.groupCtx.Err() != nil {
		if err := u.group.Wait(); err != nil {
			return err
		}
		return u.groupCtx.Err()
	}
	if u.id == nil {
		u.abortStrays()
		if err := u.begin(); err != nil {
			return err
		}
	}
	data, part := u.buf, &types.CompletedPart{PartNumber: aws.Int32(int32(len(u.parts) + 1))}
	u.buf, u.parts = nil, append(u.parts, part)
	u.group.Go(func() error {
		err := u.putPart(u.groupCtx, part, data)
		if err == nil {
			u.spare <- data
		}
		return err
	})
	return nil
}

// putPart sends one part, and fills in its ETag.
func (u *Upload) putPart(ctx context.Context, part *types.CompletedPart, data []byte) error {
	o, sum := u.object, u.object.md5(data)
	out, err := s3conn.Do(ctx, o.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, option func(*s3.Options)) (*s3.UploadPartOutput, error) {
		return vouched(o.Conn.Client().UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &o.Bucket, Key: &o.Key, UploadId: u.id, PartNumber: part.PartNumber,
			Body: bytes.NewReader(data), ContentMD5: sum, RequestPayer: o.payer(),
		}, option))
	})
	if err == nil {
		part.ETag = out.ETag
	}
	return err
}

// complete makes one object of the parts.
func (u *Upload) complete(c Condition) (etag string, _ error) {
	o, all := u.object, &types.CompletedMultipartUpload{}
	for _, part := range u.parts {
		all.Parts = append(all.Parts, *part)
	}
	in := s3.CompleteMultipartUploadInput{Bucket: &o.Bucket, Key: &o.Key, UploadId: u.id, RequestPayer: o.payer(), MultipartUpload: all}
	in.IfMatch, in.IfNoneMatch = c.headers()
	out, err := call(u.ctx, o, (*s3.Client).CompleteMultipartUpload, in)
	if err != nil {
		return "", err
	}
	u.id = nil
	return aws.ToString(out.ETag), nil
}

// lingering returns a context that ends a little after the upload's.
func (u *Upload) lingering() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(u.ctx))
	stop := context.AfterFunc(u.ctx, func() {
		select {
		case <-time.After(tidyTimeout):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() { stop(); cancel() }
}

func (u *Upload) begin() error {
	// Cancelling this call would lose the id of an upload that the server may have begun.
	ctx, cancel := u.lingering()
	defer cancel()
	o := u.object
	out, err := call(ctx, o, (*s3.Client).CreateMultipartUpload, s3.CreateMultipartUploadInput{
		Bucket: &o.Bucket, Key: &o.Key, Metadata: u.mark, RequestPayer: o.payer(),
	})
	if err == nil {
		u.id = out.UploadId
	}
	return err
}

// abortStrays ends the old unfinished uploads to this very key, where the rights allow: a killed
// process leaves one behind, unseen and billed.
func (u *Upload) abortStrays() {
	ctx, cancel := context.WithTimeout(u.ctx, tidyTimeout)
	defer cancel()
	o := u.object
	out, err := call(ctx, o, (*s3.Client).ListMultipartUploads, s3.ListMultipartUploadsInput{Bucket: &o.Bucket, Prefix: &o.Key, RequestPayer: o.payer()})
	if err != nil {
		return
	}
	for _, stray := range out.Uploads {
		if aws.ToString(stray.Key) == o.Key && stray.Initiated != nil && time.Since(*stray.Initiated) > strayAge {
			o.abort(ctx, stray.UploadId)
		}
	}
}

func (o Object) abort(ctx context.Context, id *string) {
	// After a failure there is nothing left to try, and a later upload to the key tries again.
	_, _ = call(ctx, o, (*s3.Client).AbortMultipartUpload, s3.AbortMultipartUploadInput{Bucket: &o.Bucket, Key: &o.Key, UploadId: id, RequestPayer: o.payer()})
}

// Commit makes the object appear. If it fails, Abort is still due.
func (u *Upload) Commit() (err error) {
	defer u.release()
	defer u.cancel()
	o := u.object
	if u.id == nil {
		u.etag, err = o.Put(u.ctx, u.buf, u.condition)
		return err
	}
	if err := u.sendPart(); err != nil {
		return failure(err)
	}
	if err := u.group.Wait(); err != nil {
		return failure(err)
	}
	if u.etag, err = o.publish(u.ctx, u.condition, u.mark, u.complete); err == nil { // also if the reply was lost
		u.id = nil
	}
	return err
}

// ETag returns that of the object, after Commit.
func (u *Upload) ETag() string { return u.etag }

// Abort discards the parts sent, even if the context has ended. After Commit it does nothing.
func (u *Upload) Abort() {
	defer u.release()
	u.cancel()
	_ = u.group.Wait() // the parts are no longer wanted
	u.discard()
}

func (u *Upload) discard() {
	if u.id != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), tidyTimeout)
		defer cancel()
		u.object.abort(ctx, u.id)
		u.id = nil
	}
}
