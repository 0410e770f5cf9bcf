package fakes3

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/time/rate"
)

// An injector is a Faults with what it has to remember.
type injector struct {
	Faults
	countsTries bool
	rate        *rate.Limiter // for MaxRPS

	mu         sync.Mutex
	tries      map[uint64]uint64 // by hash of the request
	uses       map[string]int    // by credentials
	outageEnds time.Time
}

func newInjector(f Faults) *injector {
	f.Allow, f.Deny = slices.Clone(f.Allow), slices.Clone(f.Deny)
	shares := f.SlowDown + f.Internal + f.Reset + f.Stall + f.Slow + f.Cut + f.Garbage + f.Huge + f.Empty + f.Short
	return &injector{
		Faults: f, countsTries: shares > 0 || f.DropAfter > 0, rate: rate.NewLimiter(rate.Limit(f.MaxRPS), f.MaxRPS),
		tries: map[uint64]uint64{}, uses: map[string]int{},
	}
}

// maxTries is how many requests are remembered, so that memory does not grow with the objects that are read.
const maxTries = 1 << 18

// castDice seeds the exchange's chances from the request and the number of its earlier tries.
func (x *exchange) castDice() {
	f := x.faults
	id := xxhash.Sum64String(x.r.Method + x.r.URL.Path + "?" + x.r.URL.RawQuery)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.tries) == maxTries {
		clear(f.tries)
	}
	x.try = f.tries[id]
	f.tries[id]++
	x.dice = noise(id^noise(f.Seed, 0), x.try)
}

func (x *exchange) roll() uint64 {
	x.dice = noise(x.dice, 1)
	return x.dice
}

func (x *exchange) chance(share float64) bool {
	return share > 0 && float64(x.roll()>>11)/(1<<53) < share
}

// deals is chance for a fault, which it notes if it strikes.
func (x *exchange) deals(name string, share float64) bool { return x.chance(share) && x.dealt(name) }

// dealt notes a fault, and returns true.
func (x *exchange) dealt(name string) bool {
	x.Faults = append(x.Faults, name)
	return true
}

func (x *exchange) pick(n int) int { return int(x.roll() % uint64(n)) }

// throttled reports whether a request that arrives now is over the rate or within the outage.
func (x *exchange) throttled() bool {
	f := x.faults
	if f.Outage == 0 && f.MaxRPS == 0 {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if f.outageEnds.IsZero() {
		f.outageEnds = now.Add(f.Outage)
	}
	if now.Before(f.outageEnds) {
		return x.dealt("outage")
	}
	return f.MaxRPS > 0 && !f.rate.AllowN(now, 1) && x.dealt("max-rps")
}

// strike applies the faults that come before a reply, and returns the error if one is that.
func (x *exchange) strike(throttled bool) *apiError {
	f := x.faults
	switch {
	case throttled || x.deals("slowdown", f.SlowDown):
		return errSlowDown
	case x.deals("internal", f.Internal):
		return errInternal
	case x.deals("reset", f.Reset):
		x.breakOff = x.reset
	case x.deals("stall", f.Stall):
		x.breakOff = x.stall
	}
	switch {
	case x.breakOff == nil:
	case x.Kind == Head || x.Kind == List && x.server.opts.StockListing || x.chance(0.5):
		x.breakOff()
	case x.Kind != List:
		x.w = &breakingWriter{x.w, x}
	}
	return nil
}

// dealsEmpty reports whether the page at a position is to be empty, and truncated.
func (x *exchange) dealsEmpty(at position) bool {
	return at.pages < x.faults.EmptyStart && x.dealt("empty-start") || x.deals("empty", x.faults.Empty)
}

// shorten returns what the faults leave of a page's limit, which is above zero.
func (x *exchange) shorten(limit int) int {
	if x.deals("short", x.faults.Short) {
		return 1 + x.pick(limit)
	}
	return limit
}

// A breakingWriter breaks off within the body of an object, and in place of any other reply.
type breakingWriter struct {
	http.ResponseWriter
	x *exchange
}

func (w *breakingWriter) WriteHeader(status int) {
	if w.x.Kind != Get || status > http.StatusPartialContent || w.Header().Get("Content-Length") == "0" {
		w.x.breakOff()
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *breakingWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:len(p)/2])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	w.x.breakOff()
	return n, err
}

// reset breaks the connection. It does not return.
func (x *exchange) reset() { panic(http.ErrAbortHandler) }

// maxStall frees the connection of a client that would wait for ever.
const maxStall = 10 * time.Minute

// stall does not return.
func (x *exchange) stall() {
	x.sleep(maxStall)
	x.reset()
}

var notListings = []struct{ contentType, body string }{
	{"text/html", "<!DOCTYPE html>\n<html><head><title>Sign in</title></head><body><p>Please sign in.</p></body></html>\n"},
	{"application/json", `{"status":"ok"}`},
	{"application/xml", string(errInternal.document())},
	{"application/xml", ""},
}

// A pageForm is what the faults have to know of an API's pages.
type pageForm struct {
	contentType string
	start, end  string // of an entry
	head        string // of a huge page, up to its first key
}

func xmlPage(entry string) pageForm {
	return pageForm{"application/xml", "<" + entry + ">", "</" + entry + ">", xmlHeader + "<ListBucketResult><Contents><Key>"}
}

var (
	objectsForm, versionsForm, blobsForm = xmlPage("Contents"), xmlPage("Version"), xmlPage("Blob")
	gcsForm                              = pageForm{gcsJSON, `{"`, `"}`, `{"kind":"storage#objects","items":[{"name":"`}
)

// sendListing writes a page, or what the faults make of it.
func (x *exchange) sendListing(form pageForm, body []byte) {
	f := x.faults
	if f.DropAfter > 0 && x.try == 0 {
		if parts := bytes.SplitAfterN(body, []byte(form.end), f.DropAfter+1); len(parts) > f.DropAfter {
			x.dealt("drop-after")
			x.sendPart(body, len(body)-len(parts[f.DropAfter]))
			x.reset()
		}
	}
	switch {
	case x.breakOff != nil:
		x.sendPart(body, x.pick(len(body)))
		x.breakOff()
	case x.deals("cut", f.Cut):
		cut := x.pick(len(body))
		if boundary := bytes.LastIndex(body[:cut], []byte(form.start)); boundary > 0 && x.chance(0.5) {
			cut = boundary // between entries, where a lenient reader would notice least
		}
		x.send(http.StatusOK, form.contentType, body[:cut])
	case x.deals("garbage", f.Garbage):
		reply := notListings[x.pick(len(notListings))]
		x.send(http.StatusOK, reply.contentType, []byte(reply.body))
	case x.deals("huge", f.Huge):
		x.sendHuge(form.head)
	default:
		x.send(http.StatusOK, form.contentType, body)
	}
}

// sendPart promises all of body and sends n bytes.
func (x *exchange) sendPart(body []byte, n int) {
	x.w.Header().Set("Content-Type", "application/xml")
	x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = x.w.Write(body[:n])
	_ = http.NewResponseController(x.w).Flush()
}

func (x *exchange) sendHuge(head string) {
	const size = 1 << 30
	x.w.Header().Set("Content-Type", "application/xml")
	if x.chance(0.5) {
		x.w.Header().Set("Content-Length", strconv.Itoa(size))
	}
	_, _ = io.Copy(x.w, io.LimitReader(io.MultiReader(strings.NewReader(head), repeated('a')), size))
}

// repeated reads as one byte without end.
type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	if len(p) > 0 {
		p[0] = byte(r)
	}
	for n := 1; n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}
