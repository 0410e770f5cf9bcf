package lister

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/s3scan/s3scan/lister/internal/keys"
	"github.com/s3scan/s3scan/lister/internal/plan"
	"github.com/s3scan/s3scan/lister/internal/store"
)

// budget is the most requests of a whole listing whose serial form takes so many.
func budget(pages int) int { return min(3*pages+10, pages*5/4+400) }

// A simulation runs a listing against a model, in round trips and not in seconds. It starts no
// goroutines, so its tests have Model, Cost or RoundTrips in their names, which spares them the race detector.
type simulation struct {
	model       *model
	traits      store.Traits
	listing     Listing
	concurrency int
	thrifty     bool
	planner     func(plan.Job, *plan.Run) planner
	// jitter, if set, varies each latency within spread. stopAfter, if set, abandons the run.
	spread    float64
	jitter    *rand.Rand
	stopAfter int
	// reuses overwrites each flat page once it has been delivered.
	reuses bool
	trace  func(string, ...any)
	// names, if set, changes the replies to requests for folder names.
	names func(store.Reply) (store.Reply, error)

	requests, rounds int
	firstObject      int // the round in which it came
	lastID           uint64
}

func (sim *simulation) run(job Job, deliver func(Page)) *listing {
	type flight struct {
		request
		due float64
	}
	l, run := newListing(job, store.TraitsOf(job.Bucket), cmp.Or(sim.listing, Auto), &sim.lastID), plan.NewRun(sim.concurrency, sim.thrifty)
	if l.planner = plan.New(l.Job, run); sim.planner != nil {
		l.planner = sim.planner(l.Job, run)
	}
	var flights []flight
	var texts [][]byte
	now := 0.0
	for replies := 0; ; replies++ {
		for len(flights) < sim.concurrency {
			r, ok := l.next(false)
			if !ok {
				if r, ok = l.next(true); !ok {
					break
				}
			}
			sim.requests++
			f := flight{r, now + 1}
			if sim.jitter != nil {
				f.due += sim.spread * (sim.jitter.Float64() - 0.5)
			}
			i := sort.Search(len(flights), func(i int) bool { return flights[i].due > f.due })
			flights = slices.Insert(flights, i, f)
		}
		pages, _ := l.Cover.Drain()
		for _, p := range pages {
			sim.firstObject = cmp.Or(sim.firstObject, sim.rounds)
			page := Page{Objects: p.Entries, Unit: p.ID, memory: p.Memory}
			for i := 0; sim.reuses && i < len(page.Objects); i++ {
				page.Objects[i].Key = strings.Clone(page.Objects[i].Key)
			}
			deliver(page)
		}
		for ; len(texts) > 0 && len(l.held) == 0; texts = texts[1:] {
			clear(texts[0])
		}
		if len(flights) == 0 || l.Cover.Finished() || replies == sim.stopAfter && replies > 0 {
			return l
		}
		if replies > 100_000 {
			panic("the listing does not end")
		}
		f := flights[0]
		flights, now = flights[1:], f.due
		sim.rounds = int(now + 0.5)
		rep, err := sim.model.answer(f.Query)
		if rep.Traits = sim.traits; f.of != nil && f.of.Task() == nil && sim.names != nil {
			rep, err = sim.names(rep)
		}
		for i := 0; sim.reuses && f.Delimiter == "" && i < len(rep.Entries); i++ {
			text := []byte(rep.Entries[i].Key)
			rep.Entries[i].Key, texts = unsafe.String(&text[0], len(text)), append(texts, text)
		}
		if first, last := "", ""; sim.trace != nil {
			if n := len(rep.Entries); n > 0 {
				first, last = rep.Entries[0].Key, rep.Entries[n-1].Key
			}
			sim.trace("%3d state %d prefix %q by %q after %q token %q max %d cut %v: %d from %q to %q, more %v, %v", sim.rounds, l.state,
				f.Prefix, f.Delimiter, f.StartAfter, f.Token, f.MaxKeys, f.of != nil && f.of.IsCut(), len(rep.Entries), first, last, rep.Token != "", err)
		}
		l.handle(f.request, rep, err)
	}
}

// split returns the pieces that a survey makes of a job, as Split does.
func (sim simulation) split(job Job, n int) (works []Work) {
	if n < 2 || job.Folders {
		return []Work{job.Work}
	}
	var survey *plan.Survey
	sim.stopAfter, sim.planner = 0, func(j plan.Job, run *plan.Run) planner {
		survey = plan.NewSurvey(j, run, keys.Range{}, n, n)
		return survey
	}
	known := sim.run(job, func(Page) {}).Server.Known()
	if known.Fallback != job.Work.Fallback {
		job.Work.Fallback = known.Fallback
		return sim.split(job, n)
	}
	for _, p := range survey.Pieces() {
		u := job.Work.Units[0]
		u.Range = p.Range
		works = append(works, workOf(known, u))
	}
	return works
}
