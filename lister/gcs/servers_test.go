//go:build servers

package gcs_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3/servers"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/driver/drivertest"
	"github.com/s3scan/s3scan/lister/gcs"
)

func TestOnFakeGCSServer(t *testing.T) {
	t.Setenv("STORAGE_EMULATOR_HOST", servers.FakeGCS(t, "files", "keys"))
	d, client := gcs.New(driver.Access{}), &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	t.Run("files", func(t *testing.T) { drivertest.Files(t, d, "gs://files", large) })
	t.Run("listing", func(t *testing.T) {
		drivertest.Listing(t, func(t *testing.T, keys []string) (driver.Driver, string, string) {
			try := func(ctx context.Context, once func(context.Context, driver.Doer) error) error {
				return once(ctx, client)
			}
			for _, key := range keys {
				if _, err := d.Write(t.Context(), try, "gs://keys", key, driver.Upload{Content: io.NewSectionReader(strings.NewReader("x"), 0, 1)}); err != nil {
					t.Fatal(err)
				}
			}
			return d, "gs://keys", ""
		})
	})
}
