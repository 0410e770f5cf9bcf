package checkpoint

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

const (
	journalMagic = "s3scan journal 1\n"
	// entryHeader is a page's unit in 8 bytes, and the length of its block in 4.
	entryHeader = 12
	bufferSize  = 256 << 10
)

// An extent is the start of a journal that a checkpoint vouches for. What a killed run wrote
// after it is cut off.
type extent struct {
	Length int64  `json:"length"`
	Sum    uint64 `json:"xxhash,string"`
}

// A journal is the pages listed so far, in the order in which they came.
type journal struct {
	path    string
	earlier int64 // the length of what earlier runs left
	length  int64
	digest  *xxhash.Digest

	file    *os.File // nil until open
	out     *bufio.Writer
	builder block.Builder
}

// checkJournal reads the journal and changes nothing. If there is no checkpoint, vouched is nil.
func checkJournal(path string, vouched *extent) (*journal, error) {
	j := &journal{path: path, digest: xxhash.New()}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && vouched == nil:
		return j, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, kind.Unusable(fmt.Sprintf("its journal %q is missing", path))
	case err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("its journal %q is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if vouched == nil {
		start, err := io.ReadAll(io.LimitReader(f, int64(len(journalMagic))))
		if err == nil && !strings.HasPrefix(journalMagic, string(start)) {
			err = fmt.Errorf("its journal would replace %q, which is something else: give another name", path)
		}
		return j, err
	}
	if j.earlier, err = io.CopyBuffer(j.digest, io.LimitReader(f, vouched.Length), make([]byte, bufferSize)); err != nil {
		return nil, err
	}
	if (extent{j.earlier, j.digest.Sum64()}) != *vouched {
		return nil, kind.Unusable(fmt.Sprintf("its journal %q is damaged", path))
	}
	return j, nil
}

// open makes the journal ready for appending after its vouched extent.
func (j *journal) open() (err error) {
	if j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if err := j.file.Truncate(j.earlier); err != nil {
		return err
	}
	j.length = j.earlier
	j.out = bufio.NewWriterSize(io.MultiWriter(io.NewOffsetWriter(j.file, j.earlier), j.digest), bufferSize)
	if j.earlier == 0 {
		return j.write([]byte(journalMagic))
	}
	return nil
}

func (j *journal) write(p []byte) error {
	n, err := j.out.Write(p)
	j.length += int64(n)
	return err
}

func (j *journal) append(unit uint64, objects []record.Object) error {
	j.builder.AddAll(objects)
	data, _ := j.builder.Finish()
	header := binary.LittleEndian.AppendUint64(j.out.AvailableBuffer(), unit)
	if err := j.write(binary.LittleEndian.AppendUint32(header, uint32(len(data)))); err != nil {
		return err
	}
	return j.write(data)
}

// flush hands all that was appended to the system. It is durable after the file's next Sync.
func (j *journal) flush() (*extent, error) {
	if err := j.out.Flush(); err != nil {
		return nil, err
	}
	return &extent{j.length, j.digest.Sum64()}, nil
}

// replay emits the pages of the earlier runs, except those of the dropped units.
func (j *journal) replay(dropped []uint64, emit func([]record.Object) error) error {
	dropped = slices.Sorted(slices.Values(dropped))
	start := int64(len(journalMagic))
	in := bufio.NewReaderSize(io.NewSectionReader(j.file, start, max(0, j.earlier-start)), bufferSize)
	for left := j.earlier - start; left > 0; {
		unit, data, err := readEntry(in, left)
		left -= entryHeader + int64(len(data))
		if _, void := slices.BinarySearch(dropped, unit); err == nil && void {
			continue
		}
		var objects []record.Object
		if err == nil {
			objects, err = block.Decode(data)
		}
		if err != nil {
			return fmt.Errorf("read journal %q: %w", j.path, err)
		}
		if err := emit(objects); err != nil {
			return err
		}
	}
	return nil
}

// readEntry reads an entry of at most limit bytes.
func readEntry(in io.Reader, limit int64) (unit uint64, data []byte, err error) {
	var header [entryHeader]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return 0, nil, err
	}
	size := int64(binary.LittleEndian.Uint32(header[8:]))
	if size > limit-entryHeader {
		return 0, nil, block.ErrCorrupt
	}
	data = make([]byte, size)
	_, err = io.ReadFull(in, data)
	return binary.LittleEndian.Uint64(header[:]), data, err
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close() // all that a checkpoint vouches for has been synced
		j.file = nil
	}
}

func (j *journal) remove() {
	j.close()
	_ = os.Remove(j.path) // the next run replaces one that is left
}
