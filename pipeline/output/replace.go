package output

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"syscall"

	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

const unacknowledged = "a pipe, a terminal or a device cannot say that the files were loaded, and if they were not, they would never come again: " +
	"in place of \"| ./load\" write --exec './load', or write a file with -o; " +
	"--dry-run only shows them, 'scan state seed' marks them as loaded, and --at-most-once takes the risk"

// keeps reports whether the result ends up in a file or an object.
func (t Target) keeps() bool {
	if t.Stream != nil {
		return receiverOf(t.Stream).file != nil
	}
	info, err := os.Stat(t.Path)
	return err != nil || info.Mode().IsRegular() || info.IsDir() // a folder has a refusal of its own
}

// create starts the file at Path, unless it would replace one that is still needed.
func (s sink) create(ctx context.Context, pass *flow.Pass) (*Destination, error) {
	place, err := pass.Files.At(s.Path)
	var unchanged blob.Condition
	if err == nil && pass.Has(record.Compared) { // of two runs at once, one must not undo the other's
		info, statErr := place.Stat(ctx, s.Path)
		if unchanged = info.Unchanged(); errors.Is(statErr, fs.ErrNotExist) {
			unchanged = blob.Absent
		}
	}
	dst, err := create(ctx, pass.Files, s.Path, unchanged, nil)
	var reply *s3conn.Error
	switch {
	case err == nil:
	case errors.As(err, &reply) && reply.Status == http.StatusOK: // the server's fault, and not the name's
		return nil, err
	case ctx.Err() == nil && !errors.Is(err, syscall.ENOSPC) && (!pass.Has(record.Endless) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)):
		return nil, refusal.Of(err)
	default:
		return nil, err
	}
	if _, isStream := dst.sink.(stream); isStream {
		return dst, nil
	}
	if kind, _ := sealed.KindAt(ctx, pass.Files, s.Path); kind != "" {
		err = refusal.Errorf("the output would replace the %s file %q: give another name", kind, s.Path)
	} else if l, isList := s.result.(*list); isList && pass.Unloaded() && unchanged != blob.Absent {
		err = s.checkLoaded(ctx, place, l.format, pass.Schema())
	}
	if err != nil {
		dst.Abort()
		return nil, err
	}
	return dst, nil
}

// checkLoaded refuses to replace anything but an empty list, since a state will not give its objects again.
func (s sink) checkLoaded(ctx context.Context, place blob.Place, format Format, schema Schema) error {
	var empty bytes.Buffer
	d := Stream(ctx, &empty)
	if err := d.compress(s.Path); err != nil {
		return err
	}
	if err := cmp.Or(format.NewEncoder(d, schema).Close(), d.Commit()); err != nil {
		return err
	}
	var old []byte
	in, err := place.Open(ctx, s.Path)
	if err == nil {
		defer in.Close()
		old, err = io.ReadAll(io.LimitReader(in, int64(empty.Len())+1))
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("see whether %q holds an earlier batch: %w", s.Path, err)
	case len(old) == 0, bytes.Equal(old, empty.Bytes()):
		return nil
	}
	return refusal.Errorf("%q holds an earlier batch, which the state will not give again: load it and remove it, "+
		"or give each run a name of its own; or load with --exec, which commits only after the load", s.Path)
}
