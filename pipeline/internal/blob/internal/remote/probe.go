package remote

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// ErrNoConditions says that a server cannot be relied on to keep two writers apart.
var ErrNoConditions = errors.New("the server does not honour conditional writes")

const probeText = "s3scan writes this object to test the server's conditional writes.\n"

// InParts reports whether an [Upload] of about this size may go in parts.
func InParts(size int64) bool { return size > firstPartSize*9/10 }

// ErrNoProbe says that the object to probe with holds something else.
var ErrNoProbe = errors.New("it is someone else's object")

// probeETags are those of probeText, put whole and as one part.
var probeETags = func() []string {
	whole := md5.Sum([]byte(probeText))
	return []string{fmt.Sprintf("%x", whole), fmt.Sprintf("%x-1", md5.Sum(whole[:]))}
}()

// HoldsProbe reports whether a listed object has the content that a probe leaves.
func HoldsProbe(size int64, etag string) bool {
	return size == int64(len(probeText)) && slices.Contains(probeETags, etag)
}

// Probe finds out whether the server honours each [Condition], on a PutObject or on an upload in
// parts, and returns ErrNoConditions if not. It writes the object, unless that is someone else's. That
// stays, to save the next probe two requests, if a listing can tell it by [HoldsProbe]. Any number of
// processes may probe with one object at once.
func (o Object) Probe(ctx context.Context, inParts bool) (err error) {
	defer o.Conn.Hold()()
	var etag string
	if r, err := o.Open(ctx); err == nil {
		text, err := io.ReadAll(io.LimitReader(r, int64(len(probeText))+1))
		if _ = r.Close(); err != nil || string(text) != probeText {
			return cmp.Or(err, ErrNoProbe)
		}
		etag = r.Version
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Another process may remove the object in the middle, which looks like a fault of the server's.
	for range 4 {
		if err = o.probe(ctx, inParts, &etag); !errors.Is(err, ErrNoConditions) && !errors.Is(err, fs.ErrNotExist) {
			break
		}
		etag = ""
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: it refuses If-None-Match for an object that is not there", ErrNoConditions)
	}
	if !slices.Contains(probeETags, strings.Trim(etag, `"`)) {
		_, _ = call(ctx, o, (*s3.Client).DeleteObject, s3.DeleteObjectInput{Bucket: &o.Bucket, Key: &o.Key, RequestPayer: o.payer()}) // rights may be lacking
	}
	return err
}

// probe takes the object's ETag, and fills it in if it is empty.
func (o Object) probe(ctx context.Context, inParts bool, etag *string) error {
	// refused makes one write, and reports whether its condition stopped it.
	refused := func(c Condition) (bool, error) {
		err := o.writeProbe(ctx, inParts, c)
		switch status, code := answer(err); {
		case status == http.StatusPreconditionFailed:
			return true, nil
		case status == http.StatusConflict: // with another probe
			return c.IfMatch == "" || c.IfMatch == wrongETag, nil
		case notImplemented(err):
			if err := o.writeProbe(ctx, inParts, Condition{}); err != nil { // something else is not, such as encryption
				return false, failure(err)
			}
			return false, fmt.Errorf("%w: it answers %s", ErrNoConditions, code)
		}
		return false, failure(err)
	}

	stopped, err := refused(Condition{IfAbsent: true})
	if err == nil && !stopped { // it has just been made
		if stopped, err = refused(Condition{IfAbsent: true}); err == nil && !stopped {
			err = fmt.Errorf("%w: it ignores If-None-Match", ErrNoConditions)
		}
	}
	if err != nil {
		return err
	}
	if stopped, err = refused(Condition{IfMatch: wrongETag}); err != nil {
		return err
	} else if !stopped {
		return fmt.Errorf("%w: it ignores If-Match", ErrNoConditions)
	}

	// A server that refuses the right ETag too would make every commit look overtaken.
	if *etag == "" {
		info, err := o.Stat(ctx)
		if *etag = info.Version; err != nil || *etag == "" {
			return cmp.Or(err, fmt.Errorf("%w: it gives no ETag", ErrNoConditions))
		}
	}
	if stopped, err = refused(Condition{IfMatch: *etag}); err != nil || !stopped {
		return err
	}
	if after, err := o.Stat(ctx); err != nil || after.Version != *etag {
		return err
	}
	return fmt.Errorf("%w: it refuses If-Match with the object's own ETag", ErrNoConditions)
}

const wrongETag = `"00000000000000000000000000000000"`

func (o Object) writeProbe(ctx context.Context, inParts bool, c Condition) error {
	if !inParts {
		_, err := o.put(ctx, []byte(probeText), nil, c)
		return err
	}
	u := &Upload{ctx: ctx, object: o, parts: []*types.CompletedPart{{PartNumber: aws.Int32(1)}}}
	if err := u.begin(); err != nil {
		return err
	}
	defer u.discard()
	if err := u.putPart(ctx, u.parts[0], []byte(probeText)); err != nil {
		return err
	}
	_, err := u.complete(c)
	return err
}
