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
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/store/window"
)

// maxValue is far more than an object takes with all its metadata, and maxReply than a page.
const maxValue, maxReply = 1 << 20, 16 << 20

// An object is as the API describes it: decoded, and not yet checked.
type object struct {
	Name, Generation, StorageClass, Size, MD5Hash, Updated, KMSKeyName text

	Metadata map[string]string
}

// A text is a string of JSON, which may lie in the window.
type text []byte

func (t *text) UnmarshalText(b []byte) error {
	*t = bytes.Clone(b)
	return nil
}

// A scanner reads one page through a window. It reads an object in the form that was asked for by
// itself, and leaves any other value to encoding/json.
type scanner struct {
	*window.Window
	bare   bool
	memory *driver.Memory
	class  string // of the object before
}

var windows = sync.Pool{New: func() any { return new(window.Window) }}

// scanPage gives a page only if all of the reply is well formed.
func scanPage(body io.Reader, bare bool) (driver.Page, error) {
	s := scanner{Window: windows.Get().(*window.Window), bare: bare, memory: driver.NewMemory()}
	defer windows.Put(s.Window)
	s.Open(body, maxValue, maxReply)
	page, err := s.page()
	if err := s.Close(err, store.Unusable); err != nil {
		s.memory.Release()
		return driver.Page{}, err
	}
	return page, nil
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
	case s.peek() != 0 || len(s.Rest()) > 0:
		return page, errors.New("something follows its end")
	}
	page.Objects, page.Memory, page.Truncated = s.memory.Entries(), s.memory, page.Token != ""
	return page, nil
}

// peek passes white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.Pos < len(s.Buf) || s.More(); s.Pos++ {
		if c := s.Buf[s.Pos]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(want byte) error {
	if c := s.peek(); len(s.Rest()) == 0 {
		return window.ErrShort
	} else if c != want {
		return fmt.Errorf("it has %q in place of %q", c, want)
	}
	s.Pos++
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
	for n := 0; n < len(s.Rest()) || s.More(); n++ {
		switch c := s.Rest()[n]; {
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
			s.Pos += n
			return s.Buf[s.Pos-n : s.Pos], nil
		}
	}
	return nil, window.ErrShort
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
	if text, rest, ok := plainString(s.Rest()); ok {
		s.Leave(rest)
		return s.memory.Keep(text), nil
	}
	err = decode(s, &name)
	return name, err
}

// roomForOne is enough for nearly every object, so that the end of the window seldom cuts one.
const roomForOne = 2 << 10

func (s *scanner) item() error {
	s.Need(roomForOne)
	var plain object
	if rest, ok := plain.scan(s.Rest()); ok {
		s.Leave(rest)
		return s.add(&plain)
	}
	var other object // apart, since it escapes to the heap
	if err := decode(s, &other); err != nil {
		return err
	}
	return s.add(&other)
}

// scan reads an object that has only the fields that were asked for, as plain strings, with no white space.
func (o *object) scan(b []byte) (rest []byte, ok bool) {
	for before := byte('{'); len(b) > 0 && b[0] == before; before = ',' {
		var field *text
		switch b = b[1:]; {
		case cut(&b, `"name":`):
			field = &o.Name
		case cut(&b, `"size":`):
			field = &o.Size
		case cut(&b, `"generation":`):
			field = &o.Generation
		case cut(&b, `"storageClass":`):
			field = &o.StorageClass
		case cut(&b, `"md5Hash":`):
			field = &o.MD5Hash
		case cut(&b, `"updated":`):
			field = &o.Updated
		case cut(&b, `"kmsKeyName":`):
			field = &o.KMSKeyName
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
func (s *scanner) add(o *object) error {
	if len(o.Name) == 0 {
		return errors.New("an object has no name")
	}
	size, err := strconv.ParseUint(string(o.Size), 10, 63)
	if err != nil {
		return fmt.Errorf("a size is %.40q", string(o.Size))
	}
	e := driver.Entry{Key: s.memory.Keep(o.Name), Size: int64(size)}
	if s.bare {
		s.memory.Add(e)
		return nil
	}
	if string(o.StorageClass) != s.class {
		s.class = string(o.StorageClass)
	}
	if e.StorageClass = cmp.Or(s.class, "STANDARD"); e.Modified.UnmarshalText(o.Updated) != nil {
		return fmt.Errorf("a time is %.40q", string(o.Updated))
	}
	e.Modified = e.Modified.UTC()
	var room [64]byte
	switch {
	// Under a KMS key an object has an MD5 when it is asked for by name, and none in a listing.
	case len(o.MD5Hash) > 0 && len(o.KMSKeyName) == 0:
		sum, err := base64.StdEncoding.AppendDecode(room[32:32], o.MD5Hash)
		if err != nil || len(sum) != 16 {
			return fmt.Errorf("an MD5 is %.40q", string(o.MD5Hash))
		}
		e.ETag = s.memory.Keep(hex.AppendEncode(room[:0], sum))
	case len(o.Generation) > 0:
		e.ETag = s.memory.Keep(append(append(room[:0], "generation:"...), o.Generation...))
	default:
		return errors.New("an object has no generation")
	}
	s.memory.Add(e)
	return nil
}
