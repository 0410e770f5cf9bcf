//go:build servers

package azure_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/s3scan/s3scan/fakes3/servers"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/driver/drivertest"
)

// Azurite verifies signatures and conditions, which the fake does not or may misread as we do.
func TestAzurite(t *testing.T) {
	connection, client := servers.Azurite(t), &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	c, err := container.NewClientFromConnectionString(connection, "data", &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: client}})
	if err == nil {
		_, err = c.Create(t.Context(), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	keys := []string{"k/A/1", "k/A-B/2", "k/a b+c%20&<d>=?#.csv", "k/u/\uE000", "k/u/\uFF5E/x", "k/u/😀/x", "k/u/😀a", "k/u/z"}
	for i := range 40 {
		keys = append(keys, fmt.Sprintf("k/flat/%02d", i))
	}
	slices.Sort(keys)
	for _, key := range keys {
		if _, err := c.NewBlockBlobClient(key).UploadBuffer(t.Context(), []byte("x"), nil); err != nil {
			t.Fatal(err)
		}
	}
	d := azure.New(azure.Options{ConnectionString: connection, Credential: token("unused")})
	for _, method := range []lister.Listing{lister.Auto, lister.Folders} {
		if got, err := list(t, nil, d, lister.Options{Listing: method}, "az://data", "k/"); err != nil || !slices.Equal(got, keys) {
			t.Errorf("%s: %q, %v", method, got, err)
		}
	}

	var got []string
	for q, more := (driver.Query{Bucket: "az://data", Prefix: "k/", StartAfter: "k/a b+c", MaxKeys: 7}), true; more; {
		page, err := d.List(t.Context(), client, q)
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range page.Objects {
			if got = append(got, o.Key); o.ETag != "9dd4e461268c8034f5c8564e155c67a6" || o.Size != 1 || o.Modified.IsZero() {
				t.Errorf("%+v", o)
			}
		}
		q.Token, more = page.Token, page.Truncated
	}
	if slices.Sort(got); !slices.Equal(got, keys[2:]) {
		t.Errorf("from a start: %q", got)
	}

	drivertest.Files(t, d, "az://data", large)
	wrong := azure.New(azure.Options{ConnectionString: strings.Replace(connection, "AccountKey=", "AccountKey=AAAA", 1), Credential: token("unused")})
	if _, err := list(t, nil, wrong, lister.Options{}, "az://data", "k/"); err == nil {
		t.Error("a wrong key was taken")
	}
}
