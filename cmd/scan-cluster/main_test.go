package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/pipeline"
)

// asProgram makes the test binary the program, for the tests that need processes.
const asProgram = "S3SCAN_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestSubmitChecksBeforeItConnects(t *testing.T) {
	for args, want := range map[string]string{
		"s3://b/*": "needs a place",
		"s3://b/* -o job" + strings.Repeat(" --exclude "+strings.Repeat("x", 1000), 2100): "at most 2.0 MB",
		"-o job":                                  "give a resource",
		"s3://b/[ -o job":                         "[",
		"s3://b/* -o job --limit 3":               "limit",
		"s3://b/* -o job --format xml":            "not a format",
		"s3://b/** -o s3://b/job":                 "own files",
		"s3://b/* -o job --parallel 1001":         "at most 1000",
		"s3://b/* -o job --heartbeat-timeout 1ms": "1s or more",
	} {
		cmd := newSubmit()
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		// Were a check to let it by, this would fail before any connection.
		cmd.SetArgs(append(strings.Fields(args), "--tls-ca-path", filepath.Join(t.TempDir(), "none")))
		if err := cmd.Execute(); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v", args, err)
		}
	}
}

func TestFlagsLieOverVariablesOverTheProfile(t *testing.T) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TEMPORAL_") {
			t.Setenv(name, "")
		}
	}
	file := filepath.Join(t.TempDir(), "temporal.toml")
	if err := os.WriteFile(file, []byte("[profile.default]\naddress = '127.0.0.1:1'\nnamespace = 'filed'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TEMPORAL_CONFIG_FILE", file)
	t.Setenv("TEMPORAL_NAMESPACE", "set")
	for _, c := range []struct {
		args, address, namespace string
		tls, key                 bool
	}{
		{"", "127.0.0.1:1", "set", false, false},
		{"--address 127.0.0.1:2 -n typed --tls", "127.0.0.1:2", "typed", true, false},
		{"--tls-server-name example", "127.0.0.1:1", "set", true, false},
		{"--api-key k", "127.0.0.1:1", "set", true, true},
		{"--api-key k --tls=false", "127.0.0.1:1", "set", false, true},
	} {
		var conn connection
		cmd := &cobra.Command{}
		conn.addFlags(cmd)
		parseErr := cmd.ParseFlags(strings.Fields(c.args))
		o, err := conn.options(cmd)
		tls := o.ConnectionOptions.TLS != nil || o.Credentials != nil && !o.ConnectionOptions.TLSDisabled
		if err = errors.Join(parseErr, err); err != nil || o.HostPort != c.address || o.Namespace != c.namespace || tls != c.tls || (o.Credentials != nil) != c.key {
			t.Errorf("%q: got %s %s, TLS %v: %v", c.args, o.HostPort, o.Namespace, tls, err)
		}
	}
}

func TestEveryFlagIsInTheDocs(t *testing.T) {
	var docs []byte
	pages, _ := filepath.Glob(filepath.Join("..", "..", "docs", "*.md"))
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		docs = append(docs, text...)
	}
	for _, cmd := range newRoot().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(string(docs), "--"+f.Name) {
				t.Errorf("no page mentions %s --%s", cmd.CommandPath(), f.Name)
			}
		})
	}
}
