package saved

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	end    byte // of a record
	quoted bool // see splitter
	header int  // the lines before the first object
	layout rows.Layout
	// split appends the cells of a record, or none if it is blank.
	split func(cells []string, record string) ([]string, error)
}

// A textFile is a [pipeline.Listing] that can be read once.
type textFile struct {
	r io.Reader
	*format
}

func (f textFile) Fields() pipeline.Fields { return f.layout.Fields() }

func (f textFile) Read(_ context.Context, fields pipeline.Fields, emit func([]pipeline.Object) error) error {
	records := splitter{r: f.r, end: f.end, quoted: f.quoted}
	layout := f.layout.For(fields)
	objects := make([]pipeline.Object, 0, rows.PerPage)
	var cells []string
	for held := 0; ; {
		record, err := records.next()
		if errors.Is(err, io.EOF) {
			return emit(objects)
		} else if err != nil {
			return err
		}
		if held += len(record) + 1; record != "" && records.line > f.header {
			if !utf8.ValidString(record) {
				err = errNotText
			} else if cells, err = f.split(cells[:0], record); len(cells) > 0 {
				objects, err = appendRow(objects, layout, cells)
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", records.line, err)
		}
		if len(objects) == rows.PerPage || held > maxRecord { // a page keeps the text that it was cut from
			if err := emit(objects); err != nil {
				return err
			}
			objects, held = objects[:0], 0
		}
	}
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
func unquote(record string, end byte) (string, error) {
	switch {
	case rows.WithoutVersion(record) != record:
		return "", rows.ErrVersions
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

func addressLines(end byte) *format {
	return &format{end: end, layout: rows.Layout{{Column: rows.URI}}, split: func(cells []string, record string) ([]string, error) {
		if isBlank(record) {
			return cells, nil
		}
		address, err := unquote(record, end)
		if err != nil {
			return nil, err
		}
		return append(cells, address), nil
	}}
}

func keyLines(end byte) *format {
	return &format{end: end, layout: rows.Layout{{Column: rows.Key}}, split: func(cells []string, record string) ([]string, error) {
		key, err := unquote(record, end)
		if err != nil {
			return nil, err
		}
		return append(cells, key), nil
	}}
}

// guessedKeyLines is keyLines for a file that people may have edited. It refuses the lines that
// could be keys, and more likely are not.
func guessedKeyLines(end byte) *format {
	f := keyLines(end)
	split := f.split
	f.split = func(cells []string, record string) ([]string, error) {
		if end != 0 && isBlank(record) || strings.HasPrefix(record, "s3://") {
			return nil, fmt.Errorf("%.80q is among keys: remove it, or if it is a key, put it in double quotes", record)
		}
		return split(cells, record)
	}
	return f
}

// csvCells splits a record that must have a number of cells. A spreadsheet may add empty ones.
func csvCells(cells []string, record string, comma byte, layout rows.Layout, width int) ([]string, error) {
	read := 0
	for _, p := range layout {
		read = max(read, p.Index+1)
	}
	cells, err := splitCSV(cells, record, comma, read)
	if err != nil {
		return nil, err
	}
	filled := len(cells)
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

func csvTable(comma byte, layout rows.Layout, width, header int) *format {
	return &format{end: '\n', quoted: true, header: header, layout: layout, split: func(cells []string, record string) ([]string, error) {
		cells, err := csvCells(cells, record, comma, layout, width)
		if len(cells) == 0 {
			return nil, err
		}
		for _, p := range layout {
			if p.Column == rows.ETag || p.Column == rows.StorageClass { // see text.AppendGuardedCSV
				cells[p.Index] = strings.TrimPrefix(cells[p.Index], "'")
			}
		}
		return cells, nil
	}}
}

// encodedCSV has no header, and a key that is URL-encoded.
func encodedCSV(comma byte, layout rows.Layout, width int) *format {
	key := layout[slices.IndexFunc(layout, func(p rows.Place) bool { return p.Column == rows.Key || p.IsURI() })].Index
	return &format{end: '\n', quoted: true, layout: layout, split: func(cells []string, record string) ([]string, error) {
		cells, err := csvCells(cells, record, comma, layout, width)
		if len(cells) == 0 {
			return nil, err
		}
		encoded := cells[key]
		if cells[key], err = unescape(encoded); err != nil {
			return nil, fmt.Errorf("the key %.80q is not URL-encoded: write a percent sign as %%25", encoded)
		}
		return cells, nil
	}}
}

func batchManifest(comma byte) *format {
	return encodedCSV(comma, rows.Layout{{Column: rows.Bucket}, {Column: rows.Key, Index: 1}}, 2)
}

// jsonLines takes its members from the first record. It serves one goroutine.
func jsonLines(end byte, names []string, layout rows.Layout) *format {
	if !slices.ContainsFunc(layout, func(p rows.Place) bool { return p.Column == rows.Change }) { // only some records may have it
		layout, names = slices.Insert(layout, 0, rows.Place{Column: rows.Change, Index: len(names)}), append(names, "change")
	}
	members := map[string]json.RawMessage{}
	return &format{end: end, layout: layout, split: func(cells []string, record string) ([]string, error) {
		if isBlank(record) {
			return nil, nil
		}
		clear(members)
		if err := json.Unmarshal([]byte(record), &members); err != nil {
			return nil, fmt.Errorf("it is not one JSON object: %w", err)
		}
		cells = append(cells, make([]string, len(names))...)
		for _, p := range layout {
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
	}}
}
