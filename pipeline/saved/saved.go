// Package saved reads a listing that was saved earlier: what a scan, the AWS CLI, s5cmd or rclone
// writes, or an S3 Inventory. Given to a scan as [pipeline.Options].From, it takes the place of listing requests.
//
// A file's format is told from its content. It may be compressed with gzip or zstd, and be UTF-8 or,
// after a byte order mark, UTF-16. A record can have 1 MiB, and a manifest or an index 64 MiB.
// Parquet is read by a sub-package, so that only the programs that ask for it link it.
package saved

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/fanout"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// maxReaders bounds the files or row groups in memory at once. More would only wait for the stages.
const maxReaders = 4

// Options are for [Open].
type Options struct {
	// Format is one of [Formats], for a file whose content does not settle it. With one, a file
	// with no record is an empty listing; without, it is refused, since a failed run leaves the same.
	Format string
	// Root is the folder, as s3://bucket/folder/, that the file's names are relative to.
	Root string
	// Client reads a path that is an s3:// address.
	Client *s3.Client
	// Effort gives the timeouts, the payer and the logger of those requests.
	Effort lister.Options
	// Parquet returns the row groups of a Parquet file. Give the sub-package's RowGroups; without it,
	// Parquet is refused.
	Parquet func(r io.ReaderAt, size int64) ([]pipeline.Listing, error)
}

// A Listing is a [pipeline.Listing] in one or more files. It gives current objects only, or the versions
// of a list of one time: no delete marker or record of a deletion. Its methods are safe for concurrent use, unless it
// is watched: each round then opens it anew.
type Listing struct {
	options        Options
	path, found    string // as it was given, and the file that it led to
	place          blob.Place
	release        func()
	readers        int
	root           root
	files          []file
	fields         pipeline.Fields
	distinct       bool // no key comes twice
	past, fragment bool // as in a record.About
	unsettled      bool // it has versions, and nothing says whether all or those of one time
	inventory      *Inventory
	coverage       *record.Coverage
	written        time.Time // of its one file, if that is known
}

// An Inventory describes the report of S3 Inventory that a Listing reads.
type Inventory struct {
	Manifest string // the path of its manifest.json
	Bucket   string // the one that it lists
	Created  time.Time
	// Unchecked says that the manifest has no manifest.checksum beside it, by which S3 marks a
	// report as complete. Its data files are verified all the same.
	Unchecked bool
}

// Open finds out what is at a local path or an s3:// address, which may be
//   - a list of addresses or keys, JSON lines, CSV, Parquet, or a manifest of S3 Batch Operations;
//   - the folder of a committed job, or its index.json;
//   - an Inventory's manifest.json, or the folder of its reports, of which the newest complete one
//     is taken.
//
// What is not a listing is [pipeline.ErrInvalid]; a file that is missing or damaged is not.
func Open(ctx context.Context, path string, o Options) (*Listing, error) {
	if o.Format != "" && !slices.Contains(Formats(), o.Format) {
		return nil, refusal.Errorf("%.40q is no format of a listing: give one of %s; Parquet needs none", o.Format, strings.Join(Formats(), ", "))
	}
	root, err := parseRoot(o.Root)
	if err != nil {
		return nil, err
	}
	place, release, err := openPlace(ctx, path, o)
	if err != nil {
		return nil, failed(path, err)
	}
	l := &Listing{options: o, root: root, path: path, place: place, release: release, readers: maxReaders, fields: pipeline.AllFields}
	if !blob.IsAddress(path) { // no reader waits for a server
		l.readers = min(l.readers, runtime.GOMAXPROCS(0))
	}
	if path, err = l.locate(ctx, path); err == nil {
		l.found = path
		if err = l.open(ctx, path); err != nil {
			err = failed(path, err)
		}
	}
	if err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

// Unopened stands for the listing at a path in a job that is only to be checked. It lacks no field, and
// cannot be read.
func Unopened(path string) *Listing {
	return &Listing{path: path, found: path, fields: pipeline.AllFields, release: func() {}}
}

func (l *Listing) open(ctx context.Context, path string) error {
	checked, err := l.verifyManifest(ctx, path)
	if err != nil {
		return err
	}
	c, err := l.openFile(ctx, file{path: path})
	if err != nil && namedAsDocument(path) {
		return damaged(err)
	} else if err != nil {
		return err
	}
	defer c.close()
	switch {
	case c.document == nil && len(c.parts) == 0 && namedAsDocument(path):
		return io.ErrUnexpectedEOF
	case c.blank && l.options.Format == "":
		return refusal.Errorf("it is empty, which is also what a failed run leaves: if it lists no objects, say so with --from-format uri")
	case l.options.Root != "" && (c.document != nil || len(c.parts) > 0 && c.fields()&pipeline.FieldBucket != 0):
		return refusal.Errorf("it has whole addresses: leave out --from-root")
	case c.text != nil && c.text.relative && l.options.Root == "":
		return refusal.Errorf("its names are relative to the folder that was listed: give that, as in --from-root s3://bucket/folder/")
	case c.document == nil:
		l.files, l.fields, l.coverage = []file{{path: path}}, c.fields(), record.CoverageOf(c.parts)
		l.distinct = l.coverage != nil // one pass wrote it
		if l.fragment = c.isFragment(); c.text != nil && c.text.wholeKeys {
			l.root.folder = ""
		}
		l.noteVersions(c)
		return nil
	}
	if err := l.follow(ctx, path, c.document); err != nil {
		return err
	}
	if l.inventory != nil {
		l.inventory.Unchecked = !checked
	}
	return l.fieldsOfParts(ctx)
}

func (l *Listing) noteVersions(c *content) {
	_, layout := c.columns()
	l.past = layout.Has(rows.VersionID)
	// The history of text settles it, unless that is part of a job.
	l.unsettled = layout.Has(rows.IsLatest) && (c.text == nil || l.distinct) && l.coverage == nil && l.inventory == nil && !l.fragment && l.options.Format != formatVersions
}

// fieldsOfParts finds those that a manifest or an index has not given.
func (l *Listing) fieldsOfParts(ctx context.Context) error {
	for _, f := range l.files {
		if f.format != nil {
			break
		}
		c, err := l.openFile(ctx, file{path: f.path}) // it is verified when it is read
		if err != nil {
			return failed(f.path, damaged(err))
		}
		c.close()
		if len(c.parts) > 0 {
			l.fields = c.fields()
			l.noteVersions(c)
			break
		}
	}
	return nil
}

// Fields implements [pipeline.Listing]. An empty listing lacks none.
func (l *Listing) Fields() pipeline.Fields {
	if l.root.bucket != "" {
		return l.fields | pipeline.FieldBucket
	}
	return l.fields
}

// About tells a scan what it must know of the listing.
func (l *Listing) About() record.About {
	about := record.About{Name: l.path, Written: l.written, Distinct: l.distinct, Past: l.past, Fragment: l.fragment, Coverage: l.coverage, Files: []string{l.found}}
	for _, f := range l.files {
		about.Files = append(about.Files, f.path)
	}
	if l.inventory != nil {
		about.Made, about.Written = l.inventory.Created, time.Time{}
	}
	if _, once := l.place.(pipe); !once {
		about.Renew = func(ctx context.Context) error {
			renewed, err := Open(ctx, l.path, l.options)
			if err == nil {
				l.release()
				*l = *renewed
			}
			return err
		}
	}
	return about
}

// Inventory returns the report that the listing reads, or nil if it is of another kind.
func (l *Listing) Inventory() *Inventory { return l.inventory }

// Close gives back the connections, or the disk space that the copy of a pipe took.
func (l *Listing) Close() error {
	l.release()
	return nil
}

// Read implements [pipeline.Listing]. It reads files and row groups side by side, and verifies the
// sizes and checksums that a manifest or an index gives.
func (l *Listing) Read(ctx context.Context, fields pipeline.Fields, emit func([]pipeline.Object) error) error {
	if l.place == nil {
		return failed(l.path, fs.ErrClosed)
	}
	if err := l.settle(ctx); err != nil {
		return failed(l.found, damaged(err))
	}
	var mu sync.Mutex
	var stopped error
	inTurn := func(objects []pipeline.Object) error {
		mu.Lock()
		defer mu.Unlock()
		if stopped == nil {
			stopped = ctx.Err()
		}
		if stopped == nil && len(objects) > 0 {
			stopped = emit(objects)
		}
		return stopped
	}
	err := fanout.Each(ctx, l.readers, l.files, func(ctx context.Context, f file) error {
		if err := l.readFile(ctx, f, fields&l.fields, max(1, l.readers/len(l.files)), inTurn); err != nil {
			return failed(f.path, damaged(err))
		}
		return nil
	})
	switch {
	case stopped != nil:
		return stopped
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("the list is not complete: %w", err)
	}
	return nil
}

func (l *Listing) readFile(ctx context.Context, f file, fields pipeline.Fields, readers int, emit func([]pipeline.Object) error) error {
	c, err := l.openWithHistory(ctx, f)
	if err != nil {
		return err
	}
	defer c.close()
	if c.document != nil {
		return errors.New("it is not a list of objects")
	}
	if lacks := fields &^ c.fields(); lacks != 0 {
		return fmt.Errorf("it has no %v, which the listing had when it was opened", lacks)
	}
	return fanout.Each(ctx, readers, c.parts, func(ctx context.Context, part pipeline.Listing) error {
		return part.Read(ctx, fields, func(objects []pipeline.Object) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			l.root.resolve(objects)
			return emit(objects)
		})
	})
}

// openWithHistory opens a file, and reads it through first if a record can undo an earlier one.
func (l *Listing) openWithHistory(ctx context.Context, f file) (*content, error) {
	c, err := l.openFile(ctx, f)
	if err != nil || c.text == nil || l.distinct || !c.text.hasHistory() {
		return c, err
	}
	past, err := c.text.history(ctx, l.options.Format == formatAsOf || l.options.Format == formatVersions)
	if c.close(); err != nil {
		return nil, err
	}
	if c, err = l.openFile(ctx, f); err == nil && c.text != nil {
		c.text.past = past
	}
	return c, err
}

// damaged takes away the mark of a refusal: a part that cannot be read leaves the list incomplete.
func damaged(err error) error {
	if errors.Is(err, pipeline.ErrInvalid) {
		return errors.New(err.Error())
	}
	return err
}
