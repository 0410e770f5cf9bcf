package match

import (
	"slices"
	"strings"
	"testing"
)

func TestParseResource(t *testing.T) {
	const point = "arn:aws:s3:eu-west-1:111122223333:accesspoint/ap"
	const outpost = "arn:aws:s3-outposts:eu-west-1:111122223333:outpost/op-1/accesspoint/ap"
	for _, c := range []struct{ uri, bucket, prefix, glob string }{
		{"s3://b/c/id=99*/*", "b", "c/", "id=99*/*"},
		{"S3A://b/**", "b", "", "**"},
		{"s3n://b//a/../{x/y,z}", "b", "/a/../", "{x/y,z}"},
		{"s3://b*{/a%20b]}", "b*{", "a%20b]}", ""},
		{"s3://b", "b", "", ""},
		{"s3://" + point + "/in/*", point, "in/", "*"},
		{"s3://" + outpost + "/in/a", outpost, "in/a", ""},
	} {
		r, err := ParseResource(c.uri)
		glob := ""
		if r.Pattern != nil {
			glob = r.Pattern.String()
		}
		if err != nil || r.Bucket != c.bucket || r.Prefix != c.prefix || glob != c.glob {
			t.Errorf("ParseResource(%q) = %q, %q, %q, %v", c.uri, r.Bucket, r.Prefix, glob, err)
		}
	}
	for uri, want := range map[string]string{
		"b/*": "not an S3 address", "s3": "not an S3 address", "ftp://b/*": "not an S3 address", "s3:///*": "no bucket",
		"s3://arn:aws:s3:::b/*": "not an access point", "s3://b/in/[a": "Invalid glob pattern [[a]: ",
	} {
		if _, err := ParseResource(uri); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseResource(%q) = %v, want %q", uri, err, want)
		}
	}
}

func TestSplitList(t *testing.T) {
	for list, want := range map[string][]string{
		" , ":                           nil,
		" s3://b/a ,,\ts3://c/b c,":     {"s3://b/a", "s3://c/b c"},
		"s3://b/{a,b/c},s3://b/a[,]b":   {"s3://b/{a,b/c}", "s3://b/a[,]b"},
		"s3://b/{[}],a},s3://b/[{],x":   {"s3://b/{[}],a}", "s3://b/[{]", "x"},
		"s3://b{/a},s3://b/a[,s3://b/]": {"s3://b{/a}", "s3://b/a[", "s3://b/]"},
	} {
		if got := SplitList(list); !slices.Equal(got, want) {
			t.Errorf("SplitList(%q) = %q, want %q", list, got, want)
		}
	}
}

func TestOtherStores(t *testing.T) {
	for uri, bucket := range map[string]string{
		"gs://b/k/x": "gs://b", "AZ://c/k/x": "az://c", "abfss://c@a.dfs.core.windows.net/k/x": "abfss://c@a.dfs.core.windows.net", "file:///k/x": "file://", "s3a://b/k/x": "b",
		"gs:///k": "", "gs://u:hush@b/k": "", "az://c?sig=hush": "", "wasb://c/k": "", "abfs://c:hush@a/k": "", "file://k/x": "", "file://": "",
	} {
		got, key, err := SplitURI(uri)
		if got != bucket || (err == nil) != (key == "k/x") || err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("SplitURI(%q) = %q, %q, %v", uri, got, key, err)
		}
		if b, k := SplitPath(got + "/" + key); b != got || k != key {
			t.Errorf("SplitPath cuts %q into %q and %q", uri, b, k)
		}
	}
}
