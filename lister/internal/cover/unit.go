package cover

import (
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

// A Unit is the keys of a range, less those in Done. Checkpoints and shard plans hold its JSON.
type Unit struct {
	Kind Kind `json:"kind"`
	keys.Range

	// ByToken marks a unit that is listed from its start by token, and never with StartAfter.
	// It is done or not done.
	ByToken bool `json:"by_token,omitempty"`

	// Done holds the stretches already delivered, in order. Two stretches become one when the
	// edge between them has been checked, so each edge here is still unchecked.
	Done []Stretch `json:"done,omitempty"`
}

// A Kind says how a unit is asked for.
type Kind string

// The kinds of unit.
const (
	Tree   Kind = "tree"   // everything below the prefix, without a delimiter
	Folder Kind = "folder" // one level, with a delimiter; each subfolder becomes a unit
	Key    Kind = "key"    // the one object named by the prefix, which must exist
)

// A Stretch is a run of keys, from First to Last inclusive, that the server listed one after
// another. An empty First is the start of the unit.
type Stretch struct {
	First string `json:"first"`
	Last  string `json:"last"`
}

// part returns as much of u as lies in r, which is within its range.
func (u Unit) part(r keys.Range) Unit {
	n := Unit{Range: r, Kind: Tree}
	for _, d := range u.Done {
		if d.First <= r.Last() && d.Last >= r.Prefix && d.Last > r.After {
			n.Done = append(n.Done, d)
		}
	}
	n.ByToken = u.ByToken && len(n.Done) > 0
	return n
}

// with returns u with one more stretch done.
func (u Unit) with(d Stretch) Unit {
	u.Done = append(slices.DeleteFunc(slices.Clone(u.Done), func(e Stretch) bool { return d.holds(e.First, e.Last, false) }), d)
	slices.SortStableFunc(u.Done, func(a, b Stretch) int { return strings.Compare(a.First, b.First) })
	return u
}

// holds reports whether all of [first, last] lies in the stretch. Unless the server is known to
// list in byte order, it may be walking a file system, and then a stretch holds only what lies
// between its ends in both orders.
func (d Stretch) holds(first, last string, byteOrder bool) bool {
	if byteOrder {
		return d.First <= first && last <= d.Last
	}
	if stem, ok := strings.CutSuffix(last, keys.Top); ok && last <= d.Last {
		last = stem // a folder is on one side of a bound that is not inside it
	}
	return keys.InBothOrders(d.First, first) && keys.InBothOrders(last, d.Last)
}

// wants reports whether u has a key, not yet delivered, in [first, last].
func (u *Unit) wants(first, last string, byteOrder bool) bool {
	return last > u.After && first <= u.Last() && !slices.ContainsFunc(u.Done, func(d Stretch) bool { return d.holds(first, last, byteOrder) })
}

// gaps returns what lies between the stretches of u, in byte order.
func (u *Unit) gaps() (gaps []*Gap) {
	after := u.After
	for _, d := range u.Done {
		if until := min(keys.Before(d.First), u.Last()); until > after {
			gaps = append(gaps, &Gap{after: after, until: until, next: d.First})
		}
		after = max(after, d.Last)
	}
	if after < u.Last() {
		gaps = append(gaps, &Gap{after: after, until: u.Last()})
	}
	return gaps
}

// Left returns the ranges of u that are not done. It is exact only in byte order.
func (u Unit) Left() (left []keys.Range) {
	for _, g := range u.gaps() {
		left = append(left, g.in(u.Range))
	}
	return left
}
