package lister

import (
	"maps"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/guide"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// ahead asks at once for the levels that an earlier run walked, which the plan would come to one round trip
// after another. A reply is kept until the plan makes that very query, so it can change no result.
type ahead struct {
	unasked []store.Query
	replies map[store.Query]*early
}

// An early is a reply that is on its way, or has come.
type early struct {
	come   bool
	reply  store.Reply
	wanted *request
}

func newAhead(job Job, g *guide.Guide) ahead {
	a := ahead{replies: map[store.Query]*early{}}
	for _, prefix := range slices.Sorted(maps.Keys(job.Walks)) {
		if slices.ContainsFunc(job.Work.Units, func(u Unit) bool { return strings.HasPrefix(prefix, u.Prefix) }) && g.Below(prefix).Verdict == guide.Mixed {
			a.unasked = append(a.unasked, store.Query{Bucket: job.Bucket, Prefix: prefix, Delimiter: "/", Restores: job.Restores})
		}
	}
	return a
}

func (a *ahead) next() (r request, ok bool) {
	if ok = len(a.unasked) > 0; ok {
		r.Query, r.early, a.unasked = a.unasked[0], true, a.unasked[1:]
		a.replies[r.Query] = &early{}
	}
	return r, ok
}

// claim takes a request of the plan's. It returns nil if that has to be sent.
func (a *ahead) claim(r request) *early {
	e := a.replies[r.Query]
	switch {
	case e == nil:
		a.unasked = slices.DeleteFunc(a.unasked, func(q store.Query) bool { return q == r.Query })
	case e.wanted != nil:
		return nil
	case e.come:
		delete(a.replies, r.Query)
	default:
		e.wanted = &r
	}
	return e
}

// take returns the plan's request that an outcome answers, if there is one yet.
func (a *ahead) take(q store.Query, reply store.Reply, err error) *request {
	e := a.replies[q]
	if e.come, e.reply = true, reply; e.wanted != nil || err != nil {
		delete(a.replies, q)
	}
	return e.wanted
}
