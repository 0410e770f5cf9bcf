package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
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

func (b *bench) floor() tool {
	t := role("floor", b.cutsPath())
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

func runFloor(cutsPath string) error {
	cuts, err := os.ReadFile(cutsPath)
	if err != nil {
		return err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: defaultInFlight, DisableCompression: true}
	if path := os.Getenv("AWS_CA_BUNDLE"); path != "" {
		certificate, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificate)
	}
	return listAtCuts(transport, os.Getenv("AWS_ENDPOINT_URL"), strings.Split(string(cuts), "\n"), defaultInFlight, os.Stdout)
}

type floorBuffers struct {
	window [64 << 10]byte
	lines  []byte
}

// read takes the addresses from a reply, a window at a time.
func (b *floorBuffers) read(body io.Reader) error {
	b.lines = b.lines[:0]
	for held := 0; ; {
		n, err := body.Read(b.window[held:])
		var rest []byte
		b.lines, rest = appendAddresses(b.lines, b.window[:held+n])
		if held = copy(b.window[:], rest); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func listAtCuts(transport http.RoundTripper, endpoint string, cuts []string, inFlight int, out io.Writer) error {
	var (
		client  = http.Client{Transport: transport}
		buffers = sync.Pool{New: func() any { return new(floorBuffers) }}
		writing sync.Mutex
	)
	page := func(cut string) error {
		resp, err := client.Get(endpoint + "/" + bucketName + "?list-type=2&encoding-type=url&start-after=" + cut)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("the floor needs a healthy server, and got %s", resp.Status)
		}
		b, _ := buffers.Get().(*floorBuffers)
		defer buffers.Put(b)
		if err := b.read(resp.Body); err != nil {
			return err
		}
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

// afterKey is the least that an entry has after its key: a time, an ETag, a size and a class.
const afterKey = 160

// appendAddresses returns the start of an entry that text does not hold whole, too.
func appendAddresses(lines, text []byte) (_, rest []byte) {
	const tag = "Key>"
	for {
		// No other tag of an entry has a K, and a search for one byte is the fastest there is.
		at := bytes.IndexByte(text, tag[0])
		if at < 0 {
			return lines, nil
		}
		text = text[at:]
		end := bytes.IndexByte(text, '<')
		switch {
		case end < 0 || len(text) < end+afterKey:
			return lines, text
		case bytes.HasPrefix(text, []byte(tag)):
			lines, text = append(appendUnescaped(append(lines, bucketURI...), text[len(tag):end]), '\n'), text[end+afterKey:]
		default:
			text = text[1:]
		}
	}
}

func appendUnescaped(dst, text []byte) []byte {
	digit := func(c byte) byte { return c&15 + c>>6*9 }
	for i := bytes.IndexByte(text, '+'); i >= 0; i = bytes.IndexByte(text, '+') {
		text[i] = ' '
	}
	for i := bytes.IndexByte(text, '%'); i >= 0; i = bytes.IndexByte(text, '%') {
		for dst, text = append(dst, text[:i]...), text[i:]; len(text) > 0 && text[0] == '%'; text = text[3:] {
			dst = append(dst, digit(text[1])<<4|digit(text[2]))
		}
	}
	return append(dst, text...)
}
