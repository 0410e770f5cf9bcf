package state

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/pipeline/internal/record"
	"github.com/s3scan/s3scan/pipeline/internal/sealed"
)

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// bounds returns the Anchor and the NotBefore of a round at now. A time of the state's that lies ahead
// means a wrong clock, then or now, and must not hide anything.
func (h *header) bounds(now time.Time, lookback time.Duration) (anchor, notBefore time.Time) {
	anchor = earlier(later(h.Begun, h.Seen), now)
	switch from := earlier(h.Seen, now).Add(-lookback); {
	case lookback == 0:
		return anchor, time.Time{}
	case h.Seen.IsZero():
		return anchor, question.Dawn
	case h.Retrying:
		return anchor, later(earlier(h.Horizon, from), question.Dawn)
	default:
		return anchor, from
	}
}

// A witness follows a listing for proof of what time it is, so that a clock which is ahead does not
// move the window: an object has been written, or a folder has begun.
type witness struct {
	selector       *question.Selector
	listed         time.Time
	newest, latest time.Time // of the objects, and of the folders

	bucket, folder string // of the last object
}

func (w *witness) see(o *record.Object, folder string) {
	if o.Modified.After(w.newest) && o.Modified.Before(w.listed.Add(time.Second)) { // the listing's time is to the second
		w.newest = o.Modified
	}
	if folder != w.folder || o.Bucket != w.bucket {
		w.bucket, w.folder = o.Bucket, folder
		if start := w.selector.Reader(o.Bucket, o.Key).Start(o.Key); !start.After(w.listed) {
			w.latest = later(w.latest, start)
		}
	}
}

// nextHeader returns that of the state after a complete listing.
func (c *comparison) nextHeader(report record.Report, w *witness) header {
	q, motion := c.Question(), c.Question().Plan.Motion()
	h := header{
		Owner: sealed.OwnerOf(q), Store: c.scan.Store(), Asked: &asked{q.Dataset, q.Options}, ByVersion: c.byVersion, PerPage: perPage(report.Stats),
		Begun: earlier(cmp.Or(c.last.Begun, q.Now), q.Now), Seen: c.seen, Moves: motion.Start || c.Lookback > 0,
		Listed: report.Time, Newest: w.newest, Written: c.about.Written, Filed: c.filed, Walks: record.WalksOf(&c.route),
	}
	if len(report.Unlisted) == 0 && !report.Time.IsZero() {
		h.Seen = later(h.Seen, earlier(later(w.newest, w.latest), earlier(report.Time, q.Now.Add(-motion.Trail))))
	}
	if c.Lookback > 0 && !h.Seen.IsZero() {
		h.Horizon = earlier(h.Seen, q.Now).Add(-c.Lookback)
	}
	return h
}

// checkAge refuses a saved listing that is older than what the state knows: it would bring back what has
// gone, and lack what has come. The time of one that does not say is that of its newest object.
func (c *comparison) checkAge(listed time.Time, deletes bool) error {
	last, about := &c.last, c.about
	known := last.Listed
	if known.After(c.Question().Now) {
		known = last.Newest
	}
	var older bool
	switch {
	case !c.saved:
	case !about.Made.IsZero():
		older = about.Made.Before(known)
	case !about.Written.IsZero() && !last.Written.IsZero():
		older = about.Written.Before(last.Written) && !listed.After(last.Newest)
	case !about.Written.IsZero() && about.Written.Before(known):
		older, listed = true, about.Written
	default: // or else its newest object has been deleted since
		older = deletes && !listed.IsZero() && listed.Before(last.Newest.Truncate(time.Second))
	}
	if !older {
		return nil
	}
	return kind.Refuse(c.path, fmt.Errorf("it knows the bucket as of %s, and the saved listing shows it as of %s: give a newer listing, or list the bucket",
		known.Format(time.RFC3339), listed.Format(time.RFC3339)))
}

// A past tells, when a question has been edited, which objects the old one has given and forgotten.
type past struct{ covered, kept *question.Selector }

// past returns nil if that cannot be told, or there are none.
func (h *header) past() *past {
	if h.Asked == nil || !h.Moves {
		return nil
	}
	covered, kept := h.Asked.Options, h.Asked.Options
	if covered.Anchor, covered.NotBefore = h.Begun, (time.Time{}); !h.Horizon.IsZero() {
		kept.NotBefore = h.Horizon
	}
	a, errA := question.New(h.Asked.Dataset, covered)
	b, errB := question.New(h.Asked.Dataset, kept)
	if errA != nil || errB != nil { // by the rules of a later release; then they come again
		return nil
	}
	return &past{a.NewSelector(), b.NewSelector()}
}

// formerPast is past for a state of version 1, whose question has the fingerprint of q and selected less.
func (h *header) formerPast(q *question.Question) *past {
	if !h.Moves {
		return nil
	}
	kept, err := q.For(record.Demand{NotBefore: h.Horizon})
	if err != nil {
		return nil
	}
	return &past{q.Ungrown(), kept.Ungrown()}
}

func (p *past) gave(o *record.Object) bool {
	return p != nil && selects(p.covered, o) && !selects(p.kept, o)
}

func selects(s *question.Selector, o *record.Object) bool {
	v, _ := s.Judge(o.Bucket, &lister.Object{Key: o.Key, Size: o.Size, Modified: o.Modified, ETag: o.ETag, StorageClass: o.StorageClass, Version: o.Version})
	return v.Selected()
}

// An expiry tells which objects no later round will list. It is fastest on objects in order.
type expiry struct {
	paths
	selector *question.Selector
	horizon  time.Time

	folder  string // of the last path
	expired bool
}

func (e *expiry) passed(path []byte) bool {
	if e.horizon.IsZero() {
		return false
	}
	if folder := path[:bytes.LastIndexByte(path, '/')+1]; string(folder) != e.folder {
		o := e.objectAt(path)
		e.folder, e.expired = string(folder), e.selector.Reader(o.Bucket, o.Key).Before(o.Key, e.horizon)
	}
	return e.expired
}
