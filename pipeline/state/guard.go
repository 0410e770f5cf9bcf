package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

// guard fails if a state of about this size could not be written safely, so that this is known before the load.
func (s *step) guard(ctx context.Context, files blob.Store, size int64) error {
	if s.DryRun {
		return nil
	}
	defer files.Monitor(ctx)()
	place, err := files.At(s.out())
	if err != nil {
		return kind.Refuse(s.out(), err)
	}
	switch err := place.Guard(ctx, s.out(), size); {
	case err == nil:
		return nil
	case errors.Is(err, blob.ErrNoConditions):
		return unsafe(s.path, err)
	case errors.Is(err, blob.ErrProbeTaken), !blob.IsAddress(s.path):
		return kind.Refuse(s.out(), err)
	default:
		return s.writeError(err)
	}
}

// checkOut refuses to replace anything at Out but a state of this job.
func (s *step) checkOut(ctx context.Context, fingerprints ...string) error {
	if name, filled := sealed.KindAt(ctx, blob.Store{}, s.Out); filled && name != kind.Name {
		return kind.Refuse(s.Out, errors.New("it is no state file, and would be replaced: give another name"))
	}
	if other, _ := kind.Open(ctx, blob.Store{}, s.Out, ""); other != nil { // a damaged one is of no use to anyone
		defer other.Close()
		if !slices.Contains(fingerprints, other.Header.Fingerprint) {
			return kind.Refuse(s.Out, fmt.Errorf("it belongs to another scan, of %q, and would be replaced: give another name", other.Header.Resource))
		}
	}
	return nil
}

// checkProgress refuses to replace a file of someone else's with a state's progress.
func checkProgress(ctx context.Context, files blob.Store, path string) error {
	if name, filled := sealed.KindAt(ctx, files, path+progressSuffix); filled && name != progressKind.Name {
		return kind.Refuse(path, fmt.Errorf("its progress is recorded in %q, which is someone else's: give the state another name", path+progressSuffix))
	}
	return nil
}

func unsafe(path string, why error) error {
	return kind.Refuse(path, fmt.Errorf("%w, so two runs could both commit: keep the state in a local file, or on another server", why))
}

func overtaken(err error) error {
	if errors.Is(err, blob.ErrChanged) || errors.Is(err, fs.ErrExist) {
		return ErrOvertaken
	}
	return err
}
