package prune

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestSweepAListJudgesAsItsValuesDo(t *testing.T) {
	literals := strings.Fields(`7 07 8.0 -1 "7" "x" "X" "" true "2024-03-15" "2024-03" "20240316" "2024-03-17-10" "2024-03-18T10:30:00Z" "2024-03-19"::datetime`)
	values := strings.Fields(`7 007 8 9 x X y TRUE 2024-03-15 2024-3-15 2024-03-15-04 20240316 2024-03 2024-03-17 2024-03-18 2024-03-19 2024-03-18T10:30:00Z 2025-01-01 ` + hiveNull)
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 4))
		var list []string
		for range 1 + r.IntN(3) {
			list = append(list, literals[r.IntN(len(literals))])
		}
		short := "(" + strings.Join(list, ", ") + ")"
		long := "(" + strings.Repeat(strings.Join(list, ", ")+", ", longList) + list[0] + ")"
		for _, subject := range []string{"k IN ", "k NOT IN ", "_file.name IN ", "_file.name NOT IN "} {
			var judges []*Judge
			for _, where := range []string{subject + short, subject + long} {
				plan, err := Compile(Config{Where: where, Timezone: []string{"", "Asia/Tokyo"}[seed%2]})
				if err != nil {
					t.Fatal(err)
				}
				judges = append(judges, plan.NewJudge(Scope{}))
			}
			for _, value := range values {
				f := File{Key: "k=" + value + "/" + value}
				if want, got := judges[0].Why(f).Kept, judges[1].Why(f).Kept; got != want {
					t.Fatalf("%s%s on %s: kept is %v as a long list", subject, short, value, got)
				}
			}
		}
	}
}

func TestAValueMeetsFewOfALongList(t *testing.T) {
	day := func(i int) string { return time.Unix(int64(i)*86400, 0).UTC().Format(time.DateOnly) }
	for quote, value := range map[string]func(int) string{
		"":  func(i int) string { return fmt.Sprint(i) },
		"'": func(i int) string { return fmt.Sprint("id-", i) },
		`"`: day,
	} {
		literals := make([]string, 8000)
		for i := range literals {
			literals[i] = quote + value(i) + quote
		}
		plan, err := Compile(Config{Where: "id IN (" + strings.Join(literals, ",") + ")"})
		if err != nil {
			t.Fatal(err)
		}
		l := plan.root.test.list
		if n := len(l.near(value(4000))) + len(l.during(value(4000), time.UTC)); n == 0 || n > 40 {
			t.Errorf("%s meets %d tests", value(4000), n)
		}
	}
}
