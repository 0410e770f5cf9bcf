package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

var errUnread = errors.New("it did not read its standard input, which has the list, to the end: " +
	"have it read that or /dev/stdin, and not in the background; for arguments, write -0 --exec 'xargs -0 ./load'; " +
	"for a file, -o new.csv --exec './load new.csv'; for the first few, --limit")

// A feed is a list as the standard input of a child.
type feed struct {
	stdin *os.File
	// check fails unless the child, which has ended, has read the list.
	check func() error
	close func()
}

func newFeed(list *os.File, mayIgnore bool) (feed, error) {
	whole := feed{list, func() error { return nil }, func() {}}
	info, err := list.Stat()
	switch {
	case err != nil || mayIgnore || info.Size() == 0:
		return whole, err
	case isParquet(list, info.Size()): // its readers seek, and skip the columns that they do not need
		return watched(whole)
	}
	return piped(list, info.Size())
}

// isParquet looks at both ends, as a key can start with anything.
func isParquet(list io.ReaderAt, size int64) bool {
	var ends [8]byte
	_, _ = list.ReadAt(ends[:4], 0) // a failure leaves no magic
	_, _ = list.ReadAt(ends[4:], size-4)
	return string(ends[:]) == "PAR1PAR1"
}

// piped holds the last byte back until the others have been read. Otherwise a child that wants one
// line could take a whole short list into its buffer, and seem to have read it.
func piped(list io.ReaderAt, size int64) (feed, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return feed{}, err
	}
	var atLast atomic.Bool
	var failed atomic.Pointer[error]
	go func() {
		defer w.Close()
		_, err := io.Copy(w, io.NewSectionReader(list, 0, size-1))
		for pause := 100 * time.Microsecond; err == nil && holdsBytes(w); pause = min(2*pause, 20*time.Millisecond) {
			time.Sleep(pause)
		}
		if atLast.Store(true); err == nil {
			_, err = io.Copy(w, io.NewSectionReader(list, size-1, 1))
		}
		if err != nil {
			failed.Store(&err)
		}
	}()
	check := func() error {
		if !atLast.Load() {
			return errUnread
		}
		if n, _ := r.Read(make([]byte, 1)); n > 0 {
			return errUnread
		}
		if err := failed.Load(); err != nil {
			return fmt.Errorf("give it the list: %w", *err)
		}
		return nil
	}
	return feed{r, check, func() { _, _ = r.Close(), w.Close() }}, nil // which ends the goroutine
}
