package azure

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store/window"
)

// A request is one try. Microsoft's client builds and signs it, and never sees the reply, which it
// would hold whole and read slowly.
type request struct {
	http      driver.Doer
	bucket    string
	role      string // that allows it
	startFrom string
	build     func(context.Context, *container.Client) error

	reply *http.Response
	err   error
}

const (
	reader      = "Storage Blob Data Reader"
	contributor = "Storage Blob Data Contributor"
)

type requestKey struct{}

var errRelayed = errors.New("the reply is read elsewhere")

// relay is the client's transport: it sends through the try's Doer, and keeps the reply.
type relay struct{}

func (relay) Do(req *http.Request) (*http.Response, error) {
	if r, ok := req.Context().Value(requestKey{}).(*request); ok {
		r.reply, r.err = r.http.Do(req) // send closes it, or its caller
	}
	return nil, errRelayed
}

// addStart adds startFrom before the request is signed. azblob 1.7.0 has the option, and does not send it.
type addStart struct{}

func (addStart) Do(req *policy.Request) (*http.Response, error) {
	if r, ok := req.Raw().Context().Value(requestKey{}).(*request); ok && r.startFrom != "" {
		req.Raw().URL.RawQuery += "&startFrom=" + strings.ReplaceAll(url.QueryEscape(r.startFrom), "+", "%20")
	}
	return req.Next()
}

// send returns a reply of success, whose body the caller closes.
func (d *Driver) send(ctx context.Context, r *request) (*http.Response, error) {
	c, err := d.container(r.bucket)
	if err != nil {
		return nil, err
	}
	switch err := r.build(context.WithValue(ctx, requestKey{}, r), c); {
	case r.err != nil:
		return nil, r.err
	case r.reply == nil && ctx.Err() != nil:
		return nil, fmt.Errorf("looking for Azure credentials: %w", ctx.Err())
	case r.reply == nil:
		return nil, driver.Fail(driver.Credentials, driver.Never, "run az login, set AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_KEY, or for public data give --no-sign-request: %s", d.redact(fmt.Sprint(err)))
	case r.reply.StatusCode >= http.StatusMultipleChoices:
		defer r.reply.Body.Close()
		return nil, d.failure(r)
	}
	return r.reply, nil
}

// headers is send for a reply whose body says nothing.
func (d *Driver) headers(ctx context.Context, r *request) (http.Header, error) {
	reply, err := d.send(ctx, r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, io.LimitReader(reply.Body, window.Size))
	return reply.Header, err
}

// A refusal is a reply of failure.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.status, cmp.Or(r.code, http.StatusText(r.status)), r.message), ": ")
}

func (d *Driver) failure(r *request) error {
	var body struct{ Code, Message string }
	text, _ := io.ReadAll(io.LimitReader(r.reply.Body, window.Size)) // the status and the header say enough
	_ = xml.Unmarshal(text, &body)
	message, _, _ := strings.Cut(body.Message, "\n") // the other lines are an id and the time
	e := &refusal{r.reply.StatusCode, d.redact(cmp.Or(r.reply.Header.Get("X-Ms-Error-Code"), body.Code)), fmt.Sprintf("%.300s", d.redact(message))}
	switch e.code {
	case "ContainerNotFound":
		return driver.Fail(driver.NoSuchBucket, driver.Never, "%w", e)
	case "BlobNotFound":
		return driver.Fail(driver.NoSuchKey, driver.Never, "%w", e)
	case "BlobAlreadyExists", "InvalidBlockList": // another's write discards the blocks that we have staged
		return driver.Fail(driver.Changed, driver.Never, "%w", e)
	case "AuthenticationFailed", "InvalidAuthenticationInfo":
		return driver.Fail(driver.Credentials, driver.Briefly, "the key, SAS or token is wrong or has expired: %w", e)
	case "AuthorizationFailure", "AuthorizationSourceIPMismatch":
		return driver.Fail(driver.Denied, driver.Never, "it needs an address that the account's firewall allows, and the role %s: %w", r.role, e)
	}
	switch {
	case d.opts.Anonymous && (e.status == http.StatusUnauthorized || e.code == "ResourceNotFound" || e.code == "PublicAccessNotPermitted"):
		return driver.Fail(driver.Denied, driver.Never, "the container is not public, so it needs credentials with the role %s: %w", r.role, e)
	case e.status == http.StatusForbidden:
		rights := map[string]string{reader: "read and list", contributor: "read and write"}[r.role]
		return driver.Fail(driver.Denied, driver.Never, "it needs the role %s, or a SAS that may %s: %w", r.role, rights, e)
	}
	return driver.FailStatus(e.status, "%w", e)
}

// refusedAs returns the reply that err stands for, or the zero refusal.
func refusedAs(err error) refusal {
	if e, ok := errors.AsType[*refusal](err); ok {
		return *e
	}
	return refusal{}
}
