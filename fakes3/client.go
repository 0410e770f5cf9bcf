package fakes3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Client returns a client of the server, for us-east-1, that reads nothing from the environment.
// After [Server.Listen] it uses the socket. Before, it calls the server in process, faults and all.
// Its dummy credentials are new each time that their cache is invalidated.
func (s *Server) Client(optFns ...func(*s3.Options)) *s3.Client {
	opts := s.clientOptions(inProcess{&pool{server: s}})
	opts.UsePathStyle, opts.BaseEndpoint = true, aws.String("http://127.0.0.1")
	if sock := s.listening(); sock.url != "" {
		opts.BaseEndpoint = &sock.url
		opts.HTTPClient = awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.Proxy = nil
			t.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
			t.TLSClientConfig.RootCAs.AppendCertsFromPEM(sock.certificate)
		})
	}
	return s3.New(opts, optFns...)
}

// AWSClient is [Server.Client] for code that treats AWS apart from other servers. Its requests
// carry AWS's own host names, and the replies say "Server: AmazonS3" unless Options.ServerHeader
// is set. It always calls the server in process. All that keeps its requests there is its
// HTTPClient, so wrap that if need be, and never replace it.
func (s *Server) AWSClient(optFns ...func(*s3.Options)) *s3.Client {
	return s3.New(s.clientOptions(asAWS{inProcess{&pool{server: s}}}), optFns...)
}

func (s *Server) clientOptions(client s3.HTTPClient) s3.Options {
	return s3.Options{
		Region:     "us-east-1",
		HTTPClient: client,
		Credentials: aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: fmt.Sprint("fake", s.sessions.Add(1)), SecretAccessKey: "fake"}, nil
		})),
	}
}

// asAWS moves a bucket's name from the host to the path, and signs the reply as AWS does.
type asAWS struct{ inProcess }

func (c asAWS) Do(req *http.Request) (*http.Response, error) {
	sent := req.Clone(req.Context())
	if i := strings.LastIndex(req.URL.Host, ".s3"); i > 0 {
		sent.URL.Path, sent.URL.RawPath = "/"+req.URL.Host[:i]+req.URL.Path, ""
	}
	resp, err := c.inProcess.Do(sent)
	if err == nil {
		resp.Request = req
		resp.Header.Set("Server", cmp.Or(c.server.opts.ServerHeader, "AmazonS3"))
	}
	return resp, err
}

// inProcess is an HTTP client that runs the server's handler, joined to it by a pipe.
type inProcess struct{ *pool }

var errReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

func (c inProcess) Do(req *http.Request) (*http.Response, error) {
	select {
	case <-c.server.closed:
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	default:
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	conn := c.connect(req.Context())
	if conn == nil {
		return nil, cmp.Or[error](req.Context().Err(), errReset)
	}
	ctx, hangUp := context.WithCancel(req.Context())
	received := req.Clone(conn.in(ctx))
	if received.Body == nil {
		received.Body = http.NoBody
	}
	if req.ContentLength >= 0 {
		received.Header.Set("Content-Length", strconv.FormatInt(req.ContentLength, 10))
	}

	body, pipe := io.Pipe()
	w := &pipeWriter{header: http.Header{}, pipe: pipe, started: make(chan *http.Response, 1), done: func(whole bool) { c.done(conn, whole) }}
	if req.Method == http.MethodHead {
		w.pipe = io.Discard
	}
	stop := context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })
	go func() {
		defer hangUp()
		defer stop()
		defer close(w.started)
		whole := c.serve(w, received)
		w.finish(whole && ctx.Err() == nil)
		if !whole {
			pipe.CloseWithError(cmp.Or(req.Context().Err(), io.ErrUnexpectedEOF))
			return
		}
		w.WriteHeader(http.StatusOK)
		pipe.CloseWithError(req.Context().Err())
	}()

	select {
	case resp, ok := <-w.started:
		if !ok {
			return nil, cmp.Or[error](req.Context().Err(), errReset)
		}
		resp.Request, resp.Body = req, pipeBody{body, hangUp}
		return resp, nil
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}

// serve reports false if the handler broke the connection.
func (c inProcess) serve(w http.ResponseWriter, r *http.Request) (whole bool) {
	defer func() {
		if p := recover(); p != nil && p != any(http.ErrAbortHandler) {
			panic(p)
		}
	}()
	c.server.ServeHTTP(w, r)
	return true
}

type pipeWriter struct {
	header  http.Header
	pipe    io.Writer
	started chan *http.Response
	wrote   bool
	left    int64            // of the Content-Length, or negative
	done    func(whole bool) // gives up the connection; nil once it has
}

// finish is called before the client can see the end of a reply, so that its next request finds
// the connection free.
func (w *pipeWriter) finish(whole bool) {
	if w.done != nil {
		w.done(whole)
		w.done = nil
	}
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) WriteHeader(status int) {
	if w.wrote {
		return
	}
	w.wrote = true
	length, err := strconv.ParseInt(w.header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	if w.left = length; length == 0 || w.pipe == io.Discard {
		w.finish(true)
	}
	header := make(http.Header, len(w.header))
	for name, values := range w.header {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	w.started <- &http.Response{
		Status: strconv.Itoa(status) + " " + http.StatusText(status), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header, ContentLength: length,
	}
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if len(p) == 0 {
		return 0, nil
	}
	if w.left -= int64(len(p)); w.left == 0 {
		w.finish(true)
	}
	return w.pipe.Write(p)
}

type pipeBody struct {
	io.Reader
	hangUp func()
}

func (b pipeBody) Close() error {
	b.hangUp()
	return nil
}
