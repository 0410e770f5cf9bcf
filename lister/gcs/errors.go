package gcs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/s3scan/s3scan/lister/driver"
	"github.com/s3scan/s3scan/lister/redact"
)

// failure classifies a reply that has a status of failure. It reads the message only where the reason
// does not tell: that is "notFound" for a bucket as for an object, and "required" for a payer as for any parameter.
func (d *Driver) failure(resp *http.Response, r request, sent pass) error {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxValue))
	if err != nil {
		return err
	}
	var doc struct {
		Error struct {
			Code    int
			Message string
			Errors  []struct{ Reason string }
		}
	}
	isJSON := json.Unmarshal(body, &doc) == nil && doc.Error.Code != 0
	message, reason := doc.Error.Message, ""
	if len(doc.Error.Errors) > 0 {
		reason = doc.Error.Errors[0].Reason
	}
	if text := strings.TrimSpace(string(body)); !isJSON && !strings.HasPrefix(text, "<") {
		message = text // a download's errors are plain text
	}
	status := resp.StatusCode
	said := fmt.Sprintf("HTTP %d, %.400q", status, redact.Text(cmp.Or(message, http.StatusText(status)), sent.secret(), r.query.Get("upload_id")))
	missing := strings.HasPrefix(message, "No such object")
	switch {
	case status == http.StatusNotFound && r.method == http.MethodPut, status == http.StatusGone:
		return driver.Fail("", driver.Briefly, "the server has lost the upload or the listing: %s", said)
	case status == http.StatusNotFound && !missing && (strings.Contains(message, "bucket does not exist") || isJSON && r.right != rightToRead):
		return driver.Fail(driver.NoSuchBucket, driver.Never, "%s", said)
	case status == http.StatusNotFound && r.right == rightToRead && (missing || isJSON || message == "Not Found"):
		return driver.Fail(driver.NoSuchKey, driver.Never, "%s", said)
	case status == http.StatusNotFound:
		return driver.Fail(driver.BadReply, driver.Never, "%s does not answer as Google Cloud Storage does: %s", d.endpoint, said)
	case status == http.StatusForbidden && (reason == "rateLimitExceeded" || reason == "userRateLimitExceeded"):
		return driver.Fail(driver.Throttled, driver.Always, "%s", said)
	case status == http.StatusBadRequest && strings.Contains(strings.ToLower(message), "requester pays"):
		return driver.Fail(driver.Denied, driver.Never, "the bucket is requester-pays, and the request does not agree to pay: %s", said)
	case status == http.StatusUnauthorized && sent.token != nil:
		d.account.forget(sent)
		return driver.Fail(driver.Credentials, driver.Briefly, "Google does not accept the token: %s", said)
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && sent.token == nil:
		return driver.Fail(driver.Denied, driver.Never, "it needs %s, and no credentials were sent: %s", r.right, said)
	case status == http.StatusForbidden && (reason == "" || reason == "forbidden") && !strings.Contains(message, "serviceusage."):
		return driver.Fail(driver.Denied, driver.Never, "it needs %s: %s", r.right, said)
	}
	return driver.FailStatus(status, "%s", said)
}
