// Package form parses a layout's template, which says how keys begin, and reads names by it.
package form

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxBytes is the length of the longest key.
const MaxBytes = 1024

// A Segment is the part of a template that stands for the name of one folder or file.
type Segment struct {
	Text   string
	Pieces []Piece
	// Open says that no slash follows, so the segment is only how a name starts.
	Open bool
}

// A Kind says what a Piece stands for.
type Kind uint8

// The kinds of piece.
const (
	Literal Kind = iota
	Name         // any text up to Stop
	Time         // a part of a time
)

// A Piece is literal text or a placeholder.
type Piece struct {
	Kind Kind
	Text string // as the template writes it
	Key  string // the path key that takes its value, if any
	Stop string // the character that ends a Name; empty if only the segment's end does
	// Width is how many digits it has, if that is fixed.
	Width int
	// Start is how every value of a Name starts.
	Start string

	field  field
	offset int // in the template, in bytes
}

var keyName = regexp.MustCompile(`^[\pL_@][\pL\pN_@.-]*$`)

// Parse cuts a template at its slashes. An error says where the fault is.
func Parse(template string) ([]Segment, error) {
	switch {
	case len(template) > MaxBytes:
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(template), MaxBytes)
	case !utf8.ValidString(template):
		return nil, errorAt(template, 0, "it is not UTF-8, as every key is")
	case strings.HasPrefix(template, "/"), strings.Contains(template, "://"):
		return nil, errorAt(template, 0, "a template starts below the root, as in {region}/{yyyy}/{MM}/{dd}/")
	}
	if at := percentField.FindStringIndex(template); at != nil {
		return nil, errorAt(template, at[0], fmt.Sprintf("a part of a time is in braces: write {%s}", percentFields[template[at[0]+1]]))
	}
	var segments []Segment
	for at := 0; at < len(template); {
		text, _, closed := strings.Cut(template[at:], "/")
		s := Segment{Text: text, Open: !closed}
		for end := at + len(text); at < end; {
			if text := runOfFields.FindString(template[at:]); strings.Trim(strings.ToLower(text), "{ym}") != "" || strings.Contains(strings.ToLower(text), "ym") {
				return nil, errorAt(template, at, "each part of a time has its own braces, as in {yyyy}-{MM}-{dd}")
			}
			p, problem := readPiece(template[at:end])
			if n := len(s.Pieces); problem == "" && n > 0 {
				before := &s.Pieces[n-1]
				if problem = before.precede(&p); problem != "" && before.lookalike() != "" {
					return nil, errorAt(template, before.offset, before.lookalike())
				}
			}
			if problem != "" {
				return nil, errorAt(template, at, problem)
			}
			p.offset = at
			s.Pieces, at = append(s.Pieces, p), at+len(p.Text)
		}
		segments, at = append(segments, s), at+1
	}
	if p, problem := checkNames(segments); p != nil {
		return nil, errorAt(template, p.offset, problem)
	}
	if p, problem := checkTimes(template, segments); p != nil {
		for _, name := range pieces(segments, Name) {
			if warning := name.lookalike(); warning != "" { // likely the part that is missing
				return nil, errorAt(template, name.offset, warning)
			}
		}
		return nil, errorAt(template, p.offset, problem)
	}
	return segments, nil
}

func errorAt(template string, offset int, problem string) error {
	return fmt.Errorf("position %d, near %.20q: %s", utf8.RuneCountInString(template[:offset])+1, template[offset:], problem)
}

func readPiece(s string) (_ Piece, problem string) {
	switch n := strings.IndexAny(s, "{}*"); {
	case n < 0:
		return Piece{Text: s}, ""
	case n > 0:
		return Piece{Text: s[:n]}, ""
	case strings.HasPrefix(s, "**"):
		return Piece{}, "write one * for each folder; whatever follows the template is selected anyway"
	case s[0] == '*':
		return Piece{Kind: Name, Text: "*"}, ""
	case s[0] == '}':
		return Piece{}, "this } closes nothing: a placeholder is written as {region}"
	}
	name, _, closed := strings.Cut(s[1:], "}")
	f, timed := fields[name]
	switch {
	case !closed:
		return Piece{}, "the } is missing: a placeholder is written as {region}"
	case timed:
		return Piece{Kind: Time, Text: s[:len(name)+2], Key: f.key(), Width: f.width, field: f}, ""
	case !keyName.MatchString(name):
		return Piece{}, "braces hold one name, such as {region}, or a part of a time, such as {yyyy}"
	}
	return Piece{Kind: Name, Text: s[:len(name)+2], Key: name}, ""
}

var runOfFields = regexp.MustCompile(`(?i)^\{(?:(?:yyyy|yy|MM|dd|HH|ss)[-_.:T/]?){2,}\}`)

// precede makes sure that a name shows where p ends and next starts.
func (p *Piece) precede(next *Piece) (problem string) {
	unpadded := p.Kind == Time && p.Width == 0 && !p.field.named
	switch {
	case (p.Kind == Name || unpadded) && next.Kind != Literal, unpadded && isDigit(next.Text[0]):
		return fmt.Sprintf("nothing shows where %.40s ends: put text after it, as in %.40[1]s-", p.Text)
	case p.Kind == Name:
		_, size := utf8.DecodeRuneInString(next.Text)
		p.Stop = next.Text[:size]
	}
	return ""
}

// checkNames returns a name that comes twice. It takes a path key from a part of a time if the
// template has another use for it, as day={yyyy}-{MM}-{dd} has.
func checkNames(segments []Segment) (_ *Piece, problem string) {
	var taken, names []string
	for _, s := range segments {
		if key, _, ok := strings.Cut(s.Text, "="); ok && (len(s.Pieces) != 2 || s.Pieces[0].Text != key+"=" || s.Pieces[1].Key != key) {
			taken = append(taken, key)
		}
	}
	for _, p := range pieces(segments, Name) {
		if p.Key != "" && slices.Contains(names, p.Key) {
			return p, "the name comes twice: write * for one of them"
		}
		names = append(names, p.Key)
	}
	for _, p := range pieces(segments, Time) {
		if slices.Contains(taken, p.Key) || slices.Contains(names, p.Key) {
			p.Key = ""
		}
	}
	return nil, ""
}

func pieces(segments []Segment, kind Kind) (found []*Piece) {
	for _, s := range segments {
		for i := range s.Pieces {
			if s.Pieces[i].Kind == kind {
				found = append(found, &s.Pieces[i])
			}
		}
	}
	return found
}
