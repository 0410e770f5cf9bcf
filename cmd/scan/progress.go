package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/s3scan/s3scan/cmd/internal/cli"
	"github.com/s3scan/s3scan/pipeline"
)

const (
	tickEvery = 200 * time.Millisecond
	// progressAfter spares a quick scan the flicker.
	progressAfter = 300 * time.Millisecond
)

// watch follows a running scan until stop: it passes its warnings on, draws the progress line, and calls tick now and then.
func watch(con *console, scan pipeline.Reporter, progress bool, tick func()) (stop func() (elapsed time.Duration)) {
	start := time.Now()
	stopTicks := cli.Every(tickEvery, func() {
		tick()
		con.warn(scan.Report().Warnings...)
		if elapsed := time.Since(start); progress && elapsed > progressAfter {
			con.progress(progressLine(scan.Report().Stats, elapsed, cli.Width(con.stderr)))
		}
	})
	return func() time.Duration {
		elapsed := time.Since(start)
		stopTicks()
		con.progress("")
		con.warn(scan.Report().Warnings...)
		return elapsed
	}
}

// progressLine fits in less than width, since a line that wraps cannot be drawn over. The parts
// with the highest rank give way first.
func progressLine(s pipeline.Stats, elapsed time.Duration, width int) string {
	type part struct {
		rank int
		text string
	}
	parts := []part{
		{0, count(s.Objects, "object")},
		{7, size(s.Bytes)},
		{3, perSecond(s.Objects, elapsed) + "/s"},
		{2, count(s.Requests, "request")},
		{5, dollars(s.Cost())},
		{1, elapsed.Truncate(time.Second).String()},
	}
	if s.Retries > 0 {
		parts = slices.Insert(parts, 4, part{4, humanize.Comma(s.Retries) + " retried"})
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.rank == 5 && s.Unpriced || p.rank == 7 && s.Unsized })
	if s.Listed > 2*s.Objects {
		parts = slices.Insert(parts, 3, part{6, humanize.Comma(s.Listed) + " listed"})
	}
	for rank := 7; rank >= 0; rank-- {
		var texts []string
		for _, p := range parts {
			if p.rank <= rank {
				texts = append(texts, p.text)
			}
		}
		if line := strings.Join(texts, "  "); len(line) < width {
			return line
		}
	}
	return ""
}

// stats gives the figures of --stats, as lines or as one record.
func (c *console) stats(report pipeline.Report, elapsed time.Duration, complete bool) {
	s := report.Stats
	text, members := statsText(s, elapsed, complete), s.LogValue().Group()
	if !complete {
		members = slices.DeleteFunc(members, func(a slog.Attr) bool { return a.Key == "digest" })
	} else if changes := report.Changes; changes.Compared {
		text, members = text+"\n"+changesText(changes), append(members, changes.LogValue().Group()...)
	}
	if c.json == nil {
		c.say(text)
		return
	}
	members = append(members, slog.Float64("seconds", elapsed.Seconds()), slog.Bool("complete", complete))
	c.json.LogAttrs(context.Background(), slog.LevelInfo, "stats", members...)
}

func changesText(s pipeline.Changes) string {
	text := fmt.Sprintf("%-9s %s new, %s overwritten, %s unchanged", "state", humanize.Comma(s.Added), humanize.Comma(s.Overwritten), humanize.Comma(s.Unchanged))
	if more := nonZero(figure{s.Deleted, "deleted"}, figure{s.Retried, "failed"}); more != "" {
		text += ", " + more
	}
	return text + "; " + cmp.Or(nonZero(figure{s.Remembered, "remembered"}, figure{s.Waiting, "to come"}, figure{s.SetAside, "set aside"}), "0 remembered")
}

func statsText(s pipeline.Stats, elapsed time.Duration, complete bool) string {
	var lines []string
	line := func(name, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%-9s ", name)+fmt.Sprintf(format, args...))
	}
	line("objects", "%s (%s)", humanize.Comma(s.Objects), size(s.Bytes))
	line("listed", "%s", count(s.Listed, "key"))
	if dropped := nonZero(figure{s.Pruned, "by the filter"}, figure{s.Unmatched, "by the pattern"},
		figure{s.Markers, "as folder markers"}, figure{s.Excluded, "by exclusions"}, figure{s.Own, "as scan's own files"}, figure{s.Duplicates, "as repeats"}); dropped != "" {
		line("dropped", "%s", dropped)
	}
	if s.FoldersSkipped > 0 {
		line("skipped", "%s", count(s.FoldersSkipped, "folder"))
	}
	if kinds := nonZero(figure{s.Heads, "HeadObject"}, figure{s.Retries, "retried"}, figure{s.Throttled, "throttled"}); kinds != "" {
		line("requests", "%s (%s)", humanize.Comma(s.Requests), kinds)
	} else {
		line("requests", "%s", humanize.Comma(s.Requests))
	}
	if !s.Unpriced {
		line("cost", "%s at AWS's usual price, from within the region", dollars(s.Cost()))
	}
	line("time", "%v (%s objects/s)", elapsed.Round(time.Millisecond), perSecond(s.Objects, elapsed))
	if complete {
		line("digest", "%016x", s.Digest)
	}
	return strings.Join(lines, "\n")
}

type figure struct {
	n     int64
	label string
}

func nonZero(figures ...figure) string {
	var texts []string
	for _, f := range figures {
		if f.n != 0 {
			texts = append(texts, humanize.Comma(f.n)+" "+f.label)
		}
	}
	return strings.Join(texts, ", ")
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func perSecond(n int64, elapsed time.Duration) string {
	return humanize.Comma(int64(float64(n) / max(elapsed, time.Millisecond).Seconds()))
}

func dollars(d float64) string {
	switch {
	case d == 0 || d >= 1:
		return fmt.Sprintf("$%.2f", d)
	case d < 0.0001:
		return "<$0.0001"
	}
	return fmt.Sprintf("$%.4f", d)
}
