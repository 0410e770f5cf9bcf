package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/fakes3"
)

// The floor is the least that a listing over net/http can cost: a client that is told where each
// page begins, prints addresses from reused buffers, and checks and signs nothing.

// defaultInFlight is scan's own default.
const defaultInFlight = 256

func (b *bench) floor() tool { return b.floorWith(defaultInFlight) }

func (b *bench) floorWith(inFlight int) tool {
	t := role("floor", b.cutsPath(), strconv.Itoa(inFlight))
	t.needsCuts = true
	return t
}

// writeCuts writes the start-after of each page on a line, as it stands in a URL.
func writeCuts(path string, keys fakes3.Keys) error {
	var cuts strings.Builder
	for last := pageSize - 1; last < keys.Len()-1; last += pageSize {
		cuts.WriteString("\n" + url.QueryEscape(keys.Key(last)))
	}
	return os.WriteFile(path, []byte(cuts.String()), 0o600)
}

func runFloor(cutsPath, inFlight string) error {
	cuts, err := os.ReadFile(cutsPath)
	if err != nil {
		return err
	}
	n, err := strconv.Atoi(inFlight)
	if err != nil {
		return err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: n, DisableCompression: true}
	if path := os.Getenv("AWS_CA_BUNDLE"); path != "" {
		certificate, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificate)
	}
	return listAtCuts(transport, os.Getenv("AWS_ENDPOINT_URL"), strings.Split(string(cuts), "\n"), n, os.Stdout)
}

// floorReaders replies are read at once. The others wait in their sockets, which costs no memory.
const floorReaders = 16

type floorBuffers struct{ reply, lines []byte }

func listAtCuts(transport http.RoundTripper, endpoint string, cuts []string, inFlight int, out io.Writer) error {
	var (
		client  = http.Client{Transport: transport}
		buffers = make(chan *floorBuffers, floorReaders)
		writing sync.Mutex
	)
	for range floorReaders {
		buffers <- new(floorBuffers)
	}
	page := func(cut string) error {
		resp, err := client.Get(endpoint + "/" + bucketName + "?list-type=2&encoding-type=url&start-after=" + cut)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK || resp.ContentLength < 0 {
			return fmt.Errorf("the floor needs a healthy server, and got %s of %d bytes", resp.Status, resp.ContentLength)
		}
		b := <-buffers
		defer func() { buffers <- b }()
		b.reply = slices.Grow(b.reply[:0], int(resp.ContentLength))[:resp.ContentLength]
		if _, err := io.ReadFull(resp.Body, b.reply); err != nil {
			return err
		}
		b.lines = appendAddresses(b.lines[:0], b.reply)
		writing.Lock()
		defer writing.Unlock()
		_, err = out.Write(b.lines)
		return err
	}

	var (
		g     errgroup.Group
		taken atomic.Int64
	)
	for range inFlight {
		g.Go(func() (err error) {
			for i := int(taken.Add(1)); i <= len(cuts) && err == nil; i = int(taken.Add(1)) {
				err = page(cuts[i-1])
			}
			return err
		})
	}
	return g.Wait()
}

func appendAddresses(lines, reply []byte) []byte {
	for {
		// No other tag of an entry has a K, and a search for one byte is the fastest there is.
		_, rest, found := bytes.Cut(reply, []byte("Key>"))
		end := bytes.IndexByte(rest, '<')
		if !found || end < 0 {
			return lines
		}
		lines = append(appendUnescaped(append(lines, bucketURI...), rest[:end]), '\n')
		reply = rest[end+len("</Key>"):]
	}
}

func appendUnescaped(dst, text []byte) []byte {
	if bytes.IndexByte(text, '%') < 0 && bytes.IndexByte(text, '+') < 0 {
		return append(dst, text...)
	}
	digit := func(c byte) byte { return c&15 + c>>6*9 }
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '%':
			dst = append(dst, digit(text[i+1])<<4|digit(text[i+2]))
			i += 2
		case '+':
			dst = append(dst, ' ')
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
