package sorted

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/scratch"
)

// A run is a temporary file of blocks in order, each after the position of its last record.
type run struct {
	file   *scratch.File
	level  int // how many merges of runs lie behind it
	blocks int
}

func writeRun(ctx context.Context, dir string, order Order, level int, inputs []*input) (*run, error) {
	file, err := scratch.Create(dir, "sort")
	if err != nil {
		return nil, err
	}
	r := &run{file: file, level: level}
	w := bufio.NewWriterSize(file, 256<<10)
	var last []byte
	err = merge(ctx, order, inputs, func(s span) error {
		r.blocks++
		last = append(binary.BigEndian.AppendUint64(append(last[:0], s.last.rank[:]...), uint64(s.last.newer)), s.last.path...)
		if err := block.WriteFrame(w, last); err != nil {
			return err
		}
		return block.WriteFrame(w, s.data)
	})
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *run) close() { _ = r.file.Close() } // its content is no longer wanted

func runInputs(runs []*run) []*input {
	inputs := make([]*input, len(runs))
	for i, r := range runs {
		inputs[i] = &input{more: runReader{in: bufio.NewReaderSize(r.file.Reader(), 16<<10), left: r.blocks}}
	}
	return inputs
}

// pathAt is where the path of a stored position begins, after its rank and its count of newer versions.
const pathAt = len(Rank{}) + 8

// A runReader gives the blocks of a run. The zero runReader has none.
type runReader struct {
	in         io.Reader
	left       int
	data, last []byte
}

// next returns the next block, which is valid until the next call.
func (r *runReader) next() (s span, ok bool, err error) {
	if r.left == 0 {
		return span{}, false, nil
	}
	r.left--
	if r.last, err = block.ReadFrame(r.in, r.last); err == nil {
		r.data, err = block.ReadFrame(r.in, r.data)
	}
	if err == nil && len(r.last) < pathAt {
		err = block.ErrCorrupt
	}
	if err != nil {
		return span{}, false, fmt.Errorf("read a temporary file back: %w", err)
	}
	return span{r.data, position{Rank(r.last), r.last[pathAt:], int64(binary.BigEndian.Uint64(r.last[len(Rank{}):]))}}, true, nil
}
