package pipeline

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3scan/s3scan/pipeline/internal/awsconfig"
)

// Access says how to reach S3. What is left empty comes from the environment and the shared
// config files, as in the AWS CLI.
type Access struct {
	// EndpointURL is a server other than AWS, such as "http://127.0.0.1:9000".
	EndpointURL string
	Region      string
	Profile     string
	// NoSignRequest sends anonymous requests, and looks for no credentials.
	NoSignRequest bool
	// AddressingStyle is "path" for host/bucket, "virtual" for bucket.host, or "auto", which is
	// virtual on AWS and path with any endpoint.
	AddressingStyle string
	// CABundle is a PEM file of the authorities to trust, in place of the system's.
	CABundle string
	// NoVerifySSL takes any certificate, so anyone on the way can read and change what is sent.
	NoVerifySSL bool
	// SSE is the encryption that each write asks for: "AES256", "aws:kms" or "aws:kms:dsse".
	SSE string
	// SSEKMSKeyID names the key. By itself it means "aws:kms".
	SSEKMSKeyID string
	// MFA gets a code for a profile that has an mfa_serial. NewClient calls it, and so does a
	// request once the session has expired, after an hour unless the profile has duration_seconds.
	MFA MFAPrompt `json:"-"`
}

// An MFAPrompt asks a person for the code that a device shows: Code(serial string) (string, error).
type MFAPrompt = awsconfig.MFAPrompt

// NewClient returns an S3 client for [New]. Credentials are fetched when a request first needs
// them, unless they take an MFA code. Where they are an instance's and no region is set, it asks
// the instance for its own. Its error is [ErrInvalid].
func NewClient(ctx context.Context, a Access) (*s3.Client, error) {
	return awsconfig.NewClient(ctx, awsconfig.Access(a))
}
