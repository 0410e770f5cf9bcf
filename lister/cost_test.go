package lister

import (
	"math/rand/v2"
	"sort"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/store"
)

func shape(t testing.TB, name string, n int) []string {
	t.Helper()
	set, err := shapes.New(name, n)
	if err != nil {
		t.Fatal(err)
	}
	keys := make([]string, set.Len())
	for i := range keys {
		keys[i] = set.Key(i)
	}
	return keys
}

// count runs a job to its end, and returns how many keys came.
func (sim *simulation) count(g Guide) (n int) {
	sim.run(Job{Guide: g, Work: Under("")}, func(p Page) { n += len(p.Objects) })
	return n
}

// flatCost returns the pages of a flat listing of prefix.
func (m *model) flatCost(prefix string) int {
	n := sort.SearchStrings(m.keys, keys.End(prefix)) - sort.SearchStrings(m.keys, prefix)
	return max(1, (n+m.pageSize-1)/m.pageSize)
}

// walkCost returns the requests of a walk that follows literals for nothing, enters no dead
// folder, and lists flat where nothing below can be dead.
func (m *model) walkCost(a *guide.Guide, prefix string) (cost int) {
	u, outlook := a.Follow(keys.Range{Prefix: prefix})
	leads := outlook.Next
	switch outlook.Verdict {
	case Dead:
		return 0
	case Exact:
		return 1
	case Open:
		return m.flatCost(u.Prefix)
	case Mixed:
	}
	for q := (store.Query{Prefix: u.Prefix, Delimiter: "/"}); ; {
		l := m.seek(q, m.pageSize)
		cost++
		for _, folder := range l.Folders {
			cost += m.walkCost(a, folder)
		}
		if q.Token = l.Token; !l.Truncated {
			break
		}
	}
	if len(leads) > 0 && len(leads) < cost {
		each := 0
		for _, lead := range leads {
			each += m.walkCost(a, lead)
		}
		cost = min(cost, each)
	}
	return cost
}

// globLike returns a glob that matches key, and others to a degree that is left to chance.
func globLike(rng *rand.Rand, keys []string) string {
	quote := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]", "{", "[{]", ",", "[,]", "}", "[}]").Replace
	segments := strings.Split(keys[rng.IntN(len(keys))], "/")
	other := strings.Split(keys[rng.IntN(len(keys))], "/")
	for i, s := range segments {
		runes := []rune(s)
		switch k := rng.IntN(10); {
		case k < 4 || s == "":
			segments[i] = "*"
		case k < 6 && i < len(segments)-1:
			segments[i] = quote(s)
		case k == 6 && i < len(other):
			segments[i] = "{" + quote(s) + "," + quote(other[i]) + "}"
		case k == 7:
			segments[i] = quote(string(runes[:rng.IntN(len(runes))])) + "*"
		case k == 8:
			segments[i] = "*" + quote(string(runes[len(runes)-1:]))
		default:
			return strings.Join(append(segments[:i], "**"), "/")
		}
	}
	return strings.Join(segments, "/")
}

// everyShape calls test with a model of each named shape, and of some random ones.
func everyShape(t *testing.T, pages, pageSize, random int, test func(t *testing.T, m *model)) {
	t.Helper()
	names := shapes.Names()
	for seed := range random {
		names = append(names, "random-"+strconv.Itoa(100+seed))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newModel(shape(t, name, pages*pageSize), faithful, pageSize))
		})
	}
}

// TestRoundTrips holds the worst case of listing whole buckets. Its pages are small, which keeps it
// quick and tells the cutter less than real ones do.
func TestRoundTrips(t *testing.T) {
	const pages = 400
	everyShape(t, pages, 100, 6, func(t *testing.T, m *model) {
		t.Helper()
		sim := &simulation{model: m, concurrency: DefaultConcurrency}
		if n := sim.count(nil); n != len(m.keys) {
			t.Fatalf("%d keys of %d", n, len(m.keys))
		}
		t.Logf("%d requests in %d round trips", sim.requests, sim.rounds)
		if sim.requests > budget(pages) || sim.rounds > 36 || sim.firstObject != 1 {
			t.Errorf("%d requests in %d round trips, the first object in round %d", sim.requests, sim.rounds, sim.firstObject)
		}
	})
}

func TestCostOfSmallBuckets(t *testing.T) {
	everyShape(t, 10, 1000, 10, func(t *testing.T, m *model) {
		t.Helper()
		for keys, most := range map[int]int{999: 1, 1000: 1, 10_000: budget(10)} {
			sim := &simulation{model: newModel(m.keys[:keys], faithful, m.pageSize), concurrency: DefaultConcurrency}
			if n := sim.count(nil); n != keys || sim.requests > most {
				t.Errorf("%d keys of %d in %d requests, want at most %d", n, keys, sim.requests, most)
			}
		}
	})
}

// TestCostOfAnyGlob compares the requests for random globs with the cheaper of a flat listing and
// an ideal walk, which knows in advance which is cheaper. The aim is one and a half times that, plus
// ten. Where folders are about a page in size the choice is hard, and a rare glob takes more.
func TestCostOfAnyGlob(t *testing.T) {
	var globs, over atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d of %d globs are over the aim", over.Load(), globs.Load()); over.Load()*50 > globs.Load() {
			t.Error("that is more than one in fifty")
		}
	})
	everyShape(t, 60, 100, 6, func(t *testing.T, m *model) {
		t.Helper()
		rng := rand.New(rand.NewPCG(uint64(len(t.Name())), 2))
		for range 12 {
			globs.Add(1)
			glob := globLike(rng, m.keys)
			g := newGlobGuide(glob)
			a := newListing(Job{Guide: g}, store.Traits{}, Auto, new(uint64)).Guide
			root, _ := a.Follow(keys.Range{})
			best := min(m.flatCost(root.Prefix), m.walkCost(a, ""))
			sim := &simulation{model: m, concurrency: DefaultConcurrency, thrifty: true}
			if sim.count(g); sim.requests > best*3/2+10 {
				t.Logf("%s: %d requests, where %d would do", glob, sim.requests, best)
				if over.Add(1); sim.requests > best*5/2+10 {
					t.Fail()
				}
			}
		}
	})
}

// A glob that wants the start of each of many large folders is served by jumps, a page a folder.
func TestModelChainOfJumpsIsCut(t *testing.T) {
	const folders = 256
	sim := &simulation{model: newModel(shape(t, "hashed", folders*200), faithful, 100), concurrency: DefaultConcurrency}
	if sim.count(newGlobGuide("objects/*/0?/*")); sim.rounds > folders/5 || sim.requests > folders*3/2+10 {
		t.Errorf("%d requests in %d round trips", sim.requests, sim.rounds)
	}
}
