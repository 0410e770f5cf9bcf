package azure

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/internal/store/window"
	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
	"github.com/s3scan/s3scan/lister/redact"
)

const (
	// longest is the most that one element may take. So much is in the window before each is read.
	longest = window.Size / 2
	// maxReply holds 5,000 of the longest names, every byte escaped.
	maxReply = 64 << 20
)

// The elements of a blob.
const (
	otherField xmlscan.Field = iota
	nameField
	timeField
	etagField
	sizeField
	md5Field
	tierField // this and the next are part of a form, since they have few values
	typeField
	steadyField
)

var fields = map[string]xmlscan.Field{
	"Name": nameField, "Last-Modified": timeField, "Etag": etagField, "Content-Length": sizeField, "Content-MD5": md5Field,
	"AccessTier": tierField, "ResourceType": typeField, "BlobType": steadyField, "AccessTierInferred": steadyField,
	"LeaseStatus": steadyField, "LeaseState": steadyField, "ServerEncrypted": steadyField,
}

// fixed is what the blobs of one form have in common.
type fixed struct {
	tier      string
	directory bool
}

// A scanner decodes a reply to List Blobs as it arrives, and hands nothing over before the last tag.
type scanner struct {
	xmlscan.Cursor
	forms xmlscan.Forms[fixed]
	bare  bool
	page  driver.Page

	// These are of the blob in hand.
	texts [tierField][]byte
	etag  []byte
	fixed fixed
	draft xmlscan.Draft
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// scan reads body to its end, and returns its error as it is. If bare, objects have only keys and sizes.
func scan(body io.Reader, bare bool, secrets []string) (driver.Page, error) {
	s, _ := scanners.Get().(*scanner)
	defer scanners.Put(s)
	s.bare, s.page = bare, driver.Page{Memory: driver.NewMemory()}
	s.Open(body, window.Size, maxReply)
	if err := s.Close(s.document(), func(why error) error { return store.Unusable(redact.Error(why, secrets...)) }); err != nil {
		return driver.Page{}, err
	}
	s.page.Objects, s.page.Truncated = s.page.Memory.Entries(), s.page.Token != ""
	return s.page, nil
}

func (s *scanner) document() error {
	root, err := s.Root()
	if errors.Is(err, window.ErrShort) {
		return err
	} else if err != nil || string(root.Name) != "EnumerationResults" || root.End {
		return fmt.Errorf("it begins %.200q", s.Buf)
	}
	var toldBlobs, toldMarker bool
	err = s.Each(root, func(tag xmlscan.Tag) error {
		defer s.Need(longest)
		switch string(tag.Name) {
		case "Blobs":
			toldBlobs = true
			return s.blobs(xmlscan.Tag{Name: []byte("Blobs"), Empty: tag.Empty})
		case "NextMarker":
			text, err := s.Text(tag)
			toldMarker, s.page.Token = true, string(text)
			return err
		}
		return s.Skip(tag)
	})
	switch {
	case err != nil:
		return err
	case !toldBlobs || !toldMarker:
		return errors.New("it does not say which blobs there are, and whether more follow")
	case len(bytes.TrimSpace(s.Rest())) > 0 || s.More():
		return errors.New("it goes on after its end")
	}
	return nil
}

func (s *scanner) blobs(parent xmlscan.Tag) error {
	for !parent.Empty {
		if s.forms.Read(s.fits); s.Need(longest) {
			continue
		}
		s.draft = xmlscan.Draft{From: s.Pos}
		tag, more, err := s.Child(parent)
		if !more {
			return err
		}
		if err := s.entry(tag); err != nil {
			return err
		}
	}
	return nil
}

// fits reads the next blob if it has that form. It leaves every doubt to entry.
func (s *scanner) fits(f *xmlscan.Form[fixed]) bool {
	b := s.Rest()
	clear(s.texts[:])
	for i := range f.Blanks {
		before := f.Blanks[i].Before
		if len(b) < len(before) || string(b[:len(before)]) != before {
			return false
		}
		b = b[len(before):]
		n := bytes.IndexByte(b, '<')
		if n < 0 {
			return false
		}
		s.texts[f.Blanks[i].Field], b = b[:n], b[n:]
	}
	if len(b) < len(f.End) || string(b[:len(f.End)]) != f.End || bytes.IndexByte(s.Buf[s.Pos:len(s.Buf)-len(b)], '&') >= 0 || s.add(f.Fixed) != nil {
		return false
	}
	s.Leave(b[len(f.End):])
	return true
}

// entry reads the rest of a blob or a folder.
func (s *scanner) entry(tag xmlscan.Tag) error {
	s.fixed = fixed{tier: noTier}
	clear(s.texts[:])
	if err := s.children(tag); err != nil {
		return err
	}
	switch name := s.texts[nameField]; {
	case string(tag.Name) == "BlobPrefix" && len(name) > 0:
		s.page.Folders = append(s.page.Folders, s.page.Memory.Keep(name))
		return nil
	case string(tag.Name) != "Blob":
		return fmt.Errorf("%.40q is neither a blob nor a folder with a name", tag.Name)
	}
	s.forms.Keep(&s.Cursor, &s.draft, s.fixed)
	return s.add(s.fixed)
}

func (s *scanner) children(parent xmlscan.Tag) error {
	inProperties := string(parent.Name) == "Properties"
	return s.Each(parent, func(tag xmlscan.Tag) error {
		switch f := fields[string(tag.Name)]; {
		case !inProperties && string(tag.Name) == "Properties":
			return s.children(tag)
		case f != otherField && inProperties != (f == nameField):
			return s.field(tag, f)
		}
		err := s.Skip(tag)
		if err == nil {
			s.Blank(&s.draft, tag, otherField)
		}
		return err
	})
}

func (s *scanner) field(tag xmlscan.Tag, f xmlscan.Field) error {
	text, err := s.Text(tag)
	switch {
	case err != nil:
		return err
	case f == tierField && len(text) > 0:
		s.fixed.tier = string(text)
	case f == typeField:
		s.fixed.directory = string(text) == "directory"
	case f == nameField && bytes.Contains(tag.Attributes, []byte("Encoded")) && bytes.Contains(tag.Attributes, []byte("true")):
		name, err := url.QueryUnescape(string(text))
		if s.texts[f], s.draft.Unusual = []byte(name), true; err != nil {
			return fmt.Errorf("the name %.100q is not encoded, though it says so", text)
		}
	case f < tierField:
		s.texts[f] = bytes.Clone(text)
		s.Blank(&s.draft, tag, f)
	}
	return nil
}

// add puts the blob whose texts are in hand in the page, unless it is a directory.
func (s *scanner) add(f fixed) error {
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
