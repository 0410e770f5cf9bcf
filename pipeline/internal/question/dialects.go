package question

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
)

// fromTop starts an entry of Options.Exclude that means no more than the rest says.
const fromTop = "./"

// A guess is what an entry of Options.Exclude would hide to another tool. An object that one matches is in [Doubt].
type guess struct {
	typed   string
	pattern *match.Pattern
	// offer is the reading as a glob of ours. It is empty for the AWS CLI's, whose pattern is for flattened paths.
	offer string
	// own says that it is the entry as we read it, which does not apply to what a finite pattern names.
	own bool
}

// flatten makes a slash an ordinary character, as it is to the wildcards of the AWS CLI.
func flatten(path string) string { return strings.ReplaceAll(path, "/", "\x00") }

// guess adds the other readings of an entry, of which p is ours.
func (q *Question) guess(typed string, p *match.Pattern) {
	add := func(glob, offer string) {
		if pattern, err := match.Parse(glob); err == nil && glob != p.String() {
			q.guesses = append(q.guesses, guess{typed, pattern, offer, false})
		}
	}
	glob, folder := strings.CutSuffix(strings.TrimPrefix(p.String(), "/"), "/")
	name := glob[strings.LastIndexByte(glob, '/')+1:]
	// To gitignore, what matches a folder hides all that is in it. To no tool does tmp/** hide a file named tmp.
	read := func(at, glob string, asFile, asFolder bool) {
		offer := at + glob
		if at == "" && !strings.HasPrefix(glob, "**/") {
			offer = fromTop + glob
		}
		if strings.HasSuffix(glob, "/**") {
			if at+glob != p.String() {
				add(at+glob+"/*", offer)
			}
			return
		}
		if asFile && !folder {
			add(at+glob, offer)
		}
		if asFolder {
			add(at+glob+"/**/*", strings.TrimSuffix(offer, "/*")+"/**")
		}
	}
	if strings.HasPrefix(typed, fromTop) {
		read("", glob, false, folder || !strings.ContainsAny(name, "*?[{}"))
		return
	}
	anywhere := typed[0] != '/' && !strings.HasPrefix(glob, "**/")
	if deep := deepened(p); deep != "" { // rclone's ** crosses folders wherever it stands
		glob = strings.Trim(deep, "/")
		anywhere = anywhere && !strings.HasPrefix(glob, "**/")
	}
	if anywhere { // rclone matches the end of a path, and gitignore a name without a slash
		read("**/", glob, true, folder || glob == name)
	}
	read("", glob, true, true)
	if below := q.belowRoot(glob); below != "" {
		read("", below, true, true)
	}
	inner := strings.ReplaceAll("/"+strings.TrimPrefix(typed, "**/*")+"/", "/**/", "/")
	if strings.ContainsAny(inner, "*?") && !strings.Contains(typed, "{") {
		add(flatten(typed)+"{}", "") // the empty group keeps a lone ** from being a segment, or the entry itself
	}
}

// belowRoot returns the rest of a glob that starts with the end of a listing prefix, the bucket counting
// as a folder, or "".
func (q *Question) belowRoot(glob string) string {
	for n := strings.LastIndexByte(glob, '/'); n > 0; n = strings.LastIndexByte(glob[:n], '/') {
		head, rest := "/"+glob[:n+1], glob[n+1:]
		if strings.Trim(rest, "*") != "" && slices.ContainsFunc(q.Sources, func(src Source) bool {
			return src.excludable && strings.HasSuffix(src.Root(), head)
		}) {
			return rest
		}
	}
	return ""
}

// A guesser finds the first guess that matches a path. It is for one goroutine.
type guesser struct {
	matchers [2]*match.Matcher // for paths, and for flattened ones
	guesses  [2][]int          // by pattern
}

func newGuesser(guesses []guess) *guesser {
	var g guesser
	var patterns [2][]*match.Pattern
	for i, guess := range guesses {
		kind := 0
		if guess.offer == "" {
			kind = 1
		}
		patterns[kind], g.guesses[kind] = append(patterns[kind], guess.pattern), append(g.guesses[kind], i)
	}
	g.matchers = [2]*match.Matcher{match.NewMatcher(patterns[0]...), match.NewMatcher(patterns[1]...)}
	return &g
}

func (g *guesser) match(path string) int {
	if i := g.matchers[0].Match(path); i >= 0 {
		return g.guesses[0][i]
	}
	if len(g.guesses[1]) > 0 {
		if i := g.matchers[1].Match(flatten(path)); i >= 0 {
			return g.guesses[1][i]
		}
	}
	return -1
}

// Doubted returns the exclusion that a verdict of Doubt is about, as it was typed.
func (q *Question) Doubted(v Verdict) string { return q.guesses[v.Entry].typed }

// Misread spells out both readings of the exclusion that puts a job's key in Doubt.
func (q *Question) Misread(job int, key string, v Verdict) string {
	g, path := q.guesses[v.Entry], key[len(q.Sources[job].Prefix):]
	if src := q.Sources[job]; !src.excludable {
		return fmt.Sprintf("%q names %q, and exclusions do not apply to what is named, though %q would hide it: to leave it out, take it out of the braces or write a wildcard; to keep it, drop that exclusion",
			src, key, g.typed)
	} else if g.offer == "" {
		g.offer = crossing(g.typed, path)
	}
	why := fmt.Sprintf("the exclusion %q does not hide %q, as it would in gitignore, rclone or the AWS CLI: here it must match all of %q, and * stops at a slash. To hide it, write %q",
		g.typed, key, path, g.offer)
	// A plain name is in doubt as a folder's even after fromTop, and in braces it is not.
	glob := strings.TrimPrefix(strings.TrimPrefix(g.typed, fromTop), "/")
	switch at := strings.LastIndexByte(glob, '/') + 1; {
	case at == len(glob) && !Matches(glob+"**", path):
		glob += "**"
	case at == len(glob), Matches(glob, path), strings.HasSuffix(glob, "/**") && Matches(glob+"/*", path):
		return why + "; as it is, it hides no file"
	case !strings.ContainsAny(glob[at:], "*?[{}") && Matches(glob+"/**", path):
		glob = glob[:at] + "{" + match.Quote(glob[at:]) + "}"
	}
	return why + fmt.Sprintf("; to keep it, and match only from the top as written, write %q", fromTop+glob)
}

// crossing returns a glob in which a star of typed crosses folders so as to match path, or else that path alone.
func crossing(typed, path string) string {
	for i := range len(typed) {
		if glob := typed[:i] + "*/**/*" + typed[i+1:]; typed[i] == '*' && Matches(glob, path) {
			if (i == 0 || typed[i-1] == '/') && strings.HasPrefix(typed[i:], "*/") {
				return fromTop + typed[:i] + "*/**" + typed[i+1:]
			}
			return fromTop + glob
		}
	}
	return fromTop + match.Quote(path)
}

// Matches reports whether a glob is valid and matches a path.
func Matches(glob, path string) bool {
	p, err := match.Parse(glob)
	return err == nil && match.NewMatcher(p).Match(path) >= 0
}
