package redact_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/lister/redact"
)

func ExampleText() {
	fmt.Println(redact.Text("open https://b.s3.amazonaws.com/k?X-Amz-Expires=60&X-Amz-Signature=f00d: no such file"))
	// Output: open https://b.s3.amazonaws.com/k?X-Amz-Expires=60&X-Amz-Signature=REDACTED: no such file
}

func TestEveryFormOfSecretGoes(t *testing.T) {
	for _, text := range []string{
		"s3a://key:hush@b/", "s3a://key:ab/Chush@b/", "s3a://key:A/hush@b/", "s3a://AKIAIOSFODNN7EXAMPLE:/hush@b/", "https://hush@host", "http://u:a@hush@proxy:3128",
		"http://u:a/hush@proxy", "u:hush@host:7233", "/k?X-Amz-Security-Token=a%2Fhush", "/k?AWSAccessKeyId=hush&Signature=hush",
		"/k?x-goog-signature=hush", "/c?sv=1&sig=a%2Bhush", "to=k%3Fsig%3Dhush", "AccountName=a;AccountKey=a+/hush==;", "Bearer ya29.hush",
		"Authorization: Basic hush", "AWS4-HMAC-SHA256 Credential=hush/1, Signature=hush", "x-amz-security-token:hush", "AWS_SECRET_ACCESS_KEY=hush",
		"cut short: a-long/hush+tok", "escaped: a-long%2Fhush%2Btoken",
	} {
		record, _ := json.Marshal([]string{fmt.Sprintf("%q", text), "a@b"})
		line := strings.ReplaceAll(string(record), `\u0026`, "&")
		for _, s := range []string{text, line} {
			if got := redact.Text(s, "a-long/hush+token"); strings.Contains(got, "hush") || s == line && !json.Valid([]byte(got)) {
				t.Errorf("%s became %s", s, got)
			}
		}
	}
}

func TestOtherTextStays(t *testing.T) {
	for _, text := range []string{
		"s3://b/users/a@example.com/", "s3://tenant:b/a@example.com", "s3://arn:aws:s3:us-east-1:1:accesspoint/p/A@b", "http://127.0.0.1:9000/b/a@b",
		"abfss://container@account/", "SignatureDoesNotMatch: the signature is wrong", "s3://b/*sig=*", "s3://b/config=1/", "s3://b/sig=1/signature=2/Credential=3/",
	} {
		if got := redact.Text(text, "", "s"); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}
