package lister

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// serialCost returns P, the requests of a listing by token alone.
func (m *model) serialCost() (pages int) {
	for q := (store.Query{}); pages == 0 || q.Token != ""; pages++ {
		reply, _ := m.answer(q)
		q.Token = reply.Token
	}
	return pages
}

func numbered(format string, n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprintf(format, i))
	}
	return keys
}

// largeThenSmall is a first page that promises large folders, and then only small ones.
func largeThenSmall(pageSize, folders int) []string {
	return slices.Sorted(slices.Values(slices.Concat(numbered("u/admin/%04d", pageSize),
		numbered("u/u%06d/a", folders), numbered("u/u%06d/b", folders), numbered("u/u%06d/c", folders))))
}

// A way is a kind of server and a method of listing it.
type way struct {
	name    string
	dialect dialect
	traits  store.Traits
	listing Listing
}

var ways = []way{
	{name: "AWS", traits: store.Traits{Sound: true}},
	{name: "unknown"},
	{name: "ranges", listing: Ranges},
	{name: "folders", listing: Folders},
	{name: "serial", listing: Serial},
	{name: "ends early", dialect: endsEarly},
	{name: "ends early, and known to", dialect: endsEarly, traits: store.Traits{Unsound: "it is known"}},
	{name: "walks files", dialect: walksFiles},
	{name: "walks files, and known to", dialect: walksFiles, traits: store.Traits{Unsound: "it is known"}},
	{name: "ignores StartAfter", dialect: ignoresMarker},
	{name: "refuses StartAfter", dialect: refusesMarker},
	{name: "repeats a folder", dialect: repeatsFolder},
	{name: "no order", dialect: wholeFolders},
}

func (w way) simulation(m *model) *simulation {
	return &simulation{model: m, traits: w.traits, listing: w.listing, concurrency: Options{Listing: w.listing}.withDefaults().Concurrency}
}

// keepsBudget lists a whole bucket in one way, with and without a cap.
func (w way) keepsBudget(t *testing.T, m *model, want int) {
	t.Helper()
	pages := m.serialCost()
	for thrifty, most := range map[bool]int{false: budget(pages), true: min(budget(pages), pages*3/2+10)} {
		sim := w.simulation(m)
		if sim.thrifty = thrifty; sim.count(nil) != want || sim.requests > most {
			t.Errorf("%s, thrifty %v: %d requests for a P of %d, want at most %d and every key", w.name, thrifty, sim.requests, pages, most)
		}
	}
}

func TestCostKeepsOneBudgetInEveryWay(t *testing.T) {
	const pageSize = 50
	for _, name := range append(shapes.Names(), "random-1", "random-2", "large then small") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, pages := range []int{3, 20, int(hash(name)%2) * 200} {
				keys := largeThenSmall(pageSize, pages*pageSize/3)
				if name != "large then small" {
					keys = shape(t, name, pages*pageSize)
				}
				for _, w := range ways {
					w.keepsBudget(t, newModel(keys, w.dialect, pageSize), len(keys))
				}
			}
		})
	}
}

// The model passes over a page of delete markers with each request, as S3 does.
func TestModelRunOfDeleteMarkersKeepsTheBudget(t *testing.T) {
	const pageSize = 50
	keys := slices.Concat(numbered("k/a%07d", 20*pageSize), numbered("k/m%07d", 1000*pageSize), numbered("k/z%07d", 20*pageSize))
	for _, w := range ways {
		if w.dialect == faithful {
			m := newModel(keys, faithful, pageSize)
			m.deleted = func(key string) bool { return key[2] == 'm' }
			w.keepsBudget(t, m, 40*pageSize)
		}
	}
}

// Ten times the folders must not take more memory, whether their files are wanted or their names.
func TestListingByTokenCostsFlatMemory(t *testing.T) {
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	for _, job := range []Job{{Work: Under("u/")}, {Work: Under("u/"), Folders: true, Guide: newGlobGuide("u/*/")}} {
		const folders = 200_000
		sim := &simulation{model: newModel(largeThenSmall(1000, folders), faithful, 1000), listing: Folders, concurrency: DefaultConcurrency}
		before, most, n := live(), int64(0), 0
		sim.run(job, func(p Page) {
			if n += len(p.Objects); n%(folders/4) < len(p.Objects) {
				most = max(most, live()-before)
			}
		})
		if n < folders || most > 8<<20 {
			t.Errorf("folders %v: %d entries, with %d bytes held", job.Folders, n, most)
		}
	}
}
