package keys

import (
	"strings"
	"unicode/utf8"
)

// Top sorts after anything that a key can go on with, since UTF-8 never uses the byte 0xFF.
// It lets a range (after, until] begin or end exactly at the edge of a prefix.
const Top = "\xff\xff"

// MaxLen is the longest key, and so the longest StartAfter, that S3 takes.
const MaxLen = 1024

// End returns the bound after every key that starts with prefix.
func End(prefix string) string { return prefix + Top }

// Before returns the bound just before key.
func Before(key string) string {
	n := len(key) - 1
	switch {
	case n < 0:
		return ""
	case key[n] == 0:
		return key[:n]
	}
	return key[:n] + string([]byte{key[n] - 1}) + Top
}

// Next undoes Before: it returns the lowest key after a bound that ends in Top, and any other as it is.
func Next(bound string) string {
	if stem, ok := strings.CutSuffix(bound, Top); ok && stem != "" {
		return stem[:len(stem)-1] + string([]byte{stem[len(stem)-1] + 1})
	}
	return bound
}

// StartAfter returns a value at or shortly before bound that any server will take: valid UTF-8, not
// too long, without U+10FFFF, and with no control character or empty segment of our making. It
// returns "" if that would skip nothing under prefix.
func StartAfter(prefix, bound string) string {
	m := wholeRunes(bound[:min(len(bound), MaxLen-1)])
	if m, _, _ = strings.Cut(m, string(utf8.MaxRune)); m != bound {
		stem := strings.TrimRightFunc(m, func(r rune) bool { return r < ' ' || r == 0x7f })
		if strings.HasSuffix(stem, "//") || stem == "/" {
			stem = stem[:len(stem)-1] + "."
		}
		if m = stem; stem+"~" <= bound {
			m += "~"
		}
	}
	if !strings.HasPrefix(m, prefix) {
		return ""
	}
	return m
}

// A Range is the keys in (After, Until] that start with Prefix. An empty After or Until is no bound.
type Range struct {
	Prefix string `json:"prefix"`
	After  string `json:"after,omitempty"`
	Until  string `json:"until,omitempty"`
}

// Touches reports whether a key that starts with prefix can be within the bounds.
func (r Range) Touches(prefix string) bool {
	return (r.After == "" || r.After < End(prefix)) && (r.Until == "" || prefix <= r.Until)
}

// Bounded reports whether r is less than all of its prefix.
func (r Range) Bounded() bool { return r.After != "" || r.Until != "" }

// Last returns the upper bound, which is never "".
func (r Range) Last() string {
	if r.Until != "" {
		return r.Until
	}
	return End(r.Prefix)
}

// Scope returns the longest prefix that all the keys share.
func (r Range) Scope() string {
	if p := CommonPrefix(Next(r.After), r.Until); len(p) > len(r.Prefix) && strings.HasPrefix(p, r.Prefix) {
		return p
	}
	return r.Prefix
}

// Narrow returns the part of r that starts with a longer prefix.
func (r Range) Narrow(prefix string) Range {
	n := Range{Prefix: prefix}
	if r.After >= prefix {
		n.After = r.After
	}
	if r.Until < End(prefix) {
		n.Until = r.Until
	}
	return n
}

// Widen returns the same keys as a range under a shorter prefix.
func (r Range) Widen(prefix string) Range {
	if prefix == r.Prefix {
		return r
	}
	return Range{prefix, max(r.After, Before(r.Prefix)), r.Last()}
}

// Within returns the part of r that is in (after, until].
func (r Range) Within(after, until string) Range {
	return Range{r.Prefix, max(r.After, after), min(r.Last(), until)}
}
