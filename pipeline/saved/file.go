package saved

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/readahead"

	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/blob"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/internal/text"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

const (
	// headSize is how much of a file its format is told from.
	headSize = 64 << 10
	// maxWindow is the most memory that a zstd file can ask for; zstd itself stops at the same.
	maxWindow = 128 << 20
	// chunksAhead is how far decompression may run before the parser.
	chunksAhead = 4
)

// The bytes that files start with.
const (
	gzipMagic    = "\x1f\x8b"
	zstdMagic    = "\x28\xb5\x2f\xfd"
	parquetMagic = "PAR1"
)

var errNoParquet = refusal.Errorf("it is Parquet, and this program has no reader for that: set Options.Parquet")

// A file is one file of a listing, with what its manifest or index says of it.
type file struct {
	path   string
	format *format // nil if the content has to tell
	sum    *checksum
}

type checksum struct {
	size int64
	hash func() hash.Hash
	hex  string
}

// failed names the file in an error.
func failed(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == path {
		err = e.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("read %q: it is cut short: %w", path, err)
	}
	return redact.Error(fmt.Errorf("read %q: %w", path, err))
}

// The content of an open file is parts that can be read side by side, once, or else a document.
type content struct {
	parts    []pipeline.Listing
	text     *textFile // its one part, if it is of text
	document io.Reader
	closers  []io.Closer
	blank    bool // it is text with no record
}

func (c *content) fields() pipeline.Fields {
	if len(c.parts) == 0 {
		return pipeline.AllFields
	}
	return c.parts[0].Fields()
}

func (c *content) setText(r io.Reader, f *format) {
	c.text = &textFile{r: r, format: *f}
	c.parts = []pipeline.Listing{c.text}
}

func (c *content) close() {
	for _, closer := range slices.Backward(c.closers) {
		_ = closer.Close() // it was only read
	}
	c.closers = nil
}

// columns returns those of the file, as it is read.
func (c *content) columns() ([]string, rows.Layout) {
	if len(c.parts) > 0 {
		if t, ok := c.parts[0].(rows.Table); ok {
			names, layout := t.Columns()
			return names, *layout
		}
	}
	return nil, nil
}

func (c *content) readAs(layout rows.Layout) {
	for _, part := range c.parts {
		if t, ok := part.(rows.Table); ok {
			_, own := t.Columns()
			*own = layout
		}
	}
}

// isFragment reports whether the file is one of an Inventory's data files, in CSV or by its columns in Parquet.
func (c *content) isFragment() bool {
	if c.text != nil {
		return c.text.allVersions && c.text.header == 0
	}
	names, _ := c.columns()
	return slices.Contains(names, "bucket") && slices.ContainsFunc(names, func(name string) bool {
		return name == "last_modified_date" || name == "e_tag" || name == "is_delete_marker"
	})
}

func (l *Listing) openFile(ctx context.Context, f file) (*content, error) {
	c, err := l.openContent(ctx, f)
	if err != nil || l.options.Format != formatAsOf && (l.coverage == nil || !l.coverage.Past) {
		return c, err
	}
	names, layout := c.columns()
	if layout, err = layout.AsOf(names); err != nil {
		c.close()
		return nil, refusal.Of(err)
	}
	c.readAs(layout)
	return c, nil
}

func (l *Listing) openContent(ctx context.Context, f file) (_ *content, err error) {
	c := &content{}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	stored, err := l.place.Open(ctx, f.path)
	if err != nil {
		return nil, err
	}
	c.closers = append(c.closers, stored)
	var raw io.Reader = stored
	if f.sum != nil {
		if size := stored.Size; size >= 0 && size != f.sum.size {
			return nil, fmt.Errorf("it is cut or damaged: it has %d bytes, and should have %d", size, f.sum.size)
		}
		raw = &verifier{raw, f.sum.hash(), f.sum.hex}
	}
	r, compressed, err := c.decompress(raw, f.path)
	if err != nil {
		return nil, err
	}
	head, err := peek(r)
	switch {
	case err != nil:
		return nil, err
	case f.format != nil:
		c.setText(r, f.format)
		return c, nil
	case !isParquet(head) && output.Ext(f.path) == "parquet" && len(head) <= len(parquetMagic):
		return nil, io.ErrUnexpectedEOF
	case !isParquet(head):
		return c, c.openText(r, f.path, l.options.Format)
	case l.options.Parquet == nil:
		return nil, errNoParquet
	}
	var table blob.Section
	if compressed || f.sum != nil && blob.IsAddress(f.path) { // all of it has to be fetched, so once is enough
		table, err = spool(r)
	} else {
		if f.sum != nil {
			_, err = io.Copy(io.Discard, r)
		}
		if c.close(); err == nil {
			table, err = l.place.OpenAt(ctx, f.path)
		}
	}
	if err != nil {
		return nil, err
	}
	c.closers = append(c.closers, table)
	c.parts, err = l.options.Parquet(table, table.Size())
	return c, err
}

// isParquet tells the magic from a key that starts like it, by the control character that begins
// a page's header or the footer.
func isParquet(head []byte) bool {
	rest, ok := bytes.CutPrefix(head, []byte(parquetMagic))
	return ok && len(rest) > 0 && rest[0] < ' ' && !strings.ContainsRune("\x00\t\r\n", rune(rest[0]))
}

func (c *content) decompress(raw io.Reader, name string) (r *bufio.Reader, compressed bool, err error) {
	r = bufio.NewReaderSize(raw, headSize)
	head, err := peek(r)
	var plain io.ReadCloser
	switch ext := strings.ToLower(filepath.Ext(name)); {
	case err != nil:
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		plain, err = gzip.NewReader(r)
	case bytes.HasPrefix(head, []byte(zstdMagic)):
		var d *zstd.Decoder
		if d, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			plain = d.IOReadCloser()
		}
	case (ext == ".gz" || ext == ".zst") && len(head) < len(zstdMagic):
		err = io.ErrUnexpectedEOF
	default:
		return r, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	c.closers = append(c.closers, plain)
	// Decompressing is over half of the work, and a single file has no other way to a second core.
	ahead, err := readahead.NewReaderSize(plain, chunksAhead, chunkSize)
	if err != nil {
		return nil, false, err
	}
	c.closers = append(c.closers, ahead)
	return bufio.NewReaderSize(struct{ io.Reader }{ahead}, headSize), true, nil // its WriteTo fails at the end of a file
}

func (c *content) openText(raw *bufio.Reader, name, as string) error {
	start, _ := raw.Peek(2) // a fault shows below
	marked := slices.Contains([]string{"\xef\xbb", "\xff\xfe", "\xfe\xff"}, string(start))
	r := bufio.NewReaderSize(text.Decode(raw), headSize)
	head, err := peek(r)
	if err != nil {
		return err
	}
	switch format, err := detect(string(head), len(head) < headSize, output.Ext(name), as); {
	case errors.Is(err, errDocument):
		c.document = r
	case err != nil:
		return refusal.Of(err)
	case format == nil:
		c.blank = true
	default:
		format.marked = format.marked || marked
		c.setText(r, format)
	}
	return nil
}

// peek returns the head of a file, which is shorter than headSize only if that is all of it.
func peek(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(headSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// A verifier fails in place of the end of a file whose checksum is not the one wanted.
type verifier struct {
	r    io.Reader
	hash hash.Hash
	want string
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.r.Read(p)
	v.hash.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got := hex.EncodeToString(v.hash.Sum(nil)); !strings.EqualFold(got, v.want) {
			return n, fmt.Errorf("it is damaged: its checksum is %s, and should be %.64q", got, v.want)
		}
	}
	return n, err
}
