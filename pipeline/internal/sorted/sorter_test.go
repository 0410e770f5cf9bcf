package sorted

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sample"
)

func sorted(t *testing.T, s *Sorter, pages [][]record.Object) (got []record.Object) {
	t.Helper()
	for _, page := range pages {
		if err := s.Add(t.Context(), page); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Each(t.Context(), func(page []record.Object) error { got = append(got, page...); return nil }); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestAgreesWithPlainSort(t *testing.T) {
	all := append(sample.Logs(0, 1100), sample.Awkward()...)
	for _, bucket := range []string{"logs-old", "logs.x", "logs0"} {
		all = append(all, record.Object{Bucket: bucket, Key: "a"})
	}
	all = append(all, all[7], all[7], all[900])
	slices.SortFunc(all, func(a, b record.Object) int { return strings.Compare(a.URI(), b.URI()) })

	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		objects := slices.Clone(all)
		// From disjoint pages, through a few strays and interleaved pages, to no order at all.
		for range []int{0, 5, 100, 3000}[seed%4] {
			i, j := r.IntN(len(objects)), r.IntN(len(objects))
			objects[i], objects[j] = objects[j], objects[i]
		}
		var pages [][]record.Object
		for most := []int{4, 100, 1400}[r.IntN(3)]; len(objects) > 0; {
			n := min(r.IntN(most), len(objects))
			pages, objects = append(pages, objects[:n]), objects[n:]
		}
		r.Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })
		before := slices.Concat(pages...)

		s := Sorter{Dir: t.TempDir(), Memory: []int{0, 5000, 20_000}[r.IntN(3)], fanIn: 2 + r.IntN(5)}
		if got := sorted(t, &s, pages); !reflect.DeepEqual(got, all) {
			t.Fatalf("seed %d: %d objects, want %d in order", seed, len(got), len(all))
		}
		s.Close()
		if !reflect.DeepEqual(slices.Concat(pages...), before) {
			t.Fatalf("seed %d: the pages were changed", seed)
		}
		if left, _ := os.ReadDir(s.Dir); len(left) > 0 {
			t.Fatalf("seed %d: left %v", seed, left)
		}
	}
}

func TestRunsStayFew(t *testing.T) {
	const fanIn = 4
	all := sample.Logs(0, fanIn*fanIn+fanIn+1)
	s := Sorter{Dir: t.TempDir(), Memory: 1, fanIn: fanIn}
	defer s.Close()
	for i := range all {
		if err := s.Add(t.Context(), all[len(all)-1-i:][:1]); err != nil {
			t.Fatal(err)
		}
		if len(s.runs) > 2*fanIn || len(s.held) > 0 {
			t.Fatalf("%d runs and %d blocks after %d pages", len(s.runs), len(s.held), i)
		}
	}
	if len(s.runs) != 3 {
		t.Errorf("%d runs, want one of each level", len(s.runs))
	}
	if !reflect.DeepEqual(sorted(t, &s, nil), all) {
		t.Error("not in order")
	}
}

func TestDisjointPagesStayWhole(t *testing.T) {
	s := Sorter{Dir: t.TempDir(), Memory: 50_000}
	defer s.Close()
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(40) {
		if err := s.Add(t.Context(), sample.Logs(i*123, 123)); err != nil {
			t.Fatal(err)
		}
	}
	var sizes []int
	err := s.Each(t.Context(), func(page []record.Object) error { sizes = append(sizes, len(page)); return nil })
	if err != nil || !slices.Equal(sizes, slices.Repeat([]int{123}, 40)) {
		t.Errorf("pages of %v, %v", sizes, err)
	}
}

func TestFailures(t *testing.T) {
	page := sample.Logs(0, 100)
	discard := func([]record.Object) error { return nil }

	s := Sorter{Dir: filepath.Join(t.TempDir(), "missing"), Memory: 1}
	if err := s.Add(t.Context(), page); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("no folder: %v", err)
	}

	s = Sorter{Dir: t.TempDir(), Memory: 1}
	defer s.Close()
	if err := s.Add(t.Context(), page); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Each(ctx, discard); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if err := s.runs[0].file.Truncate(0); err != nil {
		t.Fatal(err)
	}
	if err := s.Each(t.Context(), discard); err == nil {
		t.Error("a lost run passed for an empty one")
	}
}

func BenchmarkMillion(b *testing.B) {
	var pages [][]record.Object
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(1000) {
		pages = append(pages, sample.Logs(i*1000, 1000))
	}
	for b.Loop() {
		s, start := Sorter{Dir: b.TempDir()}, b.Elapsed()
		for _, page := range pages {
			if err := s.Add(b.Context(), page); err != nil {
				b.Fatal(err)
			}
		}
		added := b.Elapsed()
		if err := s.Each(b.Context(), func([]record.Object) error { return nil }); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(added-start)/1e6, "add-ns/key")
		b.ReportMetric(float64(b.Elapsed()-added)/1e6, "merge-ns/key")
		s.Close()
	}
}
