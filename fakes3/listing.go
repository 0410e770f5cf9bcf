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
	bucket                     *bucket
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

var errBadToken = invalidArgument("The continuation token provided is incorrect")

func (x s3API) parseQuery(b *bucket) (*query, *apiError) {
	f, form := x.faults, x.form
	q := &query{
		bucket: b, prefix: x.Prefix, delimiter: x.Delimiter, maxKeys: maxPage, dialect: f.Dialect,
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
		var ok bool
		q.token = x.Token
		if q.at, ok = parseToken(q.token); !ok {
			return nil, errBadToken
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
func (q *query) nextPage(pageSize int, emit func(*entry)) (stop string, truncated bool) {
	if q.v2 && q.dialect == "" && q.bucket.hasMarkers() {
		return q.pageAmongMarkers(pageSize, emit)
	}
	return "", q.page(emit)
}

func (x s3API) entries(b *bucket) (n int) {
	q, refusal := x.parseQuery(b)
	if refusal != nil {
		return 0
	}
	if _, truncated := q.nextPage(x.server.opts.PageSize, func(*entry) { n++ }); truncated && n < q.limit {
		return x.server.opts.PageSize // the rest were delete markers
	}
	return n
}

// list answers a listing of objects or versions.
func (x s3API) list(b *bucket) *apiError {
	q, refusal := x.parseQuery(b)
	if refusal != nil {
		return refusal
	}
	f := x.faults
	doc := newDocument(q, f.SpaceAsPercent)
	defer doc.release()
	if q.versions {
		x.listVersions(q, doc)
		return nil
	}

	next, truncated := position{marker: q.at.marker, invented: q.at.invented, pages: q.at.pages + 1}, false
	switch {
	case q.limit == 0:
	case (f.EmptyOutsidePrefix || q.dialect == Garage) && q.at.invented && !strings.HasPrefix(q.at.marker, q.prefix):
	case q.v2 && x.dealsEmpty(q.at):
		truncated = true
	default:
		var stop string
		q.limit = x.shorten(q.limit)
		stop, truncated = q.nextPage(x.server.opts.PageSize, doc.add)
		next.marker, next.invented = cmp.Or(stop, string(doc.last)), false
		next.folder = stop == "" && q.dialect == "" && q.folderOf(next.marker) != ""
	}

	var token string
	if truncated && !f.MissingToken {
		token = next.tokenAfter(q.at, q.token, f)
	}
	x.sendListing(objectsForm, doc.finish(x.Bucket, truncated, token))
	return nil
}
