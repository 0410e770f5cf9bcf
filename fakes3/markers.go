package fakes3

import (
	"cmp"
	"strings"

	"github.com/johannesboyne/gofakes3"
)

// SetDeleteMarkers gives a bucket, which it creates if there is none, a delete marker as the only
// version of each of keys that it does not hold, in place of those set before. It enables versioning.
//
// ListObjectsV2 does not show them, but each takes the place of an entry in its page, so that a
// long run of them gives empty, truncated pages, each with a new token. Those in a common prefix
// that is listed cost nothing, and so do all of them in a [Dialect] other than AWS's.
func (s *Server) SetDeleteMarkers(bucket string, keys Keys) {
	b := s.ensure(bucket)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.markers = compute(keys)
	b.versioning = cmp.Or(b.versioning, gofakes3.VersioningEnabled)
	b.reordered.clear()
}

// pageAmongMarkers is page for a server that gives up after looking at reach entries and delete
// markers. It also returns the last that it looked at.
func (q *query) pageAmongMarkers(reach int, emit func(*entry)) (last string, truncated bool) {
	b := q.bucket
	b.mu.RLock()
	defer b.mu.RUnlock()

	at, sent := 0, 0 // the next marker, and the entries so far
	var buf []byte
	ahead := func(before func(key string) bool) int {
		return gallop(at, b.markers.n, func(i int) bool {
			buf, _ = b.markers.appendKey(buf[:0], i)
			return before(string(buf))
		})
	}
	// pass goes over the markers up to number end, and reports whether it got there.
	pass := func(end int) bool {
		n := min(end-at, reach)
		if sent == q.limit {
			n = 0
		}
		if at, reach = at+n, reach-n; n > 0 {
			last = b.markers.Key(at - 1)
		}
		return at == end
	}

	last = q.at.marker
	listed := q.folderOf(last) // by the page before, if this one goes on from a common prefix
	at = ahead(func(key string) bool {
		return key < q.prefix || key <= last || listed == last && listed != "" && strings.HasPrefix(key, listed)
	})
	b.list(q.listing(), q.at.marker, func(e *entry) bool {
		name := string(e.key)
		if truncated = !pass(ahead(func(key string) bool { return key < name })) || reach == 0 || sent == q.limit; truncated {
			return false
		}
		emit(e)
		last, sent, reach = name, sent+1, reach-1
		at = ahead(func(key string) bool { return key == name || e.folder && strings.HasPrefix(key, name) })
		return true
	})
	truncated = truncated || !pass(ahead(func(key string) bool { return strings.HasPrefix(key, q.prefix) }))
	return last, truncated
}

func (b *bucket) hasMarkers() bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.markers.n > 0
}

// folderOf returns the common prefix into which the query rolls key, or "".
func (q *query) folderOf(key string) string {
	rest, ok := strings.CutPrefix(key, q.prefix)
	if i := strings.Index(rest, q.delimiter); ok && q.delimiter != "" && i >= 0 {
		return key[:len(q.prefix)+i+len(q.delimiter)]
	}
	return ""
}
