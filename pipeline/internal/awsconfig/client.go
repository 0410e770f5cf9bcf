// Package awsconfig finds credentials, region and endpoint as the AWS CLI does.
package awsconfig

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"

	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// defaultRegion is where a scan starts when no region is set. S3 then names the bucket's own.
const defaultRegion = "us-east-1"

var regionName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// Access is pipeline.Access, which describes the fields.
type Access struct {
	EndpointURL     string
	Region          string
	Profile         string
	NoSignRequest   bool
	AddressingStyle string
	CABundle        string
	NoVerifySSL     bool
	SSE             string
	SSEKMSKeyID     string
	MFA             MFAPrompt
}

// An MFAPrompt asks a person for the code that a device shows.
type MFAPrompt interface {
	Code(serial string) (string, error)
}

// NewClient returns an S3 client. Its error is a refusal.
func NewClient(ctx context.Context, a Access) (*s3.Client, error) {
	var r roles
	cfg, err := a.load(ctx, &r)
	if err != nil {
		return nil, refusal.All(err)
	}
	settings := readS3Settings(cfg)
	settings.style = cmp.Or(a.AddressingStyle, settings.style, "auto")
	sse, sseErr := a.encryption()
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if a.EndpointURL != "" {
			o.BaseEndpoint = &a.EndpointURL
		}
		settings.apply(o)
		o.EndpointResolverV2 = new(endpoints)
		o.UseARNRegion = true
		o.APIOptions = append(o.APIOptions, hideProcessOutput)
		if sse.kind != "" {
			o.APIOptions = append(o.APIOptions, sse.install)
		}
	})
	errs := []error{sseErr, settings.check(client.Options())}
	if !regionName.MatchString(cfg.Region) {
		errs = append(errs, fmt.Errorf("%q is not a region: give one such as eu-west-1", cfg.Region))
	}
	if endpoint := client.Options().BaseEndpoint; endpoint != nil {
		errs = append(errs, checkEndpoint(*endpoint))
	}
	if err := refusal.All(errs...); err != nil {
		return nil, err
	}
	if err := r.signIn(ctx, cfg); err != nil {
		return nil, refusal.All(err)
	}
	return client, nil
}

func (a Access) load(ctx context.Context, r *roles, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	options = append(append(options, r.options(a.MFA)...),
		config.WithRegion(a.Region),
		config.WithDefaultRegion(defaultRegion),
		config.WithSharedConfigProfile(a.Profile),
		config.WithLogger(logging.Nop{}), // the SDK would print to standard error
	)
	if a.NoSignRequest {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	if a.CABundle != "" {
		bundle, err := os.Open(a.CABundle)
		if err != nil {
			return aws.Config{}, fmt.Errorf("read the CA bundle: %w", err)
		}
		defer bundle.Close()
		options = append(options, config.WithCustomCABundle(bundle))
	}
	if a.NoVerifySSL {
		options = append(options, config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true} // the user's choice
		})))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return cfg, fmt.Errorf("read the AWS configuration: %w%s", err, configAdvice(err))
	}
	r.endpoint = cfg.BaseEndpoint
	if env, shared := sourcesOf(cfg); a.Region+env.Region+shared.Region == "" {
		cfg.Region = cmp.Or(instanceRegion(ctx, cfg), cfg.Region)
	}
	return cfg, nil
}

// configAdvice says what to do about the faults of configuration that the SDK words for programmers.
func configAdvice(err error) string {
	switch {
	case errors.As(err, new(config.SharedConfigProfileNotExistError)):
		return fmt.Sprintf(": %q and %q have no such profile; they must be UTF-8 with no byte order mark",
			cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()),
			cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()))
	case errors.As(err, new(config.AssumeRoleTokenProviderNotSetError)):
		return ` An MFA code can be asked for only on a terminal: leave the profile out, after eval "$(aws configure export-credentials --profile NAME --format env)"`
	case errors.Is(err, fs.ErrNotExist): // a config file may be absent
		return ": check AWS_CA_BUNDLE, and the profile's ca_bundle"
	case strings.Contains(err.Error(), "CA bundle"):
		return ": it must hold certificates, each from a line -----BEGIN CERTIFICATE-----"
	}
	return ""
}

// An encryption is what each write asks the server for.
type encryption struct {
	kind types.ServerSideEncryption
	key  *string
}

func (a Access) encryption() (e encryption, _ error) {
	e.kind = types.ServerSideEncryption(a.SSE)
	if a.SSEKMSKeyID != "" {
		e.kind, e.key = cmp.Or(e.kind, types.ServerSideEncryptionAwsKms), &a.SSEKMSKeyID
	}
	switch e.kind {
	case "", types.ServerSideEncryptionAwsKms, types.ServerSideEncryptionAwsKmsDsse:
	case types.ServerSideEncryptionAes256:
		if e.key != nil {
			return e, errors.New("the encryption AES256 takes no KMS key: give aws:kms, or leave the key out")
		}
	default:
		return e, fmt.Errorf("unknown encryption %q: give AES256, aws:kms or aws:kms:dsse", a.SSE)
	}
	return e, nil
}

func (e encryption) install(stack *middleware.Stack) error {
	ask := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		switch p := in.Parameters.(type) {
		case *s3.PutObjectInput:
			own := *p
			own.ServerSideEncryption, own.SSEKMSKeyId, in.Parameters = e.kind, e.key, &own
		case *s3.CreateMultipartUploadInput:
			own := *p
			own.ServerSideEncryption, own.SSEKMSKeyId, in.Parameters = e.kind, e.key, &own
		}
		return next.HandleInitialize(ctx, in)
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("AskForEncryption", ask), middleware.Before)
}

func checkEndpoint(endpoint string) error {
	const form = "write it as https://host or http://127.0.0.1:9000"
	if strings.Contains(endpoint, "@") { // it may hold a secret, so it is not shown
		return fmt.Errorf("the endpoint URL has a user name or password: put them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and %s", form)
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
		shown, _, _ := strings.Cut(endpoint, "?")
		return fmt.Errorf("endpoint URL %q is not a server's address: %s", shown, form)
	}
	return nil
}
