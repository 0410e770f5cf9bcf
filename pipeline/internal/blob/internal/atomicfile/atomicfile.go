// Package atomicfile writes a file that appears whole or not at all, and survives a power cut.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"
)

// ErrNotRegular is for a path that leads to a folder, a pipe or a device.
var ErrNotRegular = errors.New("it is not a regular file")

// A File gathers bytes beside its target, under a hidden name that depends on the target alone.
// So a process that is killed leaves one such file at most, and the next one replaces it.
type File struct {
	temp   *os.File
	target string
	unlock func() // removes temp too; nil once it has ended
}

// Create starts a file that will replace path, or what path links to. It fails if another File
// for the same path is open, in any process.
func Create(path string) (*File, error) {
	target, err := FollowLinks(path)
	if err != nil {
		return nil, Cause(err)
	}
	mode := fs.FileMode(0o666)
	old, err := os.Stat(target)
	if err == nil {
		if !old.Mode().IsRegular() {
			return nil, ErrNotRegular
		}
		mode = old.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, Cause(err)
	}
	temp, unlock, err := claim(hidden(target, "partial"), mode)
	if errors.Is(err, errBusy) {
		return nil, errors.New("another process is writing it")
	} else if err != nil {
		return nil, err
	}
	if old != nil {
		_ = temp.Chmod(mode) // undoes the umask, where the file system has modes
	}
	return &File{temp, target, unlock}, nil
}

// FollowLinks returns the file that path ends at, which need not exist.
func FollowLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link; any other fault shows when it is opened
		}
		if !filepath.IsAbs(link) {
			dir, _ := filepath.Split(path)
			link = dir + link
		}
		path = link
	}
	return "", errors.New("too many levels of symbolic links")
}

// hidden returns the name of a file beside target that belongs to it.
func hidden(target, extension string) string {
	const maxName = 200 // with the additions, within the 255 bytes of most file systems
	dir, name := filepath.Split(target)
	if len(name) > maxName {
		name = fmt.Sprintf("%s-%016x", strings.ToValidUTF8(name[:maxName], ""), xxhash.Sum64String(name))
	}
	return dir + "." + name + "." + extension
}

// Cause drops the temporary name from an error: the caller names the target.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.temp.Write(p)
	return n, Cause(err)
}

// Commit puts the file in place. If it fails, Abort is still due.
func (f *File) Commit() error {
	if !isNamed(f.temp.Stat, f.temp.Name()) {
		return errors.New("its temporary file was removed or replaced meanwhile")
	}
	if err := cmp.Or(f.temp.Sync(), f.temp.Close()); err != nil {
		return Cause(err)
	}
	if err := os.Rename(f.temp.Name(), f.target); err != nil {
		return Cause(err)
	}
	f.unlock()
	f.unlock = nil
	dir, _ := filepath.Split(f.target)
	return SyncFolder(dir + ".")
}

// Abort discards the file. After Commit it does nothing.
func (f *File) Abort() {
	if f.unlock != nil {
		_ = f.temp.Close() // its content is no longer wanted
		f.unlock()
		f.unlock = nil
	}
}

// SyncFolder makes the names in a folder durable, where the system can.
func SyncFolder(dir string) error {
	d, err := os.Open(dir)
	if err == nil {
		err = cmp.Or(d.Sync(), d.Close())
	}
	// A drop box is writable and not readable, and Windows denies the sync.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return Cause(err)
}

// Beside returns the hidden files that there may be while a path is written or locked.
func Beside(path string) []string {
	target, _ := FollowLinks(path) // then nothing is written
	return []string{hidden(target, "partial"), hidden(target, "lock")}
}
