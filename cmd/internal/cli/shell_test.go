package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/s3scan/s3scan/pipeline"
)

func TestLinesWhoseFailureCouldGoUnseenAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		check         func(string) error
		runs, refused []string
	}{
		"no shell": {
			shell{}.check,
			[]string{"./load", "/bin/load --table=t a#b\n", "xargs -I {} ./load {}"},
			[]string{"echo a; ./load", "a | b", "a && b", "a > f", "a $1", "a 'b c'", `a "b"`, `a\ b`, "a *.csv", "A=1 a", "a\nb", "~/a", "a # b", "a `b`"},
		},
		"no pipefail": {
			shell{prefix: []string{"sh"}}.check,
			[]string{"a; b", "a || b", "a -d '|'", `a -d "|"`, `a \|`},
			[]string{"a | b", "a|b", "a || b | c", `a "$(b | c)"`, `a "'" | b "'"`, `a \' | b \'`},
		},
		"any shell": {
			shell{prefix: []string{"sh"}, pipefail: true}.check,
			[]string{
				"a & b; wait $!", "a && b", "a; b && c;\n", "a &&\n b", "a && b || exit; c", "a 2>&1 >&2", "a '&' \"x&y\" \\&", "if a && b; then c && d; fi", "a # b & c",
				`while read u; do [ -z "$u" ] && continue; a; done`, "echo $((1 & 2))", "psql <<E\nselect 1 & 2\nE",
				`d=$(date +%F); a "$d"`, `x="$(a | b)"; y=$(psql -c "select count(*)"); c`, "a '$(b) <(c)' \"\\$(d) >(e)\"", `a "$(($n + 1))" $(($n * 2))`,
				"while read u; do x=$(a $u); b $x; done", "psql <<'E'\nselect '$(' || `a`\nE",
			},
			[]string{
				"a &", "a & wait", "(a) & b", "a && b; c", "a && b\nc", "while read u; do a && b; done",
				"tee >(a) >/dev/null", "while read f; do :; done < <(a)", `echo "loaded $(a)"`, "for f in $(a); do b $f; done", "export X=$(a)",
				"X=$(a) b", "x=$(a)$(b)", "x=$(a $(b))", "a `b`", `a "'$(b)'"`, "a $((1 + $(b)))", "psql <<E\n$(a)\nE",
			},
		},
		"cmd.exe": {
			checkForCmd,
			[]string{"a && b", "a || b", "a 2>&1", `a "b|c&d"`, "a ^& b"},
			[]string{"a | b", "a & b", "a && b & c", "a 2>&1 | b", "a\nb"},
		},
	} {
		for _, line := range c.runs {
			if err := c.check(line); err != nil {
				t.Errorf("%s: %q: %v", name, line, err)
			}
		}
		for _, line := range c.refused {
			if err := c.check(line); !errors.Is(err, pipeline.ErrInvalid) {
				t.Errorf("%s: %q: got %v", name, line, err)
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
