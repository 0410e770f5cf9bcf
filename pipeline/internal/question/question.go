// Package question says which objects a scan selects. It makes no request and reads no file.
//
// A [Question] is a dataset and options, compiled. Its [Selector] is the only code that judges a key,
// and its [Guides] tell a lister what need not be listed.
package question

import (
	"cmp"
	"slices"
	"time"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/prune"
)

// A Question does not change once it is made, and its fields must not be changed. Only its Plan takes
// note of what it has judged, so each pass has one of its own, from [Question.For].
type Question struct {
	Dataset Dataset
	Options

	Sources    []Source // one for each job of the lister
	Exclusions []*match.Pattern
	Plan       *prune.Plan
	// Then is the time that AsOf stands for.
	Then time.Time

	index     *index
	bare      bool                 // it has no default exclusions
	defaults  int                  // how many of the Exclusions are
	spellings map[string]*spelling // by glob
	guesses   []guess
	foreseen  []string

	own           map[place]bool
	listsExcluded bool
	also          map[string][]string // by bucket: the prefixes under which wide's filter counts
	wide          *Question
}

// New compiles a dataset and options, and reports every problem at once, each as a refusal.
func New(d Dataset, o Options) (*Question, error) {
	o.Now = cmp.Or(o.Now, Now()).UTC()
	o.Exclude = slices.Clone(o.Exclude)
	q := &Question{Dataset: d.clone(), Options: o}
	planErr := q.readPlan()
	if err := refusal.All(q.readSources(), q.readExclusions(), planErr, q.readVersions()); err != nil {
		return nil, err
	}
	q.index, q.foreseen = newIndex(q.Sources), q.foresee()
	return q, refusal.All(q.Plan.Foresee(q.scopes()))
}

// Now reads the clock, to the second, as S3's own times are.
func Now() time.Time { return time.Now().Truncate(time.Second) }

// For returns the question of one pass: with what the demand says of its time, the job's own files
// and excluded folders, and with nothing found out yet.
func (q *Question) For(d record.Demand) (*Question, error) {
	pass := *q
	pass.Now, pass.Anchor, pass.NotBefore = cmp.Or(d.Now, q.Now).UTC(), cmp.Or(d.Anchor, q.Anchor), cmp.Or(d.NotBefore, q.NotBefore)
	pass.listsExcluded, pass.own = d.Excluded, map[place]bool{}
	if d.Exclusions != nil {
		pass.Dataset.Exclusions, pass.Exclude = d.Exclusions, nil
		if err := pass.readExclusions(); err != nil {
			return nil, refusal.All(err)
		}
	}
	for _, name := range d.Omit {
		if bucket, key, err := match.SplitURI(name); err == nil {
			pass.own[place{bucket, key}] = true
		}
	}
	if err := refusal.All(pass.readPlan(), pass.readVersions()); err != nil {
		return nil, err
	}
	pass.readAlso(d)
	return &pass, refusal.All(pass.Plan.Foresee(q.scopes()))
}

// Omits reports whether an object is one of the job's own files.
func (q *Question) Omits(bucket, key string) bool { return len(q.own) > 0 && q.own[place{bucket, key}] }

// Unfiltered returns a question that selects all that fits the layout.
func (q *Question) Unfiltered() *Question {
	return &Question{Sources: q.Sources, index: q.index, Plan: q.Plan.Unfiltered(), Options: Options{Folders: q.Folders, Versions: q.ListsVersions()}}
}

// Warnings returns those so far about the question.
func (q *Question) Warnings() []string { return slices.Concat(q.foreseen, q.Plan.Warnings()) }

// Refuse returns a [*record.StrictError] if the question is strict and there are warnings.
func (q *Question) Refuse(warnings ...string) error {
	if !q.Strict || len(warnings) == 0 {
		return nil
	}
	return &record.StrictError{Warnings: warnings}
}

// Traits returns what the question makes true of its streams.
func (q *Question) Traits() (t record.Trait) {
	undated := q.Plan.CheckTime()
	for trait, has := range map[record.Trait]bool{record.Versions: q.ListsVersions(), record.Past: q.AsOf != "", record.Folders: q.Folders, record.Undated: undated != nil} {
		if has {
			t |= trait
		}
	}
	return t
}

var fileFields = map[string]record.Fields{"_file.size": record.FieldSize, "_file.modified": record.FieldModified, "_file.storage_class": record.FieldStorageClass}

// Tests returns the fields that the filter needs, besides the key.
func (q *Question) Tests() (fields record.Fields) {
	for column, field := range fileFields {
		if !q.Folders && q.Plan.TestsFile(column) {
			fields |= field
		}
	}
	return fields
}

// KeyDecides reports whether the filter says the same of all objects that have one key.
func (q *Question) KeyDecides() bool {
	return q.Tests() == 0 && !q.TestsRestored() && !slices.ContainsFunc(prune.VersionColumns(), q.Plan.TestsFile)
}

func (q *Question) scopes() []prune.Scope {
	scopes := make([]prune.Scope, len(q.Sources))
	for i, src := range q.Sources {
		scopes[i] = src.Scope()
	}
	return scopes
}
