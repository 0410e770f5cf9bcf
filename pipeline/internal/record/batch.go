package record

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
)

// A Page is some objects that belong to their receiver.
type Page struct {
	Objects []Object

	from, to int64
}

// PageAt returns a page of objects that come after so many others of their pass.
func PageAt(from int64, objects []Object) Page {
	return Page{objects, from, from + int64(len(objects))}
}

// SpanOf returns how many objects came before a page from PageAt, and how many up to its end.
func SpanOf(p Page) (from, to int64) { return p.from, p.to }

// A Batch is some objects on their way through a pipeline. It may hold none. It is lent: its slice
// may be changed, and neither that nor the strings in it may be kept, unless it comes straight from a sort.
type Batch struct {
	Objects []Object
	// Uploads says that they are unfinished uploads, which come last and are in no Report.
	Uploads bool
	// Partial says, in a Sorted stream, that the listing has failed, and the pass will end with that error.
	Partial bool
	Mark
}

// A Mark says how far the origin has come. Only the first step after the stages gets one.
type Mark struct {
	Sum   Sum
	Share int // the index in Demand.Shares
	// These mean what they do in [lister.Page].
	Unit     uint64
	Edges    *lister.Edges
	Position *lister.Position
}

// A Share is a cursor: what is left of the work of one of a question's jobs, or a part of that.
type Share struct {
	Job  int         `json:"job"`
	Work lister.Work `json:"work"`
}

// A Demand is what a consumer asks of one pass. It runs against the stream, and each step may change
// it on its way to the origin. The zero Demand is for the keys of all that the question selects.
type Demand struct {
	// Fields are wanted where the origin has them, and it warns of lacking those that it Shows.
	Fields, Shows Fields
	// Plain says that neither partitions nor a digest will be read.
	Plain bool
	// Limit, if not zero, says that only so many of the first objects will be taken.
	Limit int64
	// Quota is the same for a Compared stream, which is run to its end all the same.
	Quota int64
	// Filed says that the list goes into a file, and that nothing will tell when it has been loaded.
	Filed bool
	// Outside asks for the objects that are [Outside] or [Waiting], and Uploads for unfinished uploads too.
	Outside, Uploads bool
	// Absences says that the consumer acts on what the stream lacks, and so will ask what it Overlooks.
	Absences bool
	// Total says that the consumer takes the stream for all that there is, as a sum does.
	Total bool
	// Paired says that a path key which never turns up is for the consumer to refuse, as another stream may have it.
	Paired bool
	// Excluded has the excluded folders listed, so that Stats.Hidden is complete.
	Excluded bool
	// Bare, in a sink's demand, drops the default exclusions. Exclusions, if not nil, replace all of the question's.
	Bare       bool
	Exclusions []string
	// Omit holds the names of the job's own files, which are never selected.
	Omit []string
	// TempDir takes what does not fit in memory. Empty means the system's temporary folder.
	TempDir string

	// Each of these that is not zero replaces the question's. See prune.Config.
	Now, Anchor, NotBefore time.Time
	// Also holds prefixes of keys, by bucket, under which the lower bounds that move do not count.
	Also map[string][]string
	// Marker is the name of the file that a stream's Unmarked will be asked about.
	Marker string
	// Hints, if not nil, replace the scan's. If there are none, Cuts gives keys to start from, by bucket.
	Hints *Hints
	Cuts  func(context.Context) (map[string][]string, error)
	// Route, if not nil, has the Walks to go by if the Hints have none, and gets the new ones too.
	Route *Hints
	// Basis names what the objects are compared with. A listing begun on another is of no use.
	Basis string
	// Receiver, if not nil, keeps what it has been given, so that a resumed pass need not repeat it.
	Receiver Receiver

	// Shares, if not nil, are listed in place of everything. If they are a Part, others list the rest.
	Shares []Share
	Part   bool
	// Checked says that the pass which left the Shares had seen the path keys that the question hangs on.
	Checked bool
	// PositionEvery is how often a batch has a Position. Zero means never.
	PositionEvery time.Duration
}

// A Receiver tells what has become of the objects of a pass. It is safe for concurrent use.
type Receiver interface {
	// Arrived returns how many, from the first on, are out of this process's hands.
	Arrived() int64
	// Await gives those on their way a moment to arrive.
	Await(ctx context.Context) error
	// Sync makes durable what has arrived.
	Sync() error
	// File returns the regular file in which they arrive, or nil.
	File() *os.File
}

// Keep gives objects strings and versions of their own, so that they outlast their batch, and whoever
// keeps a few does not keep a whole reply.
func Keep(objects []Object) {
	size, versioned := 0, 0
	for i := range objects {
		size += len(objects[i].Key) + len(objects[i].ETag)
		if v := objects[i].Version; v != nil {
			size, versioned = size+len(v.ID), versioned+1
		}
	}
	var text strings.Builder
	text.Grow(size)
	move := func(s string) string {
		text.WriteString(s)
		return text.String()[text.Len()-len(s):]
	}
	versions := make([]Version, versioned)
	for i := range objects {
		o := &objects[i]
		if o.Key, o.ETag = move(o.Key), move(o.ETag); o.Version != nil {
			versions[0], o.Version, versions = *o.Version, &versions[0], versions[1:]
			o.Version.ID = move(o.Version.ID)
		}
	}
}
