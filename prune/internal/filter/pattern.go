package filter

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// maxPatternSteps bounds the compiled size of all RLIKE patterns of a filter, and so their memory
// and the work for each character of a value. a{1000} is a thousand steps.
const maxPatternSteps = 100_000

// compileLike reads * as any run of characters, ? as any one, and \ as an escape.
func (p *parser) compileLike(pattern token) *regexp.Regexp {
	var b strings.Builder
	escaped := false
	for _, r := range pattern.text {
		switch {
		case !escaped && r == '\\':
			escaped = true
			continue
		case !escaped && r == '*':
			b.WriteString(".*")
		case !escaped && r == '?':
			b.WriteString(".")
		default:
			b.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = false
	}
	if escaped {
		b.WriteString(`\\`)
	}
	re, err := compileWhole(b.String())
	if err != nil {
		p.fail(pattern.offset, "the pattern of LIKE is too long: no key has more than 1,024 bytes")
	}
	return re
}

func compileWhole(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile(`(?s)^(?:` + pattern + `)$`)
}

// compileRLike compiles a regular expression in Go's syntax, which matches in linear time.
func (p *parser) compileRLike(pattern token) *regexp.Regexp {
	var re *regexp.Regexp
	tree, err := syntax.Parse(pattern.text, syntax.Perl) // alone, or "a)|(b" would escape the anchors
	if err == nil {
		if p.patternSteps += steps(tree); p.patternSteps > maxPatternSteps {
			err = fmt.Errorf("with repeats written out, the patterns are longer than the limit of %d", maxPatternSteps)
		} else if c, ok := luceneOperator(pattern.text); ok {
			err = fmt.Errorf("%c is an operator in Elasticsearch that is not supported: for the character, write [%[1]c]", c)
		} else {
			re, err = compileWhole(pattern.text)
		}
	}
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		p.fail(pattern.offset, `RLIKE: %s in %.40q: it takes a regular expression such as "part-[0-9]+[.].*", and LIKE takes "part-*"`, e.Code, e.Expr)
	} else if err != nil {
		p.fail(pattern.offset, "RLIKE: %v", err)
	}
	return re
}

// steps is about how many instructions re compiles to.
func steps(re *syntax.Regexp) int {
	n := 0
	for _, sub := range re.Sub {
		n += steps(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpRepeat:
		return n * max(re.Min, re.Max, 1)
	default:
		return n + 1
	}
}

// patternItem is an escape, a class, or else one character.
var patternItem = regexp.MustCompile(`(?s)\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]|.`)

// luceneOperator finds a character that Go takes as itself, and ES|QL does not. Taking it so would
// silently answer another question.
func luceneOperator(pattern string) (byte, bool) {
	for _, item := range patternItem.FindAllString(pattern, -1) {
		if strings.IndexByte(`#@&<~"`, item[0]) >= 0 {
			return item[0], true
		}
	}
	return 0, false
}
