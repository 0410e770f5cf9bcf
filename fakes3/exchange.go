package fakes3

import (
	"net/http"
	"net/url"
	"strconv"
	"time"
)

type apiError struct {
	status        int
	code, message string
}

// The errors that the APIs share, in the words of S3.
var (
	errInvalidURI   = &apiError{http.StatusBadRequest, "InvalidURI", "Couldn't parse the specified URI."}
	errSlowDown     = &apiError{http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate."}
	errInternal     = &apiError{http.StatusInternalServerError, "InternalError", "We encountered an internal error. Please try again."}
	errDenied       = &apiError{http.StatusForbidden, "AccessDenied", "Access Denied"}
	errNoSuchBucket = &apiError{http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist"}
)

// An api is an exchange as one of the clouds has it: an s3API, a gcsAPI or an azureAPI.
type api interface {
	// admit returns why the request is not allowed, or nil.
	admit() *apiError
	// entries returns how many the server has to read for a listing.
	entries(b *bucket) int
	// serve answers a request that no fault has ended, or returns its refusal. The bucket may be nil.
	serve(b *bucket) *apiError
	// fail answers with an error, in the API's own words.
	fail(e *apiError)
}

// An exchange is one request on its way through the server.
type exchange struct {
	Reply
	api        api
	server     *Server
	faults     *injector
	connection *connection
	w          http.ResponseWriter
	r          *http.Request
	form       url.Values
	malformed  bool // a part of the query could not be read

	try      uint64 // how often the same request came before
	dice     uint64
	breakOff func() // if set, ends the reply part of the way through
}

// ServeHTTP answers a path-style S3 request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	form, err := url.ParseQuery(r.URL.RawQuery)
	x := &exchange{server: s, faults: s.faults.Load(), r: r, form: form, malformed: err != nil}
	x.api = x.describe()
	defer x.conclude()
	if x.w = (meter{w, &x.Reply}); s.link != nil {
		x.w = &pacedWriter{ResponseWriter: x.w, x: x}
	}
	if s.opts.ServerHeader != "" {
		w.Header().Set("Server", s.opts.ServerHeader)
	}
	if refusal := x.answer(); refusal != nil {
		x.api.fail(refusal)
	}
}

// answer replies, or returns why it will not.
func (x *exchange) answer() *apiError {
	s := x.server
	strikable := x.Kind == List || x.Kind == Head || x.Kind != Other && !x.faults.OnlyListings
	if strikable && x.faults.countsTries || s.opts.hasTail() {
		x.castDice()
	}
	throttled := strikable && x.throttled()
	if !x.arrive(strikable) {
		x.reset()
	}
	refusal := x.api.admit()
	if refusal == nil && strikable {
		refusal = x.strike(throttled)
	}
	if refusal != nil {
		return refusal
	}

	b := s.bucket(x.Bucket)
	refusal = x.api.serve(b)
	if x.Kind == Get && b != nil && x.Status < http.StatusMultipleChoices && x.w.Header().Get("Content-Length") == strconv.FormatInt(x.Bytes, 10) {
		b.fetched(x.Key, &s.waits)
	}
	return refusal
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

// describe fills in the Request, and returns the API that it is for.
func (x *exchange) describe() api {
	x.Time, x.Kind, x.Method = time.Now(), Other, x.r.Method
	if gcs := (gcsAPI{x}); gcs.describe() {
		return gcs
	}
	if azure := (azureAPI{x}); azure.describe() {
		return azure
	}
	s3API{x}.describe()
	return s3API{x}
}

// describeListing takes the names that an API has for a listing's parameters.
func (x *exchange) describeListing(start, token, maxKeys string) {
	x.Kind, x.Prefix, x.Delimiter = List, x.form.Get("prefix"), x.form.Get("delimiter")
	x.StartAfter, x.Token = x.form.Get(start), x.form.Get(token)
	x.MaxKeys, _ = strconv.Atoi(x.form.Get(maxKeys))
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
