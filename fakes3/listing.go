package fakes3

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxPage is the most entries that S3 puts in a page.
const maxPage = 1000

// A query is a listing request as the server has understood it.
type query struct {
	prefix, delimiter          string
	startAfter, token          string
	maxKeys                    int // as asked for
	limit                      int // as granted
	at                         position
	v2, versions, urlEncoded   bool
	echoStart                  bool
	owner, checksums, restores bool
	dialect                    Dialect
}

func invalidArgument(message string) *apiError {
	return &apiError{http.StatusBadRequest, "InvalidArgument", message}
}

func (x *exchange) parseQuery() (*query, *apiError) {
	f, form := x.faults, x.form
	q := &query{
		prefix: x.Prefix, delimiter: x.Delimiter, maxKeys: maxPage, dialect: f.Dialect,
		v2:         form.Get("list-type") == "2" && !f.V1Only && !x.Versions,
		urlEncoded: form.Get("encoding-type") == "url" && !f.IgnoreEncoding,
	}
	if e := form.Get("encoding-type"); e != "" && e != "url" {
		return nil, invalidArgument("Invalid Encoding Method specified in Request")
	}
	if form.Get("max-keys") != "" {
		n, err := strconv.ParseInt(form.Get("max-keys"), 10, 32)
		if err != nil || n < 0 {
			return nil, invalidArgument("max-keys must be an integer between 0 and 2147483647")
		}
		q.maxKeys = int(n)
	}
	q.limit = min(q.maxKeys, x.server.opts.PageSize)
	q.owner = !q.v2 || form.Get("fetch-owner") == "true"
	q.restores = x.r.Header.Get("X-Amz-Optional-Object-Attributes") == "RestoreStatus" && !f.IgnoreRestoreStatus
	if isDirectoryBucket(x.Bucket) {
		q.dialect = Directory
	}
	q.checksums = !f.NoChecksums && (q.dialect == "" || q.dialect == Directory)

	if q.versions = x.Versions; q.versions {
		return q, x.parseVersionMarkers(q)
	}
	if !q.v2 {
		q.at = position{marker: form.Get("marker")}
		return q, q.refusal(f)
	}
	if !f.IgnoreStartAfter {
		q.startAfter, q.echoStart = form.Get("start-after"), form.Has("start-after") && !form.Has("continuation-token")
	}
	q.at = position{marker: q.startAfter, invented: q.startAfter != ""}
	if form.Has("continuation-token") {
		ok := false
		if q.token = form.Get("continuation-token"); q.token != "" {
			q.at, ok = parseToken(q.token)
		}
		if !ok {
			return nil, invalidArgument("The continuation token provided is incorrect")
		}
		if q.at.folder && q.delimiter == "" {
			q.at.marker += "\xff" // past all that it holds
		}
	}
	return q, q.refusal(f)
}

func isDirectoryBucket(name string) bool {
	return strings.HasSuffix(name, "--x-s3") || strings.HasSuffix(name, "--xa-s3")
}

// refusal returns the error with which the server answers a well-formed query, if any.
func (q *query) refusal(f *injector) *apiError {
	switch {
	case !utf8.ValidString(q.prefix) || !utf8.ValidString(q.startAfter):
		return errInvalidURI
	case f.RefuseMaxRune && strings.ContainsRune(q.startAfter, utf8.MaxRune):
		return errInternal
	case q.dialect == MinIO && (hasDotSegment(q.prefix) || hasDotSegment(q.startAfter)):
		return &apiError{http.StatusBadRequest, "XMinioInvalidResourceName", `Resource name contains bad components such as ".." or ".".`}
	case q.dialect != Directory:
		return nil
	case q.startAfter != "" || !q.v2:
		return &apiError{http.StatusNotImplemented, "NotImplemented", "This bucket does not support start-after or markers."}
	case q.prefix != "" && !strings.HasSuffix(q.prefix, "/"), q.delimiter != "" && q.delimiter != "/":
		return invalidArgument("This bucket supports only the delimiter / and prefixes that end in it.")
	}
	return nil
}

func hasDotSegment(path string) bool {
	path = "/" + path + "/"
	return strings.Contains(path, "/./") || strings.Contains(path, "/../")
}

// nextPage gives emit the entries of a page. It returns where the server stopped, if that may
// be past the last of them, and whether it says that more follow.
func (b *bucket) nextPage(q *query, pageSize int, emit func(*entry)) (stop string, truncated bool) {
	if q.v2 && q.dialect == "" && b.hasMarkers() {
		return b.pageAmongMarkers(q, pageSize, emit)
	}
	return "", b.page(q, emit)
}

// list answers a listing of objects or versions.
func (x *exchange) list(b *bucket) {
	q, refusal := x.parseQuery()
	if refusal != nil {
		x.fail(refusal)
		return
	}
	f := x.faults
	doc := newDocument(q, f.SpaceAsPercent)
	defer doc.release()
	if q.versions {
		x.listVersions(b, q, doc)
		return
	}

	next, truncated := position{marker: q.at.marker, invented: q.at.invented, pages: q.at.pages + 1}, false
	switch {
	case q.limit == 0:
	case (f.EmptyOutsidePrefix || q.dialect == Garage) && q.at.invented && !strings.HasPrefix(q.at.marker, q.prefix):
	case q.v2 && (q.at.pages < f.EmptyStart && x.dealt("empty-start") || x.deals("empty", f.Empty)):
		truncated = true
	default:
		if x.deals("short", f.Short) {
			q.limit = 1 + x.pick(q.limit)
		}
		var stop string
		stop, truncated = b.nextPage(q, x.server.opts.PageSize, doc.add)
		next.marker, next.invented = cmp.Or(stop, string(doc.last)), false
		next.folder = stop == "" && q.dialect == "" && q.folderOf(next.marker) != ""
	}

	var token string
	if truncated && !f.MissingToken {
		token = next.tokenAfter(q.at, q.token, f)
	}
	x.sendListing(doc.finish(x.Bucket, truncated, token))
}
