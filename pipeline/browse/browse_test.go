package browse_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/pipeline/browse"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A script answers in the process, with its bodies in turn, and then with the last for ever.
type script struct {
	server  string
	bodies  []string
	queries []string
}

func (s *script) Do(r *http.Request) (*http.Response, error) {
	body, status := s.bodies[min(len(s.queries), len(s.bodies)-1)], http.StatusOK
	s.queries = append(s.queries, r.URL.RawQuery)
	if strings.HasPrefix(body, "<Error>") {
		status = http.StatusNotFound
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Server": {s.server}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (s *script) browser() browse.Browser {
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), UsePathStyle: true, HTTPClient: s, Credentials: aws.AnonymousCredentials{},
	})
	return browse.Browser{Conn: s3conn.New(client, s3conn.Options{RetryFor: -1})}
}

func into[T any](all *[]T) func([]T) error {
	return func(page []T) error {
		*all = append(*all, page...)
		return nil
	}
}

func TestLevelTakesARequestAPage(t *testing.T) {
	server := fakes3.New(fakes3.Options{})
	want := []string{"", "a b+c%", "a\x01/"}
	for i := range 1200 {
		want = append(want, fmt.Sprintf("f%04d", i), fmt.Sprintf("f%04d/", i))
	}
	slices.Sort(want)
	for _, name := range want {
		if strings.HasSuffix(name, "/") {
			name += "deeper/x"
		}
		server.Put("b", fakes3.Object{Key: "d/" + name})
	}
	server.Put("b", fakes3.Object{Key: "e"})
	var got []browse.Entry
	err := browse.Browser{Conn: s3conn.New(server.Client(), s3conn.Options{})}.Level(t.Context(), "b", "d/", into(&got))
	same := slices.EqualFunc(got, want, func(e browse.Entry, name string) bool { return e.Name == name })
	if requests := server.Counts().Requests; err != nil || !same || requests != 3 {
		t.Errorf("%d names of %d in %d requests: %v", len(got), len(want), requests, err)
	}
}

func TestBadRepliesAreNoShortList(t *testing.T) {
	const more = "<IsTruncated>true</IsTruncated>"
	const again = "<NextContinuationToken>t</NextContinuationToken><ContinuationToken>t</ContinuationToken><Owner></Owner>" +
		"<NextKeyMarker>t</NextKeyMarker><NextPartNumberMarker>1</NextPartNumberMarker>"
	for name, ask := range map[string]func(browse.Browser) error{
		"buckets": func(b browse.Browser) error { return b.Buckets(t.Context(), into(new([]browse.Entry))) },
		"level":   func(b browse.Browser) error { return b.Level(t.Context(), "b", "", into(new([]browse.Entry))) },
		"uploads": func(b browse.Browser) error { return b.Uploads(t.Context(), "b", "", into(new([]browse.Upload))) },
		"parts": func(b browse.Browser) error {
			_, err := b.Size(t.Context(), browse.Upload{Bucket: "b", Key: "k", ID: "1"})
			return err
		},
	} {
		// A bad page is tried twice. A token is bad only when it comes again, on the second page.
		for body, requests := range map[string]int{"": 2, "<html><body>Sign in</body></html>": 2, "{}": 2, "<R>" + more + "</R>": 2, "<R>" + more + again + "</R>": 3} {
			s := script{bodies: []string{body}}
			if err := ask(s.browser()); !errors.Is(err, lister.ErrBadReply) || len(s.queries) != requests {
				t.Errorf("%s, given %q: %v after %d requests", name, body, err, len(s.queries))
			}
		}
	}
}

func TestBucketsFollowTheirToken(t *testing.T) {
	s := script{bodies: []string{
		"<R><Buckets><Bucket><Name>a</Name></Bucket></Buckets><ContinuationToken>t</ContinuationToken></R>",
		"<R><Buckets><Bucket><Name>b</Name></Bucket></Buckets></R>",
	}}
	var got []browse.Entry
	err := s.browser().Buckets(t.Context(), into(&got))
	if err != nil || !slices.Equal(got, []browse.Entry{{Name: "s3://a/"}, {Name: "s3://b/"}}) || !strings.Contains(s.queries[1], "continuation-token=t") {
		t.Errorf("got %v, %v for %q", got, err, s.queries)
	}
}

func TestUploads(t *testing.T) {
	const (
		none  = "<R><Bucket>b</Bucket></R>"
		first = "<R><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated><NextKeyMarker>d/a%2Bb</NextKeyMarker>" +
			"<NextUploadIdMarker>1</NextUploadIdMarker><Upload><Key>d/a%2Bb</Key></Upload></R>"
		last    = "<R><Bucket>b</Bucket><Upload><Key>d/c+d</Key></Upload><Upload><Key>e</Key></Upload></R>"
		encoded = "<R><Bucket>b</Bucket><EncodingType>url</EncodingType><Upload><Key>d/c+d</Key></Upload><Upload><Key>e</Key></Upload></R>"
	)
	for _, c := range []struct {
		script
		keys, lastQuery string
	}{
		{script{server: "AmazonS3", bodies: []string{none}}, "", "prefix=d%2F"},
		{script{server: "MinIO", bodies: []string{none, encoded}}, "d/c d;", "encoding-type=url&uploads="},
		{script{bodies: []string{"<R><Bucket>b</Bucket><Upload><Key>d/c%2Bd</Key></Upload></R>", last}}, "d/c+d;", "prefix=d%2F"}, // as Ceph
		{script{server: "SeaweedFS 4", bodies: []string{"<R><Bucket>b</Bucket><EncodingType>url</EncodingType></R>", last}}, "d/c+d;", "prefix=d%2F"},
		{script{bodies: []string{first, encoded}}, "d/a+b;d/c d;", "key-marker=d%2Fa%2Bb&prefix=d%2F&upload-id-marker=1"},
	} {
		var got []browse.Upload
		err := c.browser().Uploads(t.Context(), "b", "d/", into(&got))
		keys := ""
		for _, u := range got {
			keys += u.Key + ";"
		}
		if err != nil || keys != c.keys || len(c.queries) != len(c.bodies) || !strings.Contains(c.queries[len(c.queries)-1], c.lastQuery) {
			t.Errorf("got %q, %v for %q", keys, err, c.queries)
		}
	}
}

func TestSize(t *testing.T) {
	u := browse.Upload{Bucket: "b", Key: "k", ID: "1"}
	s := script{bodies: []string{
		"<R><IsTruncated>true</IsTruncated><NextPartNumberMarker>1</NextPartNumberMarker><Part><Size>5</Size></Part></R>",
		"<R><IsTruncated>false</IsTruncated><Part><Size>7</Size></Part></R>",
		"<Error><Code>NoSuchUpload</Code></Error>",
	}}
	if n, err := s.browser().Size(t.Context(), u); n != 12 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	if _, err := s.browser().Size(t.Context(), u); !errors.Is(err, browse.ErrUploadGone) {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryBucketIsAskedForTheWholeFolder(t *testing.T) {
	const bucket = "d--use1-az4--x-s3"
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.AddBucket(bucket, fakes3.Sorted("d/0a", "d/0b/k", "d/1"))
	var names []string
	err := browse.Browser{Conn: s3conn.New(server.Client(), s3conn.Options{})}.Level(t.Context(), bucket, "d/0", func(entries []browse.Entry) error {
		for _, e := range entries {
			names = append(names, e.Name)
		}
		return nil
	})
	if err != nil || !slices.Equal(names, []string{"0a", "0b/"}) {
		t.Errorf("got %q, %v", names, err)
	}
}
