package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/flow"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeWith returns a server whose bucket "b" holds keys.
func fakeWith(t testing.TB, opts fakes3.Options, keys fakes3.Keys) *fakes3.Server {
	t.Helper()
	server := fakes3.New(opts)
	t.Cleanup(server.Close)
	server.AddBucket("b", keys)
	return server
}

// inB returns the dataset of some paths in bucket "b".
func inB(paths ...string) pipeline.Dataset {
	var d pipeline.Dataset
	for _, path := range paths {
		d.Resources = append(d.Resources, "s3://b/"+path)
	}
	return d
}

func mustNew(t testing.TB, server *fakes3.Server, d pipeline.Dataset, o pipeline.Options) *pipeline.Scan {
	t.Helper()
	s, err := pipeline.New(server.Client(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// tryKeys runs s, and returns its keys in order, repeats included.
func tryKeys(t testing.TB, s *pipeline.Scan) (keys []string, err error) {
	t.Helper()
	for o, e := range s.Objects(t.Context()) {
		if err = e; err == nil {
			keys = append(keys, o.Key)
		}
	}
	slices.Sort(keys)
	return keys, err
}

func mustKeys(t testing.TB, s *pipeline.Scan) []string {
	t.Helper()
	keys, err := tryKeys(t, s)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func expectKeys(t testing.TB, got []string, want ...string) {
	t.Helper()
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("got %d keys %q, want %d keys %q", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}

func expectRequests(t testing.TB, server *fakes3.Server, most int) {
	t.Helper()
	if log := server.Log(); len(log) > most {
		t.Errorf("%d requests, want at most %d", len(log), most)
		for _, r := range log[:min(len(log), 12)] {
			t.Logf("%s %q prefix %q delimiter %q after %q", r.Kind, r.Key, r.Prefix, r.Delimiter, r.StartAfter)
		}
	}
}

// roundTrip is the latency of a server whose requests are counted on the simulated clock.
const roundTrip = 80 * time.Millisecond

// simulated runs test on a simulated clock, so that a busy machine cannot change what is asked.
func simulated(test func(*testing.T)) func(*testing.T) {
	return func(t *testing.T) { synctest.Test(t, test) }
}

// everyEffort runs test with each page size, and with one worker and many. Time is simulated, so
// a busy machine cannot make the lister repeat a request.
func everyEffort(t *testing.T, test func(t *testing.T, pageSize int, effort lister.Options)) {
	t.Helper()
	for _, pageSize := range []int{1, 2, 1000} {
		for _, workers := range []int{1, 32} {
			t.Run(fmt.Sprintf("page=%d,workers=%d", pageSize, workers), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(t, pageSize, lister.Options{Concurrency: workers}) })
			})
		}
	}
}

// sequence returns format applied to 0 through n-1.
func sequence(format string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(format, i)
	}
	return keys
}

// inner returns the scan as the packages beneath this one see it.
func inner(s *pipeline.Scan) *flow.Scan { return (*flow.Scan)(s) }

// partitionsOf returns those that a state gives a deleted object, of which it has only the key.
func partitionsOf(s *pipeline.Scan, o pipeline.Object) []pipeline.Partition {
	return inner(s).Question().NewSelector().Reader(o.Bucket, o.Key).Partitions(o.Key)
}

// demanding runs s for a consumer with a demand of its own.
func demanding(t testing.TB, s *pipeline.Scan, d record.Demand, take func(record.Batch)) error {
	t.Helper()
	pass, err := inner(s).Open(t.Context(), record.Terms{Asks: d})
	if err != nil {
		return err
	}
	defer pass.Close()
	return pass.Each(t.Context(), func(b record.Batch) error {
		take(b)
		return nil
	})
}

// keysOn returns the keys of a run with a demand, in order.
func keysOn(t testing.TB, s *pipeline.Scan, d record.Demand) (keys []string) {
	t.Helper()
	err := demanding(t, s, d, func(b record.Batch) {
		for _, o := range b.Objects {
			keys = append(keys, strings.Clone(o.Key))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(keys))
}
