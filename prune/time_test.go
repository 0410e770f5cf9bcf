package prune_test

import (
	"testing"

	"github.com/s3scan/s3scan/prune"
)

func bound(spec, condition string) prune.Config { return prune.Config{Spec: spec, Where: condition} }

func TestTimeWindows(t *testing.T) {
	const (
		march   = "year=2024/month=03/"
		monthly = "year(ts), month(ts)"
		years   = "+year=2023 +year=2024 +year=2025"
	)
	checkSelections(t, []selection{
		{bound(monthly, `ts >= "2024-03-01"`), "-year=2024/month=02 +year=2024/month=3 +year=2025/month=01", nil},
		{bound(monthly, `ts < "2024-03-01"`), "+year=2024/month=02 -year=2024/month=03", nil},
		{bound(monthly, `ts <= "2024-03-01"::datetime`), "+year=2024/month=03 -year=2024/month=04", nil},
		{bound(monthly, `ts < "2024-03-01 08:00+09:00"`), "+year=2024/month=02 -year=2024/month=03", nil},
		{bound(monthly, `NOT (ts >= "2024-02-01" AND ts < "2024-03-01")`), "+year=2024/month=01 -year=2024/month=02", nil},
		{bound(monthly, `ts IN ("2024-02-10", "2024-04-10")`), "+year=2024/month=02 -year=2024/month=03 +year=2024/month=04", nil},
		{bound("year(ts)", `ts >= "2024-06-01" AND n == 1 AND ts < "2024-03-01"`), "-year=2024", []string{"contradicts itself"}},
		{bound("year(ts)", `(ts >= "2024-06-01" OR n == 1) AND ts < "2024-03-01"`), "-year=2024/n=2 +year=2024/n=1", nil},
		{bound("year(ts)", "YEAR(ts) > 2024"), "-year=2024 +year=2025", nil},
		{bound("year(ts)", `DATE_EXTRACT("YEAR", ts) NOT IN (2024, 2024.5)`), "+year=2023 -year=2024 +year=2025", nil},
		{bound("year(ts)", "MONTH(ts) == 6 AND NOT HOUR(ts) < 3 AND ts IS NULL"), years, nil},
		{bound("year(ts)", `ts > "0001-01-01" AND ts < "9999-12-31" AND YEAR(ts) < 99999`), years, nil},
		{bound("year(ts)", `ts > "3000-01-01" AND ts < "4000-01-01"`), "-year=2200 +loose", []string{"loose/f"}},
		{bound("year(ts)", "ts >= 1704067200000"), "-year=2023 +year=2024", nil},
		{bound("YEAR(ts, EPOCH_SECOND)", `ts >= "1704067200"`), "-year=2023 +year=2024", nil},
		{bound("year(ts, epoch_second)", `ts >= "2001010100"`), "-year=2024 +year=2033", nil},
		{bound("year(ts)", "ts < 1704067200 OR NOT ts > 1704067201"), years, []string{"the unit is likely wrong", "the unit is likely wrong"}},
		{bound("year(ts, epoch_second)", "ts > 1704067200000"), years, []string{"the unit is likely wrong"}},
		{bound("year(`event time`), year(@end)", "`event time` >= \"2024-01-01\" AND @end < \"2025-01-01\""), "-year=2023 +year=2024 -year=2025", nil},

		{bound(hourly+", lag(ts, 20m)", `ts >= "2024-03-15T10:00" AND ts < "2024-03-15T11:00"`),
			"-" + march + "day=15/hour=09 +" + march + "day=15/hour=11 -" + march + "day=15/hour=12", nil},
		{bound(hourly+", lead(ts, 90s)", `ts >= "2024-03-15T10:00" AND ts < "2024-03-15T11:00"`),
			"-" + march + "day=15/hour=08 +" + march + "day=15/hour=09 -" + march + "day=15/hour=11", nil},
		{bound("year(ts), lag(ts, 1d)", `NOT ts >= "2024-01-01"`), "+year=2024 -year=2025", nil},
		{prune.Config{Spec: hourly, Since: "1h30m", Until: "now"},
			"-" + march + "day=15/hour=9 +" + march + "day=15/hour=10 +" + march + "day=15/hour=11 -" + march + "day=15/hour=12", nil},
		{bound(daily, `(NOW() - 1 day) <= ts`), "-" + march + "day=13 +" + march + "day=14", nil},

		{bound(daily, `ts == "2024-02-10"`), "+year=2024/month=02/day=30 +year=2024/month=02/day=tmp -year=2024/month=04/day=31", []string{`"day=30" is neither`}},
		{bound(monthly, `ts == "2024-02-10"`), "+year=24/month=09 +year=2201/month=01", []string{"a year from 1900 to 2200"}},
		{bound("day(ts)", `ts == "2024-02-10"`), "+year=2024/month=02/day=10 -year=2024/month=03/day=10", nil},
		{bound(monthly, `ts == "2024-02-10"`), "+month=02/year=2024 -month=03/year=2024", nil},
		{bound("mo=month(ts)", `ts == "2024-02-10"`), "+yyy=2020/mo=09 +yyy=2020/mo=10", []string{"has no year"}},
		{bound("year(ts)", `ts > "2024-02-10"`), "+yyy=2020", []string{`"year" was not detected`}},
		{bound("hour(ts)", `ts > "2024-02-10"`), "+year=2020", []string{`"hour" was not detected`}},
		{prune.Config{Path: "{yyy}/{mo}", Spec: "yyy=year(ts), mo=month(ts)", Since: "2024-03-01"}, "-2024/02 +x/2024/03 +2025/01 +2020", []string{"2020/f"}},
	})
}

func TestWholeDates(t *testing.T) {
	window := func(spec, zone, since, until string) prune.Config {
		return prune.Config{Spec: spec, Timezone: zone, Since: since, Until: until}
	}
	checkSelections(t, []selection{
		{window("dt=day(ts)", "", "2024-03-15T10:00", "2024-03-16"), "-dt=2024-03-14 +dt=2024-03-15 +dt=20240315 -dt=20240316", nil},
		{window("m=month(ts)", "", "2024-12-31T12:00", "2025-02-01"), "-m=2024-11 +m=2024-12 +m=202501 -m=2025-02 +m=2024-12-01 -m=202502", nil},
		{window("h=hour(ts)", "", "2024-03-15T10:30", "2024-03-15T11:00"), "-h=2024-03-15-09 +h=2024-03-15-10 +h=2024031510 -h=2024-03-15T11 +h=2024-03-15", nil},
		{window("h=hour(ts)", "", "2024-03-15T10:30", "2024-03-15T11:00"), "+h=2024-03-15%2010%3A00%3A00 -h=2024-03-15%2011%3A00%3A00", nil},
		{window("dt=day(ts), hour(ts)", "", "2024-03-15T10:30", "2024-03-15T11:00"), "+dt=2024-03-15/hour=10 -dt=2024-03-15/hour=11", nil},
		{window("dt=hour(ts)", "", "2024-03-15", ""), "+dt=15.03.2020 +dt=2020-02-30 -dt=1800-01-01 +dt=2020-01-01T00:00+09:00", []string{"nor a date"}},

		{window("h=hour(ts)", "Asia/Tokyo", "2025-03-01T23:00Z", "2025-03-02T00:00Z"), "-h=2025-03-01-23 +h=2025-03-02-08", nil},
		{window("h=hour(ts)", "+05:30", "2025-03-01T00:00Z", "2025-03-01T00:30Z"), "+h=2025-03-01-05 -h=2025-03-01-06", nil},
		// In Berlin the hour from two o'clock came twice on 27 October 2024, and never on 31 March.
		{window("h=hour(ts)", "Europe/Berlin", "2024-10-27T00:10Z", "2024-10-27T00:20Z"), "-h=2024-10-27-01 +h=2024-10-27-02 -h=2024-10-27-03", nil},
		{window("h=hour(ts)", "Europe/Berlin", "2024-10-27T01:10Z", "2024-10-27T01:20Z"), "-h=2024-10-27-01 +h=2024-10-27-02 -h=2024-10-27-03", nil},
		{window("h=hour(ts)", "Europe/Berlin", "2024-03-31T01:10Z", "2024-03-31T01:20Z"), "-h=2024-03-31-01 +h=2024-03-31-02 +h=2024-03-31-03", nil},
		{window("d=day(ts)", "Europe/Berlin", "2024-10-27T22:30Z", "2024-10-27T23:00Z"), "+d=2024-10-27 -d=2024-10-28", nil},
		{window("d=day(ts)", "Europe/Berlin", "2040-12-31T22:30Z", "2040-12-31T23:00Z"), "+d=2040-12-31 -d=2041-01-01", nil},

		{where(`dt >= "2024-03-15"`), "-dt=2024-03-14 +dt=2024-03-15 +dt=20240315 -dt=20240314 +dt=2024-03 -dt=2024-02 +dt=2024-03-15-00", nil},
		{where(`dt > "2024-03-15"`), "-dt=2024-03-15 -dt=20240315 +dt=2024-03-16", nil},
		{where(`dt != "2024-03-15"`), "-dt=2024-03-15 +dt=latest", nil},
		{where(`dt == "2024-03-15"`), "+dt=2024-03-15 -dt=latest", nil},
		{where(`dt >= "2024-03-15T10:00"`), "-dt=2024-03-14 +dt=2024-03-15 -dt=2024-03-15T09:59:59Z +dt=2024-03-15T10:00:00Z", nil},
		{where(`dt >= "2024-03-15T10:00" AND dt < "2024-03-15T09:00"`), "-dt=2024-03-15", nil},
		{where(`dt >= NOW() - 1 day AND YEAR(dt) == 2024`), "-dt=2024-03-13 +dt=2024-03-14 -dt=2025-01-01", nil},
		{where(`dt >= "2024-03-15"`), "+dt=03-20-2024 -dt=2024-3-5 +dt=2024-10-1", []string{"is not a date"}},
		{where(`id >= "20240315"`), "-id=10000000 +id=99999999", nil},
		{prune.Config{Timezone: "Asia/Tokyo", Where: `dt >= "2024-03-15"`}, "-dt=2024-03-14-23 +dt=2024-03-15-00", nil},
		{prune.Config{Timezone: "Asia/Tokyo", Where: `dt >= "2024-03-15T16:00Z"`}, "-dt=2024-03-15 +dt=2024-03-16", nil},
	})
}

func TestQueryDSL(t *testing.T) {
	const (
		null = "k=__HIVE_DEFAULT_PARTITION__"
		all  = "+k=a +k=b"
	)
	keys := func(json string) prune.Config { return prune.Config{Filter: json} }
	span := func(params string) prune.Config {
		return prune.Config{Spec: "d=day(ts)", Filter: `{"range": {"ts": {` + params + `}}}`}
	}
	seconds := span(`"gte": 1710460800`)
	seconds.Mappings = map[string]prune.Mapping{"ts": {Type: "date", Format: "epoch_second"}}
	const from15 = "-d=2024-03-14 +d=2024-03-15 +d=2024-03-16"
	const only15 = "-d=2024-03-14 +d=2024-03-15 -d=2024-03-16"
	checkSelections(t, []selection{
		{keys(`{"term": {"k": "a"}}`), "+k=a -k=b -" + null, nil},
		{keys(`{"filter": {"term": {"k": {"value": 7, "boost": 2}}}}`), "+k=07 -k=8", nil},
		{keys(`{"terms": {"k": ["a", "now"]}}`), "+k=a -k=b +k=now", nil},
		{keys(`{"bool": {"must_not": {"term": {"k": "a"}}}}`), "-k=a +k=b +" + null, nil},
		{keys(`{"bool": {"should": [{"term": {"k": "a"}}, {"range": {"k": {"gt": "b"}}}]}}`), "+k=a -k=b +k=c", nil},
		{keys(`{"bool": {"filter": {"term": {"n": 1}}, "should": {"term": {"k": "a"}}}}`), "+n=1/k=b -n=2/k=a", nil},
		{keys(`{"bool": {"must": {"term": {"n": 1}}, "should": {"term": {"k": "a"}}, "minimum_should_match": 1}}`), "-n=1/k=b +n=1/k=a", nil},
		{keys(`{"bool": {"must_not": {"wildcard": {"k": "a*"}}}}`), all, []string{`"wildcard" is not`}},
		{keys(`{"term": {"k": {"value": "A", "case_insensitive": true}}}`), all, []string{"unknown parameter"}},
		{keys(`{"range": {"k": {"from": "b"}}}`), all, []string{"unknown parameter"}},
		{keys(`{"range": {"d": {"gt": "2024-03-14", "lte": "2024-03-15"}}}`), only15 + " +d=2024-03-15-23 -d=2024-03-14-23", nil},
		{keys(`{}`), all, nil},

		{span(`"gt": "2024-03-14", "lte": "2024-03-15"`), only15, nil},
		{span(`"gte": "2024-03-15", "lt": "2024-03-16"`), only15, nil},
		{span(`"gt": "2024-03-15T23:59", "lt": null`), from15, []string{"is null"}},
		{span(`"gte": "2024-03-15", "lte": "2024-03-15", "time_zone": "+09:00"`), "+d=2024-03-14 +d=2024-03-15 -d=2024-03-16", nil},
		{span(`"gte": "now/d", "lte": "now/d"`), only15, nil},
		{span(`"gt": "now-1d/d", "lt": "2024-02-16||+1M"`), only15, nil},
		{span(`"gte": 1710460800000`), from15, nil},
		{span(`"gte": "1710460800", "format": "strict_date_optional_time||epoch_second"`), from15, nil},
		{span(`"gte": "15/03/2024", "lte": "15/03/2024", "format": "dd/MM/yyyy"`), only15, nil},
		{span(`"gte": "2024-W11", "format": "weekyear_week"`), "+d=2020-01-01", []string{"not understood"}},
		{span(`"gte": 1710460800`), "+d=2020-01-01", []string{"likely wrong"}},
		{seconds, from15, nil},
	})
}
