package record

import (
	"errors"
	"maps"
	"slices"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A Trait is something that is true of a stream, and is known before it starts.
type Trait uint32

// The traits. They combine as a set.
const (
	Versions  Trait = 1 << iota // each object has a Version
	Past                        // and it is that of its key at some time
	Folders                     // the objects are folders, with only a key
	Undated                     // no folder is bound to a time column
	Saved                       // it is read from a saved listing, so it has no cursor
	Fixed                       // and that cannot change
	Repeats                     // a key may come more than once
	Sorted                      // the objects are in byte order
	Limited                     // it may end before all has come
	Resumes                     // it may go on where an earlier pass stopped
	Compared                    // each object has a Change, and a commit records that it has come
	Final                       // and nothing but the sink says that it has arrived
	Batched                     // it is committed a part at a time
	Deletions                   // some objects have gone
	Endless                     // pass follows pass
)

// Traits describe a stream.
type Traits struct {
	Trait
	Fields Fields // that its objects can have
}

// Has reports whether t has any of the traits.
func (t Trait) Has(traits Trait) bool { return t&traits != 0 }

// A Schema says which columns a list has, besides those of every object.
type Schema struct {
	Versions, Changes bool
	Past              bool // the versions are those of one time
	Root              Root // of the first resource; zero if it is not known
}

// A Root is the folder that a resource's paths are relative to.
type Root struct{ Scheme, Bucket, Prefix string }

func (r Root) String() string {
	if !match.InS3(r.Bucket) {
		return match.JoinURI(r.Bucket, r.Prefix)
	}
	return r.Scheme + "://" + r.Bucket + "/" + r.Prefix
}

// Schema returns that of the stream's list.
func (t Trait) Schema() Schema {
	return Schema{Versions: t.Has(Versions), Changes: t.Has(Compared), Past: t.Has(Past)}
}

// A File is one that a job reads or writes.
type File struct {
	Role string // for people, such as "the state"
	Name string
}

// Terms are all that a step or a sink declares about itself. Whether features go together follows
// from them alone.
type Terms struct {
	Who string // for people, such as "a checkpoint"
	// Needs are the fields without which it is refused. Without those that it Shows, it warns.
	Needs, Shows Fields
	// Not holds the traits that it cannot take, each with the reason and what to do.
	Not map[Trait]string
	// Faults are what is wrong with its own settings.
	Faults []error
	// Adds and Ends say how its stream differs from the one before it.
	Adds, Ends    Trait
	Reads, Writes []File
	// Asks is, for a sink, the Demand that it starts with.
	Asks Demand
	// Roots, if set, says for a sink why it cannot take a resource, in a question that begins with first.
	Roots func(first, root Root) error

	also []map[Trait]string // like Not
}

// Refusing returns the terms with one more reason not to take a trait.
func (terms Terms) Refusing(trait Trait, why string) Terms {
	terms.also = append(slices.Clip(terms.also), map[Trait]string{trait: why})
	return terms
}

// Fit returns the traits that follow from those before. Its errors are refusals.
func (terms Terms) Fit(before Traits) (Traits, error) {
	errs := slices.Clone(terms.Faults)
	for _, not := range append(slices.Clip(terms.also), terms.Not) {
		for _, trait := range slices.Sorted(maps.Keys(not)) {
			if before.Trait&trait == trait {
				errs = append(errs, errors.New(not[trait]))
			}
		}
	}
	if lacks := terms.Needs &^ (before.Fields | FieldBucket); lacks != 0 && !before.Has(Folders) {
		errs = append(errs, refusal.Errorf("%s needs %v, and the saved listing has only %v: save one as jsonl, csv or parquet", terms.Who, lacks, before.Fields))
	}
	return Traits{before.Trait&^terms.Ends | terms.Adds, before.Fields}, refusal.All(errs...)
}
