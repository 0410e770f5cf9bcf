package main

import (
	"errors"
	"os"
	"path/filepath"
)

// selectsNothing is a glob that no shape's keys match.
const selectsNothing = "no such folder/*"

// savedRows measures what a checkpoint adds, and what a run costs that finds nothing new.
func savedRows(b *bench) {
	for _, shape := range []string{"flat", "flowlogs"} {
		b.with(bucket{Shape: shape, Keys: b.keys}, func(f *fake) {
			checkpoint := []string{"--checkpoint", filepath.Join(b.dir, "list.ckpt")}
			plain := f.run(b.scan(), job{})
			if !b.row(shape, plain) {
				return
			}
			r := f.run(b.scan(checkpoint...), job{})
			b.row("--checkpoint", r, timeOver(r, plain, "plain").atMost(1.1))

			if base := f.run(b.scanToFile("list.jsonl"), job{}); b.row("-o list.jsonl", base) {
				r = f.run(b.scanToFile("list.jsonl", checkpoint...), job{})
				b.row("-o list.jsonl --checkpoint", r, timeOver(r, base, "-o").atMost(1.1), memory(r))
			}

			second, size := f.twiceWithState()
			if !b.row("--state, second run", second, timeOver(second, plain, "plain").atMost(2), memory(second), stateBytes(second, size)) || shape != "flat" {
				return
			}
			b.with(bucket{Shape: shape, Keys: 10 * b.keys}, func(f *fake) {
				large, largeSize := f.twiceWithState()
				b.row("ten times the keys, second run", large, timeOver(large, second, "smaller").atMost(10),
					show("%s× its state", largeSize/size).atMost(10), memory(large), stateBytes(large, largeSize))
			})
		})
	}
}

func stateBytes(r result, size float64) figure {
	return show("%s bytes of state a key", size/float64(r.Keys)).atMost(100)
}

// twiceWithState prints a first run with --state, which must give every key. It returns the
// second, which must give none, and the size of the state.
func (f *fake) twiceWithState() (second result, size float64) {
	path := filepath.Join(f.dir, "list.state")
	first := f.run(f.scan("--at-most-once", "--state", path), job{sorted: true})
	f.row("--state, first run", first, memory(first))
	second = f.run(f.scan("--at-most-once", "--state", path), job{selects: selectsNothing})
	second.truth = first.truth
	info, err := os.Stat(path)
	if second.err = errors.Join(second.err, err, os.Remove(path)); second.err != nil {
		return second, 0
	}
	return second, float64(info.Size())
}
