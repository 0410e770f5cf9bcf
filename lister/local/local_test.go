package local_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/driver/drivertest"
	"github.com/s3scan/s3scan/lister/local"
)

func TestConformance(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("some of the keys can name no file")
	}
	drivertest.Listing(t, func(t *testing.T, keys []string) (driver.Driver, string, string) {
		dir := t.TempDir()
		for _, key := range keys {
			path := filepath.Join(dir, key)
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, nil, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		return local.Driver{}, "file://", strings.TrimPrefix(dir, "/") + "/"
	})
}
