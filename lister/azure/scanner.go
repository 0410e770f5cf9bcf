package azure

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
)

const (
	// window is how much of a reply is held at once, and longest the most that one element may take.
	window, longest = 64 << 10, 32 << 10
	// maxReply holds 5,000 of the longest names, every byte escaped.
	maxReply = 64 << 20
	maxForms = 16
)

// A field is an element of a blob.
type field uint8

const (
	otherField field = iota
	nameField
	timeField
	etagField
	sizeField
	md5Field
	tierField // this and the next are part of a form, since they have few values
	typeField
	steadyField
)

var fields = map[string]field{
	"Name": nameField, "Last-Modified": timeField, "Etag": etagField, "Content-Length": sizeField, "Content-MD5": md5Field,
	"AccessTier": tierField, "ResourceType": typeField, "BlobType": steadyField, "AccessTierInferred": steadyField,
	"LeaseStatus": steadyField, "LeaseState": steadyField, "ServerEncrypted": steadyField,
}

// A form is a blob that has been read tag by tag, with the texts that vary left out. A later one
// that has the same bytes around its texts is as well formed, and is read in one step.
type form struct {
	blanks    []blank
	end, tier string
	directory bool
}

type blank struct {
	before string
	field  field
}

// A scanner decodes a reply to List Blobs as it arrives, and hands nothing over before the last tag.
type scanner struct {
	xmlscan.Cursor
	body      io.Reader
	read      int
	eof, bare bool
	broken    error // of the body
	page      driver.Page

	texts [tierField][]byte // of the blob in hand
	etag  []byte
	forms []form // they outlast a page
	form  int    // the one that last fitted
}

var scanners = sync.Pool{New: func() any { return &scanner{Cursor: xmlscan.Cursor{Buf: make([]byte, 0, window)}} }}

// scan reads body to its end, and returns its error as it is. If bare, objects have only keys and sizes.
func scan(body io.Reader, bare bool, redact func(string) string) (driver.Page, error) {
	s, _ := scanners.Get().(*scanner)
	defer scanners.Put(s)
	*s = scanner{Cursor: s.Cursor, body: body, bare: bare, page: driver.Page{Memory: driver.NewMemory()}, etag: s.etag, forms: s.forms}
	s.Buf, s.Pos = s.Buf[:0], 0
	switch err := s.document(); {
	case s.broken != nil:
		return driver.Page{}, s.broken
	case errors.Is(err, xmlscan.ErrShort) && s.eof && s.read > 0:
		return driver.Page{}, driver.Fail(driver.BadReply, driver.Always, "it is cut short")
	case err != nil:
		return driver.Page{}, driver.Fail(driver.BadReply, driver.IfEverAnswered, "%s", redact(err.Error()))
	}
	s.page.Objects, s.page.Truncated = s.page.Memory.Entries(), s.page.Token != ""
	return s.page, nil
}

// fill makes sure that the next element is whole in the window, and reports whether it read anything.
func (s *scanner) fill() bool {
	if s.eof || len(s.Buf)-s.Pos >= longest {
		return false
	}
	s.Buf, s.Pos = s.Buf[:copy(s.Buf, s.Buf[s.Pos:])], 0
	for !s.eof && len(s.Buf) < longest {
		n, err := s.body.Read(s.Buf[len(s.Buf):window])
		s.Buf, s.read, s.eof = s.Buf[:len(s.Buf)+n], s.read+n, err != nil
		if err != nil && err != io.EOF { // only a bare EOF is a clean end
			s.broken = err
		} else if s.read > maxReply {
			s.eof, s.broken = true, driver.Fail(driver.BadReply, driver.IfEverAnswered, "it is larger than any listing")
		}
	}
	return true
}

// next is Child for an element that may be longer than the window.
func (s *scanner) next(parent xmlscan.Tag) (xmlscan.Tag, bool, error) {
	s.fill()
	return s.Child(parent)
}

func (s *scanner) document() error {
	s.fill()
	s.Eat("\uFEFF")
	root, err := s.Tag()
	if s.read == 0 || err != nil && !errors.Is(err, xmlscan.ErrShort) || err == nil && (string(root.Name) != "EnumerationResults" || root.End) {
		return fmt.Errorf("it begins %.200q", s.Buf)
	}
	root.Name = []byte("EnumerationResults")
	var toldBlobs, toldMarker bool
	for err == nil {
		var tag xmlscan.Tag
		var more bool
		if tag, more, err = s.next(root); !more {
			break
		}
		switch string(tag.Name) {
		case "Blobs":
			toldBlobs, err = true, s.blobs(xmlscan.Tag{Name: []byte("Blobs"), Empty: tag.Empty})
		case "NextMarker":
			var text []byte
			text, err = s.Text(tag)
			toldMarker, s.page.Token = true, string(text)
		default:
			err = s.Skip(tag)
		}
	}
	switch s.fill(); {
	case err != nil:
		return err
	case !toldBlobs || !toldMarker:
		return errors.New("it does not say which blobs there are, and whether more follow")
	case !s.eof || len(bytes.TrimSpace(s.Buf[s.Pos:])) > 0:
		return errors.New("it goes on after its end")
	}
	return nil
}

func (s *scanner) blobs(parent xmlscan.Tag) error {
	for {
		for misses := 0; misses < len(s.forms) && !parent.Empty; {
			if s.fits(&s.forms[s.form]) {
				misses = 0
			} else {
				misses, s.form = misses+1, (s.form+1)%len(s.forms)
			}
		}
		if s.fill() {
			continue
		}
		from := s.Pos
		tag, more, err := s.Child(parent)
		if !more {
			return err
		}
		if err := s.entry(tag, from); err != nil {
			return err
		}
	}
}

// fits reads the next blob if it has that form. It leaves every doubt to entry.
func (s *scanner) fits(f *form) bool {
	b := s.Buf[s.Pos:]
	clear(s.texts[:])
	for i := range f.blanks {
		before := f.blanks[i].before
		if len(b) < len(before) || string(b[:len(before)]) != before {
			return false
		}
		b = b[len(before):]
		n := bytes.IndexByte(b, '<')
		if n < 0 {
			return false
		}
		s.texts[f.blanks[i].field], b = b[:n], b[n:]
	}
	if len(b) < len(f.end) || string(b[:len(f.end)]) != f.end || bytes.IndexByte(s.Buf[s.Pos:len(s.Buf)-len(b)], '&') >= 0 || s.add(f) != nil {
		return false
	}
	s.Pos = len(s.Buf) - len(b) + len(f.end)
	return true
}

// A draft is the form of the entry that is being read tag by tag.
type draft struct {
	form
	from    int  // where the bytes after the last blank begin
	unusual bool // it is not worth keeping
}

// entry reads the rest of a blob or a folder that began at from.
func (s *scanner) entry(tag xmlscan.Tag, from int) error {
	d := draft{form: form{tier: noTier}, from: from}
	clear(s.texts[:])
	if err := s.children(tag, &d); err != nil {
		return err
	}
	switch name := s.texts[nameField]; {
	case string(tag.Name) == "BlobPrefix" && len(name) > 0:
		s.page.Folders = append(s.page.Folders, s.page.Memory.Keep(name))
		return nil
	case string(tag.Name) != "Blob":
		return fmt.Errorf("%.40q is neither a blob nor a folder with a name", tag.Name)
	}
	d.end = string(s.Buf[d.from:s.Pos])
	if !d.unusual && !slices.ContainsFunc(s.forms, func(f form) bool { return f.end == d.end && slices.Equal(f.blanks, d.blanks) }) {
		s.forms = append(s.forms[:min(len(s.forms), maxForms-1)], d.form)
		s.form = len(s.forms) - 1
	}
	return s.add(&d.form)
}

func (s *scanner) children(parent xmlscan.Tag, d *draft) error {
	inProperties := string(parent.Name) == "Properties"
	for {
		opened := s.Pos
		tag, more, err := s.Child(parent)
		if !more {
			return err
		}
		switch f := fields[string(tag.Name)]; {
		case !inProperties && string(tag.Name) == "Properties":
			err = s.children(tag, d)
		case f != otherField && inProperties != (f == nameField):
			err = s.field(tag, f, opened, d)
		default:
			start := s.Pos
			if err = s.Skip(tag); err == nil {
				s.blank(tag, otherField, start, d)
			}
		}
		if err != nil {
			return err
		}
	}
}

// blank leaves the element that ends here out of the form, if it holds only text from start on.
func (s *scanner) blank(tag xmlscan.Tag, f field, start int, d *draft) {
	if n := bytes.IndexByte(s.Buf[start:s.Pos], '<'); start+n+len("</>")+len(tag.Name) == s.Pos {
		d.blanks, d.from = append(d.blanks, blank{string(s.Buf[d.from:start]), f}), start+n
	} else if f != otherField && !tag.Empty {
		d.unusual = true
	}
}

func (s *scanner) field(tag xmlscan.Tag, f field, opened int, d *draft) error {
	start := s.Pos
	text, err := s.Text(tag)
	switch {
	case err != nil:
		return err
	case f == tierField && len(text) > 0:
		d.tier = string(text)
	case f == typeField:
		d.directory = string(text) == "directory"
	case f < tierField:
		d.unusual = d.unusual || s.texts[f] != nil
		s.texts[f] = append([]byte{}, text...)
		s.blank(tag, f, start, d)
	}
	if attributes := s.Buf[opened:start]; f == nameField && bytes.Contains(attributes, []byte("Encoded")) && bytes.Contains(attributes, []byte("true")) {
		name, err := url.QueryUnescape(string(text))
		if s.texts[f], d.unusual = []byte(name), true; err != nil {
			return fmt.Errorf("the name %.100q is not encoded, though it says so", text)
		}
	}
	return nil
}

// add puts the blob whose texts are in hand in the page, unless it is a directory.
func (s *scanner) add(f *form) error {
	name := s.texts[nameField]
	if len(name) == 0 || bytes.IndexByte(name, 0xff) >= 0 {
		return errors.New("a blob has no name in UTF-8")
	}
	if f.directory {
		return nil
	}
	size, err := strconv.ParseUint(string(s.texts[sizeField]), 10, 63)
	if err != nil {
		return fmt.Errorf("the size of %.100q is %.40q", name, s.texts[sizeField])
	}
	m := s.page.Memory
	e := driver.Entry{Key: m.Keep(name), Size: int64(size), StorageClass: f.tier} //nolint:gosec // it has 63 bits
	if !s.bare {
		s.etag = appendETag(s.etag[:0], s.texts[md5Field], s.texts[etagField])
		e.ETag, e.Modified = m.Keep(s.etag), parseTime(s.texts[timeField])
	}
	m.Add(e)
	return nil
}

// parseTime reads a time such as "Wed, 21 Oct 2026 17:27:04 GMT", or returns zero.
func parseTime(b []byte) time.Time {
	if len(b) == len(http.TimeFormat) && string(b[25:]) == " GMT" {
		two := func(i int) int {
			if tens, ones := b[i]-'0', b[i+1]-'0'; tens < 10 && ones < 10 {
				return int(tens*10 + ones)
			}
			return 100
		}
		month := strings.Index("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", string(b[8:12]))
		if month%4 == 0 && two(12) < 100 && two(14) < 100 && two(17) < 24 && two(20) < 60 && two(23) < 60 {
			if t := time.Date(two(12)*100+two(14), time.Month(month/4+1), two(5), two(17), two(20), two(23), 0, time.UTC); t.Day() == two(5) {
				return t
			}
		}
	}
	t, _ := http.ParseTime(string(b))
	return t.UTC()
}
