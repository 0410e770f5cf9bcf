package question

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// readExclusions makes the list: the defaults or the dataset's entries, and then Options.Exclude.
func (q *Question) readExclusions() error {
	globs, defaults := q.Dataset.Exclusions, 0
	if globs == nil && !q.ListsVersions() && !q.bare {
		globs = match.DefaultExclusions()
		defaults = len(globs)
	}
	q.Exclusions, q.guesses, q.defaults = nil, nil, defaults
	finite := slices.ContainsFunc(q.Sources, func(src Source) bool { return !src.excludable && !src.Named() })
	var errs []error
	for i, typed := range slices.Concat(globs, q.Exclude) {
		glob, option := typed, i >= len(globs)
		if option {
			glob = strings.TrimPrefix(typed, fromTop)
		}
		p, err := match.Parse(glob)
		switch {
		case glob == "":
			err = errors.New("an entry is empty: write one such as **/*.tmp")
		case strings.Contains(typed, "://") && redact.Text(typed) != typed: // it would be stored with the question
			err = errors.New("an entry is a URL with a signature or a password: write one such as **/*.tmp")
		case option && !q.Superset && isAddress(typed):
			err = errors.New(addressNote(typed))
		case option && !q.Superset && typed[0] == '!':
			err = fmt.Errorf("%q cannot bring objects back, as it would in gitignore: narrow the other exclusions, or for a name that starts with ! write %q", typed, fromTop+typed)
		case option && !q.Superset && glob == typed && pathsInBraces.MatchString(typed):
			err = fmt.Errorf("in the braces of %q, ** is only *, and a slash at either end is plain text: give --exclude once for each, as in '**/*.tmp' and '**/tmp/**'; for it as it is, write %q", typed, fromTop+typed)
		case option && !q.Superset && glob == typed && spaceInBraces.MatchString(typed):
			err = fmt.Errorf("in the braces of %q, a space after a comma is part of the name: write %q; for it as it is, %q", typed, strings.ReplaceAll(typed, ", ", ","), fromTop+typed)
		case option && !q.Superset && glob == typed && noGlob.MatchString(grouped.ReplaceAllString(typed, "x")):
			err = fmt.Errorf("%q is one glob, in which a comma, %% and a regular expression are plain text: give --exclude once for each, as in '**/*.tmp'; for it as it is, write %q", typed, fromTop+typed)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("[file_exclusions] must contain only valid patterns: %w", err))
			continue
		}
		if q.Exclusions = append(q.Exclusions, p); option && !slices.Contains(match.StagingExclusions(), typed) {
			if q.guess(typed, p); finite {
				q.guesses = append(q.guesses, guess{typed, p, typed, true})
			}
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	q.readSpellings(defaults)
	return nil
}

var (
	grouped       = regexp.MustCompile(`\[[^]]*\]|\{[^}]*\}`)
	spaceInBraces = regexp.MustCompile(`\{[^}]*, `)
	// deepInBraces finds a ** in a group, and pathsInBraces also an alternative that starts or ends the entry with a slash.
	deepInBraces  = regexp.MustCompile(`(^|[^[])\{[^}]*\*\*`)
	pathsInBraces = regexp.MustCompile(deepInBraces.String() + `|^\{([^}]*,)?\.?/|\{[^}]*/(,[^}]*)?\}$`)
	noGlob        = regexp.MustCompile(`\*.*,|,.*\*|^%[^0-9A-Fa-f]|%$|\\\.|^\^|\.\*.*\$$`)
)

// Bare returns the question without the default exclusions, which are for lists of data.
func (q *Question) Bare() *Question {
	bare := *q
	bare.bare = true
	_ = bare.readExclusions() // they are some of those that have been read
	return &bare
}

// firstDefaults is how many default exclusions the first two releases had.
const firstDefaults = 4

// Former returns the exclusions with which the first two releases gave this question a fingerprint, or
// nil if they did not. They had fewer defaults, for sums and versions too, and Options.Exclude in one list with them.
func (q *Question) Former(fingerprint string) []string {
	defaults, globs := match.DefaultExclusions(), q.Dataset.Exclusions
	if globs == nil {
		globs = defaults
	}
	if len(globs) >= len(defaults) && slices.Equal(globs[:len(defaults)], defaults) {
		globs = slices.Concat(defaults[:firstDefaults], globs[len(defaults):])
	}
	lists := [][]string{slices.Concat(globs, q.Exclude), record.AppendNew(slices.Clone(globs), q.Exclude...)}
	if q.Dataset.Exclusions == nil { // --exclude-staging is implied now
		lists = append(lists, record.AppendNew(slices.Clone(lists[1]), match.StagingExclusions()...))
	}
	for _, list := range lists {
		if q.fingerprint(list) == fingerprint {
			return append([]string{}, list...)
		}
	}
	return nil
}

func isAddress(glob string) bool {
	_, _, err := match.SplitURI(glob)
	return err == nil
}

func addressNote(glob string) string {
	return fmt.Sprintf("the exclusion %q is an address, but exclusions see only the path below the listing prefix: write one such as **/tmp/**", glob)
}

// An exclusion is a glob for the whole path below the listing prefix. Other tools match a name at
// any depth, or a folder by its name, or start from the bucket. Here such an entry hides nothing.

// foreseeExclusion returns a warning for an entry that is sure not to do what it seems to, or "".
func (q *Question) foreseeExclusion(p *match.Pattern) string {
	glob := p.String()
	path := strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	meant, folder := path, strings.HasSuffix(glob, "/") && !q.KeepMarkers
	if folder && path != "" {
		if meant += "**"; path == glob && strings.Count(glob, "/") == 1 {
			meant = "**/" + meant
		}
	}
	switch {
	case isAddress(glob):
		return addressNote(glob)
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

// DefaultMatcher returns a new Matcher of the default exclusions.
func DefaultMatcher() *match.Matcher {
	var patterns []*match.Pattern
	for _, glob := range match.DefaultExclusions() {
		p, _ := match.Parse(glob) // they are ours
		patterns = append(patterns, p)
	}
	return match.NewMatcher(patterns...)
}
