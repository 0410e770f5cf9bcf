package infer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A name is that of a folder or a file, with the parts of it that may spell a time.
type name struct {
	text  string
	file  bool
	parts []part // those of the date, and then the numbers that follow it
	date  int    // how many of the parts are the date's
	short bool   // it has no year, so only its neighbours can make it a time
	shape string // the same for names that spell a time alike; "" with no parts
	zone  string // the offset from UTC that follows the time, if any
}

// A part is a run of digits, or a month's name.
type part struct{ from, to int }

func (n *name) value(i int) string { return n.text[n.parts[i].from:n.parts[i].to] }

// before returns the text between a part and the one before, or the start of the name.
func (n *name) before(i int) string {
	if i == 0 {
		return n.text[:n.parts[0].from]
	}
	return n.text[n.parts[i-1].to:n.parts[i].from]
}

// hiveKey returns the key of a key=value folder, or "".
func (n *name) hiveKey() string {
	if key, _, ok := strings.Cut(n.text, "="); ok && !n.file {
		return key
	}
	return ""
}

func (n *name) isHive() bool { return n.hiveKey() != "" }

// dateKinds holds how dates are written, the surest first: Y is a year, n a small number, m a month's
// name, t three digits, and C a date or a count in one run of digits.
var dateKinds = []string{"Y-n-n", "Y-m-n", "n-n-Y", "n-m-Y", "m-n-Y", "C", "Y-t", "Y-n", "Y-m", "m-Y", "n-Y", "Y"}

var (
	joints  = []string{"", "-", "_", ".", " ", ":", "T", "W", "-W", "_W", "w", "-w", "Q", "-Q", "_Q", "q", "-q", "_to_", "-to-"}
	idLead  = regexp.MustCompile(`(?i)(^|[^a-z])(id|no|num|number|sku|build|version)[-_=]?$`)
	uuid    = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	tagged  = regexp.MustCompile(`^[A-F](19|20)\d{5,6}$`) // a letter and a date, which is also hexadecimal
	offset  = regexp.MustCompile(`\d\d:\d\d(?:\.\d+)?([-+](?:0\d|1[0-4]):?[034][05])(?:\D|$)|T[\d.]+(\+[01]\d:?[034][05]|-[01]\d:[034][05])(?:\D|$)`)
	region  = regexp.MustCompile(`^[a-z]{2}(-gov)?-[a-z]+-\d$`)
	unitsOf = map[string]unit{
		"y": year, "yr": year, "yyyy": year, "year": year, "q": quarter, "qtr": quarter, "quarter": quarter, "m": month, "mm": month, "mo": month, "mon": month, "month": month,
		"w": week, "wk": week, "week": week, "d": day, "dd": day, "day": day, "doy": day, "h": hour, "hh": hour, "hr": hour, "hour": hour, "min": minute, "minute": minute,
	}
)

// hint returns the unit that the last word of some text names, or zero.
func hint(text string) unit {
	text = strings.TrimRight(text, "=_-")
	return unitsOf[strings.ToLower(text[strings.LastIndexAny(text, "_-")+1:])]
}

func cut(text string, file bool, now time.Time) *name { return cutFrom(text, 0, file, now) }

// cutFrom looks for a time from some byte on.
func cutFrom(text string, from int, file bool, now time.Time) *name {
	n, to := &name{text: text, file: file}, len(text)
	if strings.ContainsAny(text, ":+") {
		if m := offset.FindStringSubmatchIndex(text[from:]); m != nil {
			to = from + max(m[2], m[4])
			n.zone = text[to : from+max(m[3], m[5])]
		}
	}
	n.parts = slices.DeleteFunc(partsOf(text[:to]), func(p part) bool { return p.from < from })
	var kinds []byte
	for i := range n.parts {
		joint := byte(' ')
		if i > 0 && slices.Contains(joints, n.before(i)) {
			joint = '-'
		}
		kinds = append(kinds, joint, kindOf(n.value(i), now))
	}
	all, at := string(kinds), -1
	for _, kind := range dateKinds {
		if at = strings.Index(all, kind); at >= 0 {
			n.date, n.shape = len(kind)/2+1, kind
			break
		}
	}
	if at < 0 && len(n.parts) > 0 && (len(n.value(0)) <= len("150405") || all[1] == 'm') && (n.before(0) == "" || hint(n.before(0)) != 0 || file && len(n.value(0)) == len("0102")) &&
		(file || n.parts[len(n.parts)-1].to == len(text) && !strings.Contains(all[1:], " ")) {
		at, n.short, n.date, n.shape = 1, true, 1, "n"
	}
	if at < 0 {
		return &name{text: text, file: file}
	}
	end := at/2 + n.date
	for end < len(n.parts) && all[2*end] == '-' {
		end++
	}
	n.parts = n.parts[at/2 : end]
	lead := n.before(0)
	if n.date == 1 && !n.short && (idLead.MatchString(lead) || n.shape == "Y" && n.isHive() && hint(lead) != year) {
		return &name{text: text, file: file}
	}
	if n.shape == "C" {
		n.shape += strconv.Itoa(len(n.value(0)))
	}
	for i := 1; i < n.date; i++ {
		n.shape += n.before(i)
	}
	if stop := stopOf(lead); stop != "" && !n.short && !n.isHive() {
		lead = strings.Repeat(stop, strings.Count(lead, stop))
	}
	n.shape = lead + "\x00" + n.shape
	return n
}

// stopOf returns the punctuation that ends some text, or "".
func stopOf(text string) string {
	if text != "" && strings.ContainsAny(text[len(text)-1:], "-_. ") {
		return text[len(text)-1:]
	}
	return ""
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func runOf(text string, in func(byte) bool) (n int) {
	for n < len(text) && in(text[n]) {
		n++
	}
	return n
}

// hashAt returns the length of the UUID or the hexadecimal word that starts some text, or 0.
func hashAt(text string) int {
	n := runOf(text, func(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' })
	switch {
	case n == 8 && uuid.MatchString(text):
		return 36
	case n < 8, n < 10 && tagged.MatchString(text[:n]), n < len(text) && isLetter(text[n]), runOf(text, isDigit) == n, n < 10 && strings.Contains(strings.ToLower(text[:n]), "dec"), n < 10 && strings.Contains(strings.ToLower(text[:n]), "feb"):
		return 0
	}
	return n
}

func partsOf(text string) (parts []part) {
	var n int
	for i := 0; i < len(text); i += max(n, 1) {
		if i == 0 || !isDigit(text[i-1]) && !isLetter(text[i-1]) {
			if n = hashAt(text[i:]); n > 0 {
				continue
			}
		}
		if n = runOf(text[i:], isDigit); n > 0 {
			parts = append(parts, part{i, i + n})
		} else if n = runOf(text[i:], isLetter); monthOf(text[i:i+n]) != 0 {
			parts = append(parts, part{i, i + n})
		}
	}
	return parts
}

func monthOf(word string) int {
	for m := time.January; len(word) >= 3 && m <= time.December; m++ {
		if whole := m.String(); strings.EqualFold(word, whole[:3]) || strings.EqualFold(word, whole) {
			return int(m)
		}
	}
	return 0
}

func kindOf(value string, now time.Time) byte {
	switch {
	case !isDigit(value[0]):
		return 'm'
	case len(value) <= 2:
		return 'n'
	case len(value) == 3:
		return 't'
	}
	for _, spelling := range spellings {
		var f fields
		if len(spelling) == 1 && f.read(spelling[0], value) && !f.time(now).IsZero() {
			if len(value) == 4 {
				return 'Y'
			}
			return 'C'
		}
	}
	return 'x'
}

// Class returns what the name of a folder has in common with its likes: the key of key=value, or else the name
// with its numbers and hashes taken out. A word is a class of its own.
func Class(folder string) string {
	if key, _, ok := strings.Cut(folder, "="); ok && key != "" {
		return key + "="
	} else if region.MatchString(folder) {
		return "#region"
	} else if monthOf(folder) != 0 {
		return "#"
	}
	var class []byte
	for rest := folder; rest != ""; {
		n := max(hashAt(rest), runOf(rest, isDigit))
		if letters := runOf(rest, isLetter); n == 0 && len(rest) < len(folder) && monthOf(rest[:letters]) != 0 {
			n = letters
		} else if n == 0 {
			class, rest = append(class, rest[:max(letters, 1)]...), rest[max(letters, 1):]
			continue
		}
		class, rest = append(class, '#'), rest[n:]
	}
	return string(class)
}

// Type returns a file's extension, with the one before it if it is that of a compression, or "".
func Type(key string) string {
	words := strings.Split(strings.ToLower(key[strings.LastIndexByte(key, '/')+1:]), ".")[1:]
	isType := func(i int) bool {
		return i >= 0 && words[i] != "" && len(words[i]) <= 8 && runOf(words[i], isDigit) < min(2, len(words[i])) && hashAt(words[i]) == 0 &&
			runOf(words[i], func(c byte) bool { return isLetter(c) || isDigit(c) }) == len(words[i])
	}
	last := len(words) - 1
	if !isType(last) {
		return ""
	} else if slices.Contains([]string{"gz", "bz2", "zst", "xz", "lz4", "snappy"}, words[last]) && isType(last-1) && len(words[last-1]) < 8 {
		return words[last-1] + "." + words[last]
	}
	return words[last]
}
