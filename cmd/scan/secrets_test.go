package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/fakes3"
)

// Each flag and each argument of each command is given each address that holds a secret.
func TestSweepNoInputShowsOrStoresItsSecret(t *testing.T) {
	const secret = "hush0hush"
	server := listen(t, fakes3.Options{})
	defer server.Close()
	server.Put("b", fakes3.Object{Key: "d/k"})
	for _, name := range os.Environ() {
		if name, _, _ = strings.Cut(name, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, setting := range environment(server, t.TempDir()) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	t.Chdir(t.TempDir())
	run := func(args ...string) {
		var said bytes.Buffer
		root := newRoot()
		root.SetArgs(args)
		root.SetIn(strings.NewReader(""))
		root.SetOut(&said)
		root.SetErr(&said)
		cli.Run(root, grace)
		_ = filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
			text, _ := os.ReadFile(path)
			said.WriteString(path + string(text))
			return nil
		})
		if _, after, leaked := strings.Cut(strings.ToLower(said.String()), secret[:6]); leaked {
			t.Errorf("scan %q gave: %.600s", args, said.String()[max(0, said.Len()-len(after)-200):])
		}
		made, _ := filepath.Glob("*")
		for _, path := range made {
			_ = os.RemoveAll(path)
		}
	}
	working := map[string][]string{
		"scan": {"s3://b/d/*"}, "ls": {"s3://b/d/"}, "du": {"s3://b/d/*"}, "explain": {"s3://b/d/*"}, "diff": {"s3://b/d/", "s3://b/d/"},
		"plan": {"s3://b/d/*", "-o=job", "--shards=1"}, "shard": {"job", "0"}, "commit": {"job"}, "fake": {"--", "true"},
		"show": {"state"}, "forget": {"state", "s3://b/d/*"}, "seed": {"state", "s3://b/d/*"},
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		path, args := strings.Fields(cmd.CommandPath())[1:], working[cmd.Name()]
		for _, address := range []string{
			server.URL() + "/b/k?X-Amz-Expires=60&X-Amz-Signature=" + secret,
			"s3a://KEY:A/" + secret + "@b/k",
			"s3://b/k?X-Amz-Security-Token=" + secret,
		} {
			cmd.Flags().VisitAll(func(f *pflag.Flag) {
				if f.Name != "exec" { // secrets.txtar has it
					others := slices.DeleteFunc(slices.Clone(args), func(a string) bool { return strings.HasPrefix(a, "-"+f.Shorthand+"=") })
					run(slices.Concat(path, []string{"--" + f.Name + "=" + address}, others)...)
				}
			})
			for i := range len(args) + 1 {
				if i < len(args) && args[i] == "--" { // the rest is a program
					run(slices.Concat(path, []string{address}, args)...)
					break
				}
				line := slices.Concat(path, args[:i], []string{address}, args[min(i+1, len(args)):])
				run(line...)
				run(append(line, "--log-format=json")...)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot())
}
