package s3conn_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/s3scan/s3scan/lister/s3conn"
)

const token = "Fwo+hush/hush/hush/hush=="

// scripted returns a Conn whose requests name AWS's hosts, and are answered in the process.
func scripted(d doer) *s3conn.Conn {
	return s3conn.New(s3.New(s3.Options{Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("k", "s", token), HTTPClient: d}), s3conn.Options{})
}

func saying(r *http.Request, status int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{}, Request: r, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func listIn(ctx context.Context, c *s3conn.Conn, bucket string) error {
	_, err := s3conn.Do(ctx, c, s3conn.Call{Bucket: bucket}, func(ctx context.Context, option func(*s3.Options)) (*s3.ListObjectsV2Output, error) {
		return c.Client().ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: aws.String(bucket)}, option)
	})
	return err
}

const (
	sessionReply = "<CreateSessionResult><Credentials><AccessKeyId>k</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken></Credentials></CreateSessionResult>"
	emptyList    = "<ListBucketResult></ListBucketResult>"
)

func TestASessionFailsAndIsRetriedLikeAnyRequest(t *testing.T) {
	for _, c := range []struct {
		status, times int
		code          string
		want          error
	}{
		{403, 1, "AccessDenied", s3conn.Denied}, {404, 1, "NoSuchBucket", s3conn.NoSuchBucket}, {403, 1, "InvalidAccessKeyId", s3conn.Credentials},
		{503, 8, "SlowDown", nil}, {503, 1000, "SlowDown", s3conn.Throttled}, {400, 2, "ThrottlingException", nil}, {400, 1, "ExpiredToken", nil}, {200, 1000, "", s3conn.NotS3},
	} {
		bubble(t, fmt.Sprint(c.status, c.code), func(t *testing.T) {
			sessions := 0
			conn := scripted(func(r *http.Request) (*http.Response, error) {
				if !r.URL.Query().Has("session") {
					return saying(r, 200, emptyList)
				} else if sessions++; sessions <= c.times {
					return answer(r, c.status, c.code)
				}
				return saying(r, 200, sessionReply)
			})
			if err := listIn(t.Context(), conn, "d--use1-az4--x-s3"); !errors.Is(err, c.want) || int64(sessions) != conn.Counts().Requests {
				t.Errorf("got %v after %d sessions in %d tries", err, sessions, conn.Counts().Requests)
			}
		})
	}
}

func TestADirectoryBucketIsAskedInTheRegionOfItsZone(t *testing.T) {
	for zone, region := range map[string]string{
		"usw2-az1": "us-west-2", "apne1-az4": "ap-northeast-1", "aps1-az1": "ap-south-1", "euc1-az2": "eu-central-1", "usw2-lax1-az1": "us-west-2", "usgw1-az1": "us-gov-west-1",
	} {
		bubble(t, zone, func(t *testing.T) {
			sessions := 0
			conn := scripted(func(r *http.Request) (*http.Response, error) {
				if !strings.HasSuffix(r.URL.Host, "."+region+".amazonaws.com") {
					t.Errorf("asked %s", r.URL.Host)
				}
				if r.URL.Query().Has("session") {
					sessions++
					return saying(r, 200, sessionReply)
				}
				return saying(r, 200, emptyList)
			})
			for range 4 {
				if err := listIn(t.Context(), conn, "d--"+zone+"--x-s3"); err != nil {
					t.Fatal(err)
				}
				time.Sleep(100 * time.Second)
			}
			if sessions != 2 {
				t.Errorf("%d sessions in five minutes", sessions)
			}
		})
	}
}

func TestARegionThatIsNotNamedTakesOneHeadBucket(t *testing.T) {
	for code, status := range map[string]int{"": 301, "IllegalLocationConstraintException": 400} {
		for _, region := range []string{"af-south-1", ""} {
			bubble(t, code+region, func(t *testing.T) {
				conn := scripted(func(r *http.Request) (*http.Response, error) {
					switch {
					case strings.Contains(r.URL.Host, "af-south-1"):
						return saying(r, 200, emptyList)
					case r.Method == http.MethodHead:
						return answer(r, 403, "", "X-Amz-Bucket-Region", region)
					}
					return answer(r, status, code)
				})
				err := errors.Join(listIn(t.Context(), conn, "bucket"), listIn(t.Context(), conn, "bucket"))
				if conn.Counts().Heads != 1 || (err == nil) != (region != "") {
					t.Errorf("got %v after %+v", err, conn.Counts())
				}
			})
		}
	}
}

func TestAServerCannotRepeatASecret(t *testing.T) {
	for _, message := range []string{token, url.QueryEscape(token), strings.Repeat("x", 275) + token} {
		var signature string
		err := listIn(t.Context(), scripted(func(r *http.Request) (*http.Response, error) {
			_, signature, _ = strings.Cut(r.Header.Get("Authorization"), "Signature=")
			return saying(r, 400, fmt.Sprintf("<Error><Code>Bad</Code><Message>%s %s %s</Message></Error>", message, signature, r.Header.Get("Authorization")))
		}), "bucket")
		op, _ := errors.AsType[*smithy.OperationError](err)
		if text := fmt.Sprint(err, op); op == nil || strings.Contains(text, "hush") || strings.Contains(text, signature[:12]) {
			t.Errorf("got %s", text)
		}
	}
}

func TestAnAddressThatIsNotHTTPIsGivenUpSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := s3conn.New(nil, s3conn.Options{})
		_, err := s3conn.Send(t.Context(), c, s3conn.Call{}, func(ctx context.Context, doer s3conn.Doer) (int, error) {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "ftp://127.0.0.1/", nil)
			resp, err := doer.Do(req)
			if err != nil {
				return 0, err
			}
			return resp.StatusCode, resp.Body.Close()
		})
		if wantFailure(t, err, s3conn.Unreachable, "ftp"); c.Counts().Requests != 6 {
			t.Errorf("%d tries", c.Counts().Requests)
		}
	})
}
