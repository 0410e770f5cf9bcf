// Package servers starts real S3 look-alikes on loopback for a test: MinIO, Garage, SeaweedFS,
// Ceph, versitygw and rclone.
//
//	server := servers.MinIO(t)
//	server.Fill(t, "drop", fakes3.Sorted("in/a.csv", "in/b.csv"))
//	runYourJob(server.Client())
//
// The script .ci/run installs the programs; see [Find]. A test that needs one fails if it is
// missing, so such tests carry the build tag "servers", which make test-servers sets.
package servers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Dummy credentials, in the form that Garage insists on.
const (
	accessKey = "GK000000000000000000000000"
	secretKey = "0000000000000000000000000000000000000000000000000000000000000000"
	region    = "us-east-1"
)

// Find returns the path of a program of a conda-forge package: the one in
// ${XDG_CACHE_HOME:-$HOME/.cache}/s3scan/PACKAGE/bin, or else the one on PATH.
func Find(condaPackage, program string) (string, error) {
	prefix := filepath.Join(cache(), condaPackage)
	for _, name := range []string{filepath.Join(prefix, "bin", program), program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is missing: install it with micromamba create -y -p %s -c conda-forge %s", program, prefix, condaPackage)
}

func cache() string {
	home, _ := os.UserHomeDir() // without one, PATH may still have the program
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "s3scan")
}

// A Server is a running S3 endpoint.
type Server struct {
	URL string

	minioData string // the folder of its buckets, if it is a MinIO
}

// Env returns the environment with which a program reaches the server, as NAME=value.
func (s *Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL, "AWS_REGION=" + region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey,
	}
}

// Client returns a client of the server that reads nothing from the environment.
func (s *Server) Client() *s3.Client {
	return s3.New(s3.Options{
		Region: region, BaseEndpoint: &s.URL, UsePathStyle: true,
		HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = nil }),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: secretKey}, nil
		}),
	})
}

// Hidden returns the server as seen through a proxy that removes the headers that tell what it is.
func (s *Server) Hidden(t testing.TB) *Server {
	t.Helper()
	target, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // it is signed
		},
		ModifyResponse: func(r *http.Response) error {
			for name := range r.Header {
				if name == "Server" || strings.HasPrefix(name, "X-Minio") || strings.Contains(name, "Seaweed") {
					r.Header.Del(name)
				}
			}
			return nil
		},
	})
	t.Cleanup(func() {
		proxy.Close()
		transport.CloseIdleConnections()
	})
	return &Server{URL: proxy.URL}
}
