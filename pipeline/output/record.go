package output

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
)

func (e *textEncoder) appendJSON(b []byte, o *pipeline.Object) []byte {
	b = append(append(b, `{"uri":"`...), match.Lead(o.Bucket)...)
	bucket := len(b)
	b = append(text.AppendJSON(b, o.Bucket), '/')
	key := len(b)
	b = text.AppendJSON(b, o.Key)
	end := len(b)
	b = append(append(appendVersionQuery(b, o), `","bucket":"`...), b[bucket:key-1]...)
	b = append(append(b, `","key":"`...), b[key:end]...)
	b = strconv.AppendInt(append(b, `","size":`...), o.Size, 10)
	if o.Modified.IsZero() {
		b = append(b, `,"modified":null`...)
	} else {
		b = append(e.clock.Append(append(b, `,"modified":"`...), o.Modified), '"')
	}
	b = text.AppendJSON(append(b, `,"etag":"`...), o.ETag)
	b = text.AppendJSON(append(b, `","storage_class":"`...), o.StorageClass)
	b = append(append(b, `","partitions":`...), e.spell(o.Partitions)...)
	if o.Version != nil {
		b = appendVersionJSON(b, o.Version)
	}
	if o.Change != 0 {
		b = append(append(append(b, `,"change":"`...), o.Change.String()...), '"')
	}
	if e.schema.Past {
		b = append(b, `,"was_current":true`...)
	}
	return append(b, '}')
}

// appendCSV has the key only inside the URI, which no spreadsheet takes for a formula.
func (e *textEncoder) appendCSV(b []byte, o *pipeline.Object) []byte {
	b = append(text.AppendCSV(b, match.Lead(o.Bucket), o.Bucket, "/", o.Key, o.VersionQuery()), ',')
	b = append(strconv.AppendInt(b, o.Size, 10), ',')
	if !o.Modified.IsZero() {
		b = e.clock.Append(b, o.Modified)
	}
	b = text.AppendGuardedCSV(append(b, ','), o.ETag)
	b = text.AppendGuardedCSV(append(b, ','), o.StorageClass)
	return append(append(b, ','), e.spell(o.Partitions)...)
}

// spell returns the partitions as a JSON object, in a CSV cell if that is the format. The
// objects of a folder share their slice, so the work is done once a folder.
func (e *textEncoder) spell(partitions []pipeline.Partition) []byte {
	if e.spelled != nil && len(partitions) == len(e.partitions) && (len(partitions) == 0 || &partitions[0] == &e.partitions[0]) {
		return e.spelled
	}
	b := e.spelled[:0]
	b = append(b, '{')
	for i, p := range partitions {
		if i > 0 {
			b = append(b, ',')
		}
		b = text.AppendJSON(append(b, '"'), p.Name)
		if p.Null {
			b = append(b, `":null`...)
		} else {
			b = append(text.AppendJSON(append(b, `":"`...), p.Value), '"')
		}
	}
	b = append(b, '}')
	if e.format == CSV {
		b = text.AppendCSV(b[:0], string(b))
	}
	e.partitions, e.spelled = partitions, b
	return b
}

func appendLongColumns(b []byte, o *pipeline.Object) []byte {
	when, size := "-", "-"
	if !o.Modified.IsZero() {
		when = o.Modified.UTC().Format(time.DateTime + "Z")
	}
	if !o.Modified.IsZero() && (o.Version == nil || !o.Version.DeleteMarker) {
		size = humanize.IBytes(uint64(max(o.Size, 0)))
	}
	b = fmt.Appendf(b, "%-20s  %8s  %-12s  ", when, size, cmp.Or(text.Visible(o.StorageClass), "-"))
	if o.Version != nil {
		b = append(b, versionLabel(o.Version)...)
	}
	return b
}

// appendURLEncoded leaves slashes and unreserved characters as they are, except a leading
// hyphen, which would start a formula in a spreadsheet.
func appendURLEncoded(b []byte, key string) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(key) {
		c := key[i]
		if 'a' <= c && c <= 'z' || '.' <= c && c <= '9' || 'A' <= c && c <= 'Z' || c == '_' || c == '~' || c == '-' && i > 0 {
			b = append(b, c)
		} else {
			b = append(b, '%', hex[c>>4], hex[c&15])
		}
	}
	return b
}
