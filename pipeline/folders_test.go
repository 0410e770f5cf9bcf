package pipeline_test

import (
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
)

func TestFindFoldersTakesFewRequests(t *testing.T) {
	for resource, want := range map[string]struct {
		resource string
		requests int64
	}{"s3://b/dir": {"s3://b/dir/**", 2}, "s3://b/di": {"s3://b/di", 1}, "s3://b/dir/": {"s3://b/dir/**", 0}, "s3://b/d*": {"s3://b/d*", 0}} {
		server := fakes3.New(fakes3.Options{})
		server.AddBucket("b", fakes3.Flat("dir/", 50_000))
		d, err := pipeline.Dataset{Resources: []string{resource}}.FindFolders(t.Context(), server.Client(), pipeline.Options{})
		if got := int64(server.Stats().Requests); err != nil || d.Resources[0] != want.resource || got != want.requests {
			t.Errorf("%s: got %q in %d requests, %v", resource, d.Resources, got, err)
		}
	}
}
