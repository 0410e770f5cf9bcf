package xmlscan

import (
	"bytes"
	"slices"
)

// A Field numbers an element whose text is wanted, from 1 to 15. Zero is any other element.
type Field uint8

// A Form is an entry that has been read tag by tag, with the texts that vary left out. A later
// entry that has the same bytes around its texts is as well formed, and is read in one step.
type Form[T any] struct {
	Blanks []Blank
	End    string
	// Fixed is what the bytes around the texts say of the entry.
	Fixed T
}

// A Blank is the place of a text, which runs up to the next '<'.
type Blank struct {
	Before string
	Field  Field
}

// A Draft is the form of the entry that is being read tag by tag.
type Draft struct {
	// From is where the bytes after the last blank begin, and at first where the entry does.
	From int
	// Unusual says that the form is not to be kept.
	Unusual bool

	blanks []Blank
	seen   uint16
}

// Blank leaves out of a draft the text of the element that t started, and that has just ended.
func (c *Cursor) Blank(d *Draft, t Tag, f Field) {
	n := bytes.IndexByte(c.Buf[t.content:c.Pos], '<')
	plain := t.content+n+len("</>")+len(t.Name) == c.Pos
	if plain {
		d.blanks, d.From = append(d.blanks, Blank{string(c.Buf[d.From:t.content]), f}), t.content+n
	}
	if f != 0 {
		d.Unusual, d.seen = d.Unusual || !plain && !t.Empty || d.seen&(1<<f) != 0, d.seen|1<<f
	}
}

// maxForms is enough for a page that mixes storage classes, kinds of checksum and kinds of version.
const maxForms = 16

// Forms are those that a scanner has met. They outlast a page.
type Forms[T any] struct {
	all  []Form[T]
	last int // the one that last fitted
}

// Keep adds the form of the entry that has just ended at c.
func (fs *Forms[T]) Keep(c *Cursor, d *Draft, fixed T) {
	if d.Unusual {
		return
	}
	f := Form[T]{d.blanks, string(c.Buf[d.From:c.Pos]), fixed}
	if !slices.ContainsFunc(fs.all, func(g Form[T]) bool { return g.End == f.End && slices.Equal(g.Blanks, f.Blanks) }) {
		fs.all = append(fs.all[:min(len(fs.all), maxForms-1)], f)
		fs.last = len(fs.all) - 1
	}
}

// Read reads entries for as long as they fit a form. Fits reads the next if it has the given one.
func (fs *Forms[T]) Read(fits func(*Form[T]) bool) {
	for misses := 0; misses < len(fs.all); {
		if fits(&fs.all[fs.last]) {
			misses = 0
		} else {
			misses, fs.last = misses+1, (fs.last+1)%len(fs.all)
		}
	}
}
