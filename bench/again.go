package main

import (
	"errors"
	"os"
	"path/filepath"
)

// againRows measures the scans that follow a first. The floor takes R round trips, so a target of
// R + 4 is held as 4 behind it.
func againRows(b *bench) {
	for _, spec := range b.chosen([]string{"flat", "cloudtrail", "words"}, b.keys) {
		hints, state := filepath.Join(b.dir, "list.hints"), filepath.Join(b.dir, "list.state")
		hinted := func(label string, r, floor result) {
			b.row(spec.Shape+label, r, behind(r, floor).atMost(4), requests(r).atMost(r.pages()+300))
		}
		var learnt []byte
		b.with(spec, func(f *fake) {
			var err error
			first := f.run(b.scan("--hints", hints), job{})
			if learnt, err = os.ReadFile(hints); first.err == nil {
				first.err = errors.Join(err, f.run(b.scan("--at-most-once", "--state", state), job{}).err)
			}
			defer os.Remove(state)
			if !b.row(spec.Shape+", first", first, requests(first)) {
				return
			}
			r := f.interleave(b.runs, entrant{b.floor(), job{}}, entrant{b.scanWithHints(hints, learnt), job{}}, entrant{b.scan("--at-most-once", "--state", state), silent})
			if r[2].truth = first.truth; b.row(spec.Shape+", floor", r[0]) {
				hinted(", --hints", r[1], r[0])
				b.row(spec.Shape+", --state", r[2], behind(r[2], r[0]).atMost(7), overP(r[2]))
			}
		})
		if spec.Keys += spec.Keys / 10; learnt != nil && spec.File == "" {
			b.with(spec, func(f *fake) {
				if r := f.compare(b.runs, b.floor(), b.scanWithHints(hints, learnt)); b.row("a tenth more keys, floor", r[0]) {
					hinted(", the old hints", r[1], r[0])
				}
			})
		}
		if err := os.RemoveAll(hints); err != nil {
			b.fail("remove the hints", err)
		}
	}
}

// scanWithHints begins each run with the same hints, which the run before it has rewritten.
func (b *bench) scanWithHints(path string, hints []byte) tool {
	t := b.scan("--hints", path)
	t.prepare = func() error { return os.WriteFile(path, hints, 0o666) }
	return t
}
