package blob

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/remote"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

// driven is the Place of a store that has a driver. Its names and folders are those of any bucket.
type driven struct {
	*bucket
	files driver.Files
}

func (d driven) stat(ctx context.Context, name string) (driver.Info, error) {
	o := d.object(name)
	info, err := s3conn.Send(ctx, d.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, http driver.Doer) (driver.Info, error) {
		return d.files.Stat(ctx, http, o.Bucket, o.Key)
	})
	return info, remote.Failure(err)
}

func (d driven) Stat(ctx context.Context, name string) (Info, error) {
	if key := d.object(name).Key; key == keypath.Folder(key) {
		return Info{Folder: true}, nil
	}
	info, err := d.stat(ctx, name)
	return Info{Size: info.Size, Modified: info.Modified, etag: info.Version}, err
}

// A partReader streams what is left of a part, and asks again if the reply breaks off.
type partReader struct {
	driven
	ctx  context.Context
	name string
	left driver.Part
	body io.ReadCloser // nil between two replies
}

// ask gets a reply. A try counts only once a byte of it has come, so resuming makes headway or ends.
func (r *partReader) ask() (driver.Info, error) {
	o := r.object(r.name)
	info, err := s3conn.Send(r.ctx, r.Conn, s3conn.Call{Bucket: o.Bucket, Stream: true}, func(ctx context.Context, http driver.Doer) (driver.Info, error) {
		body, info, err := r.files.Read(ctx, http, o.Bucket, o.Key, r.left)
		if err != nil {
			return info, err
		}
		first := make([]byte, min(1, max(0, info.Size, r.left.Length)))
		if _, err := io.ReadFull(body, first); err != nil {
			_ = body.Close() // it has failed already
			return info, driver.Fail(driver.Unreachable, driver.Always, "the reply broke off: %w", err)
		}
		r.body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(first), body), body}
		return info, nil
	})
	if r.left.Version != "" && errors.Is(err, driver.NoSuchKey) {
		return info, ErrChanged
	}
	return info, remote.Failure(err)
}

func (r *partReader) Read(p []byte) (n int, _ error) {
	for n == 0 && len(p) > 0 {
		if r.left.Length == 0 {
			return 0, io.EOF
		}
		if r.body == nil {
			if _, err := r.ask(); err != nil {
				return 0, err
			}
		}
		var err error
		if n, err = r.moved.count(r.body.Read(p[:min(int64(len(p)), r.left.Length)])); err != nil {
			_ = r.Close() // it was only read
		}
		r.left.Offset, r.left.Length = r.left.Offset+int64(n), r.left.Length-int64(n)
	}
	return n, nil
}

func (r *partReader) Close() (err error) {
	if r.body != nil {
		err, r.body = r.body.Close(), nil
	}
	return err
}

func (d driven) Open(ctx context.Context, name string) (*Reader, error) {
	r := &partReader{driven: d, ctx: ctx, name: name}
	info, err := r.ask()
	if err != nil {
		return nil, err
	} else if info.Size < 0 {
		return nil, errors.Join(errors.New("the server does not give the object's size"), r.Close())
	}
	r.left = driver.Part{Version: info.Version, Length: info.Size}
	return &Reader{Info: Info{Size: info.Size, Modified: info.Modified, etag: info.Version}, ReadCloser: r}, nil
}

// parts reads one version of an object, with a request for each part.
type parts partReader

func (a parts) ReadAt(p []byte, offset int64) (int, error) {
	r := partReader(a)
	defer r.Close()
	r.left.Offset, r.left.Length = offset, int64(len(p))
	return io.ReadFull(&r, p)
}

func (d driven) OpenAt(ctx context.Context, name string) (Section, error) {
	info, err := d.stat(ctx, name)
	if err != nil {
		return Section{}, err
	}
	return Section{io.NewSectionReader(parts{driven: d, ctx: ctx, name: name, left: driver.Part{Version: info.Version}}, 0, info.Size), io.NopCloser(nil)}, nil
}

func (d driven) write(ctx context.Context, name string, content *io.SectionReader, c Condition) (version string, err error) {
	defer d.Conn.Hold()()
	o, mark := d.object(name), rand.Text()
	try := func(ctx context.Context, once func(context.Context, driver.Doer) error) error {
		_, err := s3conn.Send(ctx, d.Conn, s3conn.Call{Bucket: o.Bucket}, func(ctx context.Context, http driver.Doer) (none struct{}, _ error) {
			return none, once(ctx, http)
		})
		return err
	}
	version, err = d.files.Write(ctx, try, o.Bucket, o.Key, driver.Upload{Content: content, Condition: driver.Condition(c), Mark: mark})
	if !errors.Is(err, driver.Changed) {
		return version, remote.Failure(err)
	}
	if info, err := d.stat(ctx, name); err == nil && info.Mark == mark { // the reply to an earlier try was lost
		return info.Version, nil
	}
	return "", c.Failed()
}

func (d driven) Put(ctx context.Context, name string, data []byte, c Condition) error {
	_, err := d.write(ctx, name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), c)
	return err
}

// A spool keeps a file in the temporary folder until its Commit.
type spool struct {
	file    *scratch.File
	size    int64
	send    func(*io.SectionReader) (string, error)
	version string
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *spool) Commit() (err error) {
	defer s.Abort()
	s.version, err = s.send(io.NewSectionReader(s.file, 0, s.size))
	return err
}

func (s *spool) Abort()               { _ = s.file.Close() } // a second time does no harm
func (s *spool) Unchanged() Condition { return Condition{IfMatch: s.version} }

func (d driven) Create(ctx context.Context, name string, c Condition) (File, error) {
	file, err := scratch.Create("", "upload")
	if err != nil {
		return nil, fmt.Errorf("keep it in the temporary folder: %w", err)
	}
	return &spool{file: file, send: func(content *io.SectionReader) (string, error) { return d.write(ctx, name, content, c) }}, nil
}

// Rehearse learns what a read can tell. The right to write shows only in writing.
func (d driven) Rehearse(ctx context.Context, name string, c Condition) (Writer, error) {
	if _, err := d.stat(ctx, name); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	return d.Create(ctx, name, c)
}

// Guard has nothing to test: a driver's conditions hold by its contract.
func (driven) Guard(context.Context, string, int64) error { return nil }
