// Package match is the glob language that selects S3 objects: its patterns, the resources that
// hold them, and the default exclusions. Besides "does this path match?" it answers "what can
// match below this prefix?", which lets a lister skip folders.
//
//	Syntax          Matches
//	*               any run of characters but "/"
//	?               one character but "/"
//	**              as a whole segment, any number of segments
//	[a-c] [!a-c]    one character in, or not in, a set
//	{eu,us}         any one alternative
//	{01..12}        each whole number of a range
//
// There is no escape character; see [Quote]. Matching takes time linear in the path.
package match

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// metacharacters are the characters that make a path a pattern.
const metacharacters = "*?[{"

// maxPattern, in bytes, is twice what Linux lets one argument hold.
const maxPattern = 256 << 10

// A Pattern is a parsed glob. It never changes, so goroutines may share it. Match paths against
// it with a [Matcher].
type Pattern struct {
	text     string
	segments []segment
}

// Parse parses a glob of at most 256 KiB. Its error is a [*SyntaxError].
func Parse(glob string) (*Pattern, error) {
	if len(glob) > maxPattern {
		return nil, &SyntaxError{glob, fmt.Sprintf("it has %d bytes and the limit is %d: split it into several", len(glob), maxPattern)}
	}
	if !utf8.ValidString(glob) {
		return nil, &SyntaxError{glob, "it is not UTF-8, as every key is"}
	}
	segments, err := parseSegments(glob)
	if err != nil {
		return nil, &SyntaxError{glob, err.Error()}
	}
	return &Pattern{glob, segments}, nil
}

// String returns the glob as it was written.
func (p *Pattern) String() string { return p.text }

// Finite reports whether the pattern names its paths: it is made only of literal text, ranges
// and groups of literal alternatives.
func (p *Pattern) Finite() bool {
	return !slices.ContainsFunc(p.segments, func(s segment) bool { return hasWildcard(s.terms) })
}

func hasWildcard(terms []term) bool {
	return slices.ContainsFunc(terms, func(t term) bool {
		switch t := t.(type) {
		case star, class:
			return true
		case group:
			return slices.ContainsFunc(t, hasWildcard)
		}
		return false
	})
}

// Depth returns the number of slashes in every matching path, or -1 if that varies.
func (p *Pattern) Depth() int {
	depth := len(p.segments) - 1
	for _, s := range p.segments {
		n := slashes(s.terms)
		if s.deep() || n < 0 {
			return -1
		}
		depth += n
	}
	return depth
}

func slashes(terms []term) int {
	total := 0
	for _, t := range terms {
		switch t := t.(type) {
		case literal:
			total += strings.Count(string(t), "/")
		case group:
			n := slashes(t[0])
			for _, alternative := range t[1:] {
				if slashes(alternative) != n {
					return -1
				}
			}
			total += n
		}
	}
	return total
}

// Segments returns the glob cut at each slash that is outside a brace group.
func (p *Pattern) Segments() []string {
	texts := make([]string, len(p.segments))
	for i, s := range p.segments {
		texts[i] = s.text
	}
	return texts
}

// Quote returns the glob that matches exactly text. It is also safe in a list of resources.
func Quote(text string) string {
	return quoter.Replace(text)
}

var quoter = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", ",", "[,]")

// DefaultExclusions returns the globs that hide what is no data. The first four are Elasticsearch's:
// files whose names start with "_" or ".", and two folders. The rest are [StagingExclusions] and
// the folders in which tables keep their books.
func DefaultExclusions() []string {
	return slices.Concat([]string{"**/_*", "**/.*", "**/_temporary/**", "**/_delta_log/**"}, StagingExclusions()[1:],
		[]string{"**/.hoodie/**", "**/_spark_metadata/**", "**/_change_data/**", "**/_symlink_format_manifest/**"})
}

// StagingExclusions returns the globs that hide the unfinished work of Spark, Hive and their
// committers, and the objects that stand for folders in EMR.
func StagingExclusions() []string {
	return []string{
		"**/_temporary/**", "**/__magic/**", "**/__magic_job-*/**", "**/.spark-staging-*/**", "**/.emrfs_staging_*/**",
		"**/.hive-staging*/**", "**/_tmp.*/**", "**/_task_tmp.*/**", "**/*._COPYING_", "**/*_$folder$",
	}
}

// A SyntaxError says why a glob is refused.
type SyntaxError struct {
	Pattern string
	Reason  string
}

// Error gives the glob, shortened if it is long, and the reason.
func (e *SyntaxError) Error() string {
	return "Invalid glob pattern [" + shorten(e.Pattern) + "]: " + e.Reason
}

// shorten keeps a message to a few lines.
func shorten(text string) string {
	const most = 300
	if len(text) <= most {
		return text
	}
	return wholeRunes(text, most) + "..."
}

// wholeRunes cuts text to at most n bytes, between characters.
func wholeRunes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}
