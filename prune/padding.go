package prune

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/s3scan/s3scan/prune/internal/form"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A padding follows one placeholder of a template, such as {MM}, through a scan.
type padding struct {
	assumed spans // of the folders that a prefix has been spelled for, with a value below ten
	seen    flag  // a key has had such a value, as the template writes it
}

// Spans are gathered by many goroutines. They are whole hours, so the calendar bounds their number.
type spans struct {
	mu  sync.Mutex
	all map[timeline.Span]bool
}

func (s *spans) add(more ...timeline.Span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[timeline.Span]bool{}
	}
	for _, span := range more {
		s.all[span.Hours()] = true
	}
}

func (s *spans) set() timeline.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	return timeline.Union(slices.Collect(maps.Keys(s.all))...)
}

// vacant returns the times that are asked for and have gone by, for which no key has turned up.
func (p *Plan) vacant() timeline.Set {
	past := timeline.Set{{From: timeline.Min, To: p.now.Add(-time.Hour).UnixMicro()}}
	if len(p.clocks) > 0 && p.clocks[0].spelled {
		past = timeline.Intersection(past, p.root.window(p.clocks[0]).Widen(p.clocks[0].lead, p.clocks[0].lag))
	}
	return timeline.Intersection(past, p.log.held.set().Complement())
}

// Repadded returns the plans that find what the scan so far may have missed, each with its template. They keep
// what p would, but for its padding. There are none once keys have borne out the padding that prefixes assumed,
// for all the time that was asked for: where they stop or start, the writer may have changed it.
func (p *Plan) Repadded() (templates []string, plans []*Plan) {
	if p.layout == nil {
		return nil, nil
	}
	sets, vacant := [][]string{nil}, p.vacant()
	for _, text := range slices.Sorted(maps.Keys(p.layout.padding)) {
		padding := p.layout.padding[text]
		if assumed := padding.assumed.set(); len(assumed) > 0 && !padding.seen.Load() || len(timeline.Intersection(assumed, vacant)) > 0 {
			for _, set := range sets {
				sets = append(sets, append(slices.Clip(set), text))
			}
		}
	}
	for _, set := range slices.Backward(sets[1:]) {
		if template, segments := form.Repad(p.layout.templates[0], set); segments != nil {
			other := *p
			other.log, other.layout = newWarnings(true), &layout{templates: []string{template}, deep: true, forms: [][]form.Segment{segments}, route: newRoute(true, segments)}
			templates, plans = append(templates, template), append(plans, &other)
		}
	}
	return templates, plans
}
