package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

func TestCostOfALargeFolderBeforeSmallOnes(t *testing.T) {
	keys := slices.Concat(sequence("u/admin/%04d", 1000), sequence("u/u%05d/a", 10_000), sequence("u/u%05d/b", 10_000), sequence("u/u%05d/c", 10_000))
	for header, dialect := range map[string]fakes3.Dialect{"MinIO": fakes3.MinIO, "SeaweedFS": fakes3.SeaweedFS} {
		for _, header := range []string{header, ""} {
			synctest.Test(t, func(t *testing.T) {
				server := fakeWith(t, fakes3.Options{Latency: time.Second, ServerHeader: header, Faults: fakes3.Faults{Dialect: dialect}}, fakes3.Sorted(keys...))
				if got := mustKeys(t, mustNew(t, server, inB("u/**"), pipeline.Options{})); len(got) != len(keys) {
					t.Errorf("%s: %d keys of %d", dialect, len(got), len(keys))
				}
				expectRequests(t, server, 3*31+10)
			})
		}
	}
}

func TestSweepKeysThatComeAndGoAreNotBlamedOnTheServer(t *testing.T) {
	for seed := range 12 {
		synctest.Test(t, func(t *testing.T) {
			var server *fakes3.Server
			var requests atomic.Int64
			churn := sequence("k/9%04d", 50)
			server = fakeWith(t, fakes3.Options{
				PageSize: 100, Latency: time.Second, LatencyP99: 3 * time.Second, Faults: fakes3.Faults{Seed: uint64(seed)},
				OnRequest: func(fakes3.Request) {
					present := requests.Add(1)/int64(seed+1)%2 == 0
					for _, key := range churn {
						if server.Delete("b", key); present {
							server.Put("b", fakes3.Object{Key: key})
						}
					}
				},
			}, fakes3.Sorted(sequence("k/%05d", 6000)...))
			s := scanToEnd(t.Context(), server.Client(), inB("k/*"), lister.Options{})
			if err := (promise{want: sequence("k/%05d", 6000), optional: churn}).brokenBy(s); err != nil || len(s.warnings) > 0 {
				t.Errorf("seed %d: %v, warnings %q", seed, err, s.warnings)
			}
		})
	}
}

func TestAKeyPastTheEndOfItsFolderIsNotDropped(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted("d/a", "d/\xff\xffx"))
	_, err := tryKeys(t, mustNew(t, server, inB("d/*"), pipeline.Options{}))
	if !errors.As(err, new(*lister.IncompleteError)) || !strings.Contains(err.Error(), fmt.Sprintf("%q", "d/\xff\xffx")) {
		t.Errorf("got %v, want a failure that names the key", err)
	}
}
