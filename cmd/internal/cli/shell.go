package cli

import (
	"bytes"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	errNoShell     = Usagef("--exec has shell syntax, and there is no shell here: give a program and plain words, such as './load --table t'")
	errCmdParts    = Usagef("--exec has a | or a single &, or several lines, and cmd.exe would not tell if the first part failed: join the parts with &&, as in \"unpack > rows && load < rows\"")
	errPlaceholder = Usagef("--exec gives the list on standard input, and does not fill in {}: for a run per object, write -0 --exec 'xargs -0 -n 1 ./load'; for the two characters, quote them")
)

// A shell runs a command line so that it fails if any part of it does. The zero shell is none at all.
type shell struct {
	prefix         []string
	pipefail, bash bool
	nul            bool // the records of its input end in NUL
}

func findShell(sh, bash string) shell {
	for _, prefix := range [][]string{{sh}, {bash, "--posix"}} { // only then does bash's -e hold within $(...)
		s := shell{prefix: append(prefix, "-e", "-o", "pipefail", "-c"), pipefail: true}
		words := s.words("echo $BASH_VERSION")
		if version, err := exec.Command(words[0], words[1:]...).Output(); err == nil {
			s.bash = len(bytes.TrimSpace(version)) > 0
			return s
		}
	}
	if _, err := exec.LookPath(sh); err == nil {
		return shell{prefix: []string{sh, "-e", "-c"}}
	}
	return shell{}
}

// words returns the program and the arguments that run a line.
func (s shell) words(line string) []string {
	if s.prefix == nil {
		return strings.Fields(line)
	}
	return append(slices.Clone(s.prefix), line)
}

// check refuses a line of which a part could fail unseen.
func (s shell) check(line string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	switch {
	case s.prefix == nil && (err != nil || !isPlain(file, strings.Fields(line))):
		return errNoShell
	case err != nil: // its text can quote the line, which may hold a password
		fault, _ := errors.AsType[syntax.ParseError](err)
		foreign, _ := errors.AsType[syntax.LangError](err)
		return Usagef("--exec is no whole shell line, from column %d of line %d: close each quote and bracket, or put it in a script, as in 'sh ./load'",
			max(fault.Pos.Col(), foreign.Pos.Col()), max(fault.Pos.Line(), foreign.Pos.Line()))
	}
	return s.audit(file)
}

// isPlain reports whether a shell would run just these words.
func isPlain(file *syntax.File, words []string) bool {
	return len(file.Stmts) == 1 && slices.Equal(literals(file.Stmts[0].Cmd), words) &&
		!slices.ContainsFunc(words, func(w string) bool { return w[0] == '~' || strings.ContainsAny(w, `\*?[`) })
}

// literals returns the words of a simple command, with "" for each that is quoted or expanded.
func literals(cmd syntax.Command) (words []string) {
	if call, ok := cmd.(*syntax.CallExpr); ok {
		for _, arg := range call.Args {
			words = append(words, arg.Lit())
		}
	}
	return words
}

// hasPlaceholder reports whether a command has the {} of find's -exec, and no program to fill it in.
// It could succeed with nothing loaded.
func hasPlaceholder(words []string) bool {
	return slices.Contains(words, "{}") && !slices.ContainsFunc(words, regexp.MustCompile(`\b(g?xargs|parallel|rush|find)\b`).MatchString)
}

// checkForCmd refuses what cmd.exe would run with the status of only one part.
func checkForCmd(line string) error {
	inert := regexp.MustCompile(`\^.|"[^"]*"|&&|\|\||[<>]&`)
	switch bare := inert.ReplaceAllString(strings.TrimSpace(line), "_"); {
	case strings.ContainsAny(bare, "|&\n"):
		return errCmdParts
	case hasPlaceholder(strings.Fields(line)):
		return errPlaceholder
	}
	return nil
}
