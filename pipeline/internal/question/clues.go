package question

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/prune"
)

// Clues holds the first thing that a pass dropped or skipped for each cause. It is safe for concurrent use.
type Clues struct {
	Pruned, Unmatched                             Clue
	PrunedFolder, UnmatchedFolder, ExcludedFolder Clue

	table atomic.Pointer[string] // the note on the first table

	mu               sync.Mutex
	doubts, warnings []string
}

// Doubt adds reasons why the list may not be the one that was meant. They end the pass, and under Superset
// are warnings.
func (c *Clues) Doubt(doubts ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.doubts = record.AppendNew(c.doubts, doubts...)
}

// Warn adds warnings about a question whose list is right anyway.
func (c *Clues) Warn(warnings ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = record.AppendNew(c.warnings, warnings...)
}

// Said returns those of both kinds so far.
func (c *Clues) Said() (doubts, warnings []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.doubts), slices.Clone(c.warnings)
}

// A Clue is nil until something has been noted.
type Clue struct{ atomic.Pointer[Finding] }

// A Finding is an object or a folder that a job met.
type Finding struct {
	Job int
	prune.File
}

// Note keeps a copy of o, if it is the first.
func (c *Clue) Note(job int, o *lister.Object) {
	if c.Load() == nil {
		f := &Finding{job, fileOf(o)}
		f.Key, f.StorageClass, f.VersionID = strings.Clone(f.Key), strings.Clone(f.StorageClass), strings.Clone(f.VersionID)
		c.Store(f)
	}
}

func (c *Clue) note(job int, prefix string) { c.Note(job, &lister.Object{Key: prefix}) }
