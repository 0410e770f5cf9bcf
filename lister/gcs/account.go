package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/sync/singleflight"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/redact"
)

// scopes let a token read and write, and be exchanged for that of an impersonated account.
var scopes = []string{"https://www.googleapis.com/auth/devstorage.read_write", "https://www.googleapis.com/auth/cloud-platform"}

const tokenTimeout = 30 * time.Second

// A pass is what a request shows of its sender. The zero pass shows nothing.
type pass struct {
	token                 *oauth2.Token
	project, quotaProject string
}

func (p pass) secret() string {
	if p.token == nil {
		return ""
	}
	return p.token.AccessToken
}

// An account holds the current pass. However many requests need a new one, one is fetched.
type account struct {
	current  atomic.Pointer[pass]
	fetching singleflight.Group
}

// pass returns the zero pass for a nil account.
func (a *account) pass(ctx context.Context) (pass, error) {
	if a == nil {
		return pass{}, nil
	}
	if p := a.current.Load(); p != nil && p.token.Valid() {
		return *p, nil
	}
	// Google's library cannot be interrupted, and its result serves other requests too.
	select {
	case r := <-a.fetching.DoChan("", func() (any, error) { return a.fetch(context.WithoutCancel(ctx)) }):
		p, _ := r.Val.(pass)
		return p, r.Err
	case <-ctx.Done():
		return pass{}, ctx.Err()
	}
}

// forget drops a pass that the server has refused, unless it has been replaced already.
func (a *account) forget(refused pass) {
	if p := a.current.Load(); p != nil && p.token == refused.token {
		a.current.CompareAndSwap(p, nil)
	}
}

// fetch looks for the credentials anew each time, so a key that has been rotated is found.
func (a *account) fetch(ctx context.Context) (pass, error) {
	if p := a.current.Load(); p != nil && p.token.Valid() {
		return *p, nil
	}
	// The library's error would quote the name. No key file is under 200 bytes, in base64 or not.
	if name := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"); len(name) > 200 || strings.Contains(name, "{") {
		if _, err := os.Stat(name); err != nil {
			return pass{}, driver.Fail(driver.Credentials, driver.Never, "GOOGLE_APPLICATION_CREDENTIALS names no file: give it the path of the key file, and not its content")
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport, Timeout: tokenTimeout})
	found, err := google.FindDefaultCredentials(ctx, scopes...)
	if err != nil {
		return pass{}, driver.Fail(driver.Credentials, driver.Never, "%s: set GOOGLE_APPLICATION_CREDENTIALS to a key file, or run gcloud auth application-default login", redact.Text(err.Error()))
	}
	var file keyFile
	_ = json.Unmarshal(found.JSON, &file) // the library has read it, and on Google's machines there is none
	token, err := found.TokenSource.Token()
	if err != nil {
		retry := driver.IfEverAnswered
		if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && e.Response.StatusCode/100 == 4 && e.Response.StatusCode != http.StatusTooManyRequests {
			retry = driver.Never
		}
		source := cmp.Or(file.Source, &file)
		return pass{}, driver.Fail(driver.Credentials, retry, "Google gives no token: %.400q", redact.Text(err.Error(), source.ClientSecret, source.RefreshToken))
	}
	p := pass{token, found.ProjectID, file.QuotaProject}
	a.current.Store(&p)
	return p, nil
}

type keyFile struct {
	QuotaProject string   `json:"quota_project_id"`
	ClientSecret string   `json:"client_secret"`
	RefreshToken string   `json:"refresh_token"`
	Source       *keyFile `json:"source_credentials"`
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
