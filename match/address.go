package match

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

var (
	// s3Host matches the host of S3's API, with the bucket before it if there is one.
	s3Host    = regexp.MustCompile(`^(?:(.+)\.)?s3(?:[.-][a-z0-9-]+)*\.amazonaws\.com(?:\.cn)?$`)
	azureHost = regexp.MustCompile(`^([a-z0-9]+)\.(?:blob|dfs)(\.core\.[a-z]+\.[a-z]+)$`)
	bucketARN = regexp.MustCompile(`^arn:[^:/]+:s3:::([^:/]+.*)$`)
)

// meant returns the s3:// address of what the console, a browser or a policy would call text, or "".
func meant(text string) string {
	var bucket, path string
	u, err := url.Parse(text)
	switch m := bucketARN.FindStringSubmatch(text); {
	case m != nil:
		bucket, path, _ = strings.Cut(m[1], "/") // a * means much the same in a glob
	case accessPoint.MatchString(text):
		return "s3://" + text
	case err != nil || u.Scheme != "http" && u.Scheme != "https":
		return ""
	case strings.HasSuffix("."+u.Hostname(), ".console.aws.amazon.com"):
		page := strings.SplitN(u.Path, "/", 5)
		if len(page) < 4 || page[1] != "s3" || page[2] != "buckets" && page[2] != "object" {
			return ""
		}
		if bucket, path = page[3], u.Query().Get("prefix"); len(page) == 5 && path == "" {
			path = page[4]
		}
		path = Quote(path)
	default:
		if m = s3Host.FindStringSubmatch(u.Hostname()); m == nil {
			return ""
		}
		if bucket, path = m[1], strings.TrimPrefix(u.Path, "/"); bucket == "" {
			bucket, path, _ = strings.Cut(path, "/")
		}
	}
	if bucket == "" {
		return ""
	}
	if path == "" || strings.HasSuffix(path, "/") {
		path += "**"
	}
	return "s3://" + bucket + "/" + path
}

// meantElsewhere is meant for Google's and Azure's URLs, and for other tools' names of their schemes.
func meantElsewhere(text string) string {
	scheme, rest, ok := strings.Cut(placeOf(text), "://")
	if !ok {
		return ""
	}
	host, path, _ := strings.Cut(rest, "/")
	if path == "" || strings.HasSuffix(path, "/") {
		path += "**"
	}
	first, below, _ := strings.Cut(path, "/")
	switch scheme, azure := strings.ToLower(scheme), azureHost.FindStringSubmatch(host); {
	case scheme == "gcs":
		return "gs://" + host + "/" + path
	case scheme == "azure":
		return "az://" + host + "/" + path
	case scheme != "http" && scheme != "https":
	case azure != nil && first == "**":
		return stores["abfss"]
	case azure != nil:
		return "abfss://" + first + "@" + azure[1] + ".dfs" + azure[2] + "/" + cmp.Or(below, "**")
	case strings.HasSuffix(host, ".storage.googleapis.com"):
		return "gs://" + strings.TrimSuffix(host, ".storage.googleapis.com") + "/" + path
	case host == "console.cloud.google.com", host == "storage.googleapis.com" && (first == "**" || first == "storage" || first == "download"):
		return stores["gs"]
	case host == "storage.googleapis.com", host == "storage.cloud.google.com":
		return "gs://" + first + "/" + cmp.Or(below, "**")
	}
	return ""
}

// placeOf returns only the part of a URL that says where it leads. The rest may hold a secret, which
// could not be recognised once a message has shortened it.
func placeOf(text string) string {
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok {
		return text
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
	return scheme + "://" + rest
}
