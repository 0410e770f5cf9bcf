// Package xmlscan reads the small part of XML that listings use, without allocating.
package xmlscan

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister/internal/store/window"
)

// maxDepth bounds the nesting of an element that is skipped. S3's own is three.
const maxDepth = 32

// A Cursor reads what its window holds, and never asks for more. After an error, Pos is undefined.
type Cursor struct {
	window.Window

	text []byte // holds a text that had to be decoded
}

// A Tag is the start or the end of an element.
type Tag struct {
	Name       []byte // as written, with any namespace prefix
	Attributes []byte // as written
	End        bool   // </name>
	Empty      bool   // <name/>

	content int // where that begins
}

// Local returns the name without its namespace prefix.
func (t Tag) Local() []byte { return t.Name[bytes.IndexByte(t.Name, ':')+1:] }

// Eat moves past s if the input goes on with it.
func (c *Cursor) Eat(s string) bool {
	if end := c.Pos + len(s); end <= len(c.Buf) && string(c.Buf[c.Pos:end]) == s {
		c.Pos = end
		return true
	}
	return false
}

// Root returns the first tag of a document. It lasts when the window moves.
func (c *Cursor) Root() (Tag, error) {
	c.Eat("\uFEFF")
	root, err := c.Tag()
	root.Name = bytes.Clone(root.Name)
	return root, err
}

// Tag returns the next tag, passing over white space, comments and processing instructions.
func (c *Cursor) Tag() (Tag, error) {
	for {
		for c.Pos < len(c.Buf) && isSpace(c.Buf[c.Pos]) {
			c.Pos++
		}
		if c.Pos == len(c.Buf) {
			return Tag{}, window.ErrShort
		}
		if c.Buf[c.Pos] != '<' {
			return Tag{}, fmt.Errorf("text where a tag belongs: %.40q", c.Buf[c.Pos:])
		}
		passed, err := c.passAside()
		if err != nil {
			return Tag{}, err
		}
		if !passed {
			return c.tag()
		}
	}
}

// passAside moves past a comment or a processing instruction, if one comes next.
func (c *Cursor) passAside() (passed bool, err error) {
	switch {
	case c.Eat("<!--"):
		_, err = c.through("-->")
	case c.Eat("<?"):
		_, err = c.through("?>")
	default:
		return false, nil
	}
	return true, err
}

func (c *Cursor) through(end string) ([]byte, error) {
	rest := c.Buf[c.Pos:]
	n := bytes.Index(rest, []byte(end))
	if n < 0 {
		return nil, window.ErrShort
	}
	c.Pos += n + len(end)
	return rest[:n], nil
}

// tag reads the tag whose '<' is next.
func (c *Cursor) tag() (Tag, error) {
	c.Pos++
	t := Tag{End: c.Eat("/")}
	start := c.Pos
	for c.Pos < len(c.Buf) && !isSpace(c.Buf[c.Pos]) && c.Buf[c.Pos] != '>' && c.Buf[c.Pos] != '/' {
		c.Pos++
	}
	t.Name = c.Buf[start:c.Pos]
	var quote byte
	for ; c.Pos < len(c.Buf); c.Pos++ {
		switch b := c.Buf[c.Pos]; {
		case b == quote:
			quote = 0
		case quote != 0:
		case b == '"' || b == '\'':
			quote = b
		case b == '>':
			t.Attributes, t.Empty = c.Buf[start+len(t.Name):c.Pos], c.Buf[c.Pos-1] == '/' && !t.End
			c.Pos++
			t.content = c.Pos
			if len(t.Name) == 0 || bytes.IndexByte(t.Name, '<') >= 0 {
				return t, fmt.Errorf("a malformed tag %.40q", c.Buf[start:c.Pos])
			}
			return t, nil
		}
	}
	return t, window.ErrShort
}

// Child returns the next child of the element that parent started, or false at its end.
func (c *Cursor) Child(parent Tag) (child Tag, ok bool, err error) {
	if parent.Empty {
		return Tag{}, false, nil
	}
	if child, err = c.Tag(); err != nil || !child.End {
		return child, err == nil, err
	}
	return child, false, closes(child, parent)
}

// Each has read take every child of the element that parent started, from its start tag to its end.
func (c *Cursor) Each(parent Tag, read func(child Tag) error) error {
	for {
		child, ok, err := c.Child(parent)
		if !ok {
			return err
		}
		if err := read(child); err != nil {
			return err
		}
	}
}

func closes(end, start Tag) error {
	if !end.End || !bytes.Equal(end.Name, start.Name) {
		return fmt.Errorf("element %.40q is broken off by %.40q", start.Name, end.Name)
	}
	return nil
}

// Text returns the decoded content of the element that t started, which must have no children.
// The result is valid until the next call. Line ends are left as they are, since a server that
// does not escape them means them.
func (c *Cursor) Text(t Tag) ([]byte, error) {
	c.text = c.text[:0]
	if t.Empty {
		return c.text, nil
	}
	end, err := c.content()
	if err != nil {
		return nil, err
	}
	return c.text, closes(end, t)
}

// content adds character data to c.text and returns the tag after it.
func (c *Cursor) content() (Tag, error) {
	for {
		raw, err := c.through("<")
		if err != nil {
			return Tag{}, err
		}
		if c.text, err = unescape(c.text, raw); err != nil {
			return Tag{}, err
		}
		c.Pos--
		passed := c.Eat("<![CDATA[")
		if passed {
			raw, err = c.through("]]>")
			c.text = append(c.text, raw...)
		} else {
			passed, err = c.passAside()
		}
		if err != nil {
			return Tag{}, err
		}
		if !passed {
			return c.tag()
		}
	}
}

// Skip moves past the end of the element that t started.
func (c *Cursor) Skip(t Tag) error { return c.skip(t, maxDepth) }

func (c *Cursor) skip(t Tag, depth int) error {
	if depth == 0 {
		return fmt.Errorf("elements nested more than %d deep", maxDepth)
	}
	for !t.Empty {
		c.text = c.text[:0]
		next, err := c.content()
		if err != nil {
			return err
		}
		if next.End {
			return closes(next, t)
		}
		if err := c.skip(next, depth-1); err != nil {
			return err
		}
	}
	return nil
}

var entities = map[string]byte{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// unescape appends text to dst, with its entities and character references decoded.
func unescape(dst, text []byte) ([]byte, error) {
	for {
		amp := bytes.IndexByte(text, '&')
		if amp < 0 {
			return append(dst, text...), nil
		}
		dst = append(dst, text[:amp]...)
		name, rest, ok := bytes.Cut(text[amp+1:], []byte(";"))
		if b, named := entities[string(name)]; ok && named {
			dst = append(dst, b)
		} else if r, numeric := reference(name); ok && numeric {
			dst = utf8.AppendRune(dst, r)
		} else {
			return dst, fmt.Errorf("a bad entity at %.20q", text[amp:])
		}
		text = rest
	}
}

func reference(name []byte) (rune, bool) {
	digits, ok := bytes.CutPrefix(name, []byte("#"))
	base := 10
	if hex, isHex := bytes.CutPrefix(digits, []byte("x")); isHex {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(string(digits), base, 21)
	return rune(n), ok && err == nil && utf8.ValidRune(rune(n)) // 21 bits fit a rune
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }
