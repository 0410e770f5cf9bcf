package infer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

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
			if stop := stopOf(n.before(0)); stop == "" || n.short || n.isHive() {
				b.WriteString(n.before(0))
			} else {
				for w := range strings.Count(n.before(0), stop) {
					word(t.texts(i, func(n *name) string { return strings.Split(n.before(0), stop)[w] }), "names")
					b.WriteString(stop)
				}
			}
			b.WriteString(t.timeOf(r, i))
		case n.isHive():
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

// spell writes the placeholders of a slot, padded or not as its values are. If they do not show, it follows the others.
func (t table) spell(r *reading, s slot, names string) string {
	has := func(s slot, test func(string) bool) bool { return slices.ContainsFunc(t.column(s), test) }
	bare := false
	for other, names := range r.placeholders {
		bare = bare || unpadded[names] != "" && has(other, func(v string) bool { return len(v) == 1 })
	}
	switch {
	case has(s, func(v string) bool { return !isDigit(v[0]) && len(v) > 3 }):
		names = "MMMM"
	case has(s, func(v string) bool { return !isDigit(v[0]) }):
		names = "MMM"
	case bare && unpadded[names] != "" && !has(s, func(v string) bool { return len(v) > 1 && v[0] == '0' }):
		names = unpadded[names]
	}
	return "{" + strings.ReplaceAll(names, " ", "}{") + "}"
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
