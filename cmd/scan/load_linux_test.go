package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
)

func TestSweepALoadMustReadItsList(t *testing.T) {
	w := newWorkplace(t, fakes3.Flat("", 5000)) // more than a pipe holds
	for _, c := range []struct {
		flags        string
		read, unread []string
	}{
		{"--limit 1", []string{"head -1", "read a"}, []string{"true"}},
		{
			"--limit 3",
			[]string{"cat", "cat /dev/stdin", "sleep 0.1; cat /dev/stdin", "head -3", "while read a; do :; done", "dd bs=1M count=1 iflag=fullblock"},
			[]string{"head -1", "head -2", "head -1; sleep 0.1", "read a", `sh -c "cat &"`, "head -1 /dev/stdin"},
		},
		{"", []string{"n=$(wc -l); test $n = 5000", "xargs true"}, []string{"head -1", "head -4999", "true"}},
		{"--limit 3 --format parquet", []string{"tail -c 4 | grep PAR1", "test -f /dev/stdin; tail -c 4 /dev/stdin | grep PAR1"}, []string{"true", `sh -c "cat &"`}},
		{"--limit 3 -o ./new.csv", []string{"cat", "cat new.csv", `cat "$PWD/new.csv"`, `cat $OUT`}, []string{"true", "echo renew.csv new.csv.old"}},
	} {
		line := "OUT=new.csv scan 's3://b/*' " + c.flags + " --exec '%s' > /dev/null"
		for _, load := range c.read {
			w.run(0, fmt.Sprintf(line, load))
		}
		for _, load := range c.unread {
			if out := w.run(3, fmt.Sprintf(line, load)); !strings.Contains(out, "did not read") {
				t.Errorf("%s, %s: got %q", c.flags, load, out)
			}
		}
	}
}

// Every part of the load holds the last pipe, so its reader ends only when they all have.
func TestAKilledScanLeavesNoLoad(t *testing.T) {
	const job = `cat > load <<'END'
stay() { touch $1; sleep 20; echo survived; }
(setsid sh -c 'touch daemon; sleep 20; echo survived' &)
(trap '' TERM; stay deaf) &
stay first >&2 | stay second &
until test -e daemon -a -e deaf -a -e first -a -e second; do sleep 0.01; done
test -e "$SCAN_RETRY_FILE" && echo loading
%s
wait
END
cat > job <<'END'
mkdir tmp
TMPDIR=tmp %s scan 's3://b/*' -q --state s --exec '. ./load' 2>&1 | { cat; echo the neighbour lives; }
ls -A tmp
END
%s`
	for name, c := range map[string]struct{ kill, prefix, start string }{
		"alone":          {killScan, "setsid", "bash job"},
		"with its group": {strings.Replace(killScan, "$scan", "-$scan", 1), "setsid", "bash job"},
		"on a terminal":  {"true < /dev/tty; " + killScan, "", "script -qec 'bash job' /dev/null"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(c.start)[0]); err != nil {
				t.Skip(err)
			}
			w := newWorkplace(t, fakes3.Sorted("a"))
			out := w.run(0, fmt.Sprintf(job, c.kill, c.prefix, c.start))
			if !strings.Contains(out, "loading") || !strings.Contains(out, "neighbour lives") || strings.Contains(out, "survived") || strings.Contains(out, "scan-retry") {
				t.Errorf("got %q", out)
			}
		})
	}
}

func TestAFailedLoadLeavesNoPartRunning(t *testing.T) {
	w := newWorkplace(t, fakes3.Sorted("a"))
	if out := w.run(3, `scan 's3://b/*' --exec 'sh -c "{ sleep 20; echo survived; } &"'`); strings.Contains(out, "survived") {
		t.Errorf("got %q", out)
	}
}

func TestACheckpointNoticesALostOutput(t *testing.T) {
	const line = "scan 's3://b/*' --checkpoint c --format key --concurrency 1"
	for name, c := range map[string]struct {
		between, last string
		again         bool
	}{
		"the same line":     {"true", "> out", true},
		"appended":          {"true", ">> out", false},
		"a second file":     {"true", "> out2", false},
		"a pipe":            {"true", "| cat > out2", false},
		"cut short":         {"sed -i 3q out", ">> out", true},
		"the first removed": {"! " + line + " --max-requests 3 > out2 && rm out", ">> out2", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t, fakes3.Flat("", 1200))
			w.run(3, line+" --max-requests 5 > out")
			w.run(0, c.between)
			if out := w.run(0, line+" "+c.last); strings.Contains(out, "starts again") != c.again || strings.Contains(out, "resuming") == c.again {
				t.Errorf("got %q", out)
			}
			w.expect("sort -u out* | wc -l", 1200)
		})
	}
}
