//go:build unix

package cli

import (
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lookEvery = 20 * time.Millisecond
	// killAfter is short, as the next run may be about to start its own load.
	killAfter = 500 * time.Millisecond
)

// A tree is the living descendants of this process. Where it cannot adopt orphans, it knows them by
// their group, or from an earlier look.
type tree struct {
	pids  map[int]int // how many ancestors each has in the tree
	group int         // if not zero, all in it belong
}

func inGroup(pid, group int) bool {
	its, err := unix.Getpgid(pid)
	return err == nil && its == group
}

func (t tree) refresh() {
	parents, self := livingParents(), os.Getpid()
	maps.DeleteFunc(t.pids, func(pid int, _ int) bool { return parents[pid] == 0 })
	for known := -1; known < len(t.pids); {
		known = len(t.pids)
		for pid, parent := range parents {
			if _, ours := t.pids[parent]; ours || parent == self || t.group != 0 && inGroup(pid, t.group) {
				t.pids[pid] = 0
			}
		}
	}
	for pid := range t.pids {
		t.pids[pid] = 0
		for above := parents[pid]; t.pids[pid] < len(t.pids); above = parents[above] {
			if _, ours := t.pids[above]; !ours {
				break
			}
			t.pids[pid]++
		}
	}
}

// signal takes parents first, or a shell could go on to its next command.
func (t tree) signal(s syscall.Signal) {
	t.refresh()
	for _, pid := range slices.SortedFunc(maps.Keys(t.pids), func(a, b int) int { return t.pids[a] - t.pids[b] }) {
		_ = syscall.Kill(pid, s) // it has ended, or is another user's
	}
}

func (t tree) hasGroup(group int) bool {
	t.refresh()
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.pids)), func(pid int) bool { return inGroup(pid, group) })
}

// end asks every process to stop, and soon makes it. It gives up on those that outlast that.
func (t tree) end() {
	t.signal(syscall.SIGTERM)
	for start := time.Now(); len(t.pids) > 0 && time.Since(start) < 10*killAfter; {
		if time.Sleep(lookEvery); time.Since(start) < killAfter {
			t.refresh()
		} else {
			t.signal(syscall.SIGKILL)
		}
	}
}
