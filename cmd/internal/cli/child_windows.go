package cli

import (
	"os/exec"
	"syscall"
)

// CheckLine refuses a command line whose failure could go unseen.
func CheckLine(line string, _ bool) error { return checkForCmd(line) }

// start has no signals to pass on: the console sends Ctrl-C to every process on it.
func (c Child) start() (signal func(syscall.Signal), wait func() error, _ error) {
	in, err := newFeed(c.Input, c.MayIgnoreInput)
	if err != nil {
		return nil, nil, err
	}
	program := exec.Command("cmd.exe")
	program.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + c.Line + `"`} // it has its own rules for quotes
	program.Stdin = in.stdin
	ended := c.attach(program)
	if err := program.Start(); err != nil {
		in.close()
		return nil, nil, err
	}
	return nil, func() error {
		defer in.close()
		if err := ended(); err != nil {
			return err
		}
		return in.check()
	}, nil
}
