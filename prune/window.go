package prune

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A Motion says how a plan's bounds follow the clock.
type Motion struct {
	// Start says that a lower bound does, so that what is selected now will not be later, and End that an upper one does.
	Start, End bool
	// Trail is the most by which such an upper bound is behind it.
	Trail time.Duration
}

// Motion returns that of the plan.
func (p *Plan) Motion() Motion { return p.motion }

// CheckTime fails unless the plan could take a Config.NotBefore.
func (p *Plan) CheckTime() error {
	switch {
	case len(p.clocks) > 0:
		return nil
	case p.layout != nil && !p.none:
		return errors.New("needs a time, and the layout has none: write it as in {yyyy}/{MM}/{dd}/, or filter on _file.modified")
	case p.none || len(p.entries) > 0:
		return errNoTime
	}
	return nil
}

var errNoTime = errors.New(`needs a time column: give a layout, or a partition_spec such as "year(ts), month(ts), day(ts)" or "dt=day(ts)"; ` +
	`to select by upload time, filter on _file.modified, as in _file.modified >= NOW() - 6 hours`)

// earlier is a time at which every bound that follows the clock, however it is rounded, is another.
func (b *builder) earlier() time.Time { return b.config.Now.AddDate(-2, 0, 0) }

// anchored returns e, which parse has made at Now, with its lower bounds as they were at the Anchor.
func (b *builder) anchored(e *filter.Expr, source string, parse func(now time.Time) *filter.Expr) *filter.Expr {
	if !strings.Contains(strings.ToLower(source), "now") {
		return e
	}
	filter.Moving(e, parse(b.earlier()), func(test, _ *filter.Expr, op filter.Op) {
		b.motion.Start = b.motion.Start || op != filter.Lt && op != filter.Le
		if op != filter.Gt && op != filter.Ge && op != filter.Ne {
			b.motion.End, b.motion.Trail = true, max(b.motion.Trail, b.config.Now.Sub(test.Value.First))
		}
	})
	if !b.config.Anchor.IsZero() {
		filter.Moving(e, parse(b.config.Anchor), filter.Stretch)
	}
	return e
}

func (b *builder) readWindow() *node {
	c, window, bounds := b.config, timeline.Always, []*node{}
	needsTime := func(setting string) {
		if err := b.CheckTime(); err != nil && !b.specBroken {
			b.fail(setting, err)
			b.specBroken = true
		} else if len(b.clocks) == 0 && !b.specBroken { // it goes by the path keys that it meets
			b.clocks = []*clock{{column: timeColumn, finest: timeline.Hour, zone: b.zone, found: &finding{}}}
		}
	}
	read := func(setting, text string, now time.Time, bound *int64) (behind time.Duration, moves bool) {
		if text = strings.TrimSpace(text); text == "" {
			return 0, false
		}
		t, err := timeline.ParseMoment(text, now)
		if err != nil {
			b.fail(setting, fmt.Errorf("cannot read %.40q: %w", text, err))
		} else {
			*bound = t.UnixMicro()
		}
		needsTime(setting)
		then, _ := timeline.ParseMoment(text, now.AddDate(-2, 0, 0))
		return now.Sub(t), !then.Equal(t)
	}
	start := c.Anchor
	if start.IsZero() {
		start = c.Now
	}
	if _, moves := read("since", c.Since, start, &window.From); moves {
		b.motion.Start = true
	}
	if behind, moves := read("until", c.Until, c.Now, &window.To); moves {
		b.motion.End, b.motion.Trail = true, max(b.motion.Trail, behind)
	}
	if window.From >= window.To {
		b.fail("since", fmt.Errorf("must be earlier than until, but the window is %s", window))
	}
	if !c.NotBefore.IsZero() {
		needsTime("lookback")
	}
	if len(b.clocks) == 0 {
		return always
	}
	b.windowed = strings.TrimSpace(c.Since+c.Until) != "" || !c.NotBefore.IsZero()
	if strings.TrimSpace(c.Since+c.Until) != "" {
		bounds = append(bounds, b.clocks[0].within(timeline.Union(window)))
	}
	if from := c.NotBefore.UnixMicro(); !c.NotBefore.IsZero() {
		bounds = append(bounds, b.clocks[0].within(timeline.Set{{From: from, To: timeline.Max}}))
		bounds[len(bounds)-1].soft = true
	}
	return join(and, bounds)
}
