package s3conn

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/sync/semaphore"
)

// A region becomes part of a host name, so nothing else is taken for one.
var (
	regionName     = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)
	regionExpected = regexp.MustCompile(`(?:expecting|expected:?) '[0-9/]*([a-z][a-z0-9-]{0,39})[/']`)
	regionOfHost   = regexp.MustCompile(`(?:^|\.)s3[.-](?:dualstack\.)?([a-z]{2,4}(?:-[a-z]+)+-[0-9]+)\.amazonaws\.com(?:\.cn)?$`)
)

// regionOf returns the bucket's region if an error reply names it.
func regionOf(h http.Header, message string) string {
	if region := h.Get("X-Amz-Bucket-Region"); regionName.MatchString(region) {
		return region
	}
	if m := regionExpected.FindStringSubmatch(message); m != nil {
		return m[1]
	}
	if to, err := url.Parse(h.Get("Location")); err == nil {
		if m := regionOfHost.FindStringSubmatch(to.Hostname()); m != nil {
			return m[1]
		}
	}
	return ""
}

// A search is the one HeadBucket that asks for a bucket's region.
type search struct {
	turn *semaphore.Weighted
	done bool
}

// findRegion reports whether the bucket turns out to be in another region than the wrong one.
func (c *Conn) findRegion(ctx context.Context, bucket, wrong string) bool {
	s := loadOrStore(&c.link.searches, bucket, &search{turn: semaphore.NewWeighted(1)})
	if s.turn.Acquire(ctx, 1) != nil {
		return false
	}
	defer s.turn.Release(1)
	if !s.done {
		region, err := Do(ctx, c, Call{Bucket: bucket}, func(ctx context.Context, option func(*s3.Options)) (string, error) {
			out, err := c.Client().HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}, option)
			if err == nil {
				return aws.ToString(out.BucketRegion), nil
			}
			if resp := replyIn(err); resp != nil {
				if region := regionOf(resp.Response.Header, ""); region != "" { // a denial names it too
					return region, nil
				}
			}
			return "", err
		})
		if s.done = ctx.Err() == nil && !errors.Is(err, RequestLimit); regionName.MatchString(region) {
			c.link.regions.Store(bucket, region)
		}
	}
	region, known := c.link.regions.Load(bucket)
	return known && region != wrong
}

// A move is where a redirect has sent the requests for a bucket.
type move struct {
	scheme, host string
	dropped      string // from the start of the path: the bucket, if the new host names it
}

// moveOf reads a redirect of a request. It follows none that would hand the signature and the
// session's token to another service, or send them in the clear.
func moveOf(from, to *url.URL, bucket string) (_ move, ok bool) {
	m := move{scheme: to.Scheme, host: to.Host}
	if strings.HasPrefix(to.Host, bucket+".") && !strings.HasPrefix(from.Host, bucket+".") {
		m.dropped = "/" + bucket
	}
	return m, (to.Scheme == from.Scheme || to.Scheme == "https") && (to.Scheme != from.Scheme || to.Host != from.Host) &&
		serviceOf(from.Hostname()) == serviceOf(to.Hostname()) &&
		strings.TrimSuffix(from.Path, "/") == strings.TrimSuffix(m.dropped+to.Path, "/")
}

var awsS3 = regexp.MustCompile(`(?:^|\.)s3(?:-external-1|[.-](?:dualstack\.)?[a-z]{2,4}(?:-[a-z]+)+-[0-9]+)?\.(amazonaws\.com(?:\.cn)?)$`)

// serviceOf returns the domain that a host's owner has registered.
func serviceOf(host string) string {
	if m := awsS3.FindStringSubmatch(host); m != nil {
		return "s3." + m[1] // much else under amazonaws.com belongs to its customers
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return domain
	}
	return host
}

// install sends a request to the new place, before it is signed.
func (m move) install(stack *middleware.Stack) error {
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("FollowRedirect",
		func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
			if req, ok := in.Request.(*smithyhttp.Request); ok {
				u := req.URL
				if !strings.HasPrefix("/"+u.Host, m.dropped+".") {
					u.Path, u.RawPath = strings.TrimPrefix(u.Path, m.dropped), strings.TrimPrefix(u.RawPath, m.dropped)
				}
				u.Scheme, u.Host = m.scheme, m.host
			}
			return next.HandleFinalize(ctx, in)
		}), "Signing", middleware.Before)
}
