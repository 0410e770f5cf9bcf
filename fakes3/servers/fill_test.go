//go:build servers

package servers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/servers"
)

func TestMinIOListsCopiesAsItDoesPuts(t *testing.T) {
	defer failOnPanic(t)
	keys := fakes3.Sorted("a-b/1", "a.txt", "a/1", "a/2", "a/b c", "a/k=v/_1", "é/1", "z")
	fill := func(s *servers.Server, bucket string) (rows []string) {
		s.Fill(t, bucket, keys)
		for _, o := range succeeded(s.Client().ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &bucket})).Contents {
			head := succeeded(s.Client().HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &bucket, Key: o.Key}))
			rows = append(rows, fmt.Sprintln(*o.Key, *o.Size, *o.ETag, o.StorageClass, *head.ETag))
		}
		return rows
	}
	server := servers.MinIO(t)
	got, want := fill(server, "copies"), fill(&servers.Server{URL: server.URL}, "puts")
	if !slices.Equal(got, want) || len(want) != keys.Len() {
		t.Errorf("copies %q\nputs %q", got, want)
	}
}
