package s3conn_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/s3scan/s3scan/lister/s3conn"
)

const addresses = 4

// resolve answers one question, over a pipe, with 127.0.0.1 and those after it.
func resolve(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		var size uint16
		_ = binary.Read(server, binary.BigEndian, &size)
		question := make([]byte, size)
		var m dnsmessage.Message
		if _, err := io.ReadFull(server, question); err != nil || m.Unpack(question) != nil {
			return
		}
		m.Response, m.Authoritative = true, true
		for i := byte(1); i <= addresses && m.Questions[0].Type == dnsmessage.TypeA; i++ {
			m.Answers = append(m.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, i}},
			})
		}
		reply, _ := m.Pack()
		_, _ = server.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
	}()
	return client, nil
}

// fleet serves on each address, and returns a Conn to their name. Status is told which was asked.
func fleet(t *testing.T, status func(w http.ResponseWriter, address string) int, transport func(*http.Transport)) *s3conn.Conn {
	var mu sync.Mutex
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.WriteHeader(status(w, r.Context().Value(http.LocalAddrContextKey).(net.Addr).String()))
	})}
	t.Cleanup(func() { _ = server.Close() })
	port := 0
	for i := 1; i <= addresses; i++ {
		l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.%d:%d", i, port))
		if err != nil {
			t.Fatal(err)
		}
		port = l.Addr().(*net.TCPAddr).Port
		go func() { _ = server.Serve(l) }()
	}
	client := awshttp.NewBuildableClient().WithTransportOptions(func(tr *http.Transport) {
		tr.Proxy, tr.DialContext = nil, (&net.Dialer{Resolver: &net.Resolver{PreferGo: true, Dial: resolve}}).DialContext
	}, transport)
	conn := s3conn.New(s3.New(s3.Options{Region: "us-east-1", UsePathStyle: true, BaseEndpoint: aws.String(fmt.Sprint("http://s3.test:", port)), HTTPClient: client}), s3conn.Options{})
	t.Cleanup(conn.Hold())
	return conn
}

func TestConnectionsAreSpreadUnlessTheCallerSendsThemElsewhere(t *testing.T) {
	pinned := func(tr *http.Transport) {
		tr.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			host, port, _ := net.SplitHostPort(address)
			if host != "s3.test" {
				t.Errorf("the caller's dialer was given %s", address)
			}
			return new(net.Dialer).DialContext(ctx, network, "127.0.0.2:"+port)
		}
	}
	for want, transport := range map[int]func(*http.Transport){addresses: func(*http.Transport) {}, 1: pinned} {
		asked := map[string]int{}
		conn := fleet(t, func(w http.ResponseWriter, address string) int {
			w.Header().Set("Connection", "close")
			asked[address]++
			return http.StatusOK
		}, transport)
		for i := range int64(12) {
			wantRequests(t, conn, listIn(t.Context(), conn, "b"), i+1)
		}
		for _, n := range asked {
			if n != 12/want {
				t.Errorf("want %d addresses alike, got %v", want, asked)
			}
		}
	}
}

func TestARetryTakesAnotherAddress(t *testing.T) {
	var sick string // the first, whose connection stays open
	conn := fleet(t, func(_ http.ResponseWriter, address string) int {
		if sick == "" || sick == address {
			sick = address
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}, func(*http.Transport) {})
	for range 2 * addresses {
		before := conn.Counts().Requests
		if err := listIn(t.Context(), conn, "b"); err != nil || conn.Counts().Requests > before+2 {
			t.Fatalf("got %v after %d tries", err, conn.Counts().Requests-before)
		}
	}
}
