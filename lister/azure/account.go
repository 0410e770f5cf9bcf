package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/redact"
)

// clouds is the only hosts that an address may name, since credentials are sent there.
const clouds = `\.(core\.(?:windows\.net|chinacloudapi\.cn|usgovcloudapi\.net))`

var (
	addressForm = regexp.MustCompile(`^([a-z0-9$][a-z0-9-]*)(?:@((?i)[a-z0-9]+)\.(?i:(?:dfs|blob)` + clouds + `))?$`)
	accountForm = regexp.MustCompile(`^[a-zA-Z0-9]+$`)
	azureHost   = regexp.MustCompile(`^https://[^/]+` + clouds + `/`)
)

// container returns the client that addresses and signs the requests for a bucket.
func (d *Driver) container(bucket string) (*container.Client, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c := d.containers[bucket]; c != nil {
		return c, nil
	}
	scheme, name := driver.Split(bucket)
	parts := addressForm.FindStringSubmatch(name)
	if parts == nil {
		return nil, driver.Fail(driver.NoSuchBucket, driver.Never, "%q names no container: write az://CONTAINER/ or %s://CONTAINER@ACCOUNT.dfs.core.windows.net/", redact.Text(bucket), scheme)
	}
	c, err := d.connect(parts[1], strings.ToLower(parts[2]), strings.ToLower(parts[3]))
	if err != nil {
		return nil, driver.Fail(driver.Credentials, driver.Never, "%s", d.redact(err.Error()))
	}
	d.containers[bucket] = c
	return c, nil
}

// Canonical implements [driver.Namer]. It is the blob's URL, unescaped.
func (d *Driver) Canonical(bucket, key string) string {
	opts := d.opts
	opts.Anonymous = true
	c, err := New(opts).container(bucket)
	if err != nil { // its first request says why
		return driver.Address(bucket, key)
	}
	place := driver.Server(c.URL())
	if secure := strings.Replace(place, "http://", "https://", 1); azureHost.MatchString(secure) {
		place = strings.Replace(secure, ".dfs.", ".blob.", 1)
	}
	return place + "/" + key
}

// connect gives a key or a SAS only to the account that it was set for. The account is empty if the address has none.
func (d *Driver) connect(name, account, cloud string) (*container.Client, error) {
	opts := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: relay{}, PerCallPolicies: []policy.Policy{addStart{}}, Retry: policy.RetryOptions{MaxRetries: -1},
	}}
	key, sas, endpoint := d.opts.Key, d.opts.SAS, d.opts.Endpoint
	if account != "" && d.opts.Account != "" && !strings.EqualFold(account, d.opts.Account) {
		key, sas = "", ""
	}
	if text := d.opts.ConnectionString; text != "" && endpoint == "" {
		c, err := container.NewClientFromConnectionString(text, name, opts)
		if err != nil {
			return nil, fmt.Errorf("AZURE_STORAGE_CONNECTION_STRING: %w", err)
		}
		place, _, _ := strings.Cut(c.URL(), "?")
		if account == "" || strings.Contains(place, "://"+account+".") || slices.Contains(strings.Split(text, ";"), "AccountName="+account) {
			if d.opts.Anonymous {
				return container.NewClientWithNoCredential(place, opts)
			}
			return c, nil
		}
	}
	if account = cmp.Or(account, d.opts.Account); !accountForm.MatchString(account) && (endpoint == "" || key != "") {
		return nil, errors.New("the storage account is not known: set AZURE_STORAGE_ACCOUNT to its name, set AZURE_STORAGE_CONNECTION_STRING, or write abfss://" + name + "@ACCOUNT.dfs.core.windows.net/")
	}
	place, err := url.JoinPath(cmp.Or(endpoint, "https://"+account+".blob."+cmp.Or(cloud, "core.windows.net")), name)
	switch {
	case err != nil:
		return nil, err
	case d.opts.Anonymous:
		return container.NewClientWithNoCredential(place, opts)
	case sas != "":
		return container.NewClientWithNoCredential(place+"?"+strings.TrimPrefix(sas, "?"), opts)
	case key != "":
		shared, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, fmt.Errorf("AZURE_STORAGE_KEY: %w", err)
		}
		return container.NewClientWithSharedKeyCredential(place, shared, opts)
	}
	identity, err := d.identity()
	if err != nil {
		return nil, err
	}
	return container.NewClient(place, identity, opts)
}

var secretParts = regexp.MustCompile(`(?i)(?:accountkey|\bsig)=([^;&]+)`)

// secrets returns those that the driver is given, in each form in which a reply may repeat them.
func (o Options) secrets() []string {
	known := []string{o.Key}
	for _, part := range secretParts.FindAllStringSubmatch(o.ConnectionString+";"+o.SAS, -1) {
		plain, _ := url.PathUnescape(part[1])
		known = append(known, part[1], plain)
	}
	return known
}

func (d *Driver) redact(text string) string { return redact.Text(text, d.secrets...) }
