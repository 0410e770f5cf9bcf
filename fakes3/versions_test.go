package fakes3_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"pgregory.net/rapid"

	"github.com/s3scan/s3scan/fakes3"
)

// A row is a version, a delete marker or a common prefix.
type row struct {
	kind, key, id string
	latest        bool
}

func rowOf(v fakes3.Version) row {
	return row{map[bool]string{false: "Version", true: "DeleteMarker"}[v.DeleteMarker], v.Key, v.ID, v.Latest}
}

// pageVersions returns the pages, up to 200, with their rows in the order on the wire, which the SDK loses.
func pageVersions(t rapid.TB, s *fakes3.Server, form url.Values) (pages [][]row) {
	form.Set("encoding-type", "url")
	for len(pages) < 200 {
		var page struct {
			IsTruncated         bool
			NextKeyMarker       string
			NextVersionIDMarker string `xml:"NextVersionIdMarker"`
			Rows                []struct {
				XMLName     xml.Name
				Key, Prefix string
				VersionID   string `xml:"VersionId"`
				IsLatest    bool
			} `xml:",any"`
		}
		status, body := get(s, "/b?versions&"+form.Encode())
		if err := xml.Unmarshal([]byte(body), &page); err != nil || status != 200 {
			t.Fatal(status, body, err)
		}
		var rows []row
		for _, r := range page.Rows {
			if key, _ := url.QueryUnescape(r.Key + r.Prefix); key != "" {
				rows = append(rows, row{r.XMLName.Local, key, r.VersionID, r.IsLatest})
			}
		}
		if pages = append(pages, rows); !page.IsTruncated {
			break
		}
		next, _ := url.QueryUnescape(page.NextKeyMarker)
		form.Set("key-marker", next)
		form.Set("version-id-marker", page.NextVersionIDMarker)
	}
	return pages
}

func setVersioning(ctx context.Context, client *s3.Client, status types.BucketVersioningStatus) {
	ok(client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{Bucket: aws.String("b"), VersioningConfiguration: &types.VersioningConfiguration{Status: status}}))
}

func TestVersionsAgreeWithAModel(t *testing.T) {
	text := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("a/- ")), least, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := fakes3.New(fakes3.Options{PageSize: rapid.IntRange(1, 5).Draw(t, "page")})
		keys := fakes3.Sorted(rapid.SliceOfN(text(1, 3), 0, 6).Draw(t, "keys")...)
		if n := rapid.IntRange(0, 4).Draw(t, "versions"); n > 0 {
			keys = fakes3.Versioned(keys, n)
		}
		s.AddBucket("b", keys)
		s.SetDeleteMarkers("b", fakes3.Sorted(rapid.SliceOfN(text(1, 3), 0, 3).Draw(t, "markers")...))
		model := map[string][]row{} // newest first
		for v := range s.Versions("b") {
			model[v.Key] = append(model[v.Key], rowOf(v))
		}
		for _, key := range rapid.SliceOfN(text(1, 2), 0, 15).Draw(t, "writes") {
			v, id := fakes3.Version{Object: fakes3.Object{Key: key}}, "null"
			switch action := rapid.IntRange(0, 4).Draw(t, "action"); {
			case action == 0 && len(model[key]) > 0:
				id = rapid.SampledFrom(model[key]).Draw(t, "version").id
				ok(s.Client().DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: aws.String("b"), Key: &key, VersionId: &id}))
				model[key] = slices.DeleteFunc(model[key], func(r row) bool { return r.id == id })
				continue
			case action == 1:
				setVersioning(t.Context(), s.Client(), "Suspended")
				s.Put("b", v.Object)
			default:
				v.DeleteMarker = action == 2
				id = s.PutVersions("b", v)[0]
			}
			v.ID = id
			model[key] = slices.Insert(slices.DeleteFunc(model[key], func(r row) bool { return r.id == id }), 0, rowOf(v))
		}

		prefix, after := text(0, 1).Draw(t, "prefix"), text(0, 2).Draw(t, "after")
		delimiter := rapid.SampledFrom([]string{"", "/"}).Draw(t, "delimiter")
		maps.DeleteFunc(model, func(_ string, rows []row) bool { return len(rows) == 0 })
		var want []row
		for _, name := range reference(slices.Collect(maps.Keys(model)), prefix, delimiter, after) {
			if delimiter != "" && strings.Contains(name[len(prefix):], delimiter) {
				want = append(want, row{kind: "CommonPrefixes", key: name})
				continue
			}
			for i, r := range model[name] {
				r.latest = i == 0
				want = append(want, r)
			}
		}
		got := slices.Concat(pageVersions(t, s, url.Values{"prefix": {prefix}, "delimiter": {delimiter}, "key-marker": {after}})...)
		if delimiter != "" { // a page has its common prefixes last
			slices.SortStableFunc(got, func(x, y row) int { return strings.Compare(x.key, y.key) })
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v\nwant %v", got, want)
		}
		for key, rows := range model {
			if _, exists := s.Object("b", key); exists != (rows[0].kind == "Version") {
				t.Errorf("%q exists: %v, with %v", key, exists, rows)
			}
		}
	})
}

func TestComputedVersions(t *testing.T) {
	s := newServer(t, fakes3.Options{})
	s.AddBucket("b", fakes3.Join(fakes3.Sorted("a"), fakes3.Versioned(fakes3.Sorted("b"), 2500), fakes3.Versioned(fakes3.Flat("c/", 1e8), 3)))
	pages := pageVersions(t, s, url.Values{"delimiter": {"/"}})
	if rows := slices.Concat(pages...); len(pages) != 3 || len(rows) != 2502 || rows[0].id != "null" {
		t.Fatalf("%d rows in %d pages", len(rows), len(pages))
	}
	seen, markers, newer := map[string]bool{}, 0, time.Now()
	for v := range s.Versions("b") {
		if v.Key > "b" {
			break
		} else if v.Key == "a" {
			continue
		}
		if seen[v.ID] || !v.Modified.Before(newer) || v.Latest != (len(seen) == 0) {
			t.Fatalf("after %d: %+v", len(seen), v)
		}
		if seen[v.ID], newer = true, v.Modified; v.DeleteMarker {
			markers++
		}
	}
	if markers < 250 || markers > 375 {
		t.Errorf("%d markers in 2500", markers)
	}
}

func TestVersionDialects(t *testing.T) {
	for _, c := range []struct {
		dialect            fakes3.Dialect
		after, limit, want string // a marker is in brackets
	}{
		{"", "", "3", "a-b/1 (a-b/2) a-b/2|a/1 a/2 b"},
		{"", "a/1", "3", "a/2 b"},
		{fakes3.MinIO, "", "3", "a-b/1 (a-b/2) a-b/2|a/1 a/2 b|"},
		{fakes3.Ceph, "a/1", "3", "a/1 a/2 b"},
		{fakes3.VersityGW, "", "3", "(a-b/2) a-b/1 a-b/2|a-b/2 a/1 a/2|a/2 b"},
		{fakes3.VersityGW, "", "1", strings.Repeat("a-b/1|", 199) + "a-b/1"},
		{fakes3.SeaweedFS, "", "1", "a/1|a/2|b"},
	} {
		s := newServer(t, fakes3.Options{Faults: fakes3.Faults{Dialect: c.dialect}}, "a-b/1", "a-b/2", "a/1", "a/2", "b")
		setVersioning(t.Context(), s.Client(), "Enabled")
		s.Delete("b", "a-b/2")
		var pages []string
		for _, page := range pageVersions(t, s, url.Values{"key-marker": {c.after}, "max-keys": {c.limit}}) {
			var keys []string
			for _, r := range page {
				keys = append(keys, fmt.Sprintf(map[string]string{"Version": "%s", "DeleteMarker": "(%s)"}[r.kind], r.key))
			}
			pages = append(pages, strings.Join(keys, " "))
		}
		if got := strings.Join(pages, "|"); got != c.want {
			t.Errorf("%q after %q: got %.80s, want %.80s", c.dialect, c.after, got, c.want)
		}
	}
	for target, want := range map[string]int{"/b?versions&version-id-marker=null": 400, "/b?versions&key-marker=a&version-id-marker=x": 400, "/b--x-s3?versions": 501} {
		s := newServer(t, fakes3.Options{})
		s.AddBucket("b--x-s3", nil)
		if status, _ := get(s, target); status != want {
			t.Errorf("%s: %d, want %d", target, status, want)
		}
	}
}

// ok returns a result, and panics at an error.
func ok[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func TestVersionsOverHTTP(t *testing.T) {
	client, ctx, bucket, key := newServer(t, fakes3.Options{}, "k").Client(), t.Context(), aws.String("b"), aws.String("k")
	setVersioning(ctx, client, "Enabled")
	put := ok(client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("two")}))
	marker := ok(client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key}))
	out := ok(client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: bucket}))
	if len(out.Versions) != 2 || *out.Versions[0].VersionId != *put.VersionId || *out.Versions[0].Size != 3 || *out.Versions[1].VersionId != "null" ||
		len(out.DeleteMarkers) != 1 || *out.DeleteMarkers[0].VersionId != *marker.VersionId || len(ok(list(ctx, client, nil)).Contents) != 0 {
		t.Errorf("listed %+v", out)
	}
	read := func(id *string) string {
		body := ok(client.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: key, VersionId: id})).Body
		defer body.Close()
		return string(ok(io.ReadAll(body)))
	}
	old := read(put.VersionId)
	ok(client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key, VersionId: marker.VersionId}))
	if restored := read(nil); old != "two" || restored != "two" {
		t.Errorf("read %q by its id, and %q without the marker", old, restored)
	}
}

func TestUploadsPartsAndBucketsArePaged(t *testing.T) {
	s := newServer(t, fakes3.Options{PageSize: 2})
	client, ctx, bucket := s.Client(), t.Context(), aws.String("b")
	if out := ok(client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: bucket})); len(out.Uploads) != 0 {
		t.Errorf("%d uploads before the first", len(out.Uploads))
	}
	begin := func(key string, parts ...int) {
		id := ok(client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: &key})).UploadId
		for i, size := range parts {
			body := strings.NewReader(strings.Repeat("x", size))
			ok(client.UploadPart(ctx, &s3.UploadPartInput{Bucket: bucket, Key: &key, UploadId: id, PartNumber: aws.Int32(int32(i + 1)), Body: body}))
		}
	}
	begin("z", 1, 2, 4, 8, 16)
	begin("a b")
	begin("d/1")
	begin("a b", 64)
	begin("a b", 5)
	begin("d/2")
	var got []string
	for pages := s3.NewListMultipartUploadsPaginator(client, &s3.ListMultipartUploadsInput{Bucket: bucket, Delimiter: aws.String("/")}); pages.HasMorePages(); {
		page := ok(pages.NextPage(ctx))
		for _, u := range page.Uploads {
			var size int64
			for parts := s3.NewListPartsPaginator(client, &s3.ListPartsInput{Bucket: bucket, Key: u.Key, UploadId: u.UploadId}); parts.HasMorePages(); {
				for _, part := range ok(parts.NextPage(ctx)).Parts {
					size += *part.Size
				}
			}
			got = append(got, fmt.Sprint(*u.Key, "=", size))
		}
		for _, p := range page.CommonPrefixes {
			got = append(got, *p.Prefix)
		}
	}
	got = append(got, *ok(client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: bucket, EncodingType: "url"})).Uploads[0].Key)
	for _, name := range []string{"b3", "b2", "c"} {
		s.AddBucket(name, nil)
	}
	for pages := s3.NewListBucketsPaginator(client, &s3.ListBucketsInput{Prefix: bucket, MaxBuckets: aws.Int32(9)}); pages.HasMorePages(); {
		got = append(got, "page")
		for _, b := range ok(pages.NextPage(ctx)).Buckets {
			got = append(got, *b.Name)
		}
	}
	if want := "a b=0,a b=64,a b=5,d/,z=31,a+b,page,b,b2,page,b3"; strings.Join(got, ",") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
