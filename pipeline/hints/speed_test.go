package hints_test

import (
	"context"
	"flag"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/state"
)

var (
	pages      = flag.Int("pages", 280, "the pages of a bucket whose round trips are counted")
	pageSize   = flag.Int("page-size", 50, "the keys in such a page; small pages keep the test quick")
	shapeNames = flag.String("shapes", "flat", "the shapes of such buckets")
)

const roundTrip = 80 * time.Millisecond

// A cost is what a run took beyond the least: R = ceil(P / 256) round trips and P requests.
type cost struct{ roundTrips, requests int }

func measure(server *fakes3.Server, pages int, run func()) cost {
	server.ResetCounts()
	start := time.Now()
	run()
	return cost{int(time.Since(start)/roundTrip) - (pages+255)/256, server.Counts().Requests - pages}
}

func (c cost) expect(t *testing.T, what string, most cost) {
	t.Helper()
	t.Logf("%s: R + %d round trips, P + %d requests", what, c.roundTrips, c.requests)
	if c.roundTrips > most.roundTrips || c.requests > most.requests {
		t.Errorf("%s: want at most R + %d and P + %d", what, most.roundTrips, most.requests)
	}
}

// without returns keys less those that drop picks by their index.
func without(keys fakes3.Keys, drop func(i int) bool) fakes3.Keys {
	var kept []string
	for i := range keys.Len() {
		if !drop(i) {
			kept = append(kept, keys.Key(i))
		}
	}
	return fakes3.Sorted(kept...)
}

func TestRoundTripsWithHints(t *testing.T) {
	for name := range strings.SplitSeq(*shapeNames, ",") {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				all, err := shapes.New(name, *pages**pageSize)
				check(t, err)
				server, n := fakes3.New(fakes3.Options{Latency: roundTrip, PageSize: *pageSize}), all.Len()
				var hints *pipeline.Hints
				run := func(keys fakes3.Keys) cost {
					server.AddBucket("b", keys)
					scan := newScan(t, server, pipeline.Options{Hints: hints, KeepMarkers: true}, "s3://b/**")
					return measure(server, (keys.Len()+*pageSize-1) / *pageSize, func() { expectCount(t, scan, keys.Len()) })
				}
				most := cost{4, 300}
				hints = new(pipeline.Hints)
				cold := run(all)
				t.Log("with none:", cold)
				run(all).expect(t, "second", most)
				run(all).expect(t, "third", most)
				grown := func(added func(i int) bool) cost {
					hints = new(pipeline.Hints)
					run(without(all, added))
					return run(all)
				}
				grown(func(i int) bool { return i%11 == 0 }).expect(t, "a tenth more, all over", most)
				// No hint lies among these, so they have to be discovered, and R + 4 is not reached.
				grown(func(i int) bool { return i >= n*10/11 }).expect(t, "a tenth more, at the end", cost{cold.roundTrips, most.requests})
			})
		})
	}
}

func TestCostOfJobsThatShareTheWidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, hints := fakes3.New(fakes3.Options{Latency: roundTrip, PageSize: 20}), new(pipeline.Hints)
		keys := fakes3.Join(fakes3.Flat("a/", 4400), fakes3.Flat("b/", 4400), fakes3.Flat("c/", 4400))
		scan := newScan(t, server, pipeline.Options{Hints: hints}, "s3://b/a/*", "s3://b/b/*", "s3://b/c/*")
		server.AddBucket("b", without(keys, func(i int) bool { return i%11 == 0 }))
		expectCount(t, scan, 12_000)
		server.AddBucket("b", keys)
		measure(server, 660, func() { expectCount(t, scan, keys.Len()) }).expect(t, "a tenth more", cost{4, 300})
	})
}

func TestRoundTripsOfASecondRoundOfState(t *testing.T) {
	keys := *pages * 125
	for _, c := range []struct{ name, path, glob string }{
		{"local", "", "**"}, {"in S3", "s3://jobs/s", "**"}, {"a tenth selected", "", "**/*7Z.*"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := fakes3.New(fakes3.Options{Latency: roundTrip})
				bursts, err := shapes.New("timestamps", keys) // which take a first run long to find
				check(t, err)
				server.AddBucket("b", bursts)
				server.AddBucket("jobs", nil)
				if c.path == "" {
					c.path = filepath.Join(t.TempDir(), "s")
				}
				run := func() {
					file, err := state.Open(c.path, state.Options{})
					check(t, err)
					defer file.Close()
					round, err := file.BeginContext(t.Context(), newScan(t, server, pipeline.Options{}, "s3://b/"+c.glob))
					check(t, err)
					for _, err := range round.Objects(t.Context()) {
						check(t, err)
					}
					check(t, round.CommitContext(t.Context()))
					if s := round.Report().Changes; s.Remembered < int64(keys/20) {
						t.Fatalf("got %+v", s)
					}
				}
				first := measure(server, keys/1000, run)
				t.Log("first:", first)
				measure(server, keys/1000, run).expect(t, "second", cost{min(7, first.roundTrips-1), 300})
			})
		})
	}
}

func TestRoundTripsOfARepeatedQuestion(t *testing.T) {
	trail := fakes3.CloudTrail(fakes3.Logs{Accounts: 20, Regions: 6, Days: 24, Files: 60})
	for _, c := range []struct {
		name, layout, glob, since, stranger string
		keys                                fakes3.Keys
		cold                                int
	}{
		{"CloudTrail", "cloudtrail", "", "1d", "AWSLogs/7/CloudTrail/eu/2024/03/21/f", trail, 6},
		{"flow logs", "", "**", "6h", "AWSLogs/aws-account-id=7/year=2024/month=03/day=21/hour=00/f", fakes3.FlowLogs(fakes3.Logs{Accounts: 3, Regions: 4, Days: 24, Files: 12}), 11},
	} {
		for _, kept := range []string{"hints", "state"} {
			t.Run(c.name+" with "+kept, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					server, path := fakes3.New(fakes3.Options{Latency: roundTrip}), filepath.Join(t.TempDir(), "kept")
					server.AddBucket("b", c.keys)
					run := func(hour int, path string) (took cost, keys map[string]bool) {
						scan, err := pipeline.New(server.Client(), pipeline.Dataset{Resources: []string{"s3://b/" + c.glob}, Layout: c.layout},
							pipeline.Options{Since: c.since, Until: "now", Now: time.Date(2024, 3, 20, hour, 30, 0, 0, time.UTC)})
						check(t, err)
						keys = map[string]bool{}
						j := job.Job{Scan: scan, Hints: path, Sink: job.Workers(1, func(_ context.Context, o pipeline.Object) error {
							keys[o.Key] = true
							return nil
						})}
						if kept == "state" {
							j.Hints, j.State = "", path
						}
						return measure(server, 0, func() { check(t, j.Run(t.Context())) }), keys
					}
					_, given := run(22, path)
					for hour := 23; hour <= 26; hour++ { // into the next day
						if hour == 26 {
							server.Put("b", fakes3.Object{Key: c.stranger})
						}
						cold, want := run(hour, "")
						again, got := run(hour, path)
						if maps.Copy(given, got); kept == "state" {
							got = maps.Clone(given)
							maps.DeleteFunc(got, func(key string, _ bool) bool { return !want[key] })
						}
						if !maps.Equal(got, want) || want[c.stranger] != (hour == 26) {
							t.Fatalf("at %d: got %d keys, want %d", hour, len(got), len(want))
						} else if hour < 26 {
							cold.expect(t, "alone", cost{c.cold, cold.requests})
							again.expect(t, "again", cost{3, cold.requests * 11 / 10})
						}
					}
				})
			})
		}
	}
}
