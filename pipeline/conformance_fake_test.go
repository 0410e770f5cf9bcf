package pipeline_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/servers"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// smallPage lets a few hundred keys fill as many pages as the real servers' thousands.
const smallPage = 10

const directoryBucket = "d--use1-az4--x-s3"

func faultsOf(t *testing.T, text string) fakes3.Faults {
	t.Helper()
	faults, err := fakes3.ParseFaults(text)
	if err != nil {
		t.Fatal(err)
	}
	return faults
}

func TestSweepConformanceOfTheFake(t *testing.T) {
	byDefault := []lister.Options{{}}
	for _, c := range []struct {
		faults, header, bucket string
		efforts                []lister.Options
		mayFail                bool
	}{
		{efforts: append([]lister.Options{{Listing: lister.Ranges}}, safeEfforts...)},
		{header: "AmazonS3", efforts: byDefault},
		{header: "AmazonS3", bucket: directoryBucket, efforts: byDefault},
		{faults: "dialect=minio", efforts: safeEfforts[:3]},
		{faults: "dialect=minio", header: "MinIO", efforts: byDefault},
		{faults: "dialect=seaweedfs", efforts: safeEfforts},
		{faults: "dialect=seaweedfs", header: "SeaweedFS 30GB 4.18", efforts: byDefault},
		{faults: "dialect=garage", efforts: byDefault},
		{faults: "ignore-start-after", efforts: byDefault},
		{faults: "empty-outside-prefix,refuse-max-rune,refuse-signed-encoding,space-as-percent", efforts: byDefault},
		{faults: "ignore-encoding,region=eu-west-1,region-400,expire-after=100", efforts: byDefault},
		{faults: "empty=20%,short=30%", efforts: byDefault},
		{faults: "slowdown=5%,internal=5%,reset=5%,stall=5%,cut=5%,garbage=5%", efforts: byDefault},
		{faults: "dialect=suffixed", efforts: byDefault, mayFail: true},
		{faults: "dialect=unordered", efforts: byDefault, mayFail: true},
		{faults: "dialect=directory", efforts: byDefault, mayFail: true},
		{faults: "stuck-token", efforts: byDefault, mayFail: true},
		{faults: "cycle-token", efforts: byDefault, mayFail: true},
		{faults: "missing-token", efforts: byDefault, mayFail: true},
		{faults: "v1-only", efforts: byDefault, mayFail: true},
	} {
		t.Run(strings.Join([]string{c.faults, c.header, c.bucket}, ";"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := fakes3.New(fakes3.Options{PageSize: smallPage, Latency: time.Millisecond, Faults: faultsOf(t, c.faults), ServerHeader: c.header})
				bucket, keys := cmp.Or(c.bucket, "b"), conformanceKeys(smallPage)
				server.AddBucket(bucket, keys)
				conform(t, server.Client(), bucket, keys, c.mayFail, c.efforts...)
			})
		})
	}
}

func TestConformanceOfAWS(t *testing.T) {
	for _, faults := range []string{"", "empty=20%,short=30%", "slowdown=5%,internal=5%,reset=5%,cut=5%,region=eu-west-1"} {
		synctest.Test(t, func(t *testing.T) {
			server, keys := fakes3.New(fakes3.Options{PageSize: smallPage, Latency: time.Millisecond, Faults: faultsOf(t, faults)}), conformanceKeys(smallPage)
			server.AddBucket("b", keys)
			conform(t, server.AWSClient(), "b", keys, false, lister.Options{}, lister.Options{Concurrency: 4})
		})
	}
}

func TestOnlyAWSIsBelieved(t *testing.T) {
	for _, onAWS := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var probes atomic.Int64
			server := fakeWith(t, fakes3.Options{PageSize: 100, Latency: time.Millisecond, ServerHeader: "AmazonS3", OnRequest: func(r fakes3.Request) {
				if r.MaxKeys == 1 {
					probes.Add(1)
				}
			}}, fakes3.Users(1000))
			client := server.Client()
			if onAWS {
				client = server.AWSClient()
			}
			if s := scanToEnd(t.Context(), client, inB("**"), lister.Options{}); s.err != nil || (probes.Load() == 0) != onAWS {
				t.Errorf("on AWS %v: %d probes, %v", onAWS, probes.Load(), s.err)
			}
		})
	}
}

func TestConformanceOfStockGofakes3(t *testing.T) {
	stock := gofakes3.New(s3mem.New()).Server()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if q := r.URL.Query(); q.Has("list-type") {
			if n, err := strconv.Atoi(q.Get("max-keys")); err != nil || n > smallPage {
				q.Set("max-keys", strconv.Itoa(smallPage))
			}
			r.URL.RawQuery = q.Encode()
		}
		stock.ServeHTTP(w, r)
	}))
	defer listener.Close()
	server, keys := &servers.Server{URL: listener.URL}, conformanceKeys(smallPage)
	server.Fill(t, "suite", keys)
	conform(t, server.Client(), "suite", keys, false, safeEfforts[:2]...)
}

// Safety must not cost an unknown server that behaves its speed, nor a faulty one all of it.
func TestConformanceKeepsWhatSpeedIsSafe(t *testing.T) {
	const pages = 60
	for _, c := range []struct {
		dialect  fakes3.Dialect
		keys     fakes3.Keys
		fallback bool
	}{
		{"", fakes3.Flat("one/", pages*100), false},
		{fakes3.Garage, fakes3.Flat("one/", pages*100), false},
		{fakes3.MinIO, fakes3.CloudTrail(fakes3.Logs{Accounts: 5, Regions: 2, Days: 5, Files: 96}), true},
		{fakes3.SeaweedFS, fakes3.CloudTrail(fakes3.Logs{Accounts: 5, Regions: 2, Days: 5, Files: 96}), true},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := fakes3.New(fakes3.Options{PageSize: 100, Latency: time.Millisecond, Faults: fakes3.Faults{Dialect: c.dialect}})
			server.AddBucket("b", c.keys)
			s := scanToEnd(t.Context(), server.Client(), pipeline.Dataset{Resources: []string{"s3://b/**"}}, lister.Options{})
			if err := (promise{want: keysWhere(c.keys, func(string) bool { return true })}).brokenBy(s); err != nil {
				t.Errorf("%q: %v", c.dialect, err)
			}
			const most = 3*pages + 10
			if n := server.Counts(); n.PeakInFlight < 5 || n.Lists > most || !c.fallback && len(s.warnings) > 0 {
				t.Errorf("%q: %d requests (want at most %d), %d at once, warnings %q", c.dialect, n.Lists, most, n.PeakInFlight, s.warnings)
			}
		})
	}
}
