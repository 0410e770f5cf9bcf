package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A Child is a command line that is to take in a list.
type Child struct {
	// Line has passed [CheckLine].
	Line string
	// Input is a regular file, at its start. The line fails unless it reads all of it, or MayIgnoreInput.
	Input          *os.File
	MayIgnoreInput bool
	Stdout, Stderr io.Writer
	Env            []string
	// Scratch, if not empty, names a file to remove if this process is killed.
	Scratch string
}

// child is what RunChild is running. There is one, as signals come to the whole process.
var child struct {
	running sync.Mutex // held for as long as it runs

	mu     sync.Mutex
	signal func(syscall.Signal) // nil while there is none
}

// RunChild runs a line to its end, unless ctx, which is from [Run], has ended. The line gets the
// signals that this process does, and takes the time that it needs to tidy up after the first. On
// Unix, nothing that it started outlives its failure, or a kill of this process.
func RunChild(ctx context.Context, c Child) error {
	child.running.Lock()
	defer child.running.Unlock()

	var wait func() error
	child.mu.Lock()
	err := context.Cause(ctx)
	if err == nil {
		child.signal, wait, err = c.start()
	}
	child.mu.Unlock()
	if err != nil {
		return err
	}
	err = wait()
	child.mu.Lock()
	defer child.mu.Unlock()
	child.signal = nil
	return err
}

// attach gives a program the child's output and environment, and returns its Wait.
func (c Child) attach(program *exec.Cmd) (wait func() error) {
	program.Stdout, program.Stderr, program.Env = c.Stdout, c.Stderr, c.Env
	program.WaitDelay = time.Second // it may leave a daemon that holds a pipe to us
	return func() error {
		if err := program.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			return err
		}
		return nil
	}
}

func signalChild(s syscall.Signal) {
	child.mu.Lock()
	defer child.mu.Unlock()
	if child.signal != nil {
		child.signal(s)
	}
}

func awaitChild() {
	child.running.Lock()
	defer child.running.Unlock()
}
