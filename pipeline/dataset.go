package pipeline

import (
	"io"

	"github.com/s3scan/s3scan/pipeline/internal/datasetfile"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/prune"
)

// A Dataset says where objects are and how their folders are named. Its JSON form is for
// storing a scan; [ReadDataset] reads Elasticsearch's.
type Dataset struct {
	// Resources are addresses whose paths may hold globs, such as "s3://logs/year=*/*.parquet".
	// Each is one resource, and is not split at commas.
	Resources []string `json:"resources,omitempty"`
	// Keys are the addresses of single objects, in which no character is special.
	Keys []string `json:"keys,omitempty"`
	// Exclusions are globs for what wildcards should not find. They are taken as written, and an empty
	// list means none. Nil means the defaults of package match, but for the names that a resource spells,
	// and none in a list of versions, in sums and in a comparison.
	Exclusions []string `json:"exclusions"`
	// Where is a condition that every scan of the dataset applies, along with [Options.Where].
	Where string `json:"where,omitempty"`

	// Layout is one of [prune.Layouts], or a template of how keys begin, such as
	// "{region}/{yyyy}/{MM}/{dd}/". It names the path keys, binds the time column ts, and supplies
	// the glob below each resource that has none or ends in a slash.
	Layout string `json:"layout,omitempty"`
	// PartitionDetection is "auto" (the default), "hive", "iceberg", "template" or "none".
	PartitionDetection string `json:"partition_detection,omitempty"`
	// PartitionPath names the last folders above the file name, as in "{year}/{month}".
	PartitionPath string `json:"partition_path,omitempty"`
	// PartitionSpec binds path keys to columns, as in "year(ts), month(ts), lag(ts, 20m)".
	PartitionSpec string `json:"partition_spec,omitempty"`
	// PartitionTimezone is the zone in which folders are named. Empty means UTC.
	PartitionTimezone string `json:"partition_timezone,omitempty"`
	// Mappings describes columns, by the names that filters use.
	Mappings map[string]prune.Mapping `json:"mappings,omitempty"`
	// LenientSpec makes a faulty PartitionSpec a warning, and not an error. It then prunes nothing.
	LenientSpec bool `json:"lenient_spec,omitempty"`
}

// WholeFolders returns d with each resource that is a bare bucket or folder, such as "s3://b" or
// "s3://b/dir/", standing for everything below it. [New] would refuse those, as naming no object.
// Under a Layout they are its roots, and stay as they are.
func (d Dataset) WholeFolders() Dataset { return Dataset(question.Dataset(d).WholeFolders()) }

// ReadDataset reads a dataset file: the JSON body of Elastic's PUT /_query/dataset, with or without
// that line above it, and with a "where" if wanted. Members about reading the files, such as format,
// are accepted and unused, and an unknown one that could bear on the selection is refused. Each
// error is [ErrInvalid] and names its line.
//
// The file may be UTF-8 or UTF-16, with comments and trailing commas, and at most 4 MiB. If it has
// a spec then LenientSpec is set, as for a query: clear it to check the spec as registration does.
func ReadDataset(r io.Reader) (_ Dataset, warnings []string, _ error) {
	d, warnings, err := datasetfile.Read(r)
	return Dataset(d), warnings, err
}
