package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

// The lab puts the user's own clients beside scan. It has no targets.

// A client is a shell command that prints the bucket's keys or addresses, one a line.
type client struct{ name, command string }

var clientName = regexp.MustCompile(`^[\pL\pN][\pL\pN _.+-]{0,23}$`)

func (b *bench) addClient(text string) error {
	name, command, _ := strings.Cut(text, "=")
	switch {
	case !clientName.MatchString(name) || strings.TrimSpace(command) == "":
		return errors.New(`give a short name and a command, as in -client 'mine=./list --bucket ` + bucketName + `'`)
	case name == "scan" || slices.ContainsFunc(b.clients, func(c client) bool { return c.name == name }):
		return fmt.Errorf("the name %q is taken: give another", name)
	}
	b.clients = append(b.clients, client{name, command})
	return nil
}

func (c client) tool(inFlight int) tool {
	return tool{name: c.name, users: true, argv: append(shell(), c.command), env: []string{"CONCURRENCY=" + strconv.Itoa(inFlight)}}
}

// A setting is one point of a sweep.
type setting struct {
	label    string
	inFlight int
	latency  time.Duration // zero means that of -latency
}

// A sweep varies one thing, from less to more.
type sweep struct {
	name     string
	settings []setting
}

func (b *bench) addSweep(text string) error {
	const form = "give concurrency=8,64,256 or latency=10ms,80ms,200ms"
	name, values, _ := strings.Cut(text, "=")
	s := sweep{name: name}
	for value := range strings.SplitSeq(values, ",") {
		at, ok := setting{label: strings.TrimSpace(value), inFlight: defaultInFlight}, false
		switch name {
		case "concurrency":
			at.inFlight, _ = fakes3.ParseCount(at.label)
			ok = at.inFlight > 0
		case "latency":
			at.latency, _ = time.ParseDuration(at.label)
			ok = at.latency > 0
		}
		if !ok {
			return errors.New(form)
		}
		s.settings = append(s.settings, at)
	}
	size := func(s setting) int64 { return int64(s.inFlight) + int64(s.latency) }
	slices.SortFunc(s.settings, func(x, y setting) int { return cmp.Compare(size(x), size(y)) })
	if s.settings = slices.CompactFunc(s.settings, func(x, y setting) bool { return size(x) == size(y) }); len(s.settings) < 2 {
		return errors.New("a sweep needs two values or more: " + form)
	}
	b.sweeps = append(b.sweeps, s)
	return nil
}

func labRows(b *bench) {
	sweeps := b.sweeps
	if sweeps == nil {
		sweeps = []sweep{{settings: []setting{{inFlight: defaultInFlight}}}}
	}
	for _, spec := range b.chosen([]string{"flat"}, b.keys) {
		b.with(spec, func(f *fake) {
			for _, s := range sweeps {
				f.sweep(spec.Shape, s)
			}
		})
	}
}

func (f *fake) sweep(bucket string, s sweep) {
	var entrants []entrant
	for _, at := range s.settings {
		j := job{latency: at.latency}
		entrants = append(entrants, entrant{f.scan("--concurrency", strconv.Itoa(at.inFlight)), j})
		for _, c := range f.clients {
			entrants = append(entrants, entrant{c.tool(at.inFlight), j})
		}
	}
	tools, results := 1+len(f.clients), f.interleave(f.runs, entrants...)

	about := fmt.Sprintf("Medians of %d runs, with the fastest and the slowest. Less is better.", f.runs)
	if s.name != "latency" {
		about = fmt.Sprintf("At %v a request. %s", f.latency, about)
	}
	chart := f.panel(fmt.Sprintf("Time to list %s, %s keys", bucket, count(results[0].Keys)), about, " s")
	chart.axis = s.name
	for i, r := range results {
		name, at, ours := entrants[i].tool.name, s.settings[i/tools], results[i-i%tools]
		f.labels = labels{Tool: name, Bucket: bucket, Concurrency: at.inFlight}
		figures := []figure{showSpread("%s s", r.spread(seconds)), showSpread("%s s of CPU", r.spread(cpuSeconds))}
		if i%tools > 0 && ours.err == nil {
			figures = append(figures, timeOver(r, ours, "scan"))
		}
		if f.row(strings.TrimSpace(name+", "+bucket+" "+at.label), r, figures...) {
			chart.add(name, at.label, r.spread(seconds))
		}
	}
	f.labels = labels{}
	if s.name == "concurrency" {
		for _, line := range chart.series {
			f.note("%s", enough(line))
		}
	}
}

// enough says where more stops helping: at the first point within a tenth of the best, or
// whose runs overlap the best one's, so that noise is not taken for a gain.
func enough(line series) string {
	best := slices.MinFunc(line.points, func(x, y point) int { return cmp.Compare(x.Median, y.Median) })
	i := slices.IndexFunc(line.points, func(p point) bool { return p.Median <= 1.1*best.Median || p.Min <= best.Max })
	if i == len(line.points)-1 {
		return fmt.Sprintf("%s still gains at a concurrency of %s.", line.name, best.label)
	}
	return fmt.Sprintf("%s shows no clear gain beyond a concurrency of %s.", line.name, line.points[i].label)
}
