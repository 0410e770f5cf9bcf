package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// economy is the bound on any glob or filter.
func economy(r result) figure {
	return requests(r).atMost(1.5*float64(min(r.Flat, r.Walk)) + 10)
}

func globRows(b *bench) {
	// These two trees are computed, and little of them is listed, so they keep their size.
	for _, c := range []struct {
		bucket
		label, glob string
		requests    float64
	}{
		{bucket{Shape: "cloudtrail", Keys: 1_300_000}, "a day of CloudTrail", "AWSLogs/*/CloudTrail/*/2024/03/15/*.json.gz", 160},
		{bucket{Shape: "flowlogs", Keys: 1_700_000}, "six hours of flow logs", "AWSLogs/*/*/*/year=2024/month=03/day=15/hour=1[0-5]/*.parquet", 40},
	} {
		b.with(c.bucket, func(f *fake) {
			if r := f.run(b.scan(), job{glob: c.glob}); b.row(c.label, r, requests(r).atMost(c.requests)) {
				walk := f.run(rcloneWalk(), job{glob: c.glob})
				figures := besideScan(walk, r)
				figures[0] = figures[0].over(1)
				b.peerRow("rclone walk, "+c.Shape, rcloneWalk(), walk, figures...)
			}
		})
	}

	b.with(bucket{Shape: "cloudtrail", Keys: 1_300_000}, func(f *fake) {
		day := func(n int, flags ...string) result {
			window := b.scan(append(flags, "--partition-path", "{year}/{month}/{day}", "--partition-spec", "year(ts), month(ts), day(ts)",
				"--since", fmt.Sprint("2024-03-", n), "--until", fmt.Sprint("2024-03-", n+1))...)
			return f.run(window, job{glob: "AWSLogs/*/CloudTrail/*/*/*/*/*", selects: fmt.Sprintf("AWSLogs/*/CloudTrail/*/202[4]/0[3]/1[%d]/*", n-10)})
		}
		// The start of the process takes a part of one more.
		trips := func(r result) figure { return show("%s round trips", math.Floor(r.roundTrips())) }
		cold, hints := day(15), filepath.Join(b.dir, "window.hints")
		defer os.Remove(hints)
		if b.row("that day, as a window", cold, economy(cold), trips(cold).atMost(6)) && b.row("the day before, for hints", day(14, "--hints", hints)) {
			r := day(15, "--hints", hints)
			b.row("that day, with them", r, trips(r).atMost(3), requests(r).atMost(1.1*float64(cold.requests)))
		}
	})
}
