package match

import (
	"errors"
	"fmt"
	"strings"
)

// stores holds, for each scheme but S3's, the form of an address.
var stores = map[string]string{
	"gs":    "gs://bucket/folder/*.csv",
	"az":    "az://container/folder/*.csv",
	"abfs":  "abfs://container@account.dfs.core.windows.net/folder/*.csv",
	"abfss": "abfss://container@account.dfs.core.windows.net/folder/*.csv",
	"wasb":  "wasb://container@account.blob.core.windows.net/folder/*.csv",
	"wasbs": "wasbs://container@account.blob.core.windows.net/folder/*.csv",
	"file":  "file:///folder/*.csv",
}

// splitOther is SplitURI for one of the stores. A name that is refused may be a secret, so it is not repeated.
func splitOther(scheme, rest string) (bucket, path string, err error) {
	form := stores[scheme]
	name, path, slash := strings.Cut(rest, "/")
	container, account, named := strings.Cut(name, "@")
	switch {
	case scheme == "file" && (name != "" || !slash):
		return "", "", errors.New("a file address has three slashes and then the whole path: write it as " + form)
	case scheme == "file":
	case name == "":
		return "", "", fmt.Errorf("%s:// needs a bucket or container: write it as %s", scheme, form)
	case container == "", named != strings.Contains(form, "@"), named && account == "", strings.ContainsAny(container+account, ":@=&#\\ "):
		return "", "", fmt.Errorf("a %s address has a faulty bucket: write it as %s, with no password or signature", scheme, form)
	}
	return scheme + "://" + name, path, nil
}

// InS3 reports whether a bucket is S3's.
func InS3(bucket string) bool { return !strings.Contains(bucket, "://") }

// Lead returns what goes before a bucket in an address: "s3://", or nothing if it has its scheme.
func Lead(bucket string) string {
	if InS3(bucket) {
		return "s3://"
	}
	return ""
}

// JoinURI undoes [SplitURI].
func JoinURI(bucket, path string) string { return Lead(bucket) + bucket + "/" + path }

// SplitPath cuts a bucket, a slash and a key apart. It checks nothing.
func SplitPath(path string) (bucket, key string) {
	end := 0
	if i := strings.IndexByte(path, '/'); i > 0 && path[i-1] == ':' && stores[path[:i-1]] != "" && strings.HasPrefix(path[i:], "//") {
		end = i + len("//")
	} else if strings.HasPrefix(path, "arn:") { // an access point's name has slashes of its own
		end = len(accessPoint.FindString(path))
	}
	name, key, _ := strings.Cut(path[end:], "/")
	return path[:end+len(name)], key
}
