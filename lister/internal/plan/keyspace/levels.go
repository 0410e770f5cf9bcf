package keyspace

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/keys"
)

const (
	// The names in a folder are worth a request once it holds busyShare of the latest pages. One
	// that has shown a single subfolder so far must hold lonePages of them, or sparingPages where requests are scarce.
	latestPages, busyShare, lonePages, sparingPages = 64, 0.15, 2, 8
	// Subfolders at more than manyToAPage are left to the alphabet: a page of their names would
	// not reach far.
	manyToAPage = 24
	// maxNameBytes bounds the names that a Model keeps. One that is full forgets them.
	maxNameBytes, nameOverhead = 4 << 20, 64
)

// levels is what a Model has been told of real subfolders. Names that are words, or numbers with
// gaps, cannot be guessed byte by byte, but one request gives a thousand of them.
type levels struct {
	of     map[string]*level
	bytes  int
	latest [latestPages]string // the last key of each
}

// A level is the subfolders of one folder.
type level struct {
	// names is in order, and has every subfolder up to end. Both are empty until they are known.
	names []string
	end   string
	// pages have been listed in the subfolders, and left exits of them.
	pages, exits float32
}

// descend yields each folder on the way from folder down to key, with the subfolder that key lies in.
func descend(folder, key string) iter.Seq2[string, string] {
	return func(yield func(folder, sub string) bool) {
		for sub, ok := keys.ChildOf(folder, key); ok && yield(folder, sub); sub, ok = keys.ChildOf(folder, key) {
			folder = sub
		}
	}
}

// Unnamed returns a folder on the trail whose subfolders are worth asking for, to cut the gap up
// to until, if there is one. It returns each folder once.
func (m *Model) Unnamed(trail Trail, until string, sparing bool) (folder string, ok bool) {
	key, pages := trail.Key, float64(min(m.pages, latestPages))
	for folder, sub := range descend(keys.FolderOf(key[:keys.Shared(key, until)]), key) {
		if len(sub) > len(trail.steps) {
			break
		}
		var seen level
		for _, s := range trail.steps[len(folder):len(sub)] {
			seen.pages, seen.exits = seen.pages+s.theirs, seen.exits+s.siblings
		}
		if seen.exits > manyToAPage*seen.pages {
			break
		}
		if m.levels.of[folder] != nil {
			continue
		}
		held := m.levels.latestIn(folder)
		if float64(held) < max(1, busyShare*pages) {
			break
		}
		if seen.exits > 0 || held >= sparingPages || held >= lonePages && !sparing {
			m.levels.put(folder, seen)
			return folder, true
		}
	}
	return "", false
}

func (ls *levels) latestIn(folder string) (pages int) {
	for _, key := range &ls.latest {
		if key != "" && strings.HasPrefix(key, folder) {
			pages++
		}
	}
	return pages
}

func (ls *levels) put(folder string, l level) {
	if ls.of == nil || ls.bytes > maxNameBytes {
		ls.of, ls.bytes = map[string]*level{}, 0
	}
	ls.of[strings.Clone(folder)] = &l
	ls.bytes += len(folder) + nameOverhead
}

// Name records the sorted subfolders of a folder that Unnamed gave, all that there are up to end.
func (m *Model) Name(folder string, subfolders []string, end string) {
	if l := m.levels.of[folder]; l != nil {
		l.names, l.end = subfolders, end
		for _, name := range subfolders {
			m.levels.bytes += len(name) + nameOverhead
		}
	}
}

// count enters the nth page in each level that it ends in.
func (ls *levels) count(n int, last string, shared []uint16) {
	ls.latest[n%latestPages] = strings.Clone(last)
	for folder, sub := range descend("", last) {
		l := ls.of[folder]
		if l == nil {
			continue
		}
		l.pages++
		for _, parts := range shared[1:] {
			if int(parts) >= len(folder) && int(parts) < len(sub) {
				l.exits++
			}
		}
	}
}

// correct puts real subfolders in the place of those that g has guessed, deepest first.
func (ls *levels) correct(g *Gap, trail Trail) {
	key, shared := trail.Key, keys.Shared(trail.Key, g.until)
	for sub := keys.FolderOf(key[:len(trail.steps)]); len(sub) > shared; {
		folder := keys.FolderOf(sub[:len(sub)-1])
		if l := ls.of[folder]; l != nil && l.end > sub {
			l.correct(g, folder, sub, trail.steps[len(sub)-1].own)
		}
		sub = folder
	}
}

// correct names the branches of g that follow sub, of which own pages have been listed.
func (l *level) correct(g *Gap, folder, sub string, own float32) {
	after, end := sub+"\xff", min(l.end, g.until)
	if strings.HasPrefix(end, folder) && end != l.end {
		if last, ok := keys.ChildOf(folder, end); ok {
			end = last // the way into it is guessed, since only a part of it is in the gap
		}
	}
	if end <= after {
		return
	}
	from, to := g.after(after), g.after(end)
	for _, b := range g.branches[:from] {
		own += b.pages
	}
	names := l.names[sort.SearchStrings(l.names, after):]
	names = names[:sort.SearchStrings(names, end)]
	named := make([]branch, len(names))
	for i := range named {
		named[i] = branch{name: &names[i], pages: (l.pages + own) / (l.exits + 1)}
	}
	g.branches = slices.Replace(g.branches, from, max(from, to), named...)
}
