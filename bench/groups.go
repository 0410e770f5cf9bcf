package main

import (
	"path/filepath"
)

// A group is rows that can be run by themselves. To add a row, serve a bucket with bench.with,
// measure tools with fake.interleave, or one run with fake.run, and
// give the result and its figures to bench.row.
type group struct {
	name, about string
	run         func(*bench)
}

// groups measure the figures of docs/performance.md.
var groups = []group{
	{"cpu", "addresses, the library, jsonl and Parquet, beside the floor", cpuRows},
	{"shapes", "every shape of bucket, beside the floor", shapeRows},
	{"peers", "scan, s5cmd and rclone on the same whole bucket", peerRows},
	{"globs", "globs beside rclone's walk, and a window with and without hints", globRows},
	{"narrow", "a line of 1 Gbit/s, and a server of four workers", narrowRows},
	{"sort", "--sort, beside a scan without it", sortRows},
	{"memory", "ten times the keys, many folders, a stalled reader", memoryRows},
	{"state", "two rounds with --state, on two and a half times the keys", stateRows},
	{"from", "--from on Parquet, gzipped CSV and an Inventory, on ten times the keys", fromRows},
	{"stores", "gs:// and az:// on half the keys, beside s3:// and rclone", storeRows},
}

// lab is the group of -client and -sweep.
var lab = group{"lab", "scan and your clients, on the same whole bucket", labRows}

// targetMegabytes is for a scan that sorts, or keeps state.
const targetMegabytes = 256

func sooner(r result) figure   { return show("%s× sooner", r.sooner()) }
func overP(r result) figure    { return show("%s P", r.overP()) }
func requests(r result) figure { return show("%s requests", float64(r.requests)) }
func perKey(r result) figure   { return show("%s µs a key", r.cpuPerKey()) }
func memory(r result) figure   { return show("%s MB", r.megabytes()).under(targetMegabytes) }

// timeOver and cpuOver give a result as a multiple of another, for which whose stands in the text.
func timeOver(r, base result, whose string) figure {
	return showSpread("%s× the "+whose+" time", r.over(base, seconds))
}

func cpuOver(r, base result, whose string) figure {
	return showSpread("%s× the "+whose+" CPU", r.over(base, cpuSeconds))
}

// besideScan gives a peer's figures as multiples of scan's.
func besideScan(r, ours result) []figure {
	return []figure{
		timeOver(r, ours, "scan"), cpuOver(r, ours, "scan"),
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
