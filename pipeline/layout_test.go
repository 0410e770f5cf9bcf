package pipeline_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
)

// inOrganization moves every account into an organization's folder.
type inOrganization struct{ fakes3.Keys }

func (o inOrganization) Key(i int) string {
	return "AWSLogs/o-a1b2c3d4e5/" + strings.TrimPrefix(o.Keys.Key(i), "AWSLogs/")
}

func TestCostOfSixHoursOfCloudTrail(t *testing.T) {
	// A file every half hour, from the start of 2023 to the end of 2 January 2024. The windows lie
	// near that end, so that the last page of each region is short and the test is quick.
	trail := fakes3.CloudTrail(fakes3.Logs{Accounts: 20, Regions: 6, Start: utc(t, "2023"), Days: 367, Files: 48})
	for _, c := range []struct {
		name     string
		keys     fakes3.Keys
		options  pipeline.Options
		from, to string // of the stamps, which may be late by the lag of an hour
	}{
		{"in a day", trail, pipeline.Options{Since: "2024-01-01T10:00", Until: "2024-01-01T16:00"}, "2024-01-01T10", "2024-01-01T17"},
		{"over midnight", trail, pipeline.Options{Since: "2024-01-01T21:00", Until: "2024-01-02T03:00"}, "2024-01-01T21", "2024-01-02T04"},
		{"over new year", trail, pipeline.Options{Since: "2023-12-31T21:00", Until: "2024-01-01T03:00"}, "2023-12-31T21", "2024-01-01T04"},
		{"up to now", trail, pipeline.Options{Since: "6h", Now: utc(t, "2024-01-03")}, "2024-01-02T18", "2024-01-03"},
		{"with a wrong clock", trail, pipeline.Options{Since: "6h", Now: utc(t, "2024-01-02T03")}, "2024-01-01T21", "2024-01-03"},
		{"in an organization", inOrganization{trail}, pipeline.Options{Since: "6h", Now: utc(t, "2024-01-03")}, "2024-01-02T18", "2024-01-03"},
	} {
		t.Run(c.name, simulated(func(t *testing.T) {
			server := fakeWith(t, fakes3.Options{Latency: roundTrip}, c.keys)
			d := inB("")
			d.Layout = "cloudtrail"
			s := mustNew(t, server, d, c.options)
			from, to := utc(t, c.from), utc(t, c.to)
			expectStamped(t, mustKeys(t, s), 20*6*int(to.Sub(from)/(30*time.Minute)), from, to)
			expectRequests(t, server, 180)
			expectWarnings(t, s)
			t.Log(server.Counts().Requests, "requests")
			for _, r := range server.Log() {
				if strings.Contains(r.Prefix, "Digest") {
					t.Fatalf("the digests were listed: %+v", r)
				}
			}
		}))
	}
}

func TestCostOfSixHoursOfFlowLogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakeWith(t, fakes3.Options{Latency: roundTrip}, fakes3.FlowLogs(fakes3.Logs{Accounts: 20, Regions: 6, Start: utc(t, "2024"), Days: 366, Files: 4}))
		d := inB("")
		d.Layout = "vpcflow"
		keys := mustKeys(t, mustNew(t, server, d, pipeline.Options{Since: "2024-03-15T10:00", Until: "2024-03-15T16:00"}))
		expectStamped(t, keys, 20*6*26, utc(t, "2024-03-15T10"), utc(t, "2024-03-15T16:30"))
		expectRequests(t, server, 180)
		t.Log(server.Counts().Requests, "requests")
	})
}

func TestLayoutsSelect(t *testing.T) {
	const hive = "AWSLogs/aws-account-id=1/aws-service=vpcflowlogs/aws-region=eu/year=2024/month=03/"
	files := map[string][]string{ // each marked + if it can hold a row from 10:00 on 15 March 2024 or later
		"cloudtrail": {
			"+AWSLogs/1/CloudTrail/eu/2024/03/15/1_CloudTrail_eu_20240315T1005Z_a.json.gz",
			"-AWSLogs/1/CloudTrail/eu/2024/03/15/1_CloudTrail_eu_20240315T0905Z_a.json.gz",
			"+AWSLogs/1/CloudTrail/eu/2024/03/15/restored.json.gz",
			"+AWSLogs/1/CloudTrail/eu/2099/01/01/1_CloudTrail_eu_20990101T0000Z_a.json.gz",
			"-AWSLogs/1/CloudTrail-Digest/eu/2024/03/15/1_CloudTrail-Digest_eu_t_eu_20240315T110131Z.json.gz",
			"+AWSLogs/o-x/2/CloudTrail/us/2024/04/01/2_CloudTrail_us_20240401T0000Z_a.json.gz",
			"-AWSLogs/o-x/2/CloudTrail/us/2024/03/14/2_CloudTrail_us_20240314T2355Z_a.json.gz",
		},
		"vpcflow": {
			"+AWSLogs/1/vpcflowlogs/eu/2024/03/15/1_vpcflowlogs_eu_fl-1_20240315T1000Z_a.log.gz",
			"-AWSLogs/1/vpcflowlogs/eu/2024/03/15/1_vpcflowlogs_eu_fl-1_20240315T0950Z_a.log.gz",
			"+AWSLogs/1/vpcflowlogs/eu/2024/03/15/10/1_vpcflowlogs_eu_fl-2_20240315T1000Z_a.log.gz",
			"-AWSLogs/1/vpcflowlogs/eu/2024/03/15/08/1_vpcflowlogs_eu_fl-2_20240315T0800Z_a.log.gz",
			"+" + hive + "day=16/1_vpcflowlogs_eu_fl-3_20240316T0000Z_a.log.parquet",
			"+" + hive + "day=15/hour=10/1_vpcflowlogs_eu_fl-4_20240315T1000Z_a.log.parquet",
			"-" + hive + "day=14/hour=10/1_vpcflowlogs_eu_fl-4_20240314T1000Z_a.log.parquet",
		},
		"alb": {
			"+AWSLogs/1/elasticloadbalancing/eu/2024/03/15/1_elasticloadbalancing_eu_app.web.1f_20240315T1005Z_10.0.0.1_a.log.gz",
			"-AWSLogs/1/elasticloadbalancing/eu/2024/03/15/1_elasticloadbalancing_eu_app.web.1f_20240315T0950Z_10.0.0.1_a.log.gz",
			"-AWSLogs/1/ELBAccessLogTestFile",
		},
		"firehose": {
			"+2024/03/15/09/clicks-1-2024-03-15-09-58-00-a.gz",
			"-2024/03/15/08/clicks-1-2024-03-15-08-58-00-a.gz",
			"-processing-failed/2024/03/15/11/clicks-1-2024-03-15-11-00-00-a",
		},
		"s3access": {
			"+1/eu/site/2024/03/15/2024-03-15-00-00-00-A",
			"-1/eu/site/2024/03/14/2024-03-14-00-00-00-A",
			"-2020-01-01-00-00-00-A",
			"+2024-03-15-10-00-00-A",
			"-notes",
			"+site2020-01-01-00-00-00-A",
		},
	}
	warnings := map[string][]string{"s3access": {"no date where"}}
	var all []string
	for _, marked := range files {
		for _, key := range marked {
			all = append(all, "root/"+key[1:])
		}
	}
	for layout, marked := range files {
		var want []string
		for _, key := range marked {
			if key[0] == '+' {
				want = append(want, "root/"+key[1:])
			}
		}
		t.Run(layout, func(t *testing.T) {
			everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
				server := fakeWith(t, fakes3.Options{PageSize: pageSize}, fakes3.Sorted(all...))
				d := inB("root/")
				d.Layout = layout
				s := mustNew(t, server, d, pipeline.Options{Since: "2024-03-15T10:00", Effort: effort, Superset: warnings[layout] != nil})
				expectKeys(t, mustKeys(t, s), want...)
				expectWarnings(t, s, warnings[layout]...)
				if pageSize == 1000 {
					expectRequests(t, server, len(all))
				}
			})
		})
	}
}

func TestALayoutCanBeNarrowedAndOverridden(t *testing.T) {
	keys := []string{
		"AWSLogs/1/CloudTrail/eu/2024/03/15/1_CloudTrail_eu_20240315T1030Z_a.json.gz",
		"AWSLogs/1/CloudTrail/eu/2024/03/15/1_CloudTrail_eu_20240315T1330Z_a.json.gz",
		"AWSLogs/2/CloudTrail/us/2024/03/15/2_CloudTrail_us_20240315T1030Z_a.json.gz",
	}
	for _, c := range []struct {
		resource, spec, where string
		want                  []string
	}{
		{"", "", "", []string{keys[0], keys[2]}},
		{"", "lag(ts, 3h)", "", keys},
		{"", "", `region == "us" AND account == 2`, keys[2:]},
		{"AWSLogs/1/", "", "", keys[:1]},
		{"AWSLogs/2/**", "", "", keys[2:]},
	} {
		server := fakeWith(t, fakes3.Options{}, fakes3.Sorted(keys...))
		d := inB(c.resource)
		d.Layout, d.PartitionSpec = "cloudtrail", c.spec
		s := mustNew(t, server, d, pipeline.Options{Where: c.where, Since: "2024-03-15T10:00", Until: "2024-03-15T11:00"})
		expectKeys(t, mustKeys(t, s), c.want...)
		expectRequests(t, server, 5)
	}
}
