package fakes3

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// A Dialect is a server's way of ordering keys and of reading StartAfter. In every one, paging
// by token under a prefix that is a whole folder gives every key. Garage, Unordered and Directory
// refuse to list versions.
type Dialect string

// The dialects. The zero Dialect is that of AWS.
const (
	// MinIO starts its walk, at each level of StartAfter, at the siblings that begin with that
	// segment. Those that sort before it, as a-b/ does before a/, use up the page unseen. The page
	// is then short or empty, may end with a key from after a gap, and says that it is the last.
	// It reads a key marker likewise, unless that is one of its own, which have a suffix. It lists
	// uploads under no prefix but a whole key.
	MinIO Dialect = "minio"
	// SeaweedFS orders by segment, so a/1 comes before a.txt, and a StartAfter that names a
	// folder without its slash skips the folder. One inside a folder brings common prefixes from
	// deeper levels. Under the prefix "a", a StartAfter or even a token inside a/ ends the listing
	// with that folder, and a-b/ is lost. Versions that take more than a page lose rows where the
	// two orders differ, and uploads are not sorted.
	SeaweedFS Dialect = "seaweedfs"
	// Garage returns the common prefix that StartAfter lies inside, and nothing for a StartAfter
	// outside the prefix.
	Garage Dialect = "garage"
	// Suffixed orders keys as if each ended in a slash, so i.xml.asc comes before i.xml.
	Suffixed Dialect = "suffixed"
	// Unordered lists in an order of no meaning, and takes StartAfter as a filter.
	Unordered Dialect = "unordered"
	// Directory is unordered, and refuses StartAfter and a prefix that does not end in a slash.
	// A bucket whose name ends in --x-s3 or --xa-s3 always speaks it.
	Directory Dialect = "directory"
	// Ceph lists objects as AWS does. A key marker with no version marker includes its own key.
	Ceph Dialect = "ceph"
	// VersityGW, which is versitygw, is like Ceph. It also begins a page of versions with the last
	// of the page before, so that pages of one never end, and sends delete markers before versions.
	VersityGW Dialect = "versitygw"
)

var dialects = []Dialect{MinIO, SeaweedFS, Garage, Suffixed, Unordered, Directory, Ceph, VersityGW}

// rank returns bytes that sort as the dialect sorts key, or nil if it keeps byte order.
func (d Dialect) rank(key []byte) []byte {
	switch d {
	case SeaweedFS:
		return append([]byte{0}, bytes.ReplaceAll(key, []byte("/"), []byte{0})...)
	case Suffixed:
		return append(slices.Clone(key), '/')
	case Unordered, Directory:
		return append(binary.BigEndian.AppendUint64(nil, xxhash.Sum64(key)), key...)
	default:
		return nil
	}
}

// page gives emit up to q.limit entries, and reports whether the server says that more follow.
func (q *query) page(emit func(*entry)) (truncated bool) {
	q.bucket.mu.RLock()
	defer q.bucket.mu.RUnlock()

	// A listing looks one entry past the page, to learn whether it is the last.
	sent := 0
	yield := func(e *entry) bool {
		if truncated = sent == q.limit; !truncated {
			emit(e)
			sent++
		}
		return !truncated
	}
	switch {
	case q.versions && q.dialect == SeaweedFS:
		q.seaweedVersions(yield)
	case q.versions:
		q.walkVersions(yield)
	default:
		q.walk(yield)
	}
	return truncated
}

// walk gives yield the entries that follow the query's marker in its dialect, until it returns false.
func (q *query) walk(yield func(*entry) bool) {
	switch {
	case q.dialect == MinIO && q.at.invented && (q.delimiter == "" || q.delimiter == "/"):
		w := minioWalk{query: q, yield: yield, reach: q.limit + 1 + 4 + (q.limit+1)/16}
		w.folder(q.prefix)
	case q.dialect == SeaweedFS && q.at.invented && q.delimiter == "/" && !q.seaweedClimb(yield):
	case q.dialect.rank(nil) != nil:
		q.listReordered(yield)
	case q.dialect == Garage && q.at.invented && !q.garageFolder(yield):
	default:
		q.bucket.list(q.listing(), q.at.marker, yield)
	}
}

type ranked struct {
	rank []byte
	entry
}

func rankedAfter(all []ranked, rank []byte) []ranked {
	return all[sort.Search(len(all), func(i int) bool { return bytes.Compare(all[i].rank, rank) > 0 }):]
}

func (q *query) listReordered(yield func(*entry) bool) {
	prefix, marker := q.prefix, q.at.marker
	wholeFolder := prefix == "" || strings.HasSuffix(prefix, "/")
	if q.dialect == SeaweedFS && q.delimiter == "" && !wholeFolder && strings.HasPrefix(marker, prefix+"/") {
		prefix += "/"
	}
	all := q.bucket.reordered.get(q.bucket, listingID{dialect: q.dialect, prefix: prefix, delimiter: q.delimiter})
	if marker != "" && (!q.at.invented || q.dialect != Unordered) {
		from := q.dialect.rank([]byte(marker))
		if q.dialect == SeaweedFS && q.at.invented && !strings.HasSuffix(marker, "/") {
			from = seaweedPast(marker)
		}
		all = rankedAfter(all, from)
	}
	for i := range all {
		if q.dialect == Unordered && string(all[i].key) <= q.startAfter {
			continue
		}
		if !yield(&all[i].entry) {
			return
		}
	}
}

type listingID struct {
	dialect           Dialect
	prefix, delimiter string
	versions          bool // it has the keys whose latest version is a delete marker
}

func (q *query) listing() listingID { return listingID{q.dialect, q.prefix, q.delimiter, q.versions} }

// reorderCache keeps whole listings in a dialect's order from one page to the next.
type reorderCache struct {
	mu       sync.Mutex
	listings map[listingID][]ranked
	entries  int
}

// maxCachedEntries is where the cache starts afresh: about a gigabyte.
const maxCachedEntries = 4 << 20

func (c *reorderCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listings, c.entries = nil, 0
}

func (c *reorderCache) get(b *bucket, id listingID) []ranked {
	c.mu.Lock()
	defer c.mu.Unlock()
	if all, ok := c.listings[id]; ok {
		return all
	}
	var all []ranked
	b.list(id, "", func(e *entry) bool {
		r := ranked{id.dialect.rank(e.key), *e}
		r.key = slices.Clone(e.key)
		all = append(all, r)
		return true
	})
	slices.SortFunc(all, func(x, y ranked) int { return bytes.Compare(x.rank, y.rank) })
	if b.arrivals != nil {
		return all // the next may have more
	}
	if c.listings == nil || c.entries > maxCachedEntries {
		c.listings, c.entries = map[listingID][]ranked{}, 0
	}
	c.listings[id] = all
	c.entries += len(all) + 1
	return all
}
