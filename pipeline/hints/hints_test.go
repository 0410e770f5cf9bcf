package hints_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/hints"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newScan(t *testing.T, server *fakes3.Server, o pipeline.Options, resources ...string) *pipeline.Scan {
	t.Helper()
	scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: resources, Exclusions: []string{}}, o)
	check(t, err)
	return scan
}

func expectCount(t *testing.T, scan *pipeline.Scan, want int) {
	t.Helper()
	got := 0
	for _, err := range scan.Objects(t.Context()) {
		check(t, err)
		got++
	}
	if got != want {
		t.Fatalf("got %d objects, want %d", got, want)
	}
}

func smallServer() *fakes3.Server {
	server := fakes3.New(fakes3.Options{PageSize: 10})
	server.AddBucket("b", fakes3.Flat("f/", 100))
	server.AddBucket("jobs", nil)
	return server
}

// A place is somewhere to keep hints, and a way round the package to what is there.
type place struct {
	path string
	get  func() []byte
	put  func([]byte)
}

func places(t *testing.T, server *fakes3.Server) []place {
	path := filepath.Join(t.TempDir(), "h")
	return []place{{
		path, func() []byte { data, _ := os.ReadFile(path); return data },
		func(data []byte) { check(t, os.WriteFile(path, data, 0o600)) },
	}, {
		"s3://jobs/h", func() []byte { o, _ := server.Object("jobs", "h"); return o.Body },
		func(data []byte) { server.Put("jobs", fakes3.Object{Key: "h", Body: data}) },
	}}
}

func (p place) open(t *testing.T, server *fakes3.Server, o pipeline.Options) *hints.File {
	t.Helper()
	file, err := hints.Open(t.Context(), p.path, newScan(t, server, o, "s3://b/**"))
	check(t, err)
	return file
}

func sample(t *testing.T) []byte {
	data, err := os.ReadFile("testdata/v1.hints")
	check(t, err)
	return data
}

func TestTheSampleIsRead(t *testing.T) {
	server := smallServer()
	for _, p := range places(t, server) {
		p.put(sample(t))
		file := p.open(t, server, pipeline.Options{})
		if got, want := file.Keys("b"), []string{"in/a", "in/b c", "in/é"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", p.path, got)
		}
		if expectCount(t, file.Scan(), 100); len(file.Scan().Report().Warnings) > 0 {
			t.Errorf("%s: %q", p.path, file.Scan().Report().Warnings)
		}
	}
}

func TestOnlyHintsAreReplaced(t *testing.T) {
	good := string(sample(t))
	for _, c := range []struct {
		name, content, warning string
		replaced               bool
	}{
		{"foreign", good, "", true},
		{"empty", "", "damaged", true},
		{"cut in its first line", good[:9], "damaged", true},
		{"cut", good[:30], "damaged", true},
		{"changed", strings.Replace(good, "in/a", "in/z", 1), "damaged", true},
		{"CRLF", strings.ReplaceAll(good, "\n", "\r\n"), "damaged", true},
		{"newer", strings.Replace(good, "hints 1", "hints 2", 1), "version 2", false},
		{"a state", strings.Replace(good, "hints", "state", 1), `a "state" file`, false},
		{"notes", "mine\n", "no hints file", false},
	} {
		server := smallServer()
		for _, p := range places(t, server) {
			p.put([]byte(c.content))
			file := p.open(t, server, pipeline.Options{})
			expectCount(t, file.Scan(), 100)
			if got := strings.Join(file.Scan().Report().Warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("%s, %s: the warning is %q", c.name, p.path, got)
			}
			check(t, file.Save(t.Context()))
			next := p.open(t, server, pipeline.Options{}).Keys("b")
			if c.replaced && (len(next) < 5 || !slices.Equal(next, file.Keys("b"))) || !c.replaced && string(p.get()) != c.content {
				t.Errorf("%s, %s: it now holds %q", c.name, p.path, p.get())
			}
		}
	}
}

func TestWhatTookTheNameMeanwhileIsKept(t *testing.T) {
	server := smallServer()
	for _, p := range places(t, server) {
		file := p.open(t, server, pipeline.Options{})
		expectCount(t, file.Scan(), 100)
		p.put([]byte("mine"))
		if err := file.Save(t.Context()); err == nil || string(p.get()) != "mine" {
			t.Errorf("%s: got %v, and it holds %q", p.path, err, p.get())
		}
	}
}

func TestOnlyACompleteScanRewrites(t *testing.T) {
	for _, o := range []pipeline.Options{{Limit: 50}, {Effort: lister.Options{MaxRequests: 5, KeepGoing: true}}} {
		server := smallServer()
		for _, p := range places(t, server) {
			for _, before := range [][]byte{nil, sample(t)} {
				if before != nil {
					p.put(before)
				}
				file := p.open(t, server, o)
				for _, err := range file.Scan().Objects(t.Context()) {
					if !errors.Is(err, lister.ErrRequestLimit) {
						check(t, err)
					}
				}
				if check(t, file.Save(t.Context())); !bytes.Equal(p.get(), before) {
					t.Errorf("%+v, %s: it now holds %q", o, p.path, p.get())
				}
			}
		}
	}
}

func TestAPathThatNamesNoFileIsRefused(t *testing.T) {
	for _, path := range []string{"", "-", "dir/", "s3://jobs", "s3://jobs/dir/", "gs://jobs/h"} {
		if _, err := hints.Open(t.Context(), path, newScan(t, smallServer(), pipeline.Options{}, "s3://b/**")); !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestWrongHintsLoseNoKey(t *testing.T) {
	for seed := range uint64(8) {
		rng, keys, other := rand.New(rand.NewPCG(seed, 0)), shapes.Random(seed, 300), shapes.Random(seed+100, 40)
		wrong := []string{"", "/", "//", "../x", "a/./b", "\x00", "\xff", "\U0010ffff", strings.Repeat("z", 2000)}
		for i := range other.Len() {
			key := keys.Key(rng.IntN(keys.Len()))
			wrong = append(wrong, other.Key(i), key, key+"/", key[:rng.IntN(len(key))])
		}
		dialect := []fakes3.Dialect{"", fakes3.MinIO, fakes3.SeaweedFS, fakes3.Garage}[seed%4]
		server := fakes3.New(fakes3.Options{PageSize: 7, Faults: fakes3.Faults{Dialect: dialect}})
		server.AddBucket("b", keys)
		digest := func(h *pipeline.Hints) string {
			scan := newScan(t, server, pipeline.Options{Hints: h, KeepMarkers: true}, "s3://b/**")
			for _, err := range scan.Objects(t.Context()) {
				check(t, err)
			}
			return fmt.Sprint(scan.Report().Objects, scan.Report().Digest)
		}
		h := new(pipeline.Hints)
		h.SetKeys(map[string][]string{"b": wrong})
		if got, want := digest(h), digest(nil); got != want {
			t.Errorf("seed %d: got %s, want %s", seed, got, want)
		}
	}
}

func TestHintsStaySmall(t *testing.T) {
	var many []string
	for i := range 100_000 {
		many = append(many, fmt.Sprintf("%06d", i))
	}
	var h pipeline.Hints
	h.SetKeys(map[string][]string{"a": many, "b": many[:50_000]})
	a, b := h.Keys()["a"], h.Keys()["b"]
	if n := len(a) + len(b); n < 4000 || n > 4096 || len(a)/len(b) != 2 || a[0] > "000100" || a[len(a)-1] < "099900" {
		t.Errorf("kept %d and %d, from %s to %s", len(a), len(b), a[0], a[len(a)-1])
	}
}
