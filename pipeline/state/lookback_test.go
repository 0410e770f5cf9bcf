package state_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

const day = 24 * time.Hour

func noon(d int) time.Time { return time.Date(2024, time.February, 15+d, 12, 0, 0, 0, time.UTC) }

func dated(d int, name string) string { return noon(d).Format("year=2006/month=01/day=02/") + name }

func (j *job) lookBack(span time.Duration) {
	j.dataset.PartitionSpec, j.state.Lookback = "year(ts), month(ts), day(ts)", span
}

// on puts keys, and expects a run on day d to give just those.
func (j *job) on(d int, keys ...string) {
	j.Helper()
	j.options.Now = noon(d)
	j.put(noon(d), keys...)
	j.expect(keys...)
}

func TestLookbackLevelsOff(t *testing.T) {
	for _, c := range []struct{ page, files, workers int }{{1000, 100, 256}, {1, 1, 256}, {2, 2, 1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			j := newJob(t, fakes3.Options{PageSize: c.page})
			j.options.Effort.Concurrency = c.workers
			j.lookBack(2 * day)
			var sizes, requests []int
			for d := range 30 {
				var keys []string
				for i := range c.files {
					keys = append(keys, dated(d, fmt.Sprintf("%03d.csv", i)))
				}
				j.ResetCounts()
				j.on(d, keys...)
				sizes, requests = append(sizes, len(j.stored())), append(requests, j.Counts().Requests)
				if got, want := j.round.Report().Changes.Remembered, min(d+1, 3)*c.files; got != int64(want) {
					t.Errorf("day %d: %d objects remembered, want %d", d, got, want)
				}
			}
			// By day 14 the bucket is walked: three levels, four days, and one to spare.
			if sizes[29] > sizes[14]*11/10 || c.page == 1000 && requests[29] > 8 {
				t.Errorf("sizes %v, requests %v", sizes, requests)
			}
		})
	}
}

func TestLookbackCountsFromTheLastCommit(t *testing.T) {
	everyWay(t, func(j *job) {
		j.lookBack(3 * day)
		j.on(0, "loose", dated(-20, "history"), dated(0, "a"))
		j.put(noon(1), dated(-4, "too late"))

		j.options.Now, j.noCommit = noon(5), true
		j.expect()
		j.noCommit = false
		j.on(10, dated(-3, "late"), dated(1, "a"), dated(6, "a"), dated(10, "a")) // after ten days of downtime
		j.on(11, dated(7, "late"))
		if got := j.round.Report().Changes.Remembered; got != 2 {
			j.Errorf("%d objects remembered, want the loose one and that of day 10", got)
		}
		j.on(11)
	})
}

func TestALongerLookbackWarns(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.lookBack(day)
	j.on(9, dated(1, "a"), dated(6, "a"), dated(9, "a"))
	for _, c := range []struct {
		span time.Duration
		want []string
	}{{day, nil}, {5 * day, []string{dated(6, "a")}}, {5 * day, nil}, {0, []string{dated(1, "a")}}, {0, nil}, {day, nil}} {
		j.lookBack(c.span)
		if j.expect(c.want...); len(j.round.Report().Warnings) != len(c.want) {
			t.Errorf("lookback %v: warnings %q", c.span, j.round.Report().Warnings)
		}
	}
}

func TestACommitFromTheFutureHidesNothing(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.lookBack(day)
	j.on(0, dated(0, "a"))
	j.put(noon(1), dated(1, "a"))
	j.options.Now = noon(400)
	j.expect(dated(1, "a"))
	j.on(9, dated(2, "a"), dated(9, "a"))
}

// A layout prunes by the time in a file's name as well, and the lookback must not repeat those.
func TestLookbackUnderALayout(t *testing.T) {
	j := newJob(t, fakes3.Options{})
	j.dataset.Resources, j.dataset.Layout, j.state.Lookback = []string{"s3://b/"}, "cloudtrail", 5*time.Hour
	for hour := 0; hour < 60; hour += 4 {
		j.options.Now = noon(0).Add(time.Duration(hour) * time.Hour)
		stamp := j.options.Now.Add(-3 * time.Hour)
		key := "AWSLogs/111122223333/CloudTrail/us-east-1/" + stamp.Format("2006/01/02/") +
			"111122223333_CloudTrail_us-east-1_" + stamp.Format("20060102T1504Z") + "_x.json.gz"
		j.put(stamp, key)
		j.expect(key)
	}
	if got := j.round.Report().Changes.Remembered; got > 3 {
		t.Errorf("%d objects remembered", got)
	}
}
