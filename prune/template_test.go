package prune_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/prune"
)

func TestABadTemplateIsRefusedWithItsPlace(t *testing.T) {
	for template, want := range map[string]string{
		"{yyyy}/{MM":         `position 8, near "{MM": the } is missing`,
		"é/yyyy}/":           "position 7",
		"{a}{b}/":            "position 4, near \"{b}/\": nothing shows where {a} ends",
		"*{yyyy}":            "nothing shows where * ends",
		"{yyyy}{M}{d}/":      "nothing shows where {M} ends",
		"{yyyy}/{mm}/{dd}/":  "position 8, near \"{mm}/{dd}/\": {mm} is the minute, and the template has no month",
		"{YYYY}/{MM}/{DD}/":  "{YYYY} is a path key, and no part of the time: for that, write {yyyy}",
		"a/{YYYY}{MM}{DD}/":  `position 3, near "{YYYY}{MM}{DD}/": {YYYY} is a path key`,
		"{year}{month}/":     "for that, write {yyyy}",
		"{year}/{MM}/":       "for that, write {yyyy}",
		"{yyyy/MM/dd}/":      "its own braces",
		"{MM}/{dd}/":         "has no year",
		"{yyyy-MM-dd}/":      "its own braces",
		"{a}/{a}/":           "position 5",
		"{eu,us}/{yyyy}/":    "braces hold one name",
		"**/{yyyy}/":         "one * for each folder",
		"/{yyyy}/":           "starts below the root",
		"{app}/{year}/{day}": "the layout has none: write it as in {yyyy}",
		"yyyy/MM/dd":         "or a template such as",

		strings.Repeat("{a}", 400): "the limit is",
	} {
		if _, err := prune.Compile(prune.Config{Layout: template, Since: "6h"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", template, err, want)
		}
	}
}

func TestATemplateSpellsTheWindow(t *testing.T) {
	for _, c := range []struct{ layout, prefix, want string }{
		{"{d}.{M}.{yyyy}/", "", "1.3.2024/ 29.2.2024/"},
		{"{yyyy}/{DDD}/{H}/", "", "2024/060/23/ 2024/061/0/"},
		{"x{epoch_second}.", "x", "x17092476 x17092477 x17092478 x17092479 x1709248 x1709249 x1709250 x17092510 x17092511 x17092512"},
		{"cloudfront", "", "up to ."},
		{"cloudfront", "E2", "up to ."},
		{"cloudfront", "E2AB.", "E2AB.2024-02-29-23. E2AB.2024-03-01-00."},
		{"cloudfront", "E2AB.2024-03", "E2AB.2024-03-01-00."},
		{"{a}_v{b}_{yyyy}", "x_", "x_v"},
		{"s3access", "", "up to -"},
		{"s3access", "2024-02-", "2024-02-29-23-"},
	} {
		o := compile(t, prune.Config{Layout: c.layout, Since: "2024-02-29T23:00", Until: "2024-03-01T00:01:40"}).NewJudge(prune.Scope{Layout: true}).Below(c.prefix)
		got := strings.Join(o.Next, " ")
		if o.Separator != "" {
			got += "up to " + o.Separator
		}
		if got != c.want || o.Verdict != prune.Mixed {
			t.Errorf("%s: below %q is %v, %s", c.layout, c.prefix, o.Verdict, got)
		}
	}
}

// drawTemplate returns a template with a name and a time, how to write a key by it, and the time's unit.
func drawTemplate(r *rand.Rand) (template string, write func(name string, at time.Time) string, unit time.Duration) {
	parts := []string{"{yyyy}", pick(r, "{MM}", "{M}"), pick(r, "{dd}", "{d}"), pick(r, "{HH}", "{H}"), "{mm}", "{ss}"}
	n := 3 + r.IntN(4)
	parts, unit = parts[:n], []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}[n-3]
	switch r.IntN(12) {
	case 0, 1:
		parts = append([]string{"{yyyy}", "{DDD}"}, parts[3:]...)
	case 2:
		parts, unit = []string{"{epoch_second}"}, time.Second
	case 3:
		parts, unit = []string{"{epoch_millis}"}, time.Millisecond
	case 4:
		parts[0], parts[1] = parts[1], parts[0]
	case 5:
		if n > 3 {
			slices.Reverse(parts)
		}
	case 6:
		parts = append([]string{"{yyyy}", "{MM}"}, parts...)
	}
	i := r.IntN(len(parts) + 1)
	parts = append(parts[:i:i], append([]string{"{name}"}, parts[i:]...)...)
	template = pick(r, "", "", "k=", "logs/", "*/")
	for i, part := range parts {
		template += part
		if padded := len(part) > 3 && part != "{name}"; !padded && i < len(parts)-1 || r.IntN(4) > 0 {
			template += pick(r, "/", "/", "-", ".", "_T", "é", "/h=")
		}
	}
	return template, func(name string, at time.Time) string {
		return strings.NewReplacer("{name}", name, "*", "any", "{yyyy}", at.Format("2006"), "{MM}", at.Format("01"), "{M}", at.Format("1"),
			"{dd}", at.Format("02"), "{d}", at.Format("2"), "{DDD}", at.Format("002"), "{HH}", at.Format("15"), "{H}", fmt.Sprint(at.Hour()),
			"{mm}", at.Format("04"), "{ss}", at.Format("05"), "{epoch_second}", fmt.Sprint(at.Unix()), "{epoch_millis}", fmt.Sprint(at.UnixMilli()),
		).Replace(template)
	}, unit
}

func TestSweepATemplateSelectsWhatAPlainFilterDoes(t *testing.T) {
	var kept, dropped int
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 5))
		template, write, unit := drawTemplate(r)
		centre, _ := time.Parse(time.DateOnly, pick(r, "2024-01-01", "2024-03-01", "2023-10-01", "2023-10-10"))
		step := pick(r, time.Second, 7*time.Minute, time.Hour, 24*time.Hour)
		instant := func() time.Time {
			return centre.Add(time.Duration(r.IntN(24)-12)*step + pick(r, 0, 0, -time.Millisecond))
		}
		since, lag := instant(), pick(r, 0, time.Second, 90*time.Minute)
		until := since.Add(time.Duration(1+r.IntN(12)) * step)
		config := prune.Config{Layout: template, Since: since.Format(time.RFC3339Nano), Until: until.Format(time.RFC3339Nano), Spec: fmt.Sprintf("lag(ts, %.0fs)", lag.Seconds())}
		if r.IntN(4) == 0 {
			config.Until, until = "", until.AddDate(100, 0, 0)
		}
		if r.IntN(2) == 0 {
			config.Where = `name != "b"`
		}
		judge := compile(t, config).NewJudge(prune.Scope{Layout: true})
		for i := range 30 {
			name, at := pick(r, "a", "ab", "b"), instant().Truncate(unit)
			key := write(name, at)
			if !strings.HasSuffix(template, "{name}") {
				key += pick(r, "f", "x")
			}
			f := prune.File{Key: key + pick(r, "", "/deeper/f")}
			want := at.Add(unit).After(since) && at.Add(-lag).Before(until) && (config.Where == "" || name != "b")
			if v := judge.Why(f); v.Kept != want {
				t.Fatalf("seed %d, %+v: %s: kept is %v: %s", seed, config, f.Key, v.Kept, v.Rule)
			}
			if !want {
				if dropped++; judge.Below(f.Key+"/").Verdict != prune.Dead {
					t.Fatalf("seed %d, %+v: %s is not dead", seed, config, f.Key)
				}
			} else if kept++; i%5 == 0 {
				checkGuide(t, judge, f)
			}
		}
	}
	if kept < 250 || dropped < 250 {
		t.Errorf("%d keys were kept and %d dropped", kept, dropped)
	}
}

func TestMomentsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"1w": "2024-03-08T12", "yesterday": "2024-03-14T00", "Today": "2024-03-15T00", "6 hours ago": "2024-03-15T06",
		"1 day 2 hrs": "2024-03-14T10", "90 min": "2024-03-15T10:30", "2024-3-5": "2024-03-05T00",
	} {
		if got := compile(t, prune.Config{Spec: daily, Since: typed}).Explain(prune.Scope{}).Filter; !strings.Contains(got, "from "+want) {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("{a}.{yyyy}-{M}-{d}", "x.2024-3-15.gz")
	f.Add("day={yyyy}{DDD}/*/{epoch_second}", "day=2024075/n=1/1710500400/f")
	f.Fuzz(func(t *testing.T, template, key string) {
		exercise(t, prune.Config{Layout: template, Since: "6h", Where: `a != "b" AND day > 3`}, prune.Scope{Layout: true}, key)
	})
}
