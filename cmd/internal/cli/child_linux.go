package cli

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable is this very program, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// bind keeps a child's orphans in the guard's tree, and tells the child if the guard is killed. Linux takes
// the thread that started a child for its parent, and init stays on the main one.
func bind(attr *syscall.SysProcAttr) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // every kernel that Go runs on has it
	attr.Pdeathsig = syscall.SIGTERM
}

// livingParents returns the parent of every process that has not ended.
func livingParents() map[int]int {
	parents := map[int]int{}
	entries, _ := os.ReadDir("/proc") // the guard was started through it
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have ended since
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil && state != "Z" {
			parents[pid] = parent
		}
	}
	return parents
}
