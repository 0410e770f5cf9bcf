package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// marked returns the keys in a list, and those of them that are marked + rather than -.
func marked(list string) (all fakes3.Keys, kept []string) {
	var keys []string
	for key := range strings.FieldsSeq(list) {
		if keys = append(keys, key[1:]); key[0] == '+' {
			kept = append(kept, key[1:])
		}
	}
	return fakes3.Sorted(keys...), kept
}

func laidOut(layout string, roots ...string) pipeline.Dataset {
	d := inB(roots...)
	d.Layout = layout
	return d
}

func withSpec(spec string, d pipeline.Dataset) pipeline.Dataset {
	d.PartitionSpec = spec
	return d
}

// ides is the hours from 10:00 until 11:00 on 15 March 2024.
var ides = pipeline.Options{Since: "2024-03-15T10:00", Until: "2024-03-15T11:00", Strict: true}

const towerKey = "o-ab12/AWSLogs/o-ab12/111122223333/CloudTrail/eu-west-1/2024/03/15/f"

func TestAWindowOnAnyTree(t *testing.T) {
	const logs = "AWSLogs/111122223333/"
	for _, c := range []struct {
		dataset pipeline.Dataset
		keys    string
	}{
		{inB("**"), "+year=2024/month=03/day=15/f -year=2024/month=03/day=14/f -year=2023/month=03/day=15/f"},
		{inB("**"), "+Year=2024/Month=3/Day=15/HOUR=10/f -Year=2024/Month=3/Day=15/HOUR=9/f"},
		{inB("**"), "+a=1/dt=2024-03-15/f -a=1/dt=2024-03-16/f -a=2/dt=2024-3-5/f +a=2/dt=2024-3-15/hour=10/f -a=2/dt=2024-3-15/hour=11/f"},
		{inB("t/dt=*/*"), "+t/dt=2024-03-15-10-30-00/f -t/dt=2024-03-15-11-00-00/f"},

		{laidOut("firehose", "waf_logs"), "+waf_logs2024/03/15/10/s +waf_logs/2024/03/15/10/s -waf_logs2024/03/14/10/s -waf_logs_old/2024/03/15/10/s"},
		{laidOut("s3access", "site"), "+site2024-03-15-10-05-42-AB -site2024-03-14-10-05-42-AB +site111122223333/eu/b/2024/03/15/x -site.html -site2/eu/b/2024/03/15/x"},
		{laidOut("firehose", "fh/2024/"), "+fh/2024/03/15/10/s -fh/2024/03/14/10/s +fh/2024/2024/03/15/10/s"},
		{laidOut("s3access", "acc/111122223333/"), "+acc/111122223333/eu-west-1/src/2024/03/15/x -acc/111122223333/eu-west-1/src/2024/03/13/x"},
		{laidOut("s3access", "acc/111122223333/eu/src/2024/03/15/"), "+acc/111122223333/eu/src/2024/03/15/2024-03-15-10-00-00-A"},
		{laidOut("cloudtrail", ""), "+" + towerKey + " -" + strings.Replace(towerKey, "/15/", "/13/", 1) + " +" + logs + "CloudTrail/eu/2024/03/15/f -o-x/f"},
		{laidOut("cloudtrail", ""), "+" + logs + "CloudTrail/eu/2024/03/15/f -" + logs + "CloudTrail-Insight/eu/2024/03/15/f"},
		{laidOut("cloudtrail-all", ""), "+" + logs + "CloudTrail/eu/2024/03/15/f +" + logs + "CloudTrail-Insight/eu/2024/03/15/f +" + logs + "CloudTrail-Aggregated/eu/2024/03/15/f" +
			" +AWSLogs/o-1/2/CloudTrail-NetworkActivity/eu/2024/03/15/f -" + logs + "CloudTrail-Digest/eu/2024/03/15/f -" + logs + "CloudTrail-Insight/eu/2024/03/14/f +" + towerKey},
		{laidOut("waf", ""), "+" + logs + "WAFLogs/cloudfront/acl/2024/03/15/09/55/f +" + logs + "WAFLogs/eu/acl/2024/03/15/11/10/f -" + logs + "WAFLogs/eu/acl/2024/03/15/11/15/f"},
		{laidOut("waf", "*/"), "+p/" + logs + "WAFLogs/eu/acl/2024/03/15/10/10/f -p/" + logs + "WAFLogs/eu/acl/2024/03/15/09/10/f"},
		{laidOut("config", ""), "+" + logs + "Config/eu/2024/3/15/ConfigHistory/f -" + logs + "Config/eu/2024/3/15/OversizedChangeNotification/AWS::EC2::Instance/i/f" +
			" -" + logs + "Config/eu/2024/3/1/ConfigSnapshot/f -" + logs + "Config/eu/2024/10/15/ConfigSnapshot/f -" + logs + "Config/ConfigWritabilityCheckFile" +
			" +o-1/" + logs + "Config/eu/2024/3/15/ConfigHistory/f"},
		{laidOut("config", logs+"Config/eu/2024/3/15/ConfigHistory/"), "+" + logs + "Config/eu/2024/3/15/ConfigHistory/f"},
		{laidOut("guardduty", "g"), "+g/" + logs + "GuardDuty/eu/2024/03/15/a.jsonl.gz -g/" + logs + "GuardDuty/eu/2024/03/14/a.jsonl.gz"},
		{laidOut("cloudfront", "cdn"), "+cdn/E2AB.2024-03-15-10.x1.gz -cdn/E2AB.2024-03-15-11.x1.gz -cdn/index.html -cdn2.2024-03-15-10.x1.gz"},

		{laidOut("{app}/{dd}.{MM}.{yyyy}/", "t/"), "+t/a/15.03.2024/x/f -t/a/15.04.2024/f -t/a/temp/f"},
		{laidOut("day={yyyy}{DDD}/", "*/"), "+a/day=2024075/f -a/day=2024076/f"},
		{laidOut("e-{epoch_second}", "t/*.gz"), "+t/e-1710496800.gz -t/e-1710496799.gz -t/e-1710496800.txt"},
		{withSpec("lag(ts, 1s)", laidOut("{epoch_millis}_", "")), "+1710500400999_a -1710500401000_a"},
		{laidOut("{yyyy}/{MM}/{dd}/*_{yyyy}{MM}{dd}T{HH}{mm}Z", ""), "+2024/03/15/a_20240315T1059Z -2024/03/15/a_20240315T1100Z"},
	} {
		all, kept := marked(c.keys)
		for _, pageSize := range []int{1, 1000} {
			t.Run(fmt.Sprint(c.dataset.Layout, c.dataset.Resources, pageSize), simulated(func(t *testing.T) {
				s := mustNew(t, fakeWith(t, fakes3.Options{PageSize: pageSize}, all), c.dataset, ides)
				var keys []string
				for o, err := range s.Objects(t.Context()) {
					if err != nil {
						t.Fatal(err)
					}
					if again := partitionsOf(s, o); !slices.Equal(again, o.Partitions) {
						t.Errorf("%q has %v, and Partitions gives %v", o.Key, o.Partitions, again)
					}
					keys = append(keys, o.Key)
				}
				expectKeys(t, slices.Sorted(slices.Values(keys)), kept...)
				for i := range all.Len() {
					if v, err := s.ExplainKey(all.Key(i)); err != nil || v.Kept != slices.Contains(kept, all.Key(i)) {
						t.Errorf("%q is explained as %+v, %v", all.Key(i), v, err)
					}
				}
			}))
		}
	}
}

func TestDatesAsPeopleSpellThem(t *testing.T) {
	all, kept := marked("+dt=2025-2-17/p +dt=2025-02-20/p -dt=2025-2-18/p")
	server := fakeWith(t, fakes3.Options{}, all)
	for _, where := range []string{`dt IN ("2025-02-17", "2025-02-20")`, `dt == DATE '2025-02-17' OR dt > TIMESTAMP '2025-02-19 10:00'`} {
		expectKeys(t, mustKeys(t, mustNew(t, server, inB("**"), pipeline.Options{Where: where, Strict: true})), kept...)
	}

	runs := stamps("run=2006-01-02-15-04-05/p", utc(t, "2021-06-01T00:30"), time.Hour, 400*24)
	day := slices.DeleteFunc(slices.Clone(runs), func(key string) bool { return !strings.HasPrefix(key, "run=2022-01-28") })
	server = fakeWith(t, fakes3.Options{}, fakes3.Sorted(runs...))
	expectKeys(t, mustKeys(t, mustNew(t, server, withSpec("run=hour(ts)", inB("**")), pipeline.Options{Since: "2022-01-28", Until: "2022-01-29", Strict: true})), day...)
	expectKeys(t, mustKeys(t, mustNew(t, server, inB("**"), pipeline.Options{Where: `run == "2022-01-28"`, Strict: true})), day...)
}

// stamps returns n times, a step apart, in a format of package time.
func stamps(format string, start time.Time, step time.Duration, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = start.Add(time.Duration(i) * step).Format(format)
	}
	return keys
}

func TestAWindowWithNoSpecSaysWhatItGoesBy(t *testing.T) {
	all, kept := marked("+dt=2024-03-15/hour=10/loaded=2020-01-01/f -dt=2024-03-14/hour=10/loaded=2024-03-15/f")
	s := mustNew(t, fakeWith(t, fakes3.Options{}, all), inB("**"), pipeline.Options{Since: "2024-03-15", Superset: true})
	expectKeys(t, mustKeys(t, s), kept...)
	expectWarnings(t, s, `"loaded=2020-01-01" holds a date too`)
	if notes := s.Report().Notes; len(notes) != 1 || !strings.Contains(notes[0], "dt=/hour=/") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAWindowWithNoTimeToGoByIsRefused(t *testing.T) {
	for _, c := range []struct {
		name    string
		undated int
		last    string
		limit   int64
		want    int // objects; -1 for a refusal
	}{
		{"at the end", 5, "z/f", 0, -1},
		{"with a limit", 5, "z/f", 1, -1},
		{"too late", 14_000, "dt=2024-03-15/f", 0, -1},
		{"in time", 2500, "dt=2024-03-15/f", 0, 2501},
		{"in time for a limit", 2500, "dt=2024-03-15/f", 3, 3},
		{"in a folder that is skipped", 5, "dt=2020-01-01/f", 0, 5},
	} {
		t.Run(c.name, simulated(func(t *testing.T) {
			server := fakeWith(t, fakes3.Options{Latency: roundTrip}, fakes3.Sorted(append(sequence("a%05d", c.undated), c.last)...))
			s := mustNew(t, server, inB("**"), pipeline.Options{Since: "2024-03-15", Limit: c.limit, Superset: true, Effort: lister.Options{Listing: lister.Serial}})
			keys, err := tryKeys(t, s)
			if refused := errors.As(err, new(*pipeline.DoubtError)) && strings.Contains(err.Error(), "_file.modified"); refused != (c.want < 0) || len(keys) != max(c.want, 0) {
				t.Errorf("got %d keys and %v", len(keys), err)
			}
			if _, err := inner(s).Split(t.Context(), 4); c.limit == 0 && errors.As(err, new(*pipeline.DoubtError)) != (c.want < 0) {
				t.Errorf("Split gives %v", err)
			}
		}))
	}
	if _, err := pipeline.New(nil, inB("t/*.csv"), pipeline.Options{Since: "6h"}); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("a pattern with no folders gives %v", err)
	}
}

func TestRightsNeedReachOnlyTheUsualPlace(t *testing.T) {
	for _, c := range []struct{ layout, root, rights, keys string }{
		{"cloudtrail", "", "AWSLogs/", "+AWSLogs/1/CloudTrail/eu/2024/03/15/f -" + towerKey},
		{"firehose", "fh", "fh/", "+fh/2024/03/15/10/f -fh2024/03/15/10/f"},
	} {
		all, kept := marked(c.keys)
		server := fakeWith(t, fakes3.Options{}, all)
		server.SetFaults(fakes3.Faults{Allow: []string{c.rights}})
		s := mustNew(t, server, laidOut(c.layout, c.root), ides)
		expectKeys(t, mustKeys(t, s), kept...)
		if pieces, err := inner(s).Split(t.Context(), 4); err != nil || len(pieces[0]) == 0 || len(pieces[1]) > 0 {
			t.Errorf("%s: Split gives %v, %v", c.layout, pieces, err)
		}
	}
}

// The fingerprints are those of the first release, whose positions have no optional jobs.
func TestALayoutKeepsItsFingerprintAndPositions(t *testing.T) {
	all, kept := marked("+AWSLogs/1/CloudTrail/eu/2024/03/15/f -" + towerKey)
	server := fakeWith(t, fakes3.Options{}, all)
	for _, c := range []struct {
		layout, root string
		want         string
	}{
		{"cloudtrail", "", "b6bdb61b657a9441"},
		{"CloudTrail", "AWSLogs/1/", "b94202215f634d96"},
		{"alb", "*/", "f088c51b5371bb76"},
		{"firehose", "fh/2024", "0b81094b47645a0e"},
		{"s3access", "site", "8a7fea7512786192"},
		{"vpcflow", "", "7fd782bcbc22cb57"},
	} {
		if inner(mustNew(t, server, laidOut(c.layout, c.root), ides)).Question().Former(c.want) == nil {
			t.Errorf("%s at %q: the fingerprint %s is no longer known", c.layout, c.root, c.want)
		}
	}
	first := record.Demand{Shares: []record.Share{{Work: lister.Under("")}}}
	expectKeys(t, keysOn(t, mustNew(t, server, laidOut("cloudtrail", ""), ides), first), kept...)
}

func TestTheFoldersOfATemplate(t *testing.T) {
	server := fakeWith(t, fakes3.Options{}, fakes3.Sorted("a/2024-03-14/x/f", "a/2024-03-15/x/f"))
	options := ides
	options.Folders = true
	for _, layout := range []string{"{app}/{yyyy}-{MM}-{dd}/", "{app}/{yyyy}-{MM}-{dd}"} {
		expectKeys(t, mustKeys(t, mustNew(t, server, laidOut(layout, ""), options)), "a/2024-03-15/")
	}
}
