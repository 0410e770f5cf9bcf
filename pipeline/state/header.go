package state

import (
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

var kind = sealed.Kind[header]{
	Name: "state", Version: 2, Afresh: "get every object again",
	Adopt: "to keep it across an edit of the scan, run once with --state-adopt (in Go, Options.Adopt)",
}

// A header says whose a state is, and what it has seen. A zero time is one that is not known.
type header struct {
	// Owner has no fingerprint in a state that has only been seeded, which any scan may take.
	sealed.Owner
	// Store is the server or account of a scan outside S3.
	Store string `json:"store,omitempty"`
	// Asked is the question of the last round, with its times.
	Asked *asked `json:"asked,omitempty"`
	// ByVersion says that each version of a key has an entry.
	ByVersion bool `json:"by_version,omitempty"`

	// Begun is the time of the first round, and Seen that up to which everything has been seen.
	Begun time.Time `json:"begun,omitzero"`
	Seen  time.Time `json:"seen,omitzero"`
	// Moves says that objects are forgotten as they leave a window. For a lookback, those of the folders
	// before Horizon have been.
	Moves   bool      `json:"moves,omitempty"`
	Horizon time.Time `json:"horizon,omitzero"`

	// Listed is the time of the last listing, Newest that of its newest object, and Written that of its
	// file if it was a saved one.
	Listed  time.Time `json:"now"`
	Newest  time.Time `json:"newest,omitzero"`
	Written time.Time `json:"written,omitzero"`

	// Run, if not empty, names a round that went on in batches, and may have left its progress.
	Run string `json:"run,omitempty"`
	// Left is how many objects a limit has kept from their first attempt.
	Left int64 `json:"left,omitempty"`
	// Filed says that the last list went into a file, which may not have been loaded yet.
	Filed bool `json:"filed,omitempty"`
	// Walks are hints for the next listing.
	Walks record.Walks `json:"walks,omitempty"`
	// PerPage, if not zero, is how many of the entries came from one page of the listing, on average.
	PerPage int `json:"per_page,omitempty"`
	// Retrying is from version 1, which had no entries for failed objects. They lie after Horizon.
	Retrying bool `json:"retrying,omitempty"`
}

type asked struct {
	Dataset question.Dataset `json:"dataset"`
	Options question.Options `json:"options"`
}

// fromFirstVersion fills in what version 1 did not have. It went by the clock, and so may be ahead.
func (h *header) fromFirstVersion(now time.Time) {
	if h.Begun, h.Moves = h.Listed, !h.Horizon.IsZero(); !h.Listed.After(now) {
		h.Seen = h.Listed
	}
}
