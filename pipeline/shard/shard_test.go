package shard_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/shard"
)

// The full size, 1.3 million keys in pages of 1,000, is among the tests with the tag "servers".
func TestCostOfEightShardsOfALopsidedTrail(t *testing.T) { eightShards(t, 130_000, 100) }

func eightShards(t *testing.T, size, page int) {
	keys := must(shapes.New("cloudtrail", size))
	synctest.Test(t, func(t *testing.T) {
		server := serve(fakes3.Options{PageSize: page, Latency: 80 * time.Millisecond}, keys)
		f := plan(t, server.Client(), "", 8, pipeline.Options{}, "**")
		planning := server.Counts().Requests
		var requests []int64
		for i := range 8 {
			requests = append(requests, must(f.Run(t.Context(), shard.Shard(i), shard.RunOptions{})).Requests)
		}
		if err := f.holds(under(keys, "")); err != nil {
			t.Error(err)
		}
		total := server.Counts().Requests
		t.Logf("%d pages: %d requests for the plan, %v for the shards", size/page, planning, requests)
		if mean := (total - planning) / 8; slices.Max(requests) > 2*int64(mean) || total > 2*size/page {
			t.Error("a shard made over twice the mean, or the job over twice the pages")
		}
	})
}

// Whatever the server, the shards and the points at which work is handed back, each key comes
// once or the job fails. Only a server that gives no sign of its own order may make it fail.
func TestEveryKeyOnce(t *testing.T) {
	servers := []string{
		"", "", "short=20%,empty=20%", "slowdown=10%,reset=5%", "dialect=garage", "dialect=minio", "dialect=seaweedfs",
		"dialect=suffixed", "dialect=unordered", "dialect=directory", "ignore-start-after",
	}
	n, err := strconv.Atoi(os.Getenv("SOAK"))
	if err != nil {
		n = len(servers)
	}
	handedBack := 0
	for seed := range uint64(n) {
		rng := rand.New(rand.NewPCG(seed, 8))
		faults := servers[seed%uint64(len(servers))]
		opts := fakes3.Options{PageSize: 10 + rng.IntN(50), Latency: time.Second, Faults: must(fakes3.ParseFaults(faults))}
		keys := shapes.Random(seed, 1+rng.IntN(1200))
		if rng.IntN(3) == 0 {
			keys = treacherous(opts.PageSize * (1 + rng.IntN(4)))
		}
		key := keys.Key(rng.IntN(keys.Len()))
		folder := key[:strings.IndexByte(key, '/')+1]
		globs, want := []string{"**"}, under(keys, "")
		if !strings.ContainsAny(folder, `*?[]{}\,`) {
			switch rng.IntN(3) {
			case 0:
				globs = []string{folder + "**", "**"}
			case 1:
				globs, want = []string{folder + "**"}, under(keys, folder)
			}
		}
		synctest.Test(t, func(t *testing.T) {
			server := serve(opts, keys)
			f := plan(t, server.Client(), "s3://out/job", 1+rng.IntN(3), pipeline.Options{}, globs...)
			tasks, err := f.runAll(shard.RunOptions{
				Effort: lister.Options{Concurrency: []int{1, 4, 256}[rng.IntN(3)]}, Budget: time.Duration(rng.IntN(8)) * time.Second,
			})
			if err == nil {
				handedBack += tasks - f.Shards()
				_, err = f.commit()
			}
			if err == nil {
				server.SetFaults(fakes3.Faults{}) // the test's own reading of the parts has no retries
				err = f.holds(want)
			}
			if err != nil && (!errors.Is(err, lister.ErrDisorder) || faults != "dialect=suffixed" && faults != "dialect=seaweedfs") {
				t.Errorf("seed %d, faults %q, %q: %v", seed, faults, globs, err)
			}
		})
	}
	if handedBack == 0 {
		t.Error("no task was handed back")
	}
}

func TestHandingBackEvensOutOneLargeRange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serve(fakes3.Options{PageSize: 20, Latency: time.Second}, nil)
		f := plan(t, server.Client(), "", 1, pipeline.Options{}, "**")
		keys := fakes3.Flat("", 10_000)
		server.AddBucket("data", keys)
		o := shard.RunOptions{Effort: lister.Options{Concurrency: 16}, Budget: 8 * time.Second}
		first := must(f.Run(t.Context(), shard.Shard(0), o))
		if f.Ranges() != 1 || len(first.Rest) != 4 || first.Objects == 0 {
			t.Fatalf("%d ranges gave %+v", f.Ranges(), first)
		}
		_, err := f.commit()
		if missing, ok := errors.AsType[*shard.MissingError](err); !ok || !slices.Equal(missing.Tasks, first.Rest) {
			t.Errorf("commit gives %v", err)
		}
		for _, task := range first.Rest {
			if r := must(f.Run(t.Context(), task, shard.RunOptions{})); r.Objects > 6000 {
				t.Errorf("%s has %d of the keys", task, r.Objects)
			}
		}
		if err := f.holds(under(keys, "")); err != nil {
			t.Error(err)
		}
	})
}

func TestPruningAndNowAreThePlans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := fakes3.FlowLogs(fakes3.Logs{Accounts: 2, Days: 30})
		server := serve(fakes3.Options{PageSize: 50, Latency: time.Second}, keys)
		now := time.Date(2024, 3, 30, 0, 0, 0, 0, time.UTC)
		scan := must(pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"s3://data/**"}, PartitionSpec: "year(ts), month(ts), day(ts)"},
			pipeline.Options{Since: "1d", Now: now}))
		var want []string
		for o, err := range scan.Objects(t.Context()) {
			want = append(want, must(o, err).Key)
		}
		slices.Sort(want)
		digest := scan.Report().Digest

		server.ResetCounts()
		place := shard.Place{Path: t.TempDir(), Client: server.Client()}
		must(shard.Plan(t.Context(), place, scan, shard.PlanOptions{Shards: 2, Format: "key"}))
		f := fixture{must(shard.Open(t.Context(), place)), t, place}
		f.finish(want)
		if index := must(f.commit()); len(want) != 2*2*24*12 || uint64(index.Digest) != digest {
			t.Errorf("%d keys; digest %x, and the scan's is %x", len(want), index.Digest, digest)
		}
		if got, all := server.Counts().Requests, keys.Len()/50; got > all*2/3 {
			t.Errorf("%d requests, where the whole bucket is %d pages", got, all)
		}
	})
}

func TestLargeResourcesGetTheRanges(t *testing.T) {
	sets, globs := []fakes3.Keys{fakes3.Flat("large/", 8000)}, []string{"large/*"}
	for i := range 20 {
		sets, globs = append(sets, fakes3.Flat(fmt.Sprintf("small%02d/", i), 3)), append(globs, fmt.Sprintf("small%02d/*", i))
	}
	keys := fakes3.Join(sets...)
	f := plan(t, serve(fakes3.Options{PageSize: 40}, keys).Client(), "", 2, pipeline.Options{}, append(globs, keys.Key(keys.Len()-1))...)
	if f.Ranges() < 50 {
		t.Errorf("%d ranges", f.Ranges())
	}
	f.finish(under(keys, ""))
}

func eachPlace(t *testing.T, test func(t *testing.T, path string)) {
	t.Run("folder", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "new", "job")) })
	t.Run("s3", func(t *testing.T) { test(t, "s3://out/jobs/a") })
}

func TestAShardRunsTwiceAtOnceAndAgain(t *testing.T) {
	eachPlace(t, func(t *testing.T, path string) {
		keys := fakes3.Flat("", 800)
		server := serve(fakes3.Options{PageSize: 100}, keys)
		f := plan(t, server.Client(), path, 1, pipeline.Options{}, "*")
		var g errgroup.Group
		var started sync.WaitGroup
		var won atomic.Int32
		started.Add(3)
		for range 3 {
			g.Go(func() error {
				r, err := f.Run(t.Context(), shard.Shard(0), shard.RunOptions{Started: func(*pipeline.Scan) { started.Done(); started.Wait() }})
				if !r.Earlier {
					won.Add(1)
				}
				return err
			})
		}
		if err := cmp.Or(g.Wait(), f.holds(under(keys, ""))); err != nil || won.Load() != 1 {
			t.Fatalf("%d attempts count: %v", won.Load(), err)
		}
		before := f.read(path + "/index.json")
		server.ResetCounts()
		f.finish(under(keys, ""))
		if n := server.Counts(); n.Lists+n.Writes > 0 || string(f.read(path+"/index.json")) != string(before) {
			t.Errorf("running a finished job made %+v, or changed its index", n)
		}
	})
}

func TestAFailedShardLeavesNothingThatCounts(t *testing.T) {
	eachPlace(t, func(t *testing.T, path string) {
		keys := fakes3.Flat("", 2500)
		f := plan(t, serve(fakes3.Options{PageSize: 100}, keys).Client(), path, 6, pipeline.Options{}, "*")
		must(f.Run(t.Context(), shard.Shard(1), shard.RunOptions{}))
		if _, err := f.Run(t.Context(), shard.Shard(3), shard.RunOptions{Effort: lister.Options{MaxRequests: 2}}); !errors.Is(err, lister.ErrRequestLimit) {
			t.Errorf("got %v", err)
		}
		if _, err := f.commit(); err == nil || !strings.Contains(err.Error(), "shards 0,2-5 have not") {
			t.Errorf("commit gives %v", err)
		}
		f.finish(under(keys, ""))
	})
}

func TestAJobOnAnAwkwardBucket(t *testing.T) {
	keys := fakes3.Flat("in/", 500)
	server := serve(fakes3.Options{PageSize: 100, Faults: fakes3.Faults{Region: "eu-west-1", RequesterPays: true, Allow: []string{"in/", "job/"}}}, keys)
	place := shard.Place{Path: "s3://out/job/", Client: server.Client(), Effort: lister.Options{RequestPayer: true}}
	scan := scanOf(place.Client, pipeline.Options{Effort: lister.Options{RequestPayer: true}}, "in/*")
	f := fixture{must(shard.Plan(t.Context(), place, scan, shard.PlanOptions{Shards: 2})), t, place}
	must(f.runAll(shard.RunOptions{}))
	if index := must(f.commit()); index.Objects != 500 {
		t.Errorf("got %+v", index)
	}
}

func TestFormats(t *testing.T) {
	client := serve(fakes3.Options{}, fakes3.Sorted("a")).Client()
	for format, want := range map[string][2]string{
		"": {".txt", "s3://data/a\n"}, "JSONL": {".jsonl", `{"uri"`}, "csv": {".csv", "uri,"}, "s3batch": {".csv", "data,a"},
		"parquet": {".parquet", "PAR1"}, "key.gz": {".txt.gz", "\x1f\x8b"}, "jsonl.zst": {".jsonl.zst", "\x28\xb5\x2f\xfd"},
	} {
		place := shard.Place{Path: t.TempDir(), Client: client}
		f := fixture{must(shard.Plan(t.Context(), place, scanOf(client, pipeline.Options{}, "*"), shard.PlanOptions{Shards: 3, Format: format})), t, place}
		must(f.runAll(shard.RunOptions{}))
		parts := must(f.commit()).Parts
		if len(parts) != 1 || !strings.HasSuffix(parts[0].Name, want[0]) || !strings.HasPrefix(string(f.read(f.Path(parts[0]))), want[1]) {
			t.Errorf("%q gives %+v", format, parts)
		}
	}
}

func TestAPlanIsInDoubtWhereOneProcessWouldBe(t *testing.T) {
	client := serve(fakes3.Options{PageSize: 1}, fakes3.Sorted("a/2024/05/30/f", "a/2024/05/31/f", "a/2024/6/1/f", "b/2024/05/31/f", "c/x/f")).Client()
	for roots, want := range map[string]string{"a/": `"a/2024/6/1/f"`, "b/ c/": "tree is not there", "b/": ""} {
		d := pipeline.Dataset{Layout: "{yyyy}/{MM}/{dd}/"}
		for root := range strings.FieldsSeq(roots) {
			d.Resources = append(d.Resources, "s3://data/"+root)
		}
		scan := must(pipeline.New(client, d, pipeline.Options{Since: "2024-05-30", Until: "2024-06-03"}))
		_, err := shard.Plan(t.Context(), shard.Place{Path: t.TempDir(), Client: client}, scan, shard.PlanOptions{Shards: 2})
		if want == "" && err != nil || want != "" && (!errors.As(err, new(*pipeline.DoubtError)) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v", roots, err)
		}
	}
}

func TestPlanRefuses(t *testing.T) {
	server := serve(fakes3.Options{}, fakes3.Sorted("a"))
	client, taken := server.Client(), t.TempDir()
	try := func(path string, o pipeline.Options, p shard.PlanOptions) error {
		_, err := shard.Plan(t.Context(), shard.Place{Path: path, Client: client}, scanOf(client, o, "**"), p)
		return err
	}
	one := shard.PlanOptions{Shards: 1}
	for range 2 {
		if err := try(taken, pipeline.Options{}, shard.PlanOptions{Shards: 1, ID: "same"}); err != nil {
			t.Fatal(err)
		}
	}
	for want, err := range map[string]error{
		"already a plan": try(taken, pipeline.Options{}, one),
		"is a file":      try(filepath.Join(taken, "plan.json"), pipeline.Options{}, one),
		"has no place":   try("", pipeline.Options{}, one),
		"is no place":    try("ftp://out/job", pipeline.Options{}, one),
		"own files":      try("s3://data/job", pipeline.Options{}, one),
		"limit":          try(t.TempDir(), pipeline.Options{Limit: 1}, one),
		"0 shards":       try(t.TempDir(), pipeline.Options{}, shard.PlanOptions{}),
		"10001 shards":   try(t.TempDir(), pipeline.Options{}, shard.PlanOptions{Shards: shard.MaxShards + 1}),
		"not a format":   try(t.TempDir(), pipeline.Options{}, shard.PlanOptions{Shards: 1, Format: "parquet.gz"}),
	} {
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if n := server.Counts().Requests; n != 1 {
		t.Errorf("%d requests", n)
	}
	if err := try("s3://none/job", pipeline.Options{}, one); !errors.Is(err, lister.ErrNoSuchBucket) {
		t.Errorf("a missing bucket gives %v", err)
	}
}
