package fakes3_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"pgregory.net/rapid"

	"github.com/s3scan/s3scan/fakes3"
)

// startFrom adds that parameter, since azblob 1.7.0 has the option and does not send it.
type startFrom string

func (s startFrom) Do(req *policy.Request) (*http.Response, error) {
	if s != "" {
		req.Raw().URL.RawQuery += "&startFrom=" + url.QueryEscape(string(s))
	}
	return req.Next()
}

func azureClient(t rapid.TB, s *fakes3.Server, start startFrom) *container.Client {
	opts := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: s.Client().Options().HTTPClient, Retry: policy.RetryOptions{MaxRetries: -1}}}
	opts.PerCallPolicies = []policy.Policy{start}
	c, err := container.NewClientFromConnectionString(fakes3.AzureConnection("http://127.0.0.1"), "b", opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// azureReference is List Blobs by brute force.
func azureReference(keys []string, prefix, start string, delimited, tree bool) []string {
	compare := func(a, b string) int {
		if tree {
			a, b = strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00")
		}
		return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
	}
	found := map[string]bool{}
	for _, key := range keys {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok || compare(key, start) < 0 {
			continue
		}
		if name, _, folder := strings.Cut(rest, "/"); folder && delimited {
			key = prefix + name + "/"
		}
		found[key] = true
		for i := len(prefix); tree && !delimited && i < len(key); i++ {
			if key[i] == '/' {
				found[key[:i]] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), compare)
}

func TestAzureListingAgreesWithBruteForce(t *testing.T) {
	text := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("ab//- é+%&\ue000\uffff😀")), least, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		keys, prefix, start := rapid.SliceOfN(text(1, 5), 0, 60).Draw(t, "keys"), text(0, 1).Draw(t, "prefix"), text(0, 3).Draw(t, "start")
		tree, delimited := rapid.Bool().Draw(t, "tree"), rapid.Bool().Draw(t, "delimited")
		if tree {
			start = ""
			for i := range keys {
				keys[i] = strings.Join(strings.FieldsFunc("d"+keys[i]+"f", func(r rune) bool { return r == '/' }), "d/")
			}
			prefix = "d" + prefix
		}
		s := fakes3.New(fakes3.Options{PageSize: rapid.IntRange(1, 9).Draw(t, "page"), Hierarchical: tree, Faults: fakes3.Faults{Empty: 0.1, Short: 0.2}})
		s.AddBucket("b", fakes3.Sorted(keys[:len(keys)/2]...))
		for _, key := range keys[len(keys)/2:] {
			s.Put("b", fakes3.Object{Key: key})
		}
		delimiter := map[bool]string{true: "/"}[delimited]
		want := azureReference(keys, prefix, start, delimited, tree)
		isFolder := func(name string) bool { return delimited && strings.HasSuffix(name[len(prefix):], "/") }
		for pages := azureClient(t, s, startFrom(start)).NewListBlobsHierarchyPager(delimiter, &container.ListBlobsHierarchyOptions{Prefix: &prefix}); pages.More(); {
			page, err := pages.NextPage(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			// The client parts the blobs from the folders.
			blobs, folders := page.Segment.BlobItems, page.Segment.BlobPrefixes
			for len(blobs)+len(folders) > 0 {
				switch {
				case len(want) > 0 && isFolder(want[0]) && len(folders) > 0 && *folders[0].Name == want[0]:
					folders = folders[1:]
				case len(want) > 0 && !isFolder(want[0]) && len(blobs) > 0 && *blobs[0].Name == want[0]:
					blobs = blobs[1:]
				default:
					t.Fatalf("%d blobs and %d folders too many, where %q should follow", len(blobs), len(folders), want)
				}
				want = want[1:]
			}
		}
		if len(want) > 0 {
			t.Fatalf("missing: %q", want)
		}
	})
}

// These are the facts of published recordings of Azure's replies.
func TestAzureWireFormat(t *testing.T) {
	s := newServer(t, fakes3.Options{}, "d/a/1", "d/a/z", "d/a0", "p/a b", "u/\ue000", "u/\uffff", "u/😀")
	for _, c := range []struct{ query, has, lacks string }{
		{"prefix=none", "\ufeff<?xml", "<Blob>"},
		{"prefix=none", "</Blobs><NextMarker /></EnumerationResults>", "<Marker>"},
		{"prefix=d/&startFrom=d/a0", "<Name>d/a0</Name>", "d/a/"},
		{"prefix=d/&delimiter=/&startFrom=d/a/m", "<BlobPrefix><Name>d/a/</Name></BlobPrefix><Blob>", "d/a/z"},
		{"prefix=p/a+b", "<Name>p/a b</Name>", "Encoded"},
		{"prefix=u/&startFrom=" + url.QueryEscape("u/\ue000"), `<Name Encoded="true">u%2F%EF%BF%BF</Name>`, "😀"},
		{"prefix=u/&maxresults=1", "😀", "<NextMarker />"},
		{"maxresults=0", "OutOfRangeQueryParameterValue", "<Blobs>"},
		{"marker=x", "InvalidQueryParameterValue", "<Blobs>"},
	} {
		if _, body := get(s, "/"+fakes3.AzureAccount+"/b?restype=container&comp=list&"+c.query); !strings.Contains(body, c.has) || strings.Contains(body, c.lacks) {
			t.Errorf("%s: %s", c.query, body)
		}
	}
}

func TestAzureWritesAndReads(t *testing.T) {
	s := newServer(t, fakes3.Options{Hierarchical: true})
	c, ctx := azureClient(t, s, ""), t.Context()
	if info, err := c.GetAccountInfo(ctx, nil); err != nil || !*info.IsHierarchicalNamespaceEnabled {
		t.Fatalf("the account is not hierarchical: %v", err)
	}
	file := c.NewBlockBlobClient("a/b c")
	put := func(body []byte, when blob.ModifiedAccessConditions) (*azcore.ETag, error) {
		out, err := file.UploadStream(ctx, bytes.NewReader(body), &blockblob.UploadStreamOptions{AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &when}})
		return out.ETag, err
	}
	absent, large := blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}, bytes.Repeat([]byte("0123456789"), 250_000)
	first, err := put([]byte("one"), absent)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := put(large, absent); !bloberror.HasCode(err, bloberror.BlobAlreadyExists) {
		t.Errorf("a second creation: %v", err)
	}
	if _, err := put(large, blob.ModifiedAccessConditions{IfMatch: first}); err != nil {
		t.Fatal(err)
	}
	if _, err := put(nil, blob.ModifiedAccessConditions{IfMatch: first}); !bloberror.HasCode(err, bloberror.ConditionNotMet) {
		t.Errorf("a stale replacement: %v", err)
	}
	out, err := file.DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: 3}})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Body.Close()
	if got, err := io.ReadAll(out.Body); err != nil || !bytes.Equal(got, large[3:]) {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	if p, err := file.GetProperties(ctx, nil); err != nil || *p.ContentLength != int64(len(large)) || p.ContentMD5 != nil {
		t.Errorf("a blob of blocks: %+v, %v", p, err)
	}
	if p, err := c.NewBlobClient("a").GetProperties(ctx, nil); err != nil || p.Metadata["Hdi_isfolder"] == nil {
		t.Errorf("a directory: %+v, %v", p, err)
	}
}
