package job_test

import (
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/checkpoint"
	"github.com/s3scan/s3scan/pipeline/hints"
	"github.com/s3scan/s3scan/pipeline/output"
	"github.com/s3scan/s3scan/pipeline/saved"
	"github.com/s3scan/s3scan/pipeline/shard"
	"github.com/s3scan/s3scan/pipeline/state"
)

func errorOf[T any](_ T, err error) error { return err }

func TestTheLibraryRefusesAnAddressWithoutItsSecret(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	ctx, client := t.Context(), server.Client()
	scan, err := pipeline.New(client, pipeline.Dataset{Resources: []string{"s3://b/*"}}, pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"http://127.0.0.1/k?X-Amz-Signature=hush", "s3a://KEY:hush@b/k", "s3://b/k?X-Amz-Signature=hush"} {
		for who, err := range map[string]error{
			"dataset":    errorOf(pipeline.New(client, pipeline.Dataset{Resources: []string{name}}, pipeline.Options{})),
			"checkpoint": errorOf(checkpoint.Open(name, scan, checkpoint.Options{})),
			"hints":      errorOf(hints.Open(ctx, name, scan)),
			"output":     errorOf(output.Create(ctx, name, output.CreateOptions{Client: client})),
			"saved":      errorOf(saved.Open(ctx, name, saved.Options{Client: client})),
			"shard":      errorOf(shard.Open(ctx, shard.Place{Path: name, Client: client})),
			"state":      errorOf(state.Open(name, state.Options{})),
		} {
			if err == nil || strings.Contains(err.Error(), "hush") {
				t.Errorf("%s, given %s: %v", who, name, err)
			}
		}
	}
}
