package servers

import (
	"net/http"
	"testing"
)

// FakeGCS starts fake-gcs-server, an emulator of Google Cloud Storage, with these empty buckets.
// It stops when the test ends. The result is a value for STORAGE_EMULATOR_HOST.
func FakeGCS(t testing.TB, buckets ...string) (url string) {
	t.Helper()
	executable, err := Find("fake-gcs-server", "fake-gcs-server")
	if err != nil {
		t.Fatalf("fake-gcs-server is missing: install it with GOBIN=%s/fake-gcs-server/bin go install github.com/fsouza/fake-gcs-server@v1.56.1", cache())
	}
	p, port := programAt(t, executable), needPorts(t, 1)[0]
	url = "http://127.0.0.1:" + port
	data := p.folder("data")
	for _, name := range buckets {
		p.folder("data/" + name)
	}
	p.start("-scheme", "http", "-host", "127.0.0.1", "-port", port, "-external-url", url, "-backend", "memory", "-data", data, "-log-level", "error")
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	p.await(func() error {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/storage/v1/b", nil)
		if err != nil {
			return err
		}
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	})
	return url
}
