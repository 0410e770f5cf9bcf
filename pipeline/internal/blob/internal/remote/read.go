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

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/s3conn"
)

var errNoSize = errors.New("the server does not give the object's size")

// A Reader streams one version of an object. If the reply breaks off it asks for the rest, and
// fails with ErrChanged if that version is gone.
type Reader struct {
	Info

	ctx         context.Context
	object      Object
	offset, end int64 // end is -1 for that of the object
	known       bool  // Info is set
	buffered    *bufio.Reader
	body        io.Closer // nil between two replies
	err         error
}

// Open starts to read the object. The context covers all reading.
func (o Object) Open(ctx context.Context) (*Reader, error) {
	r := &Reader{ctx: ctx, object: o}
	info, err := r.ask()
	if err != nil {
		return nil, o.readFailure(ctx, err)
	} else if info.Size < 0 && o.files != nil { // a driver could not be asked for the rest
		return nil, errors.Join(errNoSize, r.Close())
	}
	r.Info, r.end, r.known = info, info.Size, true
	return r, nil
}

// ask gets a reply that starts at the offset. A try counts only once a byte of it has come, so
// resuming always makes headway or ends.
func (r *Reader) ask() (Info, error) {
	call := s3conn.Call{Bucket: r.object.Bucket, Stream: true}
	info, err := s3conn.Send(r.ctx, r.object.Conn, call, func(ctx context.Context, doer driver.Doer) (Info, error) {
		body, info, err := r.get(ctx, doer)
		if err != nil {
			return info, err
		}
		r.buffered = bufio.NewReader(body)
		if _, err := r.buffered.Peek(1); err != nil && (r.known || info.Size > 0 || !errors.Is(err, io.EOF)) {
			_ = body.Close() // it has failed already
			return info, driver.Fail(driver.Unreachable, driver.Always, "the reply broke off: %w", err)
		}
		r.body = body
		return info, nil
	})
	if status, _ := answer(err); r.known && (status == http.StatusPreconditionFailed || errors.Is(err, driver.NoSuchKey)) {
		return info, ErrChanged
	}
	return info, err
}

// get makes one try at opening what is left.
func (r *Reader) get(ctx context.Context, doer driver.Doer) (io.ReadCloser, Info, error) {
	o := r.object
	if o.files != nil {
		return o.files.Read(ctx, doer, o.Bucket, o.Key, driver.Part{Version: r.Version, Offset: r.offset, Length: r.end - r.offset})
	}
	in := &s3.GetObjectInput{Bucket: &o.Bucket, Key: &o.Key, IfMatch: optional(r.Version), RequestPayer: o.payer()}
	if r.known {
		if in.Range = new(fmt.Sprintf("bytes=%d-", r.offset)); r.end >= 0 {
			*in.Range += fmt.Sprint(r.end - 1)
		}
	}
	out, err := o.Conn.Client().GetObject(ctx, in, s3conn.Option(doer))
	if err != nil {
		return nil, Info{}, err
	}
	// A server may ignore If-Match or Range.
	info := infoOf(out.ContentLength, out.ETag, out.LastModified, nil)
	switch _, err = vouched(out, nil); {
	case err != nil, !r.known:
	case info.Version != r.Version, r.Version == "" && !info.Modified.Equal(r.Modified):
		err = ErrChanged
	case r.offset > 0 && !strings.HasPrefix(aws.ToString(out.ContentRange), fmt.Sprintf("bytes %d-", r.offset)):
		err = fmt.Errorf("the server cannot send the object from byte %d on", r.offset)
	}
	if err != nil {
		_ = out.Body.Close() // it was only read
	}
	return out.Body, info, err
}

func (r *Reader) Read(p []byte) (n int, _ error) {
	if r.end >= 0 {
		p = p[:min(int64(len(p)), r.end-r.offset)]
	}
	for n == 0 {
		var err error
		switch {
		case r.err != nil:
			return 0, r.err
		case r.offset == r.end:
			return 0, io.EOF
		case len(p) == 0:
			return 0, nil
		case r.body == nil:
			_, err = r.ask()
			r.err = failure(err)
			continue
		}
		n, err = r.buffered.Read(p)
		if r.offset += int64(n); r.end < 0 && errors.Is(err, io.EOF) {
			r.end = r.offset
		} else if err != nil {
			_ = r.body.Close() // it was only read
			r.body = nil
		}
	}
	return n, nil
}

// Close ends the request.
func (r *Reader) Close() error {
	if r.err = fs.ErrClosed; r.body == nil {
		return nil
	}
	return r.body.Close()
}

// OpenAt returns a reader of parts of one version of the object, with a request for each. It needs no
// Close, and the context covers all reading. Hold the Conn to have the requests share connections.
func (o Object) OpenAt(ctx context.Context) (*io.SectionReader, error) {
	info, err := o.Stat(ctx)
	if err != nil {
		return nil, err
	} else if info.Size < 0 {
		return nil, errNoSize
	}
	return io.NewSectionReader(parts{Info: info, ctx: ctx, object: o, known: true}, 0, info.Size), nil
}

// parts is copied for each read, and so is safe for concurrent use.
type parts Reader

func (a parts) ReadAt(p []byte, offset int64) (int, error) {
	r := Reader(a)
	defer r.Close()
	r.offset, r.end = offset, offset+int64(len(p))
	return io.ReadFull(&r, p)
}
