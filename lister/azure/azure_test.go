package azure_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/driver/drivertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// large takes two blocks.
const large = 9 << 20

// A token stands in every driver here, so that none can reach the default chain.
type token string

func (t token) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if t == "" {
		return azcore.AccessToken{}, errors.New("nobody is signed in")
	}
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

type tester interface {
	rapid.TB
	Context() context.Context
	Cleanup(func())
}

// serve returns a fake whose container b has the keys, and a driver for it.
func serve(t *testing.T, opts fakes3.Options, anonymous bool, keys fakes3.Keys) (*fakes3.Server, *azure.Driver) {
	s := fakes3.New(opts)
	t.Cleanup(s.Close)
	s.AddBucket("b", keys)
	if err := s.Listen(""); err != nil {
		t.Fatal(err)
	}
	return s, azure.New(azure.Options{ConnectionString: fakes3.AzureConnection(s.URL()), Access: driver.Access{Anonymous: anonymous}, Credential: token("")})
}

// listFake lists the container b of a new fake that has the keys, in process.
func listFake(t tester, fake fakes3.Options, keys fakes3.Keys, opts lister.Options, prefix string) (*fakes3.Server, []string, error) {
	s := fakes3.New(fake)
	t.Cleanup(s.Close)
	s.AddBucket("b", keys)
	d := azure.New(azure.Options{ConnectionString: fakes3.AzureConnection("http://127.0.0.1"), Credential: token("")})
	got, err := list(t, s.Client(), d, opts, "az://b", prefix)
	return s, got, err
}

func list(t tester, client *s3.Client, d driver.Driver, opts lister.Options, bucket, prefix string) (got []string, _ error) {
	opts.Drivers = driver.Set{"az": d}
	l, err := lister.New(client, opts)
	if err != nil {
		t.Fatal(err)
	}
	err = l.Run(t.Context(), []lister.Job{{Bucket: bucket, Work: lister.Under(prefix)}}, func(p lister.Page) error {
		for _, o := range p.Objects {
			got = append(got, strings.Clone(o.Key))
		}
		return nil
	})
	slices.Sort(got)
	return got, err
}

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		opts      fakes3.Options
		anonymous bool
	}{
		"flat":                  {opts: fakes3.Options{PageSize: 200}},
		"short and empty pages": {opts: fakes3.Options{Faults: fakes3.Faults{Short: 0.5, Empty: 0.2}}},
		"ignores the start":     {opts: fakes3.Options{PageSize: 200, Faults: fakes3.Faults{IgnoreStartAfter: true}}},
		"hierarchical":          {opts: fakes3.Options{PageSize: 200, Hierarchical: true}},
		"flat, untold":          {opts: fakes3.Options{PageSize: 200}, anonymous: true},
		"hierarchical, untold":  {opts: fakes3.Options{Hierarchical: true}, anonymous: true},
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Listing(t, func(t *testing.T, keys []string) (driver.Driver, string, string) {
				_, d := serve(t, c.opts, c.anonymous, fakes3.Sorted(keys...))
				return d, "az://b", ""
			})
		})
	}
	for _, tree := range []bool{false, true} {
		_, d := serve(t, fakes3.Options{Hierarchical: tree}, false, nil)
		drivertest.Files(t, d, "az://b", large)
	}
}

func TestSweepRandomNamesInUTF16Order(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab/- &\ue000\uff5e\uffff😀\U00010000")), 1, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		keys := slices.Compact(slices.Sorted(slices.Values(rapid.SliceOfN(name, rapid.IntRange(0, 300).Draw(t, "least"), 300).Draw(t, "keys"))))
		faults := fakes3.Faults{Seed: rapid.Uint64().Draw(t, "seed"), Short: 0.2, Empty: 0.1, IgnoreStartAfter: rapid.IntRange(0, 4).Draw(t, "ignores") == 4}
		fake := fakes3.Options{PageSize: rapid.IntRange(2, 40).Draw(t, "page"), Faults: faults}
		method := rapid.SampledFrom([]lister.Listing{lister.Auto, lister.Ranges, lister.Folders, lister.Serial}).Draw(t, "method")
		if _, got, err := listFake(t, fake, fakes3.Sorted(keys...), lister.Options{Listing: method, Concurrency: 8}, ""); err != nil || !slices.Equal(got, keys) {
			t.Fatalf("got %q, %v\nwant %q", got, err, keys)
		}
	})
}

func TestRoundTripsOfOneFlatFolder(t *testing.T) {
	const keys, pages = 20_000, 100
	for _, ignores := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) { // on a real clock, a busy machine would have requests doubled
			s, got, err := listFake(t, fakes3.Options{PageSize: keys / pages, Faults: fakes3.Faults{IgnoreStartAfter: ignores}}, fakes3.Flat("f/", keys), lister.Options{}, "f/")
			cuts := len(slices.DeleteFunc(s.Log(), func(r fakes3.Request) bool { return r.StartAfter == "" || r.Token != "" }))
			if n := s.Counts().Requests; err != nil || len(slices.Compact(got)) != keys || n > 3*pages+10 || !ignores && cuts < 10 {
				t.Errorf("ignoring the start is %v: %d keys and %v, in %d requests with %d cuts", ignores, len(got), err, n, cuts)
			}
		})
	}
}

func TestFaultsLoseNothing(t *testing.T) {
	faults := fakes3.Faults{OnlyListings: true, SlowDown: 0.05, Internal: 0.05, Reset: 0.05, Cut: 0.05, Garbage: 0.05}
	synctest.Test(t, func(t *testing.T) {
		s, got, err := listFake(t, fakes3.Options{PageSize: 50, Faults: faults}, fakes3.Flat("", 3000), lister.Options{}, "")
		if err != nil || len(got) != 3000 || len(slices.Compact(got)) != 3000 || len(s.Stats().Faults) < 4 {
			t.Errorf("%d keys and %v, through %v", len(got), err, s.Stats().Faults)
		}
	})
}

// A canned is a server in process, which gives one reply.
type canned struct {
	status int
	body   string
	got    *http.Request
}

func (c *canned) Do(req *http.Request) (*http.Response, error) {
	c.got = req
	return &http.Response{StatusCode: c.status, Header: http.Header{}, Body: io.NopCloser(iotest.HalfReader(strings.NewReader(c.body)))}, nil
}

func blob(name, md5, more string) string {
	return "<Blob>" + name + "<Properties><Creation-Time>Wed, 21 Oct 2026 17:27:04 GMT</Creation-Time><Last-Modified>Thu, 29 Feb 2024 01:02:03 GMT</Last-Modified>" +
		"<Etag>0x8DF2</Etag><Content-Length>12</Content-Length>" + md5 + more + "</Properties><Metadata><Name>no</Name></Metadata></Blob>"
}

func TestReplies(t *testing.T) {
	const md5 = "<Content-MD5>ndTkYSaMgDT1yFZOFVxnpg==</Content-MD5>"
	entries := blob("<Name>a</Name>", md5, "<AccessTier>Cool</AccessTier>") + blob("<Name>b</Name>", md5, "<AccessTier>Cool</AccessTier>") +
		blob("<Name>b&amp;</Name>", md5, "<AccessTier>Cool</AccessTier>") + blob("<Name>c</Name>", "<Content-MD5 />", "") +
		blob("<Name>d</Name>", md5, "<ResourceType>directory</ResourceType>") + blob("<Name>d2</Name>", md5, "<ResourceType>directory</ResourceType>") +
		blob(`<Name Encoded="true">e%2B%EF%BF%BF</Name>`, "", "") + blob(`<Name Encoded="true">f%25</Name>`, "", "") + blob("<Name>g%25+</Name>", "", "") +
		"<BlobPrefix><Name>h/</Name><Properties><ResourceType>directory</ResourceType></Properties></BlobPrefix>"
	wrap := func(entries string) string {
		return "\ufeff<?xml version=\"1.0\"?><EnumerationResults a=\"b\"><Blobs>" + entries + "</Blobs><NextMarker>2!x</NextMarker></EnumerationResults>"
	}
	d := azure.New(azure.Options{Account: "acct", Credential: token("t")})
	read := func(body string) (driver.Page, error) {
		return d.List(t.Context(), &canned{status: 200, body: body}, driver.Query{Bucket: "az://b"})
	}
	const hashed, plain = " 9dd4e461268c8034f5c8564e155c67a6 Cool", " 0x8DF2 STANDARD"
	want := slices.Repeat([]string{"a" + hashed, "b" + hashed, "b&" + hashed, "c" + plain, "e+\uffff" + plain, "f%" + plain, "g%25+" + plain}, 100)
	page, err := read(wrap(strings.Repeat(entries, 100)))
	var got []string
	for _, o := range page.Objects {
		if got = append(got, o.Key+" "+o.ETag+" "+o.StorageClass); o.Size != 12 || o.Modified != time.Date(2024, 2, 29, 1, 2, 3, 0, time.UTC) {
			t.Fatalf("%+v", o)
		}
	}
	if err != nil || !slices.Equal(got, want) || len(page.Folders) != 100 || page.Folders[99] != "h/" || page.Token != "2!x" || !page.Truncated {
		t.Fatalf("%q, %d folders, %q, %v", got, len(page.Folders), page.Token, err)
	}

	whole := wrap(entries)
	bad := []string{
		"<html></html>", "<EnumerationResults/>", whole + whole, strings.Replace(whole, "<NextMarker>2!x</NextMarker>", "", 1),
		strings.Replace(whole, "<Name>b<", "<Name><", 1), strings.Replace(whole, ">12<", ">-1<", 2), strings.Replace(whole, "f%25", "f%", 1),
		wrap("<Other><Name>a</Name></Other>"), wrap(blob("<Name>"+strings.Repeat("a", 70_000)+"</Name>", "", "")),
	}
	for n := range len(whole) {
		bad = append(bad, whole[:n])
	}
	for _, body := range bad {
		if page, err := read(body); !errors.Is(err, driver.BadReply) || len(page.Objects) > 0 {
			t.Fatalf("%.3000q: %d objects, %v", body, len(page.Objects), err)
		}
	}
}

func TestCredentialsGoOnlyToTheirAccount(t *testing.T) {
	const key, lake = "c2VjcmV0LWtleS1zZWNyZXQ=", "abfss://b@lake.dfs.core.windows.net"
	for _, c := range []struct {
		opts         azure.Options
		bucket, want string // a regular expression for the URL and the Authorization header, or the error
	}{
		{azure.Options{Account: "one"}, "az://b", `^https://one\.blob\.core\.windows\.net/b\?.* Bearer t$`},
		{azure.Options{Account: "one", Key: key}, "az://b", ` SharedKey one:`},
		{azure.Options{Account: "one", Key: key, SAS: "?sv=1&sig=abc"}, "az://b", `sig=abc.* $`},
		{azure.Options{Key: key}, lake, `^https://lake\.blob\.core\.windows\.net/b\?.* SharedKey lake:`},
		{azure.Options{Account: "one", Key: key, SAS: "sig=abc"}, lake, `^https://lake\.[^ ]*maxresults=\d+&restype=container Bearer t$`},
		{azure.Options{ConnectionString: "AccountName=lake;AccountKey=" + key}, lake, `^https://lake\..* SharedKey lake:`},
		{azure.Options{ConnectionString: "AccountName=one;AccountKey=" + key}, lake, `^https://lake\..* Bearer t$`},
		{azure.Options{ConnectionString: "AccountName=one;SharedAccessSignature=sig=abc", Access: driver.Access{Anonymous: true}}, "az://b", `^https://one\.[^ ]*restype=container $`},
		{azure.Options{}, "wasbs://b@lake.blob.core.chinacloudapi.cn", `^https://lake\.blob\.core\.chinacloudapi\.cn/b\?`},
		{azure.Options{}, "abfss://b@lake.dfs.core.windows.net.example.com", `names no container`},
		{azure.Options{}, "az://b", `set AZURE_STORAGE_ACCOUNT`},
		{azure.Options{ConnectionString: key}, "az://b", `AZURE_STORAGE_CONNECTION_STRING: `},
		{azure.Options{Account: "one", Credential: token("")}, "az://b", `az login.*nobody is signed in`},
	} {
		if c.opts.Credential == nil {
			c.opts.Credential = token("t")
		}
		server := &canned{status: 200}
		_, err := azure.New(c.opts).List(t.Context(), server, driver.Query{Bucket: c.bucket})
		got := fmt.Sprint(err)
		if server.got != nil {
			got = server.got.URL.String() + " " + server.got.Header.Get("Authorization")
		}
		if !regexp.MustCompile(c.want).MatchString(got) || strings.Contains(got, key) {
			t.Errorf("%s with %+v: %s", c.bucket, c.opts, got)
		}
	}
}

func TestFailuresSayWhatIsMissingAndNoSecret(t *testing.T) {
	const secret = "Zm9vYmFy/c2VjcmV0+c2ln"
	d := azure.New(azure.Options{Account: "one", SAS: "sv=1&sig=Zm9vYmFy%2Fc2VjcmV0%2Bc2ln", Credential: token("")})
	for _, c := range []struct {
		status     int
		code, says string
		kind       driver.Kind
	}{
		{403, "AuthorizationPermissionMismatch", "Storage Blob Data Reader", driver.Denied},
		{403, "AuthorizationFailure", "firewall", driver.Denied},
		{403, "AuthenticationFailed", "expired", driver.Credentials},
		{404, "ContainerNotFound", "ContainerNotFound", driver.NoSuchBucket},
		{503, "ServerBusy", "ServerBusy", driver.Throttled},
		{200, "Portal", "it begins", driver.BadReply},
	} {
		server := &canned{status: c.status, body: "\ufeff<Error><Code>" + c.code + "</Code><Message>You sent " + secret + "</Message></Error>"}
		_, err := d.List(t.Context(), server, driver.Query{Bucket: "az://b"})
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "c2VjcmV0") {
			t.Errorf("%s: %v", c.code, err)
		}
	}
}

// A name that Azure would change is looked up in a listing, and never written.
func TestNamesThatAURLCannotReach(t *testing.T) {
	s, d := serve(t, fakes3.Options{}, false, fakes3.Sorted("a", "b.", "c//d"))
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for key, exists := range map[string]bool{"a.": false, "b.": true, "c//d": true, "c//": false} {
		if page, err := d.List(t.Context(), client, driver.Query{Bucket: "az://b", Prefix: key, Head: true}); exists != (len(page.Objects) == 1) || exists == errors.Is(err, driver.NoSuchKey) {
			t.Errorf("%q: %v, %v", key, page.Objects, err)
		}
		if _, err := d.Write(t.Context(), nil, "az://b", key, driver.Upload{}); err == nil {
			t.Errorf("%q was written", key)
		}
	}
	if n := s.Counts(); n.Requests != n.Lists {
		t.Errorf("%+v", n)
	}
}
