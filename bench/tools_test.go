//go:build servers && unix

package main

import (
	"os"
	"testing"
	"time"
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
	if err := b.buildScan(); err != nil {
		t.Fatal(err)
	}
	for _, b.tls = range []bool{false, true} {
		b.with(bucket{Shape: "users", Keys: 30}, func(f *fake) {
			for _, tool := range []tool{
				b.scan(), b.floor(), library(), b.scanToFile("list.jsonl"), b.scanToFile("list.parquet"),
				s5cmd(), rcloneFlat(), rcloneWalk(),
			} {
				b.row(tool.name, f.run(tool, job{}))
			}
			b.row("a glob", f.run(rcloneWalk(), job{glob: "users/*/profile.json"}))
		})
	}
	if err := b.conclude(0); err != nil {
		t.Error(err)
	}
}
