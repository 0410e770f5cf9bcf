package question

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/prune"
)

func (q *Question) readPlan() (err error) {
	q.Plan, err = q.compile(q.config())
	return err
}

func (q *Question) config() prune.Config {
	d, o := q.Dataset, q.Options
	return prune.Config{
		Detection: d.PartitionDetection, Path: d.PartitionPath, Spec: d.PartitionSpec, Timezone: d.PartitionTimezone,
		Mappings: d.Mappings, Layout: d.Layout, LenientSpec: d.LenientSpec, Superset: o.Superset,
		Where: o.Where, Filter: strictFilter(o.Filter), Since: o.Since, Until: o.Until, Now: o.Now, Anchor: o.Anchor, NotBefore: o.NotBefore,
	}
}

// strictFilter reads a filter as a dataset file is read. One that is only a comment is left to be refused.
func strictFilter(typed string) string {
	if strict := text.StrictJSON(typed); !json.Valid([]byte(typed)) && strings.TrimSpace(strict) != "" {
		return strict
	}
	return typed
}

// where returns the one condition that the dataset's and the options' make.
func (q *Question) where() string {
	switch d, o := q.Dataset.Where, q.Where; {
	case strings.TrimSpace(d) == "":
		return o
	case strings.TrimSpace(o) == "":
		return d
	default:
		return "(" + d + "\n) AND (" + o + "\n)" // a comment ends with its line
	}
}

// compile is prune.Compile with the scan's condition. Each of its two parts is first read alone, so
// that an error quotes what was typed, and no stray bracket pairs up with one of ours.
func (q *Question) compile(c prune.Config) (*prune.Plan, error) {
	if q.Dataset.Where != "" {
		if _, err := prune.Compile(c); err != nil {
			return nil, err
		}
		c.Where = q.Dataset.Where
		if _, err := prune.Compile(c); err != nil {
			return nil, fmt.Errorf("in the dataset: %w", err)
		}
	}
	c.Where = q.where()
	return prune.Compile(c)
}

// readVersions checks Versions and AsOf, and the columns that need one of them. It needs the plan.
func (q *Question) readVersions() error {
	o := q.Options
	var errs []error
	refuse := func(when bool, why string) {
		if when {
			errs = append(errs, errors.New(why))
		}
	}
	refuse(o.Versions && o.AsOf != "", "versions gives all of a key's versions, and as-of one: give one of the two")
	refuse(o.ListsVersions() && o.Folders, "folders have no versions: leave out folders, or versions and as-of")
	if q.Plan != nil && !o.ListsVersions() {
		if i := slices.IndexFunc(prune.VersionColumns(), q.Plan.TestsFile); i >= 0 {
			errs = append(errs, fmt.Errorf("%s is known only in a listing of versions: add --versions or --as-of", prune.VersionColumns()[i]))
		}
	}
	if q.Plan != nil && o.ListsVersions() {
		// Taken for a path key, it would keep every version, in a list that is often one to delete.
		// Folders may well be named version_id=, so that one gets the usual warning.
		for _, name := range []string{"is_latest", "delete_marker"} {
			refuse(q.Plan.TestsKey(name), fmt.Sprintf("the filter would take %s for a path key, and keep every version: write _file.%[1]s", name))
		}
	}
	refuse(q.Plan != nil && o.Folders && !o.Superset && slices.ContainsFunc(prune.FileColumns(), q.Plan.TestsFile), "folders have no _file columns: leave out that test, or --folders")
	if o.AsOf != "" {
		var err error
		if q.Then, err = prune.ParseAsOf(o.AsOf, o.Now); err != nil {
			errs = append(errs, fmt.Errorf("as-of cannot read %.40q: %w", o.AsOf, err))
		}
	}
	return errors.Join(errs...)
}

// TestsRestored reports whether the filter needs to know which objects are restored.
func (q *Question) TestsRestored() bool { return !q.Folders && q.Plan.TestsFile(prune.RestoredColumn) }

func fileOf(o *lister.Object) prune.File {
	f := prune.File{Key: o.Key, Size: o.Size, Modified: o.Modified, StorageClass: o.StorageClass, Restored: o.Restore == lister.Restored}
	if v := o.Version; v != nil {
		f.VersionID, f.Latest, f.DeleteMarker = v.ID, v.Latest, v.DeleteMarker
	}
	return f
}
