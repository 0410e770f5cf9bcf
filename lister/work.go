package lister

import (
	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/trust"
)

// Work is what remains of one job. The zero Work is finished. It holds no server token, so it
// can be stored (as JSON) and taken up at any later time, by any process.
type Work struct {
	Units []Unit `json:"units,omitempty"`

	// Ascending records that the server has been seen to list in some order, and ByteOrder that
	// it is byte order even where a file system's would differ, or was taken to be under [Ranges].
	Ascending bool `json:"ascending,omitempty"`
	ByteOrder bool `json:"byte_order,omitempty"`
	// Fallback is why the server is listed by folders and tokens alone, or "" if it is not.
	Fallback string `json:"fallback,omitempty"`
}

func (w Work) known() trust.Known {
	return trust.Known{Ascending: w.Ascending, ByteOrder: w.ByteOrder, Fallback: w.Fallback}
}

func workOf(k trust.Known, units ...Unit) Work {
	return Work{Units: units, Ascending: k.Ascending, ByteOrder: k.ByteOrder, Fallback: k.Fallback}
}

// Under returns the work of listing every key that starts with prefix.
func Under(prefix string) Work {
	return Work{Units: []Unit{{Kind: cover.Tree, Range: keys.Range{Prefix: prefix}}}}
}

// Named returns the work of looking up one object, which must exist: one HeadObject.
func Named(key string) Work {
	return Work{Units: []Unit{{Kind: cover.Key, Range: keys.Range{Prefix: key}}}}
}

// A Unit is the keys in (After, Until] that start with Prefix, less those in Done. An empty
// After or Until is no bound. The units of a job are disjoint.
//
// A bound need not be a key, nor UTF-8. In JSON, a unit's strings are percent-encoded.
type Unit = cover.Unit

// A Position is a point from which a run can go on: the pages delivered before it and its Work
// together are the whole of the jobs.
type Position struct {
	// Work has one entry for each job, in order.
	Work []Work `json:"work"`

	// Redo names the units that will be listed again from their start. A consumer that wants
	// each object exactly once discards the earlier pages whose Unit is among them.
	Redo []uint64 `json:"redo,omitempty"`
}

// A Piece is a share of a job that can be listed by itself.
type Piece struct {
	Work Work `json:"work"`
	// Pages is a rough estimate of the requests that the piece will take.
	Pages float64 `json:"pages"`
}

// Edges is what a finished job saw at the bounds of its Work, when that was a single unit with
// an After or an Until. It lets neighbouring pieces be checked against each other: the key
// that one saw just past its Until must not sort before the first key that the next one saw.
type Edges struct {
	// First is the first key that the server gave after After, or "" if it was not asked.
	First string `json:"first,omitempty"`
	// Beyond is the first object that the server gave after Until, if it gave one.
	Beyond *Object `json:"beyond,omitempty"`
	// Disordered says that the server was seen not to list in byte order. This job allowed for
	// that, but a neighbour that was listed without a Fallback may not have.
	Disordered bool `json:"disordered,omitempty"`
	// Fallback says that the job ended up being listed by folders and tokens alone.
	Fallback bool `json:"fallback,omitempty"`
}
