package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
)

const (
	// maxReply is several times a page of 1,000 keys of 1,024 bytes, every byte escaped.
	maxReply = 32 << 20
	// window is how much of a reply is held at once, and so the longest single entry.
	window = 64 << 10
	// usualEntry is more than most entries take.
	usualEntry = 1 << 10
)

var (
	errCutShort = badReply("it is cut short")
	errOversize = badReply("it is larger than any listing")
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
	kind *replyKind
	body io.Reader
	read int
	eof  bool

	memory  *Memory
	folders []string
	head

	// These outlast a page.
	forms []form
	form  int // the one that last fitted
}

// head is what a reply says about itself.
type head struct {
	truncated, toldTruncated bool
	encoded, toldMarker      bool
	toldRestore              bool
	token, nextID            string
	keyCount                 int
}

// scan reads body to its end. With encoded set, its names are URL-encoded whether it says so or
// not. An error of body is returned as it is.
func (d *replyKind) scan(body io.Reader, encoded bool) (Listing, error) {
	s, ok := d.scanners.Get().(*scanner)
	if !ok {
		s = &scanner{Cursor: xmlscan.Cursor{Buf: make([]byte, 0, window)}, kind: d}
	}
	defer func() {
		s.body, s.memory, s.folders = nil, nil, nil
		d.scanners.Put(s)
	}()
	s.Buf, s.Pos, s.body, s.read, s.eof = s.Buf[:0], 0, body, 0, false
	s.memory, s.head = memories.Get().(*Memory), head{}
	if err := s.document(); err != nil {
		return Listing{}, err
	}
	l, err := s.listing(encoded || s.encoded)
	if err == nil && d == versionsReply {
		err = s.addVersions(&l, encoded || s.encoded)
	}
	return l, err
}

func (s *scanner) document() error {
	var root xmlscan.Tag
	err := s.whole(func() (err error) {
		s.Eat("\uFEFF")
		root, err = s.Tag()
		return err
	})
	if errors.Is(err, errCutShort) && s.read == 0 {
		return badReply("it has no body")
	} else if err != nil {
		return err
	}
	if name := string(root.Local()); name == objectsReply.root && s.kind != objectsReply {
		return noVersionsError("it answers ListObjectVersions with a list of objects")
	} else if name != s.kind.root || root.End {
		return badReply("it begins %.200q", s.Buf)
	}
	root.Name = bytes.Clone(root.Name)

	for more := !root.Empty; more; {
		// A part of an entry at the window's end fits no form, and is not worth reading slowly.
		if s.quickEntries(); len(s.Buf)-s.Pos < usualEntry && !s.eof {
			if err := s.fill(); err != nil {
				return err
			}
			continue
		}
		if err := s.whole(func() (err error) { more, err = s.child(root); return err }); err != nil {
			return err
		}
	}
	for !s.eof { // a connection is reused only after its body's end
		s.Pos = len(s.Buf)
		if err := s.fill(); err != nil {
			return err
		}
	}
	return nil
}

// whole runs step, and runs it again with more input for as long as it falls short.
func (s *scanner) whole(step func() error) error {
	for {
		pos, text := s.Pos, len(s.memory.text)
		err := step()
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, xmlscan.ErrShort) && (s.read > 2 || s.eof): // it may be half a BOM
			return badReply("%w", err)
		case s.eof:
			return errCutShort
		}
		s.Pos, s.memory.text = pos, s.memory.text[:text]
		if err := s.fill(); err != nil {
			return err
		}
	}
}

// fill drops what has been read and reads more.
func (s *scanner) fill() error {
	kept := copy(s.Buf, s.Buf[s.Pos:])
	if kept == window || s.read > maxReply {
		return errOversize
	}
	n, err := s.body.Read(s.Buf[kept:window])
	s.Buf, s.Pos, s.read = s.Buf[:kept+n], 0, s.read+n
	if err == io.EOF { // only a bare EOF is a clean end
		s.eof, err = true, nil
	}
	return err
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

func (h *head) set(name, text string) (err error) {
	switch name {
	case "IsTruncated":
		h.truncated, err = strconv.ParseBool(text)
		h.toldTruncated = true
	case "NextContinuationToken", "NextKeyMarker":
		h.token = text
	case "NextVersionIdMarker":
		h.nextID = text
	case "KeyMarker":
		h.toldMarker = true
	case "EncodingType":
		h.encoded = text == "url"
	case "KeyCount":
		h.keyCount, err = strconv.Atoi(text)
	}
	if err != nil {
		return fmt.Errorf("%s is %.40q", name, text)
	}
	return nil
}

func (s *scanner) folder(parent xmlscan.Tag) error {
	var name string
	for {
		tag, ok, err := s.Child(parent)
		if err != nil {
			return err
		}
		if !ok {
			break
		}
		if string(tag.Local()) == "Prefix" {
			var text []byte
			text, err = s.Text(tag)
			name = s.memory.keep(text)
		} else {
			err = s.Skip(tag)
		}
		if err != nil {
			return err
		}
	}
	if name == "" {
		return errors.New("a common prefix has no name")
	}
	s.folders = append(s.folders, name)
	return nil
}

// listing checks the reply as a whole. Only now is it known whether names are URL-encoded, since
// EncodingType may come last.
func (s *scanner) listing(encoded bool) (Listing, error) {
	l := Listing{Objects: s.memory.entries, Folders: s.folders, Truncated: s.truncated, Token: s.token, Memory: s.memory, toldRestore: s.toldRestore}
	if !s.toldTruncated {
		return Listing{}, badReply("it does not say whether more follows")
	}
	if n := len(l.Objects) + len(l.Folders); n < s.keyCount {
		return Listing{}, fmt.Errorf("%w: it holds %d entries of %d", errCutShort, n, s.keyCount)
	}
	text := s.memory.text
	encoded = encoded && (bytes.IndexByte(text, '%') >= 0 || bytes.IndexByte(text, '+') >= 0)
	if !encoded && bytes.IndexByte(text, 0xff) < 0 {
		return l, nil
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
			return Listing{}, badReply("a key is not URL-encoded, though it should be")
		}
		if strings.IndexByte(*name, keys.Top[0]) >= 0 && strings.Contains(*name, keys.Top) { // it lies past the end of its own folder
			return Listing{}, badReply("%w, and cannot be placed among the others: %q", errUnlistable, *name)
		}
	}
	return l, nil
}

// addVersions completes a page of versions.
func (s *scanner) addVersions(l *Listing, encoded bool) error {
	if s.truncated && !s.toldMarker && !s.encoded { // a proxy may have replaced its name
		return noVersionsError("it answers as SeaweedFS does, which loses some from one page to the next")
	}
	l.Versions, l.NextID = s.memory.versions, s.nextID
	for i := range l.Versions {
		if l.Versions[i].ID == "" {
			l.Versions[i].ID = "null" // as some servers leave it out
		}
		if l.Objects[i].Modified.IsZero() {
			return badReply("a version of %q has no time", l.Objects[i].Key)
		}
	}
	// Ceph encodes the keys, and not the marker that repeats the last of them.
	plain := len(l.Objects) > 0 && l.Token == l.Objects[len(l.Objects)-1].Key || len(l.Folders) > 0 && l.Token == l.Folders[len(l.Folders)-1]
	if key, err := url.QueryUnescape(l.Token); encoded && !plain && err == nil {
		l.Token = key
	}
	return nil
}
