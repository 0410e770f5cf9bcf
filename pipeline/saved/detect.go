package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// titleLines is how far down a header is looked for.
const titleLines = 10

const scheme = `(?i:s3[an]?|gs|az|abfss?|wasbs?|file)://`

var (
	// errDocument is no fault: the file is one JSON object, which may name the files to read.
	errDocument = errors.New("a document")
	errLong     = errors.New("it is in the long format, which rounds sizes: save the list as jsonl, csv or parquet")

	longLine      = regexp.MustCompile(`^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ|-) +(-|[\d.]+ \w+)  \S+ +"?\w+://`)
	awsLine       = regexp.MustCompile(`^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +\d| {20,}PRE |Total Objects: )`)
	addressLine   = regexp.MustCompile(`^"?` + scheme)
	batchLine     = regexp.MustCompile(`^"?([a-z0-9][a-z0-9._-]*|arn:[\w:/.-]+)"?([,;\t])"?[\w.~%/+*!'()=-]+"?([,;\t]"?[\w.+/=-]*"?)?$`)
	ourFile       = regexp.MustCompile(`^s3scan (\w+) \d+\n`)
	documentStart = regexp.MustCompile(`^\s*\{\s*("|$)`)
	arrayStart    = regexp.MustCompile(`^\s*\[\s*\{\s*"`)
	rcloneStart   = regexp.MustCompile(`^\s*\[\s*(\{\s*"(Path|Name|Size|MimeType|ModTime|IsDir)"(?s:.*)"(IsDir|Path)"|\]\s*$)`)
	s3apiStart    = regexp.MustCompile(`^\s*\{\s*("\w+"\s*:\s*("[^"]*"|\w+)\s*,\s*)*"(Contents|CommonPrefixes|Versions|DeleteMarkers)"\s*:\s*\[|^\s*\{\s*"(RequestCharged|IsTruncated)"`)
)

// A line is one of the first records of a file that are not blank.
type line struct {
	number int
	text   string
}

// A head is the start of a text file.
type head struct {
	text  string
	lines []line
	end   byte // of a record
	table bool // the file's name, or its user, says that it is one
	named bool // the user has given the format
}

// A reader is all that is known of one text format.
type reader struct {
	name string
	// shows reports whether a head has the marks of the format.
	shows func(head) bool
	// open returns the format of a file that is taken to be one, or why it is not.
	open func(head) (*format, error)
}

// readers are in the order in which they are tried. The first that shows reads every record.
var readers = []reader{
	{"s3api", func(h head) bool { return s3apiStart.MatchString(h.text) }, openS3API},
	{"rclone", func(h head) bool { return rcloneStart.MatchString(h.text) }, openRclone},
	{"s5cmd", showsS5cmd, openS5cmd},
	{"jsonl", func(h head) bool { return namesObjects(h.members(), 1) }, openJSONLines},
	{"aws-ls", func(h head) bool { return awsLine.MatchString(h.first().text) }, openAWSList},
	{"csv", func(h head) bool { return h.header() != nil }, openCSV},
	{"inventory", func(h head) bool { return len(h.inventoryColumns()) > 2 }, openInventoryRows},
	{"uri", func(h head) bool { return addressLine.MatchString(h.first().text) }, openAddresses},
	{"s3batch", showsBatch, openBatch},
	{"key", showsKeys, openKeys},
}

// What a table with versions holds, where it cannot be told.
const (
	formatAsOf     = "as-of"
	formatVersions = "versions"
)

// Formats returns the names that [Options].Format takes.
func Formats() []string {
	names := []string{formatAsOf, formatVersions}
	for _, r := range readers {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return names
}

// detect returns the format of a file from its start, which may be all of it, or nil if it has no
// record. A name settles which it is.
func detect(start string, all bool, ext, name string) (*format, error) {
	named := slices.IndexFunc(readers, func(r reader) bool { return r.name == name })
	if err := refuseOthers(start, ext); err != nil && name != "key" {
		return nil, err
	}
	h := head{text: start, end: '\n', table: ext == "csv" || ext == "tsv" || name == "csv", named: named >= 0}
	if beforeNUL, _, ok := strings.Cut(start, "\x00"); ok {
		if first, _, whole := strings.Cut(beforeNUL, "\n"); !whole || headerOf(line{1, strings.TrimRight(first, "\r")}, h.table) == nil {
			h.end = 0 // below a header, a NUL is part of a key
		}
	} else if strings.Contains(start, "\r") && !strings.Contains(start, "\n") {
		h.end = '\r'
	}
	var err error
	switch h.lines, err = firstLines(start, all, h.end); {
	case err != nil:
		return nil, err
	case len(h.lines) == 0 && all && (h.end != 0 || start == ""):
		return nil, nil
	case h.named:
		return readers[named].open(h)
	case longLine.MatchString(h.first().text):
		return nil, errLong
	}
	for _, r := range readers {
		if r.shows(h) {
			return r.open(h)
		}
	}
	return nil, h.misfit(ext)
}

// misfit says why a file is in none of the formats.
func (h head) misfit(ext string) error {
	first := h.first()
	switch {
	case documentStart.MatchString(h.text):
		return errDocument
	case arrayStart.MatchString(h.text):
		return errors.New("it is a JSON array: give one object a line, as jq -c '.[]' does")
	case len(h.lines) == 0:
		return fmt.Errorf("it has no whole line in its first %d KiB", headSize>>10)
	case h.table:
		return first.errorf("is no header with a column named uri or key: add one, or for an Inventory give its manifest.json")
	case strings.Contains(ext, "json"):
		return first.errorf(`is no JSON object such as {"uri":"s3://bucket/key"}`)
	}
	if i := slices.IndexFunc(h.lines, func(l line) bool { return !plainKey(l.text, h.end) }); i >= 0 {
		first = h.lines[i]
	}
	return first.errorf(noKey)
}

func (h head) first() line {
	if len(h.lines) == 0 {
		return line{number: 1}
	}
	return h.lines[0]
}

// all reports whether the head has lines, and each passes a test.
func (h head) all(test func(string) bool) bool {
	return len(h.lines) > 0 && !slices.ContainsFunc(h.lines, func(l line) bool { return !test(l.text) })
}

func (l line) errorf(cause string) error {
	return fmt.Errorf("line %d: %.80q %s", l.number, l.text, cause)
}

// members returns the names in the first record, if that is a JSON object.
func (h head) members() []string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(h.first().text), &members) // anything else has none
	return slices.Sorted(maps.Keys(members))
}

// refuseOthers names the files that people take for listings.
func refuseOthers(head, ext string) error {
	switch m := ourFile.FindStringSubmatch(head); {
	case m != nil:
		return fmt.Errorf("it is a %s file, and not a listing: save one with -o, as in -o list.parquet", m[1])
	case strings.HasPrefix(head, "ORC") && (ext == "orc" || strings.ContainsAny(head, "\x01\x02\x06\x08\x12") && !utf8.ValidString(head)):
		return errors.New("it is ORC, which is not read: give CSV or Parquet")
	case strings.HasPrefix(head, "PK\x03\x04"):
		return errors.New("it is a zip archive or a workbook: unpack it, or save it as CSV")
	case 3*strings.Count(head, "\x00") > len(head) && strings.Contains(head, "\n"): // else each letter would be a key
		return errNotText
	}
	return nil
}

func firstLines(head string, all bool, end byte) (lines []line, err error) {
	records := strings.Split(head, string(end))
	if !all {
		records = records[:len(records)-1]
	}
	for i, record := range records {
		if !utf8.ValidString(record) {
			return nil, fmt.Errorf("line %d: %w", i+1, errNotText)
		}
		if end == 0 && record != "" || !isBlank(record) {
			lines = append(lines, line{i + 1, strings.TrimPrefix(strings.TrimRight(record, "\r"), "\ufeff")})
		}
	}
	// The empty rows of a spreadsheet say nothing of the format, unless they are all there is.
	if filled := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return strings.Trim(l.text, commas) == "" }); len(filled) > 0 {
		return filled, nil
	}
	return lines, nil
}

// namesObjects reports whether some columns are known, and one of them is a key or an address.
func namesObjects(names []string, some int) bool {
	named := false
	for _, name := range names {
		if c, ok := rows.Named(name); ok {
			some, named = some-1, named || c == rows.URI || c == rows.Key
		}
	}
	return named && some <= 0
}
