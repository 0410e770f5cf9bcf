package question

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// MostDoubts bounds the warnings about a long list of exclusions that was all written for another tool.
const MostDoubts = 20

// foresee returns the warnings about globs that need no request.
func (q *Question) foresee() (doubts []string) {
	if i := slices.IndexFunc(q.Sources, func(src Source) bool { return deepNote(src) != "" }); i >= 0 {
		doubts = append(doubts, deepNote(q.Sources[i]))
	}
	for _, p := range q.Exclusions[:len(q.Exclusions)-len(q.Exclude)] { // the keys will tell of the others
		if warning := q.foreseeExclusion(p); warning != "" && len(doubts) < MostDoubts {
			doubts = record.AppendNew(doubts, warning)
		}
	}
	for _, glob := range q.Exclude {
		if isAddress(glob) && len(doubts) < MostDoubts {
			doubts = record.AppendNew(doubts, addressNote(glob))
		}
	}
	return doubts
}

// Slip points out what is likely a mistake in the source's glob, or returns "".
func (src Source) Slip() string { return cmp.Or(placeholderNote(src), deepNote(src)) }

// deepNote points out a ** that crosses no folder, or returns "".
func deepNote(src Source) string {
	switch {
	case src.Named() || src.rooted || src.Variant != nil:
		return ""
	case deepInBraces.MatchString(src.Glob()):
		return fmt.Sprintf("in %q, ** is only *, since it is in braces: for any depth put it before them, as in **/*.{csv,json}, or give several resources", src.Glob())
	case deepened(src.Pattern) == "":
		return ""
	}
	return fmt.Sprintf("in %q, ** is only *, since it is not a whole segment: for any depth write %q", src.Glob(), deepened(src.Pattern))
}

// foreignWildcards are those of SQL and of regular expressions, in the order in which they are rewritten.
var foreignWildcards = []struct {
	form *regexp.Regexp
	glob string
}{
	{regexp.MustCompile(`%($|[^0-9A-Fa-f]|[0-9A-Fa-f](?:$|[^0-9A-Fa-f]))`), "*$1"},
	{regexp.MustCompile(`\\d`), "[0-9]"},
	{regexp.MustCompile(`\[\^/\][*+]|\\w[*+]|\.[*+]\??`), "*"},
	{regexp.MustCompile(`\](?:\+|\{[0-9]+(?:,[0-9]*)?\})`), "]*"},
	{regexp.MustCompile(`\((?:\?:)?([^()|]*\|[^()]*)\)`), "{$1}"},
	{regexp.MustCompile(`(\{[^{}|]*)\|([^{}]*\})`), "$1,$2"},
	{regexp.MustCompile(`\\([.-])|(^|/)\^|\$$`), "$1$2"},
}

// AsGlob offers the glob for a resource that has the wildcards of SQL or of a regular expression, or returns "".
func (src Source) AsGlob() string {
	path := src.Prefix + src.Glob()
	glob := path
	for _, w := range foreignWildcards {
		for range 16 { // a group has a bar for each alternative
			glob = w.form.ReplaceAllString(glob, w.glob)
		}
	}
	if glob == path || src.rooted {
		return ""
	}
	return fmt.Sprintf("a resource is a glob, so if that is SQL's %% or a regular expression, write %q", match.JoinURI(src.Bucket, glob))
}

var placeholder = regexp.MustCompile(`\{([\pL_][\pL\pN_-]*)\}`)

// placeholderNote points out a {name} that belongs in a partition path, or returns "".
func placeholderNote(src Source) string {
	m := placeholder.FindStringSubmatch(src.Glob())
	if m == nil || src.rooted {
		return ""
	}
	return fmt.Sprintf("in a resource, %s matches only the text %q: write %q, and name the folder in the partition path",
		m[0], m[1], match.JoinURI(src.Bucket, src.Prefix+placeholder.ReplaceAllString(src.Glob(), "*")))
}
