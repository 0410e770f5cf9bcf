package fakes3

import (
	"bytes"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A document is the XML of one page, appended by hand: encoding/xml would make the fake slower
// than its clients.
type document struct {
	query          *query
	spaceAsPercent bool

	head, contents, folders []byte
	held                    []byte // the versions, in a dialect that sends them after the markers
	count                   int
	last, lastID            []byte // the last entry's key, and its version
	facts                   facts  // of the last object

	// Neighbouring keys mostly share a folder and a date, so each is rendered once.
	folder, folderText []byte
	day                int64
	dayText            []byte
}

// headRoom is kept free before the contents, for the head that is written after them.
const headRoom = 2048

var documents = sync.Pool{New: func() any { return &document{contents: make([]byte, headRoom)} }}

func newDocument(q *query, spaceAsPercent bool) *document {
	d := documents.Get().(*document)
	*d = document{
		query: q, spaceAsPercent: spaceAsPercent, head: d.head[:0], contents: d.contents[:headRoom], folders: d.folders[:0],
		last: d.last[:0], folder: d.folder[:0], folderText: d.folderText[:0], dayText: d.dayText[:0],
		held: d.held[:0], lastID: d.lastID[:0], facts: d.facts,
	}
	return d
}

func (d *document) release() { documents.Put(d) }

func (d *document) add(e *entry) {
	d.count++
	d.last, d.lastID = append(d.last[:0], e.key...), d.lastID[:0]
	if e.folder {
		d.folders = append(d.appendKey(append(d.folders, "<CommonPrefixes><Prefix>"...), e.key), "</Prefix></CommonPrefixes>"...)
		return
	}
	e.describe(&d.facts)
	if !d.query.versions {
		b := append(d.appendKey(append(d.contents, "<Contents><Key>"...), e.key), "</Key><LastModified>"...)
		d.contents = append(d.appendRestore(d.appendFacts(d.appendTime(b)), e), "</Contents>"...)
		return
	}
	into, name := &d.contents, "Version"
	if d.lastID = e.appendID(d.lastID); e.marker {
		name = "DeleteMarker"
	} else if d.query.dialect == VersityGW {
		into = &d.held
	}
	b := d.appendKey(append(append(append(*into, '<'), name...), "><Key>"...), e.key)
	b = append(append(append(b, "</Key><VersionId>"...), d.lastID...), "</VersionId><IsLatest>"...)
	b = d.appendTime(append(strconv.AppendBool(b, !e.superseded), "</IsLatest><LastModified>"...))
	if e.marker {
		b = append(b, "</LastModified>"+owner...)
	} else {
		b = d.appendRestore(d.appendFacts(b), e)
	}
	*into = append(append(append(b, "</"...), name...), '>')
}

const owner = "<Owner><ID>fakes3</ID></Owner>"

// appendFacts appends what follows an object's time, in AWS's order.
func (d *document) appendFacts(b []byte) []byte {
	b = append(d.appendFact(append(b, "</LastModified><ETag>&quot;"...), d.facts.etag), "&quot;</ETag>"...)
	if d.query.checksums {
		b = append(b, "<ChecksumAlgorithm>CRC64NVME</ChecksumAlgorithm><ChecksumType>FULL_OBJECT</ChecksumType>"...)
	}
	b = append(strconv.AppendInt(append(b, "<Size>"...), d.facts.size, 10), "</Size>"...)
	if d.query.owner {
		b = append(b, owner...)
	}
	return append(d.appendFact(append(b, "<StorageClass>"...), d.facts.class), "</StorageClass>"...)
}

func (d *document) appendRestore(b []byte, e *entry) []byte {
	w := e.written
	if !d.query.restores || w == nil || !w.Restoring && w.RestoredUntil.IsZero() {
		return b
	}
	b = append(strconv.AppendBool(append(b, "<RestoreStatus><IsRestoreInProgress>"...), w.Restoring), "</IsRestoreInProgress>"...)
	if !w.Restoring {
		b = append(w.RestoredUntil.UTC().AppendFormat(append(b, "<RestoreExpiryDate>"...), "2006-01-02T15:04:05.000Z"), "</RestoreExpiryDate>"...)
	}
	return append(b, "</RestoreStatus>"...)
}

func (d *document) appendFact(b, text []byte) []byte {
	if d.facts.derived || plain(text) {
		return append(b, text...)
	}
	return appendEscaped(b, text)
}

func (d *document) appendTime(b []byte) []byte {
	const secondsPerDay = 24 * 3600
	if d.facts.modified < 0 {
		return time.UnixMilli(d.facts.modified).UTC().AppendFormat(b, "2006-01-02T15:04:05.000Z")
	}
	unix, milli := d.facts.modified/1000, int(d.facts.modified%1000)
	day, second := unix/secondsPerDay, int(unix%secondsPerDay)
	if i := day - derivedEpoch/secondsPerDay; 0 <= i && i < derivedDays {
		b = append(appendTwoDigits(append(b, derivedMonth...), int(i)+1), 'T')
	} else {
		if day != d.day || len(d.dayText) == 0 {
			d.day, d.dayText = day, time.Unix(unix, 0).UTC().AppendFormat(d.dayText[:0], "2006-01-02T")
		}
		b = append(b, d.dayText...)
	}
	b = append(appendTwoDigits(b, second/3600), ':')
	b = appendTwoDigits(append(appendTwoDigits(b, second/60%60), ':'), second%60)
	return append(appendTwoDigits(append(b, '.', byte('0'+milli/100)), milli%100), 'Z')
}

func (d *document) appendKey(b, key []byte) []byte {
	if !bytes.HasPrefix(key, d.folder) || bytes.IndexByte(key[len(d.folder):], '/') >= 0 {
		d.folder = append(d.folder[:0], key[:bytes.LastIndexByte(key, '/')+1]...)
		d.folderText = d.appendText(d.folderText[:0], d.folder)
	}
	return d.appendText(append(b, d.folderText...), key[len(d.folder):])
}

// needsEncoding is 1 for the bytes that S3 encodes under encoding-type=url.
var needsEncoding = func() (table [256]byte) {
	for c := range table {
		table[c] = 1
	}
	for _, c := range "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_.*/" {
		table[c] = 0
	}
	return table
}()

func plain(text []byte) bool {
	var found byte
	for ; len(text) >= 4; text = text[4:] {
		found |= needsEncoding[text[0]] | needsEncoding[text[1]] | needsEncoding[text[2]] | needsEncoding[text[3]]
	}
	for _, c := range text {
		found |= needsEncoding[c]
	}
	return found == 0
}

func (d *document) appendText(b, text []byte) []byte {
	if plain(text) {
		return append(b, text...)
	}
	if !d.query.urlEncoded {
		return appendEscaped(b, text)
	}
	const digits = "0123456789ABCDEF"
	for _, c := range text {
		switch {
		case needsEncoding[c] == 0:
			b = append(b, c)
		case c == ' ' && !d.spaceAsPercent:
			b = append(b, '+')
		default:
			b = append(b, '%', digits[c>>4], digits[c&15])
		}
	}
	return b
}

var entities = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\'': "&apos;"}

// appendEscaped writes a control character as S3 does: as a reference that XML 1.0 forbids.
// Tabs and line ends go as they are, although a strict reader then takes CR for LF.
func appendEscaped(b, text []byte) []byte {
	for _, c := range text {
		switch {
		case entities[c] != "":
			b = append(b, entities[c]...)
		case c < ' ' && c != '\t' && c != '\n' && c != '\r':
			b = append(strconv.AppendInt(append(b, "&#x"...), int64(c), 16), ';')
		default:
			b = append(b, c)
		}
	}
	return b
}

func (d *document) field(name, text string) {
	d.head = append(append(append(d.head, '<'), name...), '>')
	d.head = append(append(append(append(d.head, text...), "</"...), name...), '>')
}

func (d *document) keyField(name, key string) { d.field(name, string(d.appendText(nil, []byte(key)))) }

// finish returns the whole reply, valid until release.
func (d *document) finish(bucket string, truncated bool, token string) []byte {
	q := d.query
	d.open("ListBucketResult", bucket)
	if q.v2 {
		if q.echoStart {
			d.keyField("StartAfter", q.startAfter)
		}
		if q.token != "" {
			d.field("ContinuationToken", q.token)
		}
		if token != "" {
			d.field("NextContinuationToken", token)
		}
		d.field("KeyCount", strconv.Itoa(d.count))
	} else {
		d.keyField("Marker", q.at.marker)
		if truncated && q.delimiter != "" {
			d.keyField("NextMarker", string(d.last))
		}
	}
	return d.close("ListBucketResult", truncated)
}

// finishVersions is finish for ListObjectVersions.
func (d *document) finishVersions(bucket string, truncated bool, nextKey, nextID string) []byte {
	d.open("ListVersionsResult", bucket)
	if d.query.dialect != SeaweedFS || d.query.startAfter != "" {
		d.keyField("KeyMarker", d.query.startAfter)
		d.field("VersionIdMarker", d.query.token)
	}
	if nextKey != "" {
		d.keyField("NextKeyMarker", nextKey)
	}
	if nextID != "" {
		d.field("NextVersionIdMarker", nextID)
	}
	return d.close("ListVersionsResult", truncated)
}

const xmlNamespace = "http://s3.amazonaws.com/doc/2006-03-01/"

func (d *document) open(root, bucket string) {
	d.head = append(d.head, xmlHeader+"<"+root+` xmlns="`+xmlNamespace+`">`...)
	d.field("Name", string(appendEscaped(nil, []byte(bucket))))
	d.keyField("Prefix", d.query.prefix)
}

func (d *document) close(root string, truncated bool) []byte {
	q := d.query
	d.field("MaxKeys", strconv.Itoa(q.maxKeys))
	if q.delimiter != "" {
		d.keyField("Delimiter", q.delimiter)
	}
	if q.urlEncoded {
		d.field("EncodingType", "url")
	}
	d.field("IsTruncated", strconv.FormatBool(truncated))

	d.contents = append(append(append(d.contents, d.held...), d.folders...), "</"+root+">"...)
	if len(d.head) > headRoom {
		return slices.Concat(d.head, d.contents[headRoom:])
	}
	whole := d.contents[headRoom-len(d.head):]
	copy(whole, d.head)
	return whole
}
