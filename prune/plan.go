package prune

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/filter"
	"github.com/s3scan/s3scan/prune/internal/spec"
	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// A Plan is a compiled Config. It is safe for concurrent use.
type Plan struct {
	hive     bool
	none     bool // detection is off
	iceberg  bool // key=value folders are read as Iceberg writes them
	guessed  bool // nobody has said whether they are
	template template
	zone     *time.Location
	now      time.Time
	layout   *layout
	ownKeys  bool // the layout names the folders, since no setting overrides it

	entries []spec.Entry
	typed   []spec.Entry // those of entries that the user gave
	clocks  []*clock     // the time columns, in the spec's order

	root     *node
	motion   Motion
	windowed bool                // by Since, Until or NotBefore
	declared map[string]Mapping  // the columns that are known to be in the files
	columns  []string            // that the filter tests, without _file.*
	keys     map[string]*keyRole // the path keys that the spec or the filter names
	// equalities holds the tests of a path key for equality with text.
	equalities []*node
	notes      []string // conditions that cannot prune, and why
	log        *warnings
}

// Compile checks c, and reports all its problems at once, joined by [errors.Join].
func Compile(c Config) (*Plan, error) {
	if c.Now.IsZero() {
		c.Now = time.Now().Truncate(time.Second)
	}
	b := &builder{Plan: &Plan{now: c.Now, log: newWarnings(c.Superset), keys: map[string]*keyRole{}, declared: c.Mappings}, config: c}
	b.readPaths()
	b.readSpec()
	b.readFilters()
	b.checkLookalikes()
	if len(b.errs) > 0 {
		return nil, errors.Join(b.errs...)
	}
	return b.Plan, nil
}

type builder struct {
	*Plan
	config     Config
	recurring  int // tests of a month, a day or an hour
	errs       []error
	specBroken bool // so its bindings are missing for a reason that is already reported
}

// maxProblems keeps the message short when a generated filter repeats one mistake.
const maxProblems = 20

func (b *builder) fail(setting string, err error) {
	if len(b.errs) < maxProblems {
		b.errs = append(b.errs, fmt.Errorf("[%s] %w", setting, err))
	}
}

// doubt refuses a setting whose text shows that it may not mean what it says. Under Superset it warns.
func (b *builder) doubt(setting, text string) {
	if b.config.Superset {
		b.warnNote("[" + setting + "] " + text)
	} else {
		b.fail(setting, errors.New(text))
	}
}

func (b *builder) readPaths() {
	c := b.config
	var err error
	if b.zone, err = timeline.ParseZone(strings.TrimSpace(c.Timezone)); err != nil {
		b.fail("partition_timezone", err)
	}
	mode, path := strings.ToLower(strings.TrimSpace(c.Detection)), strings.TrimSpace(c.Path)
	if c.Layout != "" {
		path = b.readLayout(mode, path)
	}
	switch mode {
	case "", "auto", "iceberg":
		b.hive, b.iceberg, b.guessed = true, mode == "iceberg", mode == ""
		if b.iceberg && path != "" && !b.ownKeys {
			b.fail("partition_path", errors.New(`has no use when partition_detection is "iceberg": remove it, or use "template" or "auto"`))
			return
		}
	case "template":
		if path == "" && c.Layout == "" {
			b.fail("partition_detection", errors.New(`"template" needs a partition_path, such as {year}/{month}/{day}`))
		}
	case "hive", "none":
		b.hive, b.none = mode == "hive", mode == "none"
		if path != "" {
			b.fail("partition_path", fmt.Errorf(`has no use when partition_detection is %q: remove it, or use "template" or "auto"`, mode))
			return
		}
	default:
		b.fail("partition_detection", fmt.Errorf("unknown mode %.40q: use auto, hive, iceberg, template or none", c.Detection))
	}
	if b.template, err = parseTemplate(path, b.log); err != nil {
		b.fail("partition_path", err)
	}
}

// readLayout returns the partition_path that is then in force.
func (b *builder) readLayout(mode, path string) string {
	var err error
	if b.layout, err = readLayout(b.config.Layout); err != nil {
		b.fail("layout", err)
		b.specBroken = true
		return path
	}
	if b.ownKeys = path == "" && mode != "hive" && mode != "none"; b.ownKeys {
		return b.layout.path
	}
	if b.layout.path == "" {
		b.fail("layout", errors.New(`names the path keys itself: give no partition_path, and leave partition_detection at "auto"`))
	}
	return path
}

func (b *builder) readFilters() {
	c := b.config
	var all []*node
	if strings.TrimSpace(c.Where) != "" {
		if e, err := filter.ParseWhere(c.Where, c.Now); err != nil {
			b.fail("where", err)
		} else {
			e = b.anchored(e, c.Where, func(now time.Time) *filter.Expr {
				then, _ := filter.ParseWhere(c.Where, now)
				return then
			})
			all = append(all, b.lower(e, false, func(e *filter.Expr, problem string) {
				if len(b.errs) < maxProblems {
					b.fail("where", filter.ErrorAt(c.Where, e.Offset, "%s", problem))
				}
			}))
		}
	}
	if strings.TrimSpace(c.Filter) != "" {
		formats := c.formats()
		e, warned, err := filter.ParseDSL(c.Filter, c.Now, formats)
		for _, w := range warned {
			b.doubt("filter", w)
		}
		if err != nil {
			b.fail("filter", err)
		} else {
			e = b.anchored(e, c.Filter, func(now time.Time) *filter.Expr {
				then, _, _ := filter.ParseDSL(c.Filter, now, formats)
				return then
			})
			all = append(all, b.lower(e, false, func(_ *filter.Expr, problem string) { b.fail("filter", errors.New(problem)) }))
		}
	}
	b.root = join(and, append(all, b.readWindow()))
	if b.root == never {
		b.log.add("", "the filter contradicts itself, so nothing can match")
	}
	b.assignRoles()
	for _, n := range b.root.where(func(n *node) bool { return n.kind == keyTest }) {
		b.equalities = append(b.equalities, n.equalities()...)
	}
	byColumn := map[string][]*test{}
	for _, n := range b.equalities {
		byColumn[n.column] = append(byColumn[n.column], n.test)
	}
	for _, role := range b.keys {
		for _, column := range role.columns {
			for _, t := range byColumn[column] {
				role.wanted[plain(t.value.Text)] = append(role.wanted[plain(t.value.Text)], t)
			}
		}
	}
}

// Unfiltered returns a plan that reads keys as p does, and drops only those that do not fit its
// layout. It has warnings of its own.
func (p *Plan) Unfiltered() *Plan {
	all := *p
	all.windowed = false
	all.root, all.log, all.keys = always, newWarnings(p.log.superset), nil
	return &all
}

// A keyRole says what a path key means to the filter.
type keyRole struct {
	columns []string           // that take the key's value
	wanted  map[string][]*test // for equality with text, by its plain spelling
	seen    flag
}

func (b *builder) assignRoles() {
	role := func(key string) *keyRole {
		if b.keys[key] == nil {
			b.keys[key] = &keyRole{wanted: map[string][]*test{}}
		}
		return b.keys[key]
	}
	slices.Sort(b.columns)
	b.columns = slices.Compact(b.columns)
	for _, column := range b.columns {
		role(column).columns = []string{column}
	}
	for _, e := range b.entries {
		if e.Kind == spec.Identity {
			if r := role(e.Key); e.Key != e.Column && slices.Contains(b.columns, e.Column) {
				r.columns = append(r.columns, e.Column)
			}
		}
	}
	for _, c := range b.clocks { // these may be part of a time column's date
		for u := timeline.Year; u <= c.finest; u++ {
			for _, key := range append([]string{u.String()}, c.keys[u]...) {
				role(key)
			}
		}
	}
}
