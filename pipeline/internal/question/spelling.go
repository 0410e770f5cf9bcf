package question

import (
	"regexp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
)

// A spelling is what a glob spells of the names that the default exclusions hide, as **/_SUCCESS does.
type spelling struct {
	names []*match.Pattern // for the paths that have such a name
	rest  []*match.Pattern // the exclusions, of which those that hide such a name match nothing
}

type spelled struct{ names, rest *match.Matcher }

func (sp *spelling) matchers() spelled {
	return spelled{match.NewMatcher(sp.names...), match.NewMatcher(sp.rest...)}
}

// nothing matches no path: the class has every character but the slash, negated.
var nothing, _ = match.Parse("[!\x00-\U0010FFFF]")

// readSpellings finds those of the sources' globs. The first so many exclusions are defaults.
func (q *Question) readSpellings(defaults int) {
	q.spellings = map[string]*spelling{}
	hidden := match.NewMatcher(q.Exclusions[:defaults]...)
	for _, src := range q.Sources {
		if _, seen := q.spellings[src.Glob()]; defaults > 0 && src.excludable && !src.Named() && !seen {
			q.spellings[src.Glob()] = q.spellingOf(src.Pattern, hidden)
		}
	}
}

var oneCharacter = regexp.MustCompile(`\[([^!^])\]`)

// spellingOf returns nil if p spells no hidden name. It does if the text of a name is hidden, wildcards and all.
func (q *Question) spellingOf(p *match.Pattern, hidden *match.Matcher) (sp *spelling) {
	segments := p.Segments()
	for i, segment := range segments {
		for _, text := range alternatives(segment) {
			names := strings.Split(text, "/")
			for j, name := range names {
				plain, glob := oneCharacter.ReplaceAllString(name, "$1"), "**/"+name
				entry := hidden.Match(plain)
				if i < len(segments)-1 || j < len(names)-1 {
					entry, glob = hidden.Covers(plain+"/"), glob+"/**"
				}
				if entry < 0 {
					continue
				} else if pattern, err := match.Parse(glob); err == nil {
					if sp == nil {
						sp = &spelling{rest: slices.Clone(q.Exclusions)}
					}
					sp.names, sp.rest[entry] = append(sp.names, pattern), nothing
				}
			}
		}
	}
	return sp
}

var braceGroup = regexp.MustCompile(`\{([^{}]*,[^{}]*)\}`)

// maxAlternatives bounds a product of groups. The first group, which starts a name if any does, is always whole.
const maxAlternatives = 1024

// alternatives returns a segment once for each choice in its groups.
func alternatives(segment string) []string {
	texts, done := []string{""}, 0
	for _, at := range braceGroup.FindAllStringSubmatchIndex(segment, 10) {
		choices := strings.Split(segment[at[2]:at[3]], ",")
		if done > 0 && len(texts)*len(choices) > maxAlternatives {
			break
		}
		var longer []string
		for _, text := range texts {
			for _, choice := range choices {
				longer = append(longer, text+segment[done:at[0]]+choice)
			}
		}
		texts, done = longer, at[1]
	}
	for i := range texts {
		texts[i] += segment[done:]
	}
	return texts
}
