package saved

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// A format says how the records of a text file become cells, and what those mean.
type format struct {
	end    byte     // of a record
	quoted bool     // see splitter
	header int      // the lines before the first object
	names  []string // of the cells, if the file gives them
	layout rows.Layout
	// split appends the cells of a record, or none if it is blank.
	split func(cells []string, record string) ([]string, error)
	// walk takes the place of split in a file that is a JSON document.
	walk func(d *jsonStream, row func(cells ...string) error) error

	relative    bool // its names are below a folder that it does not name
	wholeKeys   bool // its names are never so
	ended       bool // only programs write it, and a record that is cut can look whole
	marked      bool // a byte order mark before a record is that of a file that was joined on
	allVersions bool // it is one report, with no history
}

// A textFile is a [pipeline.Listing] that can be read once.
type textFile struct {
	r io.Reader
	format
	past *history
}

func (f *textFile) Fields() pipeline.Fields { return f.layout.Fields() }

func (f *textFile) Columns() ([]string, *rows.Layout) { return f.names, &f.layout }

var errCut = errors.New("it has no line break at its end, so the file may be cut short: save the list again, or if the line is whole, add the break")

// rows calls take with the cells of each wanted record, its line and its length.
func (f *textFile) rows(wanted func(string) bool, take func(cells []string, line, length int) error) error {
	if f.walk != nil {
		d := newJSONStream(f.r)
		if err := d.each(&f.format, func(cells ...string) error { return take(cells, 0, len(cells[0])+len(cells[len(cells)-1])) }); err != nil {
			return fmt.Errorf("line %d: %w", d.line(), err)
		}
		return nil
	}
	records := splitter{r: f.r, end: f.end, quoted: f.quoted}
	var cells []string
	for passed := 0; ; {
		record, err := records.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if f.marked {
			record = strings.TrimPrefix(record, "\ufeff")
		}
		if passed += len(record) + 1; record == "" || records.line <= f.header || wanted != nil && !wanted(record) {
			continue
		}
		if !utf8.ValidString(record) {
			err = errNotText
		} else if cells, err = f.split(cells[:0], record); err == nil && len(cells) > 0 {
			if f.ended && records.open && (!f.quoted || !strings.HasSuffix(record, `"`)) {
				err = errCut
			} else {
				err, passed = take(cells, records.line, passed), 0
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", records.line, err)
		}
	}
}

func (f *textFile) Read(_ context.Context, fields pipeline.Fields, emit func([]pipeline.Object) error) error {
	layout, objects, held := f.layout.For(fields), make([]pipeline.Object, 0, rows.PerPage), 0
	err := f.rows(nil, func(cells []string, line, length int) (err error) {
		n := len(objects)
		if objects, err = appendRow(objects, layout, cells); len(objects) > n && f.past.undoes(&objects[n], cells, line) {
			objects = objects[:n]
		}
		if held += length; err == nil && (len(objects) == rows.PerPage || held > maxRecord) { // a page keeps the text that it was cut from
			err = emit(objects)
			objects, held = objects[:0], 0
		}
		return err
	})
	if err != nil {
		return err
	}
	return emit(objects)
}

func appendRow(objects []pipeline.Object, layout rows.Layout, cells []string) ([]pipeline.Object, error) {
	n := len(objects)
	objects = append(objects, pipeline.Object{})
	for _, p := range layout {
		if current, err := p.Set(&objects[n], cells[p.Index]); !current || err != nil {
			return objects[:n], err
		}
	}
	return objects, nil
}

var errNotText = errors.New("it is neither UTF-8 nor UTF-16 with a byte order mark: save it as UTF-8")

func isBlank(record string) bool { return strings.Trim(record, " \t\r") == "" }

// unquote returns the name on a line, which a scan writes as a Go string if it has to.
func unquote(record string, end byte, literal bool) (string, error) {
	switch {
	case !literal && hasVersion(record):
		return "", fmt.Errorf("%w; if ?versionId= is part of a key, give --from-format uri or key", rows.ErrVersions)
	case end == 0:
		return record, nil
	case text.HasControl(record):
		return "", fmt.Errorf(`%.80q has a control character: give one name a line, and quote such a name as in "a\tb"`, record)
	case record[0] != '"':
		return record, nil
	}
	name, err := strconv.Unquote(record)
	if err != nil {
		return "", fmt.Errorf(`%.80q begins with a quote, and is not a quoted string such as "a\tb"`, record)
	}
	return name, nil
}

func hasVersion(record string) bool { return rows.WithoutVersion(record) != record }

// literal reports whether ?versionId= is part of a key. A list of versions has it on every line.
func (h head) literal() bool { return h.named && (len(h.lines) < 2 || !h.all(hasVersion)) }

var sizeAfterSpace = regexp.MustCompile(` \d+$`)

// openAddresses takes what looks like a row, or like two addresses, for one only where the user has said so.
func openAddresses(h head) (*format, error) {
	f := nameLines(rows.URI, h.end, h.literal())
	if h.table && h.end != 0 {
		f, _ = (&table{comma: ",", names: []string{"uri"}}).format(h.end, nil) // the column is sound
	}
	if h.named || h.end == 0 {
		return f, nil
	}
	const unless = "or if each line is one address, give --from-format uri"
	if !h.table && h.all(func(l string) bool { return hasNumberCell(l) || sizeAfterSpace.MatchString(l) }) {
		return nil, h.first().errorf("may be a row with no header: add one, such as uri,size, " + unless)
	}
	split := f.split
	f.split = func(cells []string, record string) ([]string, error) {
		if _, rest, _ := strings.Cut(record, "://"); strings.Contains(rest, "://") && joinedAddress.MatchString(rest) {
			return nil, fmt.Errorf("%.80q may be the end of one list and the start of another: put a line break between them, %s", record, unless)
		}
		return split(cells, record)
	}
	return f, nil
}

var joinedAddress = regexp.MustCompile(scheme)

// nameLines is the format with one address or one key a line. Only a key can be blank, or begin with a mark.
func nameLines(column rows.Column, end byte, literal bool) *format {
	return &format{end: end, marked: column == rows.URI, layout: cellsOf(column), split: func(cells []string, record string) ([]string, error) {
		if column == rows.URI && isBlank(record) {
			return cells, nil
		}
		name, err := unquote(record, end, literal)
		return append(cells, name), err
	}}
}

const noKey = "is in no format that is read: give addresses, CSV with a header, JSON lines, Parquet, aws s3 ls --recursive, s5cmd --json ls or rclone lsjson; or, if each line is a key, --from-format key"

// plainKey reports whether a record can be nothing but a key: not an address, a row, markup or a sentence.
func plainKey(record string, end byte) bool {
	if record == "" || strings.Contains(record, "://") && record[0] != '"' {
		return false
	} else if record[0] == '"' && end != 0 {
		_, err := strconv.Unquote(record)
		return err == nil
	}
	return end == 0 || strings.IndexByte(record, ' ') < 0 && !strings.ContainsRune("<{[#\ufeff", firstRune(record)) && !hasNumberCell(record)
}

func firstRune(s string) rune { r, _ := utf8.DecodeRuneInString(s); return r }

// hasNumberCell reports whether a separator is followed by a cell of digits, as before a size.
func hasNumberCell(record string) bool {
	for i := range len(record) {
		if c := record[i]; c == ',' || c == ';' || c == '|' || c == '\t' {
			if rest := strings.TrimLeft(record[i+1:], "0123456789"); len(rest) < len(record)-i-1 && (rest == "" || rest[0] == c) {
				return true
			}
		}
	}
	return false
}

func showsKeys(h head) bool {
	bucketAndKey := func(l string) bool { return h.end != 0 && batchLine.MatchString(l) && strings.Contains(l, "/") }
	return !h.table && !documentStart.MatchString(h.text) && h.all(func(l string) bool { return plainKey(l, h.end) }) && !h.all(bucketAndKey)
}

// openKeys takes any line for a key only where the user has said so.
func openKeys(h head) (*format, error) {
	f := nameLines(rows.Key, h.end, h.literal())
	if split := f.split; !h.named {
		f.split = func(cells []string, record string) ([]string, error) {
			if !plainKey(record, h.end) {
				return nil, fmt.Errorf("%.80q %s", record, noKey)
			}
			return split(cells, record)
		}
	}
	return f, nil
}

// openJSONLines takes the members from the first record. Its format serves one goroutine.
func openJSONLines(h head) (*format, error) {
	names := h.members()
	if len(names) == 0 {
		return nil, h.first().errorf(`is no JSON object such as {"uri":"s3://bucket/key"}`)
	}
	layout, err := rows.Find(names)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", h.first().number, err)
	}
	if !layout.Has(rows.Change) { // only some records may have it
		layout, names = slices.Insert(layout, 0, rows.Place{Column: rows.Change, Index: len(names)}), append(names, "change")
	}
	members := map[string]json.RawMessage{}
	f, read := &format{end: h.end, names: names, layout: layout}, slices.Clone(layout)
	if i := rows.VersionID.In(names); i >= 0 {
		read = append(read, rows.Place{Column: rows.VersionID, Index: i})
	}
	f.split = func(cells []string, record string) ([]string, error) {
		if record = strings.TrimPrefix(record, "\ufeff"); isBlank(record) {
			return nil, nil
		}
		clear(members)
		if err := json.Unmarshal([]byte(record), &members); err != nil {
			return nil, fmt.Errorf("it is not one JSON object: %w", err)
		}
		cells = append(cells, make([]string, len(names))...)
		for _, p := range read {
			switch value := members[names[p.Index]]; {
			case value == nil && p.Column > rows.Change:
				return nil, fmt.Errorf("it has no %q, as the first record has", names[p.Index])
			case value == nil || string(value) == "null":
			case value[0] != '"':
				cells[p.Index] = string(value)
			case !slices.Contains(value, '\\'):
				cells[p.Index] = string(value[1 : len(value)-1])
			default:
				if err := json.Unmarshal(value, &cells[p.Index]); err != nil {
					return nil, err
				}
			}
		}
		return cells, nil
	}
	return f, nil
}
