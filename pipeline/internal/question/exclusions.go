package question

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/match"
)

func (q *Question) readExclusions() error {
	globs := q.Dataset.Exclusions
	if globs == nil {
		globs = match.DefaultExclusions()
	}
	var errs []error
	for _, glob := range globs {
		p, err := match.Parse(glob)
		if glob == "" {
			err = errors.New("an entry is empty: write one such as **/*.tmp")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("[file_exclusions] must contain only valid patterns: %w", err))
			continue
		}
		q.Exclusions = append(q.Exclusions, p)
	}
	return errors.Join(errs...)
}

// An exclusion is a glob for the whole path below the listing prefix. Other tools match a name at
// any depth, or a folder by its name, or start from the bucket. Here such an entry hides nothing.

// foreseeExclusion returns a warning for an entry that is sure not to do what it seems to, or "".
func (q *Question) foreseeExclusion(p *match.Pattern) string {
	glob := p.String()
	_, _, notAddress := match.SplitURI(glob)
	path := strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	meant, folder := path, strings.HasSuffix(glob, "/") && !q.KeepMarkers
	if folder && path != "" {
		if meant += "**"; path == glob && strings.Count(glob, "/") == 1 {
			meant = "**/" + meant
		}
	}
	switch {
	case notAddress == nil:
		return fmt.Sprintf("the exclusion %q is an address, but exclusions see only the path below the listing prefix: write one such as **/tmp/**", glob)
	case path != glob:
		return fmt.Sprintf("the exclusion %q hides nothing, since the path below the listing prefix does not start with %q: write %q", glob, glob[:len(glob)-len(path)], meant)
	case folder:
		return fmt.Sprintf("the exclusion %q hides no file, since it must match the whole path: write %q", glob, meant)
	case deepened(p) != "":
		return fmt.Sprintf("in the exclusion %q, ** is only *, since it is not a whole segment: for any depth write %q", glob, deepened(p))
	}
	return ""
}

// deepened returns what was meant by a glob such as **.csv or logs**, or "" if it is not one.
func deepened(p *match.Pattern) string {
	segments, changed := p.Segments(), false
	for i, segment := range segments {
		name := strings.Trim(segment, "*")
		switch {
		case name == "":
		case strings.HasPrefix(segment, "**"):
			segments[i], changed = "**/*"+strings.TrimLeft(segment, "*"), true
		case strings.HasSuffix(segment, "**"):
			segments[i], changed = strings.TrimRight(segment, "*")+"*/**", true
		}
	}
	if !changed {
		return ""
	}
	return strings.Join(segments, "/")
}

// A Guess is what an exclusion would mean to another tool. An object that one matches is in [Doubt].
type Guess struct {
	Exclusion int
	*match.Pattern
}

// Guesses returns those that a Verdict can refer to.
func (q *Question) Guesses() []Guess { return q.guesses }

func (q *Question) guess() (guesses []Guess) {
	var roots map[string]bool
	known := append(match.DefaultExclusions(), match.StagingExclusions()...)
	for entry, p := range q.Exclusions {
		if slices.Contains(known, p.String()) || q.foreseeExclusion(p) != "" {
			continue
		}
		if roots == nil {
			roots = q.rootEndings()
		}
		for _, glob := range guessesAt(p, roots) {
			if pattern, err := match.Parse(glob); err == nil {
				guesses = append(guesses, Guess{entry, pattern})
			}
		}
	}
	return guesses
}

// rootEndings returns each run of folders that ends a listing prefix, the bucket counting as one.
func (q *Question) rootEndings() map[string]bool {
	endings := map[string]bool{}
	for _, src := range q.Asked() {
		for root := src.Bucket + "/" + src.Prefix; root != "" && src.excludable; _, root, _ = strings.Cut(root, "/") {
			endings[root] = true
		}
	}
	return endings
}

func guessesAt(p *match.Pattern, roots map[string]bool) (globs []string) {
	glob, segments := p.String(), p.Segments()
	for n := len(segments) - 1; n > 0; n-- {
		if head := strings.Join(segments[:n], "/") + "/"; roots[head] {
			globs = append(globs, glob[len(head):])
			break
		}
	}
	if len(segments) == 1 && glob != "*" && glob != "**" {
		glob = "**/" + glob
		globs = append(globs, glob)
	}
	// A name with a dot is a file's, and * is all the files of one folder.
	if name := segments[len(segments)-1]; strings.Trim(name, "*") != "" && !strings.Contains(name[1:], ".") {
		globs = append(globs, glob+"/**")
	}
	return globs
}
