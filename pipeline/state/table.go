package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

// The body of a state file is a table: frames, each a chunk of entries compressed with zstd. The
// entries are in byte order of path, and each is
//
//	how many bytes its path shares with the one before, as a varint
//	the rest of the path, after its length
//	the rest of the entry, after its length

const (
	chunkSize = 128 << 10
	// maxChunk bounds what a reader will unpack: a chunk is cut after the entry that fills it.
	maxChunk = 64 << 20
)

// A table is entries in a local file. The zero table has none. It must be closed.
type table struct {
	body  io.SectionReader
	first bool // it is of version 1
	file  io.Closer
}

func (t table) size() int64 { return t.body.Size() }

func (t table) reader() *tableReader { return newTableReader(&t.body, t.first) }

// each calls take with every entry, which is valid only during the call.
func (t table) each(take func(*entry) error) error {
	for in := t.reader(); ; {
		if err := in.next(); err != nil || in.ended {
			return err
		} else if err := take(&in.entry); err != nil {
			return err
		}
	}
}

func (t table) copyTo(w io.Writer) error {
	_, err := io.CopyBuffer(w, &t.body, make([]byte, chunkSize))
	return err
}

func (t *table) close() {
	if t.file != nil {
		_ = t.file.Close() // its content is no longer wanted
	}
	*t = table{}
}

// makeTable returns the table that fill writes.
func makeTable(tempDir string, fill func(add func(*entry) error) error) (table, error) {
	w, err := newTableWriter(tempDir)
	if err != nil {
		return table{}, err
	}
	err = fill(w.add)
	t, flushErr := w.table()
	if err = cmp.Or(err, flushErr); err != nil {
		t.close()
	}
	return t, err
}

// A tableWriter compresses and writes each chunk while the next is being filled.
type tableWriter struct {
	file         *scratch.File
	last         []byte
	chunk, value []byte

	writing       sync.WaitGroup // guards the rest
	encoder       *zstd.Encoder
	spare, packed []byte
	err           error
}

func newTableWriter(tempDir string) (*tableWriter, error) {
	file, err := scratch.Create(tempDir, "state")
	if err != nil {
		return nil, err
	}
	t := &tableWriter{file: file}
	t.encoder, t.err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(chunkSize), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	return t, nil
}

// add takes entries in order.
func (t *tableWriter) add(e *entry) error {
	shared := keypath.Shared(t.last, e.path)
	t.last, t.value = append(t.last[:shared], e.path[shared:]...), e.appendValue(t.value[:0])
	t.chunk = binary.AppendUvarint(t.chunk, uint64(shared))
	t.chunk = block.AppendPart(block.AppendPart(t.chunk, e.path[shared:]), t.value)
	if len(t.chunk) < chunkSize {
		return nil
	}
	return t.cut()
}

func (t *tableWriter) cut() error {
	if t.writing.Wait(); t.err != nil || len(t.chunk) == 0 {
		return t.err
	}
	t.chunk, t.spare = t.spare[:0], t.chunk
	t.writing.Go(func() {
		t.packed = t.encoder.EncodeAll(t.spare, t.packed[:0])
		t.err = block.WriteFrame(t.file, t.packed)
	})
	return nil
}

// table returns all that has been added. Closing it closes the writer.
func (t *tableWriter) table() (table, error) {
	_ = t.cut() // its error is t.err
	t.writing.Wait()
	size, err := t.file.Seek(0, io.SeekCurrent)
	return table{body: *io.NewSectionReader(t.file, 0, size), file: t.file}, cmp.Or(t.err, err)
}

// A tableReader is a position in a table. It starts before the first entry.
type tableReader struct {
	entry
	ended bool
	first bool // the table is of version 1

	in            io.Reader
	decoder       *zstd.Decoder
	packed, chunk []byte
	rest          block.Reader // of the chunk
}

func newTableReader(r io.Reader, first bool) *tableReader {
	return &tableReader{first: first, in: r}
}

// seek moves to the first entry that is not before path, and reports whether that is path's.
func (t *tableReader) seek(path []byte) (found bool, err error) {
	for !t.ended {
		if order := bytes.Compare(t.path, path); order >= 0 {
			return order == 0, nil
		}
		if err := t.next(); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (t *tableReader) next() error {
	if t.ended {
		return nil
	} else if len(t.rest.Rest) == 0 {
		if err := t.nextChunk(); err != nil || t.ended {
			return err
		}
	}
	shared, suffix, value := t.rest.Uvarint(), t.rest.Part(), t.rest.Part()
	if t.rest.Bad || shared > uint64(len(t.path)) {
		return block.ErrCorrupt
	}
	if t.path = append(t.path[:shared], suffix...); t.first {
		t.readFirstValue(value)
		return nil
	}
	return t.readValue(value)
}

func (t *tableReader) nextChunk() (err error) {
	if t.packed, err = block.ReadFrame(t.in, t.packed); errors.Is(err, io.EOF) {
		t.ended = true
		return nil
	} else if err != nil {
		return err
	}
	if t.decoder == nil { // without a stream, it starts no goroutine and needs no closing
		if t.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxChunk)); err != nil {
			return err
		}
	}
	t.chunk, err = t.decoder.DecodeAll(t.packed, t.chunk[:0])
	t.rest = block.Reader{Rest: t.chunk}
	return err
}
