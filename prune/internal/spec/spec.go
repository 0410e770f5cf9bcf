// Package spec parses partition_spec, which binds path keys to the columns inside the files.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// Limits far above any real spec. Entries do not nest.
const (
	MaxBytes   = 16 << 10
	MaxEntries = 256
)

// A Kind says what an Entry does.
type Kind uint8

// The kinds of entry.
const (
	Identity Kind = iota // the key's value is the column's
	Time                 // the key is a part of the column's date
	Lag                  // rows may be older than their folder
	Lead                 // rows may be newer than their folder
)

// An Entry is one item of the comma-separated list.
type Entry struct {
	Kind     Kind
	Key      string
	Column   string
	Unit     timeline.Unit // of a Time entry
	Seconds  bool          // the column counts seconds, not milliseconds
	Duration time.Duration // of a Lag or Lead entry
}

const name = "(`(?:[^`]|``)+`|[\\pL\\pN_@][\\pL\\pN_@.-]*)"

var (
	entryForm = regexp.MustCompile(`^(?:` + name + `\s*=\s*)?(?:(\w+)\s*\(\s*` + name + `\s*(?:,\s*([^(),]*?)\s*)?\)|` + name + `)$`)
	bareName  = regexp.MustCompile(`^[\pL\pN_@][\pL\pN_@.-]*$`)
	units     = map[string]timeline.Unit{"year": timeline.Year, "month": timeline.Month, "day": timeline.Day, "hour": timeline.Hour}
)

// Parse returns the entries that it could read, and an error for each of the others.
func Parse(text string) (entries []Entry, errs []error) {
	if len(text) > MaxBytes {
		return nil, []error{fmt.Errorf("is %d bytes long, and the limit is %d", len(text), MaxBytes)}
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	items := split(text)
	if len(items) > MaxEntries {
		return nil, []error{fmt.Errorf("has %d entries, and the limit is %d", len(items), MaxEntries)}
	}
	for i, item := range items {
		item = strings.TrimSpace(item)
		if e, err := parseEntry(item); err != nil {
			errs = append(errs, fmt.Errorf("entry %d, %.60q: %w", i+1, item, err))
		} else {
			entries = append(entries, e)
		}
	}
	return entries, errs
}

// split cuts at the commas outside parentheses and backticks.
func split(text string) (items []string) {
	var quoted, inside bool
	start := 0
	for i, c := range text {
		switch {
		case c == '`':
			quoted = !quoted
		case quoted:
		case c == '(' || c == ')':
			inside = c == '('
		case c == ',' && !inside:
			items = append(items, text[start:i])
			start = i + 1
		}
	}
	return append(items, text[start:])
}

func parseEntry(item string) (Entry, error) {
	m := entryForm.FindStringSubmatch(item)
	switch {
	case item == "":
		return Entry{}, errors.New("empty entry: remove the extra comma")
	case m == nil:
		return Entry{}, errors.New("expected [key=]transform(column[, unit]), key=column, column, lag(column, duration) or lead(column, duration); a name with other characters goes in backticks")
	}
	e := Entry{Key: unquote(m[1]), Column: unquote(m[3] + m[5])}
	function, argument := strings.ToLower(m[2]), m[4]
	defaultKey := e.Column
	switch function {
	case "", "identity":
		if argument != "" {
			return e, errors.New("identity takes no unit")
		}
	case "lag", "lead":
		if e.Key != "" {
			return e, fmt.Errorf("%s binds no path key: write %[1]s(%s, 15m) with no key", function, Quote(e.Column))
		}
		if e.Kind = Lag; function == "lead" {
			e.Kind = Lead
		}
		var err error
		e.Duration, err = timeline.ParseDuration(argument)
		return e, err
	default:
		if e.Kind, e.Unit, defaultKey = Time, units[function], function; e.Unit == 0 {
			return e, fmt.Errorf("unknown transform %.40q: use identity, year, month, day or hour", m[2])
		}
		e.Seconds = strings.EqualFold(argument, "epoch_second")
		if !e.Seconds && argument != "" && !strings.EqualFold(argument, "epoch_millis") {
			return e, fmt.Errorf("unknown unit %.40q: use epoch_second or epoch_millis", argument)
		}
	}
	e.Key = cmp.Or(e.Key, defaultKey)
	return e, nil
}

// Check returns the ways in which entries contradict one another.
func Check(entries []Entry) (errs []error) {
	timed := map[string]bool{}
	for _, e := range entries {
		timed[e.Column] = timed[e.Column] || e.Kind == Time
	}
	for i, e := range entries {
		if e.Key == "" && !timed[e.Column] {
			errs = append(errs, fmt.Errorf("%s has no time binding on its column: add one, such as day(%s)", e, Quote(e.Column)))
		}
		for _, earlier := range entries[:i] {
			if err := conflict(earlier, e); err != nil {
				errs = append(errs, err)
				break
			}
		}
	}
	return errs
}

func conflict(a, b Entry) error {
	sameColumn := a.Column == b.Column
	switch {
	case a.Key != "" && a.Key == b.Key && a.Kind != b.Kind:
		return fmt.Errorf("the key %q is bound both as an identity and as a time, by %s and %s", a.Key, a, b)
	case sameColumn && a.Kind == b.Kind && a.Key == b.Key:
		return fmt.Errorf("%s is a duplicate of %s", b, a)
	case sameColumn && a.Kind == Time && b.Kind == Time && a.Seconds != b.Seconds:
		return fmt.Errorf("%s and %s give one column two units: name the same unit in both", a, b)
	}
	return nil
}

// String writes the entry as Parse reads it.
func (e Entry) String() string {
	text, defaultKey := Quote(e.Column), e.Column
	switch e.Kind {
	case Identity:
	case Lag:
		return "lag(" + text + ", " + timeline.FormatDuration(e.Duration) + ")"
	case Lead:
		return "lead(" + text + ", " + timeline.FormatDuration(e.Duration) + ")"
	case Time:
		if e.Seconds {
			text += ", epoch_second"
		}
		text, defaultKey = e.Unit.String()+"("+text+")", e.Unit.String()
	}
	if e.Key != defaultKey {
		return Quote(e.Key) + "=" + text
	}
	return text
}

// Format writes entries as Parse reads them.
func Format(entries []Entry) string {
	items := make([]string, len(entries))
	for i, e := range entries {
		items[i] = e.String()
	}
	return strings.Join(items, ", ")
}

// Quote puts a name in backticks if it needs them.
func Quote(name string) string {
	if bareName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func unquote(name string) string {
	if !strings.HasPrefix(name, "`") {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}
