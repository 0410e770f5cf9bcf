package fakes3

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// gcsFields are those of an object, in the service's order. The last two are never sent, but may be asked for.
var gcsFields = []string{
	"kind", "id", "mediaLink", "name", "bucket", "generation", "metageneration", "contentType", "storageClass", "size", "md5Hash", "crc32c",
	"etag", "timeCreated", "updated", "metadata", "kmsKeyName", "contentEncoding",
}

// A gcsDocument is the JSON of one page or one object, appended by hand.
type gcsDocument struct {
	bucket string
	parts  []string // of a page, as fields= chose them
	fields []string // of an object

	items, folders, whole []byte
	last                  []byte
	lastIsFolder          bool
	clock                 document // for its facts and its way with times
}

var gcsDocuments = sync.Pool{New: func() any { return new(gcsDocument) }}

// newGCSDocument takes a selection such as "kind,items(name,size)" for a page, or "name,size" for an object.
func newGCSDocument(bucket, selection string, page bool) (*gcsDocument, *apiError) {
	all := []string{"kind", "nextPageToken", "prefixes", "items"}
	parts, fields := all, gcsFields
	if before, rest, nested := strings.Cut(selection, "items("); page && nested {
		inner, after, _ := strings.Cut(rest, ")")
		parts, fields = strings.Split(before+"items"+after, ","), strings.Split(inner, ",")
	} else if selection != "" && page {
		parts = strings.Split(selection, ",")
	} else if selection != "" {
		fields = strings.Split(selection, ",")
	}
	if slices.ContainsFunc(parts, notIn(all)) || slices.ContainsFunc(fields, notIn(gcsFields)) {
		return nil, gcsInvalid("Invalid field selection " + selection)
	}
	d := gcsDocuments.Get().(*gcsDocument)
	d.bucket, d.parts, d.fields = bucket, parts, slices.DeleteFunc(slices.Clone(gcsFields), notIn(fields))
	d.items, d.folders, d.last, d.lastIsFolder = d.items[:0], d.folders[:0], d.last[:0], false
	return d, nil
}

func notIn(list []string) func(string) bool {
	return func(name string) bool { return !slices.Contains(list, name) }
}

func (d *gcsDocument) release() { gcsDocuments.Put(d) }

func (d *gcsDocument) add(e *entry) {
	if d.last, d.lastIsFolder = append(d.last[:0], e.key...), e.folder; e.folder {
		d.folders = append(appendJSON(append(d.folders, '"'), e.key), `",`...)
	} else {
		d.items = append(d.appendObject(d.items, e), ',')
	}
}

// generation differs between any two writes to a bucket.
func (e *entry) generation() int64 { return derivedEpoch*1e6 + int64(e.number) }

// appendObject gives no md5Hash to an object whose ETag is no MD5, as if it were a composite one.
func (d *gcsDocument) appendObject(b []byte, e *entry) []byte {
	f := &d.clock.facts
	e.describe(f)
	b = append(b, '{')
	for _, name := range d.fields {
		start := len(b)
		b = append(append(append(b, '"'), name...), `":"`...)
		var raw [16]byte
		switch name {
		case "kind":
			b = append(b, "storage#object"...)
		case "id":
			b = strconv.AppendInt(append(appendJSON(append(append(b, d.bucket...), '/'), e.key), '/'), e.generation(), 10)
		case "mediaLink":
			b = append(b, "/download/storage/v1/b/"+d.bucket+"/o/"+url.PathEscape(string(e.key))+"?alt=media"...)
		case "name":
			b = appendJSON(b, e.key)
		case "bucket":
			b = append(b, d.bucket...)
		case "generation":
			b = strconv.AppendInt(b, e.generation(), 10)
		case "metageneration":
			b = append(b, '1')
		case "contentType":
			b = append(b, "application/octet-stream"...)
		case "storageClass":
			b = appendJSON(b, f.class)
		case "size":
			b = strconv.AppendInt(b, f.size, 10)
		case "md5Hash":
			with := f.appendMD5(b)
			if len(with) == len(b) {
				b = b[:start]
				continue
			}
			b = with
		case "crc32c":
			b = base64.StdEncoding.AppendEncode(b, binary.BigEndian.AppendUint32(raw[:0], e.crc32c(f)))
		case "etag":
			b = base64.StdEncoding.AppendEncode(b, append(binary.AppendUvarint(append(raw[:0], 8), uint64(e.generation())), 16, 1))
		case "timeCreated", "updated":
			b = d.clock.appendTime(b)
		case "metadata":
			b = appendGCSMetadata(b[:start], e.written)
			continue
		default:
			b = b[:start]
			continue
		}
		b = append(b, `",`...)
	}
	return closeJSON(b, '}')
}

// metadataHeader begins the names under which an object keeps its user's metadata, whichever API wrote it.
const metadataHeader = "X-Amz-Meta-"

func appendGCSMetadata(b []byte, w *written) []byte {
	if w == nil {
		return b
	}
	var pairs []byte
	for _, header := range slices.Sorted(maps.Keys(w.headers)) {
		if name, ok := strings.CutPrefix(header, metadataHeader); ok {
			pairs = append(appendJSON(append(pairs, '"'), []byte(strings.ToLower(name))), `":"`...)
			pairs = append(appendJSON(pairs, []byte(w.headers[header])), `",`...)
		}
	}
	if pairs == nil {
		return b
	}
	return append(closeJSON(append(append(b, `"metadata":{`...), pairs...), '}'), ',')
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// crc32c is made up for an object with no content, as its MD5 is.
func (e *entry) crc32c(f *facts) uint32 {
	if e.written == nil && e.content == nil {
		return uint32(xxhash.Sum64(f.etag))
	}
	return crc32.Checksum(e.object().Body, castagnoli)
}

// closeJSON ends a list or an object, in place of its last comma.
func closeJSON(b []byte, end byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, end)
}

// finish returns the page, valid until release. As on the service, what is empty is left out.
func (d *gcsDocument) finish(token string) []byte {
	b := d.whole[:0]
	b = append(b, '{')
	if slices.Contains(d.parts, "kind") {
		b = append(b, `"kind":"storage#objects",`...)
	}
	if token != "" && slices.Contains(d.parts, "nextPageToken") {
		b = append(append(append(b, `"nextPageToken":"`...), token...), `",`...)
	}
	if len(d.folders) > 0 && slices.Contains(d.parts, "prefixes") {
		b = append(closeJSON(append(append(b, `"prefixes":[`...), d.folders...), ']'), ',')
	}
	if len(d.items) > 0 && slices.Contains(d.parts, "items") {
		b = closeJSON(append(append(b, `"items":[`...), d.items...), ']')
	}
	d.whole = closeJSON(b, '}')
	return d.whole
}

// appendJSON appends the inside of a string.
func appendJSON(b, text []byte) []byte {
	if plain(text) {
		return append(b, text...)
	}
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ' || c == '<' || c == '>':
			b = hex.AppendEncode(append(b, `\u00`...), []byte{c})
		default:
			b = append(b, c)
		}
	}
	return b
}
