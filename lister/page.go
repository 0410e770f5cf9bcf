package lister

import (
	"github.com/s3scan/s3scan/lister/internal/plan"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// An Object is one entry of a listing. Its fields are:
//
//	Key          string
//	Size         int64
//	Modified     time.Time // zero if it cannot be read
//	ETag         string    // without quotes
//	StorageClass string
//	Version      *Version  // nil unless the job wants Versions
//	Restore      Restore   // of use only if the job wants Restores
type Object = store.Entry

// A Restore says whether an archived object has a copy that can be read.
type Restore = store.Restore

// The values of a Restore besides zero, which is for an object that has no such copy, or needs none.
const (
	Restored = store.Restored
	// RestoreUntold is for one that may be archived, from a server that may have ignored the question.
	RestoreUntold = store.RestoreUntold
)

// A Version says which of a key's versions an object is. Its fields are:
//
//	ID           string    // "null" for one that was written while versioning was off
//	Latest       bool
//	DeleteMarker bool      // then the object has a time, but no size, ETag or storage class
//	Newer        int64     // how many versions of the key are newer
//	Replaced     time.Time // the earliest time of those, or zero if there are none
//	Disputed     time.Time // if it is dated after the one listed before it, until when the key's history is in doubt
type Version = store.Version

// Walks holds the prefixes whose folders a run has listed on its way to the keys.
type Walks = plan.Walks

// A Walk is what a run found of the folders under one of those. It is to be kept as it is, or as JSON.
type Walk = plan.Walk

// A Page is one delivery of a run. It may hold no objects.
type Page struct {
	// Job is the index of the job that Objects and Edges belong to.
	Job int

	// Objects belongs to the receiver, who may change it and keep it. It is usually, but not
	// on every server, in byte order. Its strings share one allocation.
	Objects []Object

	// Unit identifies the unit that Objects came from; see Position.Redo.
	Unit uint64

	// Edges is set on the last page of a job that has finished without a failure.
	Edges *Edges
	// Walks is set with it.
	Walks Walks

	// Position is set from time to time if Options.PositionEvery asks for it. It accounts for
	// this page and all before it.
	Position *Position

	memory *store.Memory
}

// Release hands the page's memory back, which saves about half of a run's CPU. Objects, its
// strings and its versions must not be used afterwards. Call it once at the most; a page that is kept needs none.
func (p Page) Release() { p.memory.Release() }
