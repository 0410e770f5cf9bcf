package fakes3

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const xmlHeader = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

type apiError struct {
	status        int
	code, message string
}

var (
	errInvalidURI     = &apiError{http.StatusBadRequest, "InvalidURI", "Couldn't parse the specified URI."}
	errBothConditions = &apiError{http.StatusNotImplemented, "NotImplemented", "A write takes If-Match or If-None-Match, and not both."}
)

var (
	errSlowDown     = &apiError{http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate."}
	errInternal     = &apiError{http.StatusInternalServerError, "InternalError", "We encountered an internal error. Please try again."}
	errDenied       = &apiError{http.StatusForbidden, "AccessDenied", "Access Denied"}
	errNoSuchBucket = &apiError{http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist"}
)

func (e *apiError) document() []byte {
	return fmt.Appendf(nil, xmlHeader+"<Error><Code>%s</Code><Message>%s</Message></Error>", e.code, appendEscaped(nil, []byte(e.message)))
}

// An exchange is one request on its way through the server.
type exchange struct {
	Reply
	server *Server
	faults *injector
	w      http.ResponseWriter
	r      *http.Request
	form   url.Values
	gcs    bool // it is for the JSON API of Google Cloud Storage

	connection *connection
	azure      bool // it is for Azure's Blob API

	try      uint64 // how often the same request came before
	dice     uint64
	breakOff func() // if set, ends the reply part of the way through
}

// ServeHTTP answers a path-style S3 request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	form, malformed := url.ParseQuery(r.URL.RawQuery)
	x := &exchange{server: s, faults: s.faults.Load(), r: r, form: form}
	x.describe()
	defer x.conclude()
	if x.w = (meter{w, &x.Reply}); s.link != nil {
		x.w = &pacedWriter{ResponseWriter: x.w, x: x}
	}
	if s.opts.ServerHeader != "" {
		w.Header().Set("Server", s.opts.ServerHeader)
	}
	looks := x.Kind == List || x.Kind == Head
	strikable := looks || x.Kind != Other && !x.faults.OnlyListings
	if strikable && x.faults.countsTries || s.opts.hasTail() {
		x.castDice()
	}
	throttled := strikable && x.throttled()
	if !x.arrive(strikable) {
		x.reset()
	}
	if refusal := x.admit(); refusal != nil {
		x.fail(refusal)
		return
	}
	if strikable && x.strike(throttled) {
		return
	}

	b := s.bucket(x.Bucket)
	switch {
	case x.gcs:
		x.serveGCS(b)
	case malformed != nil:
		x.fail(errInvalidURI)
	case x.azure:
		x.serveAzure(b)
	case x.Kind == Write && r.Header.Get("If-Match") != "" && r.Header.Get("If-None-Match") != "":
		x.fail(errBothConditions)
	case b == nil && looks:
		x.fail(errNoSuchBucket)
	case x.Kind == List && (x.Versions || !s.opts.StockListing):
		x.list(b)
	case r.Method == http.MethodGet && x.Bucket == "":
		x.listBuckets()
	case r.Method == http.MethodGet && x.Key == "" && x.form.Has("uploads"):
		x.listUploads()
	case x.form.Has("session"):
		x.createSession()
	case (x.Kind == Head || x.Kind == Get) && b != nil && x.faults.hidesMissing(x.Key) && !b.has(x.Key):
		x.fail(errDenied)
	default:
		x.delegate(b)
		if x.Kind == Get && b != nil && x.Status < http.StatusMultipleChoices && w.Header().Get("Content-Length") == strconv.FormatInt(x.Bytes, 10) {
			b.fetched(x.Key, &s.waits)
		}
	}
}

// arrive records the request and waits out its latency. It reports false if the client left.
// A request stops counting as in flight before its reply is written, or else a client that
// keeps to its limit could be seen to pass it.
func (x *exchange) arrive(strikable bool) bool {
	x.server.record.begin(x.Request)
	defer x.server.record.end()
	if x.server.opts.OnRequest != nil {
		x.server.opts.OnRequest(x.Request)
	}
	if !x.sleep(x.useConnection()) || !x.server.workers.take(x.r.Context().Done(), x.server.closed) {
		return false
	}
	defer x.server.workers.release()
	return x.sleep(x.latency(strikable))
}

func (x *exchange) conclude() {
	x.Took = time.Since(x.Time)
	x.server.record.replied(&x.Reply)
	if x.server.opts.OnReply != nil {
		x.server.opts.OnReply(x.Reply)
	}
}

// listingParameters are the query parameters of a listing. A GET of a bucket with any other
// asks for something else, such as its location.
var listingParameters = map[string]bool{
	"list-type": true, "prefix": true, "delimiter": true, "start-after": true, "continuation-token": true,
	"marker": true, "max-keys": true, "encoding-type": true, "fetch-owner": true, "x-id": true,
}

func (x *exchange) describe() {
	x.Time, x.Kind, x.Method = time.Now(), Other, x.r.Method
	if x.describeGCS() {
		return
	}
	x.Bucket, x.Key, _ = strings.Cut(strings.TrimPrefix(x.r.URL.Path, "/"), "/")
	switch method := x.r.Method; {
	case x.Bucket == "", x.Bucket == AzureAccount && x.describeAzure():
	case method == http.MethodPut || method == http.MethodPost || method == http.MethodDelete:
		x.Kind = Write
	case x.Key != "" && method == http.MethodHead:
		x.Kind = Head
	case x.Key != "" && method == http.MethodGet:
		if !x.form.Has("uploadId") {
			x.Kind = Get
		}
	case method == http.MethodGet && x.form.Has("versions"):
		x.Kind, x.Versions, x.Prefix, x.Delimiter = List, true, x.form.Get("prefix"), x.form.Get("delimiter")
		x.StartAfter, x.Token = x.form.Get("key-marker"), x.form.Get("version-id-marker")
		x.MaxKeys, _ = strconv.Atoi(x.form.Get("max-keys"))
	case method == http.MethodGet:
		for name := range x.form {
			if !listingParameters[name] && !strings.HasPrefix(name, "X-Amz-") {
				return
			}
		}
		x.Kind, x.Prefix, x.Delimiter = List, x.form.Get("prefix"), x.form.Get("delimiter")
		x.StartAfter, x.Token = cmp.Or(x.form.Get("start-after"), x.form.Get("marker")), x.form.Get("continuation-token")
		x.MaxKeys, _ = strconv.Atoi(x.form.Get("max-keys"))
	}
}

// sleep reports false if the client left or the server closed first.
func (x *exchange) sleep(d time.Duration) bool {
	if d <= 0 {
		return true
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-x.r.Context().Done():
	case <-x.server.closed:
	}
	return false
}

func (x *exchange) fail(e *apiError) {
	if x.gcs {
		x.failGCS(e)
		return
	}
	if e.status == http.StatusBadRequest {
		x.closeConnection()
	}
	if x.azure {
		x.failAzure(e)
		return
	}
	x.send(e.status, "application/xml", e.document())
}

func (x *exchange) send(status int, contentType string, body []byte) {
	x.w.Header().Set("Content-Type", contentType)
	if x.faults.Chunked && x.Kind == List {
		x.w.Header().Set("Transfer-Encoding", "chunked")
	} else {
		x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	x.w.WriteHeader(status)
	if x.r.Method != http.MethodHead {
		_, _ = x.w.Write(body) // it fails only if the client has left
	}
}
