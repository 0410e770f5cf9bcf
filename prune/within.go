package prune

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// Beyond returns "" if it is plain that wide keeps all that c does. Otherwise it names, for people, a
// setting of wide that may drop more. Both must have a Now.
func (c Config) Beyond(wide Config) string {
	windowed := strings.TrimSpace(wide.Since+wide.Until) != "" || !wide.NotBefore.IsZero()
	filtered := windowed || strings.TrimSpace(wide.Where+wide.Filter) != ""
	mode := func(c Config) string { return cmp.Or(strings.ToLower(strings.TrimSpace(c.Detection)), "auto") }
	switch {
	case (filtered || wide.Layout != "") && c.Layout != wide.Layout && (strings.ContainsAny(c.Layout, "{*") || !strings.EqualFold(c.Layout, wide.Layout)):
		return fmt.Sprintf("the layout %q", wide.Layout)
	case !filtered:
		return ""
	}
	own := &filter.Expr{Op: filter.And, Kids: []*filter.Expr{c.condition(false), c.condition(true)}}
	from, to := c.window()
	switch wideFrom, wideTo := wide.window(); {
	case !filter.Implies(own, wide.condition(false)):
		return fmt.Sprintf("--where %.200q", wide.Where)
	case !filter.Implies(own, wide.condition(true)):
		return fmt.Sprintf("--filter %.200q", wide.Filter)
	case from.Before(wideFrom):
		return "--since " + wideFrom.UTC().Format(time.RFC3339)
	case !wideTo.IsZero() && (to.IsZero() || to.After(wideTo)):
		return "--until " + wideTo.UTC().Format(time.RFC3339)
	case mode(c) != mode(wide), c.Path != wide.Path, !maps.Equal(c.Mappings, wide.Mappings),
		(windowed || wide.Spec+wide.Layout != "") && (c.Spec != wide.Spec || c.Timezone != wide.Timezone):
		return "a filter under other partition settings"
	case c.Superset && !wide.Superset:
		return "a filter and no --superset"
	}
	return ""
}

// condition returns Where, or Filter, as it stands at the config's times. One that cannot be read proves nothing.
func (c Config) condition(dsl bool) *filter.Expr {
	text, parse := c.Where, filter.ParseWhere
	if dsl {
		text, parse = c.Filter, func(text string, now time.Time) (*filter.Expr, error) {
			e, _, err := filter.ParseDSL(text, now, c.formats())
			return e, err
		}
	}
	if strings.TrimSpace(text) == "" {
		return &filter.Expr{Op: filter.True}
	}
	e, err := parse(text, c.Now)
	if err != nil {
		return &filter.Expr{Op: filter.Unknown, Column: text}
	} else if !c.Anchor.IsZero() {
		then, _ := parse(text, c.Anchor)
		filter.Moving(e, then, filter.Stretch)
	}
	return e
}

func (c Config) formats() map[string]string {
	formats := map[string]string{}
	for name, m := range c.Mappings {
		formats[name] = m.Format
	}
	return formats
}

// window gives the zero time for an end that is open.
func (c Config) window() (from, to time.Time) {
	if t, err := timeline.ParseMoment(strings.TrimSpace(c.Since), cmp.Or(c.Anchor, c.Now)); err == nil {
		from = t
	}
	if t, err := timeline.ParseMoment(strings.TrimSpace(c.Until), c.Now); err == nil {
		to = t
	}
	if c.NotBefore.After(from) {
		from = c.NotBefore
	}
	return from, to
}
