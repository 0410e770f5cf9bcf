package origin

import (
	"cmp"
	"context"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/lister/local"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// A Store is the origin that is listed.
type Store struct {
	// Lister is never run itself: that of each pass is made from it. It is nil if there is no client.
	Lister *lister.Lister
	Effort lister.Options
	Hints  *record.Hints
}

// Describe implements [Origin].
func (Store) Describe(*question.Question) (record.Fields, record.Terms) {
	return record.AllFields, record.Terms{}
}

// Renew implements [Origin].
func (Store) Renew(context.Context) error { return nil }

// Open implements [Origin].
func (s Store) Open(q *question.Question, clues *question.Clues, d record.Demand) (Reader, error) {
	switch bucket := q.Sources[0].Bucket; {
	case q.InS3() && (s.Lister == nil || s.Lister.Conn().Client() == nil):
		return nil, refusal.Errorf("the scan has no S3 client: give New one, such as NewClient's")
	case q.InS3():
	case s.Effort.Drivers.For(bucket) == nil:
		return nil, refusal.Errorf("the scan has no driver for %q: give it one in Options.Drivers", bucket+"/")
	case d.Uploads:
		return nil, refusal.Errorf("unfinished uploads are listed in S3 alone, and %q is not there: leave out --uploads", bucket+"/")
	case q.TestsRestored():
		return nil, refusal.Errorf("only S3 says which objects are restored, and %q is not there: leave out the test of _file.restored", bucket+"/")
	}
	r := &listing{clues: clues, q: q, demand: d, effort: s.Effort, hints: cmp.Or(d.Hints, s.Hints), guides: q.NewGuides(clues)}
	r.effort.Thrifty, r.effort.PositionEvery = r.effort.Thrifty || d.Limit > 0, d.PositionEvery
	if r.report.Time = q.Now; q.AsOf != "" && q.Then.Before(q.Now) {
		r.report.Time = q.Then.UTC()
	}
	r.markers.name = d.Marker
	var err error
	r.lister, err = s.Lister.With(r.effort)
	return r, refusal.All(err)
}

// Bare reports whether a pass lists local files by name alone, which saves a stat of each.
func Bare(q *question.Question, d record.Demand) bool {
	return q.Sources[0].Bucket == local.Bucket && d.Plain && (d.Fields|d.Shows|q.Tests())&^(record.FieldKey|record.FieldBucket) == 0
}

// A listing is the Reader of a Store.
type listing struct {
	clues *question.Clues
	findings
	markers markers
	q       *question.Question
	demand  record.Demand
	effort  lister.Options
	lister  *lister.Lister
	guides  *question.Guides
	hints   *record.Hints // nil if none are kept
}

func (r *listing) Report() record.Report {
	report := record.Warned(r.sofar(), r.lister.Warnings()...)
	report.Stats.Stats = r.lister.Stats()
	return report
}

func (r *listing) Read(ctx context.Context, shares []record.Share, deliver func(lister.Page) error) error {
	jobs := make([]lister.Job, len(shares))
	for i, share := range shares {
		jobs[i] = r.guides.Job(share)
		jobs[i].Bare = Bare(r.q, r.demand)
	}
	if err := r.giveHints(ctx, shares, jobs); err != nil {
		return err
	}
	if next := deliver; r.demand.Marker != "" {
		deliver = func(page lister.Page) error {
			for i := range page.Objects {
				r.markers.see(jobs[page.Job].Bucket, page.Objects[i].Key)
			}
			return next(page)
		}
	}
	deliver, keepWalks := r.giveWalks(jobs, deliver)
	defer keepWalks()
	if r.hints == nil || r.demand.Shares != nil || r.demand.Limit > 0 { // whether that is listed to its end is chance
		return r.run(ctx, shares, jobs, deliver)
	}
	var sample keySample
	err := r.run(ctx, shares, jobs, func(page lister.Page) error {
		sample.add(shares[page.Job].Job, page.Objects)
		return deliver(page)
	})
	if err == nil {
		r.hints.SetKeys(sample.hints(r.q.Sources))
	}
	return err
}

func (r *listing) Coverage(c record.Coverage) record.Coverage {
	c.Time = r.sofar().Time
	return c
}

func (*listing) Overlooks(string, string) error { return nil }
