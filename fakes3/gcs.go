package fakes3

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// The server also speaks the JSON API of Google Cloud Storage, over the same buckets: listings,
// an object's metadata and content, uploads and deletes. Listings follow public recordings of the
// service, and the rest its documentation. A client finds it through STORAGE_EMULATOR_HOST.

const gcsJSON = "application/json; charset=UTF-8"

// describeGCS is describe for a request to the JSON API, and reports whether this is one.
func (x *exchange) describeGCS() bool {
	path, upload := strings.CutPrefix(x.r.URL.Path, "/upload")
	path, x.gcs = strings.CutPrefix(strings.TrimPrefix(path, "/download"), "/storage/v1/b/")
	if x.gcs = x.gcs && !strings.HasPrefix(x.r.Header.Get("Authorization"), "AWS"); !x.gcs {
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
		x.Kind, x.Prefix, x.Delimiter = List, x.form.Get("prefix"), x.form.Get("delimiter")
		x.StartAfter, x.Token = x.form.Get("startOffset"), x.form.Get("pageToken")
		x.MaxKeys, _ = strconv.Atoi(x.form.Get("maxResults"))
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

// admitGCS is admit for the JSON API.
func (x *exchange) admitGCS() *apiError {
	f := x.faults
	token, signed := strings.CutPrefix(x.r.Header.Get("Authorization"), "Bearer ")
	switch {
	case signed && f.ExpireAfter > 0 && f.use(token) > f.ExpireAfter:
		return &apiError{http.StatusUnauthorized, "authError", "Invalid Credentials"}
	case f.RequesterPays && x.form.Get("userProject") == "" && !x.form.Has("upload_id"):
		return &apiError{http.StatusBadRequest, "required", "Bucket is a requester pays bucket but no user project provided."}
	case x.Kind == List && !f.mayList(x.Prefix), x.Kind == Head && f.DenyHead:
		return errDenied
	}
	return nil
}

// failGCS answers with an error, which it puts in Google's words if it is one of S3's.
func (x *exchange) failGCS(e *apiError) {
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

// serveGCS answers a request that has been admitted, and that no fault has ended.
func (x *exchange) serveGCS(b *bucket) {
	var refusal *apiError
	switch {
	case b == nil:
		refusal = errGCSNoBucket
	case x.Kind == List:
		refusal = x.listGCS(b)
	case x.Kind == Head || x.Kind == Get:
		refusal = x.readGCS(b)
	case x.Kind == Write && x.Method == http.MethodDelete && !x.form.Has("upload_id"):
		refusal = x.deleteGCS(b)
	case x.Kind == Write:
		refusal = x.uploadGCS(b)
	default:
		refusal = &apiError{http.StatusNotImplemented, "notImplemented", "The fake lists, reads, uploads and deletes objects, and no more."}
	}
	if refusal != nil {
		x.failGCS(refusal)
	}
}

// A gcsQuery is a listing request as the server has understood it.
type gcsQuery struct {
	prefix, delimiter, start, end string
	limit                         int
	at                            position
}

func (x *exchange) parseGCSQuery() (q gcsQuery, refusal *apiError) {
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

// gcsPage gives emit the entries of a page, and reports whether more follow. The offsets choose
// objects, and those are then rolled up. So the folder that holds the start is listed, unlike on
// S3, if it has an object from there on.
func (b *bucket) gcsPage(q *gcsQuery, emit func(*entry)) (more bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	after := q.at.marker
	if q.at.folder {
		after += "\xff"
	}
	c := cursor{bucket: b}
	c.skip(func(k []byte) bool { return string(k) < q.prefix || string(k) < q.start || string(k) <= after })
	var folder entry
	for sent := 0; ; sent++ {
		e := c.next()
		if e == nil || !hasPrefix(e.key, q.prefix) || q.end != "" && string(e.key) >= q.end {
			return false
		}
		if sent == q.limit {
			return true
		}
		if q.delimiter != "" {
			if i := strings.Index(string(e.key[len(q.prefix):]), q.delimiter); i >= 0 {
				name := string(e.key[:len(q.prefix)+i+len(q.delimiter)])
				c.skip(func(k []byte) bool { return hasPrefix(k, name) })
				folder = entry{key: append(folder.key[:0], name...), folder: true}
				e = &folder
			}
		}
		emit(e)
	}
}

func hasPrefix(key []byte, prefix string) bool {
	return len(key) >= len(prefix) && string(key[:len(prefix)]) == prefix
}

// gcsEntries returns how many entries the page has.
func (x *exchange) gcsEntries(b *bucket) (n int) {
	if q, refusal := x.parseGCSQuery(); refusal == nil {
		b.gcsPage(&q, func(*entry) { n++ })
	}
	return n
}

func (x *exchange) listGCS(b *bucket) *apiError {
	q, refusal := x.parseGCSQuery()
	if refusal != nil {
		return refusal
	}
	doc, refusal := newGCSDocument(x.Bucket, x.form.Get("fields"), true)
	if refusal != nil {
		return refusal
	}
	defer doc.release()
	f := x.faults
	next, more := position{marker: q.at.marker, folder: q.at.folder, pages: q.at.pages + 1}, false
	switch {
	case q.limit == 0:
	case q.at.pages < f.EmptyStart && x.dealt("empty-start") || x.deals("empty", f.Empty):
		more = true
	default:
		if x.deals("short", f.Short) {
			q.limit = 1 + x.pick(q.limit)
		}
		more = b.gcsPage(&q, doc.add)
		next.marker, next.folder = string(doc.last), doc.lastIsFolder
	}
	var token string
	if more {
		token = next.tokenAfter(q.at, x.Token, f)
	}
	x.sendListing(doc.finish(token))
	return nil
}
