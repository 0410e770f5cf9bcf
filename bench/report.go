package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A figure is a measured value, with or without a target.
type figure struct {
	format string // has one %s, for the value
	value  float64
	spread string // empty for a single run
	target string // empty if there is none
	met    bool
}

func show(format string, value float64) figure { return figure{format: format, value: value} }

// showSpread is show for a median, which it follows with the least and the greatest.
func showSpread(format string, s spread) figure {
	f := show(format, s.Median)
	if s.Min != s.Max {
		f.spread = " (" + number(s.Min) + " to " + number(s.Max) + ")"
	}
	return f
}

func (f figure) atMost(limit float64) figure  { return f.against("<=", limit, f.value <= limit) }
func (f figure) atLeast(limit float64) figure { return f.against(">=", limit, f.value >= limit) }
func (f figure) under(limit float64) figure   { return f.against("<", limit, f.value < limit) }
func (f figure) over(limit float64) figure    { return f.against(">", limit, f.value > limit) }

func (f figure) against(relation string, limit float64, met bool) figure {
	f.target, f.met = relation+" "+number(limit), met
	return f
}

func (f figure) String() string {
	text := fmt.Sprintf(f.format, number(f.value)) + f.spread
	switch {
	case f.target == "":
		return text
	case f.met:
		return text + " [" + f.target + " pass]"
	}
	return text + " [" + f.target + " MISS]"
}

// number keeps three significant digits, and every digit of a larger value.
func number(v float64) string {
	if math.Abs(v) >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func count(n int) string { return humanize.Comma(int64(n)) }

// A report prints rows as they come, and keeps the score.
type report struct {
	out              io.Writer
	group            string
	noTargets        bool // the keys are the user's
	passed           int
	missed, failures []string
	labels           labels // of the next rows
	rows             []jsonRow
	panels           []*panel
}

// panel adds one to the chart.
func (r *report) panel(title, about, unit string) *panel {
	r.panels = append(r.panels, &panel{title: title, about: about, unit: unit})
	return r.panels[len(r.panels)-1]
}

func (r *report) note(format string, args ...any) { fmt.Fprintf(r.out, format+"\n", args...) }

func (r *report) heading(name, about string) {
	r.group = name
	r.note("\n== %s: %s", name, about)
	r.note("%-30s %10s %8s %8s %8s %8s %7s", "", "keys", "wall", "first", "requests", "CPU", "memory")
}

func (r *report) fail(label string, err error) {
	r.failures = append(r.failures, r.group+", "+label)
	r.rows = append(r.rows, jsonRow{Group: r.group, Label: label, labels: r.labels, Error: err.Error()})
	r.note("%-30s FAILED: %v", label, err)
}

// row prints a run, and after it the figures. It reports whether the run was right.
func (r *report) row(label string, res result, figures ...figure) bool {
	if res.err != nil {
		r.fail(label, res.err)
		return false
	}
	first := "-"
	if res.first > 0 {
		first = fmt.Sprintf("%.0f ms", res.first.Seconds()*1000)
	}
	r.rows = append(r.rows, jsonRow{Group: r.group, Label: label, labels: r.labels}.measured(res))
	r.note("%-30s %10s %6.2f s %8s %8s %6.2f s %4.0f MB   %s", label, count(res.Keys), res.wall.Seconds(), first,
		count(res.requests), res.cpu.Seconds(), res.megabytes(), r.score(label, figures))
	return true
}

// summary prints figures that belong to no one run.
func (r *report) summary(label string, figures ...figure) {
	r.note("%-30s %s", label, r.score(label, figures))
}

// score counts the targets that the figures meet and miss, and returns them as text.
func (r *report) score(label string, figures []figure) string {
	texts := make([]string, len(figures))
	for i, f := range figures {
		if r.noTargets {
			f.target, f.met = "", false
		}
		switch texts[i] = f.String(); {
		case f.met:
			r.passed++
		case f.target != "":
			r.missed = append(r.missed, r.group+", "+label+": "+texts[i])
		}
	}
	return strings.Join(texts, "; ")
}

func (r *report) conclude(took time.Duration) error {
	if r.passed+len(r.missed) > 0 {
		r.note("\nTargets: %d met, %d missed, in %v.", r.passed, len(r.missed), took.Round(time.Second))
	}
	for _, miss := range r.missed {
		r.note("  %s", miss)
	}
	if len(r.failures) > 0 {
		return fmt.Errorf("these runs failed: %s", strings.Join(r.failures, "; "))
	}
	return nil
}
