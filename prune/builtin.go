package prune

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	daily  = "year(ts), month(ts), day(ts)"
	hourly = daily + ", hour(ts)"

	days      = "{yyyy}/{MM}/{dd}/"
	namedDays = "{year}/{month}/{day}"

	awsLogs      = "AWSLogs"
	plainFlowLog = "AWSLogs/{account}/vpcflowlogs/{region}/" + days
	hiveFlowLog  = "AWSLogs/aws-account-id={aws-account-id}/aws-service=vpcflowlogs/aws-region={aws-region}/year={yyyy}/month={MM}/day={dd}/"
)

// builtIn holds how each service files its logs. The lags and leads are margins around what AWS documents:
//
//   - CloudTrail names a file for its delivery, which takes about 5 minutes (30 for Insights) with no
//     guarantee, and is retried for 30 days.
//     https://docs.aws.amazon.com/awscloudtrail/latest/userguide/cloudtrail-log-file-examples.html
//   - A flow log's name starts the 5 minutes in which its flows ended. A flow is gathered for up to 10, and
//     typically delivered in 10 more. https://docs.aws.amazon.com/vpc/latest/userguide/flow-logs-s3-path.html
//   - A load balancer's name ends the 5 minutes that it covers, or for a Classic one up to 60.
//     https://docs.aws.amazon.com/elasticloadbalancing/latest/application/load-balancer-access-logs.html
//   - CloudFront's has the hour of the requests, though it may come a day later.
//     https://docs.aws.amazon.com/AmazonCloudFront/latest/DeveloperGuide/AccessLogs.html
//   - Config delivers history every 6 hours.
//     https://aws.amazon.com/blogs/mt/configuration-history-configuration-snapshot-files-aws-config/
//   - Firehose's folder is the arrival of the oldest record, and it buffers for at most 15 minutes.
//     https://docs.aws.amazon.com/firehose/latest/dev/s3-prefixes.html
//   - GuardDuty exports updated findings at least every 6 hours.
//     https://docs.aws.amazon.com/guardduty/latest/ug/guardduty_exportfindings.html
//   - Most of S3's access records come within a few hours, with no bound.
//     https://docs.aws.amazon.com/AmazonS3/latest/API/API_PartitionedPrefix.html
//   - A file of WAF's holds the previous 5 minutes. CloudFront's region there is "cloudfront".
//     https://docs.aws.amazon.com/waf/latest/developerguide/logging-s3.html
var builtIn = []layout{balancer("alb", 15*time.Minute), balancer("alb-connection", 15*time.Minute), balancer("alb-health", 15*time.Minute), {
	name:      "cloudfront",
	templates: cloudFronts(), former: "*.????-??-??-??.*",
	glob: "{,AWSLogs/*/CloudFront/}{,E*/,[Dd]istribution[Ii]d=*/}{,????/??/??/,????/??/??/??/,year=*/month=*/day=*/,year=*/month=*/day=*/hour=*/}*.????-??-??-??.*",
	note: "it also reads the folders of standard logging v2: AWSLogs/ACCOUNT/CloudFront/, the distribution, and the day or hour, plain or in Hive's form",
},
	trail("cloudtrail", "it leaves out CloudTrail-Insight, CloudTrail-NetworkActivity and CloudTrail-Aggregated, which the layout cloudtrail-all includes", "CloudTrail"),
	trail("cloudtrail-aggregated", "", "CloudTrail-Aggregated"),
	trail("cloudtrail-all", "", "CloudTrail-Aggregated", "CloudTrail-Insight", "CloudTrail-NetworkActivity", "CloudTrail"),
	trail("cloudtrail-insight", "", "CloudTrail-Insight"),
	trail("cloudtrail-network", "", "CloudTrail-NetworkActivity"),
	config("config"), config("config-oversized"), balancer("elb", 90*time.Minute), {
		name:      "firehose",
		templates: []string{days + "{HH}/"},
		lag:       15 * time.Minute, lead: 15 * time.Minute,
		note: "the time in a file's name is not used, since AWS documents no usual bound on how far rows are from it",
		path: namedDays + "/{hour}", spec: hourly,
	}, {
		name:      "guardduty",
		templates: []string{"AWSLogs/{account}/GuardDuty/{region}/" + days},
		lag:       7 * time.Hour,
	}, balancer("nlb", 15*time.Minute), {
		name:      "s3access",
		templates: []string{"{yyyy}-{MM}-{dd}-{HH}-{mm}-{ss}-", "", "{account}/{region}/{bucket}/" + days},
		lag:       24 * time.Hour,
		path:      "{account}/{region}/{bucket}/" + namedDays, spec: daily,
	}, {
		name:      "vpcflow",
		templates: []string{hiveFlowLog, hiveFlowLog + "hour={HH}/", plainFlowLog, plainFlowLog + "{HH}/"},
		lag:       30 * time.Minute, lead: 5 * time.Minute,
		stamp: "the start of the five minutes in which its flows ended",
		path:  "{account}/vpcflowlogs/{region}/" + namedDays, spec: hourly + ", aws-account-id=account, aws-region=region",
	}, {
		name:      "waf",
		templates: []string{"AWSLogs/{account}/WAFLogs/{region}/{acl}/" + days + "{HH}/{mm}/"},
		lag:       15 * time.Minute, lead: 5 * time.Minute,
	}}

// trail returns the layout of some kinds of trail, in an organization and outside one.
func trail(name, note string, kinds ...string) layout {
	l := layout{
		name: name, note: note, controlTower: true, lag: time.Hour, lead: 5 * time.Minute,
		stamp: "when the file was delivered", path: "{account}/CloudTrail/{region}/" + namedDays, spec: daily,
	}
	if len(kinds) == 1 {
		l.path = "{account}/" + kinds[0] + "/{region}/" + namedDays
	}
	for _, owner := range []string{"o-{organization}/{account}/", "{account}/"} {
		for _, kind := range kinds {
			l.templates = append(l.templates, "AWSLogs/"+owner+kind+"/{region}/"+days)
		}
	}
	return l
}

// balancer returns one of the layouts that share the folders of Elastic Load Balancing.
func balancer(name string, lag time.Duration) layout {
	return layout{
		name: name, templates: []string{"AWSLogs/{account}/elasticloadbalancing/{region}/" + days}, lag: lag, lead: 5 * time.Minute,
		stamp: "the end of the interval that the file covers", path: "{account}/elasticloadbalancing/{region}/" + namedDays, spec: daily,
		kindOf: func(key string) string {
			switch file := key[strings.LastIndexByte(key, '/')+1:]; {
			case strings.HasPrefix(file, "conn_log"):
				return "alb-connection"
			case strings.HasPrefix(file, "health_check_log"):
				return "alb-health"
			case strings.Contains(file, "_net."):
				return "nlb"
			case strings.Contains(file, "_elasticloadbalancing_") && !strings.Contains(file, "_app."):
				return "elb"
			}
			return "alb"
		},
	}
}

// config returns one of the layouts that share the folders of AWS Config.
func config(name string) layout {
	return layout{
		name: name, templates: []string{"AWSLogs/{account}/Config/{region}/{yyyy}/{M}/{d}/"}, deep: true, controlTower: true, lag: 7 * time.Hour, lead: 6 * time.Hour,
		kindOf: func(key string) string {
			if strings.Contains(key, "/OversizedChangeNotification/") {
				return "config-oversized"
			}
			return "config"
		},
	}
}

// cloudFronts returns the flat template, and those of the folders that standard logging v2 can put before it.
func cloudFronts() (templates []string) {
	const hiveDays = "year={yyyy}/month={MM}/day={dd}/"
	for _, tree := range []struct{ top, owners, times []string }{
		{[]string{"", "AWSLogs/{account}/CloudFront/"}, []string{"", "{distribution}/"}, []string{"", days, days + "{HH}/"}},
		{
			[]string{"", "AWSLogs/aws-account-id={account}/CloudFront/"}, []string{"", "DistributionId={distribution}/", "distributionid={distribution}/"},
			[]string{"", hiveDays, hiveDays + "hour={HH}/"},
		},
	} {
		for _, top := range tree.top {
			for _, folders := range tree.times {
				for _, owner := range tree.owners {
					name := "{distribution}"
					if owner != "" {
						name = "*"
					}
					templates = append(templates, top+owner+folders+name+".{yyyy}-{MM}-{dd}-{HH}.")
				}
			}
		}
	}
	// A name takes the first segment that it fits, and {account} fits any.
	hive := func(template string) int { return strings.Count(template, "aws-account-id=") }
	slices.SortStableFunc(templates[1:], func(a, b string) int { return hive(b) - hive(a) })
	return templates
}

// secondStamp is the time in the name of an S3 access log.
var secondStamp = regexp.MustCompile(`\d{4}(-\d\d){5}-`)

// Layouts returns the names that [Config.Layout] takes.
func Layouts() []string {
	names := make([]string, len(builtIn))
	for i := range builtIn {
		names[i] = builtIn[i].name
	}
	return names
}
