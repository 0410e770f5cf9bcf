package record

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/prune"
)

const (
	// CoverageKey names the Coverage in the metadata of a Parquet file.
	CoverageKey = "scan.coverage"
	// CoverageVersion is that of its JSON.
	CoverageVersion = 1
)

// A Coverage says which objects a saved listing holds. It has the question's globs spelled out, so it means
// the same when defaults and layouts have changed.
type Coverage struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time,omitzero"` // as in a Report
	// Only, if set, says for people which few of the selected objects it holds. It then answers no question.
	Only string `json:"only,omitempty"`
	// Unsure says that it was made from a listing of unknown coverage, so it may hold less than it says.
	Unsure bool `json:"unsure,omitempty"`

	Sources  []Covered `json:"sources,omitempty"`
	Unlisted []string  `json:"unlisted,omitempty"` // as in a Report
	// Exclusions is empty if they hid nothing. The first so many are Defaults.
	Exclusions []string `json:"exclusions,omitempty"`
	Defaults   int      `json:"defaults,omitempty"`
	NoMarkers  bool     `json:"no_markers,omitempty"` // it may lack some
	Folders    bool     `json:"folders,omitempty"`
	Past       bool     `json:"past,omitempty"` // each row is its key's object at Time, be it the latest or not

	Condition Condition `json:"condition,omitzero"`
	// TestsFiles says that the Condition goes by more than the key.
	TestsFiles bool `json:"tests_files,omitempty"`
}

// Covered is one resource. Without a Glob, the Prefix is a key.
type Covered struct {
	Bucket string `json:"bucket"`
	Prefix string `json:"prefix"`
	Glob   string `json:"glob,omitempty"`
	Exempt bool   `json:"exempt,omitempty"` // from the exclusions
}

// A Condition is a [prune.Config] as it is stored.
type Condition struct {
	Detection   string                   `json:"partition_detection,omitempty"`
	Path        string                   `json:"partition_path,omitempty"`
	Spec        string                   `json:"partition_spec,omitempty"`
	Timezone    string                   `json:"partition_timezone,omitempty"`
	Mappings    map[string]prune.Mapping `json:"mappings,omitempty"`
	Layout      string                   `json:"layout,omitempty"`
	Where       string                   `json:"where,omitempty"`
	Filter      string                   `json:"filter,omitempty"`
	Since       string                   `json:"since,omitempty"`
	Until       string                   `json:"until,omitempty"`
	Now         time.Time                `json:"now,omitzero"`
	Anchor      time.Time                `json:"anchor,omitzero"`
	NotBefore   time.Time                `json:"not_before,omitzero"`
	Superset    bool                     `json:"superset,omitempty"`
	LenientSpec bool                     `json:"lenient_spec,omitempty"`
}

// ReadCoverage reads the JSON of one. For no text it returns nil.
func ReadCoverage(text string) (*Coverage, error) {
	if text == "" {
		return nil, nil
	}
	var c Coverage
	if err := json.Unmarshal([]byte(text), &c); c.Version > CoverageVersion {
		return nil, refusal.Errorf("its record of what it covers has version %d, and this program reads %d: upgrade scan", c.Version, CoverageVersion)
	} else if err != nil || c.Version < 1 || c.Defaults < 0 || c.Defaults > len(c.Exclusions) {
		return nil, fmt.Errorf("its record of what it covers is damaged: %.80q", text)
	}
	return &c, nil
}

// Label stores c in a list, if its encoder has a place for it.
func Label(encoder interface{ Close() error }, c Coverage) {
	if e, ok := encoder.(interface{ Label(key, value string) }); ok {
		c.Version = CoverageVersion
		text, _ := json.Marshal(c) // it has only text, numbers and times that have been read
		e.Label(CoverageKey, string(text))
	}
}

// CoverageOf returns that of a file, which its last part has, or nil.
func CoverageOf(parts []Listing) *Coverage {
	if len(parts) == 0 {
		return nil
	}
	return AboutOf(parts[len(parts)-1]).Coverage
}
