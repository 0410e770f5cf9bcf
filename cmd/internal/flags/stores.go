package flags

import (
	"cmp"
	"os"
	"strings"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/gcs"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

// Drivers returns the drivers that the Access flags ask for. Another cloud's credentials must not go
// to the endpoint. So it is S3's alone if any of names is an address there, and else that of the first cloud named.
func Drivers(access pipeline.Access, effort lister.Options, names ...string) driver.Set {
	a := driver.Access{Anonymous: access.NoSignRequest, RequestPayer: effort.RequestPayer}
	set, first := drivers(a), ""
	for _, name := range names {
		if bucket, _, err := match.SplitURI(name); err == nil && match.InS3(bucket) {
			return set
		} else if err == nil && first == "" && bucket != local.Bucket {
			first, _ = driver.Split(bucket)
		}
	}
	if a.Endpoint = access.EndpointURL; first != "" {
		set[first] = drivers(a)[first]
	}
	return set
}

// drivers gives each scheme but S3's its driver. Making one does no I/O.
func drivers(access driver.Access) driver.Set {
	set := driver.Set{gcs.Scheme: gcs.New(access), "file": local.Driver{}}
	ServeAzure(set, azure.FromEnv(access))
	return set
}

// ServeAzure gives every scheme of Blob Storage and Data Lake Storage one driver.
func ServeAzure(set driver.Set, o azure.Options) {
	d := azure.New(o)
	for _, scheme := range []string{"az", "abfs", "abfss", "wasb", "wasbs"} {
		set[scheme] = d
	}
}

// RefusePath fails, with the form that works, if a resource is a local path or a relative file address.
func RefusePath(resource string) error {
	path, isFile := strings.CutPrefix(resource, "file:")
	if isFile && strings.HasPrefix(path, "///") || !isFile && strings.Contains(path, "://") {
		return nil
	}
	if rest, ok := strings.CutPrefix(path, "//localhost/"); ok {
		path = "/" + rest
	}
	path = strings.TrimPrefix(path, "//")
	first, _, _ := strings.Cut(path, "/")
	if _, err := os.Stat(first); err != nil && first != "" && !isFile {
		return nil // it may be a bucket that lacks its scheme
	}
	address, err := local.Address(path)
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		address = strings.TrimSuffix(address, "/") + "/**"
	}
	return cmp.Or(err, cli.Usagef("%q is a local path: write it as %q", resource, address))
}
