// Package origin gives the objects that a question is asked of: those of a store, or of a saved listing.
package origin

import (
	"context"
	"sync"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// An Origin may give too much, and never too little.
type Origin interface {
	// Describe states what is true of its streams, and what it cannot do for a question.
	Describe(q *question.Question) (record.Fields, record.Terms)
	// Open starts a pass, with figures and budgets of its own. It makes no request.
	Open(q *question.Question, clues *question.Clues, d record.Demand) (Reader, error)
	// Renew has the next pass see what is there now.
	Renew(ctx context.Context) error
}

// A Reader is one pass over an origin. Its errors are those of a [lister.Lister].
type Reader interface {
	// Reach ends the work of the optional shares that are empty or denied.
	Reach(ctx context.Context, shares []record.Share) error
	// Read calls deliver with each page, one at a time. A page's Job is the index of its share.
	Read(ctx context.Context, shares []record.Share, deliver func(lister.Page) error) error
	// Uploads gives the unfinished uploads that the question would select if they were objects.
	Uploads(ctx context.Context, emit func([]record.Object) error) error
	// Report has the origin's figures and warnings, its time, and what it did not list.
	Report() record.Report

	// Coverage returns what the question's list holds of the bucket, given what it holds of the origin.
	Coverage(record.Coverage) record.Coverage
	// Overlooks returns a doubt if an object may exist although Read has not given it. It needs Demand.Absences.
	Overlooks(bucket, key string) error

	// Unmarked returns those of the folders that do not hold Demand.Marker, once Read has ended.
	Unmarked(ctx context.Context, bucket string, folders []string) ([]string, error)
	// Look returns a key in the shares that another question selects, if Read has given none. Otherwise
	// absent says whether there is sure to be none.
	Look(ctx context.Context, q *question.Question, shares []record.Share) (found *question.Finding, absent bool)
	// First returns the first key under a prefix, which is "" if there is none, and whether it can tell.
	First(ctx context.Context, bucket, prefix string) (key string, known bool)
}

// findings is the part of a Report that a Reader fills in as it goes.
type findings struct {
	mu     sync.Mutex
	report record.Report
}

func (f *findings) note(change func(*record.Report)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.report)
}

func (f *findings) warn(warning string) {
	f.note(func(r *record.Report) { *r = record.Warned(*r, warning) })
}

func (f *findings) sofar() (report record.Report) {
	f.note(func(r *record.Report) { report = *r })
	return report
}
