package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
)

// The missing certificate ends each run before it connects.
func TestNoInputShowsItsSecret(t *testing.T) {
	for name, value := range map[string]string{"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "REGION": "us-east-1", "EC2_METADATA_DISABLED": "true", "ENDPOINT_URL": "http://127.0.0.1"} {
		t.Setenv("AWS_"+name, value)
	}
	t.Chdir(t.TempDir())
	working := map[string][]string{"submit": {"s3://b/*", "-o", "job"}, "status": {"job"}}
	for _, cmd := range newRoot().Commands() {
		for _, address := range []string{"http://127.0.0.1/k?X-Amz-Signature=hush", "s3a://KEY:hush@b/k"} {
			lines := [][]string{{address}}
			cmd.Flags().VisitAll(func(f *pflag.Flag) {
				if f.Name != "tls" {
					lines = append(lines, slices.Concat(working[cmd.Name()], []string{"--" + f.Name + "=" + address}))
				}
			})
			for _, line := range lines {
				var said bytes.Buffer
				root := newRoot()
				root.SetArgs(slices.Concat([]string{cmd.Name(), "--api-key=hush", "--tls-cert-path=missing", "--tls-key-path=missing"}, line))
				root.SetOut(&said)
				root.SetErr(&said)
				if status := cli.Run(root, grace); status != cli.ExitUsage || strings.Contains(said.String(), "hush") {
					t.Errorf("%s %q: status %d: %s", cmd.Name(), line, status, &said)
				}
			}
		}
	}
}

func TestAStallShorterThanTheTimeoutLosesNoTask(t *testing.T) {
	for _, stall := range []time.Duration{time.Second, 3 * time.Second, 30 * time.Second, time.Hour} {
		timeout := heartbeatTimeout(stall)
		if heldBack := min(timeout*8/10, longestBeat); timeout-heldBack != stall { // the SDK's rule
			t.Errorf("for %v, a worker may stall for %v", stall, timeout-heldBack)
		}
	}
}
