package form

import (
	"strings"
	"time"
)

// A Fit says how a piece fits the start of some text.
type Fit uint8

// The kinds of fit.
const (
	Misfit Fit = iota
	Short      // the text ends too soon to tell
	Fits
)

// Take returns the length of p's value at the start of s, which has no slash. Whole says that the
// name ends with s. Whether a part of a time is a possible one is for [When.With] to say.
func (p *Piece) Take(s string, whole bool) (int, Fit) {
	n := p.Width
	switch {
	case p.Kind == Literal:
		if n = len(p.Text); !strings.HasPrefix(s, p.Text) && !strings.HasPrefix(p.Text, s) {
			return 0, Misfit
		}
	case !strings.HasPrefix(s, p.Start) && (whole || !strings.HasPrefix(p.Start, s)):
		return 0, Misfit
	case p.field.named:
		if _, n = monthAt(s); !whole && len(s) < len("september") {
			return 0, Short
		} else if n == 0 {
			return 0, Misfit
		}
	case p.Kind == Name && n > 0:
		if leadingDigits(s) < min(n, len(s)) {
			return 0, Misfit
		}
	case p.Stop != "":
		if n = strings.Index(s, p.Stop); n < 0 {
			n = len(s) + 1
		}
	case p.Kind == Name:
		if n = len(s); !whole {
			return 0, Short
		}
	case n == 0: // an unpadded number
		if n = min(leadingDigits(s), 2); n == len(s) && n < 2 && !whole {
			return 0, Short
		} else if n == 0 {
			return 0, Misfit
		}
	}
	switch {
	case n <= len(s):
		return n, Fits
	case whole:
		return 0, Misfit
	}
	return 0, Short
}

// Fit returns how much of a whole name the segment stands for, if it fits.
func (s *Segment) Fit(name string) (length int, ok bool) {
	for i := range s.Pieces {
		n, fit := s.Pieces[i].Take(name[length:], true)
		if fit != Fits {
			return 0, false
		}
		length += n
	}
	return length, s.Open || length == len(name)
}

// Glob returns a glob for all the names that the segment fits, and some more.
func (s *Segment) Glob() string {
	var glob strings.Builder
	for _, p := range s.Pieces {
		switch {
		case p.Kind == Literal:
			glob.WriteString(quoter.Replace(p.Text))
		case p.Width == 0:
			glob.WriteString(p.Start + "*")
		case p.Kind == Name:
			glob.WriteString(strings.Repeat("[0-9]", p.Width))
		default:
			glob.WriteString(strings.Repeat("?", p.Width))
		}
	}
	if s.Open && !strings.HasSuffix(glob.String(), "*") {
		glob.WriteString("*")
	}
	return glob.String()
}

var quoter = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]")

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func leadingDigits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// Numeric reports whether s is all digits.
func Numeric(s string) bool { return s != "" && leadingDigits(s) == len(s) }

// monthAt returns the month whose English name starts s, whole or short and in any letter case, and its length.
func monthAt(s string) (month, length int) {
	for m := time.January; m <= time.December; m++ {
		name := m.String()
		for _, n := range []int{len(name), len("Sept"), len("Sep")} {
			if n <= min(len(s), len(name)) && strings.EqualFold(s[:n], name[:n]) && (n != len("Sept") || n == len(name) || m == time.September) {
				return int(m), n
			}
		}
	}
	return 0, 0
}
