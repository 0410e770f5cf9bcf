package saved

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// commas are what spreadsheets put between cells.
const commas = ",;\t|"

// A table is the shape of a CSV file.
type table struct {
	comma  string // with the space after it, if the header has one
	names  []string
	header line // zero if it has none
}

// headerOf returns the table of which a line is the header, or nil.
func headerOf(l line, expected bool) *table {
	for _, c := range commas {
		comma := string(c)
		if n := strings.Count(l.text, comma); n > 0 && n == strings.Count(l.text, comma+" ") {
			comma += " "
		}
		names, err := splitCSV(nil, l.text, comma, maxRecord)
		if err == nil && (namesObjects(names, 2) || namesObjects(names, 1) && (expected || strings.EqualFold(l.text, "uri"))) {
			for isBlank(names[len(names)-1]) {
				names = names[:len(names)-1]
			}
			return &table{comma, names, l}
		}
	}
	return nil
}

func (h head) header() *table {
	for _, l := range h.lines[:min(len(h.lines), titleLines)] {
		if t := headerOf(l, h.table); t != nil && h.end != 0 {
			return t
		}
	}
	return nil
}

// checkTitle refuses what stands above the header and could be a row.
func (t *table) checkTitle(h head) error {
	for _, l := range h.lines[:slices.Index(h.lines, t.header)] {
		cells, _ := splitCSV(nil, strings.TrimRight(l.text, t.comma), t.comma, 0)
		couldBeRow := len(cells) >= len(t.names) && !strings.EqualFold(t.header.text, "uri") || addressLine.MatchString(l.text)
		if couldBeRow && !strings.HasPrefix(strings.Trim(l.text, `"`), "sep=") {
			return l.errorf(fmt.Sprintf("is above the header, on line %d, and could be a row: remove it, or move it down", t.header.number))
		}
	}
	return nil
}

// format returns one whose key passes through decode, unless that is nil.
func (t *table) format(end byte, decode func(string) (string, error)) (*format, error) {
	layout, err := rows.Find(t.names)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", max(t.header.number, 1), err)
	}
	read, key := 0, layout[slices.IndexFunc(layout, func(p rows.Place) bool { return p.Column == rows.Key || p.IsURI() })].Index
	for _, p := range layout {
		read = max(read, p.Index+1)
	}
	version := rows.VersionID.In(t.names)
	read = max(read, version+1)
	hasBucket := layout.Fields()&pipeline.FieldBucket != 0
	return &format{end: end, quoted: true, header: t.header.number, names: t.names, layout: layout, split: func(cells []string, record string) ([]string, error) {
		if t.header.number > 0 && strings.TrimPrefix(record, "\ufeff") == t.header.text { // of a file that was joined to this one
			if len(t.names) == 1 && !layout[0].IsURI() {
				return nil, fmt.Errorf("%q may be a second header or a key: remove it, or put a key in double quotes", record)
			}
			return nil, nil
		}
		cells, err := t.cells(cells, record, read)
		if len(cells) == 0 {
			return nil, err
		}
		if len(layout) > 1 && slices.ContainsFunc(cells, isKeyName) && namesObjects(cells, len(layout)) {
			return nil, errors.New("it is a header, and not the file's first: join only files that have the same columns")
		}
		for _, p := range layout {
			if p.Column == rows.ETag || p.Column == rows.StorageClass { // see text.AppendGuardedCSV
				cells[p.Index] = strings.TrimPrefix(cells[p.Index], "'")
			}
		}
		if version >= 0 {
			cells[version] = strings.TrimPrefix(cells[version], "'")
		}
		if !hasBucket && strings.Contains(cells[key], "://") && addressLine.MatchString(cells[key]) {
			return nil, fmt.Errorf("the key %.80q is an address: name its column uri", cells[key])
		}
		if decode != nil {
			cells[key], err = decode(cells[key])
		}
		return cells, err
	}}, nil
}

func isKeyName(s string) bool {
	return len(s) == 3 && (strings.EqualFold(s, "key") || strings.EqualFold(s, "uri"))
}

// cells splits a record, which must be as wide as the table. A spreadsheet may add empty cells.
func (t *table) cells(cells []string, record string, read int) ([]string, error) {
	cells, err := splitCSV(cells, record, t.comma, read)
	if err != nil {
		return nil, err
	}
	filled, width := len(cells), len(t.names)
	for filled > 0 && cells[filled-1] == "" {
		filled--
	}
	switch {
	case filled == 0 || len(cells) == 1 && width > 1 && isBlank(record):
		return nil, nil
	case len(cells) < width || filled > width:
		return nil, fmt.Errorf("it has %d cells, and should have %d", len(cells), width)
	}
	return cells, nil
}

func decodeKey(encoded string) (string, error) {
	key, err := unescape(encoded)
	if err != nil {
		return "", fmt.Errorf("the key %.80q is not URL-encoded: write a percent sign as %%25", encoded)
	}
	return key, nil
}

// sameEitherWay refuses a key that depends on whether the file is an Inventory's.
func sameEitherWay(key string) (string, error) {
	if strings.ContainsAny(key, "%+") {
		return "", fmt.Errorf("the columns are an Inventory's, so the key %.80q may be URL-encoded: give --from-format inventory if it is, or else csv", key)
	}
	return key, nil
}

var inventoryHeader = regexp.MustCompile(`^"?Bucket\W+Key\b|(?i:bucket.*last.?modified.?date)`)

func openCSV(h head) (*format, error) {
	t := h.header()
	if t == nil {
		return nil, h.first().errorf("is no header with a column named uri or key: add one")
	} else if err := t.checkTitle(h); err != nil {
		return nil, err
	}
	if !h.named && inventoryHeader.MatchString(t.header.text) {
		return t.format(h.end, sameEitherWay)
	}
	return t.format(h.end, nil)
}

// inventoryCells are the columns that may follow the key and its version, in the order in which S3 writes them.
var inventoryCells = []struct {
	name string
	form *regexp.Regexp
}{
	{"Size", regexp.MustCompile(`^\d{1,19}$`)},
	{"LastModifiedDate", regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+Z$`)},
	{"ETag", regexp.MustCompile(`^[0-9a-f]{32}(-\d+)?$`)},
	{"StorageClass", regexp.MustCompile(`^(STANDARD|GLACIER|DEEP_ARCHIVE|INTELLIGENT_TIERING|ONEZONE_IA|REDUCED_REDUNDANCY)(_I[AR])?$`)},
}

var inventoryLine = regexp.MustCompile(`^"[a-z0-9][a-z0-9.-]*","[^" ]+",("|,)`)

// inventoryColumns names the columns of a data file by the forms of its first object's cells.
func (h head) inventoryColumns() []string {
	names := []string{"Bucket", "Key"}
	isBool := func(s string) bool { return s == "true" || s == "false" }
	for i, l := range h.lines {
		cells, err := splitCSV(nil, l.text, ",", 0)
		if err != nil || len(cells) < 2 || !h.named && !inventoryLine.MatchString(l.text) {
			return nil
		}
		if len(cells) >= 5 && isBool(cells[3]) && isBool(cells[4]) {
			if cells[4] == "true" && i+1 < len(h.lines) { // a marker has no size
				continue
			}
			names = append(names, "VersionId", "IsLatest", "IsDeleteMarker")
		}
		for _, c := range inventoryCells {
			if len(names) < len(cells) && c.form.MatchString(cells[len(names)]) {
				names = append(names, c.name)
			}
		}
		if len(names) == 2 && len(cells) > 2 {
			return nil
		}
		return append(names, make([]string, len(cells)-len(names))...)
	}
	return nil
}

func openInventoryRows(h head) (*format, error) {
	t := h.header()
	if t == nil {
		if t = (&table{comma: ",", names: h.inventoryColumns()}); t.names == nil {
			return nil, h.first().errorf(`is no row of an Inventory, such as "bucket","key","1024": give its manifest.json`)
		}
	} else if err := t.checkTitle(h); err != nil {
		return nil, err
	}
	f, err := t.format(h.end, decodeKey)
	if err == nil {
		f.allVersions, f.ended = true, f.header == 0
	}
	return f, err
}

// showsBatch tells a manifest from keys that have a comma by a bucket that comes again.
func showsBatch(h head) bool {
	buckets := map[string]bool{}
	for _, l := range h.lines {
		m := batchLine.FindStringSubmatch(l.text)
		if m == nil && !h.table || m == nil && len(buckets) == 0 || m != nil && m[2] != "," && !h.table {
			return false
		} else if m != nil {
			buckets[m[1]] = true
		}
	}
	sizes := len(h.lines) > 1 && !hasNumberCell(h.lines[0].text) && !slices.ContainsFunc(h.lines[1:], func(l line) bool { return !hasNumberCell(l.text) })
	return h.end != 0 && len(buckets) > 0 && (len(buckets) == 1 || !sizes && (h.table || len(buckets) < len(h.lines)))
}

func openBatch(h head) (*format, error) {
	m := batchLine.FindStringSubmatch(h.first().text)
	switch {
	case m == nil:
		return nil, h.first().errorf("is not a bucket and a URL-encoded key, such as my-logs,a%20b.csv")
	case len(m[3]) > 1:
		return nil, fmt.Errorf("line %d has three cells and no header: name the columns, as in bucket,key,size; if the third is a version, %w", h.first().number, rows.ErrVersions)
	}
	return batchManifest(m[2], h.end), nil
}

func batchManifest(comma string, end byte) *format {
	f, _ := (&table{comma: comma, names: []string{"bucket", "key"}}).format(end, decodeKey) // these columns are sound
	f.ended, f.marked = true, true
	return f
}
