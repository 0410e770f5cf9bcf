package pipeline

import "github.com/s3scan/s3scan/pipeline/internal/record"

// A Report is all that one run has to say, and a job should log it: it is a [log/slog.LogValuer]. A scan,
// a checkpoint and a round of saved state each give one. It has the fields of [Stats], and:
//
//	Warnings []string
//	Notes    []string  // what is worth knowing about a question that is sound
//	Unlisted []string  // the optional prefixes that were passed over for want of rights, as addresses
//	Time     time.Time // what was there by then is in the listing; zero if that is not known
//	Resumed  bool      // the run goes on from a checkpoint
//	Changes  Changes
//	Failed   []Failure // the first few of the Changes.Retried
type Report = record.Report

// Stats counts what a run has done so far. It has the fields of [lister.Stats], and:
//
//	Objects, Bytes int64  // what was selected
//	Digest         uint64 // an xxhash of its addresses, sizes and ETags; those of disjoint runs add up
//
//	// What was listed and dropped, under the first that applies. Nobody knows what a skipped folder holds.
//	OtherTimes int64 // is a version that was not its key's object at the time of AsOf
//	Pruned     int64 // fails the filter
//	Unmatched  int64 // does not match the pattern
//	Markers    int64 // is a folder marker
//	Excluded   int64 // matches an exclusion
//	Own        int64 // is a file of the job itself, or any job's probe
//	Duplicates int64 // comes from an earlier resource, or is in a saved listing more than once
//	Hidden     []Hidden
//
//	Cost() float64 // of the requests in US dollars, from within the region: $0.005 for 1,000 listings, $0.0004 for 1,000 HEADs
type Stats = record.Stats

// Hidden is the Objects and Bytes that one Exclusion dropped. Stats has one for each, in order.
type Hidden = record.Hidden

// Changes says how a listing differed from saved state:
//
//	Compared                      bool  // there was a state to compare with, if only an empty one
//	Added, Overwritten, Unchanged int64
//	Deleted                       int64 // if the round was asked for those
//	Retried                       int64 // failed to load in this run
//	Remembered                    int64 // in the next state, as loaded
//	Waiting, SetAside             int64 // in the next state, to come later and not to
type Changes = record.Changes

// A Reporter is a run that can be asked about while it goes on, and afterwards. A [Scan] is one.
type Reporter interface {
	Report() Report
	WhyEmpty() string
}
