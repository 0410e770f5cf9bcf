package fakes3

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

// minioSuffix follows the key in each of MinIO's own key markers.
const minioSuffix = "[minio_cache:v2,return:]"

// parseVersionMarkers reads where a ListObjectVersions begins.
func (x s3API) parseVersionMarkers(q *query) *apiError {
	if q.dialect == Garage || q.dialect == Unordered || q.dialect == Directory {
		return &apiError{http.StatusNotImplemented, "NotImplemented", "This bucket has no versions."}
	}
	q.urlEncoded = q.urlEncoded && q.dialect != SeaweedFS
	if q.token = x.Token; !x.faults.IgnoreStartAfter || q.token != "" {
		q.startAfter = x.StartAfter
	}
	q.at = position{marker: q.startAfter, invented: q.startAfter != "" && q.token == ""}
	if q.dialect == MinIO {
		key, own := strings.CutSuffix(q.startAfter, minioSuffix)
		q.at = position{marker: key, invented: key != "" && !own}
	}
	_, known := parseID(q.at.marker, q.token)
	switch {
	case q.token != "" && q.at.marker == "":
		return invalidArgument("A version-id marker cannot be specified without a key marker.")
	case q.token != "" && q.token != nullID && !known:
		return invalidArgument("Invalid version id specified")
	}
	return q.refusal(x.faults)
}

// walkVersions gives yield the versions, markers and common prefixes that follow the query's
// markers, until it returns false. The caller holds the lock.
func (q *query) walkVersions(yield func(*entry) bool) {
	if !q.restOfKey(yield) {
		return
	}
	keys, more := 0, true
	all := func(e *entry) bool {
		if keys++; e.folder {
			more = yield(e)
		} else {
			more = e.eachVersion(newest, yield)
		}
		return more
	}
	if q.dialect == MinIO && q.at.invented {
		q.walk(all)
	} else {
		q.bucket.list(q.listing(), q.at.marker, all)
	}
	// MinIO takes the marker's key for the one past a full page, so an empty page may end the listing.
	if q.dialect == MinIO && more && q.token != "" && q.delimiter == "" && keys == q.limit {
		yield(&entry{})
	}
}

// restOfKey gives yield what is left of the key in the key marker, and reports whether it wants more.
func (q *query) restOfKey(yield func(*entry) bool) bool {
	key := q.at.marker
	e, exists := q.bucket.lookup(key, true)
	if !exists || !strings.HasPrefix(key, q.prefix) || q.folderOf(key) != "" {
		return true
	}
	from, ok := parseID(key, q.token)
	if q.token == nullID {
		var v entry
		v, ok = q.bucket.version(key, nullID)
		from = v.number
	}
	switch {
	case q.token == "" && (q.dialect == Ceph || q.dialect == VersityGW):
		return e.eachVersion(newest, yield)
	case ok && q.dialect == VersityGW:
		return e.eachVersion(from, yield)
	case ok && from > 0:
		return e.eachVersion(from-1, yield)
	}
	return true
}

// seaweedVersions reads a page's worth in the order of its folders, and only then sorts them.
// The next page goes on from the last in byte order, and so what sorts sooner and was not yet
// read is lost. It also calls every null version the latest.
func (q *query) seaweedVersions(yield func(*entry) bool) {
	var rows []entry
	read := func(e *entry) bool {
		row := *e
		row.key, row.superseded = slices.Clone(e.key), e.superseded && !e.null
		rows = append(rows, row)
		return len(rows) <= q.limit
	}
	if q.restOfKey(read) {
		for _, e := range q.bucket.reordered.get(q.bucket, q.listing()) {
			if string(e.key) > q.at.marker && (e.folder && !read(&e.entry) || !e.folder && !e.eachVersion(newest, read)) {
				break
			}
		}
	}
	slices.SortStableFunc(rows, func(x, y entry) int { return bytes.Compare(x.key, y.key) })
	for i := range rows {
		if !yield(&rows[i]) {
			return
		}
	}
}

// listVersions answers ListObjectVersions.
func (x s3API) listVersions(q *query, doc *document) {
	f := x.faults
	if q.limit > 0 {
		q.limit = x.shorten(q.limit)
	}
	truncated := q.limit > 0 && q.page(doc.add)
	key, id := string(doc.last), string(doc.lastID)
	switch {
	case !truncated || f.MissingToken:
		key, id = "", ""
	case f.StuckToken && q.token != "":
		key, id = q.startAfter, q.token
	case q.dialect == MinIO:
		key += minioSuffix
	}
	x.sendListing(versionsForm, doc.finishVersions(x.Bucket, truncated, key, id))
}
