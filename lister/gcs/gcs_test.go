package gcs_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/driver/drivertest"
	"github.com/s3scan/s3scan/lister/gcs"
)

// large takes three parts.
const large = 17 << 20

// serve returns a server that has the bucket b, and its driver.
func serve(t *testing.T, opts fakes3.Options, keys fakes3.Keys) (*fakes3.Server, *gcs.Driver) {
	t.Helper()
	server := fakes3.New(opts)
	t.Cleanup(server.Close)
	server.AddBucket("b", keys)
	if err := server.Listen(""); err != nil {
		t.Fatal(err)
	}
	return server, gcs.New(driver.Access{Endpoint: server.URL(), Anonymous: true})
}

func TestConformance(t *testing.T) {
	for name, opts := range map[string]fakes3.Options{
		"healthy":     {},
		"short pages": {PageSize: 50, Faults: fakes3.Faults{Short: 0.3, Empty: 0.3, EmptyStart: 1}},
		"faults":      {Faults: fakes3.Faults{SlowDown: 0.03, Internal: 0.03, Reset: 0.03, Cut: 0.05, Garbage: 0.03, Chunked: true}},
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Listing(t, func(t *testing.T, keys []string) (driver.Driver, string, string) {
				_, d := serve(t, opts, fakes3.Sorted(keys...))
				return d, "gs://b", ""
			})
		})
	}
	_, d := serve(t, fakes3.Options{}, nil)
	drivertest.Files(t, d, "gs://b", large)
}

// On a real clock, a busy machine would have requests doubled.
func TestRoundTripsOfOneFolder(t *testing.T) { synctest.Test(t, listOneFolder) }

func listOneFolder(t *testing.T) {
	const pages = 100
	server := fakes3.New(fakes3.Options{})
	defer server.Close()
	server.AddBucket("b", fakes3.Flat("", pages*1000))
	d := gcs.New(driver.Access{Endpoint: "http://127.0.0.1", Anonymous: true}) // in process, by the lister's client
	l, err := lister.New(server.Client(), lister.Options{Drivers: driver.Set{gcs.Scheme: d}})
	if err != nil {
		t.Fatal(err)
	}
	keys, starts := 0, map[string]bool{}
	err = l.Run(t.Context(), []lister.Job{{Bucket: "gs://b", Work: lister.Under("")}}, func(p lister.Page) error {
		keys += len(p.Objects)
		return nil
	})
	for _, r := range server.Log() {
		starts[r.StartAfter] = true
	}
	if n := server.Counts().Requests; err != nil || keys != pages*1000 || n > 3*pages+10 || len(starts) < 10 {
		t.Errorf("%d keys in %d requests from %d starts: %v", keys, n, len(starts), err)
	}
}

// losing loses the reply to every other request.
type losing struct {
	*http.Client
	requests int
}

var errLost = errors.New("the reply was lost")

func (l *losing) Do(req *http.Request) (*http.Response, error) {
	resp, err := l.Client.Do(req)
	if l.requests++; err == nil && l.requests%2 == 1 {
		return nil, errors.Join(errLost, resp.Body.Close())
	}
	return resp, err
}

func TestAnUploadOutlivesLostReplies(t *testing.T) {
	server, d := serve(t, fakes3.Options{}, nil)
	content, client := make([]byte, large), &losing{Client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	twice := func(ctx context.Context, once func(context.Context, driver.Doer) error) error {
		if err := once(ctx, client); !errors.Is(err, errLost) {
			return err
		}
		return once(ctx, client)
	}
	upload := driver.Upload{Content: io.NewSectionReader(bytes.NewReader(content), 0, large), Condition: driver.Condition{IfAbsent: true}}
	_, err := d.Write(t.Context(), twice, "gs://b", "k", upload)
	if o, _ := server.Object("b", "k"); err != nil || !bytes.Equal(o.Body, content) || client.requests != 8 {
		t.Errorf("%d bytes after %d requests: %v", len(o.Body), client.requests, err)
	}
}

func TestARivalDuringAnUploadWins(t *testing.T) {
	server, d := serve(t, fakes3.Options{}, nil)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	overtaken := func(ctx context.Context, once func(context.Context, driver.Doer) error) error {
		defer server.Put("b", fakes3.Object{Key: "k", Body: []byte("rival")})
		return once(ctx, client)
	}
	upload := driver.Upload{Content: io.NewSectionReader(bytes.NewReader(make([]byte, large)), 0, large), Condition: driver.Condition{IfAbsent: true}}
	_, err := d.Write(t.Context(), overtaken, "gs://b", "k", upload)
	if n := server.Counts().Writes; !errors.Is(err, driver.Changed) || n != 4 {
		t.Errorf("after %d requests: %v", n, err)
	}
}
