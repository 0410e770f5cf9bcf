package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/remote"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
)

// ProbeSuffix is added to a file's address for the object that tests the server's conditions.
const ProbeSuffix = ".probe"

// IsProbe reports whether an object is one that tests a server's conditions, by its name and content.
func IsProbe(o *lister.Object) bool {
	return strings.HasSuffix(o.Key, ProbeSuffix) && remote.HoldsProbe(o.Size, o.ETag)
}

// ErrProbeTaken says that the name for that object is someone else's.
var ErrProbeTaken = remote.ErrNoProbe

// bucket is the Place of s3:// addresses.
type bucket struct {
	remote.Store
	effort  lister.Options
	moved   counter  // bytes, either way
	guarded sync.Map // each guard that has passed
}

func (b *bucket) object(address string) remote.Object {
	bucket, key, _ := match.SplitURI(address) // At has checked it, or the one that it is made from
	return b.Object(bucket, key)
}

func (b *bucket) Stat(ctx context.Context, name string) (Info, error) {
	o := b.object(name)
	if o.Key == keypath.Folder(o.Key) {
		return Info{Folder: true}, nil
	}
	info, err := o.Stat(ctx)
	return Info{Size: info.Size, Modified: info.Modified, etag: info.Version}, err
}

type countedReader struct {
	io.ReadCloser
	moved *counter
}

func (r countedReader) Read(p []byte) (int, error) { return r.moved.count(r.ReadCloser.Read(p)) }

func (b *bucket) Open(ctx context.Context, name string) (*Reader, error) {
	r, err := b.object(name).Open(ctx)
	if err != nil {
		return nil, err
	}
	return &Reader{Info: Info{Size: r.Size, Modified: r.Modified, etag: r.Version}, ReadCloser: countedReader{r, &b.moved}}, nil
}

func (b *bucket) OpenAt(ctx context.Context, name string) (Section, error) {
	r, err := b.object(name).OpenAt(ctx)
	return Section{r, io.NopCloser(nil)}, err
}

type countedWriter struct {
	*remote.Upload
	moved *counter
}

func (w countedWriter) Write(p []byte) (int, error) { return w.moved.count(w.Upload.Write(p)) }
func (w countedWriter) Unchanged() Condition        { return Condition{IfMatch: w.ETag()} }

func (b *bucket) Create(ctx context.Context, name string, c Condition) (File, error) {
	return countedWriter{b.object(name).Start(ctx, c), &b.moved}, nil
}

func (b *bucket) Rehearse(ctx context.Context, name string, c Condition) (Writer, error) {
	return b.object(name).Create(ctx, c)
}

func (b *bucket) Put(ctx context.Context, name string, data []byte, c Condition) error {
	_, err := b.object(name).Put(ctx, data, c)
	return err
}

func (b *bucket) Guard(ctx context.Context, name string, size int64) error {
	type guard struct {
		name    string
		inParts bool
	}
	g := guard{name, remote.InParts(size)}
	if _, passed := b.guarded.Load(g); passed {
		return nil
	}
	switch err := b.object(name+ProbeSuffix).Probe(ctx, g.inParts); {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; the job needs s3:GetObject and s3:PutObject on %q", err, b.object(name).Key+"*")
	case err != nil:
		return err
	}
	b.guarded.Store(g, true)
	return nil
}

func (*bucket) MakeFolder(string) error { return nil }

// Folders fails with fs.ErrNotExist where there are none, since S3 has no empty folders.
func (b *bucket) Folders(ctx context.Context, dir string) (names []string, err error) {
	o, e := b.object(b.Join(dir, "")), b.effort
	l, err := lister.New(b.Conn.Client(), lister.Options{RequestTimeout: e.RequestTimeout, RetryFor: e.RetryFor, RequestPayer: e.RequestPayer, Logger: e.Logger, Drivers: e.Drivers})
	if err != nil {
		return nil, err
	}
	err = l.Run(ctx, []lister.Job{{Bucket: o.Bucket, Work: lister.Under(o.Key), Folders: true, Guide: level(o.Key)}}, func(page lister.Page) error {
		for _, folder := range page.Objects {
			names = append(names, path.Base(folder.Key))
		}
		return nil
	})
	if err == nil && names == nil {
		err = fs.ErrNotExist
	}
	return names, err
}

// A level guides a lister to the folders directly in one.
type level string

func (l level) Below(prefix string) lister.Outlook {
	if name, under := strings.CutPrefix(prefix, string(l)); under && strings.Contains(name, "/") {
		return lister.Outlook{Verdict: lister.Exact}
	}
	return lister.Outlook{Verdict: lister.Mixed}
}

// Join cleans nothing else, since a key may have two slashes in a row, or a dot between them.
func (b *bucket) Join(dir, path string) string {
	o := b.object(dir)
	key := strings.TrimSuffix(o.Key, "/")
	if o.Key != "" {
		key += "/"
	}
	for ; strings.HasPrefix(path, "../"); path = path[len("../"):] {
		key = keypath.Folder(strings.TrimSuffix(key, "/"))
	}
	return match.JoinURI(o.Bucket, key+path)
}
