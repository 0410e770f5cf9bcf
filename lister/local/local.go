// Package local is the driver of local folders. A key is an absolute
// path, with slashes and without the first.
//
// An object is a regular file, or a link to one. A link to a folder is followed only in the part of
// the path that the user has named. A folder is one page, so all its entries are in memory at once.
package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/s3scan/s3scan/lister/driver"
)

// Bucket is that of every local file.
const Bucket = "file://"

// Driver lists local folders.
type Driver struct{}

// Traits implements [driver.Driver].
func (Driver) Traits(context.Context, driver.Doer, string) (driver.Traits, error) {
	return driver.Traits{ByFolders: true, Local: true, NoVersions: "a local folder has none"}, nil
}

// Path returns the file that a key names.
func Path(key string) string {
	if runtime.GOOS == "windows" {
		return filepath.FromSlash(key)
	}
	return "/" + key
}

// Address returns the file:/// address of a path, in which no character is special.
func Address(path string) (string, error) {
	abs, err := filepath.Abs(path)
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(abs), "/"), err
}

// List implements [driver.Driver].
func (Driver) List(ctx context.Context, _ driver.Doer, q driver.Query) (page driver.Page, err error) {
	reached, err := reaches(q.Root, q.Prefix)
	switch {
	case !reached:
	case q.Head:
		var info fs.FileInfo
		if info, err = os.Stat(Path(q.Prefix)); err == nil && info.Mode().IsRegular() {
			page.Objects = []driver.Entry{describe(q.Prefix, info)}
		}
	default:
		page, err = read(ctx, q)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return page, driver.Fail(driver.Denied, driver.Never, "%w", quoted(err))
	case errors.Is(err, syscall.EMFILE):
		return page, driver.Fail("", driver.Always, "%w", quoted(err))
	case err != nil && !absent(err):
		return page, quoted(err)
	case q.Head && page.Objects == nil:
		return page, driver.Fail(driver.NoSuchKey, driver.Never, "it is missing, or is not a regular file")
	}
	return page, nil
}

// absent reports whether an error says that there is no such file, as for a link that leads nowhere.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func quoted(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: e.Op, Path: strconv.Quote(e.Path), Err: e.Err}
	}
	return err
}

// reaches reports whether a walk from root would come to the folder of key. A pattern or a filter
// can lead to one that it would not, and what is listed must not depend on the way there.
func reaches(root, key string) (bool, error) {
	for at := strings.LastIndexByte(root, '/') + 1; at < len(key); {
		name, _, isFolder := strings.Cut(key[at:], "/")
		if !isFolder {
			break
		} else if name == "" || name == "." || name == ".." {
			return false, nil
		}
		at += len(name) + 1
		if info, err := os.Lstat(Path(key[:at-1])); err != nil || !info.IsDir() {
			return false, err
		}
	}
	return true, nil
}

// batch is how many entries are read between two looks at the context.
const batch = 4096

func read(ctx context.Context, q driver.Query) (driver.Page, error) {
	dir, err := os.Open(Path(q.Prefix) + ".") // so that a pipe of that name is not opened
	if err != nil {
		return driver.Page{}, err
	}
	defer dir.Close()
	page, key := driver.Page{Memory: driver.NewMemory()}, []byte(q.Prefix)
	for ctx.Err() == nil {
		entries, err := dir.ReadDir(batch)
		if errors.Is(err, io.EOF) {
			page.Objects = page.Memory.Entries()
			return page, nil
		} else if err != nil {
			return driver.Page{}, err
		}
		for _, e := range entries {
			key = append(key[:len(q.Prefix)], e.Name()...)
			switch kind := e.Type(); {
			case strings.Contains(e.Name(), "\xff\xff"):
				return driver.Page{}, &fs.PathError{Op: "list", Path: Path(string(key)), Err: errUnplaceable}
			case kind.IsDir():
				page.Folders = append(page.Folders, string(key)+"/")
			case kind.IsRegular() && q.Bare:
				page.Memory.Add(driver.Entry{Key: page.Memory.Keep(key)})
			case kind.IsRegular(), kind == fs.ModeSymlink:
				if info, err := os.Stat(Path(string(key))); err == nil && info.Mode().IsRegular() {
					page.Memory.Add(describe(page.Memory.Keep(key), info))
				} else if err != nil && !absent(err) {
					return driver.Page{}, err
				}
			}
		}
	}
	return driver.Page{}, ctx.Err()
}

// errUnplaceable is for a name that would sort past the end of its own folder.
var errUnplaceable = errors.New("the name is not UTF-8, and cannot be placed among the others")

// describe gives a file an ETag of its time and size, which is no hash.
func describe(key string, info fs.FileInfo) driver.Entry {
	var room [40]byte
	etag := append(strconv.AppendUint(room[:0], uint64(info.ModTime().UnixNano()), 16), '.')
	return driver.Entry{Key: key, Size: info.Size(), Modified: info.ModTime().UTC(), ETag: string(strconv.AppendInt(etag, info.Size(), 16))}
}
