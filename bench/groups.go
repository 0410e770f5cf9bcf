package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"
)

// A group is rows that can be run by themselves. To add a row, serve a bucket with bench.with,
// measure tools with fake.interleave, or one run with fake.run, and
// give the result and its figures to bench.row.
type group struct {
	name, about string
	run         func(*bench)
}

var groups = []group{
	{"cpu", "addresses, the library, jsonl and Parquet, beside the floor and s5cmd", cpuRows},
	{"shapes", "every shape of bucket, beside the floor", shapeRows},
	{"large", "ten times the keys, 64 requests in flight", largeRows},
	{"again", "a second scan, with hints or a state, beside the floor", againRows},
	{"small", "small buckets, the first object, and a limit", smallRows},
	{"tail", "a slow tail", tailRows},
	{"narrow", "a line of 1 Gbit/s, and a server of four workers", narrowRows},
	{"peers", "scan, s5cmd and rclone on the same whole bucket", peerRows},
	{"gcs", "gs:// on half as many flat keys as -keys, beside s3:// and rclone", gcsRows},
	{"token", "servers that have to be listed by token", tokenRows},
	{"azure", "az:// on half as many flat keys as -keys, beside s3:// and rclone", azureRows},
	{"memory", "more keys, many folders, a stalled reader", memoryRows},
	{"globs", "globs and filters, beside rclone's walk and an ideal one", globRows},
	{"lists", "long lists of exclusions and of values, beside short ones", listRows},
	{"faults", "a failing server", faultRows},
	{"outputs", "sorting", outputRows},
	{"du", "du with a twentieth and a half as many groups as -keys", duRows},
	{"versions", "--versions on as many versions as -keys, and beside s5cmd on -peer-keys", versionRows},
	{"saved", "checkpoints and state", savedRows},
	{"from", "--from on Parquet, gzipped CSV and an Inventory, at -keys and ten times as many", fromRows},
	{"diff", "scan diff, beside one sorted scan and rclone check", diffRows},
	{"workers", "five times the keys, on one worker and on four, each with 16 requests in flight", workerRows},
	{"fake", "what the fake itself costs", fakeRows},
}

// tableGroups are those that the name "table" stands for.
var tableGroups = []string{"cpu", "shapes", "again", "large", "memory", "peers", "token"}

// lab is the group of -client and -sweep.
var lab = group{"lab", "scan and your clients, on the same whole bucket", labRows}

// targetMegabytes is for a scan that sorts, or keeps state or a checkpoint.
const targetMegabytes = 256

func sooner(r result) figure   { return show("%s× sooner", r.sooner()) }
func overP(r result) figure    { return show("%s P", r.overP()) }
func requests(r result) figure { return show("%s requests", float64(r.requests)) }
func perKey(r result) figure   { return show("%s µs a key", r.cpuPerKey()) }
func memory(r result) figure   { return show("%s MB", r.megabytes()).under(targetMegabytes) }

func timeOver(r, base result, name string) figure {
	return showSpread("%s× the "+name+" time", r.against(base, func(r, base result) float64 { return ratio(r.wall, base.wall) }))
}

// besideScan gives a peer's figures as multiples of scan's.
func besideScan(r, ours result) []figure {
	return []figure{
		timeOver(r, ours, "scan"), show("%s× CPU", ratio(r.cpu, ours.cpu)), show("%s× first", ratio(r.first, ours.first)),
		show("%s× requests", float64(r.requests)/float64(ours.requests)), show("%s× memory", r.memory/ours.memory),
	}
}

// peerRow is row for a tool that need not be installed.
func (b *bench) peerRow(label string, t tool, r result, figures ...figure) bool {
	if t.missing != nil {
		b.note("%-30s not run: %v", label, t.missing)
		return false
	}
	return b.row(label, r, figures...)
}

// chosen returns the user's file or shapes, or else the usual shapes.
func (b *bench) chosen(usual []string, keys int) []bucket {
	if b.keysFile != "" {
		return []bucket{{Shape: filepath.Base(b.keysFile), File: b.keysFile}}
	}
	if b.shapes != nil {
		usual = b.shapes
	}
	buckets := make([]bucket, len(usual))
	for i, shape := range usual {
		buckets[i] = bucket{Shape: shape, Keys: keys}
	}
	return buckets
}

func (b *bench) flat() bucket { return bucket{Shape: "flat", Keys: b.keys} }

func smallRows(b *bench) {
	for _, c := range []struct{ keys, requests int }{{999, 1}, {10_000, 20}} {
		for _, shape := range []string{"flat", "users", "hive", "words"} {
			b.with(bucket{Shape: shape, Keys: c.keys}, func(f *fake) {
				r := f.run(b.scan(), job{})
				// The time includes the start of the process. Under 2, no second reply was waited for.
				first := show("first object in %s round trips", ratio(r.first, r.latency)).under(2)
				b.row(shape+", "+count(c.keys), r, requests(r).atMost(float64(c.requests)), first)
			})
		}
	}
	for _, shape := range []string{"flat", "cloudtrail"} {
		b.with(bucket{Shape: shape, Keys: b.keys}, func(f *fake) {
			r := f.run(b.scan("--limit", "5"), job{limit: 5})
			b.row(shape+", --limit 5", r, requests(r), show("%s round trips", r.roundTrips()))
		})
	}
}

func faultRows(b *bench) {
	b.with(bucket{Shape: "flat", Keys: b.keys * 6 / 100}, func(f *fake) {
		for _, c := range []struct {
			faults string
			flags  []string
		}{
			{"slowdown=30%", nil}, {"max-rps=60", nil}, {"reset=15%", nil}, {"cut=15%", nil},
			{"stall=3%", []string{"--request-timeout", "500ms"}}, {"empty=40%", nil},
		} {
			r := f.run(b.scan(c.flags...), job{faults: c.faults})
			b.row(c.faults, r, show("%s s", r.wall.Seconds()).atMost(10))
		}
	})
	b.with(b.flat(), func(f *fake) {
		if clean := f.run(b.scan(), job{}); b.row("clean", clean) {
			r := f.run(b.scan(), job{faults: "slowdown=1%,internal=1%,reset=1%,cut=1%,empty=1%"})
			b.row("1% each: 503 500 reset cut empty", r, timeOver(r, clean, "clean").atMost(2))
		}
	})
}

func tailRows(b *bench) {
	b.with(b.flat(), func(f *fake) {
		r := f.interleave(b.runs, entrant{b.scan(), job{}}, entrant{b.scan(), job{faults: "slow=2%,slow-by=1s"}})
		if clean := r[0]; b.row("clean", clean, sooner(clean)) {
			b.row("2% take 1 s longer", r[1], timeOver(r[1], clean, "clean").atMost(1.5), overP(r[1]))
		}
	})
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

func outputRows(b *bench) {
	b.with(bucket{Shape: "flowlogs", Keys: b.keys}, func(f *fake) {
		r := f.interleave(b.runs, entrant{b.scan(), job{}}, entrant{b.scan("--sort"), job{sorted: true}})
		if b.row("flowlogs, unsorted", r[0], perKey(r[0])) {
			b.row("--sort", r[1], timeOver(r[1], r[0], "unsorted").atMost(1.3), memory(r[1]))
		}
	})
}

// fakeRows shows whether the fake holds scan back: it does not if it serves the floor sooner, and
// has time to spare while it serves scan.
func fakeRows(b *bench) {
	load := func(r result) []figure {
		return []figure{
			show("%s%% of one core for the fake", 100*ratio(r.fakeCPU, r.wall)), sooner(r),
			show("%s ms of its CPU a request", ratio(r.fakeCPU, time.Millisecond)/float64(r.requests)),
		}
	}
	b.with(b.flat(), func(f *fake) {
		r := f.compare(b.runs, b.floor(), b.scan())
		if figures := load(r[1]); b.row("the floor", r[0], load(r[0])...) {
			figures[0] = figures[0].under(100)
			b.row("scan", r[1], append(figures, timeOver(r[1], r[0], "floor's").over(1))...)
		}
	})
	b.with(bucket{Shape: "flat", Keys: b.keys, Stock: true}, func(f *fake) {
		r := f.compare(b.fewRuns(), b.scan())[0]
		b.row("scan, gofakes3's own handler", r, load(r)...)
	})
}
