package prune

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// hiveKey reads a folder of the form name=value, as Hive writes it or as Iceberg does.
func hiveKey(folder string, iceberg bool) (Partition, bool) {
	i := strings.IndexByte(folder, '=')
	if i <= 0 {
		return Partition{}, false
	}
	name := folder[:i]
	if iceberg {
		name = strings.ReplaceAll(name, "+", " ")
	}
	return partition(unescape(name), folder[i+1:], iceberg), true
}

func partition(name, raw string, iceberg bool) Partition {
	if raw == hiveNull || iceberg && raw == "null" {
		return Partition{Name: name, Null: true}
	}
	if iceberg {
		raw = strings.ReplaceAll(raw, "+", " ")
	}
	return Partition{Name: name, Value: unescape(raw)}
}

// unescape decodes %XX once, and leaves all of s as it is if an escape is bad.
func unescape(s string) string {
	if strings.IndexByte(s, '%') >= 0 {
		if decoded, err := url.PathUnescape(s); err == nil {
			return decoded
		}
	}
	return s
}

// A template is a partition_path: the last folders above the file name.
type template []slot

// A slot is a placeholder with a name, or else a literal folder.
type slot struct{ name, text string }

// maxTemplate is the length of the longest key.
const maxTemplate = 1024

func parseTemplate(path string, log *warnings) (template, error) {
	if path == "" {
		return nil, nil
	}
	if len(path) > maxTemplate {
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(path), maxTemplate)
	}
	var t template
	named := false
	for text := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		s := slot{text: text}
		if name, ok := placeholder(text); ok {
			if t.has(name) {
				return nil, fmt.Errorf("has the placeholder %q twice", text)
			}
			s.name, named = name, true
		} else if strings.ContainsAny(text, "{}*") {
			log.add("", fmt.Sprintf("[partition_path] %q is a literal folder name: a placeholder is a whole segment, such as {year}, and key=value folders need no template", text))
			named = true
		}
		t = append(t, s)
	}
	if !named {
		return nil, errors.New("has no placeholder: name the folders, as in {year}/{month}/{day}")
	}
	return t, nil
}

func placeholder(segment string) (name string, ok bool) {
	if len(segment) < 3 || segment[0] != '{' || segment[len(segment)-1] != '}' {
		return "", false
	}
	name = segment[1 : len(segment)-1]
	return name, !strings.ContainsAny(name, "{}")
}

func (t template) has(name string) bool {
	return slices.ContainsFunc(t, func(s slot) bool { return s.name == name })
}

func (t template) String() string {
	texts := make([]string, len(t))
	for i, s := range t {
		texts[i] = s.text
	}
	return strings.Join(texts, "/")
}
