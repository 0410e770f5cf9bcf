package state

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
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

// A tableWriter compresses and writes each chunk while the next is being filled.
type tableWriter struct {
	w            io.Writer
	last         []byte
	chunk, value []byte

	writing       sync.WaitGroup // guards the rest
	encoder       *zstd.Encoder
	spare, packed []byte
	err           error
}

func newTableWriter(w io.Writer) *tableWriter {
	t := &tableWriter{w: w}
	t.encoder, t.err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(chunkSize), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	return t
}

// add takes entries in order.
func (t *tableWriter) add(e *entry) error {
	shared := keypath.Shared(t.last, e.path)
	rest := e.path[shared:]
	t.last = append(t.last[:shared], rest...)
	c := binary.AppendUvarint(t.chunk, uint64(shared))
	c = append(binary.AppendUvarint(c, uint64(len(rest))), rest...)
	t.value = e.appendValue(t.value[:0])
	t.chunk = append(binary.AppendUvarint(c, uint64(len(t.value))), t.value...)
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
		t.err = block.WriteFrame(t.w, t.packed)
	})
	return nil
}

// flush writes what is left, and waits for that.
func (t *tableWriter) flush() error {
	_ = t.cut() // its error is t.err
	t.writing.Wait()
	return t.err
}

// A tableReader is a position in a table. It starts before the first entry.
type tableReader struct {
	entry
	ended bool
	first bool // the table is of version 1

	in                  io.Reader
	decoder             *zstd.Decoder
	packed, chunk, rest []byte
}

func newTableReader(r io.Reader, first bool) *tableReader {
	return &tableReader{first: first, in: bufio.NewReaderSize(r, chunkSize)}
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
	} else if len(t.rest) == 0 {
		if err := t.nextChunk(); err != nil || t.ended {
			return err
		}
	}
	shared, n := binary.Uvarint(t.rest)
	if n <= 0 || shared > uint64(len(t.path)) {
		return block.ErrCorrupt
	}
	suffix, rest, ok1 := cutPart(t.rest[n:])
	value, rest, ok2 := cutPart(rest)
	if !ok1 || !ok2 {
		return block.ErrCorrupt
	}
	if t.path, t.rest = append(t.path[:shared], suffix...), rest; t.first {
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
	t.rest = t.chunk
	return err
}

func cutPart(b []byte) (part, rest []byte, ok bool) {
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return nil, nil, false
	}
	return b[n:][:size], b[n:][size:], true
}
