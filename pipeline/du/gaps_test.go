package du_test

import (
	"cmp"
	"io"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/du"
	"github.com/s3scan/s3scan/pipeline/job"
	"github.com/s3scan/s3scan/pipeline/output"
)

// It is noon on 15 March 2024.
func TestGapsReachTheWindow(t *testing.T) {
	for _, c := range []struct{ name, resources, by, folders, since, until, where, spec, zone, layout, path, want string }{
		{name: "stopped", folders: "dt=2024-03-12", since: "3d", want: "2024-03-13 2024-03-14"},
		{name: "began late", folders: "dt=2024-03-14", since: "3d", want: "2024-03-12 2024-03-13"},
		{name: "today is not due", by: "p,dt", folders: "p=a/dt=2024-03-14 p=a/dt=2024-03-15 p=b/dt=2024-03-14", since: "24h"},
		{name: "until", folders: "dt=20240301", until: "2024-03-04T10:00", want: "20240302 20240303"},
		{name: "until is ahead", folders: "dt=2024-03-13", until: "2025-01-01", want: "2024-03-14"},
		{name: "lag", folders: "dt=2024-03-12", since: "3d", spec: "dt=day(ts), lag(ts, 13h)", want: "2024-03-13"},
		{name: "east", folders: "dt=2024-03-14", since: "24h", zone: "Pacific/Auckland", want: "2024-03-15"},
		{name: "west", folders: "dt=2024-03-13", since: "54h", zone: "America/Los_Angeles", want: "2024-03-12 2024-03-14"},
		{name: "an hour that is skipped", folders: "dt=2024-03-10-01 dt=2024-03-10-04", zone: "America/New_York", want: "2024-03-10-03"},
		{name: "a day that the window cuts", by: "year,month,day", folders: "year=2024/month=03/day=13/hour=02 year=2024/month=03/day=14/hour=02", since: "2d"},
		{name: "layout", by: "year,month,day", folders: "2024/03/13", since: "3d", layout: "{yyyy}/{MM}/{dd}/", want: "2024,03,12 2024,03,14"},
		{name: "a filter's window", folders: "dt=2024-03-02", where: `dt >= "2024-03-01" AND dt <= "2024-03-04" AND dt != "2024-03-03"`, want: "2024-03-01 2024-03-04"},
		{name: "a year", by: "year,month", folders: "year=2024/month=1", where: "year == 2024", want: "2024,2"},
		{name: "no object", folders: "dt=2020-01-01", since: "2d", want: "2024-03-13 2024-03-14"},
		{name: "never came", by: "p,dt", folders: "p=b/dt=2024-03-14", since: "1d", where: `p IN ("a", "b")`, want: "a,2024-03-14"},
		{name: "none came", by: "dt,p", folders: "p=z/dt=2024-03-14 p=a/dt=2020-01-01", since: "1d", where: `p IN ("a", "b")`, want: "2024-03-14,a 2024-03-14,b"},
		{name: "a number", by: "p,dt", folders: "p=07/dt=2024-03-14", since: "1d", where: "p IN (7, 8)", want: "8,2024-03-14"},
		{name: "not wanted", by: "p,dt", folders: "p=b/dt=2024-03-14", since: "1d", where: `p != "a"`},
		{name: "pairs", by: "p,r,dt", folders: "p=a/r=x/dt=2024-03-14", since: "1d", where: `p == "a" AND r == "x" OR p == "b" AND r == "y"`, want: "b,y,2024-03-14"},
		{name: "a key that is not named", by: "p,r,dt", folders: "p=a/r=x/dt=2024-03-14", since: "1d", where: `p IN ("a", "b")`, want: "b,,2024-03-14"},
		{name: "a resource", resources: "s3://b/p=a%20b/ s3://b/p=b/", by: "p,dt", folders: "p=b/dt=2024-03-14", since: "1d", want: "a b,2024-03-14"},
		{name: "a group", resources: "s3://b/*/p={a,ab,b}/**", by: "p,dt", folders: "x/p=b/dt=2024-03-14", since: "1d", want: "a,2024-03-14 ab,2024-03-14"},
		{name: "a range", resources: "s3://b/p={01..03}/**", by: "p,dt", folders: "p=02/dt=2024-03-14", since: "1d", where: "p != 3", want: "01,2024-03-14"},
		{name: "named twice", resources: "s3://b/p=a/ s3://b/p={a,b}/**", by: "p,dt", folders: "p=b/dt=2024-03-14", since: "1d", where: `p IN ("a", "b")`, want: "a,2024-03-14"},
		{name: "a group of pairs", resources: "s3://b/{p=a/r=x,p=b/r=y}/**", by: "p,r,dt", folders: "p=a/r=x/dt=2024-03-14", since: "1d", want: "b,y,2024-03-14"},
		{name: "a layout's group", resources: "s3://b/{a,c}/**", by: "s,year,month,day", folders: "a/2024/03/14 c/2024/01/01", since: "1d", layout: "{s}/{yyyy}/{MM}/{dd}/", want: "c,2024,03,14"},
		{name: "after the date", resources: "s3://b/in/*/*/*/x-{a,c}/**", by: "s,year,month,day", folders: "in/2024/03/14/x-a", since: "1d", layout: "{yyyy}/{MM}/{dd}/x-{s}/", want: "c,2024,03,14"},
		{name: "roots", resources: "s3://b/{x,y}/", by: "s,year,month,day", folders: "x/a/2024/03/14 y/a/2024/03/14", since: "1d", layout: "{s}/{yyyy}/{MM}/{dd}/"},
		{name: "an account", resources: "s3://b/AWSLogs/{1,2}/**", by: "account,year,month,day", folders: "AWSLogs/1/CloudTrail/eu/2024/03/14", since: "2024-03-14", layout: "cloudtrail", want: "2,2024,03,14"},
		{name: "a path's group", resources: "s3://b/in/{a,c}/*/*", by: "s,dt", folders: "in/a/2024-03-14", since: "1d", path: "{s}/{dt}", want: "c,2024-03-14"},
		{name: "a path's prefix", resources: "s3://b/a/*/* s3://b/c/*/*", by: "s,dt", folders: "a/2024-03-14", since: "1d", path: "{s}/{dt}", want: "c,2024-03-14"},
		{name: "a path under **", resources: "s3://b/in/{a,c}/**", by: "s,dt", folders: "in/a/2024-03-14", since: "1d", path: "{s}/{dt}", want: "c,2024-03-14"},
		{name: "a path under folders", resources: "s3://b/in/a/ s3://b/in/c/", by: "s,dt", folders: "in/a/2024-03-14", since: "1d", path: "{s}/{dt}", want: "c,2024-03-14"},
		{name: "the start of a name", resources: "s3://b/{a,c}_*/*", by: "s,year,month,day", folders: "a_2024-03-14", since: "1d", layout: "{s}_{yyyy}-{MM}-{dd}/", want: "c,2024,03,14"},
		{name: "a file's name", resources: "s3://b/*/{f,g}*", by: "s,year,month,day", folders: "2024-03-14", since: "1d", layout: "{yyyy}-{MM}-{dd}/{s}"},
		{name: "a part of a value", resources: "s3://b/p={a,b}*/**", by: "p,dt", folders: "p=ax/dt=2024-03-14", since: "1d"},
		{name: "a wildcard", resources: "s3://b/p=*/**", by: "p,dt", folders: "p=b/dt=2024-03-14", since: "1d"},
		{name: "nothing is due", folders: "dt=2024-03-15", since: "6h", want: "no whole day has ended"},
	} {
		server := fakes3.New(fakes3.Options{})
		for folder := range strings.FieldsSeq(c.folders) {
			server.Put("b", fakes3.Object{Key: folder + "/f", Size: 1})
		}
		d := pipeline.Dataset{Resources: strings.Fields(cmp.Or(c.resources, "s3://b")), PartitionSpec: c.spec, PartitionTimezone: c.zone, Layout: c.layout, PartitionPath: c.path}
		scan, err := pipeline.New(server.Client(), d.WholeFolders(), pipeline.Options{Since: c.since, Until: c.until, Where: c.where, Now: now})
		if err != nil {
			t.Fatal(c.name, err)
		}
		var got string
		sums := du.Result(du.Options{By: strings.Split(cmp.Or(c.by, "dt"), ","), Gaps: true}, func(_ io.Writer, r *du.Report) error {
			_, got, _ = strings.Cut(strings.ReplaceAll(csv(t, r)+" ", ",0,0 ", " "), " ")
			return nil
		})
		if err := (job.Job{Scan: scan, Sink: output.Target{Stream: io.Discard}.Sink(sums)}).Run(t.Context()); err != nil {
			got, _, _ = strings.Cut(err.Error(), " within")
		}
		if got = strings.TrimSpace(got); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
