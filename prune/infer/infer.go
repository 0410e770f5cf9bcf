// Package infer finds the datasets in a sample of keys, and the layouts that spell them. It does no I/O.
//
// It guesses, so whoever acts on a layout should first put the keys to it. Keys whose names have the same shapes
// are read as a table: a column is a part of a time only if every row can be read so.
package infer

import (
	"cmp"
	"maps"
	"slices"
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
		} else if hive := slices.IndexFunc(names, (*name).isHive); hive >= 0 {
			spans = append(spans, span{rows, hive + 1, hive})
		} else {
			f.addSimple(rows)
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

func (f *finder) addSimple(rows []row) {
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
		case n.isHive():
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
	if n := rows[0].names[i]; n.isHive() || i >= first && n.shape != "" {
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
	case next.isHive():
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
			f.addSimple(rows)
			return
		}
		d.Dated, d.Counted, d.Offsets, last = true, r.counted && r.first == r.last, t.offsets(r), r.last
	}
	for _, row := range rows {
		d.Keys = append(d.Keys, row.key)
		d.Hive = d.Hive || slices.ContainsFunc(row.names, (*name).isHive)
	}
	slices.Sort(d.Keys)
	from := 0
	for ; from < min(first, last) && !f.wild && !rows[0].names[from].isHive() && len(t.texts(from, func(n *name) string { return n.text })) == 1; from++ {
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

// credible reports whether a time is more than a number that a few names happen to have.
func (f *finder) credible(t table, r *reading) bool {
	n := t.rows[0].names[r.first]
	several := r.varies()
	if !n.file {
		return several || r.unit > year || n.isHive() || f.wild
	}
	beside := 0
	for _, rows := range groups(t.rows, func(r row) string { return folderOf(r.key) }) {
		beside += f.files[folderOf(rows[0].key)]
	}
	return (several || f.wild) && (r.unit >= day && n.date > 1 || 4*len(t.rows) > beside)
}
