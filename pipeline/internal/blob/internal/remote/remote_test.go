package remote_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/remote"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A meddler stands between a client and its server.
type meddler func(r *http.Request, next s3.HTTPClient) (*http.Response, error)

type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(r *http.Request) (*http.Response, error) { return d(r) }

func honest(r *http.Request, next s3.HTTPClient) (*http.Response, error) { return next.Do(r) }

// bubble runs a test on the simulated clock, with the object s3://b/k, which does not exist yet.
func bubble(t *testing.T, name string, faults fakes3.Faults, m meddler, test func(*testing.T, *fakes3.Server, remote.Object)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			server := fakes3.New(fakes3.Options{Faults: faults})
			defer server.Close()
			server.AddBucket("b", nil)
			client := server.Client(func(o *s3.Options) {
				next := o.HTTPClient
				o.HTTPClient = doer(func(r *http.Request) (*http.Response, error) { return m(r, next) })
			})
			test(t, server, remote.Connect(client, lister.Options{}).Object("b", "k"))
		})
	})
}

func refuse(r *http.Request, status int, code string) (*http.Response, error) {
	body := "<Error><Code>" + code + "</Code></Error>"
	return &http.Response{StatusCode: status, Header: http.Header{}, Request: r, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func write(t *testing.T, o remote.Object, data []byte, c remote.Condition) error {
	u, err := o.Create(t.Context(), c)
	if err != nil {
		return err
	}
	defer u.Abort()
	_, _ = u.Write(data) // Commit reports it too
	return u.Commit()
}

var (
	text     = []byte(strings.Repeat("0123456789.", 30))
	twoParts = make([]byte, 8<<20+1)
)

func TestParse(t *testing.T) {
	for _, bucket := range []string{
		"b", "arn:aws:s3:eu-west-1:111122223333:accesspoint/ap", "arn:aws:s3:eu-west-1:111122223333:accesspoint:ap",
		"arn:aws:s3-outposts:eu-west-1:111122223333:outpost/op-01/accesspoint/ap",
	} {
		if got, key, err := remote.Parse("s3://" + bucket + "/a/*.csv"); got != bucket || key != "a/*.csv" {
			t.Errorf("%s: got %q, %q, %v", bucket, got, key, err)
		}
	}
	for _, address := range []string{"s3://b", "s3://b/a/", "s3:///k", "ftp://b/k"} {
		if _, _, err := remote.Parse(address); err == nil || !remote.IsAddress(address) {
			t.Errorf("%s is taken for an object or a file", address)
		}
	}
}

// breaking ends each body after n bytes, as then does.
func breaking(n int64, then func(*http.Request) error) meddler {
	return func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
		resp, err := next.Do(r)
		if err == nil && r.Method == http.MethodGet && resp.ContentLength > n && resp.StatusCode < 300 {
			resp.Body = struct {
				io.Reader
				io.Closer
			}{io.MultiReader(io.LimitReader(resp.Body, n), failing(func() error { return then(r) })), resp.Body}
		}
		return resp, err
	}
}

type failing func() error

func (f failing) Read([]byte) (int, error) { return 0, f() }

func reset(*http.Request) error { return io.ErrUnexpectedEOF }

func TestReadsResume(t *testing.T) {
	for name, m := range map[string]meddler{
		"whole":     honest,
		"reset":     breaking(100, reset),
		"early end": breaking(100, func(*http.Request) error { return io.EOF }),
		"silence":   breaking(100, func(r *http.Request) error { <-r.Context().Done(); return r.Context().Err() }),
	} {
		bubble(t, name, fakes3.Faults{Region: "eu-west-1"}, m, func(t *testing.T, server *fakes3.Server, o remote.Object) {
			for _, want := range [][]byte{text, {}} {
				must(o.Put(t.Context(), want, remote.Condition{}))
				r := must(o.Open(t.Context()))
				time.Sleep(time.Hour) // a slow reader is not a silent server
				if err := errors.Join(iotest.TestReader(r, want), r.Close()); err != nil {
					t.Error(err)
				}
				at := must(o.OpenAt(t.Context()))
				got := make([]byte, 400)
				n, err := at.ReadAt(got, 7)
				if !bytes.Equal(got[:n], want[min(7, len(want)):]) || !errors.Is(err, io.EOF) {
					t.Errorf("ReadAt gives %q, %v", got[:n], err)
				}
			}
			if got := server.Counts().Requests; name == "whole" && got != 8 {
				t.Errorf("%d requests", got)
			}
		})
	}
}

func TestAReadNeverMixesVersions(t *testing.T) {
	for _, ignored := range []string{"Nothing", "If-Match", "Range"} {
		m := func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			r.Header.Del(ignored)
			return breaking(100, reset)(r, next)
		}
		bubble(t, ignored+" ignored", fakes3.Faults{}, m, func(t *testing.T, _ *fakes3.Server, o remote.Object) {
			must(o.Put(t.Context(), text, remote.Condition{}))
			r := must(o.Open(t.Context()))
			defer r.Close()
			if ignored != "Range" {
				must(o.Put(t.Context(), text[1:], remote.Condition{}))
			}
			if got, err := io.ReadAll(r); len(got) != 100 || err == nil || errors.Is(err, remote.ErrChanged) != (ignored != "Range") {
				t.Errorf("%d bytes: %v", len(got), err)
			}
		})
	}
	bubble(t, "no headway", fakes3.Faults{}, breaking(0, reset), func(t *testing.T, _ *fakes3.Server, o remote.Object) {
		must(o.Put(t.Context(), text, remote.Condition{}))
		if _, err := o.Open(t.Context()); !errors.Is(err, lister.ErrUnreachable) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAMissingObjectIsToldFromADeniedOne(t *testing.T) {
	for allow, want := range map[string]error{"k": fs.ErrNotExist, "other/": fs.ErrPermission} {
		bubble(t, allow, fakes3.Faults{Allow: []string{allow}}, honest, func(t *testing.T, server *fakes3.Server, o remote.Object) {
			server.Put("b", fakes3.Object{Key: "k.bak"})
			_, statErr := o.Stat(t.Context())
			if _, err := o.Open(t.Context()); !errors.Is(err, want) || !errors.Is(statErr, want) {
				t.Errorf("got %v and %v", statErr, err)
			}
		})
	}
}

func conditional(r *http.Request) bool {
	return r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != ""
}

func TestConditions(t *testing.T) {
	var conditionals atomic.Int64
	for name, m := range map[string]meddler{
		"kept": honest,
		"refused": func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if conditional(r) {
				return refuse(r, http.StatusNotImplemented, "NotImplemented")
			}
			return next.Do(r)
		},
		"every other reply lost": func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			resp, err := next.Do(r)
			if conditional(r) && conditionals.Add(1)%2 == 1 && err == nil {
				return nil, errors.Join(resp.Body.Close(), io.ErrUnexpectedEOF)
			}
			return resp, err
		},
	} {
		bubble(t, name, fakes3.Faults{}, m, func(t *testing.T, server *fakes3.Server, o remote.Object) {
			first := must(o.Put(t.Context(), text, remote.Condition{IfAbsent: true}))
			if _, err := o.Put(t.Context(), nil, remote.Condition{IfAbsent: true}); !errors.Is(err, fs.ErrExist) {
				t.Errorf("a second creation gives %v", err)
			}
			if err := write(t, o, twoParts, remote.Condition{IfMatch: first}); err != nil {
				t.Error(err)
			}
			if err := write(t, o, nil, remote.Condition{IfMatch: first}); !errors.Is(err, remote.ErrChanged) {
				t.Errorf("a stale write gives %v", err)
			}
			if got, _ := server.Object("b", "k"); len(got.Body) != len(twoParts) {
				t.Errorf("the object has %d bytes", len(got.Body))
			}
		})
	}
	var rival func()
	overtake := func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
		if conditional(r) {
			rival()
		}
		return next.Do(r)
	}
	bubble(t, "overtaken after the look", fakes3.Faults{}, overtake, func(t *testing.T, server *fakes3.Server, o remote.Object) {
		rival = func() { server.Put("b", fakes3.Object{Key: "k"}) }
		if _, err := o.Put(t.Context(), text, remote.Condition{IfAbsent: true}); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWritesGetThrough(t *testing.T) {
	tries := 0
	for name, c := range map[string]struct {
		faults fakes3.Faults
		m      meddler
	}{
		"another region, and a 503 for every other try": {fakes3.Faults{Region: "eu-west-1"}, func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if tries++; tries%2 == 1 {
				return refuse(r, http.StatusServiceUnavailable, "SlowDown")
			}
			return next.Do(r)
		}},
		"a region that is none on a 200": {m: func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if !strings.Contains(r.Header.Get("Authorization"), "/us-east-1/") {
				return refuse(r, http.StatusBadRequest, "InvalidRegionName")
			}
			resp := must(next.Do(r))
			resp.Header.Set("X-Amz-Bucket-Region", "ENAM")
			return resp, nil
		}},
		"no signed Accept-Encoding": {fakes3.Faults{RefuseSignedEncoding: true}, honest},
		"Object Lock": {m: func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if r.Method == http.MethodPut && r.Header.Get("Content-Md5") == "" {
				return refuse(r, http.StatusBadRequest, "InvalidRequest")
			}
			return next.Do(r)
		}},
		"no multipart uploads": {m: func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if r.Method == http.MethodPost {
				return refuse(r, http.StatusNotImplemented, "NotImplemented")
			}
			return next.Do(r)
		}},
	} {
		bubble(t, name, c.faults, c.m, func(t *testing.T, server *fakes3.Server, o remote.Object) {
			err := write(t, o, text, remote.Condition{})
			if got, _ := server.Object("b", "k"); err != nil || !bytes.Equal(got.Body, text) {
				t.Errorf("%d bytes: %v", len(got.Body), err)
			}
		})
	}
}

func TestADeniedWriteFailsBeforeItsData(t *testing.T) {
	bubble(t, "denied", fakes3.Faults{RequesterPays: true}, honest, func(t *testing.T, server *fakes3.Server, o remote.Object) {
		if _, err := o.Create(t.Context(), remote.Condition{}); !errors.Is(err, lister.ErrDenied) || server.Counts().Requests != 1 {
			t.Errorf("got %v after %d requests", err, server.Counts().Requests)
		}
	})
}

func TestOnlyAnOldUploadIsTakenForAStray(t *testing.T) {
	bubble(t, "strays", fakes3.Faults{}, honest, func(t *testing.T, server *fakes3.Server, o remote.Object) {
		begin := func() string {
			return *must(server.Client().CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &o.Bucket, Key: &o.Key})).UploadId
		}
		begin()
		time.Sleep(7 * 24 * time.Hour)
		live := begin()
		time.Sleep(24 * time.Hour)
		if err := write(t, o, twoParts, remote.Condition{}); err != nil {
			t.Fatal(err)
		}
		left := must(server.Client().ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String("b")})).Uploads
		if len(left) != 1 || *left[0].UploadId != live {
			t.Errorf("%d uploads are left", len(left))
		}
	})
}
