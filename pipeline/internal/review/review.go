// Package review follows a pass to see whether each part of its question does its job.
package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/s3scan/s3scan/pipeline/internal/origin"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A Review is of one pass. Check, Warnings, Notes and WhyEmpty may be called at any time. The rest is
// for the stage that it names, or for when the stages have ended.
type Review struct {
	q      *question.Question
	clues  *question.Clues
	origin origin.Reader
	// whole says that the pass lists all that is selected, so what it does not see is not there.
	whole bool
	// checked says that another pass has seen the path keys that the question hangs on.
	checked bool
	lacking atomic.Pointer[string]

	trees      map[int]bool // the jobs whose layout has been seen
	unfiltered *question.Selector
	absentTree atomic.Pointer[string]

	doubted map[string]bool // the exclusions that are in doubt
}

// New starts the review of a pass.
func New(q *question.Question, clues *question.Clues, from origin.Reader, d record.Demand) *Review {
	return &Review{
		q: q, clues: clues, origin: from, whole: d.Shares == nil, checked: d.Part || d.Shares != nil && d.Checked, trees: map[int]bool{}, unfiltered: q.Unfiltered().NewSelector(),
		doubted: map[string]bool{},
	}
}

// Warnings returns those so far about the question.
func (r *Review) Warnings() []string {
	doubts, warnings := r.clues.Said()
	if r.q.Superset {
		warnings = append(doubts, warnings...)
	}
	return record.AppendNew(r.q.Warnings(), warnings...)
}

// Check returns a [*record.DoubtError] for the first doubt so far, or a [*record.StrictError] if the question
// is strict and has a warning.
func (r *Review) Check() error {
	if why := r.q.Plan.Doubt(); why != "" {
		return &record.DoubtError{Why: why}
	}
	if doubts, _ := r.clues.Said(); len(doubts) > 0 && !r.q.Superset {
		return &record.DoubtError{Why: doubts[0]}
	}
	if !r.q.Strict {
		return nil
	}
	return r.q.Refuse(r.Warnings()...)
}

// Notes returns what has been found out about the question that is no cause for a warning.
func (r *Review) Notes() (notes []string) {
	if keys := r.q.Plan.TimeKeys(); len(keys) > 0 {
		notes = append(notes, "the window goes by the folders "+strings.Join(keys, "=/")+"=/")
	}
	if table := r.clues.Table(); table != "" {
		notes = append(notes, table)
	}
	return notes
}

// Waits reports whether the question hangs on a path key that has not turned up yet, so that objects must be held back.
func (r *Review) Waits() bool { return !r.checked && r.q.Plan.Awaits() }

// SeeLack notes an object that was dropped for want of such a key.
func (r *Review) SeeLack(key string) { r.lacking.CompareAndSwap(nil, new(strings.Clone(key))) }

// Lacking returns the first key of those, or "".
func (r *Review) Lacking() string { return *cmp.Or(r.lacking.Load(), new("")) }

// NeverSeen is the refusal of a pass that has waited in vain, among keys such as these.
func (r *Review) NeverSeen(keys ...string) error {
	return &record.DoubtError{Why: fmt.Sprintf("in keys such as %q, %s", keys[0], r.q.Plan.Awaited(r.q.Sources[0].Prefix, keys...))}
}

// Resumable reports whether a pass that went on from here could give the verdict that this one would.
// It is for the last stage.
func (r *Review) Resumable() bool {
	return !r.q.Strict || !r.whole || r.q.Plan.Settled()
}

// Finish gives the warnings that only the end can tell, and then returns what Check does. The shares
// are those that were listed, and cut says that the consumer took only the first of their objects.
func (r *Review) Finish(ctx context.Context, shares []record.Share, cut, saved bool) error {
	if r.whole && (!cut || r.q.Superset) {
		r.q.Plan.Finish()
	}
	if !cut || r.q.Strict && !saved {
		r.checkTrees(ctx, shares)
		r.checkPadding(ctx, !r.whole)
	}
	if err := ctx.Err(); err != nil && (r.q.Strict || !cut && r.q.Dataset.Layout != "") { // a look may have been cut short
		return err
	}
	return r.Check()
}

// Ahead makes the looks of Finish for shares that others will list, each too little to tell.
func (r *Review) Ahead(ctx context.Context, shares []record.Share) error {
	r.checkTrees(ctx, shares)
	r.checkPadding(ctx, true)
	return cmp.Or(ctx.Err(), r.Check())
}

// SeeDoubt notes an object that an exclusion would hide to another tool. It is for the last stage.
func (r *Review) SeeDoubt(job int, key string, v question.Verdict) {
	if typed := r.q.Doubted(v); !r.doubted[typed] && len(r.doubted) < question.MostDoubts {
		r.doubted[typed] = true
		r.clues.Doubt(r.q.Misread(job, key, v))
	}
}
