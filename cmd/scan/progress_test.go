package main

import (
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/pipeline"
)

func TestProgressLineFits(t *testing.T) {
	var s pipeline.Stats
	s.Objects, s.Bytes = 1_234_567, 5<<30
	s.Requests, s.Retries, s.Listed = 4321, 7, 4_000_000
	for width, want := range map[int]string{
		120: "1,234,567 objects  5.0 GiB  19,753/s  4,000,000 listed  4,321 requests  7 retried  $0.0216  1m2s",
		50:  "1,234,567 objects  19,753/s  4,321 requests  1m2s",
		49:  "1,234,567 objects  4,321 requests  1m2s",
		20:  "1,234,567 objects",
		10:  "",
	} {
		if got := progressLine(s, 62500*time.Millisecond, width); got != want {
			t.Errorf("width %d: %q", width, got)
		}
	}
}

func TestProgressNeverMixesWithResults(t *testing.T) {
	var screen strings.Builder
	con := &console{stdout: &screen, stderr: &screen, warned: map[string]bool{}}
	result := func(s string) {
		if _, err := (terminal{con}).Write([]byte(s)); err != nil {
			t.Fatal(err)
		}
	}
	con.progress("1")
	result("a\x1b[2J\n")
	con.progress("2")
	con.warn("w", "w")
	con.exact = true
	result("b\x00")
	con.progress("3")
	const erase = "\r\x1b[K"
	if want := "\r1\x1b[K\r" + erase + `a\x1b[2J` + "\n\r2\x1b[K\r" + erase + "scan: warning: w\nb\x00"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}
