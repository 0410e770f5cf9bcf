package saved

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

// openPlace returns the place of a listing's files, and how to let go of it.
func openPlace(ctx context.Context, path string, o Options) (_ blob.Place, release func(), _ error) {
	files := blob.New(o.Client, o.Effort)
	place, err := files.At(path)
	if err != nil {
		return nil, nil, err
	}
	if !blob.IsAddress(path) {
		if info, _ := place.Stat(ctx, path); info.Special {
			copied, err := copyPipe(ctx, path)
			return pipe{place, path, copied}, func() { _ = copied.Close() }, err
		}
	}
	return place, files.Hold(), nil
}

func (l *Listing) exists(ctx context.Context, path string) (bool, error) {
	_, err := l.place.Stat(ctx, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, failed(path, err)
	}
	return err == nil, nil
}

// A pipe can be read only once, and a listing is read at least twice. So it is read from a copy.
type pipe struct {
	blob.Place
	path string
	copy blob.Section
}

func copyPipe(ctx context.Context, path string) (blob.Section, error) {
	f, err := os.Open(path)
	if err != nil {
		return blob.Section{}, err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { _ = f.Close() })() // which ends a read
	return spool(f)
}

func (p pipe) Open(ctx context.Context, path string) (*blob.Reader, error) {
	if path != p.path {
		return p.Place.Open(ctx, path)
	}
	f, err := p.OpenAt(ctx, path)
	return &blob.Reader{Info: blob.Info{Size: f.Size()}, ReadCloser: f}, err
}

func (p pipe) OpenAt(ctx context.Context, path string) (blob.Section, error) {
	if path != p.path {
		return p.Place.OpenAt(ctx, path)
	}
	return blob.Section{SectionReader: io.NewSectionReader(p.copy, 0, p.copy.Size()), Closer: io.NopCloser(nil)}, nil
}

// spool copies r to a temporary file.
func spool(r io.Reader) (blob.Section, error) {
	f, err := scratch.Create("", "listing")
	if err != nil {
		return blob.Section{}, fmt.Errorf("copy it to the temporary folder: %w", err)
	}
	size, err := io.Copy(f, r)
	if err != nil {
		_ = f.Close() // it is of no use
		return blob.Section{}, err
	}
	return blob.Section{SectionReader: io.NewSectionReader(f, 0, size), Closer: f}, nil
}
