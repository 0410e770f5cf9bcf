package remote_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/pipeline/internal/blob/internal/remote"
)

func page(r *http.Request, status int, etag string) (*http.Response, error) {
	const text = "<html><body>Sign in</body></html>"
	header := http.Header{"Content-Type": {"text/html"}, "Etag": {etag}}
	return &http.Response{StatusCode: status, Header: header, Request: r, ContentLength: int64(len(text)), Body: io.NopCloser(strings.NewReader(text))}, nil
}

func store(t *testing.T, o remote.Object, size int) error {
	u, err := o.Create(t.Context(), remote.Condition{})
	if err != nil {
		return err
	}
	defer u.Abort()
	if _, err := u.Write(make([]byte, size)); err != nil {
		return err
	}
	return u.Commit()
}

const inParts = 8<<20 + 1

func TestAPortalStoresNothing(t *testing.T) {
	for operation, size := range map[string]int{"PUT x-id=PutObject": 1, "POST uploads": 1, "PUT partNumber=2": inParts, "POST uploadId": inParts} {
		for _, etag := range []string{"", `"page"`} {
			portal := func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
				if strings.HasPrefix(r.Method+" "+r.URL.RawQuery, operation) {
					return page(r, http.StatusOK, etag)
				}
				return next.Do(r)
			}
			bubble(t, operation+etag, fakes3.Faults{}, portal, func(t *testing.T, _ *fakes3.Server, o remote.Object) {
				o.Conn = o.Conn.With(s3conn.Options{RetryFor: -1})
				if err := store(t, o, size); !errors.Is(err, s3conn.NotS3) {
					t.Errorf("got %v", err)
				}
			})
		}
	}
}

func TestAPortalIsNeitherAFileNorItsAbsence(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusNotFound} {
		portal := func(r *http.Request, _ s3.HTTPClient) (*http.Response, error) { return page(r, status, `"page"`) }
		bubble(t, fmt.Sprint(status), fakes3.Faults{}, portal, func(t *testing.T, _ *fakes3.Server, o remote.Object) {
			_, statErr := o.Stat(t.Context())
			_, openErr := o.Open(t.Context())
			for _, err := range []error{statErr, openErr} {
				if !errors.Is(err, s3conn.NotS3) || errors.Is(err, fs.ErrNotExist) {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}

func TestAPolicyMayDemandConditions(t *testing.T) {
	policy := func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
		q := r.URL.Query()
		if (q.Get("x-id") == "PutObject" || r.Method == http.MethodPost && q.Has("uploadId")) && !conditional(r) {
			return refuse(r, http.StatusForbidden, "AccessDenied")
		}
		return next.Do(r)
	}
	for _, size := range []int{1, inParts} {
		bubble(t, fmt.Sprint(size), fakes3.Faults{}, policy, func(t *testing.T, _ *fakes3.Server, o remote.Object) {
			for _, size := range []int{size, size + 1} { // new, and then replaced
				if err := store(t, o, size); err != nil || must(o.Stat(t.Context())).Size != int64(size) {
					t.Errorf("%d bytes: %v", size, err)
				}
			}
		})
	}
}

func TestAWritesRefusalIsReadByItsCode(t *testing.T) {
	for _, code := range []string{"NotImplemented", "ThrottlingException", "RequestTimeoutException"} {
		refusals := 0
		server := func(r *http.Request, next s3.HTTPClient) (*http.Response, error) {
			if conditional(r) && (refusals == 0 || code == "NotImplemented") {
				refusals++
				return refuse(r, http.StatusBadRequest, code)
			}
			return next.Do(r)
		}
		bubble(t, code, fakes3.Faults{}, server, func(t *testing.T, _ *fakes3.Server, o remote.Object) {
			if _, err := o.Put(t.Context(), []byte("x"), remote.Condition{IfAbsent: true}); err != nil || refusals != 1 {
				t.Errorf("got %v after %d refusals", err, refusals)
			}
			o.Key += ".probe"
			if err := o.Probe(t.Context(), false); errors.Is(err, remote.ErrNoConditions) != (code == "NotImplemented") {
				t.Errorf("the probe gives %v", err)
			}
		})
	}
}
