//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The guard is this program run again, as the parent of a [Child], to end that if the program is killed.
// It is the guard that feeds the child, which therefore never takes a part of its list for the whole.
//
// Its arguments are MayIgnoreInput and the words to run. On descriptor 3 it takes orders, a byte each:
// a signal to pass on, or dismissed. If they end before that one, the program has died. On descriptor 4
// it gives its verdict: succeeded, or the text of an error.
const (
	guardName       = "load-guard"         // without the program's name, so that a kill by name spares it
	scratchVariable = "LOAD_GUARD_SCRATCH" // no argument, for the same reason
	dismissed       = syscall.Signal(0)
	succeeded       = "ok"
)

// A guard starts for every batch, so it does not wait for the rest of the program to be set up.
func init() {
	if len(os.Args) > 2 && os.Args[0] == guardName {
		runGuard(os.Args[2:], os.Args[1] == "true")
		os.Exit(0)
	}
}

type guard struct {
	orders    chan syscall.Signal
	tree      tree
	shared    bool // the child is in the program's process group
	group     int  // the child's
	signalled bool
}

func runGuard(words []string, mayIgnoreInput bool) {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	orders, verdict, scratch := os.NewFile(3, "orders"), os.NewFile(4, "verdict"), os.Getenv(scratchVariable)
	_ = os.Unsetenv(scratchVariable) // cannot fail on Unix
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s) // the child would inherit an Ignore
		}
	}
	g := guard{orders: make(chan syscall.Signal), tree: tree{pids: map[int]int{}}, shared: inForeground()}
	go func() {
		defer close(g.orders)
		for order := make([]byte, 1); ; g.orders <- syscall.Signal(order[0]) {
			if _, err := orders.Read(order); err != nil {
				return
			}
		}
	}()

	said := succeeded
	if err := g.run(words, mayIgnoreInput); err != nil {
		said = err.Error()
		g.tree.end()
	}
	_, _ = verdict.WriteString(said) // if nobody listens, the orders end
	_ = verdict.Close()
	for order := range g.orders {
		if order == dismissed {
			return
		}
	}
	g.tree.end()
	_ = os.Remove(scratch) // there may be none, and there is nobody to tell
}

// run gives the child a process group, so that a signal reaches every part of a pipeline. On a
// terminal it must share the program's, or it could not ask for a password.
func (g *guard) run(words []string, mayIgnoreInput bool) error {
	in, err := newFeed(os.Stdin, mayIgnoreInput) // it stays open until the guard exits
	if err != nil {
		return err
	}
	program := exec.Command(words[0], words[1:]...)
	program.Stdin, program.Stdout, program.Stderr = in.stdin, os.Stdout, os.Stderr
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: !g.shared}
	bind(program.SysProcAttr)
	if err := program.Start(); err != nil {
		return err
	}
	if g.shared {
		g.group, _ = unix.Getpgid(0) // this process exists
	} else {
		g.group, g.tree.group = program.Process.Pid, program.Process.Pid
	}
	_ = unix.Setpgid(0, 0) // so as to outlive a kill of the program's group; only a session's leader cannot

	ended := make(chan syscall.WaitStatus, 1)
	go reap(program.Process.Pid, ended)
	for {
		select {
		case s, alive := <-g.orders:
			if !alive {
				return os.ErrClosed
			}
			g.pass(s)
		case status := <-ended:
			if g.signalled || status.Signal() == syscall.SIGINT { // a terminal's can outrun its order
				g.awaitGroup()
			}
			switch {
			case status.Signaled():
				return fmt.Errorf("signal: %v", status.Signal())
			case status.ExitStatus() != 0:
				return fmt.Errorf("exit status %d", status.ExitStatus())
			}
			return in.check()
		}
	}
}

func (g *guard) pass(s syscall.Signal) {
	if g.signalled = true; !g.shared {
		_ = syscall.Kill(-g.group, s) // fails only if all have ended
	} else if s != syscall.SIGINT { // the terminal has sent that to all
		g.tree.signal(s)
	}
}

// awaitGroup lets the parts of a pipeline tidy up, since a signal ends their shell at once.
func (g *guard) awaitGroup() {
	for g.tree.hasGroup(g.group) {
		select {
		case s, alive := <-g.orders:
			if !alive {
				return
			}
			g.pass(s)
		case <-time.After(lookEvery):
		}
	}
}

// reap waits for every child, adopted ones too, and sends the status of one.
func reap(pid int, ended chan<- syscall.WaitStatus) {
	for {
		var status syscall.WaitStatus
		switch got, err := syscall.Wait4(-1, &status, 0, nil); {
		case got == pid:
			ended <- status
			pid = 0
		case err != nil && err != syscall.EINTR:
			return
		}
	}
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // this process exists
	return err == nil && foreground == own
}
