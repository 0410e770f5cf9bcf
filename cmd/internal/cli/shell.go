package cli

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A shell runs a command line so that it fails if any part of it does. The zero shell is none at all.
type shell struct {
	prefix   []string
	pipefail bool
}

func findShell(sh, bash string) shell {
	for _, prefix := range [][]string{{sh}, {bash, "--posix"}} { // only then does bash's -e hold within $(...)
		s := shell{append(prefix, "-e", "-o", "pipefail", "-c"), true}
		if words := s.words(":"); exec.Command(words[0], words[1:]...).Run() == nil {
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

func (s shell) check(line string) error {
	switch {
	case s.prefix == nil && regexp.MustCompile("[|&;<>()$`\\\\\"'*?[]|(^|\\s)[#~]|^\\s*(\\w+=|!)|\n").MatchString(strings.TrimSpace(line)):
		return Usagef("--exec has shell syntax, and there is no shell here: give a program and plain words, such as './load --table t'")
	case !s.pipefail && hasPipe(line):
		return Usagef("--exec has a pipe, and /bin/sh here would not tell if its first part failed: install bash, or go through a file, as in './unpack > rows; ./load < rows'")
	case regexp.MustCompile(`(^|[^&<>|])&($|[^&>])`).MatchString(syntaxOf(line)) && !regexp.MustCompile(`\bwait\s+"?\$`).MatchString(line):
		return Usagef("--exec has a single &, and the shell would not tell if that part failed: for loads side by side, write 'xargs -P 4 -n 100 ./load'")
	case hidesAnd(syntaxOf(line)):
		return Usagef("--exec has more after 'a && b', and the shell would go on if a failed: write 'a; b', since any failure ends the line, or 'a && b || exit'")
	case regexp.MustCompile(`[<>]\(`).MatchString(syntaxOf(line)):
		return Usagef("--exec has <(...) or >(...), and the shell would not tell if that part failed: use a pipe or a file, as in './unpack | ./load'")
	case hidesSubstitution(line):
		return Usagef(`--exec has $(...) or backquotes within a command, and the shell would not tell if that part failed: assign it first, as in 'day=$(date +%%F); ./load "$day"'`)
	}
	return nil
}

// hidesSubstitution reports whether a command's output is used other than in a lone assignment, which has its status.
func hidesSubstitution(line string) bool {
	substitutes := regexp.MustCompile("\\$\\(|`").MatchString
	inert := regexp.MustCompile(`(?s)\\.|<<-?\s*['"\\].*|'[^']*'|"(\\.|[^"\\])*"|\$\(\([^$]*?(\$\w[^$]*?)*\)\)|(^|\s)#[^\n]*`)
	line = inert.ReplaceAllStringFunc(line, func(part string) string {
		if part[0] != '"' {
			return " "
		} else if part = regexp.MustCompile(`(?s)\\.|\$\(\(`).ReplaceAllString(part, ""); !substitutes(part) {
			return " "
		}
		return part
	})
	assignment := regexp.MustCompile(`(^|[;\n&|({]|\b(?:then|do|else|if)\s)\s*\w+="?\$\([^()` + "`" + `]*\)"?[ \t]*($|[;\n&|)])`)
	for assignment.MatchString(line) {
		line = assignment.ReplaceAllString(line, "$1 : $2")
	}
	return substitutes(line)
}

// hidesAnd reports whether a list with && that is no condition, and has no ||, comes before another command.
func hidesAnd(syntax string) bool {
	syntax = regexp.MustCompile(`(&&|\|)\s+`).ReplaceAllString(syntax, "$1")
	syntax = regexp.MustCompile(`([\s;)}]|\bfi\b)*$`).ReplaceAllString(syntax, "")
	condition := regexp.MustCompile(`^\s*((do|then|else|[{(])\s*)*(if|elif|while|until|test|\[\[?)\s`)
	lists := strings.FieldsFunc(syntax, func(r rune) bool { return r == ';' || r == '\n' })
	return slices.ContainsFunc(lists[:max(len(lists)-1, 0)], func(list string) bool {
		return strings.Contains(list, "&&") && !strings.Contains(list, "||") && !condition.MatchString(list)
	})
}

// hasPipe errs towards true.
func hasPipe(line string) bool {
	inert := regexp.MustCompile(`(?s)\\.|'[^']*'|"(\\.|[^"\\])*"|\|\|`)
	return strings.Contains(inert.ReplaceAllStringFunc(line, func(part string) string {
		if part[0] == '"' && (strings.Contains(part, "$(") || strings.Contains(part, "`")) {
			return part
		}
		return ""
	}), "|")
}

// checkForCmd refuses what cmd.exe would run with the status of only one part.
func checkForCmd(line string) error {
	inert := regexp.MustCompile(`\^.|"[^"]*"|&&|\|\||[<>]&`)
	if strings.ContainsAny(inert.ReplaceAllString(strings.TrimSpace(line), ""), "|&\n") {
		return Usagef("--exec has a | or a single &, or several lines, and cmd.exe would not tell if the first part failed: join the parts with &&, as in \"unpack > rows && load < rows\"")
	}
	return nil
}

// syntaxOf takes from a line what is quoted, a comment, arithmetic or the text of a here-document.
func syntaxOf(line string) string {
	return regexp.MustCompile(`(?s)\\.|'[^']*'|"(\\.|[^"\\])*"|\$\(\(.*?\)\)|(^|\s)#[^\n]*|<<[^<].*`).ReplaceAllString(line, " ")
}
