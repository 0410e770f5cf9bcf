package prune_test

import (
	"strings"
	"testing"

	"github.com/s3scan/s3scan/prune"
)

func TestPattern(t *testing.T) {
	for _, c := range []struct{ layout, root, want string }{
		{"CloudTrail", "x/", "AWSLogs/{o-*/,}*/CloudTrail/*/????/??/??/*"},
		{"cloudtrail", "o-1/AWSLogs/o-1/", "*/CloudTrail/*/????/??/??/*"},
		{"cloudtrail", "AWSLogs/1/CloudTrail/eu/2024/03/15/", "*"},
		{"alb", "", "AWSLogs/*/elasticloadbalancing/*/????/??/??/*"},
		{"firehose", "events/", "????/??/??/??/*"},
		{"s3access", "", "{,*/*/*/????/??/??/}*"},
		{"vpcflow", "AWSLogs/1/", "vpcflowlogs/*/????/??/??/{,??/}*"},
		{"", "", ""},
	} {
		if got := compile(t, prune.Config{Layout: c.layout}).Pattern(c.root); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestContinuations(t *testing.T) {
	const (
		trail = "AWSLogs/o-1/2/CloudTrail/eu/"
		flows = "AWSLogs/aws-account-id=1/aws-service=vpcflowlogs/aws-region=eu/"
	)
	window := func(layout, since, until string) prune.Config {
		return prune.Config{Layout: layout, Since: since, Until: until}
	}
	for _, c := range []struct {
		config              prune.Config
		folder, start, want string
	}{
		{window("cloudtrail", "2024-03-15T10:00", "2024-03-15T16:00"), trail, "", "2024/03/15/"},
		{window("cloudtrail", "2023-12-31T17:30", "2023-12-31T23:30"), trail, "", "2023/12/31/ 2024/01/01/"},
		{window("cloudtrail", "2023-12-31T17:30", "2023-12-31T23:30"), trail, "2024/0", "2024/01/01/"},
		{window("cloudtrail", "2022-11-30T12:00", "2024-02-01T12:00"), trail, "", "2022/11/30/ 2022/12/ 2023/ 2024/01/ 2024/02/01/"},
		{window("cloudtrail", "2027-11-29T12:00", ""), trail, "", "2027/11/29/ 2027/11/30/ 2027/12/ 2028/ 2029/ 203 204 205 206 207 208 209 21 22"},
		{window("cloudtrail", "2027-11-29T12:00", ""), trail, "203", ""},
		{window("cloudtrail", "", "2011-01-01T12:00"), trail, "", "19 200 2010/ 2011/01/01/"},
		{window("cloudtrail", "", ""), trail, "", ""},
		{prune.Config{Layout: "cloudtrail", Where: "year == 2024 AND month IN (1, 3)"}, trail, "", "2024/01/ 2024/03/"},
		{prune.Config{Layout: "cloudtrail", Where: `region == "eu" AND user == "x"`}, trail, "", ""},
		{window("vpcflow", "2024-03-15T10:00", "2024-03-15T16:00"), flows, "year=", "year=2024/month=03/day=15/"},
		{window("firehose", "2024-03-15T23:30", "2024-03-16T00:30"), "", "", "2024/03/15/23/ 2024/03/16/00/"},
		{prune.Config{Layout: "firehose", Timezone: "Asia/Tokyo", Since: "2024-03-15T23:30", Until: "2024-03-15T23:40"}, "", "", "2024/03/16/08/"},
	} {
		o := compile(t, c.config).NewJudge(prune.Scope{Layout: true}).Below(c.folder + c.start)
		got := strings.Join(o.Next, " ")
		if c.folder != "" {
			got = strings.ReplaceAll(got, c.folder, "")
		}
		if got != c.want || (o.Verdict == prune.Open) != (c.want == "") {
			t.Errorf("%+v: below %q is %v, %s", c.config, c.start, o.Verdict, got)
		}
	}
}

func TestContinuationsAreBounded(t *testing.T) {
	judge := compile(t, prune.Config{Layout: "firehose", Where: "hour == 3"}).NewJudge(prune.Scope{Layout: true})
	if n := len(judge.Below("").Next); n == 0 || n > 1000 {
		t.Errorf("%d continuations", n)
	}
	checkGuide(t, judge, prune.File{Key: "2024/03/15/03/f"})
}

func TestLayouts(t *testing.T) {
	const trail = "AWSLogs/1/CloudTrail/eu/2024/03/15/"
	root := prune.Scope{Layout: true}
	for _, c := range []struct {
		config prune.Config
		scope  prune.Scope
		keys   string // each marked + if it is kept from 10:00 until 11:00 on 15 March 2024, and - if not
	}{
		{prune.Config{Layout: "cloudtrail"}, root, "-" + trail + "a_20240315T0950Z_x +" + trail + "a_20240315T0955Z_x +" + trail + "a_20240315T1155Z_x -" +
			trail + "a_20240315T1200Z_x +" + trail + "no-stamp +" + trail + "a_20240315T2599Z_x -AWSLogs/1/CloudTrail-Digest/eu/2024/03/15/f" +
			" +AWSLogs/o-a/1/CloudTrail/eu/2024/03/15/f -AWSLogs/1/CloudTrail/eu/2024/03/99/f -AWSLogs/1/CloudTrail/eu/f"},
		{prune.Config{Layout: "cloudtrail", Spec: "lag(ts, 3h)"}, root, "+" + trail + "a_20240315T1355Z_x -" + trail + "a_20240315T1400Z_x"},
		{prune.Config{Layout: "cloudtrail", Spec: "year(t), month(t), day(t)"}, root, "+" + trail + "a_20240315T1155Z_x -" + trail + "a_20240315T1200Z_x"},
		{prune.Config{Layout: "cloudtrail"}, prune.Scope{}, "+x/" + trail + "f -x/AWSLogs/1/CloudTrail/eu/2023/01/01/f +AWSLogs/1/CloudTrail-Insight/f"},
		{prune.Config{Layout: "cloudtrail", Path: "{r}/{year}/{month}/{day}", Where: `r == "eu"`}, root, "+" + trail + "f -AWSLogs/1/CloudTrail/us/2024/03/15/f"},
		{prune.Config{Layout: "alb"}, prune.Scope{Layout: true, Prefix: "lb/"}, "+lb/AWSLogs/1/elasticloadbalancing/eu/2024/03/15/1_app.x_20240315T1100Z_10.0.0.1_r.log.gz" +
			" -lb/AWSLogs/1/elasticloadbalancing/eu/2024/03/15/1_app.x_20240315T1115Z_10.0.0.1_r.log.gz"},
		{prune.Config{Layout: "vpcflow", Where: `region == "eu"`}, root, "+AWSLogs/1/vpcflowlogs/eu/2024/03/15/f +AWSLogs/1/vpcflowlogs/eu/2024/03/15/11/f" +
			" -AWSLogs/1/vpcflowlogs/eu/2024/03/15/12/f -AWSLogs/1/vpcflowlogs/eu/2024/03/15/1_20240315T1130Z_x" +
			" +AWSLogs/aws-account-id=1/aws-service=vpcflowlogs/aws-region=eu/year=2024/month=03/day=15/hour=10/f" +
			" -AWSLogs/aws-account-id=1/aws-service=vpcflowlogs/aws-region=us/year=2024/month=03/day=15/f"},
		{prune.Config{Layout: "vpcflow", Detection: "template", Where: `region == "eu"`}, root,
			"+AWSLogs/aws-account-id=1/aws-service=vpcflowlogs/aws-region=eu/year=2024/month=03/day=15/f"},
		{prune.Config{Layout: "firehose"}, root, "-2024/03/15/08/f +2024/03/15/09/s_20200101T0000Z_x +2024/03/15/11/f -2024/03/15/12/f"},
		{prune.Config{Layout: "firehose"}, prune.Scope{Segments: 6}, "-x/2024/03/15/08/f +x/2024/03/15/09/f"},
		{prune.Config{Layout: "s3access"}, root, "-2020-01-01-00-00-00-AB +2024-03-16-10-59-59-AB -2024-03-16-11-00-00-AB -notes -1/eu/b/2024/03/14/f +1/eu/b/2024/03/16/f -1/eu/b/2024/03/17/f"},
	} {
		c.config.Since, c.config.Until = "2024-03-15T10:00", "2024-03-15T11:00"
		plan := compile(t, c.config)
		judge := plan.NewJudge(c.scope)
		for marked := range strings.FieldsSeq(c.keys) {
			f := prune.File{Key: marked[1:]}
			if v := judge.Why(f); v.Kept != (marked[0] == '+') {
				t.Errorf("%s: %s: kept is %v: %s", c.config.Layout, marked, v.Kept, v.Rule)
			}
			checkGuide(t, judge, f)
		}
		plan.Finish()
		for _, w := range plan.Warnings() {
			if !strings.Contains(w, `03/99/" is no date`) && !strings.Contains(w, `is kept, as are any like it`) {
				t.Errorf("%+v: %s", c.config, w)
			}
		}
	}
}

func TestAPatternOutsideTheLayoutIsWarnedOf(t *testing.T) {
	checkSelections(t, []selection{
		{prune.Config{Layout: "cloudtrail", Since: "6h"}, "+exports/2020/01/01", []string{"gives ts a time"}},
		{prune.Config{Layout: "cloudtrail"}, "+exports/2020/01/01", nil},
	})
}
