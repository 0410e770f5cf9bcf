package fakes3

import (
	"bytes"
	"slices"
	"sync"

	"github.com/johannesboyne/gofakes3"
)

// A bucket is a fixed set of keys with the writes since laid over it.
type bucket struct {
	base    computed
	content *content // of the base's objects, or nil

	mu         sync.RWMutex
	writes     []*written // each key's latest, in key order
	markers    computed   // see Server.SetDeleteMarkers
	arrivals   *arrivals  // see Server.StartArrivals
	uploads    []*upload  // by key and id
	versioning gofakes3.VersioningStatus
	numbered   uint64 // versions and uploads so far

	reordered reorderCache
	resumable sync.Map // of *gcsUpload, by id
}

func newBucket(keys Keys, c *content) *bucket {
	b := &bucket{base: compute(keys), content: c}
	if b.base.versions != nil {
		b.versioning = gofakes3.VersioningEnabled
	}
	return b
}

func (b *bucket) setVersioning(status gofakes3.VersioningStatus) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.versioning = status
}

func (b *bucket) get(key string) (entry, bool) { return b.getVersion(key, "") }

// getVersion returns the key's object if id is empty.
func (b *bucket) getVersion(key, id string) (entry, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if id != "" {
		return b.version(key, id)
	}
	return b.lookup(key, false)
}

func (b *bucket) has(key string) bool {
	_, ok := b.get(key)
	return ok
}

// lookup returns a key's latest version, which may be a marker if markers is set. It needs the lock held.
func (b *bucket) lookup(key string, markers bool) (entry, bool) {
	c := cursor{bucket: b, versions: markers}
	c.seek(key)
	if e := c.next(); e != nil && string(e.key) == key {
		return *e, true
	}
	return entry{}, false
}

// putIf stores w if allow agrees, given what its key holds now. It reports whether it did.
func (b *bucket) putIf(w *written, allow func(old entry, exists bool) bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	allowed := allow(b.lookup(w.Key, false))
	if allowed {
		b.store(w)
	}
	return allowed
}

func (b *bucket) put(w *written) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.store(w)
}

// store needs the lock held for writing.
func (b *bucket) store(w *written) {
	w.number, w.null = firstWritten+b.numbered, w.null || b.versioning != gofakes3.VersioningEnabled
	b.numbered++
	var history []*written
	if b.versioning != "" {
		if history = b.history(w.Key); w.null {
			history = slices.DeleteFunc(history, func(old *written) bool { return old.null })
		}
	}
	if b.versioning != "" || !w.deleted {
		history = append(history, w)
	}
	b.setHistory(w.Key, history)
	i, _ := slices.BinarySearchFunc(b.uploads, &upload{key: w.Key}, compareUploads)
	for ; i < len(b.uploads) && b.uploads[i].key == w.Key; i++ {
		b.uploads[i].overtaken = true
	}
}

// setHistory makes these a key's versions, oldest first. It needs the lock held for writing.
func (b *bucket) setHistory(key string, history []*written) {
	w := &written{key: []byte(key), gone: true}
	if last := len(history) - 1; last >= 0 {
		w = history[last]
		w.older = history[:last]
	}
	i, found := slices.BinarySearchFunc(b.writes, w.key, func(x *written, key []byte) int { return bytes.Compare(x.key, key) })
	if found {
		b.writes[i] = w
	} else {
		b.writes = slices.Insert(b.writes, i, w)
	}
	b.reordered.clear()
}

// shownID returns the id that a reply's header has for e. It needs the lock held.
func (b *bucket) shownID(e *entry) gofakes3.VersionID {
	if b.versioning == "" {
		return ""
	}
	return gofakes3.VersionID(e.id())
}

func (b *bucket) versionID(e *entry) gofakes3.VersionID {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.shownID(e)
}
