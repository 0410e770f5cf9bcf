package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// flatLogs is one folder in which each name has some files for each step of time, in byte order.
type flatLogs struct {
	names        []string
	format       string // of package time, for what follows the name
	start        time.Time
	step         time.Duration
	steps, files int
}

func (l flatLogs) Len() int { return len(l.names) * l.steps * l.files }

func (l flatLogs) time(i int) time.Time {
	return l.start.Add(time.Duration(i/l.files%l.steps) * l.step)
}

func (l flatLogs) Key(i int) string {
	return fmt.Sprintf("%s%sx%04d.gz", l.names[i/l.files/l.steps], l.time(i).Format(l.format), i%l.files)
}

// between returns the keys whose time is in [from, to).
func (l flatLogs) between(from, to time.Time) (keys []string) {
	for i := range l.Len() {
		if at := l.time(i); !at.Before(from) && at.Before(to) {
			keys = append(keys, l.Key(i))
		}
	}
	return keys
}

func TestCostOfAWindowInAFlatFolder(t *testing.T) {
	start := utc(t, "2025")
	distributions := func(n, days, files int) flatLogs {
		return flatLogs{sequence("logs/E%03dQ7", n), ".2006-01-02-15.", start, time.Hour, days * 24, files}
	}
	five := distributions(5, 120, 20) // 288,000 files
	access := func(step time.Duration, n int) flatLogs {
		return flatLogs{[]string{"logs/"}, "2006-01-02-15-04-05-", start, step, n, 1}
	}
	for _, c := range []struct {
		name, layout string
		logs         flatLogs
		since, until string
		lag          time.Duration
		// Where StartAfter is believed, and where it is checked. To confirm the end of the bucket
		// takes a request for each hour, day, month and run of years that spell the window.
		most [2]int
	}{
		{"five distributions", "cloudfront", five, "2025-01-09T10", "2025-01-09T15", 0, [2]int{20, 20}},
		{"over midnight", "{distribution}.{yyyy}-{MM}-{dd}-{HH}.", five, "2025-02-28T22", "2025-03-01T03", 0, [2]int{8, 8}},
		{"up to now", "cloudfront", five, "2025-04-30T19", "", 0, [2]int{20, 20}},
		{"long quiet", "cloudfront", five, "2026-12-25T14", "", 0, [2]int{20, 10 + 30}},
		{"forty distributions", "cloudfront", distributions(40, 30, 10), "2025-01-09T10", "2025-01-09T15", 0, [2]int{50, 50}},
		{"many to a page", "cloudfront", distributions(500, 2, 1), "2025-01-01T10", "2025-01-01T15", 0, [2]int{48, 48}},
		{"access logs", "s3access", access(2*time.Minute, 21_600), "2025-01-09T00", "2025-01-10T00", 24 * time.Hour, [2]int{10, 10}},
		{"quiet access logs", "s3access", access(10*time.Second, 288_000), "2025-02-05T14", "", 0, [2]int{10, 50}},
	} {
		from, to, options := utc(t, c.since), utc(t, "2030"), pipeline.Options{Since: c.since + ":00", Strict: true}
		if c.until != "" {
			to, options.Until = utc(t, c.until), c.until+":00"
		}
		want := c.logs.between(from, to.Add(c.lag))
		for i, listing := range []lister.Listing{lister.Ranges, lister.Auto} {
			t.Run(fmt.Sprint(c.name, "/", listing), simulated(func(t *testing.T) {
				server := fakeWith(t, fakes3.Options{Latency: roundTrip}, c.logs)
				options.Effort.Listing = listing
				began := time.Now()
				expectKeys(t, mustKeys(t, mustNew(t, server, laidOut(c.layout, "logs/"), options)), want...)
				expectRequests(t, server, c.most[i])
				t.Log(server.Counts().Requests, "requests in", float64(time.Since(began))/float64(roundTrip), "round trips")
			}))
		}
	}
}

func TestSweepASeekSelectsWhatAPlainFilterDoes(t *testing.T) {
	forms := []struct{ template, format string }{
		{"{name}.{yyyy}-{MM}-{dd}-{HH}.", "N.2006-01-02-15."},
		{"{name}_{yyyy}-{M}-{d}T{HH}", "N_2006-1-2T15"},
		{"{name}--{dd}.{MM}.{yyyy}/{HH}/", "N--02.01.2006/15/"},
		{"v={name}é*é{yyyy}{DDD}{HH}", "v=NéNé200600215"},
		{"{HH}-{dd}-{MM}-{yyyy}-{name}.", "15-02-01-2006-N."},
	}
	names := []string{"a", "a b", "a!", "a0", "ab", "b", "z~"}
	dialects := []fakes3.Dialect{"", "", fakes3.MinIO, fakes3.SeaweedFS, fakes3.Garage, fakes3.Suffixed, fakes3.Unordered, fakes3.Directory}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 15))
		form, start := forms[r.IntN(len(forms))], utc(t, "2024-09-29")
		hour := func() time.Time { return start.Add(time.Duration(r.IntN(96)) * time.Hour) }
		since := hour()
		until := since.Add(time.Duration(1+r.IntN(30)) * time.Hour)
		all, want := []string{"c", "a.", "a.txt", "a/b.c", "a_/b", "v=c"}, []string(nil)
		for i := range 150 {
			name, at := names[r.IntN(len(names))], hour()
			key := strings.ReplaceAll(at.Format(form.format), "N", name) + fmt.Sprint("x", i)
			if all = append(all, key); !at.Before(since) && at.Before(until) && (seed%2 == 0 || name != "ab") {
				want = append(want, key)
			}
		}
		options := pipeline.Options{Since: since.Format(time.RFC3339), Until: until.Format(time.RFC3339), Effort: lister.Options{Concurrency: 1 + r.IntN(16)}}
		if r.IntN(3) == 0 {
			options.Effort.Listing = lister.Folders
		}
		if seed%2 == 1 {
			options.Where = `name != "ab"`
		}
		served := fakes3.Options{PageSize: 2 + r.IntN(12), Latency: roundTrip, Faults: fakes3.Faults{Dialect: dialects[r.IntN(len(dialects))]}}
		t.Run(fmt.Sprint(seed, served.Faults.Dialect), simulated(func(t *testing.T) {
			expectKeys(t, mustKeys(t, mustNew(t, fakeWith(t, served, fakes3.Sorted(all...)), laidOut(form.template, ""), options)), want...)
		}))
	}
}
