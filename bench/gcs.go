package main

import "bytes"

const gcsURI = "gs://" + bucketName + "/"

// gcsRows lists one flat folder through both of the fake's APIs. rclone takes a request's time for
// each 1,000 keys, so it runs once.
func gcsRows(b *bench) {
	onGCS := job{address: func(line []byte) []byte { return bytes.TrimPrefix(line, []byte(gcsURI)) }}
	ours := b.scan()
	ours.target = func(glob string) []string { return []string{gcsURI + glob} }
	b.with(bucket{Shape: "flat", Keys: (b.keys + 1) / 2}, func(f *fake) {
		r := f.interleave(b.runs, entrant{b.scan(), job{}}, entrant{ours, onGCS})
		s3, gcs := r[0], r[1]
		cpu := showSpread("%s× S3's CPU a key", gcs.against(s3, func(r, s3 result) float64 { return ratio(r.cpu, s3.cpu) }))
		if !b.row("s3://", s3, sooner(s3), perKey(s3)) ||
			!b.row("gs://", gcs, sooner(gcs), budget(gcs), perKey(gcs), cpu.atMost(2), show("%s MB", gcs.megabytes()).under(100)) {
			return
		}
		rclone := peer("rclone", "rclone", "lsf", "-R", "--files-only", "--fast-list", ":gcs:"+bucketName)
		theirs := f.run(rclone, job{})
		b.peerRow("rclone", rclone, theirs, timeOver(theirs, gcs, "scan").atLeast(30), perKey(theirs))
	})
}
