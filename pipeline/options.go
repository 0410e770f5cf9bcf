package pipeline

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Options say which of a dataset's objects are wanted, and how hard to work. The zero Options
// select them all.
type Options struct {
	// Where is a condition in the WHERE subset of ES|QL, and Filter one in Query DSL's JSON. An
	// object is dropped only if no row in it can pass.
	Where  string `json:"where,omitempty"`
	Filter string `json:"filter,omitempty"`
	// Since and Until bound the spec's first time column to [Since, Until). Each is a time, or a
	// span back from Now such as "6h".
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
	// Now is what spans and NOW() count from. If it is zero, [New] reads the clock.
	Now time.Time `json:"now,omitzero"`

	// Exclude adds to the dataset's exclusions. An object that an entry would hide to gitignore, rclone or
	// the AWS CLI, and does not here, is in doubt. An entry that starts with "./" is taken as the rest is written.
	Exclude []string `json:"exclude,omitempty"`
	// KeepMarkers keeps the empty objects whose keys end in a slash.
	KeepMarkers bool `json:"keep_markers,omitempty"`
	// Folders selects the folders that a glob matches, with or without a final slash, and lists
	// no files. Each comes as an Object whose Key ends in a slash.
	Folders bool `json:"folders,omitempty"`
	// Versions selects every version and delete marker of each key, newest first. The filter judges
	// each by itself.
	Versions bool `json:"versions,omitempty"`
	// AsOf selects the version that each key had at a time, unless that is a delete marker. It is
	// written as Since is, and a time of day includes all of its last unit. A version that has since been removed for good cannot be seen.
	AsOf string `json:"as_of,omitempty"`
	// Limit ends the list, with no error, after this many objects. Zero means no limit. A round of
	// saved state gives so many of its changes, and the rest next time.
	Limit int64 `json:"limit,omitempty"`

	// Superset says that the reader filters the rows itself. An object of which the key cannot tell whether it
	// was meant is then kept, with a warning. Otherwise the scan ends before it, with a [*DoubtError].
	Superset bool `json:"superset,omitempty"`
	// Strict turns each warning about the question into a [*StrictError].
	Strict bool `json:"strict,omitempty"`

	// From is read in place of listing S3, so the scan needs no client. A key that it has more than once
	// counts as its newest record. If it has no sizes, every key that ends in a slash is a folder marker.
	From Listing `json:"-"`
	// FromComplete says that From holds all that is asked, where it does not record what it covers.
	FromComplete bool `json:"-"`
	// Files reaches the s3:// addresses of the job's own files: its state, its hints and its output. Nil
	// means the scan's own client.
	Files *s3.Client `json:"-"`
	// Drivers reach the stores other than S3, for the scan and for its files. They replace those of Effort.
	Drivers driver.Set `json:"-"`
	// Hints, if set, speed up a run, which leaves in them those for the next.
	Hints *Hints `json:"-"`
	// Effort sets concurrency, retries and budgets. It never changes which objects are selected.
	Effort lister.Options `json:"effort,omitzero"`
}

// Hints are keys at which a scan cuts its listing, so that it starts at full width. A run uses those
// of [Options.Hints], and replaces them once it has listed all from the start. Stale ones, or those of
// another scan, cost time and never a key. Package hints keeps them in a file.
//
// The zero Hints are empty. Their methods are safe for concurrent use:
//
//	Keys() map[string][]string   // by bucket, in byte order; nil if they have never been set
//	SetKeys(map[string][]string) // they serve best about a page of the listing apart
type Hints = record.Hints
