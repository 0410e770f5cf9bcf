package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/lister/redact"
	"github.com/s3scan/s3scan/pipeline"
)

// A console keeps results, messages and the progress line from running into each other on a
// terminal. Its methods are safe for concurrent use.
type console struct {
	stdout, stderr io.Writer
	quiet          bool
	exact          bool         // results must not be tamed, even on a terminal
	wrapAt         int          // the width that messages are wrapped to, or zero
	log            *slog.Logger // for the library's records
	json           *slog.Logger // under --log-format json, takes every message
	doubts         []string     // the warnings about the question that came before its scan

	mu      sync.Mutex
	yielded bool // another program has the terminal
	showing bool // the progress line is on the screen
	midLine bool // the last result did not end its line, so the progress line would overwrite it
	warned  map[string]bool
}

func newConsole(cmd *cobra.Command) *console {
	quiet, json := cli.Given(cmd.Flags(), "quiet"), cli.LogsJSON(cmd)
	c := &console{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), quiet: quiet, warned: map[string]bool{}}
	level := logLevel(cli.Given(cmd.Flags(), "verbose"), quiet, json)
	c.log = slog.New(lineHandler{con: c, level: level})
	if json {
		c.log = slog.New(slog.NewJSONHandler(redact.Writer(c.stderr), &slog.HandlerOptions{Level: level}))
		c.json = slog.New(slog.NewJSONHandler(redact.Writer(c.stderr), nil))
	}
	return c
}

// results returns standard output.
func (c *console) results() io.Writer {
	if cli.Width(c.stdout) == 0 {
		return c.stdout
	}
	return terminal{c}
}

type terminal struct{ *console }

// Write takes whole records. CSV is exact, so in it a key could otherwise steer the terminal.
func (t terminal) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clear()
	t.midLine = p[len(p)-1] != '\n'
	if t.exact {
		return t.stdout.Write(p)
	}
	if _, err := io.WriteString(t.stdout, cli.Tame(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *console) say(message string) {
	if c.json != nil {
		c.json.Info(strings.TrimPrefix(message, "scan: "))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clear()
	cli.Say(c.stderr, "%s", cli.Wrap("", message, c.wrapAt))
}

// tell is say for what --quiet leaves out.
func (c *console) tell(format string, args ...any) {
	if !c.quiet {
		c.say(fmt.Sprintf(format, args...))
	}
}

// warn gives each warning once, however often it is passed.
func (c *console) warn(warnings ...string) {
	for _, w := range warnings {
		c.mu.Lock()
		told := c.quiet || c.warned[w]
		c.warned[w] = true
		c.mu.Unlock()
		switch {
		case told:
		case c.json != nil:
			c.json.Warn(w)
		default:
			c.say("scan: warning: " + w)
		}
	}
}

// draws reports whether there is a place for the progress line.
func (c *console) draws() bool {
	return !c.quiet && cli.Width(c.stderr) > 0 && os.Getenv("TERM") != "dumb"
}

// progress shows line in place of the last one. An empty line takes it away.
func (c *console) progress(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line == "" || c.midLine || c.yielded || c.json != nil {
		c.clear()
		return
	}
	// The cursor goes back to the margin, so whatever is printed next, by anyone, starts there.
	_, _ = io.WriteString(c.stderr, "\r"+line+"\x1b[K\r")
	c.showing = true
}

// yield keeps the progress line away until resume is called.
func (c *console) yield() (resume func()) {
	set := func(yielded bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.yielded = yielded
		c.clear()
	}
	set(true)
	return func() { set(false) }
}

func (c *console) clear() {
	if c.showing {
		_, _ = io.WriteString(c.stderr, "\r\x1b[K")
		c.showing = false
	}
}

// note says what is worth knowing about a question that is sound.
func (c *console) note(notes ...string) {
	for _, n := range notes {
		c.tell("scan: note: %s", n)
	}
}

// doubt gives warnings that count for --strict, before the scan is made.
func (c *console) doubt(warnings ...string) {
	c.warn(warnings...)
	c.doubts = append(c.doubts, warnings...)
}

// refuse fails a strict scan that has warnings before it starts.
func (c *console) refuse(scan pipeline.Reporter, strict bool) error {
	if doubts := slices.Concat(scan.Report().Warnings, c.doubts); strict && len(doubts) > 0 {
		return &pipeline.StrictError{Warnings: doubts}
	}
	return nil
}
