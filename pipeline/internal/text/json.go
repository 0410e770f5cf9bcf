package text

import (
	"regexp"
	"strings"
)

var (
	// Each pattern matches strings too, so as to step over them.
	jsonExtra     = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|(?://|#).*|(?s:/\*.*?\*/)|[\p{Zs}\x{200B}\x{FEFF}]+`)
	trailingComma = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|,\s*[}\]]`)
	codeFence     = regexp.MustCompile("(?m)^[ \t]*```\\w*[ \t]*$")
	requestLine   = regexp.MustCompile(`^\s*(?i:PUT|POST)[ \t]+[^\s{]+(?:[ \t]+HTTP/[\d.]+)?`)
)

// StrictJSON removes comments, odd spaces, trailing commas, Markdown fences and a request line.
// Lines keep their numbers.
func StrictJSON(text string) string {
	blank := func(s string) string {
		if s[0] == '"' {
			return s
		}
		return " " + strings.Repeat("\n", strings.Count(s, "\n"))
	}
	text = jsonExtra.ReplaceAllStringFunc(text, blank)
	text = codeFence.ReplaceAllString(text, "")
	text = requestLine.ReplaceAllStringFunc(text, blank)
	return trailingComma.ReplaceAllStringFunc(text, func(s string) string { return strings.TrimPrefix(s, ",") })
}
