package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Reader streams one version of an object. If the reply breaks off it asks for the rest, and
// fails with ErrChanged if that version is gone.
type Reader struct {
	Info

	ctx         context.Context
	object      Object
	offset, end int64 // end is -1 for that of the object
	known       bool  // Info is set
	buffered    *bufio.Reader
	body        io.Closer
	err         error
}

// Open starts to read the object. The context covers all reading.
func (o Object) Open(ctx context.Context) (*Reader, error) {
	r := &Reader{ctx: ctx, object: o, end: -1}
	if err := r.ask(); err != nil {
		return nil, o.readFailure(ctx, err)
	}
	return r, nil
}

// ask gets a reply that starts at the offset. A try counts only once a byte of it has come, so
// resuming always makes headway or ends.
func (r *Reader) ask() error {
	o := r.object
	in := s3.GetObjectInput{Bucket: &o.Bucket, Key: &o.Key, RequestPayer: o.payer()}
	if r.known {
		in.Range, in.IfMatch = aws.String(fmt.Sprintf("bytes=%d-", r.offset)), optional(r.ETag)
		if r.end >= 0 {
			*in.Range += fmt.Sprint(r.end - 1)
		}
	}
	var buffered *bufio.Reader
	out, err := s3conn.Do(r.ctx, o.Conn, s3conn.Call{Bucket: o.Bucket, Stream: true}, func(ctx context.Context, option func(*s3.Options)) (*s3.GetObjectOutput, error) {
		out, err := o.Conn.Client().GetObject(ctx, new(in), option)
		if err != nil {
			return nil, err
		}
		buffered = bufio.NewReader(out.Body)
		if _, err = vouched(out, nil); err == nil {
			err = r.check(out)
		}
		if err == nil {
			if _, peekErr := buffered.Peek(1); peekErr != nil && (r.known || !errors.Is(peekErr, io.EOF)) {
				err = broken(peekErr)
			}
		}
		if err != nil {
			_ = out.Body.Close() // it was only read
		}
		return out, err
	})
	if status, _ := answer(err); r.known && (status == http.StatusPreconditionFailed || errors.Is(err, s3conn.NoSuchKey)) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	if !r.known {
		r.Info, r.known = infoOf(out.ContentLength, out.ETag, out.LastModified), true
		r.end = r.Size
	}
	r.buffered, r.body = buffered, out.Body
	return nil
}

// check guards against a server that ignores If-Match or Range.
func (r *Reader) check(out *s3.GetObjectOutput) error {
	switch {
	case !r.known:
	case aws.ToString(out.ETag) != r.ETag, r.ETag == "" && !aws.ToTime(out.LastModified).Equal(r.Modified):
		return ErrChanged
	case r.offset > 0 && !strings.HasPrefix(aws.ToString(out.ContentRange), fmt.Sprintf("bytes %d-", r.offset)):
		return fmt.Errorf("the server cannot send the object from byte %d on", r.offset)
	}
	return nil
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.end >= 0 {
		p = p[:min(int64(len(p)), r.end-r.offset)]
	}
	for r.err == nil {
		if r.offset == r.end {
			return 0, io.EOF
		}
		n, err := r.buffered.Read(p)
		switch r.offset += int64(n); {
		case err == nil:
		case r.end < 0 && errors.Is(err, io.EOF):
			r.end = r.offset
		case r.offset != r.end:
			_ = r.body.Close() // it has failed already
			r.err = Failure(r.ask())
		}
		if n > 0 || len(p) == 0 {
			return n, nil
		}
	}
	return 0, r.err
}

// Close ends the request.
func (r *Reader) Close() error {
	r.err = fs.ErrClosed
	return r.body.Close()
}

// A ReaderAt reads parts of one version of an object, with a request for each. It is safe for
// concurrent use, and needs no Close. Hold the Conn to have the requests share connections.
type ReaderAt struct {
	Info

	ctx    context.Context
	object Object
}

// OpenAt finds the object's size. The context covers all reading.
func (o Object) OpenAt(ctx context.Context) (*ReaderAt, error) {
	info, err := o.Stat(ctx)
	if err != nil {
		return nil, err
	} else if info.Size < 0 {
		return nil, errors.New("the server does not give the object's size")
	}
	return &ReaderAt{info, ctx, o}, nil
}

// ReadAt implements io.ReaderAt.
func (a *ReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case offset < 0:
		return 0, fs.ErrInvalid
	case offset >= a.Size:
		return 0, io.EOF
	case len(p) == 0:
		return 0, nil
	}
	r := &Reader{Info: a.Info, ctx: a.ctx, object: a.object, offset: offset, end: min(a.Size, offset+int64(len(p))), known: true}
	if err := r.ask(); err != nil {
		return 0, Failure(err)
	}
	defer r.Close()
	n, err := io.ReadFull(r, p[:r.end-offset])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
