package job_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/output"
)

const (
	day   = 24 * time.Hour
	small = 700
)

// A recipe is a job whose features are drawn at random. A new feature gets a field here, a rule in
// senseless if some pair is to be refused, and its meaning in the model.
type recipe struct {
	Origin                string
	Driver                string
	Renewed               int // a saved listing is, after so many days
	Versions, AsOf, Small bool
	Overlap               bool // a second resource selects some of the same

	Hints, Checkpoint bool
	State             string
	Deleted, Lookback bool
	Ready             bool
	Batch             int
	Order             string
	Limit             int64

	Sink     string
	Brief    bool // the list has addresses alone
	PageSize int
	Workers  int
}

// The origins.
const (
	store             = "store"
	savedWithRepeats  = "saved with repeats"
	savedWithoutETags = "saved without ETags"
)

// The places of a state.
const (
	onDisk    = "on disk"
	inScanned = "in the scanned prefix"
	elsewhere = "on another server"
)

// The orders.
const (
	byURI          = "uri"
	bySize         = "size"
	bySizeReversed = "size, reversed"
)

// The sinks.
const (
	stream      = "stream"
	file        = "file"
	object      = "object"
	loader      = "loader"
	fileAndLoad = "file and loader"
	sums        = "du"
	differences = "diff"
	shards      = "shards"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func draw(r *rand.Rand) recipe {
	oneIn := func(n int) bool { return r.IntN(n) == 0 }
	c := recipe{
		Origin: oneOf(r, store, store, store, savedWithRepeats, savedWithoutETags), Renewed: oneOf(r, 1, 2, 5), Small: oneIn(3), Overlap: oneIn(3),
		State: oneOf(r, "", "", onDisk, onDisk, inScanned, elsewhere), Order: oneOf(r, "", "", "", byURI, bySize, bySizeReversed),
		Limit:    oneOf[int64](r, 0, 0, 0, 3, 25),
		Sink:     oneOf(r, stream, stream, stream, file, object, loader, loader, fileAndLoad, sums, differences, shards),
		PageSize: oneOf(r, 2, 7, 1000), Workers: oneOf(r, 1, 8),
	}
	// Pairs that are refused come up now and then, and not half of the time.
	rarely := map[bool]int{true: 1, false: 12}[c.Origin == store]
	c.Checkpoint, c.Hints = oneIn(2*rarely), oneIn(4*rarely)
	if oneIn(3 * rarely) {
		c.Versions = oneIn(2)
		c.AsOf = !c.Versions
	}
	switch {
	case c.Sink == shards: // they are no job, and have no steps
		c.Origin, c.State, c.Order, c.Limit, c.Checkpoint, c.Hints = store, "", "", 0, false, false
	case c.Sink == differences:
		c.State, c.Order, c.Overlap, c.AsOf = "", "", false, false // which is for side A alone
	case c.State != "":
		c.Deleted, c.Lookback = oneIn(2), oneIn(2)
		if loads := c.Sink == loader || c.Sink == fileAndLoad; oneIn(map[bool]int{true: 2, false: 12}[loads]) {
			c.Batch = oneOf(r, 1, 4)
		}
	}
	c.Ready = c.Sink != shards && c.Sink != differences && oneIn(6)
	c.Brief = oneIn(map[bool]int{false: 2, true: 12}[c.Deleted])
	if c.Origin == store && (!c.Versions && !c.AsOf || oneIn(6)) {
		c.Driver = oneOf(r, "", "ranges", "by folders", gcsDriver, "azure", "azure lake")
	}
	return c
}

// senseless reports whether the job is to be refused.
func (c recipe) senseless() bool {
	return c.Origin != store && (c.Checkpoint || c.Hints || c.Versions || c.AsOf) ||
		(c.Ready || c.Driver != "") && (c.Versions || c.AsOf) ||
		c.Batch > 0 && (c.Sink != loader && c.Sink != fileAndLoad || c.Order == bySize || c.Order == bySizeReversed) ||
		c.Deleted && (c.Brief || c.Sink == sums) ||
		c.Sink == sums && c.Limit > 0 ||
		c.Sink == differences && (c.Limit > 0 || c.Versions)
}

// resumes reports whether an attempt may leave out what an earlier one has given.
func (c recipe) resumes() bool { return c.Checkpoint && c.Sink == stream && !c.ordered() }

func (c recipe) ordered() bool {
	return c.State != "" || c.Ready || c.Order != "" || c.Sink == differences
}

func (c recipe) question() (pipeline.Dataset, pipeline.Options) {
	d := pipeline.Dataset{Resources: []string{c.top() + "t/**"}, Exclusions: []string{"**/_*"}, PartitionSpec: "dt=day(ts)"}
	if c.Overlap {
		d.Resources = []string{c.top() + "t/*/*1.csv", c.top() + "t/**"}
	}
	o := pipeline.Options{Where: `dt != "1999-12-20" OR dt IS NULL`, Versions: c.Versions, Limit: c.Limit, Effort: lister.Options{Concurrency: c.Workers}}
	if c.Small {
		d.Where = fmt.Sprint("_file.size < ", small)
	}
	if c.AsOf {
		o.AsOf = "1d"
	}
	return d, o
}

func (c recipe) sort() *output.SortOptions {
	return map[string]*output.SortOptions{byURI: {}, bySize: {By: output.BySize}, bySizeReversed: {By: output.BySize, Reverse: true}}[c.Order]
}

func (c recipe) format() output.Format {
	if c.Brief {
		return output.URI
	}
	return output.JSONL
}
