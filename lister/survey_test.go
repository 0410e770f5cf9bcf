package lister_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
)

// surveyed splits all of a bucket, and returns a lister for it too.
func surveyed(t *testing.T, opts fakes3.Options, keys fakes3.Keys, n int) (*fakes3.Server, *lister.Lister, []lister.Piece) {
	t.Helper()
	server := fakes3.New(opts)
	server.AddBucket("b", keys)
	l, err := lister.New(server.Client(), lister.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pieces, err := l.Split(t.Context(), lister.Job{Bucket: "b", Work: lister.Under("")}, n)
	if err != nil {
		t.Fatal(err)
	}
	return server, l, pieces
}

func TestSweepPiecesGiveEachKeyOnce(t *testing.T) {
	servers := []fakes3.Options{
		{}, {ServerHeader: "AmazonS3"},
		{Faults: fakes3.Faults{Dialect: fakes3.MinIO}}, {Faults: fakes3.Faults{Dialect: fakes3.MinIO}, ServerHeader: "MinIO"},
		{Faults: fakes3.Faults{Dialect: fakes3.SeaweedFS}}, {Faults: fakes3.Faults{Dialect: fakes3.Garage}},
		{Faults: fakes3.Faults{Dialect: fakes3.Unordered}}, {Faults: fakes3.Faults{Dialect: fakes3.Directory}},
		{Faults: fakes3.Faults{IgnoreStartAfter: true}}, {Faults: fakes3.Faults{Empty: 0.2, Short: 0.2}},
	}
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 8))
		opts := servers[seed%uint64(len(servers))]
		opts.PageSize = 20 + rng.IntN(60)
		keys := shapes.Random(seed, rng.IntN(1200))
		_, l, pieces := surveyed(t, opts, keys, 1+rng.IntN(16))
		var jobs []lister.Job
		for _, p := range pieces {
			jobs = append(jobs, lister.Job{Bucket: "b", Work: p.Work})
		}
		var got []string
		err := l.Run(t.Context(), jobs, func(p lister.Page) error {
			for _, o := range p.Objects {
				got = append(got, o.Key)
			}
			return nil
		})
		slices.Sort(got)
		want := make([]string, keys.Len())
		for i := range want {
			want[i] = keys.Key(i)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("seed %d, faults %q: %d pieces gave %d keys of %d: %v", seed, opts.Faults, len(pieces), len(got), len(want), err)
		}
	}
}

func TestASplitCostsLittleAndIsEven(t *testing.T) {
	const n = 256
	for _, shape := range []string{"flat", "users", "flowlogs", "cloudtrail"} {
		keys, err := shapes.New(shape, 1_000_000)
		if err != nil {
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) {
			server, _, pieces := surveyed(t, fakes3.Options{PageSize: 100, Latency: time.Second}, keys, n)
			from, largest := 0, 0
			for _, p := range pieces {
				until := p.Work.Units[0].Until
				to := sort.Search(keys.Len(), func(i int) bool { return until != "" && keys.Key(i) > until })
				from, largest = to, max(largest, to-from)
			}
			if requests := server.Counts().Requests; len(pieces) < n/2 || len(pieces) > n*9/8 || requests > n*9/4 || largest > keys.Len()/4 {
				t.Errorf("%s: %d pieces in %d requests, the largest of %d keys", shape, len(pieces), requests, largest)
			}
		})
	}
}

func TestSplitOfOnePageIsOneRequest(t *testing.T) {
	for _, size := range []int{0, 999} {
		if server, _, pieces := surveyed(t, fakes3.Options{}, fakes3.Flat("a/", size), 100); len(pieces) != 1 || server.Counts().Requests != 1 {
			t.Errorf("%d keys: %d pieces in %d requests", size, len(pieces), server.Counts().Requests)
		}
	}
}

func TestPiecesCarryWhatIsKnownOfTheServer(t *testing.T) {
	for _, c := range []struct {
		opts                fakes3.Options
		byteOrder, fallback bool
	}{
		{fakes3.Options{}, true, false},
		{fakes3.Options{ServerHeader: "AmazonS3"}, true, false},
		{fakes3.Options{ServerHeader: "MinIO"}, false, true},
		{fakes3.Options{Faults: fakes3.Faults{Dialect: fakes3.SeaweedFS}}, false, true},
	} {
		c.opts.PageSize = 50
		_, _, pieces := surveyed(t, c.opts, fakes3.CloudTrail(fakes3.Logs{Accounts: 4, Days: 10}), 8)
		if w := pieces[len(pieces)-1].Work; len(pieces) < 2 || c.byteOrder && !w.ByteOrder || (w.Fallback != "") != c.fallback {
			t.Errorf("%q %q: %d pieces, the last %+v", c.opts.ServerHeader, c.opts.Faults, len(pieces), w)
		}
	}
}

func TestDivide(t *testing.T) {
	unit := func(done ...cover.Stretch) []lister.Unit {
		return []lister.Unit{{Kind: cover.Tree, Range: keys.Range{Prefix: "p/", After: "p/b"}, Done: done}}
	}
	flat := unit(cover.Stretch{Last: "p/c"}, cover.Stretch{First: "p/f", Last: "p/g"}, cover.Stretch{First: "p/m", Last: "p/n"})
	nested := unit(cover.Stretch{First: "p/f/1", Last: "p/f/2"})
	for _, c := range []struct {
		work lister.Work
		want string
	}{
		{lister.Work{}, ""},
		{lister.Work{Units: flat}, `["p/c" "p/e\xff\xff" 0]["p/n" "" 0] ["p/g" "p/l\xff\xff" 0] `},
		{lister.Work{Units: flat, Fallback: "why"}, `["p/b" "" 3] `},
		{lister.Work{Units: nested}, `["p/b" "" 1] `},
		{lister.Work{Units: nested, ByteOrder: true}, `["p/b" "p/f/0\xff\xff" 0] ["p/f/2" "" 0] `},
	} {
		got := ""
		for _, share := range c.work.Divide(2) {
			for _, u := range share.Units {
				got += fmt.Sprintf("[%q %q %d]", u.After, u.Until, len(u.Done))
			}
			if got += " "; share.Fallback != c.work.Fallback || share.ByteOrder != c.work.ByteOrder {
				t.Errorf("%+v has lost what was known of the server", share)
			}
		}
		if got != c.want {
			t.Errorf("%+v gives %s, want %s", c.work, got, c.want)
		}
	}
}

func TestManyPiecesCostLittleAndStillAdjoin(t *testing.T) {
	const n = 1100
	server, _, pieces := surveyed(t, fakes3.Options{PageSize: 40}, fakes3.Flat("", 1_000_000), n)
	after := ""
	for i, p := range pieces {
		u := p.Work.Units[0]
		if u.Prefix != "" || u.After != after || (u.Until == "") != (i == len(pieces)-1) || u.Until != "" && u.Until <= after {
			t.Fatalf("piece %d is %+v, after one that ends at %q", i, u, after)
		}
		after = u.Until
	}
	if requests := server.Counts().Requests; len(pieces) < 800 || requests > n*9/4 {
		t.Errorf("%d pieces in %d requests", len(pieces), requests)
	}
}
