package gcs

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister/driver"
)

const (
	// windowSize is how much of a reply is held at once, unless one value is larger.
	windowSize = 64 << 10
	// maxValue is far more than an object takes with all its metadata, and maxReply than a page.
	maxValue, maxReply = 1 << 20, 16 << 20
)

var errCutShort = errors.New("it is cut short")

func badReply(err error) error {
	if errors.Is(err, errCutShort) {
		return driver.Fail(driver.BadReply, driver.Always, "%w", err)
	}
	return driver.Fail(driver.BadReply, driver.IfEverAnswered, "%w", err)
}

// An object is as the API describes it.
type object struct {
	Name, Generation, StorageClass, Size, MD5Hash, Updated, KMSKeyName string

	Metadata map[string]string
}

// texts are the fields of an object, decoded, and not yet checked.
type texts struct{ name, generation, class, size, md5, updated, kmsKey []byte }

func (o *object) texts() *texts {
	return &texts{[]byte(o.Name), []byte(o.Generation), []byte(o.StorageClass), []byte(o.Size), []byte(o.MD5Hash), []byte(o.Updated), []byte(o.KMSKeyName)}
}

// A scanner reads one page through a window. It reads an object in the form that was asked for by
// itself, and leaves any other value to encoding/json.
type scanner struct {
	body    io.Reader
	window  []byte
	rest    []byte // of the window, not yet scanned
	read    int
	readErr error

	bare   bool
	memory *driver.Memory
	class  string // of the object before
}

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// scanPage gives a page only if all of the reply is well formed.
func scanPage(body io.Reader, bare bool) (driver.Page, error) {
	window := windows.Get().(*[windowSize]byte)
	defer windows.Put(window)
	s := scanner{body: body, window: window[:], bare: bare, memory: driver.NewMemory()}
	page, err := s.page()
	switch {
	case s.readErr != nil && !errors.Is(s.readErr, io.EOF):
		err = s.readErr
	case err != nil:
		err = badReply(err)
	default:
		return page, nil
	}
	s.memory.Release()
	return driver.Page{}, err
}

func (s *scanner) page() (page driver.Page, _ error) {
	if s.peek() != '{' {
		return page, errors.New("it is not JSON")
	}
	var kind string
	err := s.each('{', '}', func() error {
		var name string
		if err := decode(s, &name); err != nil {
			return err
		} else if err := s.take(':'); err != nil {
			return err
		}
		switch {
		case name == "kind":
			return decode(s, &kind)
		case name == "nextPageToken":
			return decode(s, &page.Token)
		case name == "items" && s.peek() != 'n':
			return s.each('[', ']', s.item)
		case name == "prefixes" && s.peek() != 'n':
			return s.each('[', ']', func() error {
				folder, err := s.folder()
				page.Folders = append(page.Folders, folder)
				return err
			})
		}
		return decode(s, new(json.RawMessage))
	})
	switch {
	case err != nil:
		return page, err
	case kind != "storage#objects":
		return page, errors.New(`its kind is not "storage#objects"`)
	case s.peek() != 0 || len(s.rest) > 0:
		return page, errors.New("something follows its end")
	}
	page.Objects, page.Memory, page.Truncated = s.memory.Entries(), s.memory, page.Token != ""
	return page, nil
}

// more reads on, and reports whether that gave anything.
func (s *scanner) more() bool {
	if len(s.rest) == len(s.window) && len(s.window) < maxValue {
		s.window = make([]byte, 2*len(s.window))
	}
	if s.readErr == nil && (len(s.rest) == len(s.window) || s.read > maxReply) {
		s.readErr = badReply(errors.New("it is far too large"))
	}
	if s.readErr != nil {
		return false
	}
	kept := copy(s.window, s.rest)
	n, err := io.ReadAtLeast(s.body, s.window[kept:], 1)
	s.rest, s.read, s.readErr = s.window[:kept+n], s.read+n, err
	return n > 0
}

// peek passes white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for len(s.rest) > 0 || s.more() {
		if c := s.rest[0]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
		s.rest = s.rest[1:]
	}
	return 0
}

func (s *scanner) take(want byte) error {
	if c := s.peek(); len(s.rest) == 0 {
		return errCutShort
	} else if c != want {
		return fmt.Errorf("it has %q in place of %q", c, want)
	}
	s.rest = s.rest[1:]
	return nil
}

// each reads a list or an object, and has element read what lies between its commas.
func (s *scanner) each(open, end byte, element func() error) error {
	err := s.take(open)
	for first := true; err == nil && s.peek() != end; first = false {
		if !first {
			err = s.take(',')
		}
		if err == nil {
			err = element()
		}
	}
	if err != nil {
		return err
	}
	return s.take(end)
}

// value returns the text of the next value, unchecked. It lasts until the scanner reads on.
func (s *scanner) value() ([]byte, error) {
	s.peek()
	depth, quoted, escaped := 0, false, false
	for n := 0; n < len(s.rest) || s.more(); n++ {
		switch c := s.rest[n]; {
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = c != '"', c == '\\'
		case c == '"':
			quoted = true
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == '}' || c == ']' || c == ',' || c == ':'):
			text := s.rest[:n]
			s.rest = s.rest[n:]
			return text, nil
		}
	}
	return nil, errCutShort
}

func decode[T any](s *scanner, into *T) error {
	text, err := s.value()
	if err != nil {
		return err
	}
	if !utf8.Valid(text) || hasLoneSurrogate(text) { // encoding/json would change the name, and say nothing
		return errors.New("it is not UTF-8")
	}
	return json.Unmarshal(text, into)
}

// hasLoneSurrogate reports whether JSON has an escape that is half of a character.
func hasLoneSurrogate(text []byte) bool {
	wantsLow := false
	for i := 0; i < len(text); i++ {
		var unit uint64
		if text[i] == '\\' {
			if i++; i+5 <= len(text) && text[i] == 'u' {
				unit, _ = strconv.ParseUint(string(text[i+1:i+5]), 16, 16) // encoding/json refuses what is no number
				i += 4
			}
		}
		if wantsLow != (unit&0xfc00 == 0xdc00) {
			return true
		}
		wantsLow = unit&0xfc00 == 0xd800
	}
	return wantsLow
}

// special is set for the bytes that end the plain part of a string.
var special = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf
	}
	return table
}()

// plainString cuts a string that has no escapes off the start of b.
func plainString(b []byte) (text, rest []byte, ok bool) {
	if len(b) == 0 || b[0] != '"' {
		return nil, nil, false
	}
	ascii := true
	for n, c := range b[1:] {
		if !special[c] {
			continue
		}
		if c < utf8.RuneSelf {
			return b[1 : 1+n], b[2+n:], c == '"' && (ascii || utf8.Valid(b[1:1+n]))
		}
		ascii = false
	}
	return nil, nil, false
}

func (s *scanner) folder() (name string, err error) {
	if text, rest, ok := plainString(s.rest); ok {
		s.rest = rest
		return s.memory.Keep(text), nil
	}
	err = decode(s, &name)
	return name, err
}

// roomForOne is enough for nearly every object, so that the end of the window seldom cuts one.
const roomForOne = 2 << 10

func (s *scanner) item() error {
	if len(s.rest) < roomForOne {
		s.more()
	}
	var t texts
	if rest, ok := t.scan(s.rest); ok {
		s.rest = rest
		return s.add(&t)
	}
	var o object
	if err := decode(s, &o); err != nil {
		return err
	}
	return s.add(o.texts())
}

// scan reads an object that has only the fields that were asked for, as plain strings, with no white space.
func (t *texts) scan(b []byte) (rest []byte, ok bool) {
	for before := byte('{'); len(b) > 0 && b[0] == before; before = ',' {
		var field *[]byte
		switch b = b[1:]; {
		case cut(&b, `"name":`):
			field = &t.name
		case cut(&b, `"size":`):
			field = &t.size
		case cut(&b, `"generation":`):
			field = &t.generation
		case cut(&b, `"storageClass":`):
			field = &t.class
		case cut(&b, `"md5Hash":`):
			field = &t.md5
		case cut(&b, `"updated":`):
			field = &t.updated
		case cut(&b, `"kmsKeyName":`):
			field = &t.kmsKey
		default:
			return nil, false
		}
		if *field, b, ok = plainString(b); !ok {
			return nil, false
		}
	}
	rest, closed := bytes.CutPrefix(b, []byte("}"))
	return rest, ok && closed
}

func cut(b *[]byte, start string) bool {
	if len(*b) < len(start) || string((*b)[:len(start)]) != start {
		return false
	}
	*b = (*b)[len(start):]
	return true
}

// add checks an object and makes an entry of it.
func (s *scanner) add(t *texts) error {
	if len(t.name) == 0 {
		return errors.New("an object has no name")
	}
	size, err := strconv.ParseUint(string(t.size), 10, 63)
	if err != nil {
		return fmt.Errorf("a size is %.40q", string(t.size))
	}
	e := driver.Entry{Key: s.memory.Keep(t.name), Size: int64(size)}
	if s.bare {
		s.memory.Add(e)
		return nil
	}
	if string(t.class) != s.class {
		s.class = string(t.class)
	}
	if e.StorageClass = cmp.Or(s.class, "STANDARD"); e.Modified.UnmarshalText(t.updated) != nil {
		return fmt.Errorf("a time is %.40q", string(t.updated))
	}
	e.Modified = e.Modified.UTC()
	var room [64]byte
	switch {
	// Under a KMS key an object has an MD5 when it is asked for by name, and none in a listing.
	case len(t.md5) > 0 && len(t.kmsKey) == 0:
		sum, err := base64.StdEncoding.AppendDecode(room[32:32], t.md5)
		if err != nil || len(sum) != 16 {
			return fmt.Errorf("an MD5 is %.40q", string(t.md5))
		}
		e.ETag = s.memory.Keep(hex.AppendEncode(room[:0], sum))
	case len(t.generation) > 0:
		e.ETag = s.memory.Keep(append(append(room[:0], "generation:"...), t.generation...))
	default:
		return errors.New("an object has no generation")
	}
	s.memory.Add(e)
	return nil
}
