package state

import (
	"maps"
	"slices"
)

// A ration is the share of a limit that goes to objects which have failed, so that they cannot starve the
// rest: what is left by the objects that wait for their first attempt. Those that have failed least get it.
// The nil ration allows all.
type ration map[int]int64 // how many may be given, by their attempts

// rationOf takes the number of failed objects by their attempts.
func rationOf(failed map[int]int64, room int64) ration {
	r := ration{}
	for _, attempts := range slices.Sorted(maps.Keys(failed)) {
		r[attempts] = min(failed[attempts], room)
		room -= r[attempts]
	}
	return r
}

func (r ration) take(attempts int) bool {
	if r == nil || attempts == 0 {
		return true
	}
	r[attempts]--
	return r[attempts] >= 0
}
