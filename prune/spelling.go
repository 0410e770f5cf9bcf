package prune

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// onEitherSpelling is onKey for a folder that Iceberg would read as other. Nobody has said which wrote it.
func (n *node) onEitherSpelling(part, other *Partition, zone *time.Location) *node {
	as := n.onKey(part, zone)
	_, _, isTime := timeline.ParseTime(part.Value, zone)
	if isTime || as.kind != constant || as == n.onKey(other, zone) || n.test.spells(part.Value) {
		return as
	}
	folder := part.quote()
	return inDoubt(n, "iceberg", func() string {
		return fmt.Sprintf("whether %s passes %s depends on who wrote it: give --partition-detection iceberg, in which + is a space and null is null, "+
			"or --partition-detection hive, in which they are as written", folder, n)
	})
}

// spells reports whether the test has the value as it is written.
func (t *test) spells(value string) bool {
	if t.list != nil {
		return slices.ContainsFunc(t.list.texts[plain(value)], func(n *node) bool { return n.test.spells(value) })
	}
	return t.op != filter.IsNull && (t.value.Text == value || t.op == filter.Like && strings.Contains(t.value.Text, "+"))
}

// A nearMiss follows a test for equality with text, to see if any object has its value.
type nearMiss struct {
	hit  flag
	near atomic.Pointer[Partition] // a folder that differs only in how the value is written
}

// plain takes from a value what people overlook: letter case and leading zeros.
func plain(value string) string { return strings.ToLower(strings.TrimLeft(value, "0")) }

// noteValue is told of each value of a path key. The folder may be one that does not exist.
func (r *keyRole) noteValue(part *Partition, exists bool) {
	for _, t := range r.wanted[plain(part.Value)] {
		if part.Value != t.value.Text && t.miss.near.Load() == nil {
			t.miss.near.Store(&Partition{Name: strings.Clone(part.Name), Value: strings.Clone(part.Value)})
		} else if part.Value == t.value.Text && (exists || t.op == filter.Ne) { // no object of that folder may be judged
			t.miss.hit.set()
		}
	}
}

// misspelled returns a warning if a text in the filter has matched nothing, and either nearly matched a
// folder, or is one of several of which another has matched.
func (p *Plan) misspelled() string {
	found, spelled := map[string]bool{}, map[string]bool{}
	for _, n := range p.equalities {
		found[n.column], spelled[n.test.value.Text] = found[n.column] || n.test.miss.hit.Load() && n.test.op == filter.Eq, true
	}
	var missing []*node
	for _, n := range p.equalities {
		t := n.test
		if near := t.miss.near.Load(); near != nil && !t.miss.hit.Load() && !spelled[near.Value] {
			if t.op == filter.Ne {
				return fmt.Sprintf("%s leaves out nothing, and %s passes only for its spelling: write %.80q", t.text, near.quote(), near.Value)
			}
			return fmt.Sprintf("no folder passes %s, and %s fails only for its spelling: write %.80q", t.text, near.quote(), near.Value)
		} else if found[n.column] && !t.miss.hit.Load() && t.op == filter.Eq {
			missing = append(missing, n)
		}
	}
	if missing == nil {
		return ""
	}
	return "nothing was found for " + listTests(missing)
}

// classes are the storage classes of the three clouds.
var classes = strings.Fields(`STANDARD STANDARD_IA ONEZONE_IA INTELLIGENT_TIERING GLACIER GLACIER_IR DEEP_ARCHIVE REDUCED_REDUNDANCY
	EXPRESS_ONEZONE NEARLINE COLDLINE ARCHIVE MULTI_REGIONAL REGIONAL PREMIUM HOT COOL COLD`)

// classLike returns the class that a name which is none was likely meant for, or "".
func classLike(name string) string {
	if i := slices.IndexFunc(classes, func(class string) bool { return nearly(name, class) }); i >= 0 && !slices.Contains(classes, name) {
		return classes[i]
	}
	return ""
}

// nearly reports whether two names differ only in letter case, punctuation or one slip.
func nearly(typed, name string) bool {
	a, b := bare(typed), bare(name)
	return a == b || len(typed) > 2 && len(a) <= len(b)+utf8.UTFMax && edlib.OSADamerauLevenshteinDistance(a, b) == 1
}
