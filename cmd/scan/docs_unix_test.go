//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

var shellBlock = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell)\\r?\\n(.*?)^ *```")

// strictly ends a block at its first failure, in a pipe too. A pipe that head closes is none.
const strictly = `set -uo pipefail; trap 's=$?; [ $s = 141 ] || exit $s' ERR` + "\n"

func TestSweepShellInTheDocs(t *testing.T) {
	t.Parallel()
	runDocs(t, "", "")
}

// runDocs runs each page's shell blocks in order, in one scratch folder, against the demo buckets.
// A block that starts with "# needs ..." is left out, unless need is what it needs: then dir is
// added to PATH, and only the pages with such a block are run.
func runDocs(t *testing.T, need, dir string) {
	ran := 0
	for path, text := range pages(t) {
		var blocks []string
		wanted := need == ""
		for _, m := range shellBlock.FindAllStringSubmatch(text, -1) {
			first, _, _ := strings.Cut(m[1], "\n")
			needs, special := strings.CutPrefix(strings.TrimSpace(first), "# needs ")
			if met := special && strings.EqualFold(needs, need); met || !special {
				blocks, wanted = append(blocks, m[1]), wanted || met
			}
		}
		if !wanted || len(blocks) == 0 {
			continue
		}
		ran++
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			server, home := listen(t, fakes3.Options{}), t.TempDir()
			defer server.Close()
			server.AddDemo(time.Now())
			env := environment(server, home)
			if dir != "" {
				env = append(env, "PATH="+os.Getenv("PATH")+":"+dir)
			}
			for _, block := range blocks {
				if out, err := runBlock(t, block, home, env); err != nil {
					t.Errorf("%v in\n%s\nThe output ends:\n%s", err, block, out[max(0, len(out)-1500):])
				} else if need != "" {
					t.Logf("%s", out[max(0, len(out)-1500):])
				}
			}
		})
	}
	if ran == 0 {
		t.Error("no block was run")
	}
}

func runBlock(t *testing.T, block, dir string, env []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	// A file, since a pipe would be held open by whatever the block leaves in the background.
	out, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd := exec.CommandContext(ctx, "bash", "-c", strictly+block+"\ntrue")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the block's own group, which is usually empty
	text, _ := os.ReadFile(out.Name())
	return text, err
}

func TestABadBlockFails(t *testing.T) {
	for block, fails := range map[string]bool{"false | cat\ntrue": true, "no-such-program\ntrue": true, "yes | head -1": false} {
		if _, err := runBlock(t, block, t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}); (err != nil) != fails {
			t.Errorf("%q: %v", block, err)
		}
	}
}
