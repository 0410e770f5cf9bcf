package store

import "testing"

func TestAnAccessPointThatMayBeAFileSystemIsChecked(t *testing.T) {
	for bucket, sound := range map[string]bool{"b": true, "p-abc-s3alias": true, "p-abc-ext-s3alias": false, "arn:aws:s3:us-east-1:1:accesspoint/p": false} {
		if got := serverTraits(bucket, "p.s3.us-east-1.amazonaws.com", "AmazonS3"); got.Sound != sound || !got.TellsRestores {
			t.Errorf("%s: %+v", bucket, got)
		}
	}
}
