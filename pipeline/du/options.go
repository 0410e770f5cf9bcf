package du

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// The columns that are not path keys. All but Folder can be named in Options.By.
const (
	StorageClass = "storage_class" // the object's storage class
	Folder       = "folder"        // the column that Options.Depth adds
	// Age is the time since the object was modified, in ranges that end where S3's storage classes
	// set their minimum: "0-1d", "1-7d", "7-30d", "30-90d", "90-180d", "180-365d" and "365d+".
	Age = "_file.age"
	// Size is the object's size, in bands that hold their lower end: "0B", "1B-1KiB", "1-128KiB",
	// "128KiB-1MiB", "1-16MiB", "16-128MiB", "128MiB-1GiB" and "1GiB+".
	Size = "_file.size"
	// Extension is what follows the last dot of the file's name, or the last two if it is
	// compressed, as in "json.gz".
	Extension = "_file.extension"
	// Kind is "current", "old", "marker" or "upload". Options.Versions and Options.Uploads add it.
	Kind = "_file.kind"
)

// A Measure is what groups can be ranked by.
type Measure string

// The measures.
const (
	Bytes   Measure = "bytes"
	Objects Measure = "objects"
)

func (m Measure) of(u Usage) int64 {
	if m == Objects {
		return u.Objects
	}
	return u.Bytes
}

// Options say how to group. The zero Options give the total alone.
type Options struct {
	// By names path keys, or columns such as StorageClass. An object without the key is grouped
	// with the nulls.
	By []string
	// Depth groups by the folder so many levels below the object's root, or by its own folder
	// if that is higher. Zero means not by folder.
	Depth int
	// Roots are the folders that Depth counts from, such as "s3://logs/access/". An object's
	// root is the shortest that it lies under, or else its bucket.
	Roots []string
	// Top keeps only so many groups, the largest first. Zero means all.
	Top int
	// Rank puts the groups with the most of it first. If it is empty they come in order of value,
	// or under Top by Bytes.
	Rank Measure
	// Wide has the report written with the mean size, the oldest and newest time, and the billed bytes.
	Wide bool
	// Page also adds up what [Report.WriteHTML] shows, in bounded memory.
	Page bool
	// Gaps gives, in place of the groups, the dates that are over and have no object. They run from the
	// first that has one to the last, or in a [Result] to the ends of the scan's window, where a value
	// that its filter or a resource names is expected too.
	// By must name year, month, day and hour, as far as wanted, or a path key that holds
	// dates. Each combination of the other columns has gaps of its own.
	Gaps bool
	// Uploads also adds up the unfinished multipart uploads that the scan would select if they were
	// objects, apart from those. It takes a request for each, and is only for a [Result].
	Uploads bool
	// Versions says that the source lists versions, and keeps current, old and delete markers apart.
	Versions bool
	// Now is what Age counts back from. If it is zero, Sum reads the clock.
	Now time.Time
}

// Validate reports every option that makes no sense. Each error is [pipeline.ErrInvalid].
func (o Options) Validate() error {
	var errs []error
	bad := func(format string, args ...any) {
		errs = append(errs, refusal.Errorf(format, args...))
	}
	if o.Depth < 0 {
		bad("depth %d is negative: give a number of levels, such as 2", o.Depth)
	}
	columns := o.columns()
	for i, name := range columns {
		_, known := fileColumns[name]
		switch {
		case name == "":
			bad("a name to group by is empty: give names such as year,month")
		case slices.Contains(columns[:i], name):
			bad("%q is grouped by twice: give it once", name)
		case strings.HasPrefix(name, "_file.") && !known:
			bad("cannot group by %q: give path keys, %s, %s, %s or %s", name, StorageClass, Age, Size, Extension)
		}
	}
	if o.Top < 0 {
		bad("top %d is negative: give a number of groups, such as 10", o.Top)
	} else if o.Top > 0 && len(columns) == 0 {
		bad("top needs groups to choose from: group by a name or by depth")
	}
	if o.Rank != "" && o.Rank != Bytes && o.Rank != Objects {
		bad("cannot rank by %q: give bytes or objects", o.Rank)
	} else if o.Rank != "" && len(columns) == 0 {
		bad("rank needs groups to put in order: group by a name or by depth")
	}
	if o.Gaps && len(o.By) == 0 {
		bad("gaps needs dates to look between: group by a name such as dt, or by year,month,day")
	}
	if o.Gaps && (o.Top > 0 || o.Rank != "" || o.Wide || o.Uploads) {
		bad("gaps shows dates that hold nothing: leave out top, rank, wide and uploads")
	}
	if o.Gaps && o.Page {
		bad("the page shows sizes, and gaps have none: write them as a table, csv or jsonl")
	}
	return errors.Join(errs...)
}

func (o Options) columns() []string {
	var names []string
	if o.Depth > 0 {
		names = append(names, Folder)
	}
	names = append(names, o.By...)
	if (o.Uploads || o.Versions && !o.Gaps) && !slices.Contains(names, Kind) {
		names = append(names, Kind)
	}
	return names
}
