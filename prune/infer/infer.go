// Package infer finds the datasets in a sample of keys, and the layouts that spell them. It does no I/O.
//
// It guesses, so whoever acts on a layout should first put the keys to it. Keys whose names have the same shapes
// are read as a table: a column is a part of a time only if every row can be read so.
package infer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Dataset is keys of one shape.
type Dataset struct {
	// Root is the folder that they share.
	Root string
	// Layout is a template of how they go on, or "" if they have no time and no path key.
	Layout string
	// Swapped is the Layout with the month before the day, if the keys fit that as well.
	Swapped string
	// Dated says that the Layout has a time, Hive that the keys have key=value folders, and Loose that
	// they are only the files directly in Root.
	Dated, Hive, Loose bool
	Keys               []string
	// Other is the Layout that goes by a second date, if the keys have one that varies. Spec and OtherSpec then bind
	// each date that is one key=value folder, as a partition spec does.
	Other, Spec, OtherSpec string
	// By names the date that the Layout goes by, if there are two.
	By string
	// Offsets are those from UTC that follow the time, in ascending order.
	Offsets []time.Duration
	// Counted says that the time is a bare count since 1970, which could also be an id.
	Counted bool
}

// So many siblings of one shape are the values of a key, whatever their names and those of their files.
const manyFolders, manyTables = 5, 8

// Datasets puts each key in one dataset. The keys lie below root and are in byte order. One that ends in a slash
// is a folder that is known to be there. Now tells dates from numbers.
func Datasets(root string, keys []string, now time.Time) []Dataset {
	f := finder{root: root, now: now}
	return f.find(keys)
}

// Suggest returns the layout, from root on, of the largest dated dataset among some keys, and its Swapped. The
// keys may be only the first of many, so it has a * for each name.
func Suggest(root string, keys []string, now time.Time) (layout, swapped string) {
	f, most := finder{root: root, now: now, wild: true}, 0
	for _, d := range f.find(slices.Sorted(slices.Values(keys))) {
		if d.Dated && len(d.Keys) > most {
			layout, swapped, most = d.Layout, d.Swapped, len(d.Keys)
		}
	}
	return layout, swapped
}

type finder struct {
	root   string
	now    time.Time
	wild   bool
	files  map[string]int // by folder
	found  []Dataset
	simple []string // the keys that have no time and no Hive folder, and the folders
}

// groups returns the items by their label, in the order of the labels.
func groups[T any](items []T, label func(T) string) (groups [][]T) {
	by := map[string][]T{}
	for _, item := range items {
		l := label(item)
		by[l] = append(by[l], item)
	}
	for _, l := range slices.Sorted(maps.Keys(by)) {
		groups = append(groups, by[l])
	}
	return groups
}

func folderOf(key string) string { return key[:strings.LastIndexByte(key, '/')+1] }

func (f *finder) find(keys []string) []Dataset {
	// A span is the names that a template will cover, and the first of them that is a time.
	type span struct {
		rows        []row
		first, last int
	}
	var spans []span
	for _, rows := range groups(f.cutAll(keys), func(r row) string { return outline(r.names, 0, Class) }) {
		names := rows[0].names
		if r := (table{rows: rows, now: f.now}).read(0); r != nil && names[r.last].file {
			spans = append(spans, span{rows, r.first, r.day})
		} else if r != nil {
			spans = append(spans, span{rows, r.first, r.last})
		} else {
			f.undated(rows, func(rows []row, hive int) { spans = append(spans, span{rows, hive + 1, hive}) })
		}
	}
	for _, alike := range groups(spans, func(s span) string {
		return outline(s.rows[0].names[:s.last+1], s.first, func(string) string { return "" })
	}) {
		var rows []row
		for _, s := range alike {
			rows = append(rows, s.rows...)
		}
		f.join(rows, 0, alike[0].first, alike[0].last)
	}
	slices.Sort(f.simple)
	f.plain(f.root, f.simple, true)
	slices.SortStableFunc(f.found, func(a, b Dataset) int { return strings.Compare(a.Root, b.Root) })
	return f.found
}

// undated hands on the rows if they have a Hive folder, with the first one's index. Otherwise they are simple.
func (f *finder) undated(rows []row, hive func([]row, int)) {
	if i := slices.IndexFunc(rows[0].names, func(n *name) bool { return n.hiveKey() != "" }); i >= 0 && hive != nil {
		hive(rows, i)
		return
	}
	for _, r := range rows {
		f.simple = append(f.simple, r.key)
	}
}

// outline is the same for keys whose names have the same shapes. Times count from one name on.
func outline(names []*name, from int, word func(string) string) string {
	var b strings.Builder
	for i, n := range names {
		switch {
		case n.shape != "" && i >= from:
			b.WriteString(n.shape)
		case n.hiveKey() != "":
			b.WriteString(n.hiveKey() + "=")
		case !n.file:
			b.WriteString(word(n.text))
		}
		if !n.file {
			b.WriteByte('/')
		}
	}
	return b.String()
}

// cutAll makes rows of the files. A run of digits is no date if, of the names like it, more than a few cannot be one.
func (f *finder) cutAll(keys []string) (rows []row) {
	type tally struct{ dates, others int }
	type suspect struct {
		*name
		siblings, cousins *tally
	}
	tallies, folders := map[string]*tally{}, map[string]*name{}
	var suspects []suspect
	count := func(label string, n *name) *tally {
		t := cmp.Or(tallies[label], &tally{})
		if tallies[label] = t; n.parts != nil && !n.short {
			t.dates++
		} else {
			t.others++
		}
		return t
	}
	f.files = map[string]int{}
	for _, key := range keys {
		r := row{key: key}
		for at := len(f.root); at < len(key); {
			text, _, folder := strings.Cut(key[at:], "/")
			parent, path := key[:at], key[:at+len(text)]
			n := folders[path]
			if at += len(text) + 1; n == nil || !folder {
				if n = cut(text, !folder, f.now); folder {
					folders[path] = n
				}
				if digits := widths(text); n.date <= 1 && strings.Contains(digits, "0000") {
					top, _, _ := strings.Cut(parent[len(f.root):], "/")
					s := suspect{n, count(parent+digits, n), count(strings.Repeat("/", len(r.names)+1)+Class(top)+"/"+digits, n)}
					if n.parts != nil && !n.short {
						suspects = append(suspects, s)
					}
				}
			}
			r.names = append(r.names, n)
		}
		if key == folderOf(key) {
			f.simple = append(f.simple, key)
		} else {
			rows = append(rows, r)
			f.files[folderOf(key)]++
		}
	}
	for _, s := range suspects {
		t := s.siblings
		if t.dates < 3 && t.others == 0 {
			t = s.cousins
		}
		if 10*t.others > t.dates {
			*s.name = name{text: s.text, file: s.file}
		}
	}
	return rows
}

func widths(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, text)
}

// commonest returns the label that most rows have.
func commonest(rows []row, label func(row) string) string {
	return label(slices.MaxFunc(groups(rows, label), func(a, b []row) int { return len(a) - len(b) })[0])
}

// join settles, for each name from i to last that is a word, whether its values are one dataset or one each.
func (f *finder) join(rows []row, i, first, last int) {
	if i > last {
		f.add(rows, first, last)
		return
	}
	if n := rows[0].names[i]; n.hiveKey() != "" || i >= first && n.shape != "" {
		f.join(rows, i+1, first, last)
		return
	}
	values := groups(rows, func(r row) string { return r.names[i].text })
	for _, siblings := range groups(values, func(rows []row) string {
		if len(values) > 4*manyTables {
			return ""
		}
		return commonest(rows, func(r row) string { return Type(r.key) })
	}) {
		if oneKey(siblings, i, first) {
			siblings = [][]row{slices.Concat(siblings...)}
		}
		for _, rows := range siblings {
			f.join(rows, i+1, first, last)
		}
	}
}

// oneKey reports whether folders of one shape are the values of a key, and not datasets that a word names.
func oneKey(siblings [][]row, i, first int) bool {
	kinds := func(label func([]row) string) int { return len(groups(siblings, label)) }
	next := siblings[0][0].names[i+1]
	switch {
	case len(siblings) >= manyTables, kinds(func(rows []row) string { return Class(rows[0].names[i].text) }) == 1:
		return true
	case next.hiveKey() != "":
		return false
	case i+1 < first && kinds(func(rows []row) string { return Class(rows[0].names[i+1].text) }) == len(siblings):
		return false
	case len(siblings) >= manyFolders:
		return true
	}
	return (i > 0 || len(siblings) > 2) && kinds(func(rows []row) string {
		return commonest(rows, func(r row) string {
			file := r.names[len(r.names)-1].text
			if hashAt(file) > 0 {
				return ""
			}
			return file[:runOf(file, isLetter)]
		})
	}) == 1
}

// add makes a dataset of rows whose names up to last have the same shapes.
func (f *finder) add(rows []row, first, last int) {
	t, d := table{rows: rows, now: f.now}, Dataset{Root: f.root}
	r, rest, other := &reading{}, t, (*reading)(nil)
	if first <= last {
		if r = t.read(first); r != nil && !f.wild {
			if rest, other = t.rival(r); other != nil && (r.varies() || !other.varies()) {
				d.By, d.Spec, d.OtherSpec = cmp.Or(t.keyOf(r), "the first"), t.spec(r), rest.spec(other)
			} else if other != nil {
				t, r, other = rest, other, nil
				d.By, d.Spec = cmp.Or(t.keyOf(r), "the second"), t.spec(r)
			}
		}
		if r == nil || !f.credible(t, r) {
			f.undated(rows, nil)
			return
		}
		d.Dated, d.Counted, d.Offsets, last = true, r.counted && r.first == r.last, t.offsets(r), r.last
	}
	for _, row := range rows {
		d.Keys = append(d.Keys, row.key)
		d.Hive = d.Hive || slices.ContainsFunc(row.names, func(n *name) bool { return n.hiveKey() != "" })
	}
	slices.Sort(d.Keys)
	from := 0
	for ; from < min(first, last) && !f.wild && rows[0].names[from].hiveKey() == "" && len(t.texts(from, func(n *name) string { return n.text })) == 1; from++ {
		d.Root += rows[0].names[from].text + "/"
	}
	if d.Layout = f.template(t, r, from, last); r.swapped != nil {
		maps.Copy(r.placeholders, r.swapped)
		d.Swapped = f.template(t, r, from, last)
	}
	if other != nil && other.varies() && other.swapped == nil && rest.offsets(other) == nil {
		d.Other = f.template(rest, other, from, other.last)
	}
	f.found = append(f.found, d)
}

// keyOf returns the key of the key=value folder that has all of a time, or "".
func (t table) keyOf(r *reading) string {
	if r.first != r.last {
		return ""
	}
	return t.rows[0].names[r.first].hiveKey()
}

func (t table) spec(r *reading) string {
	key, of := t.keyOf(r), map[unit]string{month: "month", day: "day"}[r.unit]
	if key == "" || of == "" || !strings.HasPrefix(r.placeholders[slot{r.first, 0}], "yyyy") {
		return ""
	}
	return key + "=" + of + "(ts)"
}

// offsets takes a name that has none, among some that do, to be in UTC.
func (t table) offsets(r *reading) (offsets []time.Duration) {
	zones := t.texts(r.last, func(n *name) string { return strings.ReplaceAll(n.zone, ":", "") })
	if zones[len(zones)-1] == "" {
		return nil
	}
	for _, zone := range zones {
		n, _ := strconv.Atoi(zone)
		offsets = append(offsets, time.Duration(n/100*60+n%100)*time.Minute)
	}
	slices.Sort(offsets)
	return offsets
}

// credible reports whether a time is more than a number that a few names happen to have.
func (f *finder) credible(t table, r *reading) bool {
	n := t.rows[0].names[r.first]
	several := r.varies()
	if !n.file {
		return several || r.unit > year || n.hiveKey() != "" || f.wild
	}
	beside := 0
	for _, rows := range groups(t.rows, func(r row) string { return folderOf(r.key) }) {
		beside += f.files[folderOf(rows[0].key)]
	}
	return (several || f.wild) && (r.unit >= day && n.date > 1 || 4*len(t.rows) > beside)
}

// texts returns the different values of something in a name.
func (t table) texts(i int, of func(*name) string) []string {
	seen := map[string]bool{}
	for _, r := range t.rows {
		seen[of(r.names[i])] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func (f *finder) template(t table, r *reading, from, last int) string {
	var b strings.Builder
	keys := keyNames{}
	word := func(values []string, parent string) {
		switch {
		case len(values) == 1 && !strings.ContainsAny(values[0], "{}*%") && (!f.wild || values[0] == ""):
			b.WriteString(values[0])
		case len(values) == 1 || f.wild:
			b.WriteString("*")
		default:
			b.WriteString(keys.placeholder(values, parent))
		}
	}
	for i := from; i <= last; i++ {
		n, parent := t.rows[0].names[i], ""
		if above := strings.Split(t.rows[0].key, "/")[:strings.Count(f.root, "/")+i]; len(above) > 0 && (i == from || strings.HasSuffix("/"+b.String(), "/"+above[len(above)-1]+"/")) {
			parent = above[len(above)-1]
		}
		switch {
		case r.placeholders[slot{i, 0}] != "":
			if stop := stopOf(n.before(0)); stop == "" || n.short || n.hiveKey() != "" {
				b.WriteString(n.before(0))
			} else {
				for w := range strings.Count(n.before(0), stop) {
					word(t.texts(i, func(n *name) string { return strings.Split(n.before(0), stop)[w] }), "names")
					b.WriteString(stop)
				}
			}
			b.WriteString(t.timeOf(r, i))
		case n.hiveKey() != "":
			b.WriteString(n.hiveKey() + "=*")
		default:
			word(t.texts(i, func(n *name) string { return n.text }), parent)
		}
		if !n.file {
			b.WriteString("/")
		}
	}
	return b.String()
}

// timeOf writes a name from where its time starts. Of a file's name it leaves out the rest.
func (t table) timeOf(r *reading, i int) (text string) {
	n, p := t.rows[0].names[i], 0
	for ; r.placeholders[slot{i, p}] != ""; p++ {
		if p > 0 {
			text += n.before(p)
		}
		text += t.spell(r, slot{i, p}, r.placeholders[slot{i, p}])
	}
	tails := t.texts(i, func(n *name) string { return n.text[n.parts[p-1].to:] })
	if !n.file && len(tails) == 1 && !strings.ContainsAny(tails[0], "{}*%") {
		return text + tails[0]
	} else if a, z := tails[0], tails[len(tails)-1]; a != "" && a[0] == z[0] {
		text += stopOf(a[:1])
	}
	if !n.file {
		text += "*"
	}
	return text
}

// keyNames holds those that a template has used.
type keyNames map[string]int

var (
	plural  = regexp.MustCompile(`^([a-z]{2,}[a-hj-rt-z])s$`)
	labeled = regexp.MustCompile(`^([a-z]{3,})[-_]`)
)

// placeholder writes a path key for some values, named for what they are or for the folder that holds them.
func (used keyNames) placeholder(values []string, parent string) string {
	all := func(test func(string) bool) bool {
		return !slices.ContainsFunc(values, func(v string) bool { return !test(v) })
	}
	lead, key := "", "key"
	if m := labeled.FindStringSubmatch(values[0]); m != nil && all(func(v string) bool { return strings.HasPrefix(v, m[0]) }) {
		lead, key = m[0], m[1]
	} else if all(region.MatchString) {
		key = "region"
	} else if all(func(v string) bool { return widths(v) == "000000000000" }) {
		key = "account"
	} else if m := plural.FindStringSubmatch(parent); m != nil && !strings.HasSuffix(parent, "ies") {
		key = m[1]
	}
	if unitsOf[key] != 0 || key == "date" || key == "epoch" {
		key = "key"
	}
	if used[key]++; used[key] > 1 {
		key += strconv.Itoa(used[key])
	}
	return lead + "{" + key + "}"
}
