package fakes3_test

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/s3scan/s3scan/fakes3"
)

// googleClient returns Google's own client of a server that has the bucket b.
func googleClient(t *testing.T, opts fakes3.Options, keys ...string) (*fakes3.Server, *storage.ObjectsService) {
	t.Helper()
	server := fakes3.New(opts)
	t.Cleanup(func() { server.Close() })
	server.AddBucket("b", fakes3.Sorted(keys...))
	if err := server.Listen(""); err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	service, err := storage.NewService(t.Context(), option.WithEndpoint(server.URL()+"/storage/v1/"), option.WithHTTPClient(client), option.WithoutAuthentication(), option.WithTelemetryDisabled())
	if err != nil {
		t.Fatal(err)
	}
	return server, service.Objects
}

func googleStatus(err error) int {
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e.Code
	}
	return 0
}

// The cases are what recordings of the service show.
func TestGCSListsAsRecorded(t *testing.T) {
	keys := []string{"d/a/", "d/a/1", "d/a/m/1", "d/a/z", "d/a0", "d/b/1", "d/b/2", "d/c", "p/a b", "p/a+b", "p/\"<\\\t", "p/\uFFFD", "u/\uE000", "u/\U00010000"}
	for _, opts := range []fakes3.Options{{}, {PageSize: 1}, {PageSize: 3, Faults: fakes3.Faults{Empty: 0.4, Short: 0.4, EmptyStart: 1}}} {
		_, objects := googleClient(t, opts, keys...)
		for _, c := range []struct{ prefix, delimiter, start, end, want string }{
			{"d/", "", "d/a0", "d/b/2", "d/a0|d/b/1"},
			{"d/", "", "d/c", "d/a", ""},
			{"d/b", "", "e", "f", ""},
			{"d/", "/", "", "", "d/a/|d/a0|d/b/|d/c"},
			{"d/", "/", "d/a/m", "", "d/a/|d/a0|d/b/|d/c"},
			{"d/", "/", "d/b/3", "", "d/c"},
			{"d/a/", "/", "", "", "d/a/|d/a/1|d/a/m/|d/a/z"},
			{"p/a ", "", "", "", "p/a b"},
			{"p/\"", "", "", "", "p/\"<\\\t"},
			{"p/\xff", "", "", "", "p/\uFFFD"},
			{"u/", "", "u/\uE001", "", "u/\U00010000"},
		} {
			var got []string
			err := objects.List("b").Prefix(c.prefix).Delimiter(c.delimiter).StartOffset(c.start).EndOffset(c.end).Pages(t.Context(), func(page *storage.Objects) error {
				got = append(got, page.Prefixes...)
				for _, o := range page.Items {
					got = append(got, o.Name)
				}
				return nil
			})
			if slices.Sort(got); err != nil || strings.Join(got, "|") != c.want {
				t.Errorf("pages of %d, %+q: got %q, %v", opts.PageSize, c, got, err)
			}
		}
	}

	server, objects := googleClient(t, fakes3.Options{}, keys...)
	if page, err := objects.List("b").MaxResults(0).Do(); err != nil || page.Kind != "storage#objects" || len(page.Items) > 0 || page.NextPageToken != "" {
		t.Errorf("maxResults=0: %+v, %v", page, err)
	}
	if page, err := objects.List("b").Fields("items(name)", "nextPageToken").Do(); err != nil || page.Kind != "" || page.Items[1].Name != "d/a/1" || page.Items[1].Size != 0 {
		t.Errorf("fields: %+v, %v", page, err)
	}
	for i, call := range []*storage.ObjectsListCall{objects.List("b").MaxResults(-1), objects.List("b").PageToken("made-up"), objects.List("b").Fields("items(nome)")} {
		if _, err := call.Do(); googleStatus(err) != http.StatusBadRequest {
			t.Errorf("bad call %d: %v", i, err)
		}
	}
	if n := server.Counts(); n.Lists != 5 || n.Requests != 5 {
		t.Errorf("counts: %+v", n)
	}
}

func TestGCSWritesOnACondition(t *testing.T) {
	server, objects := googleClient(t, fakes3.Options{})
	for _, size := range []int{0, 10, 600 << 10} { // the last is a resumable upload
		content, name := bytes.Repeat([]byte("x"), size), "a b/c+d"
		put := func(generation int64) (*storage.Object, error) {
			return objects.Insert("b", &storage.Object{Name: name}).IfGenerationMatch(generation).Media(bytes.NewReader(content), googleapi.ChunkSize(256<<10)).Do()
		}
		first, err := put(0)
		if sum := md5.Sum(content); err != nil || first.Md5Hash != base64.StdEncoding.EncodeToString(sum[:]) {
			t.Fatalf("%d bytes: %+v, %v", size, first, err)
		}
		second, err := put(first.Generation)
		if err != nil {
			t.Fatal(err)
		}
		for _, stale := range []int64{0, first.Generation} {
			if _, err := put(stale); googleStatus(err) != http.StatusPreconditionFailed {
				t.Errorf("generation %d: %v", stale, err)
			}
		}
		if o, err := objects.Get("b", name).Do(); err != nil || o.Generation != second.Generation || int(o.Size) != size {
			t.Errorf("metadata: %+v, %v", o, err)
		}
		reply, err := objects.Get("b", name).Download()
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(reply.Body)
		if o, _ := server.Object("b", name); errors.Join(err, reply.Body.Close()) != nil || !bytes.Equal(got, content) || !bytes.Equal(o.Body, content) {
			t.Errorf("read %d of %d bytes: %v", len(got), size, err)
		}
		if err := objects.Delete("b", name).IfGenerationMatch(first.Generation).Do(); googleStatus(err) != http.StatusPreconditionFailed {
			t.Errorf("stale delete: %v", err)
		}
		if err := objects.Delete("b", name).Do(); err != nil {
			t.Fatal(err)
		}
		if _, err := objects.Get("b", name).Do(); googleStatus(err) != http.StatusNotFound {
			t.Errorf("after a delete: %v", err)
		}
	}
}

func TestGCSFaults(t *testing.T) {
	server, objects := googleClient(t, fakes3.Options{}, "a", "b")
	for text, want := range map[string]int{"slowdown=1": 429, "internal=1": 500, "allow=x/": 403, "requester-pays": 400, "cut=1": 0, "reset=1": 0, "drop-after=1": 0} {
		faults, err := fakes3.ParseFaults(text)
		if err != nil {
			t.Fatal(err)
		}
		server.SetFaults(faults)
		if _, err := objects.List("b").Do(); err == nil || googleStatus(err) != want {
			t.Errorf("%s: %v", text, err)
		}
	}
}
