package pipeline_test

import (
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/gcs"
)

// TestSimulationOnGCS scans the worlds of TestSimulation through the JSON API. The fake's client
// keeps every request in process, whichever host it names.
func TestSimulationOnGCS(t *testing.T) {
	t.Setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "payer")
	first, worlds := numberFromEnv(t, "SEED", 0), numberFromEnv(t, "SOAK", 100)
	for seed := first; seed < first+worlds && !t.Failed(); seed++ {
		w := newWorld(seed)
		for i, resource := range w.dataset.Resources {
			w.dataset.Resources[i] = strings.Replace(resource, "s3://", "gs://", 1)
		}
		f := &w.server.Faults
		f.Dialect, f.Region, w.onAWS = "", "", false
		w.mayFail = f.StuckToken || f.CycleToken || w.effort.MaxRequests > 0 || w.effort.RetryFor <= 0
		endpoint := drawFrom(w, "https://storage.googleapis.com", "http://127.0.0.1") // believed, and not
		w.effort.Drivers = driver.Set{gcs.Scheme: gcs.New(driver.Access{Endpoint: endpoint, Anonymous: true, RequestPayer: f.RequesterPays})}
		if _, err := w.simulate(t); err != nil {
			t.Errorf("SEED=%d SOAK=1: %v\n%v", seed, err, w)
		}
	}
}
