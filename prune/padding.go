package prune

import (
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A padding follows one placeholder of a template, such as {MM}, through a scan.
type padding struct {
	assumed spans // of the folders that a prefix has been spelled for, with a value below ten; they have no owner
	seen    flag  // a key has had such a value, as the template writes it
}

// Spans are gathered by many goroutines, for each owner: the hash of the names that come before the time.
type spans struct {
	mu    sync.Mutex
	of    map[uint64]map[timeline.Span]bool
	count int
}

// maxSpans keeps memory flat. Past it, every time counts as one that has no key.
const maxSpans = 100_000

func (s *spans) add(owner uint64, more ...timeline.Span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.of == nil {
		s.of = map[uint64]map[timeline.Span]bool{}
	}
	if s.count < maxSpans && s.of[owner] == nil {
		s.of[owner], s.count = map[timeline.Span]bool{}, s.count+1
	}
	for _, span := range more {
		if span = span.Hours(); s.count < maxSpans && !s.of[owner][span] {
			s.of[owner][span], s.count = true, s.count+1
		}
	}
}

// sets returns the times of each owner, and whether those are all.
func (s *spans) sets() (sets map[uint64]timeline.Set, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sets = map[uint64]timeline.Set{}
	for owner, all := range s.of {
		sets[owner] = timeline.Union(slices.Collect(maps.Keys(all))...)
	}
	return sets, s.count < maxSpans
}

// doubtsPadding reports whether prefixes may be spelled by a padding that is only the user's word.
func (p *Plan) doubtsPadding() bool {
	return p.layout != nil && len(p.layout.padding) > 0 && p.root != always
}

// own adds a name to the owner of l, if it comes before the time.
func (w *walk) own(l *level, name string) {
	if w.doubtsPadding() && l.when == (form.When{}) {
		l.owner = bits.RotateLeft64(l.owner, 7) ^ xxhash.Sum64String(name)
	}
}

// vacant returns the times that are asked for and have gone by, for which some owner has had no key.
func (p *Plan) vacant() timeline.Set {
	past := timeline.Set{{From: timeline.Min, To: p.now.Add(-time.Hour).UnixMicro()}}
	if len(p.clocks) > 0 && p.clocks[0].spelled {
		past = timeline.Intersection(past, p.root.window(p.clocks[0]).Widen(p.clocks[0].lead, p.clocks[0].lag))
	}
	held, whole := p.log.held.sets()
	if !whole {
		return past
	}
	return timeline.Intersection(past, timeline.Intersection(slices.Collect(maps.Values(held))...).Complement())
}

// Repadded returns the plans that find what the scan so far may have missed. They keep what p would, but for its
// padding. There are none once keys have borne out the padding that prefixes assumed, for all the time that was
// asked for: where they stop or start, a writer may have another. Blind says that others list the keys, or have.
func (p *Plan) Repadded(blind bool) (plans []*Plan) {
	if !p.doubtsPadding() {
		return nil
	}
	vacant := p.vacant()
	for _, segments := range form.Repadded(p.layout.forms[0], func(placeholder string) bool {
		padding := p.layout.padding[placeholder]
		assumed, whole := padding.assumed.sets()
		return blind || !whole || len(assumed[0]) > 0 && !padding.seen.Load() || len(timeline.Intersection(assumed[0], vacant)) > 0
	}) {
		other := *p
		other.log, other.layout = newWarnings(true), &layout{templates: p.layout.templates, deep: true, forms: [][]form.Segment{segments}, route: newRoute(true, segments)}
		plans = append(plans, &other)
	}
	return plans
}

// Respelled returns the template for a key that a plan from [Plan.Repadded] keeps.
func (j *Judge) Respelled(key string) string {
	return form.Respelled(j.layout().forms[0], strings.Split(key, "/")[j.objects.anchor:])
}
