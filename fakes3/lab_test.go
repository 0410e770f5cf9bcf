package fakes3_test

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

func TestParseCount(t *testing.T) {
	for text, want := range map[string]int{"0": 0, "010": 10, "20k": 20_000, "2M": 2e6, "2_000_000": 2e6, "1.5M": 1.5e6, "4.35k": 4350, "1G": 1e9} {
		if got, err := fakes3.ParseCount(text); got != want || err != nil {
			t.Errorf("%s: %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "2m", "2,000", "1_0", "k", "1e6", "1/2", "999999999999999999G"} {
		if n, err := fakes3.ParseCount(text); err == nil || !strings.Contains(err.Error(), "2_000_000") {
			t.Errorf("%q: %d, %v", text, n, err)
		}
	}
}

func TestLatencyLikeAWS(t *testing.T) {
	draw := func(opts fakes3.Options, target string, n int) (took []time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			opts.PageSize = 3
			s := newServer(t, opts, letters...)
			for range n {
				start := time.Now()
				get(s, target)
				took = append(took, time.Since(start))
			}
		})
		return took
	}
	aws, steady, other := fakes3.LikeAWS(), fakes3.LikeAWS(), fakes3.LikeAWS()
	steady.LatencyP99, other.Faults.Seed = 0, 1
	pages := draw(aws, "/b", 4000)
	if !slices.Equal(pages[:9], draw(aws, "/b", 9)) || slices.Equal(pages[:9], draw(other, "/b", 9)) {
		t.Error("the seed does not decide the draws")
	}
	slices.Sort(pages)
	if median, p99 := pages[2000], pages[3960]; (median-aws.Latency).Abs() > aws.Latency/20 || (p99-aws.LatencyP99).Abs() > aws.LatencyP99/10 {
		t.Errorf("median %v, 99th percentile %v", median, p99)
	}
	for target, want := range map[string]int{"/b": 80, "/b?max-keys=2": 60, "/b?max-keys=1": 40, "/b?prefix=a": 40, "/b?versions": 80, "/b/a": 40} {
		if got := draw(steady, target, 1)[0]; got != time.Duration(want)*time.Millisecond {
			t.Errorf("%s took %v", target, got)
		}
	}
}

func TestStatsAndLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		s := newServer(t, fakes3.Options{Latency: 80 * time.Millisecond, OnReply: fakes3.NewLogger(&log).Log})
		s.Put("b", fakes3.Object{Key: "a\n<b>", Body: []byte("four")})
		_, object := get(s, "/b/a%0A%3Cb%3E?X-Amz-Credential=secret")
		_, page := get(s, "/b?list-type=2&prefix=p&delimiter=/&start-after=p1&max-keys=5")
		s.SetFaults(fakes3.Faults{SlowDown: 1})
		_, refusal := get(s, "/b?versions&key-marker=k&version-id-marker=null")

		stats := s.Stats()
		if stats.Lists != 2 || stats.Gets != 1 || stats.Bytes != int64(len(object+page+refusal)) || math.Abs(stats.Cost-0.0000054) > 1e-12 ||
			!maps.Equal(stats.Faults, map[string]int{"slowdown": 1}) || !maps.Equal(stats.Errors, map[int]int{503: 1}) {
			t.Errorf("stats %+v", stats)
		}
		if want := ok(os.ReadFile("testdata/log-v1.jsonl")); !bytes.Equal(log.Bytes(), want) {
			t.Errorf("logged\n%s", &log)
		}
	})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestLoggerKeepsItsError(t *testing.T) {
	l := fakes3.NewLogger(fullDisk{})
	if l.Log(fakes3.Reply{}); !errors.Is(l.Err(), os.ErrClosed) {
		t.Error(l.Err())
	}
}

// A test of package servers compares many more with MinIO.
func TestConditionalReads(t *testing.T) {
	s := newServer(t, fakes3.Options{})
	s.Put("b", fakes3.Object{Key: "k", Body: []byte("0123456789"), ETag: "abc-2"})
	for _, c := range []struct {
		header, value string
		status        int
		body          string
	}{
		{"If-Match", `"abc-2"`, 200, "0123456789"}, {"If-Match", `"abc"`, 412, "PreconditionFailed"}, {"If-None-Match", `"abc-2"`, 304, ""},
		{"If-None-Match", `"abc"`, 200, "0123456789"}, {"Range", "bytes=-30", 206, "0123456789"}, {"Range", "bytes=10-", 416, "InvalidRange"},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/b/k", nil)
		r.Header.Set(c.header, c.value)
		s.ServeHTTP(w, r)
		if body := w.Body.String(); w.Code != c.status || body != c.body && (c.status < 400 || !strings.Contains(body, c.body) || strings.Contains(body, "0123")) {
			t.Errorf("%+v: %d %q", c, w.Code, body)
		}
	}
}

func TestIsolate(t *testing.T) {
	got := fakes3.Isolate([]string{"PATH=/bin", "AWS_PROFILE=prod", "S3_ENDPOINT_URL=x", "RCLONE_CONFIG_PROD_TYPE=s3", "RCLONE_CHECKERS=9", "no_proxy=corp"})
	if want := []string{"PATH=/bin", "RCLONE_CHECKERS=9", "NO_PROXY=127.0.0.1,::1,corp"}; !slices.Equal(got[:3], want) || !slices.Contains(got, "RCLONE_CONFIG="+os.DevNull) {
		t.Errorf("got %q", got)
	}
}
