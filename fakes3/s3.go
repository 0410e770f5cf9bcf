package fakes3

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// An s3API is an exchange in the API of S3. It lists by itself, and leaves the rest to gofakes3.
type s3API struct{ *exchange }

const xmlHeader = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

func (e *apiError) document() []byte {
	return fmt.Appendf(nil, xmlHeader+"<Error><Code>%s</Code><Message>%s</Message></Error>", e.code, appendEscaped(nil, []byte(e.message)))
}

// listingParameters are the query parameters of a listing. A GET of a bucket with any other
// asks for something else, such as its location.
var listingParameters = map[string]bool{
	"list-type": true, "prefix": true, "delimiter": true, "start-after": true, "continuation-token": true,
	"marker": true, "max-keys": true, "encoding-type": true, "fetch-owner": true, "x-id": true,
}

func (x s3API) describe() {
	x.Bucket, x.Key, _ = strings.Cut(strings.TrimPrefix(x.r.URL.Path, "/"), "/")
	switch method := x.Method; {
	case x.Bucket == "":
	case method == http.MethodPut || method == http.MethodPost || method == http.MethodDelete:
		x.Kind = Write
	case x.Key != "" && method == http.MethodHead:
		x.Kind = Head
	case x.Key != "" && method == http.MethodGet:
		if !x.form.Has("uploadId") {
			x.Kind = Get
		}
	case method == http.MethodGet && x.form.Has("versions"):
		x.Versions = true
		x.describeListing("key-marker", "version-id-marker", "max-keys")
	case method == http.MethodGet:
		for name := range x.form {
			if !listingParameters[name] && !strings.HasPrefix(name, "X-Amz-") {
				return
			}
		}
		x.describeListing("start-after", "continuation-token", "max-keys")
		x.StartAfter = cmp.Or(x.StartAfter, x.form.Get("marker"))
	}
}

func (x s3API) serve(b *bucket) *apiError {
	switch {
	case x.malformed:
		return errInvalidURI
	case x.Kind == Write && x.r.Header.Get("If-Match") != "" && x.r.Header.Get("If-None-Match") != "":
		return &apiError{http.StatusNotImplemented, "NotImplemented", "A write takes If-Match or If-None-Match, and not both."}
	case b == nil && (x.Kind == List || x.Kind == Head):
		return errNoSuchBucket
	case x.Kind == List && (x.Versions || !x.server.opts.StockListing):
		return x.list(b)
	case x.Method == http.MethodGet && x.Bucket == "":
		return x.listBuckets()
	case x.Method == http.MethodGet && x.Key == "" && x.form.Has("uploads"):
		return x.listUploads()
	case x.form.Has("session"):
		x.createSession()
	case (x.Kind == Head || x.Kind == Get) && b != nil && x.faults.hidesMissing(x.Key) && !b.has(x.Key):
		return errDenied
	default:
		x.delegate(b)
	}
	return nil
}

func (x s3API) fail(e *apiError) {
	if e.status == http.StatusBadRequest {
		x.closeConnection()
	}
	x.send(e.status, "application/xml", e.document())
}
