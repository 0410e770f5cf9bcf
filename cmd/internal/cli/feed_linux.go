package cli

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func holdsBytes(pipe *os.File) (holds bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed pipe holds none
			n, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ) // every pipe answers
			holds = n > 0
		})
	}
	return holds
}

// watched has a feed of a file fail if that was neither read nor opened.
func watched(f feed) (feed, error) {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err == nil {
		f.close = func() { _ = unix.Close(events) } // nothing was written
		if _, err = unix.InotifyAddWatch(events, fmt.Sprint("/proc/self/fd/", f.stdin.Fd()), unix.IN_ACCESS|unix.IN_OPEN); err != nil {
			f.close()
		}
	}
	if err != nil {
		return f, fmt.Errorf("inotify cannot tell whether it reads the list: %w: write -o new.parquet --exec './load new.parquet'", err)
	}
	f.check = func() error {
		if n, _ := unix.Read(events, make([]byte, 4096)); n <= 0 {
			return errUnread
		}
		return nil
	}
	return f, nil
}
