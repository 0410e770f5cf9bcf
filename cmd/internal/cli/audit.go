package cli

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	errPipe         = Usagef("--exec has a pipe, and /bin/sh here would not tell if its first part failed: install bash, or go through a file, as in './unpack > rows; ./load < rows'")
	errBackground   = Usagef("--exec has a single &, and the shell would not tell if that part failed: for loads side by side, write 'xargs -P 4 -n 100 ./load', or 'cat >list; a <list & b <list; wait $!'")
	errBothStreams  = Usagef("--exec has &>, which /bin/sh here may take for a single &: write './load > log 2>&1'")
	errAnd          = Usagef("--exec has more after 'a && b', and the shell would go on if a failed: write 'a; b', since any failure ends the line, or 'a && b || exit'")
	errNot          = Usagef("--exec has more after '! a', and the shell would go on whatever a did: write '! a || exit'")
	errTested       = Usagef("--exec has several commands or a loop before && or ||, or as a condition, where the shell would go on if one failed: end each with '|| exit'")
	errUnset        = Usagef("--exec turns off -e or pipefail, and the shell would not tell if a part failed: add '|| true' to the part that may")
	errTrap         = Usagef("--exec has a trap that can exit, which may hide a failure: leave out the exit, as in \"trap 'rm -f rows' EXIT\", which keeps the status")
	errNULs         = Usagef("under -0 the list has no lines, so 'while read' would load nothing: write 'xargs -0 -n 1 ./load', or leave out -0")
	errProcess      = Usagef("--exec has <(...), >(...) or coproc, and the shell would not tell if that part failed: use a pipe or a file, as in './unpack | ./load'")
	errSubstitution = Usagef(`--exec has $(...) or backquotes within a command, and the shell would not tell if that part failed: assign it first, as in 'day=$(date +%%F); ./load "$day"'`)
)

// A place says what becomes of the failure of a statement that stands there.
type place struct {
	fatal bool // -e holds, which it does nowhere within a condition
	last  bool // its status is that of the line, or is tested
}

// condition is the place before && or ||, and after !, if or while. A failure there is the author's to handle.
var condition = place{last: true}

// inner returns the place of what a subshell or a function ends with, whose status -e then looks at.
func (p place) inner() place { return place{fatal: p.fatal, last: p.fatal || p.last} }

// early returns the place of what more may follow.
func (p place) early() place { return place{fatal: p.fatal} }

// An audit follows the status of each command of a line. It does not look into scripts, eval or sh -c.
type audit struct {
	functions map[string][]*syntax.Stmt
	called    map[call]bool
}

type call struct {
	function string
	at       place
}

func (s shell) audit(file *syntax.File) error {
	a := audit{map[string][]*syntax.Stmt{}, map[call]bool{}}
	for node := range syntax.Preorder(file) {
		if err := s.refuse(node); err != nil {
			return err
		}
		if f, ok := node.(*syntax.FuncDecl); ok && f.Name != nil {
			a.functions[f.Name.Value] = append(a.functions[f.Name.Value], f.Body)
		}
	}
	for node := range syntax.Preorder(file) {
		if c, ok := node.(*syntax.CallExpr); ok && a.trapsExit(c) {
			return errTrap
		}
	}
	if s.nul && slices.ContainsFunc(file.Stmts, readsLines) {
		return errNULs
	}
	return a.list(file.Stmts, place{fatal: true, last: true})
}

// trapsExit reports whether a command sets a trap for the end or a failure, whose action has an exit of its own.
func (a audit) trapsExit(c *syntax.CallExpr) bool {
	words := literals(c)
	if len(words) < 3 || words[0] != "trap" || !slices.ContainsFunc(words[2:], func(w string) bool { return w == "0" || strings.EqualFold(w, "EXIT") || strings.EqualFold(w, "ERR") }) {
		return false
	}
	seen := map[string]bool{}
	var exits func(syntax.Node) bool
	exits = func(n syntax.Node) bool {
		var text strings.Builder
		_ = syntax.NewPrinter().Print(&text, n) // a builder does not fail
		return slices.ContainsFunc(strings.FieldsFunc(text.String(), func(r rune) bool { return strings.ContainsRune(" \t\n;&|(){}'\"", r) }), func(word string) bool {
			fresh := !seen[word]
			seen[word] = true
			return word == "exit" || fresh && slices.ContainsFunc(a.functions[word], func(body *syntax.Stmt) bool { return exits(body) })
		})
	}
	return slices.ContainsFunc(c.Args[1:len(c.Args)-1], func(w *syntax.Word) bool { return w.Lit() != "exit" && exits(w) })
}

// readsLines reports whether a statement is a loop over the lines of its standard input.
func readsLines(s *syntax.Stmt) bool {
	loop, ok := s.Cmd.(*syntax.WhileClause)
	if !ok || len(loop.Cond) == 0 || slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrIn }) {
		return false
	}
	c, ok := loop.Cond[0].Cmd.(*syntax.CallExpr)
	return ok && len(c.Args) > 0 && c.Args[0].Lit() == "read" && !slices.ContainsFunc(c.Args, func(w *syntax.Word) bool {
		flag, ok := w.Parts[0].(*syntax.Lit)
		return ok && strings.HasPrefix(flag.Value, "-") && strings.Contains(flag.Value, "d")
	})
}

// refuse fails for what hides a failure wherever it stands.
func (s shell) refuse(node syntax.Node) error {
	switch n := node.(type) {
	case *syntax.ProcSubst, *syntax.CoprocClause:
		return errProcess
	case *syntax.BinaryCmd:
		if isPipe(n) && !s.pipefail {
			return errPipe
		}
	case *syntax.Redirect:
		if (n.Op == syntax.RdrAll || n.Op == syntax.AppAll) && !s.bash {
			return errBothStreams
		}
	case *syntax.ParamExp:
		if n.Exp != nil && n.Exp.Word != nil && slices.ContainsFunc(n.Exp.Word.Parts, quotesSubstitution) {
			return errSubstitution
		}
	case *syntax.CallExpr:
		if words := literals(n); hasPlaceholder(words) {
			return errPlaceholder
		} else if unsets(words) {
			return errUnset
		}
	}
	return nil
}

func (a audit) list(stmts []*syntax.Stmt, p place) error {
	for i, s := range stmts {
		at := p
		switch rest := stmts[i+1:]; {
		case s.Background && !awaits(rest):
			return errBackground
		case s.Background:
			at.last = true
		case len(rest) > 0:
			at = p.early()
		}
		if err := a.statement(s, at); err != nil {
			return err
		}
	}
	return nil
}

func (a audit) statement(s *syntax.Stmt, p place) error {
	if s.Negated && !p.last {
		return errNot
	} else if s.Negated {
		p = condition
	}
	found := substitutions(s)
	if c, ok := s.Cmd.(*syntax.CallExpr); ok && len(c.Args) == 0 && len(s.Redirs)+len(found) == 0 {
		return nil // a plain assignment
	} else if ok && len(c.Args) == 0 && len(found) == 1 && len(substitutions(c)) == 1 {
		return a.list(found[0].Stmts, p.inner()) // a lone assignment has its status
	} else if len(found) > 0 {
		return errSubstitution
	}

	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		switch {
		case isPipe(c):
			return cmp.Or(a.statement(c.X, p.inner()), a.statement(c.Y, p.inner()))
		case c.Op == syntax.AndStmt && !p.last && !isTest(c.X):
			return errAnd
		}
		return cmp.Or(a.statement(c.X, condition), a.statement(c.Y, p))
	case *syntax.Block:
		return a.list(c.Stmts, p)
	case *syntax.Subshell:
		return a.list(c.Stmts, p.inner())
	case *syntax.IfClause:
		var err error
		for ; c != nil; c = c.Else {
			err = cmp.Or(err, a.list(c.Cond, condition), a.list(c.Then, p))
		}
		return err
	case *syntax.CaseClause:
		var err error
		for _, item := range c.Items {
			err = cmp.Or(err, a.list(item.Stmts, place{fatal: p.fatal, last: p.last && item.Op == syntax.Break}))
		}
		return err
	case *syntax.WhileClause:
		return cmp.Or(a.list(c.Cond, condition), a.list(c.Do, p.early()))
	case *syntax.ForClause:
		return a.list(c.Do, p.early())
	case *syntax.FuncDecl:
		return a.statement(c.Body, place{fatal: true, last: true})
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return a.statement(c.Stmt, p)
		}
	}
	return a.simple(literals(s.Cmd), p)
}

// simple audits a command that holds no other, unless it calls a function of the line.
func (a audit) simple(words []string, p place) (err error) {
	name := cmp.Or(words[:min(len(words), 1)]...)
	if !p.fatal && !p.last && !slices.Contains([]string{":", "true", "exit", "return", "break", "continue"}, name) {
		return errTested
	}
	if c := (call{name, p.inner()}); !a.called[c] {
		a.called[c] = true
		for _, body := range a.functions[name] {
			err = cmp.Or(err, a.statement(body, c.at))
		}
	}
	return err
}

// substitutions returns those of a node itself, and not of the statements within it.
func substitutions(node syntax.Node) (found []*syntax.CmdSubst) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if s, ok := n.(*syntax.CmdSubst); ok {
			found = append(found, s)
		}
		_, isStatement := n.(*syntax.Stmt)
		return n == node || !isStatement
	})
	return found
}

// quotesSubstitution finds the one in "${a:-'$(b)'}", which the parser takes for text and the shell runs.
func quotesSubstitution(part syntax.WordPart) bool {
	quoted, ok := part.(*syntax.SglQuoted)
	return ok && (strings.Contains(quoted.Value, "$(") || strings.Contains(quoted.Value, "`"))
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// isTest reports whether a statement only asks, so that its status is an answer and no failure.
func isTest(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return isTest(c.X) && isTest(c.Y)
	}
	words := literals(s.Cmd)
	return len(words) > 0 && (words[0] == "test" || words[0] == "[")
}

// unsets reports whether a command is set +e, set +o errexit or set +o pipefail, or the same by shopt.
func unsets(words []string) bool {
	if len(words) > 0 && (words[0] == "builtin" || words[0] == "command") {
		return unsets(words[1:])
	} else if len(words) > 0 && words[0] == "shopt" {
		return (slices.Contains(words, "errexit") || slices.Contains(words, "pipefail")) &&
			slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "-") && strings.Contains(w, "u") })
	}
	for i := 1; i < len(words) && words[0] == "set" && words[i] != "--"; i++ {
		named := words[i] == "errexit" || words[i] == "pipefail"
		if named && strings.HasPrefix(words[i-1], "+") || strings.HasPrefix(words[i], "+") && strings.Contains(words[i], "e") {
			return true
		}
	}
	return false
}

// awaits reports whether the statements after an & take that part's status: by wait $!, or by p=$! and wait $p.
func awaits(rest []*syntax.Stmt) bool {
	holder := "!"
	for _, s := range rest {
		first := s
		for c, ok := first.Cmd.(*syntax.BinaryCmd); ok && !isPipe(c); c, ok = first.Cmd.(*syntax.BinaryCmd) {
			first = c.X
		}
		switch c, _ := first.Cmd.(*syntax.CallExpr); {
		case c == nil || s.Background:
		case len(c.Args) == 2 && c.Args[0].Lit() == "wait" && parameter(c.Args[1]) == holder:
			return true
		case holder == "!" && len(c.Args) == 0 && parameter(c.Assigns[0].Value) == holder:
			holder = c.Assigns[0].Name.Value
			continue
		}
		for node := range syntax.Preorder(s) {
			inner, _ := node.(*syntax.Stmt)
			assign, _ := node.(*syntax.Assign)
			if inner != nil && inner.Background && holder == "!" || assign != nil && assign.Name != nil && assign.Name.Value == holder {
				return false // it now names another
			}
		}
	}
	return false
}

// parameter returns the name in a word that is $name, quoted or not, or else "".
func parameter(word *syntax.Word) string {
	if word == nil || len(word.Parts) != 1 {
		return ""
	}
	switch part := word.Parts[0].(type) {
	case *syntax.DblQuoted:
		return parameter(&syntax.Word{Parts: part.Parts})
	case *syntax.ParamExp:
		return part.Param.Value
	}
	return ""
}
