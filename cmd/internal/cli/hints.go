package cli

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/lister/s3conn"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

// Given reports whether a command has a flag, and it was given and not turned off.
func Given(flags *pflag.FlagSet, name string) bool {
	return flags.Changed(name) && flags.Lookup(name).Value.String() != "false"
}

// hints says what to try next, in terms of the flags that the command has and was not given.
func hints(flags *pflag.FlagSet, err error) (list []string) {
	if h, ok := errors.AsType[hinted](err); ok {
		return []string{h.hint}
	}
	given := func(name string) bool { return Given(flags, name) }
	offer := func(name, hint string) {
		if flags.Lookup(name) != nil && !given(name) {
			list = append(list, hint)
		}
	}
	is := func(cause error) bool { return errors.Is(err, cause) }

	answer, _ := errors.AsType[*s3conn.Error](err)
	if answer != nil && demandsVirtualHosts.MatchString(answer.Error()) {
		return []string{"the server takes only BUCKET.host: " + useVirtualHosts}
	}
	inS3 := answer == nil || match.InS3(answer.Bucket) // another store's driver names the right or the setting itself
	switch {
	case !inS3:
		if (is(lister.ErrDenied) || is(lister.ErrCredentials)) && answer.Bucket != local.Bucket {
			offer("no-sign-request", "if it is public, try --no-sign-request")
		}
	case errors.As(err, new(*pipeline.DoubtError)) && !strings.Contains(err.Error(), "--allow-empty") && !strings.Contains(err.Error(), "--from-complete"),
		is(pipeline.ErrInvalid) && strings.Contains(err.Error(), "skips nothing"):
		offer("superset", "if your reader filters the rows itself, --superset makes most doubts warnings")
	case is(lister.ErrDenied) && otherRights[operation(err)] != "":
		list = append(list, otherRights[operation(err)]+"; --profile chooses other credentials")
	case is(lister.ErrDenied) && wrote(err):
		list = append(list, "writing needs s3:PutObject on the key; --profile chooses other credentials")
		if !given("sse-kms-key-id") {
			offer("sse", "if the bucket's policy demands encryption, add --sse aws:kms, and perhaps --sse-kms-key-id")
		}
		offer("request-payer", "if the bucket is requester-pays, add --request-payer")
	case is(lister.ErrDenied) && given("no-sign-request"):
		list = append(list, "the bucket may not be public: leave out --no-sign-request, and choose credentials with --profile")
	case is(lister.ErrDenied):
		right := "s3:ListBucket"
		if given("versions") || given("as-of") {
			right = "s3:ListBucketVersions"
		}
		list = append(list, "listing needs "+right+" on the prefix; --profile chooses other credentials")
		if deniedAtAnchor(flags.Args(), err) {
			list = append(list, "dir/** also matches an object named dir, which rights to dir/ do not cover: write dir/**/*")
		}
		offer("request-payer", "if the bucket is requester-pays, add --request-payer")
		offer("no-sign-request", "if it is public, try --no-sign-request")
	case is(lister.ErrCredentials):
		list = append(list, "choose credentials with --profile or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or renew them (aws sso login)")
		offer("no-sign-request", "a public bucket needs none: add --no-sign-request")
	}
	switch {
	case is(lister.ErrNoSuchBucket) && given("demo"):
		list = append(list, "the demo has the buckets logs, audit, blobs, users and drop")
	case is(lister.ErrNoSuchBucket) && inS3:
		list = append(list, "check the bucket's name, and that --endpoint-url or AWS_ENDPOINT_URL names its server")
	}
	if (is(lister.ErrNoSuchBucket) || is(s3conn.Refused) || is(lister.ErrBadReply)) && !given("demo") && inPathStyle(err) {
		offer("addressing-style", "if the server takes only BUCKET.host, "+useVirtualHosts)
	}
	if is(lister.ErrNoSuchKey) && !given("literal") {
		list = append(list, "a resource without a pattern names one object; check its bucket and key, and for a folder end it with /**")
	}
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		list = append(list, "to trust a private certificate, name its file with --ca-bundle or in AWS_CA_BUNDLE")
	case is(lister.ErrUnreachable) && strings.Contains(err.Error(), "the proxy"):
		list = append(list, "check HTTPS_PROXY, or name the server in NO_PROXY")
	case is(lister.ErrUnreachable):
		list = append(list, "check --endpoint-url, --region and the network; --retry-for and --request-timeout wait longer")
	}
	if is(lister.ErrThrottled) {
		list = append(list, "ask for less with --max-rps or --concurrency, or wait longer with --retry-for")
	}
	switch {
	case answer == nil || len(list) > 0:
	case answer.Status == http.StatusNotImplemented: // waiting does not help
		if wrote(err) && (given("sse") || given("sse-kms-key-id")) {
			list = append(list, "the server may not be set up to encrypt: give it a KMS, or leave out --sse and --sse-kms-key-id")
		}
	case answer.Status >= http.StatusInternalServerError:
		list = append(list, "the fault is the server's: try again later, or wait longer with --retry-for")
	}
	if inS3 && is(lister.ErrBadReply) || is(s3conn.NotS3) {
		list = append(list, "check that --endpoint-url names an S3 API, and not a console or a proxy's page")
	}
	if is(lister.ErrDisorder) {
		list = append(list, "--listing folders does not depend on the server's order")
	}
	if is(lister.ErrRequestLimit) {
		list = append(list, "raise --max-requests, or narrow the pattern or the filter")
	}
	if is(syscall.ENOSPC) && strings.Contains(err.Error(), "sort: ") {
		list = append(list, "--sort spills to the folder that TMPDIR names")
	}
	if e, ok := errors.AsType[*lister.IncompleteError](err); ok && (is(lister.ErrDenied) || is(lister.ErrNoSuchBucket)) {
		if len(e.Unwrap()) < len(e.Gaps) {
			offer("keep-going", "--keep-going lists all that can be listed")
		}
	}
	if given("checkpoint") && status(err) == ExitIncomplete {
		list = append(list, "the same line resumes from the checkpoint")
	}
	if len(list) > 0 && strings.HasPrefix(err.Error(), "side B: ") {
		list = append(list, "B has its own --other-endpoint-url, --other-region and --other-profile")
	}
	return list
}

const useVirtualHosts = "add --addressing-style virtual, or addressing_style = virtual under s3 = in the profile"

// demandsVirtualHosts matches the codes and the words with which servers refuse the path style.
var demandsVirtualHosts = regexp.MustCompile(`(?i)SecondLevelDomainForbidden|PathStyleDomainForbidden|InvalidPathAccess|virtual[ -]?host`)

// inPathStyle reports whether the request that failed had its bucket in the path, on a host that
// has a name. One without cannot be asked in another way.
func inPathStyle(err error) bool {
	reply, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || reply.Response == nil || reply.Response.Response == nil || reply.Response.Request == nil {
		return false
	}
	u := reply.Response.Request.URL
	return net.ParseIP(u.Hostname()) == nil && len(u.Path) > 1 && u.Query().Has("list-type")
}

// otherRights has the operations that need neither the right to list objects nor that to write them.
var otherRights = map[string]string{
	"CreateSession":        "a directory bucket needs s3express:CreateSession",
	"ListMultipartUploads": "listing uploads needs s3:ListBucketMultipartUploads on the bucket",
	"ListParts":            "an upload's size needs s3:ListMultipartUploadParts, and kms:Decrypt if it is encrypted with KMS",
}

// operation returns that of the request that failed, or "".
func operation(err error) string {
	if op, ok := errors.AsType[*smithy.OperationError](err); ok {
		return op.OperationName
	}
	return ""
}

// wrote reports whether the request that failed was a write.
func wrote(err error) bool {
	return slices.Contains([]string{"PutObject", "CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload"}, operation(err))
}

// deniedAtAnchor reports whether a listing was refused for a folder's name without its slash, as
// team/{a,b}/** asks for.
func deniedAtAnchor(resources []string, err error) bool {
	e, ok := errors.AsType[*lister.IncompleteError](err)
	return ok && slices.ContainsFunc(resources, func(r string) bool { return strings.HasSuffix(r, "}/**") || strings.HasSuffix(r, "]/**") }) &&
		slices.ContainsFunc(e.Gaps, func(g lister.Gap) bool {
			return errors.Is(g.Err, lister.ErrDenied) && !strings.HasSuffix(g.Prefix, "/")
		})
}
