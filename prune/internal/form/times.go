package form

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A run is the parts that give one time. The next starts where a unit comes again.
type run []*Piece

func runsOf(segments []Segment) (runs []run) {
	var given uint
	for i, p := range pieces(segments, Time) {
		if i == 0 || p.Counts() || given&(p.field.units()|1) != 0 { // a count has the first bit
			runs, given = append(runs, nil), 0
		}
		runs[len(runs)-1], given = append(runs[len(runs)-1], p), given|p.field.units()
	}
	return runs
}

func (r run) units() (units uint) {
	for _, p := range r {
		units |= p.field.units()
	}
	return units
}

// checkTimes returns a part of a time that lacks a coarser one, or cannot go with the others. It also marks
// where a time is given anew, as by a file's name that repeats the date of its folder.
func checkTimes(template string, segments []Segment) (_ *Piece, problem string) {
	var known uint
	runs := runsOf(segments)
	for _, r := range runs {
		if r[0].Counts() {
			continue
		}
		coarsest := slices.MinFunc(r, func(a, b *Piece) int { return int(a.Unit()) - int(b.Unit()) }).Unit()
		if r[0].Text == "{MM}" && len(r) < 3 && r.units()&(1<<timeline.Year|1<<timeline.Day) == 0 && known>>timeline.Hour == 1 {
			return r[0], "{MM} is the month: for the minute, write {mm}"
		}
		r[0].field.resets, known = coarsest, known&(1<<coarsest-1)|r.units()
		year := slices.IndexFunc(r, func(p *Piece) bool { return p.Unit() == timeline.Year })
		weekly := r.units()&fields["ww"].units() != 0
		for i, p := range r {
			p.field.unspelled, p.field.ofWeeks = year > 2 && i < year, weekly
			if weekly && i != year && p.field.group != week {
				return p, "a week goes with its year alone: write * for this, or give the whole date again, as in {yyyy}/W{ww}/{yyyy}-{MM}-{dd}/"
			}
			for u := timeline.Year; u < p.Unit(); u++ {
				if known&(1<<u) == 0 && u == timeline.Month && p.Text == "{mm}" {
					return p, "{mm} is the minute, and the template has no month: for that, write {MM}"
				} else if known&(1<<u) == 0 {
					return p, fmt.Sprintf("%s needs the coarser parts, and the template has no %s: a full time is {yyyy}-{MM}-{dd}-{HH}-{mm}-{ss}", p.Text, u)
				}
			}
		}
	}
	return markPeriod(template, runs)
}

var endWord = regexp.MustCompile(`(?i)(^|[^a-z])(end|to|until)([^a-z/][^/]*|date.?)?$`)

// markPeriod finds two times that are the ends of a period: they have the same finest unit, and are in one
// name, or the second is called the end.
func markPeriod(template string, runs []run) (_ *Piece, problem string) {
	for i := 1; i < len(runs); i++ {
		start, end := runs[i-1], runs[i]
		between := template[start[len(start)-1].offset:end[0].offset]
		name, _, _ := strings.Cut(template[end[0].offset:], "/")
		n := len(end)
		if called := endWord.MatchString(between); !called && strings.Contains(between, "/") {
			continue
		} else if !called {
			for end[n-1].offset >= end[0].offset+len(name) {
				n--
			}
		}
		if bits.Len(start.units()) != bits.Len(end[:n].units()) {
			continue
		}
		if later := slices.Concat(end[n:], slices.Concat(runs[i+1:]...)); len(later) > 0 {
			return later[0], "a time after both ends of a period tells nothing of its rows: write * for it"
		}
		for _, p := range slices.Concat(runs...) {
			if p.field.role, p.field.unspelled = opens, true; p.offset > end[0].offset {
				p.field.role = closes
			}
		}
		end[0].field.role = turns
	}
	return nil, ""
}
