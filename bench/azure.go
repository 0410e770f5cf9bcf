package main

import "bytes"

const azureURI = "az://" + bucketName + "/"

// azureRows lists one flat folder through both of the fake's APIs. rclone is slow, so it runs once.
func azureRows(b *bench) {
	onAzure := job{address: func(line []byte) []byte { return bytes.TrimPrefix(line, []byte(azureURI)) }}
	ours := b.scan()
	ours.target = func(glob string) []string { return []string{azureURI + glob} }
	b.with(bucket{Shape: "flat", Keys: (b.keys + 1) / 2}, func(f *fake) {
		r := f.interleave(b.runs, entrant{b.scan(), job{}}, entrant{ours, onAzure})
		s3, az := r[0], r[1]
		cpu := showSpread("%s× S3's CPU a key", az.against(s3, func(r, s3 result) float64 { return ratio(r.cpu, s3.cpu) }))
		if !b.row("s3://", s3, sooner(s3), perKey(s3)) ||
			!b.row("az://", az, sooner(az), budget(az), perKey(az), cpu.atMost(3), show("%s MB", az.megabytes()).under(100)) {
			return
		}
		// Its endpoint and key are among the fake's settings.
		rclone := peer("rclone", "rclone", "lsf", "-R", "--files-only", "--fast-list", ":azureblob:"+bucketName)
		theirs := f.run(rclone, job{})
		b.peerRow("rclone", rclone, theirs, timeOver(theirs, az, "scan").atLeast(30), perKey(theirs))
	})
}
