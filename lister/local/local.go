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

// Canonical implements [driver.Namer]. It follows the links among the folders that exist.
func (Driver) Canonical(_, key string) string {
	for end := len(key); end >= 0; {
		end = strings.LastIndexByte(key[:end], '/')
		if dir, err := filepath.EvalSymlinks(Path(key[:end+1])); err == nil {
			address, _ := Address(dir) // it is absolute
			return strings.TrimSuffix(address, "/") + "/" + key[end+1:]
		}
	}
	return driver.Address(Bucket, key)
}

// List implements [driver.Driver].
func (Driver) List(ctx context.Context, _ driver.Doer, q driver.Query) (page driver.Page, err error) {
	barrier, err := barrierTo(q.Root, q.Prefix)
	switch {
	case err != nil:
	case barrier != "":
		if link, _ := os.Readlink(Path(barrier)); link != "" {
			if info, err := os.Stat(Path(barrier)); err == nil && info.IsDir() || err != nil && !absent(err) {
				page.Links = []driver.Link{{Key: barrier}}
			}
		}
	case q.Head:
		var info fs.FileInfo
		if info, err = os.Stat(Path(q.Prefix)); err == nil && info.Mode().IsRegular() {
			page.Objects = []driver.Entry{describe(q.Prefix, info)}
		}
	default:
		page, err = read(ctx, q)
	}
	switch {
	case err != nil && !absent(err):
		return page, failure(err)
	case q.Head && page.Objects == nil && page.Links == nil:
		return page, driver.Fail(driver.NoSuchKey, driver.Never, "it is missing, or is not a regular file")
	}
	return page, nil
}

// absent reports whether an error says that there is no such file, as for a link that leads nowhere.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// failure classifies an error, and quotes its path.
func failure(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = &fs.PathError{Op: e.Op, Path: strconv.Quote(e.Path), Err: e.Err}
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return driver.Fail(driver.Denied, driver.Never, "%w", err)
	case errors.Is(err, syscall.EMFILE):
		return driver.Fail("", driver.Always, "%w", err)
	}
	return err
}

// barrierTo returns what would stop a walk from root short of the folder of key, or "". A pattern or a
// filter can lead past it, and what is listed must not depend on the way there.
func barrierTo(root, key string) (string, error) {
	for at := strings.LastIndexByte(root, '/') + 1; at < len(key); {
		name, _, isFolder := strings.Cut(key[at:], "/")
		if !isFolder {
			break
		} else if name == "" || name == "." || name == ".." {
			return key[:at] + name + "/", nil
		}
		at += len(name) + 1
		if info, err := os.Lstat(Path(key[:at-1])); err != nil || !info.IsDir() {
			return key[:at-1], err
		}
	}
	return "", nil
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
				switch info, err := os.Stat(Path(string(key))); {
				case err == nil && info.Mode().IsRegular():
					page.Memory.Add(describe(page.Memory.Keep(key), info))
				case err == nil && info.IsDir():
					page.Links = append(page.Links, driver.Link{Key: string(key)})
				case err == nil, absent(err):
				case kind == fs.ModeSymlink:
					page.Links = append(page.Links, driver.Link{Key: string(key), Err: failure(err)})
				default:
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
