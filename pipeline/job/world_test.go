package job_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3scan/s3scan/fakes3"
)

const latency = 100 * time.Millisecond

// A world is a bucket that changes from day to day, and the places where a job keeps its files.
type world struct {
	*testing.T
	recipe
	r             *rand.Rand
	server, other *fakes3.Server
	dir           string
	listing       string // the saved one, which is not in dir
	dead          atomic.Bool
	stored        chan time.Time // tells whoever listens that a state has reached a server

	live, listed bucket // listed is what the origin shows
	copied       bucket // side B of a comparison
	sizes        []int  // not yet used
}

func newWorld(t *testing.T, r *rand.Rand, c recipe) *world {
	w := &world{
		T: t, recipe: c, r: r, dir: t.TempDir(), listing: filepath.Join(t.TempDir(), "listing.jsonl"), live: bucket{}, sizes: r.Perm(1000), stored: make(chan time.Time),
		server: fakes3.New(fakes3.Options{PageSize: c.PageSize, Latency: latency, Hierarchical: c.Driver == "azure lake"}), other: fakes3.New(fakes3.Options{Latency: latency}),
	}
	w.other.AddBucket("b", nil)
	for back := 14; back > 0; back-- {
		w.change(time.Now().Add(-time.Duration(back)*day), 4)
	}
	w.copied = maps.Clone(w.live)
	for _, versions := range w.copied {
		if !versions[0].DeleteMarker {
			w.server.Put("copy", versions[0].Object)
		}
	}
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// change writes, overwrites and deletes, in the folders of that day and the one before.
func (w *world) change(now time.Time, n int) {
	for i := range n {
		folder := oneOf(w.r, "t/", "t/", "t/", "t/", "u/") + now.Add(-oneOf(w.r, 0, day)).UTC().Format("dt=2006-01-02/")
		v := fakes3.Version{Object: fakes3.Object{
			Key: folder + oneOf(w.r, "a1.csv", "a2.csv", "a 1.csv", "a/1.csv", "a-/1.csv", "b1.csv", "_SUCCESS", "_SUCCESS"), Modified: now.Add(time.Duration(i-n) * time.Second),
		}}
		if v.DeleteMarker = w.live[v.Key] != nil && w.r.IntN(2) == 0; !v.DeleteMarker {
			v.Size, v.ETag, w.sizes = int64(w.sizes[0])+1, fmt.Sprintf("%032x", w.sizes[0]), w.sizes[1:]
		}
		v.ID = w.server.PutVersions("b", v)[0]
		w.live[v.Key] = slices.Concat([]fakes3.Version{v}, w.live[v.Key])
	}
}

// nextDay changes the bucket. A saved listing is renewed only every few days.
func (w *world) nextDay(today int) {
	time.Sleep(day)
	w.change(time.Now(), oneOf(w.r, 0, 3, 12))
	if w.Origin == store {
		w.listed = w.live
	} else if today%w.Renewed == 0 {
		w.listed = maps.Clone(w.live)
		w.saveListing()
	}
}

// saveListing writes one in no order, as runs that append to one file do.
func (w *world) saveListing() {
	var lines [][]byte
	for _, key := range slices.Sorted(maps.Keys(w.listed)) {
		versions := w.listed[key]
		if versions[0].DeleteMarker {
			continue
		}
		records := versions[:1]
		if w.Origin == savedWithRepeats {
			records = slices.Concat(records, versions[:w.r.IntN(len(versions)+1)])
		}
		for _, v := range records {
			if w.Origin == savedWithoutETags {
				v.ETag = ""
			}
			if !v.DeleteMarker {
				lines = append(lines, fmt.Appendf(nil, `{"bucket":"b","key":%q,"size":%d,"modified":%q,"etag":%q}`+"\n", key, v.Size, v.Modified.Format(time.RFC3339), v.ETag))
			}
		}
	}
	w.r.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	w.check(os.WriteFile(w.listing, bytes.Join(lines, nil), 0o600))
}

// client reaches a server for as long as the process lives.
func (w *world) client(server *fakes3.Server) *s3.Client {
	next := server.Client().Options().HTTPClient
	return server.Client(func(o *s3.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			if w.dead.Load() {
				return nil, context.Canceled
			}
			reply, err := next.Do(r)
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/state") || strings.HasSuffix(r.URL.Query().Get("name"), "/state") {
				select {
				case w.stored <- time.Now():
					time.Sleep(latency)
				default:
				}
			}
			return reply, err
		})
	})
}

// path names a file of the job, beside its state.
func (w *world) path(name string) string {
	switch {
	case w.State == inScanned:
		return w.top() + "t/job/" + name
	case w.State == elsewhere:
		return "s3://b/t/job/" + name
	case name == "list" && w.Sink == object:
		return w.top() + "results/list"
	}
	return filepath.Join(w.dir, name)
}

// read returns nil if there is no such file.
func (w *world) read(path string) []byte {
	_, key, remote := strings.Cut(path, "://b/")
	if !remote {
		data, _ := os.ReadFile(path)
		return data
	}
	o, _ := map[bool]*fakes3.Server{false: w.server, true: w.other}[w.State == elsewhere].Object("b", key)
	return o.Body
}

func (w *world) remove(path string) {
	if _, key, remote := strings.Cut(path, "://b/"); remote {
		map[bool]*fakes3.Server{false: w.server, true: w.other}[w.State == elsewhere].Delete("b", key)
	} else {
		w.check(os.RemoveAll(path))
	}
}

// kill has the process end at once. Whatever it does to its files from now on, restore undoes.
func (w *world) kill() (restore func()) {
	w.dead.Store(true)
	files := map[string][]byte{}
	names, _ := filepath.Glob(filepath.Join(w.dir, "*"))
	for _, name := range names {
		files[name] = w.read(name)
	}
	return func() {
		w.check(errors.Join(os.RemoveAll(w.dir), os.Mkdir(w.dir, 0o700)))
		for name, data := range files {
			w.check(os.WriteFile(name, data, 0o600))
		}
		w.dead.Store(false)
	}
}
