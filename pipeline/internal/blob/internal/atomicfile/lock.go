package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

var errBusy = errors.New("another process is using it")

// Lock keeps other processes from path, which need not exist, or fails at once. Since that file is
// replaced from time to time, the lock is a hidden one beside it. One that a killed process leaves
// behind locks nothing.
func Lock(path string) (unlock func(), _ error) {
	target, err := FollowLinks(path)
	if err != nil {
		return nil, err
	}
	return lock(hidden(target, "lock"), 0o666)
}

// claim creates a file, in place of any that a killed process has left, and keeps other processes from it.
func claim(name string, mode fs.FileMode) (_ *os.File, unlock func(), err error) {
	if unlock, err = lock(name, mode); err != nil {
		return nil, nil, err
	}
	unlock()
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, nil, errBusy
	case err != nil:
		return nil, nil, Cause(err)
	case runtime.GOOS == "windows": // where a lock would keep f out, and nobody can remove an open file
		return f, func() { _ = os.Remove(name) }, nil
	}
	if unlock, err = lock(name, mode); err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, unlock, nil
}

// lock locks a file, which it creates if need be. To unlock removes it.
func lock(name string, mode fs.FileMode) (unlock func(), _ error) {
	for range 3 {
		l := flock.New(name, flock.SetPermissions(mode))
		switch locked, err := l.TryLock(); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("make the folder %q first: %w", filepath.Dir(name), Cause(err))
		case err != nil && errors.As(err, new(*fs.PathError)):
			return nil, Cause(err)
		case err != nil:
			return func() { _ = os.Remove(name) }, nil //nolint:nilerr // a file system without locks, where there is nothing better to do
		case !locked:
			return nil, errBusy
		}
		if isNamed(l.Stat, name) { // or else its last holder removed it meanwhile
			return func() {
				if l.Locked() && isNamed(l.Stat, name) {
					_ = os.Remove(name) // only a holder does
				}
				if _ = l.Unlock(); runtime.GOOS == "windows" { // which refuses while anyone has it open
					_ = os.Remove(name)
				}
			}, nil
		}
		_ = l.Unlock()
	}
	return nil, errBusy
}

// isNamed reports whether an open file is still the one of that name.
func isNamed(stat func() (fs.FileInfo, error), name string) bool {
	open, err1 := stat()
	named, err2 := os.Lstat(name)
	return err1 == nil && err2 == nil && os.SameFile(open, named)
}
