package describe

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/lister"
	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/prune"
	"github.com/s3scan/s3scan/prune/infer"
)

// An entry is a dataset while it is being found and counted.
type entry struct {
	Dataset
	folder   string
	loose    bool
	shape    string   // a glob for its keys, below the folder
	keys     []string // of the sample, in order
	commands []command
	others   []command // those that go by a second date
	swapped  string
	chosen   *trial
	types    map[string]int
}

// A catalog is the datasets of a sample.
type catalog struct {
	place
	entries  []*entry
	byFolder map[string][]*entry
	keys     []string // the files that are not hidden, in order
	owners   map[string]*entry
}

func (p place) catalog(keys []string) *catalog {
	c := &catalog{place: p, byFolder: map[string][]*entry{}, owners: map[string]*entry{}}
	tables := map[string]Kind{}
	for _, key := range keys {
		if root, kind := tableOf(key); kind != "" && len(root) >= len(p.root) {
			tables[root] = kind
		}
	}
	var rest []string
	inTable, services, trials := map[string][]string{}, map[[2]string][]string{}, map[[2]string]*trial{}
	for _, key := range keys {
		table, inside := innermost(key, func(folder string) bool { return tables[folder] != "" })
		isFile := key != keypath.Folder(key)
		if c.hides(key) || !isFile && c.hidden.Covers(key[len(p.root):]) >= 0 {
			continue
		} else if isFile {
			c.keys = append(c.keys, key)
		}
		if inside {
			inTable[table] = append(inTable[table], key)
		} else if service, ok := c.serviceOf(key, trials); ok {
			services[service] = append(services[service], key)
		} else {
			rest = append(rest, key)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(tables)) {
		c.addTable(root, tables[root], inTable[root])
	}
	for _, s := range slices.SortedFunc(maps.Keys(services), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		c.add(&entry{Dataset: Dataset{Kind: Logs}, folder: s[0], keys: services[s], commands: []command{{resource: c.glob(s[0]), layout: s[1], dated: true}}})
	}
	for _, d := range infer.Datasets(p.root, rest, p.now) {
		c.add(c.entryOf(d))
	}
	for _, e := range c.entries {
		c.choose(e)
	}
	return c
}

func (c *catalog) hides(key string) bool {
	return key != keypath.Folder(key) && c.hidden.Match(key[len(c.root):]) >= 0
}

// innermost returns the longest folder above a key that passes a test.
func innermost(key string, passes func(folder string) bool) (string, bool) {
	for folder := keypath.Folder(key); ; folder = keypath.Folder(folder[:len(folder)-1]) {
		if passed := passes(folder); passed || folder == "" {
			return folder, passed
		}
	}
}

func (c *catalog) add(e *entry) {
	e.Root, e.Accuracy, e.Args, e.types = c.address(e.folder), Exact, []string{}, map[string]int{}
	slices.Sort(e.keys)
	for _, key := range e.keys {
		c.owners[key] = e
	}
	c.entries, c.byFolder[e.folder] = append(c.entries, e), append(c.byFolder[e.folder], e)
}

var icebergFile = regexp.MustCompile(`^(.*/)?metadata/([^/]*\.metadata\.json(\.gz)?|snap-[^/]*\.avro|[^/]*-m\d+\.avro)$`)

// tableOf returns the table whose log a key is in, if any.
func tableOf(key string) (root string, kind Kind) {
	if i := strings.Index("/"+key, "/_delta_log/"); i >= 0 {
		return key[:i], Delta
	} else if i := strings.Index("/"+key, "/.hoodie/"); i >= 0 {
		return key[:i], Hudi
	} else if folder := keypath.Folder(key); strings.HasSuffix(folder, "metadata/") && icebergFile.MatchString(key) {
		return strings.TrimSuffix(folder, "metadata/"), Iceberg
	}
	return "", ""
}

// addTable adds a table's data files, which have a time if all have it alike.
func (c *catalog) addTable(root string, kind Kind, keys []string) {
	data := root
	if kind == Iceberg {
		keys = slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, root+"metadata/") })
		if !slices.ContainsFunc(keys, func(key string) bool { return !strings.HasPrefix(key, root+"data/") }) {
			data += "data/"
		}
	}
	e := &entry{}
	if found := infer.Datasets(data, keys, c.now); len(found) == 1 && found[0].Dated {
		e = c.entryOf(found[0])
	}
	e.Kind, e.folder, e.shape, e.keys = kind, root, "**", slices.DeleteFunc(keys, func(key string) bool { return key == keypath.Folder(key) })
	if e.Notes == nil { // which are about its own commands
		e.commands = slices.Insert(e.commands, 0, command{resource: c.glob(data) + "**", dated: true})
	}
	e.commands = append(e.commands, command{resource: c.glob(data) + "**"})
	c.add(e)
}

// serviceNames holds how the services that write outside AWSLogs/ name their files, after the root.
var serviceNames = map[string]*regexp.Regexp{
	"cloudfront": regexp.MustCompile(`(^|/)E[A-Z0-9]+\.\d{4}(-\d\d){3}\.\w+\.\w+$`),
	"s3access":   regexp.MustCompile(`(^|/)(\d{12}/[^/]+/[^/]+/\d{4}/\d\d/\d\d/)?\d{4}(-\d\d){5}-[0-9A-F]{16}$`),
	"firehose":   regexp.MustCompile(`(^|/)\d{4}(/\d\d){3}/[^/]+-\d+-\d{4}(-\d\d){5}-[-0-9a-f]{36}[^/]*$`),
}

// serviceOf returns the root and the name of the built-in layout that selects a key, if one does.
func (c *catalog) serviceOf(key string, trials map[[2]string]*trial) (service [2]string, ok bool) {
	selects := func(root, layout string) bool {
		if len(root) < len(c.root) {
			root = c.root
		}
		if service = [2]string{root, layout}; trials[service] == nil {
			trials[service] = c.try(command{resource: c.glob(root), layout: layout}, "")
		}
		return trials[service].selects(key)
	}
	if i := strings.Index("/"+key, "/AWSLogs/"); i >= 0 {
		ok = slices.ContainsFunc(prune.Layouts(), func(layout string) bool {
			return layout != "cloudtrail-all" && layout != "firehose" && layout != "s3access" && selects(key[:i], layout)
		})
		return service, ok
	} else if strings.Count(key[len(keypath.Folder(key)):], "-") < 3 {
		return service, false
	}
	for layout, names := range serviceNames {
		if at := names.FindStringSubmatchIndex(key); at != nil {
			ok = selects(key[:at[3]], layout)
			break
		}
	}
	return service, ok
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}|\*`)

// globOf returns a glob for the keys that a template stands for, and some more.
func globOf(template string) string {
	glob, digits := "", map[string]int{"{yyyy}": 4, "{MM}": 2, "{dd}": 2, "{HH}": 2, "{mm}": 2, "{ss}": 2, "{ww}": 2, "{DDD}": 3, "{epoch_second}": 10, "{epoch_millis}": 13}
	names := placeholder.FindAllString(template, -1)
	for i, text := range placeholder.Split(template, -1) {
		if glob += match.Quote(text); i < len(names) {
			glob += cmp.Or(strings.Repeat("[0-9]", digits[names[i]]), "*")
		}
	}
	if glob == keypath.Folder(glob) {
		return glob + "**"
	}
	return strings.TrimSuffix(glob, "*") + "*"
}

// entryOf lists the commands that may select a dataset, the simplest first.
func (c *catalog) entryOf(d infer.Dataset) *entry {
	e := &entry{Dataset: Dataset{Kind: Plain}, folder: d.Root, loose: d.Loose, keys: d.Keys, shape: globOf(d.Layout), swapped: d.Swapped}
	root := c.glob(d.Root)
	switch {
	case d.Loose:
		e.shape = "*"
	case d.Hive:
		e.Kind = Hive
	case d.Dated && d.Layout == keypath.Folder(d.Layout):
		e.Kind = DateFolders
	case d.Dated:
		e.Kind = DateNames
	}
	ways := func(cmd command, spec string) (commands []command) {
		first, _, _ := strings.Cut(cmd.layout, "/")
		if key, _, hive := strings.Cut(first, "="); d.Hive && hive && d.Swapped == "" && cmd.zone == "" && (d.By == "" || spec != "") {
			for _, glob := range []string{"**", match.Quote(key) + "=*/**"} {
				commands = append(commands, command{resource: root + glob, spec: spec, dated: d.Dated})
			}
		}
		if cmd.layout != "" {
			commands = append(commands, cmd)
		}
		return commands
	}
	cmd := command{resource: root, layout: d.Layout, dated: d.Dated}
	if n := len(d.Offsets); n > 0 { // the greatest gives the earliest time
		cmd.zone = c.now.In(time.FixedZone("", int(d.Offsets[n-1].Seconds()))).Format("-07:00")
		if lead := d.Offsets[n-1] - d.Offsets[0]; lead > 0 {
			cmd.spec = fmt.Sprintf("lead(ts, %.0fm)", lead.Minutes())
			e.Notes = append(e.Notes, "the times have different offsets from UTC: the lead allows for those seen, so a window can take in a few files more")
		}
	}
	if d.By != "" {
		e.Notes = append(e.Notes, "the keys have two dates: --since goes by "+d.By)
	}
	if d.Counted {
		e.Notes = append(e.Notes, "it is a guess that the numbers are times since 1970: if they are ids, do not add --since")
	}
	e.commands = append(ways(cmd, d.Spec), command{resource: root + e.shape})
	e.others = ways(command{resource: root, layout: d.Other, dated: true}, d.OtherSpec)
	return e
}

// mostValues is how many of a path key are kept, and mostTypes how many types of file.
const mostValues, mostTypes = 5, 200

// count adds an object to the dataset whose command selects it, and returns that or nil.
func (c *catalog) count(key string, size int64, report *Report) (e *entry) {
	if report.Seen++; c.hides(key) {
		report.Hidden++
		return nil
	}
	if e = c.owners[key]; e == nil {
		innermost(key, func(folder string) bool {
			for _, candidate := range c.byFolder[folder] {
				if candidate.chosen.selects(key) {
					e = candidate
				} else if candidate.Kind == Iceberg && strings.HasPrefix(key, folder+"metadata/") {
					report.Hidden++
					report.Stray--
				}
			}
			return e != nil
		})
	}
	if e == nil {
		report.Stray++
		return nil
	}
	e.Seen, e.Objects, e.Bytes = e.Seen+1, e.Objects+1, e.Bytes+size
	if t := infer.Type(key); t != "" && (e.types[t] > 0 || len(e.types) < mostTypes) {
		e.types[strings.Clone(t)]++
	}
	if e.chosen == nil {
		return e
	}
	if start := e.chosen.start(key); !start.IsZero() {
		if e.First.IsZero() || start.Before(e.First) {
			e.First = start
		}
		if start.After(e.Last) {
			e.Last = start
		}
	}
	_, partitions := e.chosen.selector.Judge(c.bucket, &lister.Object{Key: key, Size: size})
	for _, p := range partitions {
		e.see(p)
	}
	return e
}

// see keeps the lowest values of a path key, but for those that a template takes from its time.
func (e *entry) see(p prune.Partition) {
	if p.Null || e.Kind != Hive && e.Layout != "" && slices.Contains([]string{"year", "quarter", "month", "week", "day", "hour"}, p.Name) {
		return
	}
	i := slices.IndexFunc(e.PathKeys, func(k PathKey) bool { return k.Name == p.Name })
	if i < 0 && len(e.PathKeys) == mostTypes {
		return
	} else if i < 0 {
		i, e.PathKeys = len(e.PathKeys), append(e.PathKeys, PathKey{Name: p.Name})
	}
	k := &e.PathKeys[i]
	if at, known := slices.BinarySearch(k.Values, p.Value); !known {
		k.Values = slices.Insert(k.Values, at, p.Value)
		k.More = k.More || len(k.Values) > mostValues
		k.Values = k.Values[:min(len(k.Values), mostValues)]
	}
}

func (e *entry) finish() Dataset {
	e.Types = slices.SortedFunc(maps.Keys(e.types), func(a, b string) int { return cmp.Or(e.types[b]-e.types[a], strings.Compare(a, b)) })
	if e.Types = e.Types[:min(len(e.Types), mostValues)]; len(e.keys) > 0 {
		e.Example = e.keys[len(e.keys)/2]
	}
	return e.Dataset
}
