package pipeline_test

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/prune"
)

// An asking is a question of the bucket b, which is s3://b/** unless it says otherwise.
type asking struct {
	pipeline.Dataset `json:"-"`
	pipeline.Options
}

func (a asking) with(change func(*asking)) asking {
	change(&a)
	return a
}

func asks(where string) asking { return asking{Options: pipeline.Options{Where: where}} }
func during(since, until string) asking {
	return asking{Options: pipeline.Options{Since: since, Until: until}}
}
func (a asking) spec(spec string) asking { return a.with(func(a *asking) { a.PartitionSpec = spec }) }
func filters(json string) asking         { return asking{Options: pipeline.Options{Filter: json}} }

// of returns the keys in order, and the status that the command would have for an error.
func (a asking) of(t *testing.T, server *fakes3.Server) (keys, warnings []string, status int, err error) {
	if a.Now = time.Date(2024, 3, 20, 0, 0, 0, 0, time.UTC); a.Resources == nil {
		a.Resources = []string{"s3://b/**"}
	}
	scan, err := pipeline.New(server.Client(), a.Dataset, a.Options)
	if err != nil {
		return nil, nil, 2, err
	}
	for o, err := range scan.Objects(t.Context()) {
		if errors.As(err, new(*pipeline.DoubtError)) {
			return keys, nil, 4, err
		} else if err != nil {
			t.Fatalf("%+v: %v", a, err)
		}
		keys = append(keys, o.Key)
	}
	slices.Sort(keys)
	return keys, scan.Report().Warnings, 0, nil
}

// Each folder has a file, and is marked + if that is selected, - if not, and ? if it is in doubt. A row that has
// a status is refused with those words, and under Superset gives what is in doubt too, with a warning.
func TestRightOrRefused(t *testing.T) {
	const daily, months = "year(ts), month(ts), day(ts)", "year(ts), month(ts)"
	declared := map[string]prune.Mapping{"status": {Type: "long"}}
	for _, c := range []struct {
		asking
		folders string
		status  int
		says    string
	}{
		{asks("yeer == 2024"), "?year=2023 ?year=2024", 4, `the folders spell it "year"`},
		{asks("year == 2024 OR yeer == 2023"), "?year=2023 ?year=2024", 4, "yeer"},
		{asks("yeer IS NULL"), "?year=2023", 4, "yeer"},
		{asks("yeer == 2024").with(func(a *asking) { a.Resources = []string{"s3://b/year=*/*"} }), "?year=2023", 2, "yeer"},
		{asks("modified < NOW() - 30 days"), "?a", 4, "_file.modified"},
		{asks(`_file.modified != "2024-03-01"`), "?a", 2, `_file.modified < "2024-03-02"`},
		{asks(`_file.storage_class != "GLACEIR"`), "?a", 2, `"GLACIER"`},
		{asks(`_file.storage_class NOT IN ("deep-archive")`), "?a", 2, `"DEEP_ARCHIVE"`},
		{asks(`_file.storage_class NOT IN ("glacier", "Cold", "TAPE")`), "+a", 0, ""},
		{asks("year == 2030 AND mnth == 1"), "-year=2023/month=01", 0, ""},
		{during("2024-02", "2024-03"), "-dt=2024-01-31 +dt=2024-02-01 +dt=2024-02-29 -dt=2024-03-01", 0, ""},
		{asks("year == 2023"), "-backup +year=2023 -year=2024", 0, ""},
		{asks("year != 2023"), "-backup -year=2023 +year=2024", 0, ""},
		{asks("year IS NULL"), "+backup -year=2023", 0, ""},
		{asks("year == 2023 AND status == 500").with(func(a *asking) { a.Mappings = declared }), "+year=2023 -year=2024", 0, ""},
		{asks(`region == "eu"`).spec("aws-region=region"), "+aws-region=eu ?backup", 4, "backup/f"},
		{asks("year < 2024"), "+year=2023 ?year=latest", 4, `AND year != "latest"`},
		{asks(`year < 2024 AND year != "latest"`), "+year=2023 -year=latest", 0, ""},
		{asks(`year < 2024 AND p == "a"`), "+year=2023/p=a -year=latest/p=b -year=latest/p=a/_temporary", 0, ""},
		{during("", "2024-01-01"), "?backup +year=2023 -year=2024", 4, "_file.modified"},
		{during("", "2024-01-01").spec("year(ts)"), "+year=2023 ?year=1024", 4, "a year from 1900"},
		{during("2024-03-15", "").spec("dt=day(ts)"), "+dt=2024-03-15 -dt=__HIVE_DEFAULT_PARTITION__", 0, ""},
		{during("2024-03-15", "").spec(daily), "?year=2024/month=03", 4, `"day" was not detected`},
		{during("2024-03-15", "").spec(daily), "+year=2024/month=03 +year=2024/month=03/day=15", 0, ""},
		{during("2024-03-15", "").spec("year(ts), day(ts)"), "?year=2024/day=15", 4, "has no month"},
		{filters(`{"match": {"p": "a"}}`), "?p=b", 2, "is not range"},
		{filters(`{"range": {"p": {"ge": "c"}}}`), "?p=b", 2, `"ge"`},
		{filters(`{"range": {"p": {"gte": null}}}`), "?p=b", 2, "null"},
		{filters(`{"bool": {"must_not": {"range": {"ts": {"gte": "2024-01-01"}}}}}`).spec("year(ts)"), "+year=2023 ?year=2024", 2, "must_not"},
		{asks(`_file.name NOT LIKE "%.parquet"`), "?a", 2, `write "*.parquet"`},
		{asks(`_file.path NOT LIKE "a/*"`), "?a", 2, "whole address"},
		{asks("ts >= 1710460800").spec(months), "?year=2020/month=01", 2, "the unit is likely wrong"},
		{asks(`dt < "15 March"`), "?dt=2024-03-14", 4, "the other side is not"},
		{asks(`dt < "2024/03/15"`), "+dt=2024-03-14 -dt=2024-03-15", 0, ""},
		{asks("dt >= 20240315"), "-dt=2024-03-14 +dt=2024-03-15 -dt=2024031410", 0, ""},
		{during("20240315", "2024/03/16"), "-dt=2024-03-14 +dt=2024-03-15 -dt=2024-03-16", 0, ""},
		{asks(`month >= "9"`), "-month=08 +month=10 +month=9", 0, ""},
		{asks(`month == "7"`), "+month=07 -month=8", 0, ""},
		{asks(`v >= "9"`), "+v=10 -v=8", 0, ""},
		{asks(`id == "07"`), "+id=07 -id=7", 0, ""},
		{asks("MONTH(dt) == 3 AND DAY(dt) < 20"), "+dt=2023-03-01 -dt=2024-02-01 -dt=2024-03-20", 0, ""},
		{asks(`_file.storage_class != "standard"`), "-a", 0, ""},
		{asks(`city IN ("San Remo", "Rome")`), "+city=Rome ?city=San+Remo", 4, "--partition-detection iceberg"},
		{asks(`city IN ("San Remo", "Rome")`).with(func(a *asking) { a.PartitionDetection = "iceberg" }), "+city=Rome +city=San+Remo", 0, ""},
		{asks(`lang == "C++"`), "+lang=C++ -lang=F+", 0, ""},
		{asks("city IS NOT NULL"), "?city=null", 4, "iceberg"},
		{asks(`tok == "QQ=="`), "+tok=QQ== -tok=QUI=", 0, ""},
		{asks(`to == "9999-12-31"`), "-to=2999-12-31 +to=9999-12-31", 0, ""},
		{asks(`to > "3000-01-01T10:00"`), "-to=2999-12-31 +to=9999-12-31", 0, ""},
		{during("2024-03-13", "2024-03-14"), "-week=2024-03 -week=2024-10 +week=2024-11 -week=2024-W12", 0, ""},
		{during("2024-03-13", "2024-03-14"), "-week_start=2024-03-04 +week_start=2024-03-11", 0, ""},
		{during("2024-03-13", "2024-03-14"), "+week_ending=2024-03-17 -week_ending=2024-03-24", 0, ""},
		{during("2024-03-13", "2024-03-14"), "+quarter=2024-Q1 -quarter=2024-Q2 +quarter=2024-01-01", 0, ""},
		{during("2024-03-13", "2024-03-14"), "-month=2024-02-01 +month=2024-03-01", 0, ""},
		{during("2024-03-13", "2024-03-14"), "?year=2024/week=03", 4, "cannot place"},
		{during("2024-02-20", "2024-02-21"), "+start=2024-02-01/end=2024-03-01 -start=2024-01-01/end=2024-02-01 -start=2024-01-01", 0, ""},
		{during("", "2024-02-01"), "+year=2024/month=Jan -year=2024/month=December -year=2024/mm=12/dd=30", 0, ""},
		{during("2024-03-15T10:00", ""), "-dt=2024-03-15/hr=00 +dt=2024-03-15/hr=10", 0, ""},
		{during("", "2024-02-01"), "+year=2023/12/30 ?year=2024/12/30", 4, "cannot place"},
		{during("", "2024-02-01"), "?year=2024/2024-12-30", 4, "cannot place"},
		{asks("dt < 1710460800"), "?dt=20241230", 4, "the other side is not"},
		{asks("dt >= 202403"), "?dt=20231231", 4, "the other side is not"},
		{asks("dt > 2024"), "?dt=2023-12-31", 4, "the other side is not"},
		{asks("dt < 20240315"), "?dt=241230", 4, "not spelled as one"},
		{asks("month < 202403"), "?year=2024/month=12", 4, "not spelled as one"},
		{asks(`dt BETWEEN "2024-01" AND "2024-03"`), "+dt=2024-03-14 -dt=2024-04-01", 0, ""},
		{asks(`dt > "2024-03"`), "-dt=2024-03-14 +dt=2024-04-01", 0, ""},
		{asks(`dt != "2024-03-*"`), "?dt=2024-03-14", 4, "the other side is not"},
		{asks(`dt != "03/14/2024"`), "?dt=2024-03-14", 4, "the other side is not"},
		{asks(`dt < "03-15-2024"`), "?dt=12-31-2023", 2, "--layout"},
		{asks(`dt NOT LIKE "2024-03-1_"`), "?dt=2024-03-14", 2, `"2024-03-1?"`},
		{asks(`dt NOT RLIKE "^2024-03"`), "?dt=2024-03-14", 2, `"2024-03.*"`},
		{asks(`_file.name NOT LIKE "*.{csv,tmp}"`), "?a", 2, "no groups"},
		{asks(`month != "March"`), "-month=03 +month=04 -month=Mar", 0, ""},
		{asks(`month < 3`), "-month=Dec +month=Feb", 0, ""},
		{asks(`week >= "2024-9"`), "-week=2024-08 +week=2024-11 +week=2024-13", 0, ""},
		{during("2024-03-15", ""), "-account=20100101/dt=2024-03-14 +account=20100101/dt=2024-03-15", 0, ""},
		{during("2024-03-15", ""), "-year=2024/month=03/dt=2024-03-14 +year=2024/month=03/dt=2024-03-15", 0, ""},
		{during("2024-03-15", ""), "?loaded=2024-03-16/event=2020-01-01", 4, "event=day(ts)"},
	} {
		var all, sure, doubtful []string
		for folder := range strings.FieldsSeq(c.folders) {
			if all = append(all, folder[1:]+"/f"); folder[0] == '+' {
				sure = append(sure, folder[1:]+"/f")
			} else if folder[0] == '?' {
				doubtful = append(doubtful, folder[1:]+"/f")
			}
		}
		slices.Sort(all)
		slices.Sort(sure)
		server := fakes3.New(fakes3.Options{PageSize: 1})
		server.AddBucket("b", fakes3.Sorted(all...))
		got, warnings, status, err := c.of(t, server)
		if c.status == 0 {
			if status != 0 || !slices.Equal(got, sure) || len(warnings) > 0 {
				t.Errorf("%s%s %s: got %q, %q, %v", c.Options.Where, c.Since, c.folders, got, warnings, err)
			}
			continue
		}
		if status != c.status || !strings.Contains(err.Error(), c.says) || slices.ContainsFunc(got, func(key string) bool { return !slices.Contains(sure, key) }) {
			t.Errorf("%s%s%s %s: got %q, status %d, %v", c.Options.Where, c.Filter, c.Since, c.folders, got, status, err)
		}
		c.Superset = true
		want := slices.Sorted(slices.Values(slices.Concat(sure, doubtful)))
		if got, warnings, _, err := c.of(t, server); !slices.Equal(got, want) || len(warnings) == 0 && c.says != "must_not" {
			t.Errorf("%s%s%s %s, as a superset: got %q, %q, %v", c.Options.Where, c.Filter, c.Since, c.folders, got, warnings, err)
		}
	}
}

// These are the cases in the table of Elastic's page on partition_spec, in its order.
func TestElasticsTableBothWays(t *testing.T) {
	const daily, since = "year(ts), month(ts), day(ts)", ` > "2024-06-15T00:00:00Z"`
	days := []string{"2023/12/31", "2024/06/14", "2024/06/15", "2025/01/01"}
	timestamp := map[string]prune.Mapping{"@timestamp": {Type: "date", Path: "start", Format: "epoch_second"}}
	mapped := func(a asking, spec string) asking {
		return a.spec(strings.ReplaceAll(spec, "ts", "@timestamp")).with(func(a *asking) { a.Mappings = timestamp })
	}
	for row, c := range []struct {
		asking
		form          string // of a folder
		page, exactly string // the days that are selected under Superset and without, or "" for a refusal
		warning       string
	}{
		{asks("year == 2024"), "", "12", "12", ""},
		{asks("year == 2024").spec(daily), "", "12", "12", ""},
		{asks(`region == "06"`).spec("aws-region=region"), "2006/aws-region=01/02/", "12", "12", ""},
		{asks("ts" + since).spec(daily), "", "23", "23", ""},
		{asks("start > 1718409600").spec(strings.ReplaceAll(daily, "ts", "start, epoch_second")), "", "23", "23", ""},
		{asks(`year == YEAR("2024-01-01")`).spec(daily), "", "12", "12", ""},
		{asks("YEAR(ts) > 2024").spec(daily), "", "3", "3", ""},
		{asks("MONTH(ts) == 6").spec(daily), "", "0123", "12", ""},
		{asks("ts" + since).spec("year(ts)"), "yyy=2006/01/02/", "0123", "", "not detected"},
		{asks("start > 1718409600").spec("year(start)"), "", "0123", "", "the unit is likely wrong"},
		{asks("ts" + since).spec("yyy=year(ts), mo=month(ts)").with(func(a *asking) { a.PartitionPath = "{yyy}/{mo}" }), "2006/01/02", "123", "123", ""},
		{mapped(asks("@timestamp"+since), daily), "", "23", "23", ""},
		{mapped(filters(`{"range": {"@timestamp": {"gte": "2024-06-15", "lte": "2024-12-31"}}}`), daily), "", "2", "2", ""},
		{mapped(asks(`@timestamp >= "2024-06-15" AND @timestamp < "2024-06-15T01:00"`), daily+", hour(ts)"), "year=2006/month=01/day=02/hour=15/", "2", "2", ""},
		{mapped(asks("@timestamp"+since+"::datetime"), daily), "", "23", "23", ""},
	} {
		var keys []string
		for _, text := range days {
			day, _ := time.Parse("2006/01/02", text)
			keys = append(keys, day.Format(cmp.Or(c.form, "year=2006/month=01/day=02/"))+"f")
		}
		server := fakes3.New(fakes3.Options{})
		server.AddBucket("b", fakes3.Sorted(keys...))
		for superset, want := range map[bool]string{true: c.page, false: c.exactly} {
			c.Superset = superset
			selected, warnings, status, err := c.of(t, server)
			var got string
			for _, key := range selected {
				got += strconv.Itoa(slices.Index(keys, key))
			}
			said := strings.Join(warnings, "")
			if err != nil {
				said = err.Error()
			}
			if got != want || (status != 0) != (want == "") || (said == "") != (c.warning == "") || !strings.Contains(said, c.warning) {
				t.Errorf("row %d, superset %v: got %q, %q", row+1, superset, got, said)
			}
		}
	}
}
