// Package state gives an ingestion job only the objects that are new since its last run.
//
// A state remembers each object by its full key, its ETag and its size, so one that arrives late, out of
// order or with an old date is still found. Only a commit records that an object has been loaded, so each
// version of it comes at least once. A lower bound that follows the clock, such as a Since of "3d", counts
// back from the time up to which the state has seen everything, so an outage leaves no gap.
//
// Package job runs a whole job in one call. For a loop of your own, [Open] a state, begin a round with
// [File.BeginContext], load what [Round.Objects] yields, and call [Round.CommitContext]. [Show], [Seed]
// and [Forget] are for whoever operates it.
package state

import (
	"context"
	"errors"
	"time"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// Options adjust a File. The zero Options list everything in each round, and commit in place.
type Options struct {
	// Lookback is the longest that a file may arrive after the time of its folder. A round then lists
	// only the folders from that long before the time up to which the state has seen everything, and older
	// ones are forgotten. The first round lists everything.
	Lookback time.Duration
	// Deleted also gives the objects that have gone: those that are remembered, that the scan would
	// still select, and that a complete listing lacks.
	Deleted bool
	// Adopt takes over a state that a scan with another fingerprint wrote. What the new scan does not
	// select is forgotten.
	Adopt bool
	// AllowEmpty accepts a scan that finds nothing at all, or lacks over half of what the state knows.
	AllowEmpty bool
	// MaxAttempts, if not zero, sets an object aside when it has failed so often. It comes again only if it
	// changes, if it is forgotten, or under a higher MaxAttempts.
	MaxAttempts int
	// AtMostOnce lets a job commit although its target cannot say that the objects have arrived.
	AtMostOnce bool
	// DryRun takes no lock and writes nothing.
	DryRun bool
	// Out, if set, is where Commit puts the next state. It takes effect when the caller renames
	// it to the file's own path. Both must be local.
	Out string
	// TempDir takes the listing while it is sorted, and the next state until it is committed: about
	// 200 bytes an object. Empty means the system's temporary folder.
	TempDir string
}

// ErrOvertaken is the error of a commit to a state in S3 that has changed since the round began.
var ErrOvertaken = errors.New("another run has committed since this one began, so this one commits nothing")

// A File is a state. A local one is locked until it is closed. It is not safe for concurrent use.
type File struct {
	step  *step  // nil once closed
	round *Round // the latest
}

// Open opens the state at path, which need not exist yet, and makes no request. If another process
// has locked it, the error is [pipeline.ErrInvalid].
//
// A path that is an s3:// address is reached as the Options.Files of each round's scan says. Such a
// state has no lock: of two rounds at once, the second to commit fails with [ErrOvertaken]. To find out
// whether the server can do that, a small object is kept beside the state, with ".probe" added to its key.
func Open(path string, opts Options) (*File, error) {
	s := &step{path: path, Options: opts}
	if err := refusal.All(s.Terms().Faults...); err != nil {
		return nil, err
	}
	if err := s.lock(); err != nil {
		return nil, err
	}
	return &File{step: s}, nil
}

// BeginContext reads the state and starts a round, whose scan takes hints from it. It discards
// an earlier round that was not committed. A state that is damaged, of a newer version, or of another
// scan is left untouched, and the error is [pipeline.ErrInvalid].
//
// The scan's Now is the time of the round, so give each round a new scan.
func (f *File) BeginContext(ctx context.Context, scan *pipeline.Scan) (*Round, error) {
	return f.begin(ctx, (*flow.Scan)(scan), time.Time{})
}

func (f *File) begin(ctx context.Context, scan *flow.Scan, now time.Time, before ...flow.Step) (*Round, error) {
	if f.discard(); f.step == nil {
		return nil, refusal.Errorf("the state is closed: open it again")
	}
	chain, err := scan.Join(flow.Whole(), append(before, f.step)...)
	if err != nil {
		return nil, err
	}
	pass, err := chain.Open(ctx, now)
	if err != nil {
		return nil, err
	}
	f.round = &Round{pass: pass}
	return f.round, nil
}

// Watch begins a round every so often, or as soon as the last has ended, and calls load with it.
// The first round runs scan, and each later one the same scan at its own time. If load returns nil
// and has not committed the round, Watch does. The rounds share connections, and the regions found.
// A saved listing is opened anew for each.
//
// A round that fails is an error record of the scan's Effort.Logger, and the next makes up for it.
// Watch returns when ctx ends, with its cause; when ten rounds in a row have failed; or when one fails in
// a way that needs a person, as for want of rights or of the bucket.
func (f *File) Watch(ctx context.Context, scan *pipeline.Scan, every time.Duration, load func(context.Context, *Round) error) error {
	return (*flow.Scan)(scan).Watch(ctx, flow.Every(every), func(ctx context.Context, now time.Time) error {
		round, err := f.begin(ctx, (*flow.Scan)(scan), now, flow.Every(every))
		if err != nil {
			return err
		}
		defer f.discard()
		if err := load(ctx, round); err != nil || round.committed {
			return err
		}
		return round.CommitContext(ctx)
	})
}

func (f *File) discard() {
	if f.round != nil {
		_ = f.round.pass.Close() // it has only scratch files to close
	}
}

// Close discards a round that was not committed, and gives up the lock. It must wait for
// [Round.Run] to return. A second call does nothing.
func (f *File) Close() {
	if f.discard(); f.step != nil {
		_ = f.step.Close() // it cannot fail
		f.step = nil
	}
}
