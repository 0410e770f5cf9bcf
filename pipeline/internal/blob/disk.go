package blob

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/atomicfile"
)

// disk is the Place of local paths, which may be on a shared file system.
type disk struct{}

func infoOf(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, atomicfile.Cause(err)
	}
	return Info{
		Size: info.Size(), Modified: info.ModTime(), Folder: info.IsDir(), Special: !info.IsDir() && !info.Mode().IsRegular(),
		etag: fmt.Sprint(info.Size(), info.ModTime().UnixNano()),
	}, nil
}

func (disk) Stat(_ context.Context, name string) (Info, error) { return infoOf(os.Stat(name)) }

func (d disk) Open(ctx context.Context, name string) (*Reader, error) {
	if info, err := d.Stat(ctx, name); err == nil && (info.Folder || info.Special) { // opening a pipe would wait
		return nil, atomicfile.ErrNotRegular
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, atomicfile.Cause(err)
	}
	info, err := infoOf(f.Stat())
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Reader{info, f, f}, nil
}

func (d disk) OpenAt(ctx context.Context, name string) (Section, error) {
	r, err := d.Open(ctx, name)
	if err != nil {
		return Section{}, err
	}
	return Section{io.NewSectionReader(r.At, 0, r.Size), r}, nil
}

// Create leaves the condition to the file's Lock.
func (disk) Create(_ context.Context, name string, _ Condition) (File, error) {
	f, err := atomicfile.Create(name)
	return diskFile{f, name}, err
}

type diskFile struct {
	*atomicfile.File
	name string
}

func (f diskFile) Unchanged() Condition {
	info, _ := infoOf(os.Stat(f.name)) // then it is no file's
	return info.Unchanged()
}

func (d disk) Rehearse(ctx context.Context, name string, _ Condition) (Writer, error) {
	if info, _ := d.Stat(ctx, name); info.Folder {
		return nil, ErrNoFile
	}
	return atomicfile.Create(name)
}

func (d disk) Put(_ context.Context, name string, data []byte, c Condition) error {
	dir := filepath.Dir(name)
	if err := d.MakeFolder(dir); err != nil {
		return err
	}
	temp, err := os.OpenFile(filepath.Join(dir, "."+rand.Text()+".partial"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return atomicfile.Cause(err)
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil && c.IfAbsent {
		err = linkNew(temp.Name(), name)
	} else if err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		return atomicfile.Cause(err)
	}
	return atomicfile.SyncFolder(dir)
}

func linkNew(temp, name string) error {
	if err := os.Link(temp, name); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no links. Two writers at the same moment may then both succeed.
	if _, err := os.Stat(name); err == nil {
		return fs.ErrExist
	}
	return os.Rename(temp, name)
}

func (disk) Guard(_ context.Context, name string, _ int64) error {
	f, err := atomicfile.Create(name)
	if err == nil {
		f.Abort()
	}
	return err
}

// Lock keeps other processes from a local file.
func Lock(name string) (unlock func(), _ error) { return atomicfile.Lock(name) }

func (disk) MakeFolder(dir string) error { return os.MkdirAll(dir, 0o777) }

func (disk) Folders(_ context.Context, dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if !e.Type().IsRegular() {
			names = append(names, e.Name())
		}
	}
	return names, atomicfile.Cause(err)
}

func (disk) Join(dir, path string) string { return filepath.Join(dir, filepath.FromSlash(path)) }

// Transient returns the files that come and go while a name is written.
func Transient(name string) []string {
	if IsAddress(name) {
		return nil
	}
	target, _ := Target(name) // then nothing is written
	return append(atomicfile.Beside(name), target)
}

// Target returns the file that a local path ends at, after any links. It need not exist.
func Target(path string) (string, error) { return atomicfile.FollowLinks(path) }

// OpenDevice opens a descriptor, device or named pipe for writing. It returns nil for any other name.
func OpenDevice(name string) (*os.File, error) {
	if f, err := openDescriptor(name); f != nil || err != nil {
		return f, err
	}
	if info, _ := infoOf(os.Stat(name)); info.Special {
		return os.OpenFile(name, os.O_WRONLY, 0)
	}
	return nil, nil
}

func isFileName(path string) bool {
	return path != "" && path != "-" && !os.IsPathSeparator(path[len(path)-1])
}

func sameOnDisk(a, b string) bool {
	same := func(a, b string) bool {
		x, errX := os.Stat(a)
		y, errY := os.Stat(b)
		return errX == nil && errY == nil && os.SameFile(x, y) && x.Mode()&fs.ModeCharDevice == 0
	}
	a, _ = Target(a) // after a loop of links it is empty, and the fault shows when it is opened
	b, _ = Target(b)
	return a != "" && b != "" && (same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b)))
}

// PathOf returns where an open file is now, or "" if it is nil or nowhere. Only Linux tells.
func PathOf(f *os.File) string {
	info, err := f.Stat()
	raw, rawErr := f.SyscallConn()
	if err != nil || rawErr != nil {
		return ""
	}
	var path string
	_ = raw.Control(func(fd uintptr) { path, _ = os.Readlink(fmt.Sprint("/proc/self/fd/", fd)) })
	if named, err := os.Stat(path); err != nil || !os.SameFile(info, named) {
		return ""
	}
	return path
}
