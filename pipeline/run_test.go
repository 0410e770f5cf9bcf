package pipeline_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A synctest bubble fails if a goroutine outlives it.
func TestCancelEndsEveryGoroutine(t *testing.T) {
	for _, read := range []int{0, 1, 5} {
		synctest.Test(t, func(t *testing.T) {
			server := fakeWith(t, fakes3.Options{Latency: time.Second, PageSize: 10}, fakes3.Flat("f/", 100_000))
			s := mustNew(t, server, inB("f/*"), pipeline.Options{})
			ctx, cancel := context.WithCancel(t.Context())
			pages, done := make(chan pipeline.Page), make(chan error)
			go func() { done <- s.Run(ctx, pages) }()
			for range read {
				<-pages
			}
			synctest.Wait()
			cancel()
			if err := <-done; !errors.Is(err, context.Canceled) {
				t.Errorf("after %d pages: got %v, want the context's error", read, err)
			}
			if _, open := <-pages; open {
				t.Error("pages is not closed")
			}
		})
	}
}

func TestFailureIsNeverTheEndOfTheList(t *testing.T) {
	server := fakeWith(t, fakes3.Options{Faults: fakes3.Faults{Deny: []string{"c/"}}}, fakes3.Sorted("a/1", "c/1"))
	keys, err := tryKeys(t, mustNew(t, server, inB("c/*", "a/*"), pipeline.Options{Effort: lister.Options{KeepGoing: true}}))
	expectKeys(t, keys, "a/1")
	if _, ok := errors.AsType[*lister.IncompleteError](err); !ok || !errors.Is(err, lister.ErrDenied) || errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("got %v, want an incomplete list and ErrDenied", err)
	}
}

func TestRunWithoutClient(t *testing.T) {
	s, err := pipeline.New(nil, inB("*"), pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := tryKeys(t, s); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("got %v, want ErrInvalid", err)
	}
}

func TestStatsOfEachRun(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, nil)
	for key, size := range map[string]int64{
		"t/k=1/a.pq": 1, "t/k=1/b.pq": 2, "t/k=1/c.txt": 4, "t/k=1/_d.pq": 8, "t/k=1/_e.pq": 16, "t/k=1/big.pq": 900, "t/k=1/_temporary/f.pq": 32,
	} {
		server.Put("b", fakes3.Object{Key: key, Size: size})
	}
	s := mustNew(t, server, inB("t/**/*.pq"), pipeline.Options{Where: "_file.size < 100"})
	counting := record.Demand{Excluded: true}
	keysOn(t, s, counting)
	first := s.Report().Stats
	want := pipeline.Stats{
		Stats: lister.Stats{Requests: 1, Listed: 7}, Sum: record.Sum{Objects: 2, Bytes: 3, Digest: first.Digest}, Pruned: 1, Unmatched: 1, Excluded: 3,
		Hidden: []pipeline.Hidden{{Exclusion: "**/_*", Objects: 2, Bytes: 24}, {Exclusion: "**/.*"}, {Exclusion: "**/_temporary/**", Objects: 1, Bytes: 32}, {Exclusion: "**/_delta_log/**"}},
	}
	for _, glob := range match.DefaultExclusions()[len(want.Hidden):] {
		want.Hidden = append(want.Hidden, pipeline.Hidden{Exclusion: glob})
	}
	if !reflect.DeepEqual(first, want) || first.Cost() != 0.000005 {
		t.Errorf("got %+v at $%v, want %+v", first, first.Cost(), want)
	}
	if keysOn(t, s, counting); !reflect.DeepEqual(s.Report().Stats, first) {
		t.Errorf("a second run gives %+v, the first %+v", s.Report().Stats, first)
	}
	server.Put("b", fakes3.Object{Key: "t/k=1/a.pq", Size: 1, ETag: "other"})
	if mustKeys(t, s); s.Report().Digest == first.Digest {
		t.Error("the digest missed an overwritten object")
	}
}

func TestDigestIgnoresOrder(t *testing.T) {
	digests := map[uint64]bool{}
	everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
		s := mustNew(t, fakeWith(t, fakes3.Options{PageSize: pageSize}, fakes3.Flat("f/", 30)), inB("f/*"), pipeline.Options{Effort: effort})
		mustKeys(t, s)
		digests[s.Report().Digest] = true
	})
	if len(digests) != 1 || digests[0] {
		t.Errorf("digests %v, want one", digests)
	}
}

// runFrom returns the keys that a run settles, and its last position.
func runFrom(t *testing.T, s *pipeline.Scan, d record.Demand) (keys []string, last *lister.Position, err error) {
	t.Helper()
	byUnit := map[uint64][]string{}
	err = demanding(t, s, d, func(b record.Batch) {
		last = cmp.Or(b.Position, last)
		for _, o := range b.Objects {
			byUnit[b.Unit] = append(byUnit[b.Unit], strings.Clone(o.Key))
		}
	})
	for unit, some := range byUnit {
		if err == nil || last == nil || !slices.Contains(last.Redo, unit) {
			keys = append(keys, some...)
		}
	}
	return keys, last, err
}

func TestFailedRunGoesOnFromItsLastPosition(t *testing.T) {
	want := slices.Concat(sequence("a/%03d.pq", 200), sequence("c/%03d.pq", 200))
	server := fakeWith(t, fakes3.Options{PageSize: 10}, fakes3.Sorted(slices.Concat(want, sequence("a/%03d.txt", 100))...))
	s := mustNew(t, server, inB("a/*.pq", "**/*.pq"), pipeline.Options{Effort: lister.Options{MaxRequests: 25}})
	var got []string
	at, runs := record.Demand{Shares: inner(s).Question().Start(), PositionEvery: time.Hour}, 0
	for ; runs < 50; runs++ {
		keys, last, err := runFrom(t, s, at)
		if got = append(got, keys...); err == nil {
			break
		}
		if !errors.Is(err, lister.ErrRequestLimit) || last == nil {
			t.Fatalf("got %v and position %v", err, last)
		}
		for job, work := range last.Work {
			at.Shares[job].Work = work
		}
	}
	slices.Sort(got)
	if expectKeys(t, got, want...); runs == 0 {
		t.Error("the first run did not fail")
	}
}

func TestPiecesAddUpToTheScan(t *testing.T) {
	server := fakeWith(t, fakes3.Options{PageSize: 50}, fakes3.Flat("f/", 3000))
	s := mustNew(t, server, inB("f/[0-7]*", "f/*"), pipeline.Options{})
	want := mustKeys(t, s)
	whole := s.Report().Digest
	jobs, err := inner(s).Split(t.Context(), 4)
	if err != nil || len(jobs) != 2 || len(jobs[1]) < 2 {
		t.Fatalf("Split = %v, %v", jobs, err)
	}
	var got []string
	var digest uint64
	for job, pieces := range jobs {
		for _, piece := range pieces {
			keys := keysOn(t, s, record.Demand{Shares: []record.Share{{Job: job, Work: piece.Work}}, Part: true})
			got, digest = append(got, keys...), digest+s.Report().Digest
		}
	}
	slices.Sort(got)
	if expectKeys(t, got, want...); len(want) != 3000 || digest != whole {
		t.Errorf("%d keys; the pieces' digests add up to %x, not %x", len(want), digest, whole)
	}
}

func TestFingerprint(t *testing.T) {
	type definition struct {
		Dataset pipeline.Dataset
		Options pipeline.Options
	}
	build := func(change func(*definition)) (def definition, fingerprint string) {
		def.Dataset = inB("t/**")
		def.Dataset.PartitionSpec = "year(ts)"
		change(&def)
		s, err := pipeline.New(nil, def.Dataset, def.Options)
		if err != nil {
			t.Fatal(err)
		}
		return def, inner(s).Question().Fingerprint()
	}
	seen := map[string]string{}
	for name, change := range map[string]func(*definition){
		"nothing":       func(*definition) {},
		"resource":      func(d *definition) { d.Dataset.Resources[0] += "/*.pq" },
		"key":           func(d *definition) { d.Dataset.Keys = []string{"s3://b/k"} },
		"no exclusions": func(d *definition) { d.Dataset.Exclusions = []string{} },
		"spec":          func(d *definition) { d.Dataset.PartitionSpec += ", month(ts)" },
		"where":         func(d *definition) { d.Options.Where = "year == 2024" },
		"since":         func(d *definition) { d.Options.Since = "6h" },
		"until":         func(d *definition) { d.Options.Until = "6h" },
		"exclude":       func(d *definition) { d.Options.Exclude = []string{"**/*.tmp"} },
		"first release": func(d *definition) { d.Dataset.Exclusions = match.DefaultExclusions()[:4] },
		"markers":       func(d *definition) { d.Options.KeepMarkers = true },
		"folders":       func(d *definition) { d.Options.Folders = true },
	} {
		def, fingerprint := build(change)
		if other, ok := seen[fingerprint]; ok {
			t.Errorf("%s and %s have one fingerprint", name, other)
		}
		seen[fingerprint] = name

		text, err := json.Marshal(def)
		if _, again := build(func(d *definition) { *d = definition{}; err = errors.Join(err, json.Unmarshal(text, d)) }); err != nil || again != fingerprint {
			t.Errorf("%s: %s does not rebuild the scan: %v", name, text, err)
		}
	}
	if seen["c7d3d07b910fb353"] != "first release" || seen["1021f5436af0c914"] != "nothing" {
		t.Errorf("the fingerprint has changed, which strands what was stored with it: %v", seen)
	}
	_, same := build(func(d *definition) {
		d.Options = pipeline.Options{Now: time.Unix(1e9, 0), Effort: lister.Options{Concurrency: 3}}
		d.Dataset.Resources[0] = "s3a://b/t/**"
	})
	if seen[same] != "nothing" {
		t.Error("the fingerprint depends on effort, the time or the scheme")
	}
}

func TestPartitionsFollowFromTheKey(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted("t/a", "t/y=1/m=a%20b/f", "t/y=1/m=a%20b/g", "t/y=2/f"))
	s := mustNew(t, server, inB("t/**"), pipeline.Options{})
	values := 0
	for o, err := range s.Objects(t.Context()) {
		if again := partitionsOf(s, o); err != nil || !slices.Equal(again, o.Partitions) {
			t.Errorf("%q has %v, and Partitions gives %v (%v)", o.Key, o.Partitions, again, err)
		}
		values += len(o.Partitions)
	}
	if values != 5 {
		t.Errorf("%d partition values, want 5", values)
	}
}

func TestStatsWhileRunning(t *testing.T) {
	s := mustNew(t, fakeWith(t, fakes3.Options{PageSize: 20}, fakes3.Flat("f/", 2000)), inB("f/*"), pipeline.Options{})
	var seen int64
	for o, err := range s.Objects(t.Context()) {
		seen++
		if stats := s.Report().Stats; err != nil || stats.Objects < seen || stats.Requests == 0 || s.Report().Warnings != nil {
			t.Fatalf("at %q, object %d: %+v, warnings %q, error %v", o.Key, seen, stats, s.Report().Warnings, err)
		}
	}
	if seen != 2000 {
		t.Errorf("%d objects, want 2000", seen)
	}
}
