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

// Repad returns the template with the other padding for those placeholders, and its segments, in which they
// take only the values that the padding changes. There are none if such names could not be read.
func Repad(template string, placeholders []string) (string, []Segment) {
	var pairs, others []string
	for _, text := range placeholders {
		pairs, others = append(pairs, text, otherPadding[text]), append(others, otherPadding[text])
	}
	template = strings.NewReplacer(pairs...).Replace(template)
	segments, _ := Parse(template)
	for _, p := range pieces(segments, Time) {
		if slices.Contains(others, p.Text) {
			p.field.last = 9
		}
	}
	return template, segments
}
