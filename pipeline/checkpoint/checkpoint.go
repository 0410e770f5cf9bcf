// Package checkpoint lets a scan go on after it has failed or been killed.
//
// [Open] a file, take the pages from [Checkpoint.Run] in place of the scan's own Run, and call
// [Checkpoint.Commit] when the whole list is safe. If the program ends before that, the same
// calls take up the listing where it was about a second before.
//
// By default, the objects listed so far are kept in a journal, and a resumed run sends them
// again before it goes on. So every run that succeeds sends each object exactly once, and its
// consumer starts afresh. With [Options.Acknowledge], the consumer keeps what it has been sent.
package checkpoint

import (
	"context"
	"iter"
	"os"
	"sync"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// Options say what the consumer does with its pages. The zero Options keep a journal.
type Options struct {
	// Acknowledge keeps no journal. The checkpoint moves past a page only after [Checkpoint.Ack]
	// of that page and of all before it, and a resumed run sends what follows. Over all the runs,
	// each object comes at least once.
	Acknowledge bool
	// Sync, if set, is called on another goroutine before the checkpoint moves, to make durable
	// what has been acknowledged. Its error ends the run.
	Sync func() error
}

// A Checkpoint is one attempt at a scan, and holds the lock on its file until it is closed. Ack and
// Report are safe for concurrent use. Commit and Close must wait for Run to return.
type Checkpoint struct {
	pass *flow.Pass
	acks acks
}

// Open locks the checkpoint at path, and reads it if there is one. The journal is the file beside
// it with ".journal" added to its name. A checkpoint that is locked, damaged, of a newer version,
// or of another scan or endpoint is left untouched, and the error is [pipeline.ErrInvalid].
//
// The checkpoint moves twice a second, or as the scan's Effort.PositionEvery says. Every attempt has
// the Now of the first.
func Open(path string, scan *pipeline.Scan, opts Options) (_ *Checkpoint, err error) {
	c, terms := &Checkpoint{acks: acks{sync: opts.Sync, early: map[int64]int64{}}}, flow.Whole()
	if opts.Acknowledge {
		terms.Asks.Receiver = &c.acks
	}
	if c.pass, err = (*flow.Scan)(scan).Open(context.Background(), terms, Step(path)); err != nil {
		return nil, err
	}
	return c, nil
}

// Run is [pipeline.Scan.Run] from the checkpoint on, and can be called once. It closes pages, and
// only a nil error means that the list is complete. If the checkpoint cannot be saved, Run fails,
// and the last one that was saved still holds.
func (c *Checkpoint) Run(ctx context.Context, pages chan<- pipeline.Page) error {
	return c.pass.Run(ctx, pages)
}

// Objects is [Checkpoint.Run] as a loop, like [pipeline.Scan.Objects]. An object counts as
// acknowledged once the body of the loop has ended for it, so a job that hands objects on to
// workers must keep the journal. After a loop that was left early, Commit fails.
func (c *Checkpoint) Objects(ctx context.Context) iter.Seq2[pipeline.Object, error] {
	return c.pass.Objects(ctx, c.Ack)
}

// Ack says that the consumer has dealt with a page for good. Under [Options.Acknowledge] it is due
// for every page, in any order. Otherwise it changes nothing.
func (c *Checkpoint) Ack(page pipeline.Page) { c.acks.add(record.SpanOf(page)) }

// Report is that of this attempt, with the Objects, Bytes and Digest of the earlier ones added. So
// in the end those three are as for an unbroken scan.
func (c *Checkpoint) Report() pipeline.Report { return c.pass.Report() }

// Commit says that the consumer has the whole list, and removes the checkpoint and its journal.
// It fails unless Run has returned nil.
func (c *Checkpoint) Commit() error { return c.pass.Commit(context.Background()) }

// Close saves what progress is still unsaved, and gives up the lock. After Commit or Close it
// does nothing.
func (c *Checkpoint) Close() error { return c.pass.Close() }

// acks is the [record.Receiver] of a consumer that acknowledges pages.
type acks struct {
	sync func() error

	mu      sync.Mutex
	arrived int64
	early   map[int64]int64 // the spans that came out of order
}

func (a *acks) add(from, to int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if from < a.arrived || from == to {
		return
	}
	for a.early[from] = to; a.early[a.arrived] > 0; {
		from, a.arrived = a.arrived, a.early[a.arrived]
		delete(a.early, from)
	}
}

func (a *acks) Arrived() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.arrived
}

func (*acks) Await(context.Context) error { return nil }

func (*acks) File() *os.File { return nil }

func (a *acks) Sync() error {
	if a.sync == nil {
		return nil
	}
	return a.sync()
}
