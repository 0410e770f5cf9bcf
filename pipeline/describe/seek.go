package describe

import (
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/prune/infer"
)

// The last file is looked for in so many series, with so many requests at a time. So many series are looked for.
const soughtSeries, probesARound, mostSeries = 2, 4, 8

// A seeker finds the last dates in a large folder whose files have the time in their names, by starting
// pages between the latest that it has seen and now.
type seeker struct {
	folder string
	now    time.Time
	series []*series // those that a page has ended in
	beyond bool      // what follows the last of them has been asked for
	failed bool
}

// A series is the files whose names start alike.
type series struct {
	infer.Stamp             // of the latest
	first, before time.Time // none is known to be earlier, or as late
	ended         bool
	files         int           // in the pages that have been seen
	covered       time.Duration // by those
	paces         []float64     // seconds a file, in each full page
}

func (s *seeker) probes(why purpose) (peeks []lister.Peek) {
	if s == nil || s.failed || why == size || len(s.series) == 0 {
		return nil
	}
	for _, r := range s.series[:min(len(s.series), soughtSeries)] {
		for i := 0; !r.ended && i < probesARound; i++ {
			after := s.folder + r.At(r.Time.Add(r.before.Sub(r.Time)/probesARound*time.Duration(i)))
			peeks = append(peeks, lister.Peek{Prefix: s.folder + r.Lead, Level: true, After: after})
		}
	}
	if !s.beyond && len(s.series) < mostSeries {
		peeks = append(peeks, lister.Peek{Prefix: s.folder, Level: true, After: s.past()})
	}
	return slices.Compact(peeks)
}

// past returns what follows the last series: a colon comes after the digits.
func (s *seeker) past() string { return s.folder + s.series[len(s.series)-1].Lead + ":" }

func (s *seeker) take(asked lister.Peek, page lister.Glimpse) {
	var stamps []infer.Stamp
	for _, o := range page.Objects {
		if stamp, ok := infer.StampOf(o.Key[len(s.folder):], s.now); ok {
			stamps = append(stamps, stamp)
		}
	}
	if asked.After == "" || strings.HasSuffix(asked.After, ":") {
		if s.beyond = page.Token == "" || len(stamps) == 0; s.beyond {
			return
		}
		last := stamps[len(stamps)-1]
		s.series = append(s.series, &series{Stamp: last, first: last.Time, before: s.now.AddDate(0, 0, 1)})
		asked.Prefix = s.folder + last.Lead
	}
	r := s.series[slices.IndexFunc(s.series, func(r *series) bool { return s.folder+r.Lead == asked.Prefix })]
	all := len(stamps)
	if stamps = slices.DeleteFunc(stamps, func(stamp infer.Stamp) bool { return stamp.Lead != r.Lead }); len(stamps) == 0 {
		if at, ok := infer.StampOf(asked.After[len(s.folder):], s.now); ok && at.Time.Before(r.before) {
			r.before = at.Time
		}
		return
	}
	first, last := stamps[0].Time, stamps[len(stamps)-1]
	if first.Before(r.first) {
		r.first = first
	}
	if last.Time.After(r.Time) {
		r.Stamp = last
	}
	if at, ok := infer.StampOf(strings.TrimPrefix(asked.After, s.folder), s.now); ok && at.Lead == r.Lead && at.Time.After(r.first) && at.Time.Before(first) {
		first = at.Time // the wait for the first file counts too
	}
	if page.Token != "" && len(stamps) == all {
		r.paces = append(r.paces, last.Time.Sub(first).Seconds()/float64(all))
	}
	r.files, r.covered = r.files+len(stamps), r.covered+last.Time.Sub(first)
	r.ended = r.ended || page.Token == "" || last.Time.Equal(first) && !r.Time.After(first) || strings.HasSuffix(asked.Prefix, "/") && len(stamps) < all && asked.After != ""
}

// expected returns how many files there are, or 0 unless the pages show them to be about as dense throughout.
// A series whose end was not looked for is taken to be like the others.
func (s *seeker) expected() float64 {
	files, sought := 0.0, s.series[:min(len(s.series), soughtSeries)]
	for _, r := range sought {
		if !r.ended || r.covered <= 0 || !s.beyond || len(r.paces) > 0 && slices.Max(r.paces) > 3*slices.Min(r.paces) {
			return 0
		}
		files += float64(r.files) * r.Time.Sub(r.first).Seconds() / r.covered.Seconds()
	}
	return files * float64(len(s.series)) / float64(max(len(sought), 1))
}
