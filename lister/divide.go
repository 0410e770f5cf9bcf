package lister

import (
	"strings"

	"github.com/s3scan/s3scan/lister/internal/cover"
)

// Divide deals w out into at most n disjoint shares, none of them finished, that together are w.
// It makes no request, so it parts only what a run has already cut: the Work of a [Position].
func (w Work) Divide(n int) []Work {
	var units []Unit
	for _, u := range w.Units {
		if !w.hasExactStretches(u) {
			units = append(units, u)
			continue
		}
		for _, r := range u.Left() {
			units = append(units, Unit{Kind: cover.Tree, Range: r})
		}
	}
	shares := make([]Work, min(max(1, n), len(units)))
	for i := range shares {
		shares[i], shares[i].Units = w, nil
	}
	for i, u := range units {
		share := &shares[i%len(shares)]
		share.Units = append(share.Units, u)
	}
	return shares
}

// hasExactStretches reports whether each stretch of u holds just the keys between its ends. The
// orders that servers are known to have differ only where there are subfolders.
func (w Work) hasExactStretches(u Unit) bool {
	if u.Kind != cover.Tree || u.ByToken || w.Fallback != "" || len(u.Done) == 0 {
		return false
	}
	for _, d := range u.Done {
		ends := strings.TrimPrefix(d.First, u.Prefix) + strings.TrimPrefix(d.Last, u.Prefix)
		if !w.ByteOrder && strings.Contains(ends, "/") {
			return false
		}
	}
	return true
}
