package question

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune"
)

// A Dataset is pipeline.Dataset, which says what its fields mean.
type Dataset struct {
	Resources          []string                 `json:"resources,omitempty"`
	Keys               []string                 `json:"keys,omitempty"`
	Exclusions         []string                 `json:"exclusions"`
	Where              string                   `json:"where,omitempty"`
	Layout             string                   `json:"layout,omitempty"`
	PartitionDetection string                   `json:"partition_detection,omitempty"`
	PartitionPath      string                   `json:"partition_path,omitempty"`
	PartitionSpec      string                   `json:"partition_spec,omitempty"`
	PartitionTimezone  string                   `json:"partition_timezone,omitempty"`
	Mappings           map[string]prune.Mapping `json:"mappings,omitempty"`
	LenientSpec        bool                     `json:"lenient_spec,omitempty"`
}

// Options are those of pipeline.Options that say what is selected. A shard job's plan stores them.
type Options struct {
	Exclude []string  `json:"exclude,omitempty"`
	Where   string    `json:"where,omitempty"`
	Filter  string    `json:"filter,omitempty"`
	Since   string    `json:"since,omitempty"`
	Until   string    `json:"until,omitempty"`
	Now     time.Time `json:"now,omitzero"`
	// Anchor and NotBefore are those of [prune.Config].
	Anchor      time.Time `json:"anchor,omitzero"`
	NotBefore   time.Time `json:"not_before,omitzero"`
	KeepMarkers bool      `json:"keep_markers,omitempty"`
	Folders     bool      `json:"folders,omitempty"`
	Versions    bool      `json:"versions,omitempty"`
	AsOf        string    `json:"as_of,omitempty"`
	Superset    bool      `json:"superset,omitempty"`
	Strict      bool      `json:"strict,omitempty"`
}

// ListsVersions reports whether the objects will have a Version.
func (o Options) ListsVersions() bool { return o.Versions || o.AsOf != "" }

func (d Dataset) clone() Dataset {
	d.Resources, d.Keys, d.Exclusions = slices.Clone(d.Resources), slices.Clone(d.Keys), slices.Clone(d.Exclusions)
	d.Mappings = maps.Clone(d.Mappings)
	return d
}

// WholeFolders is that of pipeline.Dataset.
func (d Dataset) WholeFolders() Dataset {
	d = d.clone()
	for i, uri := range d.Resources {
		r, err := match.ParseResource(uri) // New reports the error
		if err == nil && d.Layout == "" && r.Pattern == nil && r.Prefix == keypath.Folder(r.Prefix) {
			d.Resources[i] = strings.TrimSuffix(uri, "/") + "/**"
		}
	}
	return d
}
