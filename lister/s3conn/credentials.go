package s3conn

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// watchCredentials has the exchange note a failure of the credentials, which the SDK gives no type.
func (x *exchange) watchCredentials(o *s3.Options) {
	if o.Credentials != nil {
		x.credentials, o.Credentials = o.Credentials, x
	}
}

func (x *exchange) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := x.credentials.Retrieve(ctx)
	x.unsigned = err != nil
	return keys, err
}

// secretsOf returns what a request, which may be nil, has told the server in confidence.
func secretsOf(req *http.Request) []string {
	if req == nil {
		return nil
	}
	authorization := req.Header.Get("Authorization")
	_, signature, v4 := strings.Cut(authorization, "Signature=")
	if !v4 {
		signature = authorization[strings.LastIndexAny(authorization, " :")+1:]
	}
	return []string{signature, req.URL.Query().Get("sig"), req.Header.Get("X-Amz-Security-Token"), req.Header.Get("X-Amz-S3session-Token"), req.Header.Get("X-Amz-Sso_bearer_token")}
}

// credentialsFailure describes a try that could not be signed. What STS, SSO or the instance's
// metadata service said comes in the same types as an answer from S3, and must not pass for one.
func credentialsFailure(op *smithy.OperationError, everAnswered bool) *Error {
	f := &Error{Kind: Credentials, text: op.Err.Error(), cause: op}
	for _, layer := range []string{"get identity: ", "get credentials: ", "failed to refresh cached credentials, "} {
		f.text = strings.TrimPrefix(f.text, layer)
	}
	if everAnswered {
		f.retry = Always // the source has worked before
	}
	source, ok := errors.AsType[*smithy.OperationError](op.Err)
	if !ok {
		return f
	}
	if source.ServiceID == "ec2imds" && !everAnswered { // the last place where the SDK looks
		f.text = "there are none in the environment, the profile or an instance role"
		return f
	}
	if send, ok := errors.AsType[*smithyhttp.RequestSendError](source); ok {
		f.text = fmt.Sprintf("%s cannot be reached: %s", source.ServiceID, transportFailure(send.Err, nil).text)
		if errors.As(send, new(*tls.CertificateVerificationError)) {
			f.retry = never
		}
	} else if resp := replyIn(source); resp != nil {
		status, code, message := answerOf(resp)
		f.text = fmt.Sprintf("%s answered %s with HTTP %d%s", source.ServiceID, source.OperationName, status, serverWords(status, code, message))
		_, throttled := retry.DefaultThrottleErrorCodes[code]
		switch {
		case throttled, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError && status != http.StatusNotImplemented, code == "IDPCommunicationError":
			f.retry = Always
		case status == http.StatusNotFound: // not an answer of theirs, but of something on the way
			f.retry = IfEverAnswered
		default:
			f.retry = never
		}
	}
	return f
}
