package pipeline_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/prune"
)

const (
	dailySpec  = "year(ts), month(ts), day(ts)"
	hourlySpec = dailySpec + ", hour(ts)"
)

func utc(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02T15:04"[:len(text)], text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// A calendar is a bucket with the same number of files in each of its dated folders.
type calendar struct {
	folders []string // in byte order
	starts  []time.Time
	files   int
}

// newCalendar has a folder for each step of 2023 to 2025, named by a format for time.Format.
func newCalendar(format string, step time.Duration, files int) calendar {
	c := calendar{files: files}
	for at := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2026; at = at.Add(step) {
		if folder := at.Format(format); len(c.folders) == 0 || folder != c.folders[len(c.folders)-1] {
			c.folders, c.starts = append(c.folders, folder), append(c.starts, at)
		}
	}
	return c
}

func (c calendar) Len() int { return len(c.folders) * c.files }

func (c calendar) Key(i int) string {
	return fmt.Sprintf("%s/f%04d.gz", c.folders[i/c.files], i%c.files)
}

// expect checks that a scan selects the folders that start in [from, to), and pays for their pages
// and for finding them: at each level of folders, a listing and the two edges. It has one worker,
// since many spend requests to save time.
func (c calendar) expect(t *testing.T, d pipeline.Dataset, o pipeline.Options, from, to string) *pipeline.Scan {
	t.Helper()
	var want []string
	first, end := utc(t, from), utc(t, to)
	for i := range c.Len() {
		if start := c.starts[i/c.files]; !start.Before(first) && start.Before(end) {
			want = append(want, c.Key(i))
		}
	}
	const pageSize = 250
	server := fakeWith(t, fakes3.Options{PageSize: pageSize}, c)
	o.Effort.Concurrency = 1
	s := mustNew(t, server, d, o)
	expectKeys(t, mustKeys(t, s), want...)
	expectRequests(t, server, (len(want)+pageSize-1)/pageSize+3*strings.Count(c.Key(0), "/"))
	return s
}

func expectWarnings(t testing.TB, s *pipeline.Scan, want ...string) {
	t.Helper()
	if got := s.Report().Warnings; !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("warnings are %q, want %q", got, want)
	}
}

// TestQueryShapes has a case for each way of pairing a query with a spec that Elastic documents, for a reader that filters rows.
func TestQueryShapes(t *testing.T) {
	const day = 24 * time.Hour
	var (
		days    = newCalendar("t/year=2006/month=01/day=02", day, 6) // 27 pages
		hours   = newCalendar("t/year=2006/month=01/day=02/hour=15", time.Hour, 2)
		renamed = newCalendar("t/yyy=2006", day, 200)
		months  = newCalendar("t/2006/01", day, 200)
		regions = calendar{[]string{"t/aws-region=AP", "t/aws-region=EU", "t/aws-region=US"}, days.starts[:3], 1500}
	)
	stamp := strings.ReplaceAll(dailySpec, "ts", "@timestamp")
	seconds := strings.ReplaceAll(dailySpec, "ts", "start, epoch_second")
	mapped := map[string]prune.Mapping{"@timestamp": {Type: "date", Path: "start", Format: "epoch_second"}}
	type D = pipeline.Dataset
	for i, c := range []struct {
		bucket   calendar
		dataset  D
		query    string
		from, to string // of the folders that are kept
		warnings []string
	}{
		{days, D{}, "WHERE year == 2024", "2024", "2025", nil},
		{days, D{PartitionSpec: dailySpec}, "WHERE year == 2024", "2024", "2025", nil},
		{regions, D{PartitionSpec: "aws-region=region"}, `WHERE region == "EU"`, "2023-01-02", "2023-01-03", nil},
		{days, D{PartitionSpec: dailySpec}, `ts > "2024-11-20T08:00:00Z"::datetime`, "2024-11-20", "2026", nil},
		{days, D{PartitionSpec: seconds}, "start > 1732089600", "2024-11-20", "2026", nil},
		{days, D{PartitionSpec: dailySpec}, `year == YEAR("2024-01-01") AND year == DATE_EXTRACT("year", "2024-05-05")`, "2024", "2025", nil},
		{days, D{PartitionSpec: dailySpec}, "YEAR(ts) > 2024", "2025", "2026", nil},
		{days, D{PartitionSpec: dailySpec}, "MONTH(ts) == 6", "2023", "2026", nil},
		{renamed, D{PartitionSpec: "year(ts)"}, `ts > "2025-06-01"`, "2023", "2026", []string{"not detected"}},
		{days, D{PartitionSpec: "year(start)"}, "start > 1732089600", "2023", "2026", []string{"the unit is likely wrong"}},
		{months, D{PartitionSpec: "yyy=year(ts), mo=month(ts)", PartitionPath: "{yyy}/{mo}"}, `ts > "2024-11-20T08:00:00Z"`, "2024-11", "2026", nil},
		{days, D{PartitionSpec: stamp, Mappings: mapped}, `@timestamp > "2024-11-20T08:00:00Z"`, "2024-11-20", "2026", nil},
		{days, D{PartitionSpec: stamp}, `{"range": {"@timestamp": {"gte": "2024-12-30T05:00:00Z", "lte": "2025-01-02"}}}`, "2024-12-30", "2025-01-03", nil},
		{hours, D{PartitionSpec: stamp + ", hour(@timestamp)"}, `@timestamp >= "2024-06-15T22:30:00Z" AND @timestamp < "2024-06-16T02:00:00Z"`,
			"2024-06-15T22", "2024-06-16T02", nil},
		{days, D{PartitionSpec: stamp}, `@timestamp > "2025-06-15T00:00:00Z"`, "2025-06-15", "2026", nil},

		{days, D{}, "YEAR(ts) > 2024", "2023", "2026", []string{"skips nothing"}},
		{days, D{PartitionSpec: seconds, Mappings: mapped, LenientSpec: true}, `@timestamp > "2025-06-15"`, "2023", "2026", []string{"renamed"}},
		{months, D{PartitionSpec: "mo=month(ts)", PartitionPath: "{yyy}/{mo}"}, `ts > "2025-06-15"`, "2023", "2026", []string{"has no year"}},
	} {
		t.Run(fmt.Sprint(i+1), simulated(func(t *testing.T) {
			c.dataset.Resources = []string{"s3://b/t/" + strings.Repeat("*/", strings.Count(c.bucket.folders[0], "/")) + "*.gz"}
			options := pipeline.Options{Where: c.query}
			if c.query[0] == '{' {
				options = pipeline.Options{Filter: c.query}
			}
			options.Superset = true
			expectWarnings(t, c.bucket.expect(t, c.dataset, options, c.from, c.to), c.warnings...)
		}))
	}
}

func TestAwkwardPartitions(t *testing.T) {
	const null = "k=__HIVE_DEFAULT_PARTITION__/f"
	tokyo := pipeline.Dataset{PartitionPath: "{year}/{month}/{day}/{hour}", PartitionSpec: hourlySpec, PartitionTimezone: "Asia/Tokyo"}
	greenwich := tokyo
	greenwich.PartitionTimezone = ""
	anHour := pipeline.Options{Since: "2025-03-01T23:00Z", Until: "2025-03-02T00:00Z"}
	type O = pipeline.Options
	for _, c := range []struct {
		dataset       pipeline.Dataset
		options       O
		kept, dropped string
		warnings      []string
	}{
		{options: O{Where: "month == 7"}, kept: "month=07/f month=7/f", dropped: "month=08/f"},
		{options: O{Where: "n > 2", Superset: true}, kept: "n=9/f n=10/f n=abc/f", dropped: "n=2/f", warnings: []string{"n=abc"}},
		{options: O{Where: `v == "a+b"`}, kept: "v=a+b/f", dropped: "v=a%20b/f v=a%252Fb/f"},
		{options: O{Where: `v == "a b"`, Superset: true}, kept: "v=a%20b/f v=a+b/f", dropped: "v=a%252Fb/f", warnings: []string{"iceberg"}},
		{options: O{Where: `v == "a%2Fb"`}, kept: "v=a%252Fb/f", dropped: "v=a+b/f v=a%20b/f"},
		{options: O{Where: "k IS NULL"}, kept: null, dropped: "k=/f k=NULL/f k=x/f"},
		{options: O{Where: `k != "x"`}, kept: "k=/f k=NULL/f", dropped: null + " k=x/f"},
		{options: O{Where: "year == 2024"}, kept: "year=2024/b old/year=2024/d", dropped: "loose.pq year=2023/a"},
		{dataset: pipeline.Dataset{PartitionSpec: "m=month(ts)"}, options: O{Since: "2024-12-31T12:00", Until: "2025-02-01"},
			kept: "m=2024-12/f m=2025-01/f", dropped: "m=2024-11/f m=2025-02/f"},
		{dataset: tokyo, options: anHour, kept: "2025/03/02/08/f", dropped: "2025/03/01/23/f"},
		{dataset: greenwich, options: anHour, kept: "2025/03/01/23/f", dropped: "2025/03/02/08/f"},
	} {
		t.Run(path.Dir(strings.Fields(c.kept)[0]), func(t *testing.T) {
			everyEffort(t, func(t *testing.T, pageSize int, effort lister.Options) {
				server := fakeWith(t, fakes3.Options{PageSize: pageSize}, fakes3.Sorted(strings.Fields(c.kept+" "+c.dropped)...))
				c.dataset.Resources, c.options.Effort = []string{"s3://b/**"}, effort
				s := mustNew(t, server, c.dataset, c.options)
				expectKeys(t, mustKeys(t, s), strings.Fields(c.kept)...)
				expectWarnings(t, s, c.warnings...)
				if pageSize == 1000 {
					expectRequests(t, server, 5)
				}
			})
		})
	}
}

func TestDatasetFilesSelect(t *testing.T) {
	const day = 24 * time.Hour
	const textLogs = `"resource": "s3://b/AWSLogs/*/vpcflowlogs/*/*/*/*/*.gz", "data_source": "flows",
		"settings": {"format": "csv", "header_row": false, "delimiter": " ", "partition_detection": "template",
			"partition_path": "{account}/vpcflowlogs/{region}/{year}/{month}/{day}", `
	hive := newCalendar("AWSLogs/aws-account-id=999/aws-service=vpcflowlogs/aws-region=eu/year=2006/month=01/day=02/hour=15", time.Hour, 2)
	plain := newCalendar("AWSLogs/999/vpcflowlogs/eu/2006/01/02", day, 20)
	for name, c := range map[string]struct {
		bucket      calendar
		file, where string
		from, to    string
	}{
		"two columns with lags": {hive, `{"data_source": "flows",
			"resource": "s3://b/AWSLogs/aws-account-id=*/aws-service=vpcflowlogs/aws-region=*/year=*/month=*/day=*/hour=*/*.gz",
			"mappings": {"properties": {"end": {"format": "epoch_second", "type": "date"},
				"@timestamp": {"path": "start", "format": "epoch_second", "type": "date"}}},
			"settings": {"partition_spec": "lag(end, 5m), lag(@timestamp, 30m), ` +
			strings.ReplaceAll(hourlySpec, "ts", "end") + ", " + strings.ReplaceAll(hourlySpec, "ts", "@timestamp") + `"}}`,
			`@timestamp < "2024-08-09T14:45" AND end >= "2024-08-09T11:00" AND aws-region == "eu"`, "2024-08-09T11", "2024-08-09T16"},
		"a column of seconds": {plain, `{` + textLogs + `"partition_spec": "` + strings.ReplaceAll(dailySpec, "ts", "start, epoch_second") + `"},
			"mappings": {"properties": {"start": {"path": "col10", "type": "long"}}}}`,
			"start >= 1723161600 AND start < 1723334400", "2024-08-09", "2024-08-11"},
		"a renamed date": {plain, `{` + textLogs + `"partition_spec": "` + strings.ReplaceAll(dailySpec, "ts", "@timestamp") + `"},
			"mappings": {"properties": {"@timestamp": {"path": "col10", "type": "date", "format": "epoch_second"}}}}`,
			`@timestamp >= "2024-08-09" AND @timestamp < "2024-08-11" AND account == 999`, "2024-08-09", "2024-08-11"},
		"a request line": {newCalendar("visits/2006", day, 1000), "\t\tPUT /_query/dataset/visits\n\t\t\t" +
			`{"resource": "s3://b/visits/*/*.gz", "settings": {"partition_path": "{year}"}}`, "year == 2025", "2025", "2026"},
	} {
		t.Run(name, simulated(func(t *testing.T) {
			d, warnings, err := pipeline.ReadDataset(strings.NewReader(c.file))
			if err != nil || len(warnings) > 0 {
				t.Fatal(warnings, err)
			}
			expectWarnings(t, c.bucket.expect(t, d, pipeline.Options{Where: c.where}, c.from, c.to))
		}))
	}
}
