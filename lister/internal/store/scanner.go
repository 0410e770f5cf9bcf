package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store/window"
	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
)

const (
	// maxReply is several times a page of 1,000 keys of 1,024 bytes, every byte escaped.
	maxReply = 32 << 20
	// usualEntry is more than most entries take.
	usualEntry = 1 << 10
)

// A replyKind has scanners of its own, since they remember the forms of its entries.
type replyKind struct {
	root, token string
	entries     []string
	scanners    sync.Pool
}

var (
	objectsReply  = &replyKind{root: "ListBucketResult", token: "NextContinuationToken", entries: []string{"Contents"}}
	versionsReply = &replyKind{root: "ListVersionsResult", token: "NextKeyMarker", entries: []string{"Version", "DeleteMarker"}}
)

// A scanner decodes a reply as it arrives, and hands nothing over before the last tag.
type scanner struct {
	xmlscan.Cursor
	kind  *replyKind
	forms xmlscan.Forms[fixed]

	memory *Memory
	page   Listing
	// What else the reply says about itself.
	toldTruncated, toldMarker, encoded bool
	keyCount                           int
}

// scan reads body to its end. With encoded set, its names are URL-encoded whether it says so or
// not. An error of body is returned as it is.
func (d *replyKind) scan(body io.Reader, encoded bool) (Listing, error) {
	s, ok := d.scanners.Get().(*scanner)
	if !ok {
		s = &scanner{kind: d}
	}
	defer func() {
		*s = scanner{Cursor: s.Cursor, kind: d, forms: s.forms}
		d.scanners.Put(s)
	}()
	s.memory = NewMemory()
	s.Open(body, window.Size, maxReply)
	err := s.document()
	if err == nil {
		err = s.complete(encoded || s.encoded)
	}
	if err == nil && d == versionsReply {
		err = s.addVersions(encoded || s.encoded)
	}
	if err := s.Close(err, func(why error) error { return badReply("%w", why) }); err != nil {
		return Listing{}, err
	}
	return s.page, nil
}

func (s *scanner) document() error {
	root, err := s.Root()
	switch name := string(root.Local()); {
	case err != nil:
		return err
	case name == objectsReply.root && s.kind != objectsReply:
		return noVersionsError("it answers ListObjectVersions with a list of objects")
	case name != s.kind.root || root.End:
		return fmt.Errorf("it begins %.200q", s.Buf)
	}
	for more := !root.Empty; more; {
		// A part of an entry at the window's end fits no form, and is not worth reading slowly.
		if s.forms.Read(s.fits); s.Need(usualEntry) {
			continue
		}
		pos, text := s.Pos, len(s.memory.text)
		if more, err = s.child(root); err != nil {
			s.Pos, s.memory.text, more = pos, s.memory.text[:text], true
			if !errors.Is(err, window.ErrShort) || !s.More() {
				return err
			}
		}
	}
	for s.Leave(nil); s.More(); { // a connection is reused only after its body's end
		s.Leave(nil)
	}
	return nil
}

// child reads one child of the root, or reports the root's end.
func (s *scanner) child(root xmlscan.Tag) (more bool, err error) {
	from := s.Pos
	tag, ok, err := s.Child(root)
	if !ok {
		return false, err
	}
	switch name := string(tag.Local()); name {
	case "Contents", "Version", "DeleteMarker":
		if slices.Contains(s.kind.entries, name) {
			return true, s.entry(tag, from)
		}
	case "CommonPrefixes":
		return true, s.folder(tag)
	case "IsTruncated", s.kind.token, "NextVersionIdMarker", "KeyMarker", "EncodingType", "KeyCount":
		text, err := s.Text(tag)
		if err != nil {
			return true, err
		}
		return true, s.set(name, string(text))
	}
	return true, s.Skip(tag)
}

func (s *scanner) set(name, text string) (err error) {
	switch name {
	case "IsTruncated":
		s.page.Truncated, err = strconv.ParseBool(text)
		s.toldTruncated = true
	case s.kind.token:
		s.page.Token = text
	case "NextVersionIdMarker":
		s.page.NextID = text
	case "KeyMarker":
		s.toldMarker = true
	case "EncodingType":
		s.encoded = text == "url"
	case "KeyCount":
		s.keyCount, err = strconv.Atoi(text)
	}
	if err != nil {
		return fmt.Errorf("%s is %.40q", name, text)
	}
	return nil
}

func (s *scanner) folder(parent xmlscan.Tag) error {
	var name string
	err := s.Each(parent, func(tag xmlscan.Tag) error {
		if string(tag.Local()) != "Prefix" {
			return s.Skip(tag)
		}
		text, err := s.Text(tag)
		name = s.memory.Keep(text)
		return err
	})
	if err != nil || name == "" {
		return cmp.Or(err, errors.New("a common prefix has no name"))
	}
	s.page.Folders = append(s.page.Folders, name)
	return nil
}

// complete checks the reply as a whole. Only now is it known whether names are URL-encoded, since
// EncodingType may come last.
func (s *scanner) complete(encoded bool) error {
	l, text := &s.page, s.memory.text
	l.Objects, l.Memory = s.memory.entries, s.memory
	if !s.toldTruncated {
		return errors.New("it does not say whether more follows")
	}
	if n := len(l.Objects) + len(l.Folders); n < s.keyCount {
		return fmt.Errorf("%w: it holds %d entries of %d", window.ErrShort, n, s.keyCount)
	}
	encoded = encoded && (bytes.IndexByte(text, '%') >= 0 || bytes.IndexByte(text, '+') >= 0)
	if !encoded && bytes.IndexByte(text, 0xff) < 0 {
		return nil
	}
	var names nameDecoder
	for i := range len(l.Objects) + len(l.Folders) {
		var name *string
		if i < len(l.Objects) {
			name = &l.Objects[i].Key
		} else {
			name = &l.Folders[i-len(l.Objects)]
		}
		if encoded && !names.decode(name) {
			return errors.New("a key is not URL-encoded, though it should be")
		}
		if strings.IndexByte(*name, keys.Top[0]) >= 0 && strings.Contains(*name, keys.Top) { // it lies past the end of its own folder
			return fmt.Errorf("%w, and cannot be placed among the others: %q", errUnlistable, *name)
		}
	}
	return nil
}

// addVersions completes a page of versions.
func (s *scanner) addVersions(encoded bool) error {
	l := &s.page
	if l.Truncated && !s.toldMarker && !s.encoded { // a proxy may have replaced its name
		return noVersionsError("it answers as SeaweedFS does, which loses some from one page to the next")
	}
	l.Versions = s.memory.versions
	for i := range l.Versions {
		l.Versions[i].ID = cmp.Or(l.Versions[i].ID, "null") // as some servers leave it out
		if l.Objects[i].Modified.IsZero() {
			return fmt.Errorf("a version of %q has no time", l.Objects[i].Key)
		}
	}
	// Ceph encodes the keys, and not the marker that repeats the last of them.
	plain := len(l.Objects) > 0 && l.Token == l.Objects[len(l.Objects)-1].Key || len(l.Folders) > 0 && l.Token == l.Folders[len(l.Folders)-1]
	if key, err := url.QueryUnescape(l.Token); encoded && !plain && err == nil {
		l.Token = key
	}
	return nil
}
