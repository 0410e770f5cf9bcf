package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/s3scan/s3scan/fakes3/shapes"
)

// The groups that list a whole bucket of S3.

const (
	targetSooner = 80 // of the median shape
	targetPeakMB = 96
)

func behind(r, floor result) figure {
	return showSpread("%s round trips behind", r.against(floor, func(r, floor result) float64 { return r.roundTrips() - floor.roundTrips() }))
}

// budget holds a whole listing to the requests that it may make.
func budget(r result) figure {
	return overP(r).atMost(min(3*r.pages()+10, 1.25*r.pages()+400) / r.pages())
}

func cpuRows(b *bench) {
	for _, c := range []struct {
		keys, shape string
		percent     int
		cpu         float64
	}{{"short", "flat", 100, 2.5}, {"long", "flowlogs", 85, 3}, {"escaped", "unicode", 60, 3}} {
		spec := bucket{Shape: c.shape, Keys: b.keys * c.percent / 100, TLS: true}
		b.with(spec, func(f *fake) {
			if r := f.compare(b.runs, b.floor(), b.scan()); b.row(c.keys+" keys, HTTPS, floor", r[0], perKey(r[0])) {
				b.row(c.keys+" keys, HTTPS", r[1], cpuOver(r[1], r[0], "floor's").atMost(1.8), timeOver(r[1], r[0], "floor's").atMost(1.5),
					showSpread("%s MB", r[1].spread(result.megabytes)).atMost(targetPeakMB), sooner(r[1]))
			}
		})
		spec.TLS = false
		b.with(spec, func(f *fake) {
			r := f.compare(b.runs, b.floor(), b.scan(), library(), b.scanToFile("list.jsonl"), b.scanToFile("list.parquet"))
			floor, ours := r[0], r[1]
			if !b.row(c.keys+" keys, floor", floor, perKey(floor)) {
				return
			}
			b.row(c.keys+" keys, addresses", ours, cpuOver(ours, floor, "floor's").atMost(c.cpu), perKey(ours))
			for i, name := range []string{"library", "jsonl", "Parquet"} {
				b.row(c.keys+" keys, "+name, r[i+2], cpuOver(r[i+2], ours, "addresses'").atMost(1.5), perKey(r[i+2]))
			}
		})
	}
}

func shapeRows(b *bench) {
	chart := b.soonerChart("Whole buckets")
	var all []float64
	for _, spec := range b.chosen(append(shapes.Names(), "random-1", "random-2"), b.keys) {
		b.with(spec, func(f *fake) {
			runs := f.compare(b.runs, b.floor(), b.scan())
			floor, r := runs[0], runs[1]
			if b.row(spec.Shape+", floor", floor, sooner(floor)) &&
				b.row(spec.Shape, r, sooner(r), behind(r, floor).atMost(14), timeOver(r, floor, "floor's"), cpuOver(r, floor, "floor's"), budget(r)) {
				all = append(all, r.sooner())
				chart.add("scan", spec.Shape, r.spread(result.sooner))
				chart.add("floor", spec.Shape, floor.spread(result.sooner))
			}
		})
	}
	if len(all) > 0 {
		b.summary("the median shape", showSpread("%s× sooner", spreadOf(all)).atLeast(targetSooner))
	}
}

func (b *bench) soonerChart(title string) *panel {
	return b.panel(title+": times sooner than one request after another", fmt.Sprintf("At %v a request. Longer is better.", b.latency), "×")
}

func memoryRows(b *bench) {
	row := func(label string, spec bucket, j job) {
		b.with(spec, func(f *fake) {
			r := f.interleave(b.fewRuns(), entrant{b.scan(), j})[0]
			b.row(label, r, showSpread("%s MB", r.spread(result.megabytes)).atMost(targetPeakMB), overP(r))
		})
	}
	row("ten times the keys", bucket{Shape: "flat", Keys: 10 * b.keys}, job{})
	row("ten times the keys, HTTPS", bucket{Shape: "flat", Keys: 10 * b.keys, TLS: true}, job{})
	row("reader stalls for 5 s", bucket{Shape: "flat", Keys: b.keys}, job{pause: 5 * time.Second})
	row(count(b.keys/2)+" folders", bucket{Shape: "users", Keys: b.keys / 2 * 3}, job{glob: "users/*/*"})
}

func peerRows(b *bench) {
	if b.keysFile == "" {
		b.note("(The peers take a request's time for each 1,000 keys, so these buckets have only %s; scan's lead grows with -peer-keys.)", count(b.peerKeys))
	}
	chart := b.soonerChart("Beside the peers")
	for _, spec := range b.chosen([]string{"flat", "cloudtrail"}, b.peerKeys) {
		b.with(spec, func(f *fake) {
			tools := []tool{b.scan(), b.floor(), s5cmd(), rcloneFlat(), rcloneWalk()}
			runs := f.compare(b.fewRuns(), tools...)
			for i, r := range runs {
				figures := []figure{sooner(r)}
				if i > 0 && runs[0].err == nil {
					figures = append(figures, besideScan(r, runs[0])...)
				}
				if b.peerRow(tools[i].name+", "+spec.Shape, tools[i], r, figures...) {
					chart.add(tools[i].name, spec.Shape+", "+count(r.Keys)+" keys", r.spread(result.sooner))
				}
			}
		})
	}
}

func narrowRows(b *bench) {
	b.with(bucket{Shape: "flat", Keys: b.keys, Bandwidth: 125e6}, func(f *fake) {
		if r := f.compare(b.runs, b.floor(), b.scan()); b.row("1 Gbit/s, floor", r[0]) {
			b.row("1 Gbit/s", r[1], timeOver(r[1], r[0], "floor's").atMost(1.15), overP(r[1]))
		}
	})
	b.with(bucket{Shape: "flat", Keys: b.keys / 10, Workers: 4}, func(f *fake) {
		r := f.compare(b.runs, b.scan(), b.scan("--concurrency", "4"), b.scan("--concurrency", "6"))
		if best := slices.MinFunc(r[1:], func(a, b result) int { return cmp.Compare(a.wall, b.wall) }); b.row("four workers, fixed", best, overP(best)) {
			b.row("four workers", r[0], timeOver(r[0], best, "best fixed").atMost(1.15), overP(r[0]))
		}
	})
}

func sortRows(b *bench) {
	b.with(bucket{Shape: "flowlogs", Keys: b.keys}, func(f *fake) {
		r := f.interleave(b.runs, entrant{b.scan(), job{}}, entrant{b.scan("--sort"), job{sorted: true}})
		if b.row("flowlogs, unsorted", r[0], perKey(r[0])) {
			b.row("--sort", r[1], timeOver(r[1], r[0], "unsorted").atMost(1.3), memory(r[1]))
		}
	})
}
