package s3conn

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/net/http/httpguts"

	"github.com/s3scan/s3scan/lister/redact"
)

// explain turns the SDK's error into an Error, and puts right what it can for the next try.
func (x *exchange) explain(err error) error {
	if x.sessionErr != nil {
		err = x.sessionErr
	}
	op, ok := errors.AsType[*smithy.OperationError](err)
	if e, own := errors.AsType[*Error](err); own {
		return e
	} else if !ok && x.broke != nil && errors.Is(err, x.broke) {
		return transportFailure(x.broke, err)
	} else if !ok {
		return err
	}
	send, unsent := errors.AsType[*smithyhttp.RequestSendError](err)
	resp := replyIn(err)
	switch {
	case x.unsigned, op.ServiceID != s3.ServiceID:
		return credentialsFailure(op, x.conn.link.answered.Load())
	case unsent && slices.ContainsFunc(x.signedHeaders(), func(v string) bool { return !httpguts.ValidHeaderFieldValue(v) }):
		return &Error{Kind: Credentials, text: "the access key or the session token holds a line break or another control character"}
	case unsent:
		x.conn.link.moves.Delete(x.call.Bucket) // a redirect is for a time
		return transportFailure(send.Err, err)
	case resp == nil:
		return &Error{text: op.Err.Error(), cause: err}
	case resp.HTTPStatusCode() < http.StatusMultipleChoices:
		return transportFailure(resp.Err, err)
	}
	return x.explainAnswer(op, resp)
}

// replyIn returns the reply that an error of the SDK is about, or nil.
func replyIn(err error) *smithyhttp.ResponseError {
	if resp, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && resp.Response != nil && resp.Response.Response != nil {
		return resp
	}
	return nil
}

// signedHeaders returns those that come from the credentials. All else that is sent is escaped.
func (x *exchange) signedHeaders() []string {
	if x.request == nil {
		return nil
	}
	return append(secretsOf(x.request), x.request.Header.Get("Authorization"))
}

// answerOf takes from a reply, and from the SDK's error for it, what it repeats of the request's secrets.
func answerOf(resp *smithyhttp.ResponseError) (status int, code, message string) {
	secrets := secretsOf(resp.Response.Request)
	if api, ok := errors.AsType[*smithy.GenericAPIError](resp); ok {
		api.Code, api.Message = redact.Text(api.Code, secrets...), redact.Text(api.Message, secrets...)
	}
	if api, ok := errors.AsType[smithy.APIError](resp); ok {
		code, message = api.ErrorCode(), redact.Text(api.ErrorMessage(), secrets...)
	}
	return resp.HTTPStatusCode(), code, message
}

// explainAnswer describes a request that S3 has failed.
func (x *exchange) explainAnswer(op *smithy.OperationError, resp *smithyhttp.ResponseError) *Error {
	l, bucket := x.conn.link, x.call.Bucket
	status, code, message := answerOf(resp)
	f := &Error{Status: status, Code: code, text: fmt.Sprintf("HTTP %d%s", status, serverWords(status, code, message)), cause: op}
	if right := regionOf(resp.Response.Header, message); right != "" && right != x.region && status < http.StatusNotFound {
		l.regions.Store(bucket, right)
		f.retry, f.text = Briefly, f.text+fmt.Sprintf(": the bucket is in %s, not %s", right, x.region)
		return f
	}
	f.retry, f.Kind = classify(op.OperationName, status, code)
	if x.request == nil { // the answer is to CreateSession
		if f.text += " to CreateSession"; expired(code) {
			l.renewCredentials()
			f.retry = Briefly
		}
		return f
	}
	head := x.request.Method == http.MethodHead // its reply has no body, and so no code
	switch location := resp.Response.Header.Get("Location"); {
	case expired(code):
		l.renewCredentials()
		f.retry = Briefly
	case f.Kind == NoSuchKey && code != "NoSuchKey" && (IsWebPage(resp.Response.Response) || !head && resp.Response.Header.Get(requestID) == ""):
		f.Kind, f.retry = NotS3, Briefly
	case (status == http.StatusMovedPermanently && location == "" || code == "IllegalLocationConstraintException") && bucket != "" && op.OperationName != "HeadBucket":
		f.notIn, f.text = x.region, f.text+fmt.Sprintf(": the bucket is not in %s: give its region", x.region)
	case head && status == http.StatusBadRequest:
		f.retry = ifRenewed
	case head && status == http.StatusForbidden && skewed(x.request, resp.Response.Response):
		f.retry, f.text = Briefly, f.text+": this machine's clock is not the server's" // the SDK has noted the difference
	case status < http.StatusBadRequest && location != "":
		if to, err := x.request.URL.Parse(location); err == nil {
			f.text += fmt.Sprintf(": a redirect to %.300q", to.Scheme+"://"+to.Host) // the rest may hold a secret
			if m, ok := moveOf(x.request.URL, to, bucket); ok {
				l.moves.Store(bucket, m)
				f.retry = Briefly
			} else {
				f.text += ", which is not followed: if that is the server, give it as the endpoint"
			}
		}
	case f.retry == never && namesBucket(x.endpoint, bucket, code == "NoSuchKey" && f.Kind == NoSuchBucket):
		f.text += fmt.Sprintf(": the endpoint URL has the bucket's name %q in it, which is added for each request: leave it out", bucket)
	}
	return f
}

const requestID = "X-Amz-Request-Id"

// IsWebPage reports whether a reply is a page for people, from something that is not S3.
func IsWebPage(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/html") && resp.ContentLength != 0 && resp.Header.Get(requestID) == ""
}

// tolerableSkew is a little under the least that servers allow.
const tolerableSkew = 4 * time.Minute

// skewed reports whether a request was signed for a time that is far from the server's.
func skewed(req *http.Request, resp *http.Response) bool {
	signed, signedErr := time.Parse("20060102T150405Z", req.Header.Get("X-Amz-Date"))
	answered, answeredErr := http.ParseTime(resp.Header.Get("Date"))
	return signedErr == nil && answeredErr == nil && answered.Sub(signed).Abs() > tolerableSkew
}

// namesBucket reports whether an endpoint seems to be that of one bucket. A host may begin with the
// name by chance, so that counts only if the server took the bucket for a key.
func namesBucket(endpoint, bucket string, takenForKey bool) bool {
	u, err := url.Parse(endpoint)
	return err == nil && (path.Base(u.Path) == bucket || takenForKey && strings.HasPrefix(u.Host, bucket+"."))
}

// serverWords quotes what an error reply said. It leaves out what the SDK makes up for a reply
// with no body or no message.
func serverWords(status int, code, message string) string {
	if said := strings.ReplaceAll(message, " ", ""); said != "" && said != code && said != "UnknownError" {
		return fmt.Sprintf(" %.300q", code+": "+message)
	}
	if code == "" || code == "UnknownError" || code == strings.ReplaceAll(http.StatusText(status), " ", "") {
		return ""
	}
	return fmt.Sprintf(" %.300q", code)
}

func expired(code string) bool {
	return code == "ExpiredToken" || code == "ExpiredTokenException" || code == "TokenRefreshRequired"
}

func classify(operation string, status int, code string) (Retry, Kind) {
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	_, passing := retry.DefaultRetryableErrorCodes[code]
	switch {
	case expired(code), code == "InvalidAccessKeyId", code == "SignatureDoesNotMatch", code == "InvalidToken":
		return never, Credentials
	case code == "RequestTimeTooSkewed":
		return Briefly, "" // the SDK has noted the server's clock
	case status == http.StatusServiceUnavailable, status == http.StatusTooManyRequests, throttled:
		return Always, Throttled
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		return never, Denied
	case status == http.StatusNotFound && code != "NoSuchBucket" && (operation == "HeadObject" || operation == "GetObject"):
		return never, NoSuchKey
	case status == http.StatusConflict && (code == "ConditionalRequestConflict" || code == "OperationAborted"):
		return Briefly, "" // with another write in progress
	case status == http.StatusNotFound && code != "NoSuchUpload" && (code != "NoSuchKey" || operation == "ListObjectsV2"):
		return never, NoSuchBucket
	case status == http.StatusRequestTimeout, passing, status >= 500 && status != http.StatusNotImplemented:
		return Always, ""
	case status == http.StatusBadRequest, status == http.StatusNotImplemented:
		return never, Refused
	}
	return never, ""
}

// transportFailure describes a request that got no whole reply.
func transportFailure(reason, cause error) *Error {
	f := &Error{Kind: Unreachable, retry: Always, text: reason.Error(), cause: cause}
	u, sent := errors.AsType[*url.Error](reason)
	if sent {
		f.text = u.Err.Error() // without the URL, whose token is noise
	}
	op, ofNet := errors.AsType[*net.OpError](reason)
	if ofNet {
		f.text = op.Error()
	}
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](reason)
	proxy, refused := errors.AsType[*proxyError](reason)
	switch {
	case errors.Is(reason, syscall.EMFILE):
		f.Kind, f.text = "", "this process has too many open files: raise its limit (ulimit -n), or lower the concurrency"
	case refused:
		if f.retry = never; proxy.status >= http.StatusInternalServerError {
			f.retry = IfEverAnswered
		}
	case untrusted:
		f.text, f.retry = certificate.Error(), never
	case ofNet && op.Op == "proxyconnect":
		f.text, f.retry = "there is no connection to the proxy: "+op.Err.Error(), IfEverAnswered
	case errors.As(reason, new(*net.DNSError)), errors.Is(reason, syscall.ECONNREFUSED), errors.Is(reason, http.ErrSchemeMismatch),
		ofNet && op.Op == "dial", sent && !strings.HasPrefix(u.URL, "http://") && !strings.HasPrefix(u.URL, "https://"),
		strings.Contains(f.text, "malformed HTTP"): // to which net/http gives no type
		f.retry = IfEverAnswered
	}
	return f
}
