package fakes3

import (
	"bytes"
	"strings"
)

// This file holds what real servers make of a StartAfter. The tests of package servers compare
// it with them, page for page.

// names returns the entries of one level in the order of their names, as a file system has them.
func (b *bucket) names(prefix string, versions bool) []ranked {
	return b.reordered.get(b, listingID{SeaweedFS, prefix, "/", versions})
}

// A minioWalk reads folders as MinIO reads its disk. It meets a folder at its name, and puts it
// aside until the keys that sort before its slash have gone by.
type minioWalk struct {
	query *query
	yield func(*entry) bool
	reach int // the objects that it will still read, whether or not they come after the marker
	full  bool
}

func (w *minioWalk) folder(prefix string) {
	entries := w.query.bucket.names(prefix, w.query.versions)
	// The marker is cut at this level's slash, which is what lets in the siblings before it.
	var forward string
	if rest, ok := strings.CutPrefix(w.query.at.marker, prefix); ok && rest != "" {
		segment, _, _ := strings.Cut(rest, "/")
		forward = prefix + segment
		stem := segment[:strings.IndexFunc(segment+" ", func(r rune) bool { return r < '/' })]
		if rank := SeaweedFS.rank([]byte(prefix + stem)); stem != "" {
			rank[len(rank)-1]--
			entries = rankedAfter(entries, append(rank, 0xff))
		}
	}
	var aside []*entry
	visitLast := func() {
		e := aside[len(aside)-1]
		if aside = aside[:len(aside)-1]; w.query.delimiter == "" {
			w.folder(string(e.key))
		} else {
			w.send(e)
		}
	}
	for i := range entries {
		e := &entries[i].entry
		name := e.key
		if e.folder {
			name = name[:len(name)-1]
		}
		if string(name)+"/" < forward {
			continue
		}
		if w.reach <= 0 || w.full {
			return
		}
		for len(aside) > 0 && bytes.Compare(aside[len(aside)-1].key, name) < 0 {
			visitLast()
		}
		if e.folder {
			aside = append(aside, e)
		} else {
			if !e.marker {
				w.reach-- // even if the folders just visited have used it up: hence the gap
			}
			w.send(e)
		}
	}
	for len(aside) > 0 && w.reach > 0 {
		visitLast()
	}
}

func (w *minioWalk) send(e *entry) {
	if !w.full && string(e.key) > w.query.at.marker {
		w.full = !w.yield(e)
	}
}

// seaweedPast returns the rank that follows a name, and all that a folder of that name holds.
func seaweedPast(name string) []byte { return append(SeaweedFS.rank([]byte(name)), 0, 0xff) }

// seaweedClimb lists what follows the marker in each folder that it lies inside, deepest first:
// a folder as itself, and the files as the outermost folder. It reports whether yield wants more.
func (q *query) seaweedClimb(yield func(*entry) bool) bool {
	rest, under := strings.CutPrefix(q.at.marker, q.prefix)
	name, _, inside := strings.Cut(rest, "/")
	if !under || !inside || strings.HasSuffix(rest, "/") {
		return true
	}
	outermost, told := q.prefix+name+"/", false
	for path := q.at.marker; len(path) >= len(outermost); {
		folder := path[:strings.LastIndexByte(path, '/')+1]
		for _, e := range rankedAfter(q.bucket.names(folder, false), seaweedPast(path)) {
			if !e.folder {
				if told {
					continue
				}
				told, e.entry = true, entry{key: []byte(outermost), folder: true}
			}
			if !yield(&e.entry) {
				return false
			}
		}
		path = folder[:len(folder)-1]
	}
	return true
}

// garageFolder lists the common prefix that holds the marker, if a key follows the marker in it.
// It reports whether yield wants more.
func (q *query) garageFolder(yield func(*entry) bool) (more bool) {
	more = true
	if folder := q.folderOf(q.at.marker); folder != "" {
		q.bucket.list(listingID{prefix: folder}, q.at.marker, func(*entry) bool {
			more = yield(&entry{key: []byte(folder), folder: true})
			return false
		})
	}
	return more
}
