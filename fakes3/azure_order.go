package fakes3

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"
)

// A byteRange is the bytes from lo up to, but not, hi.
type byteRange struct{ lo, hi byte }

// An azureOrder is the bytes of UTF-8 in the order that Azure gives them.
type azureOrder []byteRange

var (
	// In UTF-16 the characters above U+FFFF come before U+E000 to U+FFFF.
	astral, highPlane = byteRange{0xf0, 0xff}, byteRange{0xee, 0xf0}
	// With a hierarchical namespace, a directory's content follows its name at once.
	slash, belowSlash = byteRange{'/', '0'}, byteRange{0, '/'}

	flatOrder = azureOrder{{0, 0xee}, astral, highPlane}
	treeOrder = azureOrder{slash, belowSlash, {'0', 0xee}, astral, highPlane}
)

func (o azureOrder) rangeOf(c byte) int {
	for i, r := range o {
		if r.lo <= c && c < r.hi {
			return i
		}
	}
	return len(o)
}

func (o azureOrder) compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Or(o.rangeOf(a[i])-o.rangeOf(b[i]), cmp.Compare(a[i], b[i]))
		}
	}
	return len(a) - len(b)
}

// An azureWalk reads a bucket in Azure's order by seeking, so it holds no keys.
type azureWalk struct {
	prefix, delimiter string
	tree              bool
	yield             func(*entry) bool
	folder            entry // the last that was given
}

func (w *azureWalk) order() azureOrder {
	if w.tree {
		return treeOrder
	}
	return flatOrder
}

// from gives the entries at and after start. The caller holds the bucket's lock.
func (w *azureWalk) from(b *bucket, start string) {
	order, c := w.order(), cursor{bucket: b}
	if !strings.HasPrefix(start, w.prefix) {
		if order.compare(start, w.prefix) > 0 {
			return
		}
		start = w.prefix
	}
	c.seek(w.prefix)
	if !w.span(c, start, start+"\x00", len(start)) {
		return
	}
	for i := len(start); i >= len(w.prefix); i-- {
		later := order
		if i < len(start) {
			at := order.rangeOf(start[i])
			later = append(azureOrder{{start[i] + 1, order[at].hi}}, order[at+1:]...)
		}
		for _, r := range later {
			if !w.branch(c, start[:i], r) {
				return
			}
		}
	}
}

// branch gives the keys that go on from stem with one of those bytes.
func (w *azureWalk) branch(c cursor, stem string, r byteRange) bool {
	return w.span(c, stem+string([]byte{r.lo}), stem+string([]byte{r.hi}), len(stem)+1)
}

// span gives the keys from lo up to hi, whose first depth bytes are in the same order both ways.
func (w *azureWalk) span(c cursor, lo, hi string, depth int) bool {
	c.buf = nil
	c.seek(lo)
	for {
		base, write := c.base, c.write
		e := c.next()
		if e == nil || string(e.key) >= hi {
			return true
		}
		if !utf8.Valid(e.key) {
			continue // no blob has such a name
		}
		if len(w.folder.key) > 0 && bytes.HasPrefix(e.key, w.folder.key) {
			c.leave(w.folder.key)
			continue
		}
		end := folderEnd(e.key, w.prefix, w.delimiter)
		name := e.key[:cmp.Or(end, len(e.key))]
		if i, first, second := w.overtaken(name, depth); i >= 0 {
			stem := string(name[:i])
			c.base, c.write = base, write
			if !w.branch(c, stem, first) || !w.branch(c, stem, second) {
				return false
			}
			c.seek(stem + string([]byte{first.hi}))
			continue
		}
		if end > 0 {
			w.folder = entry{key: append(w.folder.key[:0], name...), folder: true}
			e = &w.folder
		}
		if !w.yield(e) {
			return false
		}
	}
}

// overtaken finds the first byte of name, from depth on, before which Azure puts some higher ones.
func (w *azureWalk) overtaken(name []byte, depth int) (at int, first, second byteRange) {
	for i := depth; i < len(name); i++ {
		if c := name[i]; c&0xfe == highPlane.lo {
			return i, astral, highPlane
		} else if w.tree && c < '/' {
			return i, slash, belowSlash
		}
	}
	return -1, first, second
}

// holds reports whether a key starts with prefix.
func (b *bucket) holds(prefix string) bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	c := cursor{bucket: b}
	c.seek(prefix)
	e := c.next()
	return e != nil && bytes.HasPrefix(e.key, []byte(prefix))
}
