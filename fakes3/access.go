package fakes3

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A signature is what a SigV4 Authorization header claims. The fake never verifies it.
type signature struct {
	accessKey, region string
	headers           []string
}

func parseSignature(header string) (s signature) {
	for part := range strings.FieldsFuncSeq(header, func(r rune) bool { return r == ' ' || r == ',' }) {
		if credential, ok := strings.CutPrefix(part, "Credential="); ok {
			if scope := strings.Split(credential, "/"); len(scope) > 2 {
				s.accessKey, s.region = scope[0], scope[2]
			}
		}
		if headers, ok := strings.CutPrefix(part, "SignedHeaders="); ok {
			s.headers = strings.Split(headers, ";")
		}
	}
	return s
}

func (x s3API) admit() *apiError {
	f := x.faults
	if f.Region != "" || f.RefuseSignedEncoding || f.ExpireAfter > 0 {
		if refusal := x.checkSignature(parseSignature(x.r.Header.Get("Authorization"))); refusal != nil {
			return refusal
		}
	}
	if f.RequesterPays && x.r.Header.Get("X-Amz-Request-Payer") != "requester" && !x.form.Has("session") {
		return errDenied
	}
	return x.checkRights()
}

// checkRights applies the faults of access that every API has.
func (x *exchange) checkRights() *apiError {
	if x.Kind == List && !x.faults.mayList(x.Prefix) || x.Kind == Head && x.faults.DenyHead {
		return errDenied
	}
	return nil
}

func (x s3API) checkSignature(s signature) *apiError {
	f := x.faults
	if f.Region != "" {
		x.w.Header().Set("X-Amz-Bucket-Region", f.Region)
	}
	switch {
	case s.accessKey == "":
		return nil
	case f.Region != "" && s.region != f.Region && f.Region400:
		message := fmt.Sprintf("The authorization header is malformed; the region '%s' is wrong; expecting '%s'", s.region, f.Region)
		return &apiError{http.StatusBadRequest, "AuthorizationHeaderMalformed", message}
	case f.Region != "" && s.region != f.Region:
		return &apiError{http.StatusMovedPermanently, "PermanentRedirect", "The bucket must be addressed through the endpoint of its region."}
	case f.RefuseSignedEncoding && slices.Contains(s.headers, "accept-encoding"):
		return &apiError{http.StatusForbidden, "SignatureDoesNotMatch", "The request signature does not match the one calculated."}
	case f.ExpireAfter > 0 && f.use(s.accessKey+"/"+x.r.Header.Get("X-Amz-Security-Token")) > f.ExpireAfter:
		return &apiError{http.StatusBadRequest, "ExpiredToken", "The provided token has expired."}
	}
	return nil
}

// use counts a request against some credentials, and returns how many they have now made.
func (f *injector) use(credentials string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.uses[credentials]++
	return f.uses[credentials]
}

func (f *injector) mayList(prefix string) bool {
	covers := func(root string) bool { return strings.HasPrefix(prefix, root) }
	return (len(f.Allow) == 0 || slices.ContainsFunc(f.Allow, covers)) && !slices.ContainsFunc(f.Deny, covers)
}

// hidesMissing reports whether the client may not learn that key does not exist.
func (f *injector) hidesMissing(key string) bool { return len(f.Allow) > 0 || !f.mayList(key) }

// createSession answers the call that an SDK makes before its first to a directory bucket.
func (x s3API) createSession() {
	x.send(http.StatusOK, "application/xml", fmt.Appendf(nil, xmlHeader+"<CreateSessionResult><Credentials>"+
		"<SessionToken>fake</SessionToken><SecretAccessKey>fake</SecretAccessKey><AccessKeyId>session</AccessKeyId>"+
		"<Expiration>%s</Expiration></Credentials></CreateSessionResult>", time.Now().Add(5*time.Minute).UTC().Format(time.RFC3339)))
}
