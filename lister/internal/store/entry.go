package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
)

// standardClass is the storage class of an object whose server names none.
const standardClass = "STANDARD"

// The fields of an entry that differ from one to the next.
type field uint8

const (
	keyField field = iota + 1
	timeField
	etagField
	sizeField
	idField
)

var fields = map[string]field{"Key": keyField, "LastModified": timeField, "ETag": etagField, "Size": sizeField, "VersionId": idField}

// A form is an entry that has been read tag by tag, with the text of those fields left out. A
// later entry that has the same bytes around its fields is as well formed, and is read in one step.
type form struct {
	blanks  []blank
	end     string
	class   string
	version *Version // without its ID; nil in a listing of objects
}

type blank struct {
	before string
	field  field
}

// maxForms is enough for a page that mixes storage classes, kinds of checksum and kinds of version.
const maxForms = 12

// quickEntries reads entries for as long as they fit a form. It leaves every doubt to entry.
func (s *scanner) quickEntries() {
	for misses := 0; misses < len(s.forms); {
		if s.fits(&s.forms[s.form]) {
			misses = 0
		} else {
			misses, s.form = misses+1, (s.form+1)%len(s.forms)
		}
	}
}

func (s *scanner) fits(f *form) bool {
	var texts [idField + 1][]byte
	e, b := Entry{StorageClass: f.class}, s.Buf[s.Pos:]
	for i := range f.blanks {
		blank := &f.blanks[i]
		if len(b) < len(blank.before) || string(b[:len(blank.before)]) != blank.before {
			return false
		}
		b = b[len(blank.before):]
		var n int // what follows a blank begins with '<', so a time or a size must fill it
		switch blank.field {
		case timeField:
			e.Modified, n = plainTime(b)
		case sizeField:
			e.Size, n = plainNumber(b)
		default:
			n = bytes.IndexByte(b, '<')
		}
		if n <= 0 && (n < 0 || blank.field == timeField || blank.field == sizeField) {
			return false
		}
		texts[blank.field], b = b[:n], b[n:]
	}
	key, etag, id := texts[keyField], trimQuotes(trimEscapedQuotes(texts[etagField])), texts[idField]
	if len(key) == 0 || len(b) < len(f.end) || string(b[:len(f.end)]) != f.end {
		return false
	}
	m, start := s.memory, len(s.memory.text)
	if e.Key, e.ETag = m.keep(key), m.keep(etag); bytes.IndexByte(m.text[start:], '&') >= 0 || len(id) > 0 && bytes.IndexByte(id, '&') >= 0 {
		m.text = m.text[:start]
		return false
	}
	if f.version != nil {
		m.versions = append(m.versions, Version{ID: m.keep(id), Latest: f.version.Latest, DeleteMarker: f.version.DeleteMarker})
	}
	m.add(e)
	s.Pos = len(s.Buf) - len(b) + len(f.end)
	return true
}

// entry reads the rest of an entry that began at from, and keeps its form.
func (s *scanner) entry(parent xmlscan.Tag, from int) error {
	e, plain := Entry{StorageClass: standardClass}, true
	var f form
	v := Version{DeleteMarker: string(parent.Local()) == "DeleteMarker"}
	for {
		tag, ok, err := s.Child(parent)
		if err != nil {
			return err
		} else if !ok {
			break
		}
		if string(tag.Local()) == "RestoreStatus" {
			if e.Restore, err = s.restoreStatus(tag); err != nil {
				return err
			}
			plain = false // so that no form has one, and a listing without them pays nothing
			continue
		}
		start, field := s.Pos, fields[string(tag.Local())]
		if err := s.field(&e, &v, tag, field); err != nil {
			return err
		}
		if field != 0 {
			n := bytes.IndexByte(s.Buf[start:s.Pos], '<')
			if plain = plain && n >= 0 && start+n+len("</>")+len(tag.Name) == s.Pos; plain {
				f.blanks, from = append(f.blanks, blank{string(s.Buf[from:start]), field}), start+n
			}
		}
	}
	if e.Key == "" {
		return errors.New("an object has no key")
	}
	if s.kind == versionsReply {
		s.memory.versions, f.version = append(s.memory.versions, v), &Version{Latest: v.Latest, DeleteMarker: v.DeleteMarker}
	}
	if s.memory.add(e); plain && len(f.blanks) <= len(fields) && f.distinct() {
		f.end, f.class = string(s.Buf[from:s.Pos]), e.StorageClass
		s.keepForm(f)
	}
	return nil
}

func (f *form) distinct() bool {
	seen := 0
	for _, b := range f.blanks {
		seen |= 1 << b.field
	}
	return bits.OnesCount(uint(seen)) == len(f.blanks)
}

func (s *scanner) keepForm(f form) {
	for _, g := range s.forms {
		if g.end == f.end && slices.Equal(g.blanks, f.blanks) {
			return
		}
	}
	s.forms = append(s.forms[:min(len(s.forms), maxForms-1)], f)
	s.form = len(s.forms) - 1
}

// field reads the child of an entry that tag started.
func (s *scanner) field(e *Entry, v *Version, tag xmlscan.Tag, f field) error {
	latest := s.kind == versionsReply && string(tag.Local()) == "IsLatest"
	if f == 0 && !latest && string(tag.Local()) != "StorageClass" {
		return s.Skip(tag)
	}
	text, err := s.Text(tag)
	if err != nil {
		return err
	}
	switch f {
	case keyField:
		e.Key = s.memory.keep(text)
	case etagField:
		e.ETag = s.memory.keep(trimQuotes(text))
	case timeField:
		e.Modified = parseTime(string(text))
	case sizeField:
		if e.Size, err = strconv.ParseInt(string(text), 10, 64); err != nil || e.Size < 0 {
			return fmt.Errorf("a size is %.40q", text)
		}
	case idField:
		v.ID = s.memory.keep(text)
	default:
		if !latest {
			e.StorageClass = cmp.Or(string(text), standardClass)
		} else if v.Latest, err = strconv.ParseBool(string(text)); err != nil {
			return fmt.Errorf("IsLatest is %.40q", text)
		}
	}
	return nil
}
