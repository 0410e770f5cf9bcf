package form

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	wholeDate = regexp.MustCompile(`^((19|20)\d\d([-_.]\d\d?|\d\d|\d{4}|\d{6})|\d\d?[-_.]\d\d?[-_.](19|20)\d\d|1\d{9}|1\d{12})(\D|$)`)
	datePart  = regexp.MustCompile(`^\d\d?(\D|$)`)
	moreDate  = regexp.MustCompile(`^[-_.T]?\d[-_.:T\d]*$`)
)

// Resembles reports whether a name that does not fit has a date where the segment has one, spelled otherwise.
// Begun says that the folders above have given a part of it.
func (s *Segment) Resembles(name string, begun bool) bool {
	first := slices.IndexFunc(s.Pieces, func(p Piece) bool { return p.Kind == Time })
	for i := range s.Pieces {
		p := &s.Pieces[i]
		if i == first {
			if _, n := monthAt(name); !wholeDate.MatchString(name) && (!begun || !datePart.MatchString(name) && (n == 0 || n != len(name))) {
				return false
			}
		}
		n, fit := p.Take(name, true)
		if fit != Fits || p.Kind == Time && !Numeric(p.Value(name[:n])) {
			// Other words, or what comes after the time, tell kinds of file apart.
			return first >= 0 && i >= first && (p.Kind == Time || !strings.ContainsFunc(strings.Trim(p.Text, "T"), unicode.IsLetter) && i+1 < len(s.Pieces) && s.Pieces[i+1].Kind == Time)
		}
		name = name[n:]
	}
	return first >= 0 && moreDate.MatchString(name)
}

// StopsShort reports whether a name fits the segment as far as it goes, and ends before a literal.
func (s *Segment) StopsShort(name string) bool {
	for i := range s.Pieces {
		n, fit := s.Pieces[i].Take(name, true)
		if fit != Fits {
			return s.Pieces[i].Kind == Literal && strings.HasPrefix(s.Pieces[i].Text, name)
		}
		name = name[n:]
	}
	return false
}

var otherPadding = map[string]string{"{MM}": "{M}", "{M}": "{MM}", "{dd}": "{d}", "{d}": "{dd}", "{HH}": "{H}", "{H}": "{HH}", "{ww}": "{w}", "{w}": "{ww}"}

// Paddable reports whether p is a number that is written with a leading zero by some, and without by others.
func (p *Piece) Paddable() bool { return p.Kind == Time && otherPadding[p.Text] != "" }

// Repadded returns the segments once for each part of a time that is chosen and could be read with the other
// padding. That part then takes only the values which the padding changes, and those after it either padding.
func Repadded(segments []Segment, chosen func(placeholder string) bool) (all [][]Segment) {
	for first, p := range paddables(segments) {
		if !chosen(p.Text) {
			continue
		}
		other := slices.Clone(segments)
		for i := range other {
			other[i].Pieces = slices.Clone(other[i].Pieces)
		}
		for i, p := range paddables(other)[first:] {
			if p.field.either = i > 0; i == 0 {
				p.Width, p.field.last = 2-p.Width, 9
			} else {
				p.Width = 0
			}
			p.field.width = p.Width
		}
		all = append(all, other)
	}
	return all
}

// paddables returns the parts of a time that have an end, however they are padded.
func paddables(segments []Segment) (found []*Piece) {
	for _, s := range segments {
		for i := range s.Pieces {
			if rest := s.Pieces[i+1:]; s.Pieces[i].Paddable() && (len(rest) == 0 || rest[0].Kind == Literal && !isDigit(rest[0].Text[0])) {
				found = append(found, &s.Pieces[i])
			}
		}
	}
	return found
}

// Respelled returns the template of segments from Repadded, padded as the names that fit them are.
func Respelled(segments []Segment, names []string) string {
	var template strings.Builder
	for i, s := range segments[:min(len(segments), len(names))] {
		name := names[i]
		for _, p := range s.Pieces {
			n, _ := p.Take(name, true)
			if padded := len(p.Text) == len("{MM}"); p.Paddable() && (padded && n == 1 || !padded && n == 2 && name[0] == '0') {
				p.Text = otherPadding[p.Text]
			}
			template.WriteString(p.Text)
			name = name[n:]
		}
		if !s.Open {
			template.WriteByte('/')
		}
	}
	return template.String()
}
