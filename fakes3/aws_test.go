package fakes3_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3scan/s3scan/fakes3"
)

func TestListingsAsAWSSendsThem(t *testing.T) {
	s := newServer(t, fakes3.Options{}, "in/1", "in/2", "it's", "w\t\r\n\x02")
	_, page := get(s, "/b?list-type=2&delimiter=/&max-keys=1")
	token := "continuation-token=" + url.QueryEscape(regexp.MustCompile("<NextContinuationToken>(.*?)<").FindStringSubmatch(page)[1])
	for _, c := range []struct{ query, has, lacks string }{
		{"start-after=", "<StartAfter></StartAfter>", "<Error>"},
		{"start-after=a&delimiter=/&" + token, "<ContinuationToken>", "<StartAfter>"},
		{token, "<KeyCount>2<", "in/"}, // it stays past the folder, with no delimiter too
		{"max-keys=", "<MaxKeys>1000<", "<Error>"},
		{"prefix=it", "<Key>it&apos;s<", "it's"},
		{"prefix=w", "<Key>w\t\r\n&#x2;<", "&#xd;"},
		{"prefix=%Q", "<Error>", "<Key>"},
	} {
		if _, got := get(s, "/b?list-type=2&"+c.query); !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestConnectionsLikeAWS(t *testing.T) {
	opts := fakes3.Options{ConnectLatency: time.Second, RequestsPerConnection: 3, Faults: fakes3.LikeAWS().Faults}
	synctest.Test(t, func(t *testing.T) {
		client, got := newServer(t, opts).Client(), ""
		for range 7 {
			start := time.Now()
			ok(list(t.Context(), client, nil))
			got += fmt.Sprint(time.Since(start).Seconds())
		}
		if got != "1001001" {
			t.Errorf("the seconds of each request: %s", got)
		}
	})

	opts.ConnectLatency = 0
	s := newServer(t, opts)
	if err := s.Listen(""); err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	for i, query := range []string{"", "", "", "max-keys=x", ""} {
		resp := ok(client.Do(ok(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL()+"/b?"+query, nil)))) //nolint:bodyclose // it is, below
		ok(io.ReadAll(resp.Body))
		if resp.Body.Close(); resp.Close != (i == 2 || i == 3) || resp.ContentLength != -1 {
			t.Errorf("reply %d: closed %v, length %d", i, resp.Close, resp.ContentLength)
		}
	}
}

func TestLatencyRisesWithTheRate(t *testing.T) {
	for rate, want := range map[int]time.Duration{50: time.Second, 300: 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t, fakes3.Options{Latency: time.Second, BusyRate: 100})
			for range 5 * rate {
				go get(s, "/b")
				time.Sleep(time.Second / time.Duration(rate))
			}
			start := time.Now()
			if get(s, "/b"); (time.Since(start) - want).Abs() > want/50 {
				t.Errorf("%v at %d a second", time.Since(start), rate)
			}
		})
	}
}

func TestConditionalWritesAsOnAWS(t *testing.T) {
	s := newServer(t, fakes3.Options{})
	client, b, k := s.Client(noRetries), new("b"), new("k")
	want := func(err error, status string) {
		t.Helper()
		if (err == nil) != (status == "") || err != nil && !strings.Contains(err.Error(), "StatusCode: "+status) {
			t.Errorf("got %v, want status %q", err, status)
		}
	}
	_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: b, Key: k, IfMatch: new("x"), IfNoneMatch: new("*")})
	want(err, "501")

	put := func() { s.Put("b", fakes3.Object{Key: "k"}) }
	for _, c := range []struct {
		between func()
		none    *string
		status  string
	}{
		{func() { s.Put("b", fakes3.Object{Key: "other"}) }, new("*"), ""}, {put, nil, ""}, {put, new("*"), "412"},
		{func() { put(); s.Delete("b", "k") }, new("*"), "409"},
	} {
		s.Delete("b", "k")
		id := ok(client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: b, Key: k})).UploadId
		part := ok(client.UploadPart(t.Context(), &s3.UploadPartInput{Bucket: b, Key: k, UploadId: id, PartNumber: new(int32(1)), Body: strings.NewReader("x")}))
		c.between()
		_, err := client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
			Bucket: b, Key: k, UploadId: id, IfNoneMatch: c.none,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{PartNumber: new(int32(1)), ETag: part.ETag}}},
		})
		want(err, c.status)
	}
}

func TestSeaweedFSPagesPastEmptySegments(t *testing.T) {
	keys := []string{"/1", "/2", "a//1", "a//2", "a/z", "b"}
	client := newServer(t, fakes3.Options{PageSize: 1, Faults: fakes3.Faults{Dialect: fakes3.SeaweedFS}}, keys...).Client()
	for _, prefix := range []string{"", "a/"} {
		var got []string
		for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: new("b"), Prefix: &prefix}); pages.HasMorePages(); {
			got = append(got, names(ok(pages.NextPage(t.Context())))...)
		}
		if !slices.Equal(got, reference(keys, prefix, "", "")) {
			t.Errorf("under %q: %q", prefix, got)
		}
	}
}

func TestAListingOfAzureTakesLongerWithItsEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, keys := fakes3.New(fakes3.Options{Latency: time.Second, ProbeLatency: time.Millisecond}), fakes3.Flat("", 3000)
		s.AddBucket("b", keys)
		for query, want := range map[string]time.Duration{"": time.Second, "maxresults=1": time.Millisecond, "startFrom=" + keys.Key(2990): 10 * time.Millisecond} {
			start := time.Now()
			if get(s, "/"+fakes3.AzureAccount+"/b?comp=list&"+query); time.Since(start) != want {
				t.Errorf("%q took %v, want %v", query, time.Since(start), want)
			}
		}
	})
}
