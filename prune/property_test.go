package prune_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/s3scan/s3scan/prune"
)

// A world files rows into hourly folders in one of the ways that people do.
type world struct {
	*rand.Rand
	config    prune.Config
	scope     prune.Scope
	format    string // of the date folders, for time.Format
	zone      *time.Location
	lag, lead time.Duration
	centre    time.Time
}

// A row has one column that is bound to a time, one that is a path key, and one that is neither.
type row struct {
	ts     time.Time
	n      int // negative for null
	status int
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 3))}
	w.lag, w.lead = pick(w.Rand, 0, 20*time.Minute, 26*time.Hour), pick(w.Rand, 0, 0, time.Hour)
	w.config.Spec = hourly
	switch seed % 6 {
	case 0:
		w.format = "year=2006/month=01/day=02/hour=15"
	case 1:
		w.format = "year=2006/month=1/day=2/hour=15"
	case 2:
		w.format, w.config.Path, w.scope.Segments = "2006/1/02/15", "{year}/{month}/{day}/{hour}", pick(w.Rand, 0, 6)
	case 3:
		w.format, w.config.Spec = "dt=20060102/h=15", "dt=day(ts), h=hour(ts)"
	case 4:
		w.format, w.config.Spec = "at=2006-01-02-15", "at=hour(ts)"
	default:
		w.format, w.config.Layout, w.scope = "2006/01/02/15", "firehose", prune.Scope{Layout: true, Prefix: "n=1/"}
	}
	w.config.Spec += fmt.Sprintf(", lag(ts, %.0fs), lead(ts, %dms)", w.lag.Seconds(), w.lead.Milliseconds())
	w.config.Timezone = pick(w.Rand, "UTC", "UTC", "Europe/Berlin", "Australia/Lord_Howe")
	var err error
	if w.zone, err = time.LoadLocation(w.config.Timezone); err != nil {
		t.Fatal(err)
	}
	// The ends of a year and of a leap month, and days on which those zones' clocks change.
	w.centre, _ = time.Parse(time.DateOnly, pick(w.Rand, "2024-01-01", "2024-03-01", "2024-03-31", "2024-10-27", "2024-04-07"))
	return w
}

// instant favours the edges of folders, where the mistakes are.
func (w *world) instant() time.Time {
	return w.centre.Add(time.Duration(w.IntN(120)-60)*time.Hour + pick(w.Rand, 0, 0, -1, 1, 20*time.Minute, 40*time.Minute))
}

func (w *world) key(r row, filed time.Time) string {
	n := fmt.Sprintf(pick(w.Rand, "%d", "%02d"), r.n)
	if r.n < 0 {
		n = "__HIVE_DEFAULT_PARTITION__"
	}
	if w.scope.Layout {
		n = "1"
	}
	return "n=" + n + "/" + filed.In(w.zone).Format(w.format) + "/f"
}

// The truth values of SQL, in an order that makes AND the least and OR the greatest.
const (
	no = iota
	null
	yes
)

// condition draws a filter, and the plain way to test a row against it.
func (w *world) condition(depth int) (string, func(row) int) {
	truth := map[bool]int{true: yes}
	op := pick(w.Rand, "==", "!=", "<", "<=", ">", ">=")
	holds := func(order int) int {
		return truth[order == 0 && op != "!=" && len(op) == 2 || order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order != 0 && op == "!="]
	}
	number := w.IntN(3)
	switch choice := w.IntN(7 + 12*min(depth, 1)); {
	case choice < 3:
		at := w.instant()
		return fmt.Sprintf("ts %s %q", op, at.Format(time.RFC3339Nano)), func(r row) int { return holds(r.ts.Compare(at)) }
	case choice == 3:
		return fmt.Sprintf("YEAR(ts) %s %d", op, 2023+number), func(r row) int { return holds(r.ts.Year() - 2023 - number) }
	case choice == 4:
		return fmt.Sprintf("status %s %d", op, number), func(r row) int { return holds(r.status - number) }
	case choice == 5:
		return "n IS NULL", func(r row) int { return truth[r.n < 0] }
	case choice == 6:
		return fmt.Sprintf("n %s %d", op, number), func(r row) int {
			if r.n < 0 {
				return null
			}
			return holds(r.n - number)
		}
	}
	left, a := w.condition(depth - 1)
	right, b := w.condition(depth - 1)
	switch w.IntN(4) {
	case 0:
		return "NOT (" + left + ")", func(r row) int { return yes - a(r) }
	case 1:
		return "(" + left + " OR " + right + ")", func(r row) int { return max(a(r), b(r)) }
	}
	return "(" + left + " AND " + right + ")", func(r row) int { return min(a(r), b(r)) }
}

func TestSweepNoFileWithAPassingRowIsDropped(t *testing.T) {
	var passed, dropped int
	for seed := range uint64(360) {
		w := newWorld(t, seed)
		var passes func(row) int
		w.config.Where, passes = w.condition(3)
		plan := compile(t, w.config)
		judge := plan.NewJudge(w.scope)
		for i := range 40 {
			r := row{w.instant(), w.IntN(4) - 1, w.IntN(3)}
			if w.scope.Layout {
				r.n = 1
			}
			f := prune.File{Key: w.key(r, r.ts.Add(pick(w.Rand, 0, w.lag, w.lag/2, -w.lead)))}
			v := judge.Why(f)
			if passes(r) == yes {
				passed++
				if !v.Kept {
					t.Fatalf("seed %d, %+v: %s holds %v, but %s", seed, w.config, f.Key, r, v.Rule)
				}
			} else if !v.Kept {
				dropped++
			}
			if fresh := plan.NewJudge(w.scope).Why(f); !reflect.DeepEqual(fresh.Partitions, v.Partitions) || fresh.Kept != v.Kept {
				t.Fatalf("seed %d: %s is %v after other keys, and %v alone", seed, f.Key, v, fresh)
			}
			if i%10 == 0 {
				checkGuide(t, judge, f)
			}
		}
	}
	if passed < 2000 || dropped < 2000 {
		t.Errorf("only %d rows passed and %d files were dropped", passed, dropped)
	}
}

func TestAWindowKeepsNoFileWithoutNeed(t *testing.T) {
	for seed := range uint64(48) {
		w := newWorld(t, seed)
		since := w.instant().Round(time.Minute)
		until := since.Add(pick(w.Rand, 10*time.Minute, 6*time.Hour, 48*time.Hour))
		w.config.Where = fmt.Sprintf("ts >= %q AND ts < %q", since.Format(time.RFC3339), until.Format(time.RFC3339))
		needed := map[string]bool{}
		for at := w.centre.Add(-96 * time.Hour); at.Before(w.centre.Add(144 * time.Hour)); at = at.Add(10 * time.Minute) {
			key := "n=1/" + at.In(w.zone).Format(w.format) + "/f"
			needed[key] = needed[key] || !at.Before(since.Add(-w.lead)) && at.Before(until.Add(w.lag))
		}
		judge := compile(t, w.config).NewJudge(w.scope)
		for key, want := range needed {
			if _, kept := judge.Keep(prune.File{Key: key}); kept != want {
				t.Fatalf("seed %d, %+v: %s: kept is %v", seed, w.config, key, kept)
			}
			// A folder that is not needed is never listed, and none above it claims to be open.
			blind := w.config.Path != "" && w.scope.Segments == 0
			if want || blind {
				continue
			}
			if judge.Below(key).Verdict != prune.Dead {
				t.Fatalf("seed %d, %+v: %s is not dead", seed, w.config, key)
			}
			for n := range len(key) {
				if strings.HasSuffix(key[:n], "/") && judge.Below(key[:n]).Verdict == prune.Open {
					t.Fatalf("seed %d, %+v: %s is open above %s", seed, w.config, key[:n], key)
				}
			}
		}
	}
}
