package pipeline_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/pipeline"
)

func excludes(globs ...string) asking { return asking{Options: pipeline.Options{Exclude: globs}} }

func lists(resources ...string) asking { return asking{Dataset: inB(resources...)} }

func TestWhatTheDefaultsHide(t *testing.T) {
	for _, c := range []struct {
		asking
		keys string
	}{
		{asking{}, "+_dept=a/f +_foo/f -t/.spark-staging-7/f -t/__magic/f -t/.hoodie/f -t/_change_data/f -t/_spark_metadata/0 -t/_symlink_format_manifest/manifest -t/f._COPYING_ -t/_SUCCESS"},
		{lists("**/_SUCCESS", "*.csv"), "+_SUCCESS +t/_SUCCESS -t/_temporary/_SUCCESS +a.csv -_b.csv"},
		{lists("**/{_SUCCESS,*.csv}"), "+t/_SUCCESS +a.csv -_b.csv"},
		{lists("**/[_]SUCCESS"), "+t/_SUCCESS"},
		{lists("**/.*.crc"), "+t/.a.crc -t/.hoodie/.b.crc"},
		{lists("**/_delta_log/*"), "+t/_delta_log/0.json -t/_temporary/_delta_log/0.json"},
		{lists("*/{_temporary/0,d}/*"), "+t/_temporary/0/f +t/d/f -t/d/_f"},
		{lists("_*/*"), "+_dept=a/f -_temporary/f"},
		{lists("**/_SUCCESS").with(func(a *asking) { a.Exclude = []string{"./old/**"} }), "+t/_SUCCESS -old/_SUCCESS"},
		{lists("**/_SUCCESS").with(func(a *asking) { a.Exclusions = []string{"**/_*"} }), "-t/_SUCCESS"},
		{asking{Dataset: pipeline.Dataset{Exclusions: []string{"*.tmp"}}}, "-a.tmp +d/a.tmp +_SUCCESS"},
		{asking{Options: pipeline.Options{Versions: true}}, "+t/_delta_log/0.json +t/_SUCCESS"},
		{asking{Options: pipeline.Options{AsOf: "2999-01-01", Exclude: []string{"**/*.tmp"}}}, "+t/_delta_log/0.json -a.tmp"},
	} {
		all, kept := marked(c.keys)
		slices.Sort(kept)
		if got, warnings, _, err := c.of(t, fakeWith(t, fakes3.Options{PageSize: 1}, all)); !slices.Equal(got, kept) || len(warnings) > 0 || err != nil {
			t.Errorf("%+v: got %q, %q, %v", c, got, warnings, err)
		}
	}
}

// hiddenElsewhere is the slow reference for the three dialects, for globs of text and stars.
func hiddenElsewhere(glob, path string) bool {
	matches := func(start, glob, end string, stars ...string) bool {
		return regexp.MustCompile(start + strings.NewReplacer(stars...).Replace(regexp.QuoteMeta(glob)) + end).MatchString(path)
	}
	start, name := "(^|/)", strings.TrimPrefix(glob, "/")
	if name != glob {
		start = "^"
	}
	name, folder := strings.CutSuffix(name, "/")
	rcloneEnd, gitEnd, gitStart := "$", "(/|$)", start
	if folder {
		rcloneEnd, gitEnd = "/", "/"
	}
	if strings.Contains(name, "/") {
		gitStart = "^"
	}
	return matches("^", glob, "$", `\*`, ".*") || matches(start, name, rcloneEnd, `\*\*`, ".*", `\*`, "[^/]*") ||
		matches(gitStart, name, gitEnd, `/\*\*/`, "/(.*/)?", `\*\*/`, "(.*/)?", `/\*\*`, "/.*", `\*`, "[^/]*")
}

var offered = regexp.MustCompile(`write ("[^"]*")`)

// Whichever tool an exclusion was written for, what it was to spare is never given, a sound one is never
// refused, and each form that a refusal offers does what it says.
func TestSweepAnExclusionInAnotherDialect(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		glob := pick("", "", "/", "**/", "keep/", "*/", "d*/") + pick("keep", "*.tmp", "*", "k*p", "y.tmp", "keep/**", "keep/*", "keep/", "d*.tmp")
		key := pick("", "", "keep/", "d/", "d/keep/", "keep/sub/", "x.tmp/", "d/e/keep/") + pick("y.tmp", "keep", "a.csv")
		server := fakes3.New(fakes3.Options{})
		server.Put("b", fakes3.Object{Key: key})
		ours, _, _, _ := asking{Dataset: pipeline.Dataset{Exclusions: []string{glob}}}.of(t, server)
		got, warnings, status, err := excludes(glob).of(t, server)
		if len(ours) == 0 || !hiddenElsewhere(glob, key) {
			if !slices.Equal(got, ours) || status != 0 || len(warnings) > 0 {
				t.Errorf("%q beside %q: got %q, %q, %v", glob, key, got, warnings, err)
			}
			continue
		} else if status != 4 || len(got) > 0 || !strings.Contains(err.Error(), strconv.Quote(key)) {
			t.Errorf("%q beside %q: got %q, %v", glob, key, got, err)
			continue
		}
		for keeps, offer := range offered.FindAllStringSubmatch(err.Error(), -1) {
			if got, warnings, _, again := excludes(strings.Trim(offer[1], `"`)).of(t, server); len(got) != keeps || len(warnings) > 0 || again != nil {
				t.Errorf("%v: %s gives %q, %q, %v", err, offer[1], got, warnings, again)
			}
		}
		if got, warnings, _, _ := excludes(glob).with(func(a *asking) { a.Superset = true }).of(t, server); len(got) != 1 || !slices.Equal(warnings, []string{err.Error()}) {
			t.Errorf("%q beside %q, as a superset: got %q, %q", glob, key, got, warnings)
		}
	}
}

func TestOtherSlipsInAnExclusion(t *testing.T) {
	all, _ := marked("+o/in/x.tmp +o/tmp/y")
	server := fakeWith(t, fakes3.Options{}, all)
	for glob, want := range map[string]string{
		"o/tmp/**": `write "./tmp/**"`, "b/o/tmp/**": `write "./tmp/**"`, "**.tmp": `write "**/*.tmp"`, "./tmp": `write "./tmp/**"`,
		"s3://b/o/tmp/**": "is an address", "!x.tmp": "cannot bring objects back",
		"{**/*.tmp,**/*.bak}": "once for each", "{tmp/,z}": "once for each", "{z,/tmp}/**": "once for each", "{./tmp,z}/**": "once for each",
		"**/*.{bak, tmp}": `write "**/*.{bak,tmp}"`,
	} {
		if _, _, _, err := excludes(glob).with(func(a *asking) { a.Dataset = inB("o/**") }).of(t, server); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", glob, err)
		}
	}
}

func TestAnExclusionOfWhatBracesNameIsInDoubt(t *testing.T) {
	all, _ := marked("+m=06/f +m=07/f +m=08/_f")
	server := fakeWith(t, fakes3.Options{}, all)
	for _, c := range []struct {
		resource, exclude string
		superset          bool
		keys, status      int
	}{
		{"m={06..08}/f", "m=07/**", false, 0, 4}, {"m={06..08}/f", "m=07", false, 0, 4}, {"m={06..08}/f", "m=07/**", true, 2, 0},
		{"m={06..08}/{f,_f}", "m=09/**", false, 3, 0}, {"m=07/f", "**/f", false, 1, 0},
	} {
		got, _, status, err := lists(c.resource).with(func(a *asking) { a.Exclude, a.Superset = []string{c.exclude}, c.superset }).of(t, server)
		if status != c.status || status == 0 && len(got) != c.keys || status != 0 && (slices.Contains(got, "m=07/f") || !strings.Contains(err.Error(), `names "m=07/f"`)) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestAnEmptyResultOffersTheGlob(t *testing.T) {
	all, _ := marked("-t/2024/a.gz")
	for typed, want := range map[string]string{
		"t/*/%.gz": "t/*/*.gz", `t/*/.*\.gz$`: "t/*/*.gz", `t/\d\d\d\d/*`: "t/[0-9][0-9][0-9][0-9]/*", "t/[0-9]+/*": "t/[0-9]*/*",
		"t/(2022|2023|2024)/*": "t/{2022,2023,2024}/*", "t/{year}/*": "t/*/*", "t/**.gz": "**/*.gz",
	} {
		s := mustNew(t, fakeWith(t, fakes3.Options{}, all), inB(typed), pipeline.Options{})
		if expectKeys(t, mustKeys(t, s)); !strings.Contains(s.WhyEmpty(), want+`"`) {
			t.Errorf("%s: the reason is %q", typed, s.WhyEmpty())
		}
	}
}

func TestATableIsNoted(t *testing.T) {
	for _, c := range []struct{ glob, keys, want string }{
		{"**", "-t/_delta_log/0.json -t/_delta_log/1.json +t/a -u/_delta_log/0.json", `"s3://b/t/" is a Delta table`},
		{"t/*/*.parquet", "-t/.hoodie/hoodie.properties +t/d=1/a.parquet", "a Hudi table"},
		{"t/**/*.parquet", "+t/data/a.parquet -t/metadata/00001-7.metadata.json", "an Iceberg table"},
		{"t/_delta_log/*", "+t/_delta_log/0.json", ""},
		{"**", "+my_delta_log/a +metadata/a.json", ""},
	} {
		all, kept := marked(c.keys)
		s := mustNew(t, fakeWith(t, fakes3.Options{PageSize: 1}, all), inB(c.glob), pipeline.Options{Strict: true})
		expectKeys(t, mustKeys(t, s), kept...)
		if notes := s.Report().Notes; len(notes) != min(len(c.want), 1) || !strings.Contains(strings.Join(notes, ""), c.want) {
			t.Errorf("%s: the notes are %q", c.keys, notes)
		}
	}
}

func TestAnExclusionThatIsNoGlobIsRefused(t *testing.T) {
	for glob, refused := range map[string]bool{
		"*.tmp,*.csv": true, "%.tmp": true, `.*\.tmp$`: true, "^tmp": true,
		"**/*.{tmp,csv}": false, "**/a[,]*": false, "./*.tmp,*.csv": false, "**/*_$folder$": false, "**/a%20b/**": false, "doe,jane.pdf": false,
	} {
		if _, err := pipeline.New(nil, inB("**"), pipeline.Options{Exclude: []string{glob}}); errors.Is(err, pipeline.ErrInvalid) != refused {
			t.Errorf("%s: got %v", glob, err)
		}
	}
}
