package checkpoint_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
)

func TestResumingAgainstAnotherEndpointIsRefused(t *testing.T) {
	server := fakes3.New(fakes3.Options{PageSize: 10})
	server.AddBucket("b", fakes3.Flat("", 1000))
	path := filepath.Join(t.TempDir(), "c")
	for _, endpoint := range []string{"http://one", "http://ONE/", "http://other", "http://one"} {
		client := server.Client(func(o *s3.Options) { o.BaseEndpoint = &endpoint }) // in process, whatever the name
		scan, err := pipeline.New(client, pipeline.Dataset{Resources: []string{"s3://b/*"}}, pipeline.Options{Effort: lister.Options{MaxRequests: 10}})
		if err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(path) // at first there is none
		c, err := checkpoint.Open(path, scan, checkpoint.Options{})
		if endpoint == "http://other" {
			after, _ := os.ReadFile(path)
			if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "begun against http://one,") || !bytes.Equal(before, after) {
				t.Fatalf("got %v, and the file went from %q to %q", err, before, after)
			}
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range c.Objects(t.Context()) {
			if err != nil { // the requests are used up
				break
			}
		}
		if err := c.Close(); err != nil || c.Report().Resumed != (before != nil) {
			t.Errorf("%s: resumed: %v: %v", endpoint, c.Report().Resumed, err)
		}
	}
}
