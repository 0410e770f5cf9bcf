package fakes3

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// A gcsAPI is an exchange in the JSON API of Google Cloud Storage, over the same buckets: listings,
// an object's metadata and content, uploads and deletes. Listings follow public recordings of the
// service, and the rest its documentation. A client finds it through STORAGE_EMULATOR_HOST.
type gcsAPI struct{ *exchange }

const gcsJSON = "application/json; charset=UTF-8"

// describe reports whether the request is to this API.
func (x gcsAPI) describe() bool {
	path, upload := strings.CutPrefix(x.r.URL.Path, "/upload")
	path, ok := strings.CutPrefix(strings.TrimPrefix(path, "/download"), "/storage/v1/b/")
	if !ok || strings.HasPrefix(x.r.Header.Get("Authorization"), "AWS") {
		return false
	}
	x.Bucket, path, _ = strings.Cut(path, "/")
	key, named := strings.CutPrefix(path, "o/")
	switch get := x.Method == http.MethodGet; {
	case upload && path == "o" && !get:
		x.Kind, x.Key = Write, x.form.Get("name")
	case named && x.Method == http.MethodDelete:
		x.Kind, x.Key = Write, key
	case named && get && x.form.Get("alt") == "media":
		x.Kind, x.Key = Get, key
	case named && get:
		x.Kind, x.Key = Head, key
	case path == "o" && get:
		x.describeListing("startOffset", "pageToken", "maxResults")
	}
	return true
}

func gcsInvalid(message string) *apiError {
	return &apiError{http.StatusBadRequest, "invalid", message}
}

var (
	errGCSNoBucket  = &apiError{http.StatusNotFound, "notFound", "The specified bucket does not exist."}
	errGCSCondition = &apiError{http.StatusPreconditionFailed, "conditionNotMet", "At least one of the pre-conditions you specified did not hold."}
)

func (x gcsAPI) admit() *apiError {
	f := x.faults
	token, signed := strings.CutPrefix(x.r.Header.Get("Authorization"), "Bearer ")
	switch {
	case signed && f.ExpireAfter > 0 && f.use(token) > f.ExpireAfter:
		return &apiError{http.StatusUnauthorized, "authError", "Invalid Credentials"}
	case f.RequesterPays && x.form.Get("userProject") == "" && !x.form.Has("upload_id"):
		return &apiError{http.StatusBadRequest, "required", "Bucket is a requester pays bucket but no user project provided."}
	}
	return x.checkRights()
}

func (x gcsAPI) fail(e *apiError) {
	switch e {
	case errSlowDown:
		e = &apiError{http.StatusTooManyRequests, "rateLimitExceeded", "The rate of requests to the bucket is too high."}
	case errInternal:
		e = &apiError{e.status, "backendError", e.message}
	case errDenied:
		right := "storage.objects.get"
		if x.Kind == List {
			right = "storage.objects.list"
		}
		e = &apiError{e.status, "forbidden", "The caller does not have " + right + " access to the Google Cloud Storage bucket."}
	}
	message := appendJSON(nil, []byte(e.message))
	x.send(e.status, gcsJSON, fmt.Appendf(nil, `{"error":{"code":%d,"message":"%s","errors":[{"message":"%[2]s","domain":"global","reason":"%s"}]}}`, e.status, message, e.code))
}

func (x gcsAPI) serve(b *bucket) *apiError {
	switch {
	case b == nil:
		return errGCSNoBucket
	case x.Kind == List:
		return x.list(b)
	case x.Kind == Head || x.Kind == Get:
		return x.read(b)
	case x.Kind == Write && x.Method == http.MethodDelete && !x.form.Has("upload_id"):
		return x.delete(b)
	case x.Kind == Write:
		return x.upload(b)
	}
	return &apiError{http.StatusNotImplemented, "notImplemented", "The fake lists, reads, uploads and deletes objects, and no more."}
}

// A gcsQuery is a listing request as the server has understood it.
type gcsQuery struct {
	prefix, delimiter, start, end string
	limit                         int
	at                            position
}

func (x gcsAPI) parseQuery() (q gcsQuery, refusal *apiError) {
	text := func(name string) string { return strings.ToValidUTF8(x.form.Get(name), "\uFFFD") }
	q = gcsQuery{prefix: text("prefix"), delimiter: text("delimiter"), start: text("startOffset"), end: text("endOffset")}
	n, err := strconv.ParseUint(cmp.Or(x.form.Get("maxResults"), "1000"), 10, 32)
	if err != nil {
		return q, &apiError{http.StatusBadRequest, "invalidParameter", "Invalid unsigned integer value for maxResults."}
	}
	q.limit = int(min(n, uint64(x.server.opts.PageSize)))
	for _, name := range []string{"versions", "matchGlob", "softDeleted", "includeTrailingDelimiter"} {
		if value := x.form.Get(name); value != "" && value != "false" {
			return q, &apiError{http.StatusNotImplemented, "notImplemented", "The fake does not take " + name + "."}
		}
	}
	if x.Token != "" {
		var ok bool
		if q.at, ok = parseToken(x.Token); !ok {
			return q, gcsInvalid("The page token is invalid.")
		}
	}
	return q, nil
}

// page gives emit the entries of a page, and reports whether more follow. The offsets choose
// objects, and those are then rolled up. So the folder that holds the start is listed, unlike on
// S3, if it has an object from there on.
func (q *gcsQuery) page(b *bucket, emit func(*entry)) (more bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	after := q.at.marker
	if q.at.folder {
		after += "\xff"
	}
	c := cursor{bucket: b}
	c.skip(func(k []byte) bool { return string(k) < q.prefix || string(k) < q.start || string(k) <= after })
	head := []byte(q.prefix)
	var folder entry
	for sent := 0; ; sent++ {
		e := c.next()
		if e == nil || !bytes.HasPrefix(e.key, head) || q.end != "" && string(e.key) >= q.end {
			return false
		}
		if sent == q.limit {
			return true
		}
		if end := folderEnd(e.key, q.prefix, q.delimiter); end > 0 {
			folder = entry{key: append(folder.key[:0], e.key[:end]...), folder: true}
			c.leave(folder.key)
			e = &folder
		}
		emit(e)
	}
}

func (x gcsAPI) entries(b *bucket) (n int) {
	if q, refusal := x.parseQuery(); refusal == nil {
		q.page(b, func(*entry) { n++ })
	}
	return n
}

func (x gcsAPI) list(b *bucket) *apiError {
	q, refusal := x.parseQuery()
	if refusal != nil {
		return refusal
	}
	doc, refusal := newGCSDocument(x.Bucket, x.form.Get("fields"), true)
	if refusal != nil {
		return refusal
	}
	defer doc.release()
	next, more := position{marker: q.at.marker, folder: q.at.folder, pages: q.at.pages + 1}, false
	switch {
	case q.limit == 0:
	case x.dealsEmpty(q.at):
		more = true
	default:
		q.limit = x.shorten(q.limit)
		more = q.page(b, doc.add)
		next.marker, next.folder = string(doc.last), doc.lastIsFolder
	}
	var token string
	if more {
		token = next.tokenAfter(q.at, x.Token, x.faults)
	}
	x.sendListing(gcsForm, doc.finish(token))
	return nil
}
