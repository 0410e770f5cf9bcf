package output_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/output"
)

// large takes three parts.
var large = bytes.Repeat([]byte("0123456789abcdef."), 1<<20)

func newServer(t *testing.T, faults fakes3.Faults) *fakes3.Server {
	server := fakes3.New(fakes3.Options{Faults: faults})
	server.AddBucket("out", nil)
	t.Cleanup(server.Close)
	return server
}

func unfinished(t *testing.T, server *fakes3.Server) (keys []string) {
	t.Helper()
	for _, u := range must(server.Client().ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String("out")})).Uploads {
		keys = append(keys, *u.Key)
	}
	return keys
}

func TestUploadAppearsOnCommit(t *testing.T) {
	for _, c := range []struct {
		data   []byte
		writes int // three find the region and try the rights
	}{{nil, 4}, {large[:100], 4}, {large, 8}} {
		server := newServer(t, fakes3.Faults{Region: "eu-west-1", RequesterPays: true})
		dst := must(output.Create(t.Context(), "s3://out/a b/list", output.CreateOptions{Client: server.Client(), Effort: lister.Options{RequestPayer: true}}))
		must(dst.Write(c.data))
		if _, ok := server.Object("out", "a b/list"); ok {
			t.Error("the object is there before the commit")
		}
		if err := dst.Commit(); err != nil {
			t.Fatal(err)
		}
		if o, ok := server.Object("out", "a b/list"); !ok || !bytes.Equal(o.Body, c.data) || server.Counts().Writes != c.writes {
			t.Errorf("%d of %d bytes in %d writes", len(o.Body), len(c.data), server.Counts().Writes)
		}
	}
}

func TestUploadLeavesNoParts(t *testing.T) {
	refused := errors.New("refused")
	for _, failing := range []string{"UploadPart", "CompleteMultipartUpload", "the context"} {
		server := newServer(t, fakes3.Faults{})
		must(server.Client().CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: aws.String("out"), Key: aws.String("list2")}))
		client := server.Client(s3.WithAPIOptions(func(stack *middleware.Stack) error {
			if stack.ID() == failing {
				return refused
			}
			return nil
		}))
		ctx, cancel := context.WithCancel(t.Context())
		dst := must(output.Create(ctx, "s3://out/list", output.CreateOptions{Client: client}))
		_, _ = dst.Write(large[:9<<20]) // Commit must report it too
		want := refused
		if failing == "the context" {
			cancel()
			want = context.Canceled
		}
		if err := dst.Commit(); !errors.Is(err, want) {
			t.Errorf("%s: %v", failing, err)
		}
		cancel()
		if _, ok := server.Object("out", "list"); ok || strings.Join(unfinished(t, server), " ") != "list2" {
			t.Errorf("%s: object %v, uploads %q", failing, ok, unfinished(t, server))
		}
	}
}

func TestMissingBucketShowsAtOnce(t *testing.T) {
	_, err := output.Create(t.Context(), "s3://typo/list", output.CreateOptions{Client: newServer(t, fakes3.Faults{}).Client()})
	if err == nil || !strings.Contains(err.Error(), `no bucket "typo"`) {
		t.Errorf("got %v", err)
	}
}
