package fakes3

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// delegate lets gofakes3 answer.
func (x s3API) delegate(b *bucket) {
	w, r := &stockWriter{ResponseWriter: x.w, x: x}, x.r
	if x.Kind == Get || x.Kind == Head {
		// gofakes3 knows only some conditions, so the stockWriter judges them all.
		r = r.Clone(r.Context())
		r.Header.Del("If-None-Match")
		r.Header.Del("If-Modified-Since")
		x.mendRange(b, r.Header)
	}
	x.server.stock.ServeHTTP(w, r)
	w.WriteHeader(http.StatusOK)
}

var rangeForm = regexp.MustCompile(`^bytes=(?:[0-9]+-[0-9]*|-([0-9]+))$`)

// mendRange drops a range that gofakes3 would refuse and S3 would not: one that is not of the
// form that S3 knows, or that a condition comes before. It shortens one that asks for more of an
// object's end than there is.
func (x s3API) mendRange(b *bucket, h http.Header) {
	m := rangeForm.FindStringSubmatch(h.Get("Range"))
	if m == nil || b == nil {
		h.Del("Range")
		return
	}
	e, ok := b.getVersion(x.Key, x.form.Get("versionId"))
	if !ok {
		return
	}
	o := e.object()
	last, _ := strconv.ParseInt(m[1], 10, 64) // zero if the range has a start
	switch {
	case condition(x.r.Header, o.ETag, o.Modified.Truncate(time.Second)) != 0, last > 0 && o.Size == 0:
		h.Del("Range")
	case last > o.Size:
		h.Set("Range", "bytes=0-")
	}
}

// condition returns the status with which a read's conditions answer for an object, or 0 if they
// hold. The order is MinIO's.
func condition(request http.Header, etag string, modified time.Time) int {
	matches := func(tag string) bool { return tag == "*" || strings.Trim(tag, `"`) == etag }
	since, sinceErr := http.ParseTime(request.Get("If-Modified-Since"))
	until, untilErr := http.ParseTime(request.Get("If-Unmodified-Since"))
	switch match := request.Get("If-Match"); {
	case matches(request.Get("If-None-Match")), sinceErr == nil && !modified.After(since):
		return http.StatusNotModified
	case match != "" && !matches(match), match == "" && untilErr == nil && modified.After(until):
		return http.StatusPreconditionFailed
	}
	return 0
}

// etagHeader carries an ETag past gofakes3, which can send only hexadecimal ones.
const etagHeader = "X-Fakes3-Etag"

// A stockWriter mends the headers of gofakes3's replies. It judges a read's conditions by them,
// so that a write cannot come between the check and the content.
type stockWriter struct {
	http.ResponseWriter
	x                s3API
	started, refused bool
}

func (w *stockWriter) WriteHeader(status int) {
	if w.started {
		return
	}
	w.started = true
	h := w.Header()
	if h.Del("Server"); w.x.server.opts.ServerHeader != "" {
		h.Set("Server", w.x.server.opts.ServerHeader)
	}
	refusal := 0
	if etag := h.Get(etagHeader); etag != "" {
		h.Set("ETag", `"`+etag+`"`)
		h.Del(etagHeader)
		modified, _ := http.ParseTime(h.Get("Last-Modified")) // the backend has set it
		refusal = condition(w.x.r.Header, etag, modified)
	}
	if w.refused = refusal != 0; !w.refused {
		w.ResponseWriter.WriteHeader(status)
		return
	}
	h.Del("Content-Length")
	h.Del("Content-Range")
	if refusal == http.StatusNotModified {
		w.ResponseWriter.WriteHeader(refusal)
		return
	}
	h.Del("Content-Encoding")
	w.x.fail(&apiError{refusal, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold"})
}

var errRefused = errors.New("a condition of the read does not hold")

func (w *stockWriter) Write(p []byte) (int, error) {
	if w.WriteHeader(http.StatusOK); w.refused {
		return 0, errRefused
	}
	return w.ResponseWriter.Write(p)
}
