//go:build unix && !linux

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func bind(*syscall.SysProcAttr) {}

// livingParents returns the parent of every process that has not ended.
func livingParents() map[int]int {
	parents := map[int]int{}
	ps := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=")
	table, _ := ps.Output() // reap may take its status
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var state string
		if _, err := fmt.Sscan(line, &pid, &parent, &state); err == nil && state[0] != 'Z' && pid != ps.Process.Pid {
			parents[pid] = parent
		}
	}
	return parents
}
