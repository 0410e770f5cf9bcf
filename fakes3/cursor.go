package fakes3

import (
	"bytes"
	"sort"
)

// A cursor reads a bucket forwards, in byte order. Its user holds the bucket's lock.
type cursor struct {
	bucket *bucket
	// versions also gives the keys whose latest version is a delete marker.
	versions bool

	base, write, marker int // the next index in each
	entry               entry
	buf, markerBuf      []byte
	view                *view // once it is needed, in a bucket whose objects arrive
}

// skip moves past the keys for which before holds. They must be the first of those that remain.
func (c *cursor) skip(before func(key []byte) bool) {
	in := func(set *computed, from int) int {
		return gallop(from, set.n, func(i int) bool {
			c.buf, _ = set.appendKey(c.buf[:0], i)
			return before(c.buf)
		})
	}
	if c.base = in(&c.bucket.base, c.base); c.versions {
		c.marker = in(&c.bucket.markers, c.marker)
	}
	c.write = gallop(c.write, len(c.bucket.writes), func(i int) bool { return before(c.bucket.writes[i].key) })
}

// seek moves to the first key that is not before key.
func (c *cursor) seek(key string) { c.skip(func(k []byte) bool { return string(k) < key }) }

// leave moves past the keys in a folder, which must be the first of those that remain.
func (c *cursor) leave(folder []byte) {
	c.skip(func(k []byte) bool { return bytes.HasPrefix(k, folder) })
}

// folderEnd returns the length of the common prefix into which a key under prefix is rolled, or 0.
func folderEnd(key []byte, prefix, delimiter string) int {
	if delimiter != "" {
		if i := bytes.Index(key[len(prefix):], []byte(delimiter)); i >= 0 {
			return len(prefix) + i + len(delimiter)
		}
	}
	return 0
}

// gallop returns the first index in [from, n) for which before is false, or n. It looks nearby
// first, since most folders are small.
func gallop(from, n int, before func(int) bool) int {
	step := 1
	for from+step <= n && before(from+step-1) {
		from += step
		step *= 4
	}
	return from + sort.Search(min(step-1, n-from), func(i int) bool { return !before(from + i) })
}

// next returns the latest version of the next key, valid until the cursor moves again, or nil at the end.
func (c *cursor) next() *entry {
	for {
		found, inBase, inMarkers := c.peekFixed()
		if c.write < len(c.bucket.writes) {
			if w := c.bucket.writes[c.write]; !found || bytes.Compare(w.key, c.entry.key) <= 0 {
				if c.write++; found && bytes.Equal(w.key, c.entry.key) {
					c.base, c.marker = c.base+inBase, c.marker+inMarkers
				}
				if w.gone || w.deleted && !c.versions {
					continue
				}
				c.entry = *w.entry()
				return &c.entry
			}
		}
		if !found {
			return nil
		}
		c.base, c.marker = c.base+inBase, c.marker+inMarkers
		return &c.entry
	}
}

// peekFixed makes the entry the next that was not written, and returns 1 for each set that has its key.
func (c *cursor) peekFixed() (found bool, inBase, inMarkers int) {
	if a := c.bucket.arrivals; a != nil {
		if c.view == nil {
			c.view = a.now()
		}
		c.base = c.view.next(c.base)
	}
	if base := &c.bucket.base; c.base < base.n {
		c.entry, inBase = entry{content: c.bucket.content}, 1
		c.buf, c.entry.modified = base.appendKey(c.buf[:0], c.base)
		if base.details != nil {
			c.entry.details = base.details(c.base)
		}
		if base.versions != nil {
			c.entry.number = uint64(base.versions(c.base))
		}
		c.entry.key, c.entry.null = c.buf, c.entry.number == 0
	}
	if markers := &c.bucket.markers; c.versions && c.marker < markers.n {
		var modified int64
		c.markerBuf, modified = markers.appendKey(c.markerBuf[:0], c.marker)
		if order := bytes.Compare(c.markerBuf, c.buf); inBase == 0 || order < 0 {
			c.entry, inBase, inMarkers = entry{key: c.markerBuf, modified: modified, number: 1, marker: true}, 0, 1
		} else if order == 0 {
			inMarkers = 1
		}
	}
	return inBase+inMarkers > 0, inBase, inMarkers
}

// list gives yield the entries that AWS lists after a marker, whatever the listing's dialect, until
// it returns false. An entry is valid only during the call. The caller holds the bucket's lock.
func (b *bucket) list(l listingID, after string, yield func(*entry) bool) {
	c := cursor{bucket: b, versions: l.versions}
	c.skip(func(k []byte) bool { return string(k) < l.prefix || string(k) <= after })
	head := []byte(l.prefix)
	var folder entry
	for e := c.next(); e != nil && bytes.HasPrefix(e.key, head); e = c.next() {
		if end := folderEnd(e.key, l.prefix, l.delimiter); end > 0 {
			folder = entry{key: append(folder.key[:0], e.key[:end]...), folder: true}
			if c.leave(folder.key); string(folder.key) <= after {
				continue // the marker is this folder, or lies inside it
			}
			e = &folder
		}
		if !yield(e) {
			return
		}
	}
}
