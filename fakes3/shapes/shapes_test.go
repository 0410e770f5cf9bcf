package shapes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/fakes3/shapes"
)

func Example() {
	keys, err := shapes.New("counters", 1000)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(keys.Len(), keys.Key(0), keys.Key(1))
	// Output: 1000 images/img1.jpg images/img10.jpg
}

func all(keys fakes3.Keys) []string {
	list := make([]string, keys.Len())
	for i := range list {
		list[i] = keys.Key(i)
	}
	return list
}

func TestShapesAreExactSortedAndRepeatable(t *testing.T) {
	names := shapes.Names()
	for seed := range 25 {
		names = append(names, fmt.Sprint("random-", seed))
	}
	for _, name := range names {
		for _, n := range []int{0, 1, 1500} {
			if name == "gotree" && n < 1500 {
				continue // each call reads the whole tree
			}
			keys, err := shapes.New(name, n)
			if err != nil {
				t.Fatal(err)
			}
			list := all(keys)
			if len(list) != n {
				t.Errorf("%s: %d keys, want %d", name, len(list), n)
			}
			for i, key := range list {
				if key == "" || len(key) > 1024 || !utf8.ValidString(key) || i > 0 && key <= list[i-1] {
					t.Fatalf("%s: key %d, %q, is invalid or out of order", name, i, key)
				}
			}
			if again, _ := shapes.New(name, n); !slices.Equal(all(again), list) {
				t.Errorf("%s: a second call gave other keys", name)
			}
		}
	}
}

func TestComputedShapesReachABillion(t *testing.T) {
	const n = 1_000_000_000
	for _, name := range []string{"flat", "users", "flowlogs", "cloudtrail"} {
		keys, err := shapes.New(name, n)
		if err != nil || keys.Len() != n {
			t.Fatalf("%s: %v", name, err)
		}
		for i := 1; i < n; i += 999_983 {
			if keys.Key(i-1) >= keys.Key(i) {
				t.Fatalf("%s: %q before %q", name, keys.Key(i-1), keys.Key(i))
			}
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for _, c := range []struct {
		name string
		n    int
		want string
	}{{"flta", 1, "flat"}, {"random-x", 1, "random-7"}, {"flat", -1, "0 to"}, {"words", 1e9, "20000000"}} {
		if _, err := shapes.New(c.name, c.n); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("New(%q, %d) = %v, want an error with %q", c.name, c.n, err, c.want)
		}
	}
}
