package state_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

func (j *job) use(sample, suffix string) {
	data, err := os.ReadFile(sample + suffix)
	j.check(errors.Join(err, os.WriteFile(j.path+suffix, data, 0o600)))
}

func TestTheSampleWithARetryIsRead(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.lookBack(day)
	j.put(noon(0), dated(-20, "good"), dated(0, "a"))
	j.use("testdata/v1-retrying.state", "")
	j.on(5, dated(-20, "bad"), dated(5, "a"))
	j.on(6)
}

// It is of a round in batches of one, whose second object failed, and which ended during the fourth.
func TestTheSampleWithItsProgressIsRead(t *testing.T) {
	const sample = "testdata/v2.state"
	j := newJob(t, fakes3.Options{})
	j.lookBack(day)
	j.options.Now = noon(0)
	keys := []string{dated(-9, "a"), dated(-9, "b"), dated(-9, "c"), dated(-9, "d"), dated(0, "e")}
	j.put(noon(0), keys...)
	if _, err := os.Stat(sample); err != nil && *update {
		_, _ = j.load(1, keys[1], keys[3]) // it fails as it is told to
		data, err := os.ReadFile(j.path + ".progress")
		j.check(errors.Join(err, os.WriteFile(sample, j.stored(), 0o600), os.WriteFile(sample+".progress", data, 0o600)))
	}
	j.use(sample, "")
	j.use(sample, ".progress")
	j.options.Now = noon(5)
	j.expect(keys[1], keys[3], keys[4])
	j.expect()
}

// The samples are of a release whose cloudfront gave only flat files, and whose alb gave connection logs too.
func TestTheSamplesOfLayoutsThatHaveChanged(t *testing.T) {
	const (
		balancer    = "AWSLogs/1/elasticloadbalancing/eu/2024/03/15/"
		partitioned = "E2AB/2024/03/15/10/E2AB.2024-03-15-10.c.gz"
	)
	written := time.Date(2026, time.December, 30, 23, 30, 0, 0, time.UTC)
	for layout, want := range map[string][]string{"cloudfront": {partitioned}, "alb": nil} {
		j := newJob(t, fakes3.Options{})
		j.dataset.Resources, j.dataset.Layout, j.options.Now, j.state.Deleted = []string{"s3://b/"}, layout, written.Add(day), true
		if layout == "cloudfront" {
			j.state.Lookback = 2 * day
		}
		j.put(written, "E2AB.2024-03-15-10.a.gz", "E2AB.2026-12-30-23.b.gz", partitioned,
			balancer+"1_elasticloadbalancing_eu_app.w.gz", balancer+"conn_log.1_elasticloadbalancing_eu_app.w.gz")
		j.use("testdata/v1-"+layout+".state", "")
		j.expect(want...)
		j.expect()
	}
}
