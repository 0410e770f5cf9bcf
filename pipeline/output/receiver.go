package output

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/s3scan/s3scan/pipeline"
)

// settleFor is how long a reader gets to empty its pipe. There is a bound, since some start to
// read only when the writer has exited.
const settleFor = time.Second

// A receiver is the far end of a stream, for a job that must not record progress before its text has
// arrived. It can tell that of a regular file and, on Linux, of a pipe. Whatever is written to anything
// else counts as arrived.
type receiver struct {
	w    io.Writer
	file *os.File // nil unless w is a regular file
	pipe *os.File // nil unless w is a pipe

	mu      sync.Mutex
	arrived int64
	backlog []written // and perhaps not read
	bytes   int       // of the backlog
}

// written counts the least bytes that any format spends on some objects, and so errs towards unread.
type written struct{ objects, bytes int }

func (r *receiver) wrote(objects []pipeline.Object) {
	w := written{objects: len(objects)}
	for i := range objects {
		w.bytes += len(objects[i].Key) + 1
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backlog, r.bytes = append(r.backlog, w), r.bytes+w.bytes
	r.catchUp()
}

// Arrived implements [record.Receiver].
func (r *receiver) Arrived() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchUp()
	return r.arrived
}

func (r *receiver) catchUp() {
	for unread := r.unread(); len(r.backlog) > 0 && r.bytes-r.backlog[0].bytes >= unread; r.backlog = r.backlog[1:] {
		r.arrived, r.bytes = r.arrived+int64(r.backlog[0].objects), r.bytes-r.backlog[0].bytes
	}
}

// restart is for a new pass.
func (r *receiver) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arrived, r.backlog, r.bytes = 0, nil, 0
}

// Abandoned reports whether w is a pipe that nobody reads any longer.
func Abandoned(w io.Writer) (left bool) {
	control(receiverOf(w).pipe, func(fd uintptr) { left = readerLeft(fd) })
	return left
}

func receiverOf(w io.Writer) *receiver {
	r := &receiver{w: w}
	if f, ok := w.(*os.File); ok {
		switch info, err := f.Stat(); {
		case err != nil:
		case info.Mode().IsRegular():
			r.file = f
		case info.Mode()&fs.ModeNamedPipe != 0:
			r.pipe = f
		}
	}
	return r
}

// unread returns how many bytes wait in the pipe.
func (r *receiver) unread() (n int) {
	control(r.pipe, func(fd uintptr) { n = unreadIn(fd) })
	return n
}

// control calls use with the descriptor of f, unless f is nil or closed.
func control(f *os.File, use func(fd uintptr)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(use) // a closed file has nothing to tell
	}
}

// Await gives the reader of a pipe a second to empty it. If that reader leaves without, it returns EPIPE.
func (r *receiver) Await(ctx context.Context) error {
	for deadline := time.Now().Add(settleFor); ; time.Sleep(2 * time.Millisecond) {
		left := Abandoned(r.w) // first, or a reader could finish and leave between the two questions
		switch {
		case r.unread() == 0:
			return nil
		case left:
			return syscall.EPIPE
		case ctx.Err() != nil, time.Now().After(deadline):
			return ctx.Err()
		}
	}
}

// File implements [record.Receiver].
func (r *receiver) File() *os.File { return r.file }

// Sync makes a regular file durable.
func (r *receiver) Sync() error {
	if r.file == nil {
		return nil
	}
	if err := r.file.Sync(); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// endRecord writes end, a newline or NUL, if the stream appends to a file in which a kill or a full
// disk has left a part of a record. Otherwise that would swallow the next one.
func (r *receiver) endRecord(end byte) error {
	last := []byte{end}
	control(r.file, func(fd uintptr) {
		again, err := os.Open(fmt.Sprint("/dev/fd/", fd)) // to read, where the system allows it
		if err != nil {
			return
		}
		defer again.Close()
		if info, err := again.Stat(); err == nil && info.Size() > 0 {
			_, _ = again.ReadAt(last, info.Size()-1) // a failure leaves last as it was
		}
	})
	if last[0] == end {
		return nil
	}
	if _, err := r.w.Write([]byte{end}); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}
