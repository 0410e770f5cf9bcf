//go:build servers && unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/servers"
)

// checkout returns a scratch folder with the project's code, and a way to run a script in it that
// has scan, the peers and the demo's buckets.
func checkout(t *testing.T) (dir string, run func(script string) (string, error)) {
	dir = t.TempDir()
	for _, name := range []string{"go.mod", "go.sum", "bench", "cmd", "fakes3", "lister", "match", "pipeline", "prune"} {
		target, err := filepath.Abs(filepath.Join("..", name))
		if err != nil || os.Symlink(target, filepath.Join(dir, name)) != nil {
			t.Fatal(name, err)
		}
	}
	path := filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")
	for _, peer := range []string{"s5cmd", "rclone"} {
		program, err := servers.Find(peer, peer)
		if err != nil {
			t.Fatal(err)
		}
		path += ":" + filepath.Dir(program)
	}
	server := fakes3.New(fakes3.Options{})
	server.AddDemo(time.Now())
	if err := server.Listen(""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	run = func(script string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(append(fakes3.Isolate(os.Environ()), fakes3.Env(server.URL(), "")...), "PATH="+path)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := run("go build -o bin/scan ./cmd/scan"); err != nil {
		t.Fatal(out, err)
	}
	return dir, run
}

func TestTheLoadLabPage(t *testing.T) {
	dir, run := checkout(t)
	page, err := os.ReadFile("../docs/load-lab.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		if strings.HasPrefix(string(block[1]), "# needs rclone") {
			continue // the tests of cmd/scan run it
		}
		if out, err := run(string(block[1])); err != nil || strings.Contains(strings.ToLower(out), "target") {
			t.Fatalf("%v in\n%s\n%s", err, block[1], out)
		}
	}
	var written document
	text, _ := os.ReadFile(filepath.Join(dir, "bin", "bench.json"))
	chart, _ := os.ReadFile(filepath.Join(dir, "bin", "bench.svg"))
	if err := json.Unmarshal(text, &written); err != nil || len(written.Rows) != 9 || dots(chart) != 9 {
		t.Errorf("%v, with\n%s\n%s", err, text, chart)
	}

	for command, want := range map[string]string{
		`s5cmd ls --show-fullpath "s3://bench/*" | sed 1d`: "wrong list: its 99 lines",
		`echo no >&2; exit 7`:                              "exit status 7 no",
		`sleep 60 & sleep 60`:                              "stopped at the -timeout",
	} {
		if out, err := run("go run ./bench -scan bin/scan -keys 100 -runs 1 -timeout 3s -client 'bad=" + command + "'"); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: %v, with\n%s", command, err, out)
		}
	}
}
