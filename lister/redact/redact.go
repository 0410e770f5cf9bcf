// Package redact takes credentials out of text that is to be shown, logged or stored. The
// project's errors and messages pass through it, and a program's own can.
package redact

import (
	"io"
	"net/url"
	"regexp"
	"strings"
)

const mask = "REDACTED"

// forms are the ways in which S3, Google Cloud Storage, Azure and HTTP write a secret. Each match
// is replaced, but for its groups. None runs past a double quote, so that JSON stays JSON.
var forms = []*regexp.Regexp{
	// A password in a URL. One with a slash is told from a port, or from Ceph's tenant:bucket, by its letters.
	regexp.MustCompile(`(://)(?:[A-Z0-9]{16,}:|[^\s"/:]*:[^\s"/:]*[A-Z+])[^\s"@]*/[^\s"@]*(@)`),
	regexp.MustCompile(`((?i:s3[an]?)://)[^\s"/:]*:[a-z0-9/]*[A-Z+][\w+/=]*(@)`),
	regexp.MustCompile(`(?i)(https?://)(?:[^\s"/:\[]*:\d*[^\s"/\d][^\s"@]*/[^\s"@]*|[^\s"/]*)(@)`),
	regexp.MustCompile(`(^|[\s"]|://)[\w.%+-]+:[^\s"/]*(@)`),
	// A parameter, a header or a setting.
	regexp.MustCompile(`(?i)((?:x-(?:amz|goog)-(?:signature|credential|security-token|s3session-token)|secret_?access_?key|(?:session|access)_?token)(?:\s*[=:]\s*|%3D))[\w%+/=.~-]+()`),
	regexp.MustCompile(`(?i)((?:(?:^|[?&;,\s"]|%26|%3F)(?:sig|signature|awsaccesskeyid)|accountkey|sharedaccesskey)(?:=|%3D))[\w%+/=.~-]+()`),
	// A token of Google's, or a signed JWT, wherever it stands.
	regexp.MustCompile(`\b()(?:ya29\.[\w.-]{20,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*)()`),
	regexp.MustCompile(`(\sCredential=|\bBearer\s+|(?i:authorization:\s*(?:bearer|basic|aws|sharedkey)\s+))[\w%+/=.~:-]+()`),
}

// Text returns s without what has the form of a secret, and without the known ones, whole or in part.
func Text(s string, known ...string) string {
	for _, secret := range known {
		s = without(without(s, secret), url.QueryEscape(secret))
	}
	for _, form := range forms {
		s = form.ReplaceAllString(s, "${1}"+mask+"${2}")
	}
	return s
}

// A run of telling bytes of a secret is no chance. A secret under shortest could be any word.
const telling, shortest = 12, 6

// without masks each run of a secret, since a quotation may have been cut short.
func without(s, secret string) string {
	n := min(telling, len(secret))
	if n < shortest {
		return s
	}
	var b strings.Builder
	end := -1 // of the run so far
	for i := range len(s) {
		switch {
		case i+n <= len(s) && strings.Contains(secret, s[i:i+n]):
			if i > end {
				b.WriteString(mask)
			}
			end = i + n
		case i >= end:
			b.WriteByte(s[i])
		}
	}
	return b.String()
}

// Error returns an error that wraps err and has its [Text], or err itself if that holds no secret.
func Error(err error, known ...string) error {
	if err == nil {
		return nil
	}
	if text := Text(err.Error(), known...); text != err.Error() {
		return &redactedError{text, err}
	}
	return err
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }

// Writer returns a writer for whole messages, such as those of a slog handler, that writes their [Text] to w.
func Writer(w io.Writer) io.Writer { return writer{w} }

type writer struct{ to io.Writer }

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
