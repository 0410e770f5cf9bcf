package flags

import (
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/gcs"
	"github.com/s3scan/s3scan/lister/local"
)

// drivers gives each scheme but S3's its driver. Making one does no I/O.
func drivers(access driver.Access) driver.Set {
	set := driver.Set{}
	serve := func(d driver.Driver, schemes ...string) {
		for _, scheme := range schemes {
			set[scheme] = d
		}
	}

	// Google Cloud Storage.
	serve(gcs.New(access), gcs.Scheme)

	// Azure Blob Storage and Data Lake Storage.
	serve(azure.New(azure.FromEnv(access)), "az", "abfs", "abfss", "wasb", "wasbs")

	// Local folders.
	serve(local.Driver{}, "file")
	return set
}
