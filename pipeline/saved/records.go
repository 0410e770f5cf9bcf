package saved

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
)

const (
	// chunkSize is how much text becomes one string, from which keys are cut without a copy.
	chunkSize = 128 << 10
	// maxRecord is forty times the longest record that a scan writes.
	maxRecord = 1 << 20
)

// A splitter cuts text into records.
type splitter struct {
	r      io.Reader
	end    byte // of a record: LF, CR or NUL
	quoted bool // as in CSV, a record does not end between double quotes

	buf  []byte
	text string // read, and not yet returned
	eof  bool
	open bool // the last record had no ending

	line  int // on which the last record began
	ended int // lines before text
}

// next returns the next record without its ending, or io.EOF.
func (s *splitter) next() (string, error) {
	s.line = s.ended + 1
	for {
		record, lines, whole := s.cut()
		switch {
		case len(record) > maxRecord:
			return "", fmt.Errorf("line %d has no end within %d MiB", s.line, maxRecord>>20)
		case whole:
			s.text = s.text[len(record)+1:]
		case !s.eof:
			if err := s.fill(); err != nil {
				return "", err
			}
			continue
		case record == "":
			return "", io.EOF
		case s.end == 0:
			return "", io.ErrUnexpectedEOF // no editor drops the last NUL
		default:
			s.text, s.open = "", true
		}
		s.ended += lines
		if s.end == '\n' {
			record = strings.TrimRight(record, "\r")
		}
		return record, nil
	}
}

// cut returns the first record of the text, or all of the text if that has no end.
func (s *splitter) cut() (record string, lines int, whole bool) {
	for at, quotes := 0, 0; ; at++ {
		n := strings.IndexByte(s.text[at:], s.end)
		if lines++; n < 0 {
			return s.text, lines, false
		}
		if s.quoted {
			quotes += strings.Count(s.text[at:at+n], `"`)
		}
		if at += n; quotes%2 == 0 {
			return s.text[:at], lines, true
		}
	}
}

func (s *splitter) fill() error {
	if s.buf == nil {
		s.buf = make([]byte, chunkSize)
	}
	n := 0
	for n < len(s.buf) && !s.eof { // io.ReadFull would give a cut gzip file and a short chunk one error
		more, err := s.r.Read(s.buf[n:])
		if s.eof = errors.Is(err, io.EOF); err != nil && !s.eof {
			return err
		}
		n += more
	}
	s.text += string(s.buf[:n])
	return nil
}

// splitCSV appends the cells of a record. Unlike encoding/csv, it leaves a quoted CRLF as it is,
// which a key may hold. It copies only the cells that have a quote in them, and of those only the
// first so many: the later ones, which nobody reads, keep their quotes doubled.
func splitCSV(cells []string, record string, comma string, read int) ([]string, error) {
	for {
		var n int // the length of the cell as it is written
		if strings.HasPrefix(record, `"`) {
			first := strings.IndexByte(record[1:], '"') + 1
			if n = closingQuote(record, max(first, 1)) + 1; n == 0 {
				return nil, errors.New("a quote is never closed")
			}
			cell := record[1 : n-1]
			if first < n-1 && len(cells) < read {
				cell = strings.ReplaceAll(cell, `""`, `"`)
			}
			cells = append(cells, cell)
		} else {
			if n = strings.IndexByte(record, comma[0]); n < 0 {
				n = len(record)
			}
			if strings.IndexByte(record[:n], '"') >= 0 {
				return nil, errStrayQuote
			}
			cells = append(cells, record[:n])
		}
		if n == len(record) {
			return cells, nil
		}
		if record[n] != comma[0] {
			return nil, errStrayQuote
		}
		if record = record[n+1:]; len(comma) > 1 {
			record = strings.TrimPrefix(record, comma[1:])
		}
	}
}

// closingQuote returns the place of the first quote from i on that is not doubled, or -1.
func closingQuote(s string, i int) int {
	for ; i < len(s); i++ {
		if s[i] == '"' {
			if i++; i == len(s) || s[i] != '"' {
				return i - 1
			}
		}
	}
	return -1
}

// unescape is [url.QueryUnescape], several times faster where escapes are few.
func unescape(s string) (string, error) {
	s = strings.ReplaceAll(s, "+", " ")
	i := strings.IndexByte(s, '%')
	if i < 0 {
		return s, nil
	}
	var b strings.Builder
	for b.Grow(len(s)); i >= 0; i = strings.IndexByte(s, '%') {
		var c [1]byte
		if n, _ := hex.Decode(c[:], []byte(s[i+1:min(i+3, len(s))])); n == 0 {
			return "", url.EscapeError(s[i:min(i+3, len(s))])
		}
		b.WriteString(s[:i])
		b.WriteByte(c[0])
		s = s[i+3:]
	}
	b.WriteString(s)
	return b.String(), nil
}

var errStrayQuote = errors.New(`a quote is in the middle of a cell: write such a cell as "a""b"`)
