//go:build unix

package blob

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// openDescriptor returns a copy of the descriptor that path names, or nil if it names none.
// Opening /dev/stdout by name would lose the offset of a file behind it, and fail on a socket.
func openDescriptor(path string) (*os.File, error) {
	fd := -1
	switch dir, name := filepath.Split(filepath.Clean(path)); {
	case dir == "/dev/" && name == "stdout":
		fd = unix.Stdout
	case dir == "/dev/" && name == "stderr":
		fd = unix.Stderr
	case dir == "/dev/fd/" || dir == "/proc/self/fd/":
		if n, err := strconv.Atoi(name); err == nil {
			fd = n
		}
	}
	if fd < 0 {
		return nil, nil
	}
	fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}
