//go:build servers && unix

package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3/servers"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) != "" {
		main()
		return
	}
	m.Run()
}

// Each tool runs once on a small bucket, so that one that is broken shows without a benchmark.
func TestEveryToolGivesTheRightList(t *testing.T) {
	b := &bench{ctx: t.Context(), report: report{out: t.Output()}, dir: t.TempDir(), latency: time.Millisecond, timeout: time.Minute}
	b.scanPath = filepath.Join(b.dir, "scan")
	if err := b.build("cmd/scan", b.scanPath); err != nil {
		t.Fatal(err)
	}
	temporal, err := servers.Find("temporalio-cli", "temporal")
	if err != nil {
		t.Fatal(err)
	}
	for _, b.tls = range []bool{false, true} {
		b.with(bucket{Shape: "users", Keys: 30}, func(f *fake) {
			for _, tool := range []tool{
				b.scan(), b.floor(), library(), b.scanToFile("list.jsonl"), b.scanToFile("list.parquet"), b.duByFolder(), b.shards(2),
				s5cmd(), rcloneFlat(), rcloneWalk(),
			} {
				b.row(tool.name, f.run(tool, job{}))
			}
			b.row("a glob", f.run(rcloneWalk(), job{glob: "users/*/profile.json"}))
		})
	}
	b.with(bucket{Shape: "flat", Keys: 30}, func(f *fake) { b.row("Temporal", f.onCluster(temporal, 1)) })
	b.with(bucket{Shape: "flat", Keys: 30, Versions: 2}, func(f *fake) { b.row("versions", f.run(s5cmdVersions(), job{address: s5cmdAddress})) })
	if err := b.conclude(0); err != nil {
		t.Error(err)
	}
}
