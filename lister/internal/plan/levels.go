package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/cover"
	"github.com/s3scan/s3scan/lister/internal/keys"
)

// A level is folders that wait to be entered. They are entered in order, when there is room for
// requests, so that what the first show about sizes can change what is done with the rest.
type level struct {
	*cover.Level
	task *task
	// from is the chain that waits for the level, so that names are listed no faster than folders are.
	from *chain
	// begun says that a whole folder of it has come up.
	begun bool
}

func (p *Planner) addLevel(t *task, l *cover.Level, at *cover.Gap) {
	added := &level{Level: l, task: t}
	if t.levels++; at != nil && t.Open() {
		added.from = t.chainAt(at.After())
		added.from.levels++
	}
	p.levels = append(p.levels, added)
}

// enterLevel deals with the next folder of some level, the newest first, so that few are ever open.
// It reports whether there was one whose turn had come.
func (p *Planner) enterLevel() bool {
	for i, l := range slices.Backward(p.levels) {
		if !p.enterFolder(l) {
			continue
		}
		if !l.Open() {
			p.levels = slices.Delete(p.levels, i, i+1)
			if l.task.levels--; l.from != nil {
				l.from.levels--
			}
			p.advance(l.task)
		}
		return true
	}
	return false
}

// enterFolder deals with the folder at the head of l, and perhaps with its neighbours.
func (p *Planner) enterFolder(l *level) bool {
	name, _ := l.At(0)
	t, depth, o := l.task, keys.Depth(name), origin{root: l.task.root}
	size := p.sizes.at(depth)
	size.pages = cmp.Or(size.pages, p.walks.pages(t.Range().Prefix))

	// A group starts with StartAfter. Where that has just got nowhere, one folder goes without it first.
	stuck := (t.Doubted() || t.ByToken() && !p.tokensOnly()) && !l.begun
	l.begun = l.begun || name > t.Range().After
	if size.pages > 0 && size.pages < 1 && !p.Folders && !p.onlyLevels && !stuck && p.enterGroup(l, size.pages, origin{root: t.root, flatAt: depth}) {
		return true
	}
	if p.walks.vouch(t.Range().Prefix) {
		p.walks.note(t, 1)
		p.enter(p.Cover.Enter(l.Level, 1), o, asBefore)
		return true
	}
	many := l.Folders() > 2 && !p.Folders && !p.onlyLevels
	if many && size.credit <= 0 && size.scouts > 0 && (!p.tokensOnly() || l.Folders() > scoutCredit) {
		return false
	}
	next := p.Cover.Enter(l.Level, 1)
	if p.walks.note(t, 1); many {
		size.credit--
		size.entered++
	}
	switch {
	case next == nil:
	case p.Folders:
		p.enter(next, o, walkIt)
	case many && !next.Range().Bounded() && next.Untouched() && (size.entered%scoutEvery == 2 || size.credit < 0 && size.scouts == 0):
		p.scout(next, o, name)
	default:
		p.enter(next, o, asSizeSays)
	}
	return true
}

// enterGroup lists entries at the head of l flat, if that is cheaper than a request for each
// folder, given the pages that one takes. A group that runs to the end of a full page takes the
// rest of the level with it: its names are not worth listing.
func (p *Planner) enterGroup(l *level, pages float64, o origin) bool {
	n, folders := p.group(l, pages)
	if l.Streamed() && l.task.flatAt == 0 && float64(l.task.seen)*pages < float64(l.Folders()) {
		if rest, ok := p.Cover.Rest(l.Level); ok { // by token, that reads again what has been entered
			p.flat(rest, o)
			return true
		}
	}
	if l.Streamed() || float64(n)*pages+1 >= float64(folders) {
		return false
	}
	if _, after := l.At(n); !l.task.ByToken() && n > p.pageSize/2 && after == cover.Unwanted && folders == l.Folders() {
		if rest, ok := p.Cover.Rest(l.Level); ok {
			p.flat(rest, o)
			return true
		}
	}
	p.flat(p.Cover.Enter(l.Level, n), o)
	return true
}

// group returns the entries at the head of l that one flat listing can serve, and how many of them
// are live folders. It ends before a page of dead ones. By token it must be a whole prefix.
func (p *Planner) group(l *level, pages float64) (n, folders int) {
	prefix := ""
	if head, _ := l.At(0); p.tokensOnly() || l.task.ByToken() {
		before, _ := l.At(-1)
		if before == "" {
			prefix = l.task.Range().Prefix
		} else if prefix = head[:keys.Shared(before, head)+1]; p.Server.WholeFolders() {
			return 1, 1
		}
	}
	for i := 0; i < l.Len() && (prefix != "" || float64(i-n)*pages < 1); i++ {
		name, kind := l.At(i)
		if !strings.HasPrefix(name, prefix) {
			break
		}
		if kind != cover.Unwanted {
			n = i + 1
		}
		if kind == cover.Subfolder {
			folders++
		}
	}
	return n, folders
}
