package s3conn

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"
)

const (
	// Latency is judged by the lower quartile of queueWindow pages, which stragglers do not move.
	queueWindow = 8
	// Above queuing times the best latency, most of a request's time is spent behind the others.
	// Below idling, there is room for twice as many.
	queuing, idling = 3.0, 1.5
	// Below unqueued, nothing waits at all.
	unqueued = 1.1
	// leastByLatency requests in flight waste little on any line, and latency is only a sign.
	leastByLatency = 6
	// slowestPage stands for the best latency until a page does better. A scan that opens with
	// hundreds of requests never sees the line idle.
	slowestPage = 2 * time.Second
)

// A queue is the limit past which more requests only wait longer, for a line or a server's workers.
//
// Latency can rise for other reasons, such as a bucket far away. So each lowering is an
// experiment: if throughput falls with it, it is taken back.
type queue struct {
	limit int
	era   int // counts the changes; a try from an earlier era says nothing of this one

	best    [12]time.Duration // by the size of the reply, in powers of four
	spread  float64           // a moving mean of the windows' spread
	excused float64           // the slowness that less load did not cure
	// enough, if not zero, is a number in flight that keeps the line or the workers busy, with some to spare.
	enough int

	window []sample
	before sample // what the lowering on trial started from, or zero
}

// A sample describes one page, or a window of them.
type sample struct {
	busy     int     // the tries in flight beside it
	rate     float64 // the tries that ended in each second of it
	slowness float64 // its latency over the best
	spread   float64 // of a window: its median slowness over its least
}

// measure describes a page, during which so many others ended.
func (q *queue) measure(latency time.Duration, bytes int64, busy, ended int) sample {
	best := &q.best[min(bits.Len64(uint64(bytes>>10))/2, len(q.best)-1)]
	latency = max(latency, time.Millisecond)
	*best = min(cmp.Or(*best, slowestPage), latency)
	return sample{busy: busy, rate: float64(ended) / latency.Seconds(), slowness: float64(latency) / float64(*best)}
}

func (q *queue) judge(s sample, most int) {
	if q.window = append(q.window, s); len(q.window) < queueWindow {
		return
	}
	now, before := summary(q.window), q.before
	q.window, q.before = q.window[:0], sample{}
	// Where latency scatters, the best of thousands is luck, and lies about twice as far below the
	// median as the best of a window does. A queue delays all alike, so its windows are narrow.
	q.spread = max(q.spread, 1)
	q.spread += (now.spread - q.spread) / 8
	now.slowness /= q.spread * q.spread
	q.excused = max(1, min(q.excused, now.slowness))

	slowness := now.slowness / q.excused
	if slowness > idling || q.enough > 0 && slowness > unqueued {
		q.enough = int(math.Ceil(float64(now.busy) / slowness * unqueued * unqueued))
	} else if q.enough += q.enough / 2; q.enough > most {
		q.enough = 0
	}
	limit := q.limit
	switch {
	case before.busy > 0 && now.rate < before.rate*(1+float64(limit)/float64(before.busy))/2:
		limit, q.excused = 2*before.busy, now.slowness
	case slowness > queuing && now.busy >= leastByLatency*3/2:
		limit, q.before = max(now.busy/2, leastByLatency), now
	case slowness > queuing:
		limit = min(limit, max(now.busy, leastByLatency))
	case 4*now.busy < 3*limit: // the limit is not what holds the scan back
	case slowness < idling:
		limit *= 2
	default:
		limit += max(1, limit/8)
	}
	if limit = min(limit, most); limit != q.limit {
		q.limit = limit
		q.era++
	}
}

func summary(window []sample) (s sample) {
	slices.SortFunc(window, func(a, b sample) int { return cmp.Compare(a.rate, b.rate) })
	s.rate = window[len(window)/2].rate
	slices.SortFunc(window, func(a, b sample) int { return cmp.Compare(a.slowness, b.slowness) })
	s.slowness, s.spread = window[len(window)/4].slowness, window[len(window)/2].slowness/window[0].slowness
	for _, page := range window {
		s.busy += page.busy
	}
	s.busy /= len(window)
	return s
}
