package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
)

func TestLinesWhoseFailureCouldGoUnseenAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		check func(string) error
		lines map[error][]string
	}{
		"no shell": {shell{}.check, map[error][]string{
			nil: {"./load", "/bin/load --table=t a#b\n", "xargs -I {} ./load {}"},
			errNoShell: {
				"echo a; ./load", "a | b", "a && b", "a > f", "a $1", "a 'b c'", `a "b"`, `a\ b`, "a *.csv", "A=1 a", "a\nb", "~/a", "a # b", "a `b`",
				"! a", "a &", "a;", "a 'b", "# a",
			},
			errPlaceholder: {"./load {}"},
		}},
		"no pipefail": {shell{prefix: []string{"sh"}}.check, map[error][]string{
			nil:            {"a; b", "a || b", "a -d '|'", `a -d "|"`, `a \|`, "case $a in b|c) d;; esac", "a >| f", "a # b | c", "a <<E\nb | c\nE", `x="$(a '|')"`},
			errPipe:        {"a | b", "a|b", "a || b | c", `a "$(b | c)"`, `a "'" | b "'"`, `a \' | b \'`, "a |& b"},
			errBothStreams: {"a &> log", "a &>> log"},
		}},
		"bash": {shell{prefix: []string{"sh"}, pipefail: true, bash: true}.check, map[error][]string{
			nil: {
				"a & b; wait $!", "a && b", "a; b && c;\n", "a &&\n b", "a && b || exit; c", "a 2>&1 >&2", "a '&' \"x&y\" \\&", "if a && b; then c && d; fi", "a # b & c",
				`while read u; do [ -z "$u" ] && continue; a; done`, "echo $((1 & 2))", "psql <<E\nselect 1 & 2\nE",
				`d=$(date +%F); a "$d"`, `x="$(a | b)"; y=$(psql -c "select count(*)"); c`, "a '$(b) <(c)' \"\\$(d) >(e)\"", `a "$(($n + 1))" $(($n * 2))`,
				"while read u; do x=$(a $u); b $x; done", "psql <<'E'\nselect '$(' || `a`\nE",
				`a & p=$!; b & q=$!; wait "$p" || exit; wait ${q}`, "(a && b); c", "a | { b && c; }; d", "f() { a && b; }; f; c", "f() { f; }; f || exit", "x=`a`", "x=$(a) 2>&1",
				`x=$(a "$b" ')' | (c)); d`, "x=pre$(a)", `a $'\'&'`, `a "b {} c" '{}'`, "a &> log", "[[ a && b ]] && test c && d; e", "! a || exit; b", "a; ! b",
				"for f in *; do a || exit; done && b", "{ x=1; a; } || exit", "set -eu +x -o pipefail -- +e", "case $a in b) c && d;; e) f;; esac", "time a", "> f",
				"trap 'rm -f t' EXIT; a", "f() { f; }; trap f exit INT; a", "trap 'exit 1' INT TERM; a", "shopt -s -o pipefail",
				`while IFS= read -r u || [ -n "$u" ]; do a "$u" || echo "$u" >> "$SCAN_RETRY_FILE"; done`,
			},
			errBackground: {
				"a &", "a & wait", "(a) & b", "a & b & wait $!", "a & echo 'wait $!'", "a & p=$!; b & wait $p $!", "a & p=$!; b & p=$!; wait $p", "a & (wait $!)",
				"a & wait $! | b", "a & b || wait $!", "for f in *; do a & done; wait $!", "a <<E &\nb\nE", "a <<E\nb\nE\nc &", "x=$(a &)",
			},
			errAnd: {
				"a && b; c", "a && b\nc", "while read u; do a && b; done", "{ a && b; }; c", "a || b && c; d", "test a && b && c; d", "if a; then b && c; fi; d",
				"x=$(a && b; c)", "a <<E\nb\nE\nc && d; e", "case $a in b) c && d;& e) f;; esac", "f() { a && b; c; }", "a & wait $! && b; c",
			},
			errNot: {"! a; b", "for f in *; do ! a; done"},
			errTested: {
				"(a; b) && c", "{ a; b; } || exit", "if a; b; then c; fi", "while read u; do a; done && b", "f() { a; b; }; f || exit", "! { a; b; }",
				"g() { f && c; }; f() { a; b; }; g", "x=$(a; b) || exit", "a | { b; c; } && d",
			},
			errUnset:   {"set +e; a; b", "set +xe", "set +o pipefail; a | b", "set -u +o errexit", "builtin set +e", "shopt -uo errexit", "shopt -u -o pipefail"},
			errTrap:    {`trap "rm t; exit 0" EXIT; a`, "f() { g; }; g() { b; exit $?; }; trap f EXIT; a", `trap "echo no; exit" ERR INT; a`, "trap -- 'exit 0' 0; a"},
			errProcess: {"tee >(a) >/dev/null", "while read f; do :; done < <(a)", "coproc a"},
			errSubstitution: {
				`echo "loaded $(a)"`, "for f in $(a); do b $f; done", "export X=$(a)", "X=$(a) b", "x=$(a)$(b)", "x=$(a $(b))", "a `b`", `a "'$(b)'"`, "a $((1 + $(b)))",
				"psql <<E\n$(a)\nE", "x=$(a) y=$(b)", "x=1 > $(a)", "a ${x:-$(b)}", "a ${x:$(b)}", "a ${x:1:$(b)}", "a ${x/b/$(c)}", "a ${x[$(b)]}", `a "${x:-'$(b)'}"`,
				"case $(a) in b) c;; esac", "[[ $(a) ]]", "a <<< $(b)", "a <<'E'\nb\nE\nc $(d)", "for ((i = $(a); ; )); do b; done",
			},
			errPlaceholder: {"a {}", "a {}; b", "find . | a {}"},
		}},
		"NULs": {shell{prefix: []string{"sh"}, pipefail: true, bash: true, nul: true}.check, map[error][]string{
			nil:     {"while read -rd '' f; do a; done", "while read -d'' f; do a; done", "xargs -0 a | while read f; do b; done", "xargs -0 a >t; while read f; do b; done <t"},
			errNULs: {"while read f; do a; done", "b; while IFS= read -r f; do a; done >log"},
		}},
		"cmd.exe": {checkForCmd, map[error][]string{
			nil:            {"a && b", "a || b", "a 2>&1", `a "b|c&d"`, "a ^& b"},
			errCmdParts:    {"a | b", "a & b", "a && b & c", "a 2>&1 | b", "a\nb"},
			errPlaceholder: {"a {}"},
		}},
	} {
		for want, lines := range c.lines {
			for _, line := range lines {
				if err := c.check(line); !errors.Is(err, want) || want != nil && !errors.Is(err, pipeline.ErrInvalid) {
					t.Errorf("%s: %q: got %v, want %v", name, line, err, want)
				}
			}
		}
	}
}

func TestABrokenLineIsRefusedAndNotShown(t *testing.T) {
	for line, where := range map[string]string{"a 'hush": "column 3 of line 1", "a\nb <<hush": "column 3 of line 2", "a ${(hush)b}": "column 3 of line 1"} {
		err := shell{prefix: []string{"sh"}}.check(line)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), where) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

// randomLine has A for each command. None of its forms handles a failure.
func randomLine(rng *rand.Rand, depth int) string {
	forms := []string{
		"A", "@; @", "@ && @", "@ | @", "{ @ || exit; }", "{ @; }", "( @ )", "x=$( @ )", ": $( @ )", "for i in 1 2; do @; done", "if :; then @; fi",
		"case a in a) @;; esac", "{ @ & wait $!; }", "{ @ & p=$!; @; wait $p; }", "{ @ & @; wait; }", "{ fN() { @; }; fN; }", "[ a ] && @",
	}
	if depth == 0 {
		return "A"
	}
	parts := strings.Split(strings.ReplaceAll(forms[rng.IntN(len(forms))], "N", fmt.Sprint(depth)), "@")
	line := parts[0]
	for _, part := range parts[1:] {
		line += randomLine(rng, rng.IntN(depth)) + part
	}
	return line
}

func TestTheShellTellsOfEveryFailureInALineThatPasses(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	rng := rand.New(rand.NewPCG(1, 0))
	for _, s := range []shell{findShell("/bin/sh", "bash"), {prefix: []string{"/bin/sh", "-e", "-c"}}} {
		for ran := 0; ran < 100; {
			parts := strings.Split(randomLine(rng, 5)+[]string{"", "; A", " && A"}[rng.IntN(3)], "A")
			i := 1 + rng.IntN(len(parts)-1)
			line := strings.Join(parts[:i], "true") + "ls /no-such-file" + strings.Join(parts[i:], "true")
			if s.check(line) != nil {
				continue
			}
			ran++
			words := s.words(line)
			if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err == nil {
				t.Errorf("%q succeeded: %s", words, out)
			}
		}
	}
}

func TestFindShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	old := filepath.Join(t.TempDir(), "sh")
	if err := os.WriteFile(old, []byte("#!/bin/sh\ntest \"$2\" != -o && exec /bin/sh \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ sh, bash, want, fails string }{
		{"bash", "./absent", "bash", "false | true"},
		{old, "bash", "bash", "false | true; true"},
		{old, "./absent", old, "false; true"},
		{"./absent", "bash", "bash", "false | true"},
		{"./absent", "./absent", "false", "false now"},
	} {
		words := findShell(c.sh, c.bash).words(c.fails)
		if err := exec.Command(words[0], words[1:]...).Run(); words[0] != c.want || !errors.As(err, new(*exec.ExitError)) {
			t.Errorf("%v: ran %q: %v", c, words, err)
		}
	}
}
