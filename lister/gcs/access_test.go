package gcs_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/gcs"
)

// TestMain names a key file that does not exist. Google's library then stops there, and never
// goes on to gcloud's file or a metadata server.
func TestMain(m *testing.M) {
	for _, name := range []string{"STORAGE_EMULATOR_HOST", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_QUOTA_PROJECT"} {
		_ = os.Unsetenv(name)
	}
	_ = os.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(os.DevNull, "no-key.json"))
	m.Run()
}

// answer is a Doer that sends nothing anywhere.
type answer func(*http.Request) (status int, body string)

func (a answer) Do(req *http.Request) (*http.Response, error) {
	status, body := a(req)
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body)), Request: req}, nil
}

const emptyPage = `{"kind":"storage#objects"}`

func list(t *testing.T, d *gcs.Driver, a answer) error {
	_, err := d.List(t.Context(), a, driver.Query{Bucket: "gs://b"})
	return err
}

// useKey writes a service account's key file whose tokens come from the handler, on loopback.
func useKey(t *testing.T, tokens http.HandlerFunc) {
	t.Helper()
	server := httptest.NewServer(tokens)
	t.Cleanup(server.Close)
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(map[string]string{
		"type": "service_account", "project_id": "own", "client_email": "scan@example.test", "token_uri": server.URL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	path := filepath.Join(t.TempDir(), "key.json")
	if err = errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
}

func TestOneTokenServesAllUntilItIsRefused(t *testing.T) {
	var issued atomic.Int32
	useKey(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token":"very-secret-token-%d","token_type":"Bearer","expires_in":3600}`, issued.Add(1))
	})
	d := gcs.New(driver.Access{RequestPayer: true})
	takes := func(token string) answer {
		return func(r *http.Request) (int, string) {
			if r.URL.Host != "storage.googleapis.com" || r.URL.Query().Get("userProject") != "own" {
				t.Errorf("it asks for %s", r.URL)
			}
			if got := r.Header.Get("Authorization"); got != "Bearer "+token {
				return 401, `{"error":{"code":401,"message":"Invalid ` + strings.TrimPrefix(got, "Bearer ") + `"}}`
			}
			return 200, emptyPage
		}
	}
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			if err := list(t, d, takes("very-secret-token-1")); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if err := list(t, d, takes("very-secret-token-2")); !errors.Is(err, driver.Credentials) || strings.Contains(err.Error(), "secret") {
		t.Errorf("refused: %v", err)
	}
	if err := list(t, d, takes("very-secret-token-2")); err != nil || issued.Load() != 2 {
		t.Errorf("after %d tokens: %v", issued.Load(), err)
	}
}

func TestCredentialsThatFailAreNotShown(t *testing.T) {
	never := answer(func(r *http.Request) (int, string) {
		t.Errorf("it asks for %s", r.URL)
		return 200, emptyPage
	})
	check := func(access driver.Access, want, secret string) {
		t.Helper()
		if err := list(t, gcs.New(access), never); !errors.Is(err, driver.Credentials) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("want %q without %q, got %v", want, secret, err)
		}
	}
	check(driver.Access{}, "no-key.json", "private")
	useKey(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "invalid_grant for "+r.FormValue("assertion"), http.StatusBadRequest)
	})
	check(driver.Access{}, "invalid_grant", "eyJ")
	check(driver.Access{Endpoint: "http://storage.example.test"}, "in the clear", "eyJ")
	check(driver.Access{Anonymous: true, RequestPayer: true}, "GOOGLE_CLOUD_QUOTA_PROJECT", "eyJ")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", `{"private_key":"hunter2"}`)
	check(driver.Access{}, "not its content", "hunter2")
}

func TestWhereRequestsGoWithoutCredentials(t *testing.T) {
	for _, c := range []struct {
		access         driver.Access
		emulator, want string
	}{
		{driver.Access{Anonymous: true}, "", "https://storage.googleapis.com"},
		{driver.Access{}, "127.0.0.1:4443", "http://127.0.0.1:4443"},
		{driver.Access{}, "https://127.0.0.1:4443/storage/v1/", "https://127.0.0.1:4443"},
		{driver.Access{Endpoint: "http://127.0.0.1:2/"}, "127.0.0.1:1", "http://127.0.0.1:2"},
	} {
		t.Setenv("STORAGE_EMULATOR_HOST", c.emulator)
		d := gcs.New(c.access)
		err := list(t, d, func(r *http.Request) (int, string) {
			if !strings.HasPrefix(r.URL.String(), c.want+"/storage/v1/b/b/o?") || len(r.Header) > 0 || r.URL.Query().Has("userProject") {
				t.Errorf("%+v: it asks for %s with %v", c, r.URL, r.Header)
			}
			return 200, emptyPage
		})
		if traits, _ := d.Traits(t.Context(), nil, "gs://b"); err != nil || traits.Sound != (c.emulator == "") {
			t.Errorf("%+v: %+v, %v", c, traits, err)
		}
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for _, c := range []struct {
		head                  bool
		status                int
		reason, message, says string
		want                  driver.Kind
	}{
		{false, 403, "forbidden", "No.", "storage.objects.list", driver.Denied},
		{true, 401, "required", "Anonymous caller.", "storage.objects.get", driver.Denied},
		{false, 403, "rateLimitExceeded", "Slow.", "Slow.", driver.Throttled},
		{false, 429, "rateLimitExceeded", "Slow.", "429", driver.Throttled},
		{false, 400, "required", "Bucket is a requester pays bucket but no user project provided.", "agree to pay", driver.Denied},
		{false, 404, "notFound", "Not Found", "404", driver.NoSuchBucket},
		{true, 404, "notFound", "The specified bucket does not exist.", "404", driver.NoSuchBucket},
		{true, 404, "notFound", "No such object: b/bucket does not exist", "404", driver.NoSuchKey},
		{true, 404, "", "<html>Not here</html>", "does not answer as", driver.BadReply},
	} {
		_, err := gcs.New(driver.Access{Anonymous: true}).List(t.Context(), answer(func(*http.Request) (int, string) {
			if c.reason == "" {
				return c.status, c.message
			}
			return c.status, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"errors":[{"reason":%q}]}}`, c.status, c.message, c.reason)
		}), driver.Query{Bucket: "gs://b", Prefix: "k", Head: c.head})
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
