package output

import (
	"errors"
	"fmt"
	"strings"

	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// TermsOf returns what a format asks of the scan whose objects it is given, for a list that goes to path.
// It is for the sinks of packages diff and shard.
func TermsOf(format Format, path string) (terms record.Terms) {
	if f, ok := format.(interface{ Terms() record.Terms }); ok {
		terms = f.Terms()
	}
	if t, _ := format.(Text); t == S3Batch {
		if bucket, _, err := match.SplitURI(path); err == nil && s3conn.IsDirectoryBucket(bucket) {
			terms.Faults = append(terms.Faults, errors.New("S3 Batch Operations reads no manifest from a directory bucket: give -o a general purpose bucket"))
		}
	}
	return terms
}

// Terms is for [TermsOf].
func (t Text) Terms() (terms record.Terms) {
	switch t {
	case Path:
		terms.Roots = oneFolder
		return terms.Refusing(record.Versions, "a path cannot name a version, so its reader would take the current object: give --format s3batch or jsonl").
			Refusing(record.Folders, "--format path is for files: for folders, give --format key")
	case S3Batch:
		terms.Roots = func(first, root record.Root) error { return checkManifest(first.Bucket, root.Bucket) }
	default:
	}
	return terms
}

func oneFolder(first, root record.Root) error {
	if first.Bucket != root.Bucket || first.Prefix != root.Prefix {
		return fmt.Errorf("a path could be below %q or %q: scan each by itself, or write one pattern, as in s3://bucket/{a,b}/**", first, root)
	}
	return nil
}

func oneBucket(reader, first, bucket string) error {
	if !match.InS3(bucket) {
		return fmt.Errorf("%s is for S3 alone, and %q is not there: give --format uri or jsonl", reader, bucket+"/")
	} else if bucket != first {
		return fmt.Errorf("the list would hold the buckets %q and %q, and %s takes one: scan each by itself", first, bucket, reader)
	}
	return nil
}

func checkManifest(first, bucket string) error {
	if strings.HasPrefix(bucket, "arn:") {
		return fmt.Errorf("a manifest of S3 Batch Operations names a bucket, and %q is an access point: scan its bucket, as s3://bucket/**", bucket)
	}
	return oneBucket("a job of S3 Batch Operations", first, bucket)
}
