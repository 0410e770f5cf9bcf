package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Target is where the result of a job goes: to a Path or a Stream, to Load, or to both.
type Target struct {
	// Path is as for [Create], and is reached as the scan's Options.Files says. It must not be a state,
	// a checkpoint or hints.
	Path string
	// Stream gets each record as it comes. A job commits only once a file is synced, or a pipe read. Under
	// a state and with no Load, it must be a regular file, and a Path must not hold objects yet.
	Stream io.Writer
	// Load is given the result, not compressed, when it is complete and at its Path, unless it holds
	// nothing. The job commits only if Load returns nil. Retry names an empty file, in
	// which Load may list the objects that have failed: s3:// addresses, bare or quoted, or JSON
	// objects with a "uri", each ended by a newline or NUL.
	Load func(ctx context.Context, result *os.File, retry string) error
	// Warn, if set, is told of what a reader might misread.
	Warn func(string)
}

// A Result is what a [Target] is given. Packages du and diff make them.
type Result interface {
	Terms() record.Terms
	// Write runs the pass, and reports whether the result holds anything. It does not commit dst.
	Write(ctx context.Context, pass *flow.Pass, dst *Destination) (some bool, _ error)
}

// Sink returns the sink that puts a result in the target.
func (t Target) Sink(r Result) pipeline.Sink {
	return sink{t, r, blob.PathOf(receiverOf(t.Stream).file)}
}

type sink struct {
	Target
	result Result
	home   string // the path of Stream, if that is known
}

func (s sink) Terms() record.Terms {
	terms := s.result.Terms()
	if (s.Path == "") == (s.Stream == nil) && (s.Path != "" || s.Load == nil) {
		terms.Faults = append(terms.Faults, errors.New("a target needs a Path, a Stream or a Load, and cannot have both of the first two"))
	}
	if s.Path != "" {
		terms.Writes, terms.Asks.Filed = append(terms.Writes, record.File{Role: "the output", Name: s.Path}), s.Load == nil
	}
	if file := receiverOf(s.Stream).file; file != nil {
		terms.Writes = append(terms.Writes, record.File{Role: "the output", Name: file.Name()})
	}
	if s.Load == nil {
		terms = terms.Refusing(record.Batched, "--batch is for a loader: add --exec ./load, or take so many a run with --limit")
	}
	if s.Load == nil && !s.keeps() {
		terms = terms.Refusing(record.Final, unacknowledged)
	}
	if s.Path != "" && s.Load == nil {
		terms = terms.Refusing(record.Endless, "each round of --watch would replace the file of -o: append standard output to it with >>, or load it with --exec")
	}
	return terms
}

func (s sink) Take(ctx context.Context, pass *flow.Pass) (err error) {
	var spool *os.File // so that Load never sees a part of the result
	if s.Load != nil {
		var remove func()
		if spool, remove, err = tempFile("list"); err != nil {
			return err
		}
		defer remove()
		_ = os.Remove(spool.Name()) // so that a kill leaves nothing; Windows refuses
	}
	dst, err := s.open(ctx, pass, spool)
	if err != nil {
		return err
	}
	defer dst.Abort()
	dst.warn = s.Warn
	some, err := s.result.Write(ctx, pass, dst)
	if err != nil {
		return cmp.Or(dst.err, err) // an encoder may have reworded a failed write
	}
	if err = dst.Commit(); err == nil && pass.Has(record.Resumes|record.Compared) {
		far := receiverOf(s.Stream)
		if err = far.Await(ctx); err == nil {
			err = far.Sync()
		}
		if err == nil && s.Load == nil && blob.PathOf(far.file) != s.home {
			err = fmt.Errorf("the output %q has been moved or removed, so this list is not committed: %w; to hand over each round's files, use --exec", s.home, record.ErrOutputGone)
		}
	}
	if err != nil || s.Load == nil || !some {
		return err
	}
	return s.load(ctx, pass, spool)
}

func (s sink) open(ctx context.Context, pass *flow.Pass, spool *os.File) (dst *Destination, err error) {
	switch {
	case s.Stream != nil && pass.Has(record.Endless) && Abandoned(s.Stream): // a round may have nothing to write
		return nil, syscall.EPIPE
	case s.Stream != nil:
		dst = Stream(ctx, s.Stream)
	case s.Path == "":
		return Stream(ctx, spool), nil
	default:
		if dst, err = s.create(ctx, pass); err != nil {
			return nil, err
		}
	}
	if spool != nil {
		dst.plain = spool
	}
	return dst, nil
}

func (s sink) load(ctx context.Context, pass *flow.Pass, result *os.File) error {
	if _, err := result.Seek(0, io.SeekStart); err != nil {
		return err
	}
	file, remove, err := tempFile("retry")
	if err != nil {
		return err
	}
	defer remove()
	_ = file.Close() // it is empty, and Windows would keep a command out
	if err := s.Load(ctx, result, file.Name()); err != nil {
		return err
	}
	again, err := os.Open(file.Name()) // by name, as Load may have replaced it
	if err == nil {
		defer again.Close()
		err = readRetries(again, pass)
	}
	if err != nil {
		return fmt.Errorf("this list is not committed: the file of retries, $SCAN_RETRY_FILE: %w", err)
	}
	return nil
}

func tempFile(purpose string) (f *os.File, remove func(), err error) {
	if f, err = os.CreateTemp("", "scan-"+purpose+"-*"); err != nil {
		return nil, nil, fmt.Errorf("--exec keeps its files in the folder that TMPDIR names: %w", err)
	}
	return f, func() {
		_ = f.Close() // its content is no longer wanted
		_ = os.Remove(f.Name())
	}, nil
}
