package main

import (
	"fmt"
	"time"

	"github.com/s3scan/s3scan/fakes3/shapes"
)

// The groups of the table in docs/performance.md.

const (
	targetSooner = 80 // of the median shape
	targetPeakMB = 96
)

func cpuOver(r, floor result) figure {
	return showSpread("%s× the floor's CPU", r.against(floor, func(r, floor result) float64 { return ratio(r.cpu, floor.cpu) }))
}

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
		var ours result
		spec := bucket{Shape: c.shape, Keys: b.keys * c.percent / 100, TLS: true}
		b.with(spec, func(f *fake) {
			if r := f.compare(b.runs, b.floor(), b.scan()); b.row(c.keys+" keys, HTTPS, floor", r[0], perKey(r[0])) {
				b.row(c.keys+" keys, HTTPS", r[1], cpuOver(r[1], r[0]).atMost(1.8), timeOver(r[1], r[0], "floor's").atMost(1.5),
					showSpread("%s MB", r[1].spread(result.megabytes)).atMost(targetPeakMB), sooner(r[1]))
			}
		})
		spec.TLS = false
		b.with(spec, func(f *fake) {
			r := f.compare(b.runs, b.floor(), b.scan(), library(), b.scanToFile("list.jsonl"), b.scanToFile("list.parquet"))
			if ours = r[1]; !b.row(c.keys+" keys, floor", r[0], perKey(r[0])) {
				return
			}
			b.row(c.keys+" keys, addresses", ours, cpuOver(ours, r[0]).atMost(c.cpu), perKey(ours))
			for i, name := range []string{"library", "jsonl", "Parquet"} {
				over := r[i+2].against(ours, func(r, ours result) float64 { return ratio(r.cpu, ours.cpu) })
				b.row(c.keys+" keys, "+name, r[i+2], showSpread("%s× the CPU for addresses", over).atMost(1.5), perKey(r[i+2]))
			}
		})
		if ours.Keys == 0 || ours.err != nil {
			continue
		}
		// It would take minutes over as many keys, so the two are compared by the key.
		b.with(bucket{Shape: c.shape, Keys: (b.peerKeys + 1) / 2}, func(f *fake) {
			r := f.compare(b.fewRuns(), s5cmd())[0]
			b.peerRow(c.keys+" keys, s5cmd", s5cmd(), r, show("%s× scan's CPU a key", r.cpuPerKey()/ours.cpuPerKey()).atLeast(40), perKey(r))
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
				b.row(spec.Shape, r, sooner(r), behind(r, floor).atMost(14), timeOver(r, floor, "floor's"), cpuOver(r, floor), budget(r)) {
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

func largeRows(b *bench) {
	const inFlight = 64
	for _, shape := range []string{"flat", "cloudtrail"} {
		b.with(bucket{Shape: shape, Keys: 10 * b.keys}, func(f *fake) {
			share := func(r result) figure { return show("%s%% of what latency allows", 100*r.sooner()/inFlight) }
			r := f.compare(b.fewRuns(), b.floorWith(inFlight), b.scan("--concurrency", fmt.Sprint(inFlight)))
			b.row(shape+", floor", r[0], share(r[0]))
			b.row(shape, r[1], share(r[1]).atLeast(95), overP(r[1]).atMost(1.03))
		})
	}
}

func memoryRows(b *bench) {
	row := func(label string, spec bucket, rounds int, j job) {
		b.with(spec, func(f *fake) {
			r := f.interleave(rounds, entrant{b.scan(), j})[0]
			b.row(label, r, showSpread("%s MB", r.spread(result.megabytes)).atMost(targetPeakMB))
		})
	}
	row("flat", b.flat(), b.runs, job{})
	row("flowlogs", bucket{Shape: "flowlogs", Keys: b.keys}, b.runs, job{})
	row("ten times the keys", bucket{Shape: "flat", Keys: 10 * b.keys}, b.fewRuns(), job{})
	row("flowlogs, HTTPS", bucket{Shape: "flowlogs", Keys: b.keys, TLS: true}, b.runs, job{})
	row("ten times the keys, HTTPS", bucket{Shape: "flat", Keys: 10 * b.keys, TLS: true}, b.fewRuns(), job{})
	row("reader stalls for 5 s", b.flat(), b.fewRuns(), job{pause: 5 * time.Second})
	row(count(b.keys/2)+" folders", bucket{Shape: "users", Keys: b.keys / 2 * 3}, b.fewRuns(), job{glob: "users/*/*"})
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

// tokenRows lists servers that misread start-after. The fake says what it is, as they do.
func tokenRows(b *bench) {
	for _, server := range []struct{ name, faults string }{{"SeaweedFS", "dialect=seaweedfs"}, {"MinIO", "dialect=minio"}} {
		for _, spec := range b.chosen([]string{"flat", "cloudtrail", "hive", "hashed"}, b.peerKeys) {
			spec.ServerHeader = server.name
			b.with(spec, func(f *fake) {
				r := f.interleave(b.fewRuns(), entrant{b.scan(), job{faults: server.faults}})[0]
				b.row(server.name+", "+spec.Shape, r, sooner(r), overP(r))
			})
		}
	}
}
