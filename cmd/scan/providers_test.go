package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
)

// A front is how a provider answers, given a fake that behaves.
type front func(w http.ResponseWriter, r *http.Request, fake http.Handler)

// refusing answers the requests that which picks with an error.
func refusing(status int, code string, which func(*http.Request) bool) front {
	return func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if !which(r) {
			fake.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	}
}

// rewriting replaces a pattern in each reply.
func rewriting(pattern, with string) front {
	return func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		reply := httptest.NewRecorder()
		fake.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = w.Write(regexp.MustCompile(pattern).ReplaceAll(reply.Body.Bytes(), []byte(with)))
	}
}

func TestOddProviders(t *testing.T) {
	t.Parallel()
	const both, recent = "dir/a b\ndir/c\n", "--where=_file.modified>'2025-01-01'"
	every := func(*http.Request) bool { return true }
	badHead := refusing(http.StatusBadRequest, "", func(r *http.Request) bool { return r.Method == http.MethodHead })
	delimited := refusing(http.StatusForbidden, "AccessDenied", func(r *http.Request) bool { return r.URL.Query().Get("delimiter") != "/" })
	modified := func(text string) front { return rewriting(`<LastModified>[^<]*`, "<LastModified>"+text) }
	unannounced := rewriting(`<EncodingType>url</EncodingType>`, "")
	for name, c := range map[string]struct {
		front    front
		args     string
		status   int
		out, say string // the sorted keys, and a pattern for all that is said
		most     int64  // requests
	}{
		"HeadObject gives 400":            {badHead, "s3://b/dir/c", 0, "dir/c\n", `^$`, 3},
		"also for an object that is none": {badHead, "s3://b/dir/x", 3, "", `no such object`, 3},
		"and the region is wrong": {func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
				fake.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprint(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Message>the region 'us-east-1' is wrong; expecting 'eu-west-1'</Message></Error>")
		}, "s3://b/dir/c", 0, "dir/c\n", `^$`, 4},

		"a policy demands a delimiter": {delimited, "s3://b/dir/*", 0, both, ``, 2},
		"also of a whole tree":         {delimited, "s3://b/dir/**", 0, both + "dir/sub/d\n", ``, 4},

		"a time ends in +0000":   {modified("2025-03-15T10:00:00.000+0000"), "s3://b/dir/c* --format=jsonl", 0, `"modified":"2025-03-15T10:00:00`, `^$`, 1},
		"a time is an HTTP date": {modified("Sat, 15 Mar 2025 10:00:00 GMT"), "s3://b/dir/c* --format=jsonl", 0, `"modified":"2025-03-15T10:00:00`, `^$`, 1},
		"a time is empty":        {modified(""), "s3://b/dir/c* --format=jsonl", 0, `"modified":null`, ``, 1},
		"no time is in doubt":    {modified("soon"), "s3://b/dir/* " + recent, 4, "", `has no _file.modified`, 1},
		"which a superset keeps": {modified("soon"), "s3://b/dir/* --superset " + recent, 0, both, ``, 1},
		"a known time is tested": {modified("Fri, 15 Mar 2024 10:00:00 GMT"), "s3://b/dir/* " + recent, 1, "", `filter`, 1},

		"keys are encoded in silence": {unannounced, "s3://b/dir/* --url-encoded-keys", 0, both, `^$`, 1},

		"only BUCKET.host is taken": {refusing(http.StatusForbidden, "SecondLevelDomainForbidden", every), "s3://b/dir/*", 3, "",
			`^[^\n]*\n[^\n]*not covered[^\n]*\nhint: [^\n]*addressing_style = virtual[^\n]*\n$`, 2},

		"a write has the patience of a read": {refusing(http.StatusServiceUnavailable, "SlowDown", func(r *http.Request) bool { return r.Method != http.MethodGet }),
			"s3://b/dir/* -o s3://b/list --retry-for=0", 3, "", `throttling`, 4}, // one GET sees that it is no state
		"and so has a job": {refusing(http.StatusServiceUnavailable, "SlowDown", every), "shard s3://b/job --index=0 --retry-for=0", 3, "", `throttling`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := listen(t, fakes3.Options{})
			defer fake.Close()
			fake.AddBucket("b", fakes3.Sorted("dir/a b", "dir/c", "dir/sub/d"))
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				c.front(w, r, fake)
			}))
			defer server.Close()

			status, out, said := scanAt(t, fake, server.URL, strings.Fields(c.args)...)
			keys := slices.Sorted(strings.Lines(strings.ReplaceAll(out, "s3://b/", "")))
			right := strings.Join(keys, "") == c.out || strings.HasPrefix(out, "{") && len(keys) == 1 && strings.Contains(out, c.out)
			if status != c.status || !right || !regexp.MustCompile(c.say).MatchString(said) || requests.Load() > c.most {
				t.Errorf("status %d after %d requests:\n%s%s", status, requests.Load(), out, said)
			}
		})
	}
}

func scanAt(t *testing.T, fake *fakes3.Server, endpoint string, args ...string) (status int, out, said string) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "scan", append(args, "--endpoint-url", endpoint)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = environment(fake, t.TempDir()), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()
}

func TestAPrivateAuthorityIsNamedAndCanBeTrusted(t *testing.T) {
	t.Parallel()
	fake := listen(t, fakes3.Options{TLS: true})
	defer fake.Close()
	fake.AddBucket("b", fakes3.Sorted("a"))
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(bundle, fake.Certificate(), 0o600); err != nil {
		t.Fatal(err)
	}
	if status, _, said := scanAt(t, fake, fake.URL(), "s3://b/*"); status != 3 || strings.Count(said, "hint:") != 1 || !strings.Contains(said, "--ca-bundle") {
		t.Errorf("status %d: %s", status, said)
	}
	for _, flag := range []string{"--ca-bundle=" + bundle, "--no-verify-ssl"} {
		if status, out, said := scanAt(t, fake, fake.URL(), "s3://b/*", flag); status != 0 || out != "s3://b/a\n" {
			t.Errorf("%s: status %d: %s%s", flag, status, out, said)
		}
	}
}
