package diff_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline/diff"
)

// encrypting answers HeadObject as S3 does for the keys that are named after an encryption.
type encrypting struct{ s3.HTTPClient }

func (e encrypting) Do(r *http.Request) (*http.Response, error) {
	reply, err := e.HTTPClient.Do(r)
	switch {
	case err != nil || r.Method != http.MethodHead:
	case strings.Contains(r.URL.Path, "kms"):
		reply.Header.Set("X-Amz-Server-Side-Encryption", "aws:kms")
	case strings.Contains(r.URL.Path, "customer"):
		reply.StatusCode = http.StatusBadRequest
	}
	return reply, err
}

func TestETags(t *testing.T) {
	one, two, zeros := strings.Repeat("a1", 16), strings.Repeat("b2", 16), strings.Repeat("0", 32)
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	put := func(key, a, b string) {
		server.Put("a", fakes3.Object{Key: key, Size: 1, ETag: a})
		server.Put("b", fakes3.Object{Key: key, Size: 1, ETag: b})
	}
	put("capitals", one, strings.ToUpper(one))
	put("corrupt", one, two)
	put("customer", one, two)
	put("kms", one, two)
	put("parts", one, two+"-2")
	put("zeros", zeros, zeros)
	client := s3.New(server.Client().Options(), func(o *s3.Options) { o.HTTPClient = encrypting{o.HTTPClient} })
	c := mustNew(t, diff.Side{Client: client, Resource: "s3://a"}, diff.Side{Client: client, Resource: "s3://b"}, diff.Options{})
	got, err := differences(t, c)
	if want := []string{"different corrupt", "unknown customer", "unknown kms", "unknown parts", "unknown zeros"}; err != nil || !slices.Equal(got, want) || server.Counts().Requests != 2+5 { // a 400 is tried twice
		t.Errorf("got %q, %v in %d requests", got, err, server.Counts().Requests)
	}

	for i := range 1200 {
		put(fmt.Sprint("many/", i), one, two)
	}
	_, err = differences(t, c)
	if r := c.Report(); err != nil || c.Summary().Different != 998 || r.Heads != 1999 || len(r.Warnings) != 1 {
		t.Errorf("got %+v, %v, %d heads, %q", c.Summary(), err, r.Heads, r.Warnings)
	}
}

func TestADirectoryBucketsETagProvesNoDifference(t *testing.T) {
	const bucket = "d--use1-az4--x-s3"
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.Put("a", fakes3.Object{Key: "k", Size: 1, ETag: strings.Repeat("a1", 16)})
	server.Put(bucket, fakes3.Object{Key: "k", Size: 1, ETag: strings.Repeat("b2", 16)})
	c := mustNew(t, diff.Side{Client: server.Client(), Resource: "s3://a"}, diff.Side{Client: server.Client(), Resource: "s3://" + bucket}, diff.Options{})
	if got, err := differences(t, c); err != nil || !slices.Equal(got, []string{"unknown k"}) || c.Report().Heads != 0 {
		t.Errorf("got %q, %v", got, err)
	}
}
