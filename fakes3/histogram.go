package fakes3

import (
	"math"
	"sync"
	"time"
)

// A histogram counts times in steps of histogramStep. It is safe for concurrent use.
type histogram struct {
	mu    sync.Mutex
	steps map[int]int // by the logarithm of the nanoseconds, so under 4,400 of them
	total int
}

const histogramStep = 1.01

func (h *histogram) add(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	countIn(&h.steps, int(math.Round(math.Log(float64(max(d, 1)))/math.Log(histogramStep))))
	h.total++
}

func (h *histogram) count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.total
}

// quantile returns the least time that a share of them do not pass, or zero if there are none.
func (h *histogram) quantile(share float64) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	for step, left := 0, int(math.Ceil(share*float64(h.total))); left > 0; step++ {
		if left -= h.steps[step]; left <= 0 {
			return time.Duration(math.Pow(histogramStep, float64(step)))
		}
	}
	return 0
}
