package main

import (
	"bytes"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/fakes3"
)

const targetVersionsSooner = 50

func versionRows(b *bench) {
	for _, c := range []struct {
		shape string
		each  int
	}{{"flat", 4}, {"cloudtrail", 4}, {"flat", 100}} {
		b.with(bucket{Shape: c.shape, Keys: max(1, b.keys/c.each), Versions: c.each}, func(f *fake) {
			r := f.compare(b.runs, b.scan("--versions"))[0]
			b.row(fmt.Sprintf("%s, %d a key", c.shape, c.each), r, sooner(r).atLeast(targetVersionsSooner), budget(r), perKey(r), memory(r))
		})
	}
	// These two take a request's time for each 1,000 versions.
	b.with(bucket{Shape: "flat", Keys: max(1, b.peerKeys/4), Versions: 4}, func(f *fake) {
		ours := f.compare(b.fewRuns(), b.scan("--versions"))[0]
		if !b.row("scan, "+count(ours.Keys)+" versions", ours, sooner(ours)) {
			return
		}
		serial := f.run(b.scan("--versions", "--listing", "serial"), job{})
		b.row("--listing serial", serial, timeOver(serial, ours, "scan"), overP(serial))
		r := f.run(s5cmdVersions(), job{address: s5cmdAddress})
		b.peerRow("s5cmd ls --all-versions", s5cmdVersions(), r, besideScan(r, ours)...)
	})
}

// versionsIn returns the truth of a listing of all the bucket's versions.
func versionsIn(server *fakes3.Server) (t truth) {
	for v := range server.Versions(bucketName) {
		t.add(xxhash.Sum64String(v.Key + "?versionId=" + v.ID))
	}
	t.Flat = pages(t.Keys)
	return t
}

// s5cmdVersions leaves out --show-fullpath, with which it would print no ids.
func s5cmdVersions() tool { return peer("s5cmd", "s5cmd", "ls", "--all-versions", bucketURI+"*") }

// s5cmdAddress reads a line that ends in a key without spaces, and a version id.
func s5cmdAddress(line []byte) []byte {
	words := bytes.Fields(line)
	return bytes.Join(words[max(0, len(words)-2):], []byte("?versionId="))
}
