package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
)

// A Destination takes the bytes of one result, and ends with Commit or Abort. It is not safe
// for concurrent use.
type Destination struct {
	ctx        context.Context
	name       string // for errors
	sink       blob.Writer
	compressor io.WriteCloser // in front of sink, or nil
	err        error          // the first failure
	ended      bool
	warn       func(string) // or nil
	plain      io.Writer    // if not nil, gets the bytes too, before they are compressed

	// See keepRecordsWhole.
	smallWrites bool
	unwatch     func() bool
}

type copying struct {
	blob.Writer
	both io.Writer
}

func (c copying) Write(p []byte) (int, error) { return c.both.Write(p) }

var errEnded = errors.New("write: the destination has been committed or aborted")

// Stream returns a Destination that writes to w at once, until the context ends. It does not
// close w.
func Stream(ctx context.Context, w io.Writer) *Destination {
	d := &Destination{ctx: ctx, name: "the output", sink: stream{Writer: w}}
	d.keepRecordsWhole(w)
	return d
}

// CreateOptions are for [Create]. An s3:// address needs a Client.
type CreateOptions struct {
	// Client makes the requests. The bucket may be in another region than the client's.
	Client *s3.Client
	// Effort gives the requests their RequestTimeout, RetryFor, RequestPayer and Logger. Its limits do not apply.
	Effort lister.Options
	// Copy, if not nil, is also given the bytes as they are stored, as for a checksum.
	Copy io.Writer
}

// Create returns a Destination for a local path or an s3://bucket/key address, compressed if
// the name ends in .gz or .zst. The context covers all writing, and the commit.
//
// A file or object appears only on Commit, whole and durable, in place of any before it. Until
// then a file grows beside it as .NAME.partial, and a large object as a multipart upload. If a
// killed process leaves either behind, the next one to write there removes it, an upload once it
// is a week old. A second writer of the same file is refused, and so at once is a write to S3 that
// is sure to fail. A device or a named pipe is written to as a Stream.
func Create(ctx context.Context, path string, opts CreateOptions) (*Destination, error) {
	return create(ctx, blob.New(opts.Client, opts.Effort), path, blob.Condition{}, opts.Copy)
}

func create(ctx context.Context, files blob.Store, path string, c blob.Condition, stored io.Writer) (*Destination, error) {
	d := &Destination{ctx: ctx, name: fmt.Sprintf("%q", path)}
	var err error
	if d.sink, err = openWriter(ctx, files, path, c); err != nil {
		return nil, d.fail(err)
	}
	if stored != nil {
		d.sink = copying{d.sink, io.MultiWriter(d.sink, stored)}
	}
	if err := d.compress(path); err != nil {
		d.Abort()
		return nil, d.fail(err)
	}
	if s, ok := d.sink.(stream); ok && d.compressor == nil {
		d.keepRecordsWhole(s.Writer)
	}
	return d, nil
}

func (d *Destination) compress(path string) (err error) {
	switch _, compression := splitCompression(path); compression {
	case ".gz":
		d.compressor, err = gzip.NewWriterLevel(d.sink, gzip.BestSpeed)
	case ".zst":
		d.compressor, err = zstd.NewWriter(d.sink, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	}
	return err
}

// Ext returns the extension that tells the format of path, in lower case and without the
// dot or a compression after it: "jsonl" for "list.JSONL.gz".
func Ext(path string) string {
	rest, _ := splitCompression(path)
	return strings.TrimPrefix(filepath.Ext(rest), ".")
}

func splitCompression(path string) (rest, compression string) {
	path = strings.ToLower(path)
	if ext := filepath.Ext(path); ext == ".gz" || ext == ".zst" {
		return strings.TrimSuffix(path, ext), ext
	}
	return path, ""
}

func openWriter(ctx context.Context, files blob.Store, path string, c blob.Condition) (blob.Writer, error) {
	if f, err := blob.OpenDevice(path); f != nil || err != nil {
		return stream{f, f}, err
	}
	place, err := files.At(path)
	if err = cmp.Or(blob.CheckName(path), err); err != nil {
		return nil, err
	}
	return place.Rehearse(ctx, path, c)
}

// Write implements io.Writer. After a failure, every write and the commit fail.
func (d *Destination) Write(p []byte) (n int, err error) {
	if err := d.usable(); err != nil {
		return 0, err
	}
	if d.compressor != nil {
		n, err = d.compressor.Write(p)
	} else {
		n, err = d.sink.Write(p)
	}
	if err == nil && d.plain != nil {
		_, err = d.plain.Write(p)
	}
	return n, d.fail(err)
}

// Commit makes the result appear. If it fails, it aborts.
func (d *Destination) Commit() error {
	defer d.Abort()
	if err := d.usable(); err != nil {
		return err
	}
	if d.compressor != nil {
		if err := d.compressor.Close(); err != nil {
			return d.fail(err)
		}
	}
	if err := d.sink.Commit(); err != nil {
		return d.fail(err)
	}
	d.ended = true
	return nil
}

// Abort discards what has not yet appeared. After Commit or Abort it does nothing.
func (d *Destination) Abort() {
	if d.unwatch != nil {
		d.unwatch()
	}
	if !d.ended {
		d.ended = true
		d.sink.Abort()
	}
}

func (d *Destination) usable() error {
	switch {
	case d.err != nil:
		return d.err
	case d.ended:
		return errEnded
	}
	return d.ctx.Err()
}

func (d *Destination) fail(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // only a bare one repeats the name
		err = e.Err
	}
	d.err = redact.Error(fmt.Errorf("write %s: %w", d.name, err))
	return d.err
}

// A stream is a sink whose bytes cannot be taken back.
type stream struct {
	io.Writer
	owned *os.File // closed at the end, unless nil
}

func (s stream) Commit() error {
	if s.owned == nil {
		return nil
	}
	return s.owned.Close()
}

func (s stream) Abort() { _ = s.Commit() }

// keepRecordsWhole deals with a reader that stalls in the middle of a write, where a process that
// then exits would leave half a record. When the context ends, the pipe is enlarged so that the
// write can finish. Where that cannot be done, writes are kept small, which costs more.
func (d *Destination) keepRecordsWhole(w io.Writer) {
	f, ok := w.(*os.File)
	if !ok {
		return
	}
	if info, err := f.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return
	}
	if enlarge := pipeEnlarger(f, writeSize); enlarge != nil {
		d.unwatch = context.AfterFunc(d.ctx, enlarge)
	} else {
		d.smallWrites = true
	}
}
