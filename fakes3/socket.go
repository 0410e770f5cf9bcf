package fakes3

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

// A socket is a Server's presence on loopback.
type socket struct {
	url         string
	certificate []byte // PEM
	http        *http.Server
	done        chan struct{}
}

// Listen serves on a loopback address, such as "127.0.0.1:9000", until [Server.Close]. An empty
// address means a free port, and an empty host 127.0.0.1.
func (s *Server) Listen(address string) error {
	host, port, err := net.SplitHostPort(cmp.Or(address, ":0"))
	if err != nil {
		return fmt.Errorf("listen on %q: give a host and port such as 127.0.0.1:9000: %w", address, err)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	ip := net.ParseIP(host)
	if !ip.IsLoopback() {
		return fmt.Errorf("listen on %q: the fake checks no credentials, so it takes only a loopback address, such as 127.0.0.1:%s", address, port)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != nil {
		return errors.New("listen: the server already listens on " + s.socket.url)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	open := new(openConnections)
	sock := &socket{
		url:  "http://" + listener.Addr().String(),
		http: &http.Server{Handler: s, ConnState: open.track, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)},
		done: make(chan struct{}),
	}
	sock.http.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { return new(connection).in(ctx) }
	if s.opts.MaxConnections > 0 {
		listener, sock.http.IdleTimeout = netutil.LimitListener(listener, s.opts.MaxConnections), keepAlive
	}
	if s.opts.TLS {
		certificate, err := selfSigned(ip)
		if err != nil {
			return errors.Join(fmt.Errorf("make a certificate: %w", err), listener.Close())
		}
		sock.url = "https://" + listener.Addr().String()
		sock.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
		// Like S3, it offers HTTP/1.1 alone.
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	}
	s.socket = sock
	go func() {
		defer close(sock.done)
		_ = sock.http.Serve(listener) // it ends with Close
		open.Wait()
	}()
	return nil
}

// openConnections lets Close wait until every request has been counted and logged.
type openConnections struct{ sync.WaitGroup }

func (c *openConnections) track(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		c.Add(1)
	case http.StateClosed:
		c.Done()
	default:
	}
}

func selfSigned(ip net.IP) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "fakes3"},
		IPAddresses: []net.IP{ip}, DNSNames: []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:        true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// listening returns the socket, or the zero one before Listen.
func (s *Server) listening() socket {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return *cmp.Or(s.socket, &socket{})
}

// URL returns the endpoint, or "" before [Server.Listen].
func (s *Server) URL() string { return s.listening().url }

// Certificate returns the self-signed certificate, in PEM, of a server that listens with TLS.
// A client trusts it through a file named by AWS_CA_BUNDLE.
func (s *Server) Certificate() []byte { return s.listening().certificate }

// Close ends the requests in flight, and closes the socket if there is one.
func (s *Server) Close() {
	s.closeOnce.Do(func() { close(s.closed) })
	if sock := s.listening(); sock.http != nil {
		_ = sock.http.Close() // nothing can be done about a listener that fails to close
		<-sock.done
	}
}
