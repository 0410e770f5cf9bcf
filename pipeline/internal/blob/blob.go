// Package blob reads and writes one named file, wherever it is. A name is a local path or an
// address, and no other package asks which.
//
// Errors do not repeat the name. That for a missing file is fs.ErrNotExist, and that for a denied
// one fs.ErrPermission.
package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/remote"
	"github.com/s3scan/s3scan/pipeline/internal/monitor"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A Place is where files of one kind of name are kept.
type Place interface {
	Stat(ctx context.Context, name string) (Info, error)
	// Open reads a file from its start, and OpenAt in any order. The context covers all reading.
	Open(ctx context.Context, name string) (*Reader, error)
	OpenAt(ctx context.Context, name string) (Section, error)
	// Create starts a file that appears whole or not at all, if the condition then holds. Of two
	// writers of a local file at once, the second fails. The context covers all writing.
	Create(ctx context.Context, name string, c Condition) (File, error)
	// Rehearse is Create, but fails now if the write is sure to be refused.
	Rehearse(ctx context.Context, name string, c Condition) (Writer, error)
	// Put writes a small file whole, with the folders above it. No other writer holds it up.
	Put(ctx context.Context, name string, data []byte, c Condition) error
	// Guard makes sure that, of two processes that have read the same file of about this size, one at
	// most can replace it: with the condition that it is Unchanged, and if it is local, under its [Lock].
	Guard(ctx context.Context, name string, size int64) error

	// MakeFolder makes room for files in dir, and Folders returns the names of those in it.
	MakeFolder(dir string) error
	Folders(ctx context.Context, dir string) ([]string, error)
	// Join returns the name of path in dir. The path has slashes, and may start with "../".
	Join(dir, path string) string
}

// Info describes one version of a file.
type Info struct {
	Size     int64 // negative if it is not known
	Modified time.Time
	Folder   bool
	Special  bool // a pipe or a device
	etag     string
}

// A Reader is an open file.
type Reader struct {
	Info
	io.ReadCloser
	// At reads the same file in any order. It is nil where that would take requests.
	At io.ReaderAt
}

// A Section is a file that is open to be read in any order.
type Section struct {
	*io.SectionReader
	io.Closer
}

// A Writer takes bytes that appear on Commit. After Commit, Abort does nothing.
type Writer interface {
	io.Writer
	Commit() error
	Abort()
}

// A File is a Writer that tells, after Commit, the condition that what it wrote is still there.
type File interface {
	Writer
	Unchanged() Condition
}

// A Condition is what must hold for a write to happen. The zero Condition always holds.
type Condition = remote.Condition

// Absent is the condition that there is no such file. Its failure is fs.ErrExist.
var Absent = Condition{IfAbsent: true}

// Unchanged is the condition that the file is still this version.
func (i Info) Unchanged() Condition { return Condition{IfMatch: i.etag} }

var (
	// ErrChanged is the failure of a Condition, or of a read whose file has been replaced.
	ErrChanged = remote.ErrChanged
	// ErrNoConditions says that a server cannot be relied on to keep two writers apart.
	ErrNoConditions = remote.ErrNoConditions
)

// A Store is the way to files. The zero Store reaches only local ones.
type Store struct{ bucket *bucket }

// New returns a Store whose addresses go through client, which may be nil, with the drivers, the
// patience, the payer and the logger of effort. Its limits on requests are for listings, and do not apply.
func New(client *s3.Client, effort lister.Options) Store {
	if client == nil && len(effort.Drivers) == 0 {
		return Store{}
	}
	return Store{&bucket{Store: remote.Connect(client, effort), effort: effort}}
}

// Beside is [New] on the connections and regions of conn.
func Beside(conn *s3conn.Conn, effort lister.Options) Store {
	return Store{&bucket{Store: remote.Beside(conn, effort), effort: effort}}
}

// At returns the place of a name. Its error is a refusal.
func (s Store) At(name string) (Place, error) {
	bucket, key, err := match.SplitURI(name)
	switch {
	case !IsAddress(name):
		return disk{}, nil
	case redact.Text(name) != name:
		return nil, refusal.Errorf("the address holds a signature or a password: give one such as s3://bucket/key, and credentials in a profile or the environment")
	case err != nil:
		return nil, refusal.Errorf("give a local name, or an address such as s3://bucket/key")
	case bucket == local.Bucket:
		return nil, refusal.Errorf("give a local file by its path, as %q", local.Path(key))
	case match.InS3(bucket) && (s.bucket == nil || s.bucket.Conn.Client() == nil):
		return nil, refusal.Errorf("an s3:// address needs an S3 client")
	case match.InS3(bucket):
		return s.bucket, nil
	case s.bucket != nil:
		if _, ok := s.bucket.effort.Drivers.For(bucket).(driver.Files); ok {
			return driven{s.bucket}, nil
		}
	}
	return nil, refusal.Errorf("there is no driver that keeps files at such an address")
}

// Unchanged returns the condition that a name still holds what it does now, which may be nothing.
func (s Store) Unchanged(ctx context.Context, name string) (Condition, error) {
	place, err := s.At(name)
	if err != nil {
		return Condition{}, err
	}
	info, err := place.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return Absent, nil
	}
	return info.Unchanged(), err
}

// InS3 reports whether name is an address in S3.
func InS3(name string) bool {
	bucket, _, err := match.SplitURI(name)
	return err == nil && match.InS3(bucket)
}

// Canonical returns the name by which a file or a folder is compared with others. See [driver.Namer].
func Canonical(drivers driver.Set, name string) string {
	bucket, key, err := match.SplitURI(name)
	switch {
	case !IsAddress(name):
		if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(name) {
			name = dir + "/" + name // not cleaned, as .. may follow a link
		}
		return local.Driver{}.Canonical(local.Bucket, strings.TrimPrefix(filepath.ToSlash(name), "/"))
	case err != nil:
		return name
	case bucket == local.Bucket: // a saved listing of one needs no driver
		return local.Driver{}.Canonical(bucket, key)
	}
	return drivers.Canonical(bucket, key)
}

// Hold keeps connections open until release is called.
func (s Store) Hold() (release func()) {
	if s.bucket == nil {
		return func() {}
	}
	return s.bucket.Conn.Hold()
}

// Monitor has the logger told if requests are held up, until stop is called.
func (s Store) Monitor(ctx context.Context) (stop func()) {
	if s.bucket == nil {
		return func() {}
	}
	started := s.bucket.Conn.Counts()
	return monitor.Start(ctx, s.bucket.effort.Logger, func() monitor.Sample {
		c := s.bucket.Conn.Counts()
		return monitor.Sample{Requests: c.Requests, Retries: c.Retries, Throttled: c.Throttled, Received: s.bucket.moved.Load(), Waiting: c == started}
	}, nil)
}

// Server names the server that a client asks, without anything secret. It is "" if there is none.
func Server(client *s3.Client) string {
	if client == nil {
		return ""
	}
	endpoint := client.Options().BaseEndpoint
	if endpoint == nil {
		return "AWS"
	}
	return driver.Server(*endpoint)
}

// IsAddress reports whether name is meant as an address, if not a right one, and not as a path.
func IsAddress(name string) bool { return remote.IsAddress(name) }

// ErrNoFile is for a name that cannot be that of one file.
var ErrNoFile = errors.New("give a file or one object, and not a folder, such as list.csv or s3://bucket/list.csv")

// CheckName fails with ErrNoFile unless name could be that of one file.
func CheckName(name string) error {
	if _, _, err := remote.Parse(name); IsAddress(name) && err == nil && redact.Text(name) == name || !IsAddress(name) && isFileName(name) {
		return nil
	}
	return ErrNoFile
}

// Same reports whether two names lead to one file, which need not exist yet.
func Same(drivers driver.Set, a, b string) bool {
	if IsAddress(a) || IsAddress(b) {
		return Canonical(drivers, a) == Canonical(drivers, b)
	}
	return sameOnDisk(a, b)
}

// A counter adds up the bytes that pass it.
type counter struct{ atomic.Int64 }

func (c *counter) count(n int, err error) (int, error) {
	c.Add(int64(n))
	return n, err
}
