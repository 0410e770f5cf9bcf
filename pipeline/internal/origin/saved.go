package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
)

// Saved is the origin that is a saved listing.
type Saved struct {
	record.Listing
	// Complete is the user's word that it holds all that is asked, where it does not say.
	Complete bool
}

func (s Saved) about() record.About { return record.AboutOf(s.Listing) }

// Describe implements [Origin].
func (s Saved) Describe(q *question.Question) (record.Fields, record.Terms) {
	about, has := s.about(), s.Fields()
	terms := record.Terms{Who: "the filter", Needs: q.Tests(), Adds: record.Saved, Not: map[record.Trait]string{
		record.Versions: "a saved listing is read for its current objects alone: to see versions, list the bucket",
	}}
	if !about.Distinct && !q.Folders {
		terms.Adds |= record.Repeats
	}
	if about.Past && !q.Folders {
		terms.Adds |= record.Versions | record.Past
	}
	if about.Renew == nil {
		terms.Adds |= record.Fixed
	}
	for _, name := range about.Files {
		terms.Reads = append(terms.Reads, record.File{Role: "the saved listing", Name: name})
	}
	if has&record.FieldBucket == 0 && slices.ContainsFunc(q.Sources, func(src question.Source) bool { return src.Bucket != q.Sources[0].Bucket }) {
		terms.Faults = []error{fmt.Errorf("a scan of several buckets needs bucket, and the saved listing has only %v: save one as jsonl, csv or parquet", has)}
	}
	if q.TestsRestored() {
		terms.Faults = append(terms.Faults, errors.New("a saved listing does not say which objects are restored: to test _file.restored, list the bucket"))
	}
	return has, terms
}

// Renew implements [Origin].
func (s Saved) Renew(ctx context.Context) error { return s.about().Renew(ctx) }

// Open implements [Origin].
func (s Saved) Open(q *question.Question, clues *question.Clues, d record.Demand) (Reader, error) {
	r := &reading{listing: s.Listing, q: q, clues: clues, fields: record.FieldBucket | record.FieldKey}
	r.about = s.about()
	r.report.Time, r.markers.name = r.about.Made, d.Marker
	c := r.about.Coverage
	if c != nil {
		if why := q.Beyond(c, d); why != "" {
			return nil, refusal.Errorf("%s %s", r.name(), why)
		}
		r.report.Unlisted = c.Unlisted
	}
	if r.about.Fragment && !s.Complete && (d.Absences || d.Total || d.Marker != "") {
		return nil, refusal.Errorf("%s is one data file of an Inventory, which may have more: give its manifest.json, or if this is all of it, --from-complete", r.name())
	}
	if r.unsure = (c == nil || c.Unsure) && !s.Complete; r.unsure && (d.Absences || d.Marker != "") {
		r.evidence = newEvidence(c == nil && !r.about.Made.IsZero())
		r.evidence.byShape = d.Absences && len(r.about.Files) > 0
	}
	if q.Folders {
		return r, nil
	}
	r.fields |= record.FieldSize | d.Fields | d.Shows // the size tells a folder marker from an object
	if lacks := d.Shows &^ (s.Fields() | record.FieldBucket); lacks != 0 {
		r.warn(fmt.Sprintf("%q has no %v, so the result and its statistics go without", cmp.Or(s.about().Name, "the saved listing"), lacks))
	}
	return r, nil
}

// A reading is the Reader of a saved listing. It has no cursor, so its shares are the question's Start.
type reading struct {
	findings
	markers markers
	listing record.Listing
	q       *question.Question
	clues   *question.Clues
	fields  record.Fields

	about    record.About
	unsure   bool      // what it covers is not known
	evidence *evidence // nil unless that matters
}

func (r *reading) name() string {
	if r.about.Name == "" {
		return "the saved listing"
	}
	return fmt.Sprintf("the saved listing %q", r.about.Name)
}

// Coverage takes it that what the listing lacked would have been dropped.
func (r *reading) Coverage(c record.Coverage) record.Coverage {
	c.Time, c.Unsure, c.Past = r.about.Made, r.unsure, r.about.Past && !r.q.Folders
	if r.about.Fragment && r.unsure {
		c.Only = "what one data file of an Inventory had"
	}
	if from := r.about.Coverage; from != nil {
		own := r.q.Coverage()
		if c.NoMarkers = c.NoMarkers || own.NoMarkers && from.NoMarkers; len(from.Exclusions) > 0 {
			c.Exclusions, c.Defaults = own.Exclusions, own.Defaults
		}
	}
	return c
}

func (r *reading) Overlooks(bucket, key string) error {
	if r.evidence == nil {
		return nil
	} else if why := r.evidence.against(key); why != "" {
		return &record.DoubtError{Why: fmt.Sprintf("%s may never have covered %q, since %s: ask only for what it was saved of, or if it is whole, give --from-complete",
			r.name(), match.JoinURI(bucket, key), why)}
	}
	return nil
}

func (r *reading) Report() record.Report                     { return r.sofar() }
func (*reading) Reach(context.Context, []record.Share) error { return nil }

// Absent is true, since the stages have seen every key.
func (*reading) Look(context.Context, *question.Question, []record.Share) (*question.Finding, bool) {
	return nil, true
}

func (*reading) First(context.Context, string, string) (string, bool) { return "", false }

func (*reading) Uploads(context.Context, func([]record.Object) error) error {
	return errors.ErrUnsupported
}

// Read takes the time of a listing that does not say when it was made to be that of its newest object.
func (r *reading) Read(ctx context.Context, _ []record.Share, deliver func(lister.Page) error) error {
	d := newDealer(r.q)
	d.isFile = len(record.AboutOf(r.listing).Files) > 0
	var newest time.Time
	err := r.listing.Read(ctx, r.fields, func(objects []record.Object) error {
		r.note(func(report *record.Report) { report.Listed += int64(len(objects)) })
		for i := range objects {
			if t := objects[i].Modified; t.After(newest) && !t.After(r.q.Now) {
				newest = t
			}
			if r.evidence != nil {
				r.evidence.see(objects[i].Key)
			}
			r.markers.see(cmp.Or(objects[i].Bucket, r.q.Sources[0].Bucket), objects[i].Key)
		}
		return d.deal(objects, deliver)
	})
	if err != nil {
		return err
	}
	r.note(func(report *record.Report) { report.Time = cmp.Or(report.Time, newest) })
	r.clues.Doubt(d.absentBuckets()...)
	return d.absentObjects()
}
