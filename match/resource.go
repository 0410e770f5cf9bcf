package match

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Resource is an address cut into what is listed and what is matched.
type Resource struct {
	// Bucket is as [SplitURI] gives it.
	Bucket string
	// Prefix is the listing prefix: the path up to the last slash before the first
	// metacharacter. Without a Pattern it is the whole path.
	Prefix string
	// Pattern is the rest, which a key less the Prefix must match. It is nil if the path has no
	// metacharacter.
	Pattern *Pattern
}

// ParseResource parses one resource, such as "s3://logs/year=*/*.parquet". A fault in its glob
// is a [*SyntaxError].
func ParseResource(uri string) (Resource, error) {
	bucket, path, err := SplitURI(uri)
	if err != nil {
		return Resource{}, err
	}
	if presigned.MatchString(path) {
		return Resource{}, errors.New("an address ends in the query of a presigned URL: leave out the ? and what follows, or for such a key write [?]")
	}
	first := strings.IndexAny(path, metacharacters)
	if first < 0 {
		return Resource{Bucket: bucket, Prefix: path}, nil
	}
	cut := strings.LastIndexByte(path[:first], '/') + 1
	pattern, err := Parse(path[cut:])
	if err != nil {
		return Resource{}, err
	}
	return Resource{bucket, path[:cut], pattern}, nil
}

// presigned matches a query that would be taken for a glob, and be stored with the question.
var presigned = regexp.MustCompile(`(?i)(?:^|[^\[])\?(?:.*&)?(?:X-(?:Amz|Goog)-(?:Signature|Security-Token)|Signature|sig)=[\w%]`)

// accessPoint matches the ARN of an access point, which has slashes of its own.
var accessPoint = regexp.MustCompile(`^arn:[^:/]+:[^:/]+:[^:/]*:[^:/]*:(?:outpost[/:][^:/]+[/:])?accesspoint[/:][^/]+`)

// login matches Hadoop's KEY:SECRET@bucket. A secret with a slash is told from Ceph's tenant:bucket by its letters.
var login = regexp.MustCompile(`^(?:[^/]*|(?:[A-Z0-9]{16,}:|[^/:]*:[^/:]*[A-Z+])[^@]*|[^/:]*:[a-z0-9/]*[A-Z+][\w+/=]*)@`)

// SplitURI cuts "s3://bucket/path" into its bucket and its path, in which no character is special.
// The scheme may also be s3a or s3n, in either case, and the bucket may be an access point's ARN.
//
// For the schemes gs, az, abfs, abfss, wasb, wasbs and file, the bucket is the address up to the
// path, with the scheme in lower case: "gs://logs", "file://". So no two stores share a bucket.
func SplitURI(uri string) (bucket, path string, err error) {
	scheme, rest, _ := strings.Cut(uri, "://")
	if s := strings.ToLower(scheme); scheme != uri && stores[s] != "" {
		return splitOther(s, rest)
	} else if strings.HasPrefix(uri, "/") {
		return "", "", fmt.Errorf("%q is a path, and not an address: write it as %s", shorten(uri), shorten("file://"+uri))
	} else if other := meantElsewhere(uri); other != "" {
		return "", "", fmt.Errorf("%q is not an address that can be listed: write it as %s", shorten(placeOf(uri)), shorten(other))
	} else if scheme == uri || s != "s3" && s != "s3a" && s != "s3n" {
		return "", "", fmt.Errorf("%q is not an S3 address: write it as %s", shorten(placeOf(uri)), shorten(cmp.Or(meant(uri), "s3://bucket/folder/*.csv")))
	}
	if login.MatchString(rest) {
		return "", "", errors.New("an S3 address has a user name or password: write it as s3://bucket/folder/*.csv, and put them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	bucket, _, _ = strings.Cut(rest, "/")
	if strings.HasPrefix(bucket, "arn:") {
		if bucket = accessPoint.FindString(rest); bucket == "" {
			return "", "", fmt.Errorf("%q has an ARN that is not an access point's: write %s", shorten(uri),
				shorten(cmp.Or(meant(rest), "s3://bucket/** or s3://arn:aws:s3:REGION:ACCOUNT:accesspoint/NAME/**")))
		}
	}
	if bucket == "" {
		return "", "", fmt.Errorf("%q has no bucket: write it as s3://bucket/folder/*.csv", shorten(uri))
	}
	return bucket, strings.TrimPrefix(rest[len(bucket):], "/"), nil
}

// SplitList cuts a list of resources at its commas, but for those in a brace group or a class.
// It trims the space around each resource and drops the empty ones.
func SplitList(list string) []string {
	var resources []string
	for list != "" {
		n := resourceLength(list)
		if r := strings.TrimSpace(list[:n]); r != "" {
			resources = append(resources, r)
		}
		list = list[min(n+1, len(list)):]
	}
	return resources
}

// resourceLength returns the length of the first resource of a list.
func resourceLength(list string) int {
	slashes := 0 // the path, where groups and classes are, starts at the third
	inGroup := false
	unclosed := false // no class closes before the next slash
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == ',' && !inGroup:
			return i
		case c == '/':
			slashes, unclosed = slashes+1, false
		case slashes < 3:
		case c == '{' || c == '}':
			inGroup = c == '{'
		case c == '[' && !unclosed:
			if n := classLength(list[i:]); n > 0 {
				i += n - 1
			} else {
				unclosed = true
			}
		}
	}
	return len(list)
}
