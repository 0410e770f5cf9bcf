package prune

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

const specSetting = "partition_spec"

// readSpec checks the spec against the other settings, and makes a clock of each time column.
func (b *builder) readSpec() {
	if b.none {
		if strings.TrimSpace(b.config.Spec) != "" {
			b.fail(specSetting, errors.New(`has no path keys to bind when partition_detection is "none"`))
			b.specBroken = true
		}
		return
	}
	typed, errs := spec.Parse(b.config.Spec)
	entries := b.layout.extend(typed)
	if len(errs) == 0 && !b.specBroken {
		if b.layout.spells(typed) && b.layout.spec == "" { // so that a lag has a binding, though no key is bound
			entries = append(entries, spec.Entry{Kind: spec.Time, Unit: timeline.Year, Column: timeColumn})
		}
		errs = spec.Check(entries)
	} else { // a lag may have lost its binding to the error already reported
		errs = append(errs, spec.Check(slices.DeleteFunc(slices.Clone(entries), func(e spec.Entry) bool { return e.Key == "" }))...)
	}
	errs = append(errs, b.renamed(typed)...)
	for _, e := range typed {
		// A lenient plan warns at the end that the key was not detected.
		if e.Key != "" && b.template != nil && !b.ownKeys && !b.template.has(e.Key) && !b.forgives() {
			errs = append(errs, fmt.Errorf("the key %q of %s is absent from partition_path: add {%[1]s} to it, or name one of its placeholders before an =", e.Key, e))
		}
	}
	// Since and Until need the spec, so its faults cannot be forgiven then.
	lenient := b.forgives() && (b.layout != nil || b.config.Since+b.config.Until == "")
	for _, err := range errs {
		if lenient {
			b.warnNote(fmt.Sprintf("[%s] %v; the spec is ignored, and skips nothing", specSetting, err))
		} else {
			b.fail(specSetting, err)
			b.specBroken = true
		}
	}
	if len(errs) > 0 || b.specBroken {
		typed = nil
	}
	b.typed, b.entries = typed, b.layout.extend(typed)
	b.makeClocks()
}

func (b *builder) forgives() bool { return b.config.LenientSpec && b.config.Superset }

// renamed finds the columns that filters know under another name.
func (b *builder) renamed(entries []spec.Entry) (errs []error) {
	mappings := b.config.Mappings
	for _, name := range slices.Sorted(maps.Keys(mappings)) {
		source := mappings[name].Path
		if _, stillThere := mappings[source]; stillThere {
			continue
		}
		if slices.ContainsFunc(entries, func(e spec.Entry) bool { return e.Column == source }) {
			errs = append(errs, fmt.Errorf("a mapping renamed the column %q to %q: bind %s instead", source, name, spec.Quote(name)))
		}
	}
	return errs
}

func (b *builder) makeClocks() {
	if b.layout.spells(b.typed) {
		b.clocks = []*clock{{column: timeColumn, zone: b.zone, spelled: true}}
	}
	for _, e := range b.entries {
		if e.Kind != spec.Time {
			continue
		}
		c := b.clock(e.Column)
		if c == nil {
			c = &clock{column: e.Column, seconds: e.Seconds, zone: b.zone}
			b.clocks = append(b.clocks, c)
		}
		c.keys[e.Unit] = append(c.keys[e.Unit], e.Key)
		c.finest = max(c.finest, e.Unit)
	}
	for _, e := range b.entries {
		switch e.Kind {
		case spec.Identity, spec.Time:
		case spec.Lag:
			b.clock(e.Column).lag = e.Duration
		case spec.Lead:
			b.clock(e.Column).lead = e.Duration
		}
	}
}

// clock returns the time column of that name, or nil.
func (p *Plan) clock(column string) *clock {
	for _, c := range p.clocks {
		if c.column == column {
			return c
		}
	}
	return nil
}

// feeds reports whether the path key can say anything about the column of n.
func (p *Plan) feeds(key string, n *node) bool {
	if n.kind == timeTest {
		if n.clock.found != nil {
			return key != ""
		}
		for u := timeline.Year; u <= n.clock.finest; u++ {
			if slices.Contains(n.clock.keys[u], key) || (u < n.clock.finest && key == u.String()) {
				return true
			}
		}
		return false
	}
	role := p.keys[key]
	return n.kind == keyTest && role != nil && slices.Contains(role.columns, n.column)
}
