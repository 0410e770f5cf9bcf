// Package azure is the driver for Azure Blob Storage and Data Lake Storage, by the Blob API.
//
// A flat account is listed from any start, so in parallel within one folder. An account with a
// hierarchical namespace is listed by folders, and so is one that does not say which it is.
package azure

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// Options say where the accounts are, and who asks. The first of ConnectionString, SAS, Key and
// Credential that is set, and is not for another account than the address names, is used.
type Options struct {
	// Access has an Endpoint that is the URL of the account, in place of the ConnectionString.
	driver.Access
	ConnectionString string
	// Account is that of an az:// address, and of the SAS and the Key.
	Account, SAS, Key string
	// Credential, if nil, is azidentity's DefaultAzureCredential.
	Credential azcore.TokenCredential
}

// FromEnv returns the Options in the variables that the Azure CLI reads.
func FromEnv(access driver.Access) Options {
	return Options{
		Access: access, ConnectionString: os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), Account: os.Getenv("AZURE_STORAGE_ACCOUNT"),
		SAS: os.Getenv("AZURE_STORAGE_SAS_TOKEN"), Key: os.Getenv("AZURE_STORAGE_KEY"),
	}
}

// A Driver is a [driver.Driver] and a [driver.Files].
type Driver struct {
	opts     Options
	secrets  []string
	identity func() (azcore.TokenCredential, error)

	mu         sync.Mutex
	containers map[string]*container.Client
}

// New returns a Driver, which looks for credentials at its first request.
func New(opts Options) *Driver {
	return &Driver{opts: opts, secrets: opts.secrets(), containers: map[string]*container.Client{}, identity: sync.OnceValues(func() (azcore.TokenCredential, error) {
		if opts.Credential != nil {
			return opts.Credential, nil
		}
		return azidentity.NewDefaultAzureCredential(nil)
	})}
}

const pageSize = 5000

// Traits asks for the kind of the account, which anonymous callers and some others are not told.
func (d *Driver) Traits(ctx context.Context, doer driver.Doer, bucket string) (driver.Traits, error) {
	t := driver.Traits{ByFolders: true, WholeFolders: true, PageSize: pageSize, NoVersions: "versions of Azure blobs cannot be listed yet"}
	c, err := d.container(bucket)
	if err != nil || d.opts.Anonymous {
		return t, err
	}
	h, err := d.headers(ctx, &request{http: doer, bucket: bucket, role: reader, build: func(ctx context.Context, c *container.Client) error {
		_, err := c.GetAccountInfo(ctx, nil)
		return err
	}})
	switch refusedAs(err).status {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusNotImplemented:
		return t, nil // if the listing is refused too, that says why
	}
	if err == nil && strings.EqualFold(h.Get("X-Ms-Is-Hns-Enabled"), "false") {
		t.ByFolders, t.WholeFolders, t.Inclusive, t.UTF16, t.Sound = false, false, true, true, azureHost.MatchString(c.URL())
	}
	return t, err
}

// List makes one try at one query.
func (d *Driver) List(ctx context.Context, doer driver.Doer, q driver.Query) (driver.Page, error) {
	switch {
	case q.Head:
		return d.find(ctx, doer, q)
	case strings.HasPrefix(q.Token, askParent):
		return d.throughFile(ctx, doer, q)
	}
	page, err := d.list(ctx, doer, q)
	if e, end := refusedAs(err), strings.LastIndexByte(q.Prefix, '/'); mayCrossFile(e) && end > 0 && q.Token == "" && q.StartAfter == "" {
		return driver.Page{Truncated: true, Token: askParent + q.Prefix[:end]}, nil
	}
	return page, err
}

func (d *Driver) list(ctx context.Context, doer driver.Doer, q driver.Query) (driver.Page, error) {
	given := func(text string) *string {
		if text == "" {
			return nil
		}
		return &text
	}
	size := int32(min(cmp.Or(q.MaxKeys, pageSize), pageSize)) //nolint:gosec // it is small
	r := &request{http: doer, bucket: q.Bucket, role: reader, startFrom: q.StartAfter, build: func(ctx context.Context, c *container.Client) (err error) {
		if q.Delimiter == "" {
			_, err = c.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: given(q.Prefix), Marker: given(q.Token), MaxResults: &size}).NextPage(ctx)
		} else {
			_, err = c.NewListBlobsHierarchyPager(q.Delimiter, &container.ListBlobsHierarchyOptions{Prefix: given(q.Prefix), Marker: given(q.Token), MaxResults: &size}).NextPage(ctx)
		}
		return err
	}}
	reply, err := d.send(ctx, r)
	if err != nil {
		return driver.Page{}, err
	}
	defer reply.Body.Close()
	page, err := scan(reply.Body, q.Bare, d.secrets)
	if err != nil || q.StartAfter == "" {
		return page, err
	}
	// A server that ignores the start is refused a cut, after which the lister sends no more of them. Any
	// other start, which the lister needs to make byte order, is reached by passing over what lies before it.
	sent := len(page.Objects) + len(page.Folders)
	for len(page.Objects) > 0 && store.CompareUTF16(page.Objects[0].Key, q.StartAfter) < 0 {
		page.Objects = page.Objects[1:]
	}
	for len(page.Folders) > 0 && store.CompareUTF16(page.Folders[0], q.StartAfter) < 0 && !strings.HasPrefix(q.StartAfter, page.Folders[0]) {
		page.Folders = page.Folders[1:]
	}
	if len(page.Objects)+len(page.Folders) < sent && q.Token == "" && size < pageSize {
		return driver.Page{}, driver.Fail(driver.Refused, driver.Never, "the server ignores startFrom")
	}
	return page, nil
}

// With a hierarchical namespace, a prefix that goes through a file is an error, of which Azure does
// not document the code. So the prefix is taken for empty only once the file has been seen. The
// token askParent+PATH asks whether PATH is that file, and askParent alone lists again, to fail.
const askParent = "\x00"

func mayCrossFile(e refusal) bool {
	return e.code != "ContainerNotFound" && (e.status == http.StatusBadRequest || e.status == http.StatusNotFound || e.status == http.StatusConflict)
}

func (d *Driver) throughFile(ctx context.Context, doer driver.Doer, q driver.Query) (driver.Page, error) {
	path := strings.TrimPrefix(q.Token, askParent)
	if q.Token = ""; path == "" {
		return d.list(ctx, doer, q)
	}
	h, err := d.properties(ctx, doer, q.Bucket, path)
	switch {
	case err == nil && h.Get("X-Ms-Resource-Type") == "file" && addressable(path):
		return driver.Page{}, nil
	case err != nil && !mayCrossFile(refusedAs(err)):
		return driver.Page{}, err
	}
	return driver.Page{Truncated: true, Token: askParent + path[:max(0, strings.LastIndexByte(path, '/'))]}, nil
}

// addressable reports whether a URL with that name is sure to reach the blob of that name. Azure
// drops a dot at the end of a segment, and reads a backslash as a slash. With a hierarchical
// namespace it drops empty segments too.
func addressable(key string) bool {
	key = "/" + key + "/"
	return !strings.Contains(key, "./") && !strings.Contains(key, "//") && utf8.ValidString(key) && !strings.ContainsFunc(key, func(r rune) bool { return r == '\\' || r < ' ' })
}

// find answers a query for one object.
func (d *Driver) find(ctx context.Context, doer driver.Doer, q driver.Query) (driver.Page, error) {
	if !addressable(q.Prefix) {
		page, err := d.list(ctx, doer, driver.Query{Bucket: q.Bucket, Prefix: q.Prefix, MaxKeys: 1})
		switch {
		case err != nil:
		case len(page.Objects) > 0 && page.Objects[0].Key == q.Prefix:
			return driver.Page{Objects: page.Objects[:1], Memory: page.Memory}, nil
		case len(page.Objects) == 0 && page.Truncated:
			err = driver.Fail("", driver.Briefly, "the server gave an empty page")
		default:
			err = driver.Fail(driver.NoSuchKey, driver.Never, "no blob has that name")
		}
		return driver.Page{}, err
	}
	h, err := d.properties(ctx, doer, q.Bucket, q.Prefix)
	if err != nil {
		return driver.Page{}, err
	}
	info, err := infoOf(h)
	e := driver.Entry{Key: q.Prefix, Size: info.Size, Modified: info.Modified, StorageClass: cmp.Or(h.Get("X-Ms-Access-Tier"), noTier)}
	e.ETag = string(appendETag(nil, []byte(h.Get("Content-Md5")), []byte(info.Version)))
	return driver.Page{Objects: []driver.Entry{e}}, err
}

// noTier is the storage class of a blob that has no access tier.
const noTier = "STANDARD"

// appendETag appends the MD5 in hex if there is one, and otherwise Azure's ETag, which begins with 0x.
func appendETag(dst, md5, etag []byte) []byte {
	var sum [18]byte
	if len(md5) == base64.StdEncoding.EncodedLen(16) {
		if n, err := base64.StdEncoding.Decode(sum[:], md5); err == nil && n == 16 {
			return hex.AppendEncode(dst, sum[:n])
		}
	}
	if n := len(etag); n > 1 && etag[0] == '"' && etag[n-1] == '"' {
		etag = etag[1 : n-1]
	}
	if len(etag) > 0 && (len(etag) < 2 || string(etag[:2]) != "0x") {
		dst = append(dst, "0x"...) // so that another server's cannot pass for a hash
	}
	return append(dst, etag...)
}
