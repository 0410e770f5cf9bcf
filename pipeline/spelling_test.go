package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

func (a asking) under(layout string, roots ...string) asking {
	if a.Layout, a.Resources = layout, roots; roots == nil {
		a.Resources = []string{"s3://b/"}
	}
	return a
}

// Each key is marked + if it is selected. A row with no status passes in silence.
func TestALayoutIsRightOrRefused(t *testing.T) {
	const (
		days     = "{yyyy}/{MM}/{dd}/"
		lb       = "AWSLogs/1/elasticloadbalancing/eu/2024/03/15/"
		lbName   = "1_elasticloadbalancing_eu_"
		config   = "AWSLogs/1/Config/eu/2024/3/15/"
		front    = "E2AB.2024-03-15-10.x.gz"
		hiveHour = "year=2024/month=03/day=15/hour=10/"
	)
	balancers := func(n int) string {
		var keys []string
		for i, name := range []string{lbName + "app.w", "conn_log." + lbName + "app.w", "health_check_log_" + lbName + "app.w", lbName + "net.w", lbName + "w"} {
			keys = append(keys, map[bool]string{true: "+", false: "-"}[i == n]+lb+name+"_20240315T1005Z_x.log")
		}
		return strings.Join(keys, " ")
	}
	all, ides, hour := asking{}, during("2024-03-15", "2024-03-16"), during("2024-03-15T10:00", "2024-03-15T11:00")
	for _, c := range []struct {
		asking
		keys   string
		status int
		says   string
	}{
		{all.under("{yyyy}/{MM}/{DD}/"), "", 2, "write {dd}"},
		{all.under("{yyyy}/{MM}/{dd}/{hh}/"), "", 2, "write {HH}"},
		{all.under("{yyyy}/{m}/"), "", 2, "write {M}"},
		{all.under("{yyyy}/{mm}/"), "", 2, "write {MM}"},
		{all.under("{app}/{yyyymmdd}/"), "", 2, "its own braces"},
		{all.under("{app}/%Y/%m/"), "", 2, "write {yyyy}"},
		{all.under(days + "{HH}{MM}/"), "", 2, "write {mm}"},
		{all.under("{yyyy}/{MM}/{ww}/"), "", 2, "a week goes with its year alone"},
		{all.under("{yyyy}{MM}-{yyyy}{MM}/{yyyy}{MM}{dd}/"), "", 2, "write * for it"},
		{ides.under("{yyyy}/{MM}/{day}/"), "", 2, "write {dd}"},
		{ides.under("{yyyy}/{week}/"), "", 2, "write {ww}"},
		{asks("day == 15").under("{yyyy}/{MM}/{day}/"), "+2024/03/15/f -2024/03/16/f", 0, ""},
		{ides.under("a%d0/" + days), "+a%d0/2024/03/15/f", 0, ""},

		{ides.under("{yyyy}/W{ww}/"), "-2024/W03/f -2024/W10/f +2024/W11/f -2024/W12/f", 0, ""},
		{during("2024-12-30", "2024-12-31").under("{yyyy}/{w}/"), "-2024/1/f -2024/52/f +2025/1/f", 0, ""},
		{during("2021-01-02", "2021-01-03").under("{yyyy}-W{ww}/"), "+2020-W53/f -2021-W01/f", 0, ""},
		{ides.under("{yyyy}/W{ww}/{yyyy}-{MM}-{dd}/"), "-2024/W11/2024-03-14/f +2024/W11/2024-03-15/f", 0, ""},
		{ides.under("{yyyy}Q{Q}/"), "-2023Q1/f +2024Q1/f -2024Q2/f", 0, ""},
		{ides.under("{yyyy}/Q{Q}/{MM}/"), "-2024/Q1/02/f +2024/Q1/03/f", 0, ""},
		{asks("quarter == 2").under("{yyyy}Q{Q}/"), "-2024Q1/f +2024Q2/f", 0, ""},
		{ides.under("{yyyy}/{MMM}/{dd}/"), "+2024/MAR/15/f -2024/Mar/14/f +2024/March/15/f -2024/May/15/f -2024/Sept/15/f", 0, ""},
		{asks("month == 3").under("{dd}{MMMM}{yyyy}/"), "-15April2024/f +15March2024/f", 0, ""},
		{during("2024-02-20", "").under("{yyyy}{MM}{dd}-{yyyy}{MM}{dd}/"), "-20240101-20240201/f +20240201-20240301/f +20240301-20240401/f", 0, ""},
		{during("2024-03-01", "2024-03-02").under("{yyyy}{MM}{dd}-{yyyy}{MM}{dd}/"), "-20240201-20240301/f +20240220-20240301/f +20240301-20240401/f -20240302-20240303/f", 0, ""},
		{ides.under("from={yyyy}-{MM}-{dd}/to={yyyy}-{MM}-{dd}/"), "-from=2024-03-01/to=2024-03-14/f +from=2024-03-01/to=2024-03-31/f", 0, ""},
		{hour.under("{epoch_second}_{epoch_second}."), "-1710400000_1710496799.gz +1710400000_1710600000.gz", 0, ""},

		{all.under(days), "+2024/09/14/f -2024/9/15/f", 4, `"2024/9/15/f"`},
		{during("", "2025-01-01").under(days), "+2024/09/14/f -2024/9/15/f", 4, `"2024/9/15/f"`},
		{during("", "2024-10-20").under(days), "+2024/10/15/f -2024/9/15/f", 4, `"2024/9/15/f"`},
		{during("2024-09-15", "2024-09-16").under(days), "-2023/12/31/f -2024/9/15/f", 4, "--layout '{yyyy}/{M}/{dd}/'"},
		{during("2024-10-09", "2024-10-11").under(days), "+2024/10/10/f -2024/10/9/f", 4, `"2024/10/9/f"`},
		{during("2024-09-05", "2024-09-06").under("{yyyy}/{M}/{d}/"), "-2023/12/31/f -2024/09/05/f", 4, "--layout '" + days + "'"},
		{during("2024-01-14", "2024-01-16").under(days), "+2024/01/14/f -2024/1/15/f", 4, `"2024/1/15/f"`},
		{during("2024-01-04", "2024-01-06").under(days), "+2024/01/05/f -2024/1/4/f", 4, `"2024/1/4/f"`},
		{during("2023-10-04", "2023-10-06").under("{yyyy}/{M}/{d}/"), "-2023/10/05/f +2023/10/4/f", 4, `"2023/10/05/f"`},
		{during("2024-01-01", "2024-03-01").under(days), "+2024/01/02/f +2024/02/03/f -2024/2/20/f", 4, `"2024/2/20/f"`},
		{hour.with(func(a *asking) { a.Since = "2024-03-15T08:00" }).under(days + "{HH}/"), "+2024/03/15/08/f +2024/03/15/10/f -2024/03/15/9/f", 4, "15/9/f"},
		{during("2024-01-14", "2024-01-16").under(days), "+2024/01/14/f -2024/1/16/f", 0, ""},
		{during("2023-08-31", "2023-09-02").under(days + "{HH}/"), "+2023/08/31/05/f -2023/9/1/5/f", 4, "'{yyyy}/{M}/{d}/{H}/'"},
		{during("2023-09-02", "2023-09-03").under("{s}/" + days), "+a/2023/09/02/f -b/2023/9/2/f", 4, "b/2023/9/2/f"},
		{during("2023-09-02", "2023-09-03").under(days, "s3://b/*/"), "+a/2023/09/02/f -b/2023/09/2/f", 4, "b/2023/09/2/f"},
		{all.under(days), "+2024/09/14/f -2024-09-15/f", 4, "2024-09-15/f"},
		{all.under(days), "+2024/09/14/f -2024/Sep/15/f", 4, "{MMM}"},
		{all.under(days), "+2024/02/14/f -2024/02/30/f", 4, "2024/02/30/f"},
		{all.under("e-{yyyy}-{MM}-{dd}.csv"), "+e-2024-09-14.csv -e-2024-9-15.csv", 4, "e-2024-9-15.csv"},
		{all.under("firehose"), "+2024/09/14/10/f -2024/9/15/10/f", 4, "2024/9/15/10/f"},
		{all.under("e-{yyyy}-{MM}-{dd}.csv"), "+e-2024-09-14.csv -e-2024-09-14.tmp -e-latest.csv -x-2024-9-15.csv", 0, ""},
		{all.under(days), "-2024/09/14_old/f +2024/09/14/f -2024/09/README -2024/9/ -2024/tmp/f -backup/2024/9/15/f", 0, ""},
		{all.under(days, "s3://b/a*/"), "+a/2024/09/14/f -b/2024/9/15/f", 0, ""},
		{all.under(days).with(func(a *asking) { a.Exclusions = []string{"2024/9/**"} }), "+2024/09/14/f -2024/9/15/f", 0, ""},
		{ides.under(days, "s3://b/a/", "s3://b/c/"), "+a/2024/03/15/f -c/x/2024/03/15/f", 4, `no key under "s3://b/c/"`},
		{ides.under(days, "s3://b/a/", "s3://b/c/"), "+a/2024/03/15/f -c/2024/03/14/f", 0, ""},

		{hour.under("alb"), balancers(0), 0, ""},
		{all.under("alb-connection"), balancers(1), 0, ""},
		{all.under("alb-health"), balancers(2), 0, ""},
		{hour.under("nlb"), balancers(3), 0, ""},
		{hour.under("elb"), balancers(4), 0, ""},
		{ides.under("config-oversized"), "-" + config + "ConfigHistory/f +" + config + "OversizedChangeNotification/t/i/f", 0, ""},
		{ides.under("cloudtrail-insight"), "+AWSLogs/o-1/2/CloudTrail-Insight/eu/2024/03/15/f -AWSLogs/o-1/2/CloudTrail/eu/2024/03/15/f", 0, ""},
		{all.under("s3access"), "+2024-03-15-10-00-00-A -README +site2024-03-15-10-00-00-A", 0, ""},
		{hour.under("cloudfront"), "+" + front + " +E2AB/2024/03/15/10/" + front + " -E2AB/2024/03/15/11/E2AB.2024-03-15-11.x.gz +2024/03/15/" + front + " -other/" + front +
			" +AWSLogs/1/CloudFront/" + front + " +AWSLogs/aws-account-id=1/CloudFront/DistributionId=E2AB/" + hiveHour + front + " +" + hiveHour + front, 0, ""},
		{asks(`distribution == "E2AB"`).under("cloudfront"), "+E2AB/2024/03/15/10/" + front + " -E3/2024/03/15/10/E3.2024-03-15-10.x.gz -E3.2024-03-15-10.x.gz", 0, ""},
	} {
		keys, kept := marked(c.keys)
		slices.Sort(kept)
		for _, pageSize := range []int{1, 1000} {
			server := fakes3.New(fakes3.Options{PageSize: pageSize})
			server.AddBucket("b", keys)
			got, warnings, status, err := c.of(t, server)
			if status != c.status || status == 0 && (!slices.Equal(got, kept) || len(warnings) > 0) || status != 0 && !strings.Contains(err.Error(), c.says) {
				t.Errorf("%s on %s, pages of %d: got %q, %q, %v", c.Layout, c.keys, pageSize, got, warnings, err)
			}
			if wide := c.with(func(a *asking) { a.Superset = true }); c.status == 4 {
				if got, warnings, _, err := wide.of(t, server); !slices.Equal(got, kept) || len(warnings) == 0 {
					t.Errorf("%s on %s, as a superset: got %q, %q, %v", c.Layout, c.keys, got, warnings, err)
				}
			}
		}
	}
}

// keyAt returns that of a file in a template's folder for a time.
func keyAt(template string, at time.Time) string {
	return strings.NewReplacer("{yyyy}", at.Format("2006"), "{MM}", at.Format("01"), "{M}", at.Format("1"),
		"{dd}", at.Format("02"), "{d}", at.Format("2"), "{HH}", at.Format("15"), "{H}", fmt.Sprint(at.Hour())).Replace(template) + "f"
}

// One site changes its padding at some hour, and the window is anywhere.
func TestSweepAChangeOfPaddingIsRefused(t *testing.T) {
	start, refused := time.Date(2023, 8, 20, 0, 0, 0, 0, time.UTC), 0
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 2))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		between, site := pick("/", "-"), pick("{s}/", "*/", "x-{s}-")
		draw := func() string {
			return site + strings.Join([]string{"{yyyy}", pick("{MM}", "{M}"), pick("{dd}", "{d}"), pick("{HH}", "{H}")}, between) + "/"
		}
		layout, later, change := draw(), draw(), start.Add(time.Duration(r.IntN(600))*time.Hour)
		since := change.Add(time.Duration(r.IntN(100)-50) * time.Hour)
		until := since.Add(time.Duration(1+r.IntN(1<<r.IntN(8))) * time.Hour)
		var keys, meant []string
		for i := range 2 * 800 {
			at, written, name := start.Add(time.Duration(i/2)*time.Hour), layout, "ab"[i%2:i%2+1]
			if name == "b" && !at.Before(change) {
				written = later
			}
			key := keyAt(strings.NewReplacer("{s}", name, "*", name).Replace(written), at)
			if keys = append(keys, key); !at.Before(since) && at.Before(until) {
				meant = append(meant, key)
			}
		}
		slices.Sort(meant)
		server := fakes3.New(fakes3.Options{PageSize: 50})
		server.AddBucket("b", fakes3.Sorted(keys...))
		got, _, status, err := during(since.Format(time.RFC3339), until.Format(time.RFC3339)).under(layout).of(t, server)
		if refused += status / 4; status == 0 && !slices.Equal(got, meant) || status != 0 && (status != 4 || layout == later) {
			t.Errorf("seed %d, %s and from %v %s, from %v until %v: got %d of %d, %v", seed, layout, change, later, since, until, len(got), len(meant), err)
		}
	}
	if refused < 20 {
		t.Errorf("only %d were refused", refused)
	}
}

func TestCostOfAWindowThatHasEveryHourIsNoLookForOtherPadding(t *testing.T) {
	var keys []string
	for i := range 30 * 24 * 20 {
		keys = append(keys, fmt.Sprintf("s%d/%s/f", i%30, time.Date(2024, 2, 25, i/30, 0, 0, 0, time.UTC).Format("2006/01/02/15")))
	}
	server := fakes3.New(fakes3.Options{})
	server.AddBucket("b", fakes3.Sorted(keys...))
	got, _, _, err := during("2024-02-28T03:00", "2024-03-05T07:00").under("{s}/{yyyy}/{MM}/{dd}/{HH}/").of(t, server)
	looks := slices.ContainsFunc(server.Log(), func(r fakes3.Request) bool {
		return strings.Contains(r.Prefix, "/2024/2/") || strings.Contains(r.Prefix, "/2024/3/")
	})
	if len(got) != 30*(6*24+4) || looks || len(server.Log()) == 0 || err != nil {
		t.Errorf("got %d keys in %d requests, with a look: %v, %v", len(got), len(server.Log()), looks, err)
	}
}

func TestSweepOneSlipInALayoutIsMendedOrRefused(t *testing.T) {
	slips := map[string][]string{
		"{yyyy}": {"{YYYY}", "{yy}", "%Y", "{year}"}, "{MM}": {"{M}", "{mm}", "%m", "{month}"}, "{M}": {"{MM}", "{m}"},
		"{dd}": {"{d}", "{DD}", "%d", "{day}"}, "{d}": {"{dd}", "{D}"}, "{HH}": {"{H}", "{hh}", "{hour}"}, "{H}": {"{HH}", "{h}"},
	}
	start := time.Date(2023, 8, 20, 0, 0, 0, 0, time.UTC)
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		parts := []string{"{yyyy}", pick("{MM}", "{M}"), pick("{dd}", "{d}"), pick("{HH}", "{H}")}
		layout := pick("", "{app}/") + strings.Join(parts, pick("/", "-")) + "/"
		since := start.Add(time.Duration(r.IntN(2000)) * time.Hour)
		until := since.Add(time.Duration(8+r.IntN(1<<r.IntN(10))) * time.Hour)
		var keys, meant []string
		for i := range 400 {
			at := start.Add(time.Duration(7*i) * time.Hour)
			key := keyAt(strings.ReplaceAll(layout, "{app}", "a"), at)
			if keys = append(keys, key); !at.Before(since) && at.Before(until) {
				meant = append(meant, key)
			}
		}
		slices.Sort(meant)
		server := fakes3.New(fakes3.Options{PageSize: 50})
		server.AddBucket("b", fakes3.Sorted(keys...))
		window := during(since.Format(time.RFC3339), until.Format(time.RFC3339))
		if got, warnings, _, err := window.under(layout).of(t, server); !slices.Equal(got, meant) || len(warnings) > 0 || err != nil {
			t.Fatalf("seed %d, %s: got %d of %d, %q, %v", seed, layout, len(got), len(meant), warnings, err)
		}
		part := pick(parts...)
		spoiled := strings.Replace(layout, part, pick(slips[part]...), 1)
		if got, _, status, _ := window.under(spoiled).of(t, server); status == 0 && !slices.Equal(got, meant) {
			t.Errorf("seed %d, %s for %s, from %v until %v: got %d of %d", seed, spoiled, layout, since, until, len(got), len(meant))
		}
	}
}
