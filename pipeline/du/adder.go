package du

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hbollon/go-edlib"

	"github.com/s3scan/s3scan/match"
	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/keypath"
	"github.com/s3scan/s3scan/pipeline/internal/question"
	"github.com/s3scan/s3scan/prune"
)

// A tally is a Group's figures, with no pointer for the collector to follow.
type tally struct {
	Usage
	billed         int64
	timed          bool
	oldest, newest int64 // in seconds since 1970
}

func tallyOf(o *pipeline.Object) tally {
	return tally{Usage{1, o.Size}, billed(o), !o.Modified.IsZero(), o.Modified.Unix(), o.Modified.Unix()}
}

func (t *tally) add(u tally) {
	t.Objects, t.Bytes, t.billed = t.Objects+u.Objects, t.Bytes+u.Bytes, t.billed+u.billed
	if u.timed && t.timed {
		t.oldest, t.newest = min(t.oldest, u.oldest), max(t.newest, u.newest)
	} else if u.timed {
		t.timed, t.oldest, t.newest = true, u.oldest, u.newest
	}
}

func (t *tally) group(values []pipeline.Partition) Group {
	g := Group{Values: values, Usage: t.Usage, Billed: t.billed}
	if t.timed {
		g.Times = Times{time.Unix(t.oldest, 0).UTC(), time.Unix(t.newest, 0).UTC()}
	}
	return g
}

// An adder sums pages, and keeps no part of them.
type adder struct {
	Options
	readers   []column
	perFile   bool              // some column is
	uploading bool              // the pages are those of Options.Uploads
	unbilled  bool              // AWS's rules do not apply, or the classes are not known
	plan      *prune.Plan       // says which dates and values Gaps expects
	sources   []question.Source // whose paths name values too
	segments  int               // of the deepest key, if Gaps asks
	overview  *overview         // nil but for Page

	// index leads from the hash of a group's id, or the next free number, to its place in ids and
	// groups. A map of strings would read them all again each time it grows, and in each collection.
	index          map[uint64]int
	seed           maphash.Seed
	ids            []string
	text           strings.Builder // that the latest ids are cut from
	groups         []tally
	total, uploads tally
	seen           map[string]bool // the names of path keys

	id []byte
}

func newAdder(opts Options) *adder {
	a := &adder{Options: opts, readers: opts.readers(), index: map[uint64]int{}, seed: maphash.MakeSeed(), seen: map[string]bool{}}
	a.perFile = slices.ContainsFunc(a.readers, func(c column) bool { return c.perFile })
	a.Roots = slices.Sorted(slices.Values(opts.Roots)) // a prefix comes before what extends it
	if a.Now.IsZero() {
		a.Now = time.Now()
	}
	if a.Page {
		a.overview = newOverview(a.Now)
	}
	if a.Top > 0 {
		a.Rank = cmp.Or(a.Rank, Bytes)
	}
	return a
}

func (a *adder) add(objects []pipeline.Object) {
	if a.total.Objects == 0 && len(objects) > 0 && !match.InS3(objects[0].Bucket) {
		a.unbilled = true
	}
	if a.overview != nil {
		a.overview.add(objects)
	}
	group := 0
	for i := range objects {
		o := &objects[i]
		t := tallyOf(o)
		if a.unbilled {
			t.billed = 0
		} else if a.uploading {
			t.billed = o.Size // minimums and overheads are for objects
		}
		if a.uploading {
			a.uploads.add(t)
		}
		a.total.add(t)
		if len(a.readers) == 0 {
			continue
		}
		if i == 0 || !neighbours(o, &objects[i-1]) {
			if a.notePathKeys(o); a.Gaps {
				a.segments = max(a.segments, strings.Count(o.Key, "/")+1)
			}
			group = a.groupOf(o)
		} else if a.perFile {
			group = a.groupOf(o)
		}
		a.groups[group].add(t)
	}
}

// neighbours reports whether two objects agree in every column that is not perFile.
func neighbours(a, b *pipeline.Object) bool {
	return keypath.Folder(a.Key) == keypath.Folder(b.Key) && a.StorageClass == b.StorageClass && a.Bucket == b.Bucket &&
		len(a.Partitions) == len(b.Partitions) && (len(a.Partitions) == 0 || &a.Partitions[0] == &b.Partitions[0])
}

// maxSeen bounds the names kept for a warning: a bucket can have as many as it has folders.
const maxSeen = 20

func (a *adder) notePathKeys(o *pipeline.Object) {
	for _, p := range o.Partitions {
		if len(a.seen) < maxSeen && !a.seen[p.Name] {
			a.seen[strings.Clone(p.Name)] = true
		}
	}
}

func (a *adder) groupOf(o *pipeline.Object) int {
	a.id = a.id[:0]
	for i := range a.readers {
		c := &a.readers[i]
		value, null := c.read(a, o)
		a.id = c.appendValue(a.id, value, null)
	}
	for hash := maphash.Bytes(a.seed, a.id); ; hash++ {
		if group, taken := a.index[hash]; !taken {
			a.index[hash] = len(a.ids)
			return a.newGroup()
		} else if a.ids[group] == string(a.id) {
			return group
		}
	}
}

func (a *adder) newGroup() int {
	if a.text.Len()+len(a.id) > a.text.Cap() {
		a.text.Reset()
		a.text.Grow(max(len(a.id), 64<<10))
	}
	a.text.Write(a.id)
	a.ids, a.groups = append(a.ids, a.text.String()[a.text.Len()-len(a.id):]), append(a.groups, tally{})
	return len(a.ids) - 1
}

// report ends the adding.
func (a *adder) report() *Report {
	a.index = nil
	r := &Report{
		Columns: a.columns(), Total: a.total.group(nil), Uploads: a.uploads.group(nil), Warnings: a.warnings(),
		rank: a.Rank, wide: a.Wide, billed: !a.unbilled,
	}
	shown := inOrder(a.groups, a.ids, a.Rank)
	if a.Top > 0 && len(shown) > a.Top {
		var rest tally
		for _, e := range shown[a.Top:] {
			rest.add(a.groups[e.group])
		}
		r.Rest, r.RestGroups, shown = rest.group(nil), len(shown)-a.Top, shown[:a.Top]
	}
	r.Groups = make([]Group, len(shown))
	n := len(a.readers)
	values := make([]pipeline.Partition, len(shown)*n)
	for i, e := range shown {
		r.Groups[i] = a.groups[e.group].group(values[i*n : (i+1)*n : (i+1)*n])
		id := a.ids[e.group]
		for j := range a.readers {
			r.Groups[i].Values[j], id = a.readers[j].cutValue(id)
		}
	}
	return r
}

func (a *adder) warnings() (list []string) {
	for _, name := range a.By {
		if _, ofFile := fileColumns[name]; !ofFile && !a.seen[name] && a.total.Objects > 0 {
			names := append(slices.Sorted(maps.Keys(a.seen)), StorageClass)
			distance := func(to string) int {
				return edlib.OSADamerauLevenshteinDistance(strings.ToLower(name), strings.ToLower(to))
			}
			slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
			list = append(list, fmt.Sprintf("no object has the path key %q; these can be grouped by, the nearest first: %q, and %s, %s and %s", name, names, Age, Size, Extension))
		}
	}
	return list
}
