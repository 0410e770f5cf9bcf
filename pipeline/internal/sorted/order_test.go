package sorted

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

func scattered(r *rand.Rand, n int) []record.Object {
	objects := make([]record.Object, n)
	for i := range objects {
		objects[i] = record.Object{
			Bucket: []string{"b", "b-1"}[r.IntN(2)], Key: fmt.Sprint(i), Size: r.Int64N(300),
			Modified: time.Unix(r.Int64N(40)-20, r.Int64N(3)*4e8).UTC(),
		}
	}
	return objects
}

func collect(t *testing.T, s *Sorter) (uris []string) {
	t.Helper()
	err := s.Each(t.Context(), func(page []record.Object) error {
		for _, o := range page {
			uris = append(uris, o.URI())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return uris
}

func TestOrdersAgainstSortingInMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	objects := scattered(r, 5000)
	for name, c := range map[string]struct {
		by      func(int64, time.Time) Rank
		compare func(a, b record.Object) int
	}{
		"uri":      {nil, func(_, _ record.Object) int { return 0 }},
		"size":     {BySize, func(a, b record.Object) int { return cmp.Compare(a.Size, b.Size) }},
		"modified": {ByModified, func(a, b record.Object) int { return a.Modified.Compare(b.Modified) }},
	} {
		var want []string
		for _, o := range slices.SortedFunc(slices.Values(objects), func(a, b record.Object) int {
			return cmp.Or(c.compare(a, b), cmp.Compare(a.URI(), b.URI()))
		}) {
			want = append(want, o.URI())
		}
		for _, reverse := range []bool{false, true} {
			for _, s := range []Sorter{{Memory: 20_000, fanIn: 2}, {Limit: 1}, {Limit: 1001}, {Limit: 10, Memory: 70_000}} {
				s.Order, s.Dir = Order{c.by, reverse}, t.TempDir()
				for page := range slices.Chunk(objects, 20+r.IntN(1500)) {
					if err := s.Add(t.Context(), page); err != nil {
						t.Fatal(err)
					}
				}
				got, n := collect(t, &s), cmp.Or(int(s.Limit), len(want))
				if s.Close(); len(got) < n || !slices.Equal(got[:n], want[:n]) {
					t.Errorf("by %s, reverse %v, limit %d: the order is wrong", name, reverse, s.Limit)
				}
			}
			slices.Reverse(want)
		}
	}
}

func TestVersionsOfAKeyStayNewestFirst(t *testing.T) {
	var objects []record.Object
	var want []string
	for i := range int64(3000) {
		o := record.Object{Bucket: "b", Key: []string{"k", "k!"}[i/2500], Version: &record.Version{ID: fmt.Sprint(i), Newer: i % 2500}}
		objects, want = append(objects, o), append(want, o.URI())
	}
	pages := slices.Collect(slices.Chunk(objects, 70))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })
	for _, reverse := range []bool{false, true} {
		for _, s := range []Sorter{{Memory: 10_000, fanIn: 2}, {Order: Order{By: BySize}}, {Limit: 100}} {
			s.Reverse, s.Dir = reverse, t.TempDir()
			for _, page := range pages {
				if err := s.Add(t.Context(), page); err != nil {
					t.Fatal(err)
				}
			}
			got, n := collect(t, &s), cmp.Or(int(s.Limit), len(want))
			if s.Close(); len(got) < n || !slices.Equal(got[:n], want[:n]) {
				t.Errorf("reverse %v, limit %d: the order is wrong", reverse, s.Limit)
			}
		}
		slices.Reverse(want)
	}
}

// In the worst case, every object beats all before it.
func TestLimitBoundsWhatIsHeld(t *testing.T) {
	s := Sorter{Order: Order{BySize, true}, Limit: 10}
	page := make([]record.Object, 500)
	for n := range 40 {
		for i := range page {
			page[i] = record.Object{Bucket: "b", Key: fmt.Sprint(n*len(page) + i), Size: int64(n*len(page) + i)}
		}
		if err := s.Add(t.Context(), page); err != nil || len(s.runs) > 0 || s.count > 2*(s.Limit+blockObjects) {
			t.Fatalf("%d objects held, %d runs, %v", s.count, len(s.runs), err)
		}
	}
	if got := collect(t, &s); got[0] != "s3://b/19999" || got[9] != "s3://b/19990" {
		t.Errorf("got %q", got[:10])
	}
}
