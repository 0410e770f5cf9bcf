package prune

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/s3scan/s3scan/prune/infer"
	"github.com/s3scan/s3scan/prune/internal/spec"
)

// Finish adds the warnings that only the end of a scan can tell: of bindings whose key was not
// detected, of filter columns that never turned up, and of values that no folder spells so.
func (p *Plan) Finish() {
	if text := p.misspelled(); text != "" {
		p.log.add("spelling", text)
	}
	if !p.log.kept.Load() || p.log.skipped.Load() && !p.log.keyed.Load() {
		return // the keys may be there, below the folders that were skipped
	}
	for _, e := range p.typed {
		if p.undetected(e) {
			p.log.add("detect "+e.Key, p.undetectedText(e))
		}
	}
	for _, column := range p.columns {
		if p.unbound(column) && p.log.superset {
			p.log.add("column "+column, p.unboundText(column))
		}
	}
}

func (p *Plan) undetectedText(e spec.Entry) string {
	return fmt.Sprintf("[%s] the key %q was not detected in any folder, so %s skips nothing%s", specSetting, e.Key, e, p.offerEntry(e))
}

func (p *Plan) offerEntry(e spec.Entry) string {
	return p.offer(e.Key, func(key string) string {
		meant := e
		meant.Key = key
		return meant.String()
	})
}

// Awaits reports whether the question hangs on a path key that no folder has had yet. Objects should be held
// back meanwhile. If it never turns up, the scan should be refused with [Plan.Awaited].
func (p *Plan) Awaits() bool { return p.lacksTime() || p.awaited() != nil }

// Awaited says what has not turned up, and what to write instead. If that is a time, it offers the layout that
// some keys suggest, which have been seen below a listing prefix.
func (p *Plan) Awaited(prefix string, keys ...string) string {
	if p.lacksTime() {
		return "--since, --until and --lookback have no time to go by, such as a folder year=2024/ or dt=2024-03-15/: " + offerLayout(prefix, keys, p.now) +
			"; for the time of upload filter on _file.modified, as in _file.modified >= NOW() - 6 hours"
	} else if why := p.awaited(); why != nil {
		return why()
	}
	return ""
}

func (p *Plan) lacksTime() bool { return p.findsTime() && p.clocks[0].found.Load() == nil }

const noLayout = "if the keys spell a time otherwise, scan describe finds the --layout"

// offerLayout says how to spell the time that some keys seem to have.
func offerLayout(prefix string, keys []string, now time.Time) string {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !strings.HasPrefix(key, prefix) })
	switch layout, swapped := infer.Suggest(prefix, keys, now); {
	case layout == "", strings.ContainsFunc(layout, func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }):
		return noLayout
	case swapped != "":
		return fmt.Sprintf("the keys suggest --layout '%s' or, if the month comes first, --layout '%s'", layout, swapped)
	default:
		return fmt.Sprintf("the keys suggest --layout '%s'", layout)
	}
}

// awaited is for a path key that the question names.
func (p *Plan) awaited() (why func() string) {
	if p.log.superset {
		return nil
	}
	if i := slices.IndexFunc(p.columns, p.unbound); i >= 0 {
		return func() string { return p.unboundText(p.columns[i]) }
	}
	for _, e := range p.typed {
		if p.undetected(e) && e.Kind == spec.Time && p.root.where(func(n *node) bool { return n.kind == timeTest && n.column == e.Column }) != nil {
			return func() string { return p.undetectedText(e) }
		}
	}
	return nil
}

// Settled reports whether all that the spec and the filter name has turned up, so that Finish has
// nothing to add.
func (p *Plan) Settled() bool {
	return !slices.ContainsFunc(p.typed, p.undetected) && !p.undated() && !slices.ContainsFunc(p.columns, p.unbound) && p.misspelled() == ""
}

// Foresee adds the warnings of Finish that are sure before a scan of the scopes: of filter columns
// that none of their folders can supply. But for Superset those are errors, as is a window with no spec if they
// have no path keys at all.
func (p *Plan) Foresee(scopes []Scope) error {
	missing := slices.DeleteFunc(slices.Clone(p.columns), func(column string) bool { return !p.unbound(column) })
	blind := p.findsTime()
	var seen []string
	for _, s := range scopes {
		if len(missing) == 0 && !blind {
			return nil
		}
		_, keys, more := p.NewJudge(s).explainLevels()
		if more {
			return nil
		}
		missing = slices.DeleteFunc(missing, func(column string) bool { return slices.Contains(keys, column) })
		seen, blind = keys, blind && strings.Join(keys, "") == ""
	}
	if blind {
		return fmt.Errorf("a window %w", errNoTime)
	}
	for _, key := range seen {
		p.log.noteKey(key)
	}
	for _, column := range missing {
		if !p.log.superset {
			return errors.New(p.unboundText(column))
		}
		p.log.add("column "+column, p.unboundText(column))
	}
	return nil
}

func (p *Plan) undetected(e spec.Entry) bool { return e.Key != "" && !p.keys[e.Key].seen.Load() }

// undated reports whether the filter tests the time of a layout, and no folder has had one.
func (p *Plan) undated() bool {
	if !p.layout.spells(p.typed) || p.log.dated.Load() {
		return false
	}
	if year := p.keys["year"]; year != nil && year.seen.Load() {
		return false
	}
	return p.root.where(func(n *node) bool { return n.kind == timeTest }) != nil
}

func (p *Plan) unbound(column string) bool {
	_, declared := p.declared[column]
	return !declared && !p.keys[column].seen.Load() && !slices.ContainsFunc(p.entries, func(e spec.Entry) bool { return e.Column == column && e.Key != column })
}

func (p *Plan) unboundText(column string) string {
	advice := p.offer(column, spec.Quote)
	if meant := fileColumnFor(column); meant != "" && p.log.keyLike(column) == "" {
		advice = ": for the object's own, write " + meant
	} else if len(p.clocks) > 0 && !p.findsTime() {
		advice += "; the time column is " + spec.Quote(p.clocks[0].column)
	}
	if p.log.superset {
		advice = ", so it skips nothing" + advice
	}
	return fmt.Sprintf("the filter column %.80q is neither a path key nor bound by partition_spec%s", column, advice)
}

// offer ends a warning that there is no such key with those that there are. Write gives the form
// that works with the one that was likely meant.
func (p *Plan) offer(missing string, write func(key string) string) string {
	if key := p.log.keyLike(missing); key != "" {
		return fmt.Sprintf(": the folders spell it %q, so write %s", key, write(key))
	}
	var names []string
	for _, key := range p.log.keysSeen() {
		names = append(names, fmt.Sprintf("%.40q", key))
	}
	if len(names) == 0 {
		return ""
	}
	return ": the path keys are " + strings.Join(names, ", ")
}

// bare takes from a name its letter case and what parts its words.
func bare(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "", ".", "", " ", "").Replace(name))
}

// fileColumnFor returns the _file column that other tools know by that name, or "".
func fileColumnFor(name string) string {
	switch strings.TrimPrefix(bare(name), "file") {
	case "modified", "lastmodified", "lastmodifieddate", "mtime", "modtime", "modifiedtime", "modificationtime":
		return "_file.modified"
	case "size", "bytes", "contentlength":
		return "_file.size"
	case "name", "basename":
		return "_file.name"
	case "path", "key", "uri":
		return "_file.path"
	case "storageclass":
		return "_file.storage_class"
	case "restored":
		return RestoredColumn
	case "versionid":
		return versionID
	case "islatest":
		return isLatest
	case "deletemarker", "isdeletemarker":
		return deleteMarker
	}
	return ""
}
