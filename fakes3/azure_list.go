package fakes3

import (
	"bytes"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const maxBlobPage = 5000

// A blobPage is the XML of one page of List Blobs, appended by hand.
type blobPage struct {
	xml, time []byte
	facts     facts
	tree      bool
}

var blobPages = sync.Pool{New: func() any { return new(blobPage) }}

// A blobQuery is a listing request as the server has understood it. A marker names the entry that comes next.
type blobQuery struct {
	prefix, delimiter string
	limit             int
	at                position
	tree              bool
}

func (x azureAPI) parseQuery() (q blobQuery, refusal *apiError) {
	q = blobQuery{prefix: x.Prefix, delimiter: x.Delimiter, limit: maxBlobPage, tree: x.server.opts.Hierarchical}
	if x.form.Has("maxresults") {
		if x.MaxKeys <= 0 {
			return q, &apiError{http.StatusBadRequest, "OutOfRangeQueryParameterValue", "One of the query parameters specified in the request URI is outside the permissible range."}
		}
		q.limit = min(q.limit, x.MaxKeys)
	}
	if size := x.server.opts.PageSize; size < maxPage {
		q.limit = min(q.limit, size)
	}
	ok := true
	if x.Token != "" {
		q.at, ok = parseToken(x.Token)
	} else if !x.faults.IgnoreStartAfter {
		q.at.marker = x.StartAfter
	}
	if !ok || !utf8.ValidString(x.StartAfter) || strings.ContainsFunc(x.StartAfter, func(r rune) bool { return r < ' ' }) {
		return q, errBadParameter
	}
	return q, nil
}

// entries stops at a full page of S3's, since no page takes longer than that.
func (x azureAPI) entries(b *bucket) (n int) {
	if q, refusal := x.parseQuery(); refusal == nil {
		q.limit = min(q.limit, maxPage)
		q.page(b, func(*entry) { n++ })
	}
	return n
}

// listBlobs answers List Blobs.
func (x azureAPI) listBlobs(b *bucket) *apiError {
	q, refusal := x.parseQuery()
	if refusal != nil {
		return refusal
	}
	if q.tree && !b.holds(x.Prefix) {
		for i := range len(x.Prefix) {
			if x.Prefix[i] == '/' && b.has(x.Prefix[:i]) {
				// Azure documents an error here, but not which.
				return &apiError{http.StatusConflict, "PathConflict", "An element of the path is a file."}
			}
		}
	}

	p, _ := blobPages.Get().(*blobPage)
	defer blobPages.Put(p)
	p.tree = q.tree
	p.xml = append(p.xml[:0], azureHeader+`<EnumerationResults ServiceEndpoint="http://127.0.0.1/`+AzureAccount+`/" ContainerName="`...)
	p.xml = append(appendEscaped(p.xml, []byte(x.Bucket)), `">`...)
	for _, echo := range [][2]string{{"Prefix", x.Prefix}, {"Marker", x.Token}, {"MaxResults", x.form.Get("maxresults")}, {"Delimiter", x.Delimiter}} {
		if echo[1] != "" {
			p.appendName(echo[0], []byte(echo[1]))
		}
	}
	p.xml = append(p.xml, "<Blobs>"...)

	next, truncated := position{marker: q.at.marker, pages: q.at.pages + 1}, true
	if !x.dealsEmpty(q.at) {
		q.limit = x.shorten(q.limit)
		next.marker, truncated = q.page(b, p.add)
	}
	switch p.xml = append(p.xml, "</Blobs>"...); {
	case !truncated:
		p.xml = append(p.xml, "<NextMarker />"...)
	case !x.faults.MissingToken:
		p.appendName("NextMarker", []byte(next.tokenAfter(q.at, x.Token, x.faults)))
	}
	p.xml = append(p.xml, "</EnumerationResults>"...)
	x.sendListing(blobsForm, p.xml)
	return nil
}

// page gives emit up to q.limit entries, and returns the one after them.
func (q *blobQuery) page(b *bucket, emit func(*entry)) (next string, truncated bool) {
	start, limit := q.at.marker, q.limit
	add := func(e *entry) bool {
		if truncated = limit == 0; truncated {
			next = string(e.key)
			return false
		}
		limit--
		emit(e)
		return true
	}
	w := azureWalk{prefix: q.prefix, delimiter: q.delimiter, tree: q.tree, yield: add}
	if q.tree {
		var last []byte
		w.yield = func(e *entry) bool {
			// Each directory on the way to a key is a blob, and a key that ends in a slash is no more than that.
			for i := len(q.prefix); i < len(e.key) && !e.folder; i++ {
				if dir := e.key[:i+1]; e.key[i] == '/' && !bytes.HasPrefix(last, dir) && treeOrder.compare(string(dir), start) >= 0 && !add(&entry{key: dir}) {
					return false
				}
			}
			last = append(last[:0], e.key...)
			return !e.folder && bytes.HasSuffix(e.key, []byte("/")) || add(e)
		}
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	w.from(b, start)
	return next, truncated
}

func (p *blobPage) add(e *entry) {
	if e.folder {
		p.xml = append(p.xml, "<BlobPrefix>"...)
		if p.appendName("Name", e.key); p.tree {
			p.appendProperties(&entry{key: e.key}, true)
		}
		p.xml = append(p.xml, "</BlobPrefix>"...)
		return
	}
	name, directory := e.key, false
	if p.tree {
		name, directory = bytes.CutSuffix(name, []byte("/"))
	}
	p.xml = append(p.xml, "<Blob>"...)
	p.appendName("Name", name)
	p.appendProperties(e, directory)
	p.xml = append(p.xml, "<OrMetadata /></Blob>"...)
}

// appendName percent-encodes the whole of a name that XML cannot hold.
func (p *blobPage) appendName(tag string, name []byte) {
	b := append(append(p.xml, '<'), tag...)
	switch {
	case plain(name):
		b = append(append(b, '>'), name...)
	case bytes.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0xfffe || r == 0xffff }) || !utf8.Valid(name):
		b = append(append(b, ` Encoded="true">`...), strings.ReplaceAll(url.QueryEscape(string(name)), "+", "%20")...)
	default:
		b = appendEscaped(append(b, '>'), name)
	}
	p.xml = append(append(append(b, "</"...), tag...), '>')
}

func (p *blobPage) appendProperties(e *entry, directory bool) {
	f := &p.facts
	e.describe(f)
	p.time = time.UnixMilli(f.modified).UTC().AppendFormat(p.time[:0], http.TimeFormat)
	b := append(append(p.xml, "<Properties><Creation-Time>"...), p.time...)
	b = append(append(b, "</Creation-Time><Last-Modified>"...), p.time...)
	b = append(appendBlobTag(append(b, "</Last-Modified><Etag>"...), e, f), "</Etag>"...)
	if directory {
		b, f.size, f.etag = append(b, "<ResourceType>directory</ResourceType>"...), 0, f.etag[:0]
	} else if p.tree {
		b = append(b, "<ResourceType>file</ResourceType>"...)
	}
	b = strconv.AppendInt(append(b, "<Content-Length>"...), f.size, 10)
	b = append(b, "</Content-Length><Content-Type>application/octet-stream</Content-Type><Content-Encoding /><Content-Language /><Content-CRC64 />"...)
	if with := f.appendMD5(append(b, "<Content-MD5>"...)); len(with) > len(b)+len("<Content-MD5>") {
		with = append(with, "</Content-MD5>"...)
		b = with
	} else {
		b = append(b, "<Content-MD5 />"...)
	}
	b = append(append(b, "<Cache-Control /><Content-Disposition /><BlobType>BlockBlob</BlobType><AccessTier>"...), tier(f.class)...)
	b = append(b, "</AccessTier><AccessTierInferred>true</AccessTierInferred><LeaseStatus>unlocked</LeaseStatus>"+
		"<LeaseState>available</LeaseState><ServerEncrypted>true</ServerEncrypted></Properties>"...)
	p.xml = b
}
