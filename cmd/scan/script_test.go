package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/s3scan/s3scan/fakes3"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"scan": main}) }

// environment is all that a test's scan may know of the world: one server, on loopback.
func environment(server *fakes3.Server, home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "GORACE=atexit_sleep_ms=0",
		"AWS_ENDPOINT_URL=" + server.URL(), "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"STORAGE_EMULATOR_HOST=" + server.URL(),
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test-secret",
		"AWS_CONFIG_FILE=" + filepath.Join(home, "aws-config"), "AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(home, "aws-credentials"),
		"AZURE_STORAGE_CONNECTION_STRING=" + fakes3.AzureConnection(server.URL()), "AZURE_TOKEN_CREDENTIALS=EnvironmentCredential",
	}
}

func listen(t interface{ Fatal(...any) }, opts fakes3.Options) *fakes3.Server {
	server := fakes3.New(opts)
	if err := server.Listen(""); err != nil {
		t.Fatal(err)
	}
	return server
}

type serverKey struct{}

func serverOf(ts *testscript.TestScript) *fakes3.Server {
	return ts.Value(serverKey{}).(*fakes3.Server)
}

func number(ts *testscript.TestScript, s string) int {
	n, err := strconv.Atoi(s)
	ts.Check(err)
	return n
}

// Each script has a server of its own, with no buckets, and these commands.
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	// status N PROGRAM ARG... is exec with an exact exit status.
	"status": func(ts *testscript.TestScript, _ bool, args []string) {
		got, err := 0, ts.Exec(args[1], args[2:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			got = exit.ExitCode()
		} else {
			ts.Check(err)
		}
		if got != number(ts, args[0]) {
			ts.Fatalf("exit status %d, want %s", got, args[0])
		}
	},
	// put BUCKET SIZE KEY... stores objects. Keys may have Go's escapes.
	"put": func(ts *testscript.TestScript, _ bool, args []string) {
		for _, arg := range args[2:] {
			key, err := strconv.Unquote(`"` + arg + `"`)
			ts.Check(err)
			serverOf(ts).Put(args[0], fakes3.Object{
				Key: key, Size: int64(number(ts, args[1])), ETag: "e7a9", Modified: time.Date(2024, 3, 15, 10, 0, 0, 0, time.UTC),
			})
		}
	},
	// remove BUCKET KEY... deletes objects.
	"remove": func(ts *testscript.TestScript, _ bool, args []string) { serverOf(ts).Delete(args[0], args[1:]...) },
	// flat BUCKET N makes a bucket of N keys in one folder.
	"flat": func(ts *testscript.TestScript, _ bool, args []string) {
		serverOf(ts).AddBucket(args[0], fakes3.Flat("", number(ts, args[1])))
	},
	// versioned BUCKET N EACH is flat with EACH versions of a key.
	"versioned": func(ts *testscript.TestScript, _ bool, args []string) {
		serverOf(ts).AddBucket(args[0], fakes3.Versioned(fakes3.Flat("", number(ts, args[1])), number(ts, args[2])))
	},
	// history BUCKET KEY SIZE... stores a version for each day from 2024-03-01 on. Size 0 is a delete marker.
	"history": func(ts *testscript.TestScript, _ bool, args []string) {
		for i, size := range args[2:] {
			o := fakes3.Object{Key: args[1], Size: int64(number(ts, size)), ETag: "e7a9", Modified: time.Date(2024, 3, 1+i, 10, 0, 0, 0, time.UTC)}
			serverOf(ts).PutVersions(args[0], fakes3.Version{Object: o, DeleteMarker: o.Size == 0})
		}
	},
	// get BUCKET KEY writes an object to standard output.
	"get": func(ts *testscript.TestScript, neg bool, args []string) {
		o, ok := serverOf(ts).Object(args[0], args[1])
		if ok == neg {
			ts.Fatalf("exists: %v", ok)
		}
		_, err := ts.Stdout().Write(o.Body)
		ts.Check(err)
	},
	// faults LIST sets the server's faults.
	"faults": func(ts *testscript.TestScript, _ bool, args []string) {
		faults, err := fakes3.ParseFaults(args[0])
		ts.Check(err)
		serverOf(ts).SetFaults(faults)
	},
	// requests N checks that there were at most N since it last ran.
	"requests": func(ts *testscript.TestScript, _ bool, args []string) {
		if got := serverOf(ts).Counts().Requests; got > number(ts, args[0]) {
			ts.Fatalf("%d requests", got)
		}
		serverOf(ts).ResetCounts()
	},
}

// raced names the scripts that "make test" runs under the race detector: one for each sink and each step
// of a job. There a process takes three times as long to start, and the others start hundreds.
var raced = regexp.MustCompile(`\b(list|output|exec|du|diff|checkpoint|state|hints|statuses)\.txtar$`)

func TestScripts(t *testing.T)      { runScripts(t, true) }
func TestSweepScripts(t *testing.T) { runScripts(t, false) }

func runScripts(t *testing.T, isRaced bool) {
	t.Parallel()
	files, _ := filepath.Glob("testdata/script/*.txtar")
	testscript.Run(t, testscript.Params{
		Files: slices.DeleteFunc(files, func(name string) bool { return raced.MatchString(name) != isRaced }),
		Cmds:  scriptCommands, RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			if name != "root" {
				return false, errors.New("unknown condition")
			}
			return os.Geteuid() == 0, nil
		},
		Setup: func(env *testscript.Env) error {
			server := listen(env.T(), fakes3.Options{})
			env.Defer(server.Close)
			env.Values[serverKey{}] = server
			env.Vars = append(env.Vars, environment(server, env.WorkDir)...)
			return nil
		},
	})
}
