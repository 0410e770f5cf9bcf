package state

import (
	"bytes"
	"slices"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/question"
)

// lookFrom returns the time before which a round at now need list no folder, or zero.
func lookFrom(now time.Time, lookback time.Duration, last *header) time.Time {
	if lookback == 0 || last.Now.IsZero() {
		return time.Time{}
	}
	// A last commit in the future means a wrong clock, then or now, and must not hide anything.
	from := slices.MinFunc([]time.Time{now, last.Now}, time.Time.Compare).Add(-lookback)
	if last.Retrying && last.Horizon.Before(from) {
		return last.Horizon
	}
	return from
}

// A window says which folders a round has listed, and which it remembers. A zero time is no bound.
type window struct {
	now     time.Time
	from    time.Time // folders before it were not listed
	horizon time.Time // folders before it were listed for the last time
}

// windowOf takes the time of the listing.
func (c *comparison) windowOf(listed time.Time) window {
	q := c.Question()
	w := window{now: listed, from: q.NotBefore, horizon: q.NotBefore}
	// The time of a saved listing may be only that of its newest object, which can be deleted.
	if c.saved && c.last != nil && c.last.Now.After(listed) && !c.last.Now.After(q.Now) {
		w.now = c.last.Now
	}
	if back := w.now.Add(-c.Lookback); c.Lookback > 0 && back.After(w.horizon) {
		w.horizon = back
	}
	return w
}

// An expiry tells which objects no later round will list. It is fastest on objects in order.
type expiry struct {
	paths
	selector *question.Selector
	horizon  time.Time

	folder  string // of the last path
	expired bool
}

func (c *comparison) newExpiry(horizon time.Time) *expiry {
	return &expiry{paths: c.paths, selector: c.Question().NewSelector(), horizon: horizon}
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
