package fakes3

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/johannesboyne/gofakes3"
)

// A Version is one of a key's objects, past or present, or a delete marker.
type Version struct {
	// Object has only a Key and a time if this is a delete marker.
	Object
	// ID is "null" for what was written while versioning was not enabled.
	ID                   string
	Latest, DeleteMarker bool
}

const nullID = "null"

// MaxVersions is the most that [Versioned] gives a key: eleven years of them.
const MaxVersions = 100_000

// Versioned returns the same keys with n versions each, which are computed and take no memory. The
// latest is the key's object. The others go back an hour at a time, and about one in eight of
// them is a delete marker. A bucket of such keys, or of a [Join] with some, has versioning
// enabled. It panics unless n is from 1 to [MaxVersions].
func Versioned(keys Keys, n int) Keys {
	if n < 1 || n > MaxVersions {
		panic(fmt.Sprintf("fakes3.Versioned: %d versions a key, and it takes 1 to %d", n, MaxVersions))
	}
	c := compute(keys)
	c.versions = func(int) int { return n }
	return c
}

// PutVersions enables versioning and stores versions, each as its key's latest, so give the oldest
// first. Unlike [Server.Delete], it can date a marker. It takes an ID of "null" as it is, in place
// of the key's null version, and ignores any other. It returns the ids, and is not counted as a request.
func (s *Server) PutVersions(bucket string, versions ...Version) (ids []string) {
	b := s.ensure(bucket)
	b.setVersioning(gofakes3.VersioningEnabled)
	for _, v := range versions {
		v.Body = slices.Clone(v.Body)
		w := newWritten(v.Object, nil)
		w.null, w.deleted = v.ID == nullID, v.DeleteMarker
		b.put(w)
		ids = append(ids, w.entry().id())
	}
	return ids
}

// Versions returns all of a bucket's versions and markers, as AWS orders them: by key, and then
// the newest first. The loop may not write to the bucket. It is not counted as a request.
func (s *Server) Versions(bucket string) iter.Seq[Version] {
	return func(yield func(Version) bool) {
		b := s.bucket(bucket)
		if b == nil {
			return
		}
		b.mu.RLock()
		defer b.mu.RUnlock()
		b.list(listingID{versions: true}, "", func(e *entry) bool {
			return e.eachVersion(newest, func(v *entry) bool {
				o := v.object()
				if o.Body = slices.Clone(o.Body); v.marker {
					o = Object{Key: o.Key, Modified: o.Modified}
				}
				return yield(Version{o, v.id(), !v.superseded, v.marker})
			})
		})
	}
}

// A key's versions are numbered from the oldest. Those that are written come after any that are computed.
const (
	firstWritten = MaxVersions + 1
	newest       = 1<<64 - 1
)

// appendID appends an id that shows nothing, and from which the version's number can be had even
// when the version is gone: AWS, too, goes on from a version that has since been deleted.
func (e *entry) appendID(dst []byte) []byte {
	if e.null {
		return append(dst, nullID...)
	}
	check := noise(xxhash.Sum64(e.key), e.number)
	return appendHex(appendHex(dst, check, 16), check*idMask^e.number, 16)
}

const idMask = 0x9e3779b97f4a7c15

func (e *entry) id() string { return string(e.appendID(nil)) }

func parseID(key, id string) (number uint64, ok bool) {
	if len(id) != 32 {
		return 0, false
	}
	check, _ := strconv.ParseUint(id[:16], 16, 64) // what is no number fails the comparison
	masked, _ := strconv.ParseUint(id[16:], 16, 64)
	e := entry{key: []byte(key), number: check*idMask ^ masked}
	return e.number, e.id() == id
}

// eachVersion gives yield those versions of a key's latest entry that have a number up to from,
// newest first. It reports whether yield wants more.
func (e *entry) eachVersion(from uint64, yield func(*entry) bool) bool {
	if e.number <= from && !yield(e) {
		return false
	}
	if e.written != nil {
		older := e.written.older
		older = older[:sort.Search(len(older), func(i int) bool { return older[i].number > from })]
		for _, w := range slices.Backward(older) {
			v := w.entry()
			if v.superseded = true; !yield(v) {
				return false
			}
		}
		return true
	}
	if e.number < 2 {
		return true
	}
	v, hash := *e, xxhash.Sum64(e.key)
	for v.number = min(e.number-1, from); v.number > 0; v.number-- {
		v.superseded, v.age = true, int64(e.number-v.number)
		if v.marker = noise(hash, v.number)%8 == 0; !yield(&v) {
			return false
		}
	}
	return true
}

// version returns one version of a key. The caller holds the lock.
func (b *bucket) version(key, id string) (found entry, ok bool) {
	from, numbered := parseID(key, id)
	if !numbered {
		from = newest
	}
	if e, exists := b.lookup(key, true); exists && (numbered || id == nullID) {
		e.eachVersion(from, func(v *entry) bool {
			found, ok = *v, v.null != numbered && (v.null || v.number == from)
			return !ok && !numbered
		})
	}
	return found, ok
}

// history returns a key's versions, oldest first, in a form that can be changed. The caller
// holds the lock for writing, and gives them back to setHistory.
func (b *bucket) history(key string) (all []*written) {
	e, exists := b.lookup(key, true)
	if !exists {
		return nil
	}
	if w := e.written; w != nil {
		all, w.older = w.older, nil
		return append(all, w)
	}
	e.eachVersion(newest, func(v *entry) bool {
		w := newWritten(v.object(), nil)
		w.number, w.null, w.deleted = v.number, v.null, v.marker
		all = append(all, w)
		return true
	})
	slices.Reverse(all)
	return all
}

// deleteVersion reports whether what it removed was a marker.
func (b *bucket) deleteVersion(key, id string) (marker bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	v, ok := b.version(key, id)
	if ok {
		b.setHistory(key, slices.DeleteFunc(b.history(key), func(w *written) bool { return w.number == v.number }))
	}
	return ok && v.marker
}
