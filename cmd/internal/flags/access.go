// Package flags defines, once for all of the project's programs, the flags that describe a scan,
// and turns them into the library's values.
package flags

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// AddAccess adds the Access flags to cmd. Of effort, it sets RequestPayer and URLEncodedKeys.
func AddAccess(cmd *cobra.Command, access *pipeline.Access, effort *lister.Options) {
	AddReadAccess(cmd, access, effort)
	cli.Group(cmd, "Access", func(f *pflag.FlagSet) {
		f.Var(Choice(&access.SSE, "AES256", "aws:kms", "aws:kms:dsse"), "sse", "encrypt what is written to S3, by this `KIND`: AES256, aws:kms or aws:kms:dsse")
		f.Var(once{p: &access.SSEKMSKeyID, advice: "give one", required: "key"}, "sse-kms-key-id", "encrypt what is written to S3 with this KMS `KEY`")
	})
}

// AddReadAccess is [AddAccess] for a command that writes nothing to S3.
func AddReadAccess(cmd *cobra.Command, access *pipeline.Access, effort *lister.Options) {
	cli.Group(cmd, "Access", func(f *pflag.FlagSet) {
		f.StringVar(&access.EndpointURL, "endpoint-url", "", "the `URL` of a server other than AWS")
		f.StringVar(&access.Region, "region", "", "the `REGION` to ask first; the bucket's own is then found")
		f.StringVar(&access.Profile, "profile", "", "the `NAME` of a profile in the AWS config files")
		f.BoolVar(&access.NoSignRequest, "no-sign-request", false, "send no credentials, for a public bucket")
		f.VarPF(value[bool]{p: &effort.RequestPayer, parse: parsePayer}, "request-payer", "",
			"agree to pay for the requests to a requester-pays bucket").NoOptDefVal = cli.PayerWord
		f.Var(Choice(&access.AddressingStyle, "auto", "path", "virtual"), "addressing-style", "the `STYLE`: auto, path (host/bucket) or virtual (bucket.host)")
		f.Var(Path(&access.CABundle), "ca-bundle", "trust the certificates in this PEM `FILE`")
		f.BoolVar(&access.NoVerifySSL, "no-verify-ssl", false, "take any certificate; unsafe")
		f.BoolVar(&effort.URLEncodedKeys, "url-encoded-keys", false, "the server URL-encodes keys without saying so")
	})
}

func parsePayer(s string) (bool, error) {
	agreed, err := strconv.ParseBool(s)
	if err != nil && !strings.EqualFold(s, cli.PayerWord) {
		return false, errors.New("give the flag alone, or with requester")
	}
	return agreed || err != nil, nil
}

// AddEffort adds the Effort flags to cmd.
func AddEffort(cmd *cobra.Command, o *lister.Options) {
	o.Concurrency, o.Listing = lister.DefaultConcurrency, lister.Auto
	o.RequestTimeout, o.RetryFor = lister.DefaultRequestTimeout, lister.DefaultRetryFor
	retryFor := value[time.Duration]{p: &o.RetryFor, parse: func(s string) (time.Duration, error) {
		d, err := parseDuration(s)
		if d == 0 {
			d = -1 // the library's zero is its default
		}
		return d, err
	}}
	cli.Group(cmd, "Effort", func(f *pflag.FlagSet) {
		f.Var(Count(&o.Concurrency), "concurrency", "at most `N` requests in flight")
		f.Var(rate(&o.MaxRPS), "max-rps", "at most `N` requests a second")
		f.Var(Count(&o.MaxRequests), "max-requests", "at most `N` requests in all, retries included")
		f.Var(Duration(&o.RequestTimeout), "request-timeout", "the `TIME` that a first try may be silent; it doubles when hit")
		f.Var(retryFor, "retry-for", "retry a failing request for this `TIME`; 0 is one try")
		f.BoolVar(&o.KeepGoing, "keep-going", false, "after a failure, list all else; the status is still 3")
		f.Var(Choice(&o.Listing, string(lister.Auto), string(lister.Ranges), string(lister.Folders), string(lister.Serial)),
			"listing", "the `METHOD`: auto, ranges, folders or serial")
	})
}

// AddSomeEffort is [AddEffort] for a command that only the named flags bear on.
func AddSomeEffort(cmd *cobra.Command, o *lister.Options, names ...string) {
	var all cobra.Command
	AddEffort(&all, o)
	cli.Group(cmd, "Effort", func(f *pflag.FlagSet) {
		for _, name := range names {
			f.AddFlag(all.Flags().Lookup(name))
		}
	})
}
