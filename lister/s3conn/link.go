package s3conn

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
)

// A link is what outlives a run: the connections, and what is known of the server.
type link struct {
	client *s3.Client
	// pool stands in for the SDK's own HTTP client, which keeps only ten connections to a host.
	pool    *http.Client
	holders atomic.Int64
	// fresh makes a connection for one request: a retry that is to go to another address.
	fresh *http.Client
	// plain is the pool for other stores. It has no HTTP/2, which would put every request on one connection.
	plain    *http.Client
	spreader spreader

	regions  sync.Map // bucket name to the region that it turned out to be in
	moves    sync.Map // bucket name to its move
	searches sync.Map // bucket name to its search
	sessions sync.Map // bucket name to its session

	answered      atomic.Bool // some request has succeeded
	renewedInVain atomic.Bool
	warned        atomic.Bool
}

func newLink(client *s3.Client) *link {
	l := &link{client: client}
	var given s3.HTTPClient = awshttp.NewBuildableClient()
	if client != nil {
		given = client.Options().HTTPClient
	}
	if stock, ok := given.(*awshttp.BuildableClient); ok {
		t := stock.GetTransport()
		t.MaxIdleConns, t.MaxIdleConnsPerHost, t.MaxConnsPerHost = mostSockets(), math.MaxInt, 0
		t.DisableCompression = true
		if t.OnProxyConnectResponse == nil {
			t.OnProxyConnectResponse = checkProxy
		}
		if t.TLSClientConfig != nil && t.TLSClientConfig.ClientSessionCache == nil {
			t.TLSClientConfig.ClientSessionCache = tls.NewLRUClientSessionCache(0)
		}
		if t.DialContext != nil {
			l.spreader.next, l.spreader.rings, t.DialContext = t.DialContext, map[string]*ring{}, l.spreader.dial
		}
		plain := t.Clone()
		plain.ForceAttemptHTTP2, plain.TLSNextProto, plain.Protocols = false, nil, new(http.Protocols)
		if plain.Protocols.SetHTTP1(true); plain.TLSClientConfig != nil {
			plain.TLSClientConfig.NextProtos = nil
		}
		l.plain = &http.Client{Transport: plain, Timeout: stock.GetTimeout(), CheckRedirect: noRedirect}
		once := t.Clone()
		once.DisableKeepAlives = true
		l.pool = &http.Client{Transport: t, Timeout: stock.GetTimeout(), CheckRedirect: noRedirect}
		l.fresh = &http.Client{Transport: once, Timeout: stock.GetTimeout(), CheckRedirect: noRedirect}
	}
	return l
}

// other returns the HTTP client for a request that is not the SDK's.
func (l *link) other(fresh bool) Doer {
	switch {
	case l.pool == nil:
		return l.client.Options().HTTPClient
	case fresh:
		return l.fresh
	}
	return l.plain
}

// noRedirect leaves a redirect to be read as an error, which names the region to sign for.
func noRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// A proxyError is a proxy's answer to CONNECT, of which net/http would keep only a word or two.
type proxyError struct {
	proxy, server string
	status        int
}

func (p *proxyError) Error() string {
	return fmt.Sprintf("the proxy %s refuses to connect to %s: HTTP %d %s", p.proxy, p.server, p.status, http.StatusText(p.status))
}

func checkProxy(_ context.Context, proxy *url.URL, req *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	return &proxyError{proxy.Host, req.Host, resp.StatusCode}
}

func (l *link) renewCredentials() {
	l.sessions.Clear()
	if cache, ok := l.client.Options().Credentials.(*aws.CredentialsCache); ok {
		cache.Invalidate()
	}
}

// adapt sets the options of one call.
func (l *link) adapt(o *s3.Options, bucket string) {
	o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
	// Many servers lack the SDK's newer checksums.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	if l.pool != nil {
		o.HTTPClient = l.pool
	}
	if region, ok := l.regions.Load(bucket); ok {
		o.Region, _ = region.(string)
	} else if IsDirectoryBucket(bucket) && o.BaseEndpoint == nil {
		o.Region = loadOrStore(&l.regions, bucket, cmp.Or(regionOfZone(bucket), o.Region))
	}
	if m, ok := l.moves.Load(bucket); ok {
		o.APIOptions = append(o.APIOptions, m.(move).install)
	}
	if strings.HasPrefix(bucket, "arn:") {
		o.UsePathStyle, o.UseARNRegion = false, true
	}
	o.APIOptions = append(o.APIOptions, unsignEncoding)
}

// unsignEncoding moves the Accept-Encoding header to after signing. Google Cloud Storage changes
// it on the way, and then rejects the signature.
func unsignEncoding(stack *middleware.Stack) error {
	if step, err := stack.Finalize.Remove("DisableAcceptEncodingGzip"); err == nil {
		return stack.Finalize.Add(step, middleware.After)
	}
	return nil
}
