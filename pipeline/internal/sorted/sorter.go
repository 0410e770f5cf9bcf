// Package sorted sorts any number of objects in a fixed amount of memory.
//
// The pages of a parallel listing are sorted and seldom overlap, so the unit of sorting is the
// page: each is encoded once as a block, and a merge opens a block only if another one reaches
// into its range.
package sorted

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/pipeline/internal/block"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

const (
	defaultMemory = 8 << 20

	// defaultFanIn is how many runs of one size become a run of the next. It bounds the open
	// files and the blocks in memory, at one more pass over the data for each 64-fold growth.
	defaultFanIn = 64
	// Under a low limit on open files it is less, by filesPerRun: runs of several sizes are open at once.
	filesPerRun = 8

	// blockObjects is the most objects in a block, and so in a sorted page.
	blockObjects = 1000

	// blockOverhead is about what a block in memory costs beyond its bytes, with its cursor.
	blockOverhead = 400
)

// A Sorter collects objects and gives them back in order. Equal ones stay in the order in which
// they came. The zero Sorter is ready, and must be closed.
type Sorter struct {
	// Dir is where runs are spilled. Empty means the system's temporary folder.
	Dir string
	// Memory is how many encoded bytes are held before a spill. Zero means 8 MiB.
	Memory int
	Order
	// Limit, if not zero, says that only so many of the first objects are wanted, so that no more
	// than about twice that are held. Each may still give some more.
	Limit int64

	fanIn   int // zero means defaultFanIn, if there are files for it
	builder block.Builder
	held    []span
	size    int
	count   int64     // of the objects in held
	cutoff  *position // Limit objects are known to come no later
	runs    []*run    // by falling level
}

// A span is a sorted block and the position of its last record.
type span struct {
	data []byte
	last position
}

// Compare orders objects as their URIs, less any version.
func Compare(a, b *record.Object) int {
	if a.Bucket == b.Bucket {
		return strings.Compare(a.Key, b.Key)
	}
	return strings.Compare(a.Bucket+"/"+a.Key, b.Bucket+"/"+b.Key)
}

// Add takes a page in any order. It neither changes nor keeps it.
func (s *Sorter) Add(ctx context.Context, objects []record.Object) error {
	objects = s.contenders(objects)
	for i := 1; i < len(objects); i++ {
		if s.compareObjects(&objects[i-1], &objects[i]) > 0 {
			objects = s.inOrder(objects)
			break
		}
	}
	for chunk := range slices.Chunk(objects, blockObjects) {
		s.builder.AddAll(chunk)
		data, last := s.builder.Finish()
		s.hold(span{data, position{s.rank(&chunk[len(chunk)-1]), last, newer(&chunk[len(chunk)-1])}})
		err := s.trim(ctx)
		if err == nil && s.size >= cmp.Or(s.Memory, defaultMemory) {
			err = s.spill(ctx)
		}
		if err != nil {
			return fmt.Errorf("sort: %w", err)
		}
	}
	return nil
}

// inOrder returns a sorted copy, in which equal objects have not changed places.
func (s *Sorter) inOrder(objects []record.Object) []record.Object {
	places := make([]int, len(objects))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(s.compareObjects(&objects[a], &objects[b]), a-b) })
	sorted := make([]record.Object, len(objects))
	for i, from := range places {
		sorted[i] = objects[from]
	}
	return sorted
}

func (s *Sorter) hold(sorted span) {
	s.held = append(s.held, span{bytes.Clone(sorted.data), sorted.last.clone()})
	s.size += len(sorted.data) + 2*len(sorted.last.path) + blockOverhead
	s.count += int64(block.Count(sorted.data))
}

func (s *Sorter) spill(ctx context.Context) error {
	inputs, fanIn := s.takeHeld(), cmp.Or(s.fanIn, max(2, min(defaultFanIn, s3conn.SpareFiles()/filesPerRun)))
	for level := 0; ; level++ {
		r, err := writeRun(ctx, s.Dir, s.Order, level, inputs)
		if err != nil {
			return err
		}
		if level > 0 {
			s.dropRuns(len(s.runs) - fanIn)
		}
		s.runs = append(s.runs, r)
		first := len(s.runs) - fanIn
		if first < 0 || s.runs[first].level != level {
			return nil
		}
		inputs = runInputs(s.runs[first:])
	}
}

func (s *Sorter) takeHeld() []*input {
	inputs := make([]*input, len(s.held))
	for i, held := range s.held {
		inputs[i] = &input{span: held}
	}
	s.held, s.size, s.count = nil, 0, 0
	return inputs
}

func (s *Sorter) dropRuns(from int) {
	for _, r := range s.runs[from:] {
		r.close()
	}
	s.runs = s.runs[:from]
}

// Each calls emit with everything added, in order, a page at a time; the pages are emit's to
// keep. It returns emit's error as it is. Nothing can be added afterwards.
func (s *Sorter) Each(ctx context.Context, emit func([]record.Object) error) error {
	var stopped error
	err := merge(ctx, s.Order, append(runInputs(s.runs), s.takeHeld()...), func(sorted span) error {
		objects, err := block.Decode(sorted.data)
		if err != nil {
			return err
		}
		stopped = emit(objects)
		return stopped
	})
	if err != nil && stopped == nil {
		return fmt.Errorf("sort: %w", err)
	}
	return err
}

// Close gives back the disk space.
func (s *Sorter) Close() {
	s.dropRuns(0)
	s.held, s.size, s.count = nil, 0, 0
}
