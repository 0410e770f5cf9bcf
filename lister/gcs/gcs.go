// Package gcs is the driver for Google Cloud Storage: addresses that begin with gs://. It speaks
// the JSON API, and can hold named files too.
//
// An object's ETag is the MD5 of its content. One that has none (it is composite, was uploaded in
// parts by the XML API, or is under a customer's key) has "generation:" and its generation instead.
package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/internal/store"
	"github.com/s3scan/s3scan/lister/redact"
)

// Scheme is that of the addresses which a [Driver] lists.
const Scheme = "gs"

// A Driver is a [driver.Driver] and [driver.Files].
type Driver struct {
	endpoint string
	pays     bool
	account  *account // nil if no credentials are sent
}

// New returns a driver. It takes Google's application default credentials, at its first request.
// If STORAGE_EMULATOR_HOST is set it takes none, and that is the endpoint unless access has one.
func New(access driver.Access) *Driver {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	endpoint := strings.TrimRight(cmp.Or(access.Endpoint, emulator, "https://storage.googleapis.com"), "/")
	d := &Driver{endpoint: strings.TrimSuffix(endpoint, "/storage/v1"), pays: access.RequestPayer}
	if !access.Anonymous && emulator == "" {
		d.account = new(account)
	}
	return d
}

// Canonical implements [driver.Namer].
func (d *Driver) Canonical(bucket, key string) string {
	_, name := driver.Split(bucket)
	return driver.Server(d.endpoint) + "/" + name + "/" + key
}

// Traits sends no request. Only Google's own servers are taken at their word.
func (d *Driver) Traits(context.Context, driver.Doer, string) (driver.Traits, error) {
	u, err := url.Parse(d.endpoint)
	return driver.Traits{
		Sound:     err == nil && strings.HasSuffix(u.Hostname(), ".googleapis.com"),
		Inclusive: true, PageSize: 1000,
		NoVersions: "the generations of Google Cloud Storage cannot be listed yet",
	}, nil
}

// objectFields are those of an object that make an entry.
const objectFields = "name,generation,storageClass,size,md5Hash,updated,kmsKeyName"

// List gives one page, or one object.
func (d *Driver) List(ctx context.Context, doer driver.Doer, q driver.Query) (driver.Page, error) {
	if q.Head {
		return d.head(ctx, doer, q)
	}
	fields := objectFields
	if q.Bare {
		fields = "name,size"
	}
	resp, err := d.send(ctx, doer, request{
		right: rightToList, path: objectsPath(q.Bucket),
		query: params("prefix", q.Prefix, "delimiter", q.Delimiter, "startOffset", q.StartAfter, "pageToken", q.Token,
			"maxResults", strconv.Itoa(cmp.Or(q.MaxKeys, 1000)), "fields", "kind,nextPageToken,prefixes,items("+fields+")", "prettyPrint", "false"),
	})
	if err != nil {
		return driver.Page{}, err
	}
	defer resp.Body.Close()
	return scanPage(resp.Body, q.Bare)
}

func (d *Driver) head(ctx context.Context, doer driver.Doer, q driver.Query) (driver.Page, error) {
	if q.Prefix == "." || q.Prefix == ".." {
		return driver.Page{}, driver.Fail(driver.Refused, driver.Never, "a path cannot end in %q", q.Prefix)
	}
	o, err := d.describe(ctx, doer, q.Bucket, q.Prefix, objectFields)
	if err != nil {
		return driver.Page{}, err
	}
	s := scanner{memory: driver.NewMemory()}
	if err := s.add(o); err != nil {
		return driver.Page{}, store.Unusable(err)
	}
	return driver.Page{Objects: s.memory.Entries(), Memory: s.memory}, nil
}

// describe gets an object's metadata.
func (d *Driver) describe(ctx context.Context, doer driver.Doer, bucket, key, fields string) (*object, error) {
	resp, err := d.send(ctx, doer, request{right: rightToRead, path: objectsPath(bucket) + "/" + url.PathEscape(key), query: params("fields", fields)})
	if err != nil {
		return nil, err
	}
	return readObject(resp, key)
}

// readObject reads and closes a reply that should describe the object of that name.
func readObject(resp *http.Response, key string) (*object, error) {
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxValue))
	if err != nil {
		return nil, err
	}
	var o object
	if json.Unmarshal(text, &o) != nil || string(o.Name) != key || len(o.Generation) == 0 {
		return nil, store.Unusable(errors.New("it does not describe the object"))
	}
	return &o, nil
}

func objectsPath(bucket string) string {
	_, name := driver.Split(bucket)
	return "/storage/v1/b/" + url.PathEscape(name) + "/o"
}

// params takes names and values in turn, and leaves out those that are empty.
func params(pairs ...string) url.Values {
	values := make(url.Values, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values[pairs[i]] = pairs[i+1 : i+2 : i+2]
		}
	}
	return values
}

// The rights that requests need.
const (
	rightToList  = "storage.objects.list"
	rightToRead  = "storage.objects.get"
	rightToWrite = "storage.objects.create, and to replace an object storage.objects.delete"
)

// A request is a GET unless it has a method.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         io.Reader
	size         int64
	right        string
}

// send returns a reply whose status says that all is well, or else a classified error.
func (d *Driver) send(ctx context.Context, doer driver.Doer, r request) (*http.Response, error) {
	if u, err := url.Parse(d.endpoint); err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, driver.Fail("", driver.Never, "the endpoint %q is not like https://HOST or http://127.0.0.1:4443", redact.Text(d.endpoint))
	} else if d.account != nil && u.Scheme == "http" && !isLoopback(u.Hostname()) {
		return nil, driver.Fail(driver.Credentials, driver.Never, "a token of Google's is not sent in the clear, to %s: use https://, or send no credentials", d.endpoint)
	}
	pass, err := d.account.pass(ctx)
	if err != nil {
		return nil, err
	}
	if d.pays {
		project := cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), pass.quotaProject, os.Getenv("GOOGLE_CLOUD_PROJECT"), pass.project)
		if project == "" {
			return nil, driver.Fail(driver.Credentials, driver.Never, "no project is known that would pay for the requests: set GOOGLE_CLOUD_QUOTA_PROJECT")
		}
		r.query.Set("userProject", project)
	}
	if r.size == 0 {
		r.body = nil
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, http.MethodGet), d.endpoint+r.path+"?"+r.query.Encode(), r.body)
	if err != nil {
		return nil, driver.Fail("", driver.Never, "the request cannot be formed") // err has the URL, which may be an upload's secret
	}
	if req.ContentLength = r.size; r.header != nil {
		req.Header = r.header
	}
	if pass.token != nil {
		pass.token.SetAuthHeader(req)
	}
	resp, err := doer.Do(req)
	if err != nil || resp.StatusCode/100 == 2 || r.method == http.MethodPut && resp.StatusCode == http.StatusPermanentRedirect {
		return resp, err
	}
	defer resp.Body.Close()
	return nil, d.failure(resp, r, pass)
}
