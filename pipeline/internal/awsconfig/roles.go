package awsconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"
)

// roles has the SDK assume roles as the AWS CLI does.
type roles struct {
	// endpoint is that for all services. The SDK makes its client of STS before it reads it.
	endpoint *string
	mfa      bool
}

func (r *roles) options(prompt MFAPrompt) []func(*config.LoadOptions) error {
	return []func(*config.LoadOptions) error{
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.Client = roleClient{o.Client, r}
			if serial := o.SerialNumber; serial != nil && prompt != nil {
				r.mfa, o.Duration = true, cmp.Or(o.Duration, time.Hour) // the SDK would ask every 15 minutes
				o.TokenProvider = func() (string, error) { return prompt.Code(*serial) }
			}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			if o.Client != nil { // the SDK first calls this without one, to check the options
				o.Client = webRoleClient{o.Client, r}
			}
		}),
	}
}

func (r *roles) direct(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, r.endpoint) }

type roleClient struct {
	next stscreds.AssumeRoleAPIClient
	*roles
}

func (c roleClient) AssumeRole(ctx context.Context, in *sts.AssumeRoleInput, options ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	return c.next.AssumeRole(ctx, in, append(options, c.direct)...)
}

type webRoleClient struct {
	next stscreds.AssumeRoleWithWebIdentityAPIClient
	*roles
}

func (c webRoleClient) AssumeRoleWithWebIdentity(ctx context.Context, in *sts.AssumeRoleWithWebIdentityInput, options ...func(*sts.Options)) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	return c.next.AssumeRoleWithWebIdentity(ctx, in, append(options, c.direct)...)
}

// signIn gets the credentials now if a person has to type a code for them, which no request
// should have to wait for.
func (r *roles) signIn(ctx context.Context, cfg aws.Config) error {
	if !r.mfa {
		return nil
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return fmt.Errorf("assume the profile's role with an MFA code: %w", withoutProcessOutput(err))
	}
	return nil
}

// instancePatience is ample on an instance, and short for a machine that turns out to be none.
const instancePatience = time.Second

// instanceRegion returns the region of the instance whose credentials are used, or "".
func instanceRegion(ctx context.Context, cfg aws.Config) string {
	source, ok := cfg.Credentials.(aws.CredentialProviderSource)
	if !ok || !slices.Contains(source.ProviderSources(), aws.CredentialSourceIMDS) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, instancePatience)
	defer cancel()
	out, err := imds.NewFromConfig(cfg).GetRegion(ctx, nil)
	if err != nil {
		return "" // the first request will say that there are no credentials
	}
	return out.Region
}

// withoutProcessOutput keeps secrets out of errors: the SDK quotes all the output of a
// credential_process that it cannot read.
func withoutProcessOutput(err error) error {
	if errors.As(err, new(*processcreds.ProviderError)) {
		const fault = "credential_process must print one JSON object and nothing else"
		if before, _, quotes := strings.Cut(err.Error(), "process provider error: parse failed of process output"); quotes {
			return errors.New(before + fault)
		}
	}
	return err
}

func hideProcessOutput(stack *middleware.Stack) error {
	hide := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, meta, err := next.HandleInitialize(ctx, in)
		return out, meta, withoutProcessOutput(err)
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("HideProcessOutput", hide), middleware.Before)
}
