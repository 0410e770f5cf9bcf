package main

import (
	"slices"

	"github.com/s3scan/s3scan/pipeline"
)

// note says what is worth knowing about a question that is sound.
func (c *console) note(notes ...string) {
	for _, n := range notes {
		if !c.quiet {
			c.say("scan: note: " + n)
		}
	}
}

// doubt gives warnings that count for --strict, before the scan is made.
func (c *console) doubt(warnings ...string) {
	c.warn(warnings...)
	c.doubts = append(c.doubts, warnings...)
}

// refuse fails a strict scan that has warnings before it starts.
func (c *console) refuse(scan pipeline.Reporter, strict bool) error {
	if doubts := slices.Concat(scan.Report().Warnings, c.doubts); strict && len(doubts) > 0 {
		return &pipeline.StrictError{Warnings: doubts}
	}
	return nil
}
