// Package browse asks S3 what a scan does not: which buckets there are, what one folder holds, and
// which multipart uploads were never finished. Each takes a request a page, one after another.
package browse

import (
	"context"
	"fmt"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/s3conn"
)

// A Browser makes the requests. Its methods that list call each with one page at a time, which is
// the caller's to keep. Only a nil error means that the list is complete.
type Browser struct {
	Conn *s3conn.Conn
	// Lister lists the folders of the stores other than S3.
	Lister *lister.Lister
	// RequestPayer agrees to pay for the requests to a requester-pays bucket.
	RequestPayer bool
	// Warn, if set, is told of what a server is known to leave out.
	Warn func(string)
}

func (b Browser) payer() types.RequestPayer {
	if b.RequestPayer {
		return types.RequestPayerRequester
	}
	return ""
}

// A page is a reply. If there is more, next asks for it.
type page[Item any, Token comparable] struct {
	items []Item
	more  bool
	next  Token
}

// follow fetches the page of the zero Token, and all that come after it.
func follow[Item any, Token comparable](ctx context.Context, conn *s3conn.Conn, bucket string, each func([]Item) error,
	fetch func(context.Context, Token, func(*s3.Options)) (page[Item, Token], error),
) error {
	defer conn.Hold()()
	var token Token
	used := map[Token]bool{}
	for {
		used[token] = true
		p, err := s3conn.Do(ctx, conn, s3conn.Call{Bucket: bucket}, func(ctx context.Context, option func(*s3.Options)) (page[Item, Token], error) {
			p, err := fetch(ctx, token, option)
			if err == nil && p.more && used[p.next] {
				err = badReply("it says that there is more, and gives no new token for it")
			}
			return p, err
		})
		if err != nil {
			return err
		}
		if err := each(p.items); err != nil || !p.more {
			return err
		}
		token = p.next
	}
}

func badReply(why string) error {
	return s3conn.Again(s3conn.Briefly, fmt.Errorf("%w: %s", lister.ErrBadReply, why))
}

// errNoListing is for a reply that lacks what every listing has. The SDK takes an empty, HTML or
// JSON body for an empty list.
var errNoListing = badReply("it is not the list that was asked for")

// A decoder undoes the URL encoding of names, if the reply says that it has one.
type decoder struct {
	encoding types.EncodingType
	err      error // the first
}

func (d *decoder) name(s *string) string {
	if s == nil {
		return ""
	}
	if d.encoding != types.EncodingTypeUrl {
		return *s
	}
	name, err := url.QueryUnescape(*s)
	if err != nil && d.err == nil {
		d.err = badReply(fmt.Sprintf("the name %q is not URL-encoded", *s))
	}
	return name
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
