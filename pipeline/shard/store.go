package shard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A store holds the files of a job, by names with slashes. A file appears whole or not at all, and no
// lock is taken, so a process that is paused holds no other up. The error for one that is missing is
// fs.ErrNotExist.
type store struct {
	files blob.Store
	place blob.Place
	dir   string
}

func checkPath(path string) error {
	const form = "give a folder or a prefix, such as jobs/monday or s3://bucket/jobs/monday"
	if _, _, err := match.SplitURI(path); err != nil && strings.Contains(path, "://") {
		return refusal.Errorf("%q is no place for a job: %s", path, form)
	} else if path == "" || path == "-" {
		return refusal.Errorf("the job has no place: %s", form)
	}
	return nil
}

func openStore(ctx context.Context, p Place) (st store, err error) {
	if err := checkPath(p.Path); err != nil {
		return st, err
	}
	st = store{files: blob.New(p.files(), p.Effort), dir: p.Path}
	if st.place, err = st.files.At(p.Path); err != nil {
		return st, refusal.Errorf("the job at %q: %w", p.Path, err)
	}
	if !blob.IsAddress(p.Path) { // in S3 a prefix may also be a key
		if info, err := st.place.Stat(ctx, p.Path); err == nil && !info.Folder {
			return st, refusal.Errorf("%q is a file: give the job's folder", p.Path)
		}
	}
	return st, nil
}

// path returns the name as a user, or package output, would give it.
func (s store) path(name string) string { return s.place.Join(s.dir, name) }

// failure names the operation and the file.
func (s store) failure(operation, name string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrPermission) && blob.InS3(s.dir) {
		err = fmt.Errorf("%w; a job needs s3:GetObject, s3:PutObject and s3:ListBucket on its prefix", err)
	}
	return fmt.Errorf("%s %q: %w", operation, s.path(name), err)
}

func (s store) size(ctx context.Context, name string) (int64, error) {
	info, err := s.place.Stat(ctx, s.path(name))
	return info.Size, s.failure("look for", name, err)
}

func (s store) open(ctx context.Context, name string) (*blob.Reader, error) {
	r, err := s.place.Open(ctx, s.path(name))
	return r, s.failure("read", name, err)
}

var errDamaged = errors.New("damaged")

// maxFile bounds the JSON files. The plan of the most shards, with the longest keys, is a third of it.
const maxFile = 512 << 20

// load reads a JSON file that starts with a header.
func load[T any](ctx context.Context, st store, name string, into *T) error {
	f, err := st.open(ctx, name)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile))
	if err != nil {
		return fmt.Errorf("read %q: %w", st.path(name), err)
	}
	var h header
	if err = json.Unmarshal(data, &h); err == nil && h.Version > version {
		return refusal.Errorf("%q is of version %d, and this program reads version %d: use a newer one", st.path(name), h.Version, version)
	} else if err == nil && h.Version != version {
		err = errors.New("it has no version")
	} else if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%q is %w: %w", st.path(name), errDamaged, err)
	}
	return nil
}

// save writes a JSON file. Under blob.Absent it fails with fs.ErrExist if there is one, but may succeed for
// two writers where there are no links or conditional writes, which a job survives.
func save[T any](ctx context.Context, st store, name string, v T, c blob.Condition) error {
	data, err := json.MarshalIndent(v, "", "\t")
	if err == nil {
		err = st.place.Put(ctx, st.path(name), append(data, '\n'), c)
	}
	return st.failure("write", name, err)
}
