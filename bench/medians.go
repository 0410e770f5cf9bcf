package main

import (
	"slices"
	"time"
)

// A spread is the median of some values, with the least and the greatest.
type spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func spreadOf(values []float64) spread {
	if len(values) == 0 {
		return spread{}
	}
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	return spread{(sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[0], sorted[n-1]}
}

// each returns the runs that r stands for.
func (r result) each() []result {
	if r.runs == nil {
		return []result{r}
	}
	return r.runs
}

func (r result) spread(of func(result) float64) spread {
	return r.against(r, func(run, _ result) float64 { return of(run) })
}

// against compares each run with the base's run of the same round, in which the machine was
// most nearly the same.
func (r result) against(base result, compare func(run, base result) float64) spread {
	var values []float64
	for i, run := range r.each() {
		values = append(values, compare(run, base.each()[i%len(base.each())]))
	}
	return spreadOf(values)
}

// over is against for the ratio of one measure.
func (r result) over(base result, of func(result) float64) spread {
	return r.against(base, func(run, base result) float64 { return of(run) / of(base) })
}

func seconds(r result) float64    { return r.wall.Seconds() }
func cpuSeconds(r result) float64 { return r.cpu.Seconds() }

// medians returns the median of each measure, or the run that failed.
func medians(runs []result) result {
	r := runs[len(runs)-1]
	if r.err != nil {
		return r
	}
	r.runs = runs
	duration := func(of func(result) time.Duration) time.Duration {
		return time.Duration(r.spread(func(run result) float64 { return float64(of(run)) }).Median)
	}
	r.wall = duration(func(r result) time.Duration { return r.wall })
	r.first = duration(func(r result) time.Duration { return r.first })
	r.cpu = duration(func(r result) time.Duration { return r.cpu })
	r.memory = r.spread(func(r result) float64 { return r.memory }).Median
	r.requests = int(r.spread(func(r result) float64 { return float64(r.requests) }).Median)
	return r
}

// An entrant is a tool with its job.
type entrant struct {
	tool tool
	job  job
}

// interleave runs the entrants in turn, round after round, so that a machine whose speed wanders
// is as slow for one as for another. It returns their medians. One that fails runs no more.
func (f *fake) interleave(rounds int, entrants ...entrant) []result {
	runs := make([][]result, len(entrants))
	for round := range rounds {
		for turn := range entrants {
			i := (turn + round) % len(entrants)
			if round == 0 || runs[i][len(runs[i])-1].err == nil {
				runs[i] = append(runs[i], f.run(entrants[i].tool, entrants[i].job))
			}
		}
	}
	results := make([]result, len(entrants))
	for i := range results {
		results[i] = medians(runs[i])
	}
	return results
}

// compare is interleave for tools that each list the whole bucket.
func (f *fake) compare(rounds int, tools ...tool) []result {
	entrants := make([]entrant, len(tools))
	for i, t := range tools {
		entrants[i].tool = t
	}
	return f.interleave(rounds, entrants...)
}

// fewRuns is the number of rounds for a row that takes many seconds, most of them spent waiting.
func (b *bench) fewRuns() int { return (b.runs + 2) / 3 }
