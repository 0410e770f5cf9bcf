//go:build unix

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

var systemShell = sync.OnceValue(func() shell { return findShell("/bin/sh", "bash") })

// CheckLine refuses a command line, which must not be blank, if its failure could go unseen. Nul says
// that the records of its input end in NUL.
func CheckLine(line string, nul bool) error {
	s := systemShell()
	s.nul = nul
	return s.check(line)
}

// start runs the line under a guard.
func (c Child) start() (signal func(syscall.Signal), wait func() error, _ error) {
	self, err := executable()
	if err != nil {
		return nil, nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirOrders.Close()
	verdict, theirVerdict, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, orders.Close())
	}
	defer theirVerdict.Close()

	program := &exec.Cmd{
		Path: self, Args: append([]string{guardName, strconv.FormatBool(c.MayIgnoreInput)}, systemShell().words(c.Line)...),
		Stdin: c.Input, ExtraFiles: []*os.File{theirOrders, theirVerdict},
	}
	ended := c.attach(program)
	program.Env = append(program.Environ(), scratchVariable+"="+c.Scratch)
	if err := program.Start(); err != nil {
		return nil, nil, errors.Join(err, orders.Close(), verdict.Close())
	}
	signal = func(s syscall.Signal) { _, _ = orders.Write([]byte{byte(s)}) } // fails only if the guard has ended
	return signal, func() error {
		defer orders.Close()
		defer verdict.Close()
		said, err := io.ReadAll(verdict)
		signal(dismissed)
		switch err = cmp.Or(ended(), err); {
		case err != nil:
			return fmt.Errorf("the process that watches over it: %w", err)
		case string(said) != succeeded:
			return errors.New(string(said))
		}
		return nil
	}, nil
}
