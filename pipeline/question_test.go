package pipeline_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
)

func excluding(d pipeline.Dataset, globs ...string) pipeline.Dataset {
	d.Exclusions = append(match.DefaultExclusions(), globs...)
	return d
}

func detecting(mode string, d pipeline.Dataset) pipeline.Dataset {
	d.PartitionDetection = mode
	return d
}

func TestAPartOfTheQuestionThatDidNothing(t *testing.T) {
	const files = "+o/in/x.tmp +o/in/alpha.txt +o/tmp/y"
	where := func(condition string) pipeline.Options { return pipeline.Options{Where: condition, Superset: true} }
	var none pipeline.Options
	window := pipeline.Options{Since: ides.Since, Until: ides.Until}
	for _, c := range []struct {
		dataset pipeline.Dataset
		options pipeline.Options
		keys    string
		warning string // empty for a sound question
	}{
		{inB("**"), where("modified < NOW() - 30 days"), "+a +d=1/b", "write _file.modified"},
		{inB("**"), where("size > 5"), "+a", "write _file.size"},
		{inB("**"), where("size > 5"), "+size=7/a -size=2/a", ""},
		{inB("**"), where("colour == 1"), "+d=1/a", `the path keys are "d"`},
		{inB("**"), where("year == 2024"), "+Year=2023/a", `the folders spell it "Year", so write Year`},
		{withSpec("Year(ts)", inB("**")), pipeline.Options{Since: ides.Since, Superset: true}, "+Year=2023/a", `so year(ts) skips nothing: the folders spell it "Year", so write Year=year(ts)`},
		{withSpec("Year=year(ts)", inB("**")), window, "-Year=2023/a +Year=2024/a", ""},
		{laidOut("firehose", ""), where(`time > "2024-01-01"`), "+2023/03/15/10/f", "the time column is ts"},

		{inB("**"), where(`city == "San Remo"`), "+city=San+Remo/f -city=Rome/f", "depends on who wrote it"},
		{inB("**"), where("city IS NULL"), "+city=null/f -city=Rome/f", "--partition-detection iceberg"},
		{detecting("iceberg", inB("**")), where(`city == "San Remo" OR city IS NULL`), "+city=San+Remo/f +city=null/f -city=San%2BRemo/f", ""},
		{detecting("hive", inB("**")), where("city IS NULL"), "-city=null/f", ""},
		{inB("**"), where(`city == "Rome"`), "-city=San+Remo/f -city=null/f +city=Rome/f -city=ROME/f", ""},
		{inB("**"), where(`city != "rome"`), "+city=Rome/f", `write "Rome"`},
		{inB("**"), where(`city != "rome"`), "+city=Rome/f -city=rome/f", ""},
		{inB("**"), where(`city == "rome"`), "-city=Rome/f", `write "Rome"`},
		{laidOut("firehose", ""), where(`month == "3"`), "+2024/03/15/10/f", ""},

		{excluding(inB("o/**"), "tmp/"), none, files, `write "**/tmp/**"`},
		{excluding(inB("o/**"), "/tmp/**"), none, files, `write "tmp/**"`},
		{excluding(inB("o/**"), "**.tmp"), none, files, `write "**/*.tmp"`},
		{excluding(inB("o/**"), "*.bak", "old", "**/*.log", "y/**"), none, files, ""},
		{excluding(inB("o/**"), "*.tmp", "o/tmp/**"), none, files + " -o/x.tmp -o/o/tmp/z", ""},
		{inB("**.parquet"), none, "+a.parquet -d/a.parquet", `write "**/*.parquet"`},

		{laidOut("cloudtrail", ""), window, "-data/f", `the layout's tree is not there: no key under "s3://b/" fits it`},
		{laidOut("cloudtrail", ""), window, "-trail/AWSLogs/1/CloudTrail/eu/2024/03/15/f", `write "s3://b/trail/"`},
		{laidOut("{yyyy}/{MM}/{dd}/", "t/"), window, "-t/2024/3/5/f", `the first key is "t/2024/3/5/f"`},
		{laidOut("firehose", "a/", "b/"), window, "+a/2024/03/15/10/f -b/2020/01/01/00/f", ""},
	} {
		t.Run(c.warning, simulated(func(t *testing.T) {
			all, kept := marked(c.keys)
			server := fakeWith(t, fakes3.Options{}, all)
			s := mustNew(t, server, c.dataset, c.options)
			expectKeys(t, mustKeys(t, s), kept...)
			want := []string{c.warning}
			if c.warning == "" {
				want = nil
			}
			expectWarnings(t, s, want...)

			c.options.Strict = true
			s = mustNew(t, server, c.dataset, c.options)
			_, runErr := tryKeys(t, s)
			_, splitErr := inner(s).Split(t.Context(), 2)
			for _, err := range []error{runErr, splitErr} {
				if _, strict := errors.AsType[*pipeline.StrictError](err); strict != (want != nil) || err != nil && !strings.Contains(err.Error(), c.warning) {
					t.Errorf("a strict scan gives %v", err)
				}
			}
		}))
	}
}

func TestWhatIsKnownBeforehand(t *testing.T) {
	for _, c := range []struct {
		dataset pipeline.Dataset
		refused bool
	}{
		{inB("t/*.csv"), true},
		{inB("t/year=*/*"), true},
		{laidOut("cloudtrail", ""), true},
		{detecting("none", inB("**")), true},
		{inB("t/**"), false},
		{inB("t/*/*"), false},
		{inB("t/{a,size=1/b}"), false},
		{inB("t/*.csv", "size=1/*"), false},
		{laidOut("{yyyy}/", ""), false},
	} {
		if _, err := pipeline.New(nil, c.dataset, pipeline.Options{Where: "size > 5"}); errors.Is(err, pipeline.ErrInvalid) != c.refused {
			t.Errorf("%+v: got %v", c.dataset, err)
		}
	}
}

func TestTheReasonForAnEmptyResult(t *testing.T) {
	all, _ := marked("-t/_SUCCESS -t/d=1/a.parquet -c/city=New%20York/a -fh/2020/01/01/00/f")
	for _, c := range []struct {
		dataset   pipeline.Dataset
		options   pipeline.Options
		want, not string
	}{
		{inB("t/**"), pipeline.Options{Where: "d == 2"}, "fails d == 2", "everything that matches"},
		{laidOut("cloudtrail", ""), pipeline.Options{Since: "6h"}, "tree is not there", "can pass"},
		{laidOut("firehose", "fh/"), pipeline.Options{Since: "2024-03-15"}, "2024-03-15", "not there"},
		{inB("**.parquet"), pipeline.Options{}, `write "**/*.parquet"`, "**/**"},
		{inB("c/city=New York/*"), pipeline.Options{}, `"s3://b/c/city=New%20York/*"`, "letter case"},
	} {
		s := mustNew(t, fakeWith(t, fakes3.Options{}, all), c.dataset, c.options)
		expectKeys(t, mustKeys(t, s))
		if why := s.WhyEmpty(); !strings.Contains(why, c.want) || strings.Contains(why, c.not) {
			t.Errorf("%v: the reason is %q", c.dataset.Resources, why)
		}
	}
}

func TestAnAddressInAnotherFormIsGivenAsS3(t *testing.T) {
	for typed, want := range map[string]string{
		"s3://*": "name each bucket",
		"https://eu-west-1.console.aws.amazon.com/s3/buckets/b?region=eu-west-1&prefix=t%2Fa+b/&showversions=false": "s3://b/t/a b/**",
		"https://s3.console.aws.amazon.com/s3/object/b?prefix=t/a":                                                  "s3://b/t/a",
		"https://b.s3.eu-west-1.amazonaws.com/t/a?X-Amz-Signature=hush":                                             "s3://b/t/a",
		"https://my.s3.b.s3.amazonaws.com/t/a":                                                                      "s3://my.s3.b/t/a",
		"https://s3-eu-west-1.amazonaws.com/b/t/a":                                                                  "s3://b/t/a",
		"arn:aws:s3:::b/t/":      "s3://b/t/**",
		"s3://arn:aws:s3:::b/t/": "s3://b/t/**",
		"arn:aws:s3:eu-west-1:111122223333:accesspoint/ap/t/*": "s3://arn:aws:s3:eu-west-1:111122223333:accesspoint/ap/t/*",
	} {
		_, err := pipeline.New(nil, pipeline.Dataset{Resources: []string{typed}}, pipeline.Options{})
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", typed, err)
		}
	}
}
