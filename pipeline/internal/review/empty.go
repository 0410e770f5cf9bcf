package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/prune"
)

// WhyEmpty gives the likeliest reason why a pass with these figures selected nothing, or "" if it did not.
func (r *Review) WhyEmpty(stats record.Stats) string {
	switch {
	case stats.Objects > 0:
		return ""
	case r.absentTree.Load() != nil:
		return *r.absentTree.Load()
	case r.whyNoneThen(stats) != "":
		return r.whyNoneThen(stats)
	}
	for _, src := range r.q.Asked() {
		if note := src.Slip(); note != "" && stats.Excluded == 0 {
			return note
		}
	}
	pruned := r.whyPruned()
	if stats.Excluded > 0 {
		var entries []string
		for _, h := range stats.Hidden {
			if h.Objects > 0 {
				entries = append(entries, fmt.Sprintf("%q (%d)", h.Exclusion, h.Objects))
			}
		}
		if pruned != "" {
			return pruned + "; the rest is excluded, by " + strings.Join(entries, ", ")
		}
		return "everything that matches is excluded, by " + strings.Join(entries, ", ")
	}
	reasons := slices.DeleteFunc([]string{pruned, r.whyExcluded()}, func(why string) bool { return why == "" })
	if stats.Own > 0 {
		return "only the job's own files match"
	}
	if stats.Markers > 0 {
		reasons = slices.Insert(reasons, 0, fmt.Sprintf("only folder markers match (%d), and they are dropped", stats.Markers))
	}
	if len(reasons) > 0 && (stats.Unmatched == 0 || r.q.Dataset.Layout != "") {
		return strings.Join(reasons, "; ")
	}
	if why := r.whyUnmatched(); why != "" {
		reasons = append(reasons, why)
	}
	why := cmp.Or(strings.Join(reasons, "; "), whyNothingListed(r.q, stats))
	for _, src := range r.q.Asked() {
		if offer := src.AsGlob(); offer != "" {
			return why + "; " + offer
		}
	}
	return why
}

// Offering adds a glob to the error about a missing object, if its name has another language's wildcards.
func (r *Review) Offering(err error) error {
	if incomplete, ok := errors.AsType[*lister.IncompleteError](err); ok {
		for i, gap := range incomplete.Gaps {
			named := question.Source{Resource: match.Resource{Bucket: gap.Bucket, Prefix: gap.Prefix}}
			if errors.Is(gap.Err, lister.ErrNoSuchKey) && len(r.q.Dataset.Keys) == 0 && named.AsGlob() != "" {
				incomplete.Gaps[i].Err = fmt.Errorf("%w; %s", gap.Err, named.AsGlob())
			}
		}
	}
	return err
}

func (r *Review) whyPruned() string {
	if f := r.clues.Pruned.Load(); f != nil && r.tests(f).Match(f.Key) {
		return fmt.Sprintf("the filter drops what matches, such as %q: %s", f.Key, r.tests(f).Judge().Why(f.File).Rule)
	}
	for _, src := range r.q.Sources {
		// A layout goes straight to the dates that pass, and may meet no folder that fails.
		if !src.Layout {
			continue
		}
		if filter := r.q.Plan.Explain(src.Scope()).Filter; filter != "" {
			return fmt.Sprintf("no file of the layout %q under %q can pass %s", r.q.Dataset.Layout, src.Root(), filter)
		}
	}
	f := r.clues.PrunedFolder.Load()
	if f == nil {
		return ""
	}
	// A template counts folders from the file name, so the rule is that of a key of full depth.
	key := keypath.Folder(f.Key)
	key += strings.Repeat("/", max(0, r.q.Sources[f.Job].Segments()-1-strings.Count(key, "/")))
	judge := r.tests(f).Judge()
	if _, alive := judge.KeepFolder(key); alive || r.q.Sources[f.Job].Layout {
		return ""
	}
	return "the filter rules out folders: " + judge.Why(prune.File{Key: key}).Rule
}

func (r *Review) whyExcluded() string {
	f := r.clues.ExcludedFolder.Load()
	if f == nil {
		return ""
	}
	entry := match.NewMatcher(r.q.Exclusions...).Covers(f.Key[len(r.q.Sources[f.Job].Prefix):])
	return fmt.Sprintf("everything under %q is excluded, by %q", match.JoinURI(r.q.Sources[f.Job].Bucket, f.Key), r.q.Exclusions[entry])
}

func (r *Review) whyUnmatched() string {
	f := cmp.Or(r.clues.Unmatched.Load(), r.clues.Pruned.Load(), r.clues.UnmatchedFolder.Load())
	if r.q.Folders { // the others may be folders on the way to a match
		f = r.clues.UnmatchedFolder.Load()
	}
	if f == nil {
		return ""
	}
	src := r.q.Sources[f.Job]
	path, under := strings.CutPrefix(f.Key, src.Prefix)
	if !under || src.Named() || r.tests(f).Match(f.Key) {
		return ""
	}
	why := fmt.Sprintf("%q is there, but %q does not match %q", f.Key, path, src.Glob())
	switch {
	case question.Matches(strings.ToLower(src.Glob()), strings.ToLower(path)):
		why += ": letter case counts"
	case question.Matches("**/"+src.Glob(), path) && !src.Layout:
		why += fmt.Sprintf(": * stops at a slash, so for any depth write %q", "**/"+src.Glob())
	}
	return why
}

// whyNothingListed names where the first resource was looked for.
func whyNothingListed(q *question.Question, stats record.Stats) string {
	src := q.Sources[0]
	if src.Named() {
		return fmt.Sprintf("there is no object %q", src)
	}
	what, where := "nothing", src.Prefix
	if q.Folders {
		what = "no folder"
	}
	glob := match.NewMatcher(src.Pattern)
	_, next := glob.Below("")
	if len(next) == 1 {
		where += next[0]
	}
	why := fmt.Sprintf("%s starts with %q", what, match.JoinURI(src.Bucket, where))
	if _, more := glob.Below(where[len(src.Prefix):]); len(more) > 0 || stats.Listed > 0 {
		why = fmt.Sprintf("%s under %q matches %q", what, src.Root(), src.Glob())
	}
	if escaped := escapedValues(src.Prefix + src.Glob()); escaped != "" {
		why += fmt.Sprintf(": Hive and Spark escape a folder's value, as in %q, and Iceberg writes a space as +", match.JoinURI(src.Bucket, escaped))
	}
	if len(q.Asked()) > 1 {
		why += ", and the other resources select nothing either"
	}
	return why
}

var valueEscaper = strings.NewReplacer(" ", "%20", ":", "%3A", "#", "%23", "'", "%27", `"`, "%22", "^", "%5E", `\`, "%5C")

// escapedValues returns a glob with the values of its key=value folders escaped, or "" if none needs it.
func escapedValues(glob string) string {
	segments := strings.Split(glob, "/")
	for i, segment := range segments[:len(segments)-1] {
		if name, value, ok := strings.Cut(segment, "="); ok && !strings.Contains(value, "[") {
			segments[i] = name + "=" + valueEscaper.Replace(value)
		}
	}
	if escaped := strings.Join(segments, "/"); escaped != glob {
		return escaped
	}
	return ""
}

// whyNoneThen is the reason for an empty result if all that was listed is of other times, or "".
func (r *Review) whyNoneThen(s record.Stats) string {
	n := s.OtherTimes
	if n == 0 || s.Pruned+s.Unmatched+s.Markers+s.Excluded > 0 {
		return ""
	}
	return fmt.Sprintf("none of the versions that are left (%d) was an object at %s", n, r.q.Then.UTC().Format(time.RFC3339))
}

func (r *Review) tests(f *question.Finding) *question.Tests {
	t := r.q.NewSelector().For(f.Job)
	return &t
}
