package flags

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/pipeline"
)

// Drivers returns the drivers that the Access flags ask for. The endpoint is for the scheme of the
// first address among names, if there is one: another cloud's credentials must not go there.
func Drivers(access pipeline.Access, effort lister.Options, names ...string) driver.Set {
	a := driver.Access{Anonymous: access.NoSignRequest, RequestPayer: effort.RequestPayer}
	set := drivers(a)
	a.Endpoint = access.EndpointURL
	i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "://") })
	if i < 0 {
		return drivers(a)
	}
	if scheme, _ := driver.Split(strings.ToLower(names[i])); set[scheme] != nil {
		set[scheme] = drivers(a)[scheme]
	}
	return set
}

// RefusePath fails, with the form that works, if a resource is a local path or a relative file address.
func RefusePath(resource string) error {
	path, isFile := strings.CutPrefix(resource, "file:")
	if isFile && strings.HasPrefix(path, "///") || !isFile && strings.Contains(path, "://") {
		return nil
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
