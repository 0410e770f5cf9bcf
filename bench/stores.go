package main

// storeRows lists one flat folder through each of the fake's APIs. rclone is slow, so it runs once.
func storeRows(b *bench) {
	b.with(bucket{Shape: "flat", Keys: (b.keys + 1) / 2}, func(f *fake) {
		for _, store := range []struct {
			scheme, remote string // rclone has the remote's endpoint and key among the fake's settings
			cpu            float64
		}{{"gs://", ":gcs:", 2}, {"az://", ":azureblob:", 3}} {
			runs := f.interleave(b.runs, entrant{b.scan(), job{}}, entrant{b.scan(), job{root: store.scheme + bucketName + "/"}})
			s3, r := runs[0], runs[1]
			if b.row("s3://", s3, sooner(s3), perKey(s3)) &&
				b.row(store.scheme, r, sooner(r), budget(r), cpuOver(r, s3, "s3://").atMost(store.cpu), show("%s MB", r.megabytes()).under(100)) {
				rclone := peer("rclone", "rclone", "lsf", "-R", "--files-only", "--fast-list", store.remote+bucketName)
				theirs := f.run(rclone, job{})
				b.peerRow("rclone, "+store.scheme, rclone, theirs, timeOver(theirs, r, "scan").atLeast(30), perKey(theirs))
			}
		}
	})
}
