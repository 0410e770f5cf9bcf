package pipeline_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

func TestCostOfAGlob(t *testing.T) {
	forty := "x/" + strings.Repeat("a", 40)
	for _, c := range []struct {
		name, glob string
		keys       fakes3.Keys
		want       []string
		most       int
	}{
		{"forty groups", "x/" + strings.Repeat("{a,b}", 40), fakes3.Sorted(forty), []string{forty}, 5},
		{"three ranges", "x/{0..1023}/{0..1023}/{0..1023}/*", fakes3.Sorted(forty), nil, 5},
		{"two of many", "c/id={17,42}/*", fakes3.Sorted(sequence("c/id=%d/a", 10000)...), []string{"c/id=17/a", "c/id=42/a"}, 2},
		{"small folders", "t/*/*", fakes3.Sorted(sequence("t/d=%03d/a", 900)...), sequence("t/d=%03d/a", 900), 3},
		{"finite range", "n/_{0..999}", fakes3.Sorted(sequence("n/_%d", 300)...), sequence("n/_%d", 300), 5},
		{"excluded folder", "t/**", fakes3.Join(fakes3.Sorted("t/A"), fakes3.Flat("t/_temporary/", 200_000), fakes3.Sorted("t/z")), []string{"t/A", "t/z"}, 7},
	} {
		t.Run(c.name, func(t *testing.T) {
			everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
				server := fakeWith(t, fakes3.Options{PageSize: pageSize}, c.keys)
				expectKeys(t, mustKeys(t, mustNew(t, server, inB(c.glob), pipeline.Options{Effort: effort})), c.want...)
				if pageSize == 1000 {
					expectRequests(t, server, c.most)
				}
			})
		})
	}
}

func TestNamedObjectTakesOneHead(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted("d/a", "d/ab"))
	scan := mustNew(t, server, inB("d/a"), pipeline.Options{})
	expectKeys(t, mustKeys(t, scan), "d/a")
	if cost := scan.Report().Cost(); cost != 0.0004/1000 {
		t.Errorf("a HEAD costs $%g", cost)
	}
	if c := server.Counts(); c.Heads != 1 || c.Requests != 1 {
		t.Errorf("got %+v, want one HeadObject and nothing else", c)
	}
}

func TestFoldersListNoFiles(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Join(fakes3.Flat("t/a/1/", 50_000), fakes3.Flat("t/b/2/", 50_000)))
	expectKeys(t, mustKeys(t, mustNew(t, server, inB("t/*/*"), pipeline.Options{Folders: true})), "t/a/1/", "t/b/2/")
	expectRequests(t, server, 3)
}

func TestLimit(t *testing.T) {
	for _, c := range []struct{ limit, want, most int }{{5, 5, 3}, {1000, 1000, 3}, {6500, 6500, 20}, {30_000, 10_000, 20}} {
		synctest.Test(t, func(t *testing.T) {
			server := fakeWith(t, fakes3.Options{Latency: 80 * time.Millisecond}, fakes3.Flat("f/", 10_000))
			s := mustNew(t, server, inB("f/*"), pipeline.Options{Limit: int64(c.limit)})
			if keys := slices.Compact(mustKeys(t, s)); len(keys) != c.want || s.Report().Objects != int64(c.want) {
				t.Errorf("limit %d: %d keys, %d counted", c.limit, len(keys), s.Report().Objects)
			}
			expectRequests(t, server, c.most)
		})
	}
}

func TestPausedReaderStopsTheRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 16
		server := fakeWith(t, fakes3.Options{Latency: 80 * time.Millisecond}, fakes3.Flat("f/", 2_000_000))
		n := 0
		for _, err := range mustNew(t, server, inB("f/*"), pipeline.Options{Effort: lister.Options{Concurrency: workers}}).Objects(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			if n++; n < 3000 {
				continue
			}
			time.Sleep(5 * time.Second)
			paused := server.Counts().Requests
			time.Sleep(5 * time.Second)
			if now := server.Counts().Requests; now != paused || now > 20+2*workers {
				t.Errorf("%d requests after a pause, and %d after another", paused, now)
			}
			break
		}
	})
}

func TestFewSurvivorsPinNoPages(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	server := fakeWith(t, fakes3.Options{}, fakes3.Flat("day=1/", 60_000))
	before := heap()
	var kept []pipeline.Object
	for o, err := range mustNew(t, server, inB("**/*00.bin"), pipeline.Options{}).Objects(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		kept = append(kept, o)
	}
	// The pages' text alone is over 4 MB.
	if grown := heap() - before; len(kept) < 100 || grown > 1<<20 {
		t.Errorf("%d objects hold %d bytes", len(kept), grown)
	}
	runtime.KeepAlive(kept)
}
