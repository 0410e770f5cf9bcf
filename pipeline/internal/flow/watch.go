package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// Every is the step that says that pass follows pass, this long apart. It comes before those that mind.
type Every time.Duration

// Terms implements [Step].
func (e Every) Terms() record.Terms {
	terms := record.Terms{Who: "a watch", Adds: record.Endless, Not: map[record.Trait]string{
		record.Fixed: "this saved listing can be read only once, so there is nothing to watch: name a file, or the folder of an Inventory",
	}}
	if e <= 0 {
		terms.Faults = []error{fmt.Errorf("cannot watch every %v: give a time such as 1m", time.Duration(e))}
	}
	return terms
}

// Open implements [Step].
func (Every) Open(ctx context.Context, in Input, d record.Demand) (Stream, error) {
	return in.Open(ctx, d)
}

// MostFailedRounds is how many may fail in a row before a watch ends.
const MostFailedRounds = 10

// Watch calls round every so often, or as soon as the last has ended: first with the zero time, which
// stands for the scan's own, and then with the time of the call. A round that fails is logged, and the
// next makes up for it. Watch returns when ctx ends, when a round fails in a way that needs a person,
// or when too many have failed.
func (s *Scan) Watch(ctx context.Context, every Every, round func(context.Context, time.Time) error) error {
	if _, err := s.Join(record.Terms{}, every); err != nil {
		return err
	}
	defer s.hold()()
	ticker, log := time.NewTicker(time.Duration(every)), cmp.Or(s.settings.Effort.Logger, slog.New(slog.DiscardHandler))
	defer ticker.Stop()
	err := round(ctx, time.Time{})
	if errors.Is(err, record.ErrEmpty) { // later, it may be a server's lapse
		return err
	}
	for failed := 0; ; {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil:
			failed = 0
		case errors.As(err, new(*record.FailedError)):
			failed = 0
			log.ErrorContext(ctx, "this round is committed", "error", err)
		case endsWatch(err):
			return err
		case failed+1 == MostFailedRounds:
			return fmt.Errorf("%d rounds in a row have failed, the last with: %w", MostFailedRounds, err)
		default:
			failed++
			log.ErrorContext(ctx, "this round failed, and the next will make up for it", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err = s.origin().Renew(ctx); err == nil {
			err = round(ctx, question.Now())
		}
	}
}

func endsWatch(err error) bool {
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case slices.ContainsFunc([]error{lister.ErrDenied, lister.ErrCredentials, lister.ErrNoSuchBucket, lister.ErrNoVersions, fs.ErrPermission, record.ErrOutputGone}, is):
		return true
	case errors.As(err, new(*lister.IncompleteError)), errors.As(err, new(*net.OpError)):
		return false
	}
	return errors.As(err, new(*record.StrictError)) || errors.As(err, new(*record.DoubtError)) || is(refusal.ErrInvalid) || is(syscall.EPIPE)
}
