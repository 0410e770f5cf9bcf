package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/prune"
)

// ListsVersions reports whether the objects will have a Version.
func (o Options) ListsVersions() bool { return o.Versions || o.AsOf != "" }

// readVersions checks Versions and AsOf, and the columns that need one of them. It needs the plan.
func (q *question) readVersions() error {
	o := q.options
	var errs []error
	refuse := func(when bool, why string) {
		if when {
			errs = append(errs, errors.New(why))
		}
	}
	refuse(o.Versions && o.AsOf != "", "versions gives all of a key's versions, and as-of one: give one of the two")
	refuse(o.ListsVersions() && o.Folders, "folders have no versions: leave out folders, or versions and as-of")
	refuse(o.ListsVersions() && o.From != nil, "a saved listing is read for its current objects alone: to see versions, list the bucket")
	if q.plan != nil && !o.ListsVersions() {
		if i := slices.IndexFunc(prune.VersionColumns(), q.plan.TestsFile); i >= 0 {
			errs = append(errs, fmt.Errorf("%s is known only in a listing of versions: add --versions or --as-of", prune.VersionColumns()[i]))
		}
	}
	if q.plan != nil && o.ListsVersions() {
		// Taken for a path key, it would keep every version, in a list that is often one to delete.
		// Folders may well be named version_id=, so that one gets the usual warning.
		for _, name := range []string{"is_latest", "delete_marker"} {
			refuse(q.plan.TestsKey(name), fmt.Sprintf("the filter would take %s for a path key, and keep every version: write _file.%[1]s", name))
		}
	}
	if o.AsOf != "" {
		var err error
		if q.asOf, err = prune.ParseMoment(o.AsOf, o.Now); err != nil {
			errs = append(errs, fmt.Errorf("as-of cannot read %.40q: %w", o.AsOf, err))
		}
	}
	return errors.Join(errs...)
}

// pastStage drops, under Options.AsOf, the versions that were not their key's object at that time.
func (r *run) pastStage(b *batch) {
	if r.options.AsOf != "" {
		r.clues.otherTimes.Add(b.retain(func(_ int, o *lister.Object) bool { return wasCurrent(o, r.asOf) }))
	}
}

func wasCurrent(o *lister.Object, at time.Time) bool {
	v := o.Version
	return !v.DeleteMarker && !o.Modified.After(at) && (v.Newer == 0 || v.Replaced.After(at))
}

// whyNoneThen is the reason for an empty result if all that was listed is of other times, or "".
func (r *run) whyNoneThen(s Stats) string {
	n := r.clues.otherTimes.Load()
	if n == 0 || s.Pruned+s.Unmatched+s.Markers+s.Excluded > 0 {
		return ""
	}
	return fmt.Sprintf("none of the versions that are left (%d) was an object at %s", n, r.asOf.UTC().Format(time.RFC3339))
}
