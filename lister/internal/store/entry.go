package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
)

// standardClass is the storage class of an object whose server names none.
const standardClass = "STANDARD"

// The fields of an entry that differ from one to the next.
const (
	keyField xmlscan.Field = iota + 1
	timeField
	etagField
	sizeField
	idField
)

var fields = map[string]xmlscan.Field{"Key": keyField, "LastModified": timeField, "ETag": etagField, "Size": sizeField, "VersionId": idField}

// fixed is what the entries of one form have in common.
type fixed struct {
	class                string
	latest, deleteMarker bool
}

// fits reads the next entry if it has that form. It leaves every doubt to entry.
func (s *scanner) fits(f *xmlscan.Form[fixed]) bool {
	var texts [idField + 1][]byte
	e, b := Entry{StorageClass: f.Fixed.class}, s.Rest()
	for i := range f.Blanks {
		blank := &f.Blanks[i]
		if len(b) < len(blank.Before) || string(b[:len(blank.Before)]) != blank.Before {
			return false
		}
		b = b[len(blank.Before):]
		var n int // what follows a blank begins with '<', so a time or a size must fill it
		switch blank.Field {
		case timeField:
			e.Modified, n = plainTime(b)
		case sizeField:
			e.Size, n = plainNumber(b)
		default:
			n = bytes.IndexByte(b, '<')
		}
		if n <= 0 && (n < 0 || blank.Field == timeField || blank.Field == sizeField) {
			return false
		}
		texts[blank.Field], b = b[:n], b[n:]
	}
	key, etag, id := texts[keyField], trimQuotes(trimEscapedQuotes(texts[etagField])), texts[idField]
	if len(key) == 0 || len(b) < len(f.End) || string(b[:len(f.End)]) != f.End {
		return false
	}
	m, start := s.memory, len(s.memory.text)
	if e.Key, e.ETag = m.Keep(key), m.Keep(etag); bytes.IndexByte(m.text[start:], '&') >= 0 || len(id) > 0 && bytes.IndexByte(id, '&') >= 0 {
		m.text = m.text[:start]
		return false
	}
	if s.kind == versionsReply {
		m.versions = append(m.versions, Version{ID: m.Keep(id), Latest: f.Fixed.latest, DeleteMarker: f.Fixed.deleteMarker})
	}
	m.Add(e)
	s.Leave(b[len(f.End):])
	return true
}

// entry reads the rest of an entry that began at from, and keeps its form.
func (s *scanner) entry(parent xmlscan.Tag, from int) error {
	e, v := Entry{StorageClass: standardClass}, Version{DeleteMarker: string(parent.Local()) == "DeleteMarker"}
	draft := xmlscan.Draft{From: from}
	err := s.Each(parent, func(tag xmlscan.Tag) (err error) {
		if string(tag.Local()) == "RestoreStatus" {
			draft.Unusual = true // so that no form has one, and a listing without them pays nothing
			e.Restore, err = s.restoreStatus(tag)
			return err
		}
		field := fields[string(tag.Local())]
		if err = s.field(&e, &v, tag, field); err == nil && field != 0 {
			s.Blank(&draft, tag, field)
		}
		return err
	})
	if err != nil {
		return err
	} else if e.Key == "" {
		return errors.New("an object has no key")
	}
	if s.kind == versionsReply {
		s.memory.versions = append(s.memory.versions, v)
	}
	s.memory.Add(e)
	s.forms.Keep(&s.Cursor, &draft, fixed{e.StorageClass, v.Latest, v.DeleteMarker})
	return nil
}

// field reads the child of an entry that tag started.
func (s *scanner) field(e *Entry, v *Version, tag xmlscan.Tag, f xmlscan.Field) error {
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
		e.Key = s.memory.Keep(text)
	case etagField:
		e.ETag = s.memory.Keep(trimQuotes(text))
	case timeField:
		e.Modified = parseTime(string(text))
	case sizeField:
		if e.Size, err = strconv.ParseInt(string(text), 10, 64); err != nil || e.Size < 0 {
			return fmt.Errorf("a size is %.40q", text)
		}
	case idField:
		v.ID = s.memory.Keep(text)
	default:
		if !latest {
			e.StorageClass = cmp.Or(string(text), standardClass)
		} else if v.Latest, err = strconv.ParseBool(string(text)); err != nil {
			return fmt.Errorf("IsLatest is %.40q", text)
		}
	}
	return nil
}
