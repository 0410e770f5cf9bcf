package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

// Byte order has the high characters, U+E000 to U+FFFF, before the astral ones. UTF-16 has them after.
const firstHigh, firstAstral = "\uE000", "\U00010000"

func isHigh(b byte) bool   { return b == 0xEE || b == 0xEF }
func isAstral(b byte) bool { return b >= 0xF0 }

// CompareUTF16 compares in the order of UTF-16 code units.
func CompareUTF16(a, b string) int {
	if n := keys.Shared(a, b); n < len(a) && n < len(b) && (isHigh(a[n]) && isAstral(b[n]) || isAstral(a[n]) && isHigh(b[n])) {
		return strings.Compare(b, a)
	}
	return strings.Compare(a, b)
}

// A place is how far a chain has come on a server whose start is inclusive. It serves as the chain's token.
type place struct {
	start, token string // the server's
	// from is the lowest key that is still to be given. Owed, if set, is the lowest that the server
	// may have passed though it is still to be given. Both are in byte order.
	from, owed string
}

func placeOf(q Query, utf16 bool) (p place) {
	if q.Token != "" {
		_, _ = fmt.Sscanf(q.Token, "%q %q %q %q", &p.start, &p.token, &p.from, &p.owed) // we have written it
	} else if q.StartAfter != "" {
		p = startAt(q.StartAfter, q.Prefix, utf16)
		p.from += "\x00"
	}
	return p
}

func startAt(key, prefix string, utf16 bool) place {
	p := place{start: key, from: key}
	for i := len(prefix); utf16 && i < len(key); i++ {
		if isHigh(key[i]) {
			p.owed = key[:i] + firstAstral
		}
	}
	return p
}

// settle makes of a page the next entries in byte order, and gives it the token that goes on from them.
func (p place) settle(l *Listing, prefix string, utf16 bool) error {
	if l.Truncated && l.Token == "" {
		return badReply("it is truncated but has no token")
	}
	stop := keys.Top
	if p.token = l.Token; utf16 {
		last, err := l.sortUTF16()
		if err != nil {
			return err
		}
		stop = p.advance(l, last, prefix)
	}
	if p.from != "" || stop != keys.Top {
		outside := func(key string) bool { return key < p.from || key >= stop }
		l.Objects = slices.DeleteFunc(l.Objects, func(e Entry) bool { return outside(e.Key) })
		l.Folders = slices.DeleteFunc(l.Folders, outside)
	}
	if last, goesOn := strings.CutSuffix(stop, "\x00"); goesOn && last != "" && l.Truncated {
		p.from = max(p.from, stop)
	} else if stop != keys.Top {
		p, l.Truncated = startAt(stop, prefix, utf16), strings.HasPrefix(stop, prefix)
	}
	l.Token = fmt.Sprintf("%q %q %q %q", p.start, p.token, p.from, p.owed)
	return nil
}

// advance returns the key below which a sorted page has all there is. Last is the server's last entry.
// If the result is that and a zero byte, the server's token leads on. Otherwise it is a new start.
func (p *place) advance(l *Listing, last, prefix string) (stop string) {
	stop = cmp.Or(p.owed, keys.Top)
	if !l.Truncated {
		return stop
	} else if last == "" {
		return keys.Top
	}
	for i := len(prefix); i < len(last); i++ {
		if last[i] < firstHigh[0] {
			continue
		}
		switch stem := last[:i]; {
		case isHigh(last[i]) && p.from >= stem+firstAstral: // the rest of the stem has been given
			return min(stop, successor(stem))
		case isAstral(last[i]) && p.from < stem+firstAstral: // its high characters are yet to come
			if n, _ := l.search(stem); stem > p.from && n > len(l.Objects)/2 {
				return min(stop, stem) // the next page may well hold all of the stem
			}
			return min(stop, stem+firstHigh)
		}
	}
	if stop <= last {
		return stop
	}
	last += "\x00"
	if n, _ := l.search(last); n < len(l.Objects) {
		stop = min(stop, l.Objects[n].Key)
	}
	if n, _ := slices.BinarySearch(l.Folders, last); n < len(l.Folders) {
		stop = min(stop, l.Folders[n])
	}
	if stop != keys.Top {
		p.owed = stop
	}
	return last
}

func (l *Listing) search(key string) (int, bool) {
	return slices.BinarySearchFunc(l.Objects, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
}

// sortUTF16 puts a page in byte order, and returns the entry that was its last.
func (l *Listing) sortUTF16() (last string, _ error) {
	if !slices.IsSortedFunc(l.Objects, func(a, b Entry) int { return CompareUTF16(a.Key, b.Key) }) || !slices.IsSortedFunc(l.Folders, CompareUTF16) {
		return "", badReply("its names are not in UTF-16 order")
	}
	if n := len(l.Objects); n > 0 {
		last = l.Objects[n-1].Key
	}
	if n := len(l.Folders); n > 0 && CompareUTF16(l.Folders[n-1], last) > 0 {
		last = l.Folders[n-1]
	}
	slices.SortFunc(l.Objects, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	slices.Sort(l.Folders)
	return last, nil
}

// successor returns the lowest text after all that starts with stem, or keys.Top.
func successor(stem string) string {
	stem = strings.TrimRight(stem, string(utf8.MaxRune))
	r, size := utf8.DecodeLastRuneInString(stem)
	switch {
	case size == 0:
		return keys.Top
	case r == 0xD7FF:
		return stem[:len(stem)-size] + firstHigh
	}
	return stem[:len(stem)-size] + string(r+1)
}
