package job_test

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/s3scan/s3scan/fakes3"
)

// A bucket is the plain map that jobs are compared with: each key's versions, the newest first.
type bucket map[string][]fakes3.Version

// An item is one record of a list.
type item struct {
	URI    string `json:"uri"`
	Size   int64  `json:"size"`
	ETag   string `json:"etag"`
	Change string `json:"change"`
	waits  bool   // for its folder's marker
}

// selects is the question that every job asks, as far as the key tells.
func selects(key string) bool {
	return strings.HasPrefix(key, "t/") && !strings.Contains(key, "/_") && !strings.Contains(key, "/dt=1999-12-20/")
}

// list returns what the recipe asks of the bucket at a time, in byte order. What only the filter on
// sizes drops is outside.
func (b bucket) list(c recipe, now time.Time) (items []item, outside map[string]bool) {
	outside = map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(b)) {
		versions := b[key]
		if c.AsOf {
			versions = slices.DeleteFunc(slices.Clone(versions), func(v fakes3.Version) bool { return v.Modified.After(now.Add(-day)) })
		}
		if !c.Versions {
			versions = slices.DeleteFunc(slices.Clone(versions[:min(1, len(versions))]), func(v fakes3.Version) bool { return v.DeleteMarker })
		}
		for _, v := range versions {
			it := item{URI: c.top() + key, Size: v.Size, ETag: v.ETag}
			if c.Versions || c.AsOf {
				it.URI += "?versionId=" + v.ID
			}
			if c.Origin == savedWithoutETags {
				it.ETag = ""
			}
			marker := b[path.Dir(key)+"/_SUCCESS"]
			if it.waits = c.Ready && (marker == nil || marker[0].DeleteMarker); c.Small && v.Size >= small {
				outside[c.identity(it)] = true
			} else if selects(key) {
				items = append(items, it)
			}
		}
	}
	return items, outside
}

// identity is what a state knows an item by.
func (c recipe) identity(it item) string {
	if c.Versions {
		return it.URI
	}
	uri, _, _ := strings.Cut(it.URI, "?")
	return uri
}

// A memory is what a state ought to hold.
type memory map[string]item

// changes returns those that a round is to give, and forgets what leaves in silence.
func (m memory) changes(c recipe, listed []item, outside map[string]bool) (changes []item, next memory) {
	next = memory{}
	for _, it := range listed {
		was, known := m[c.identity(it)]
		if was.ETag = it.ETag; known && was.Change != "deleted" {
			next[c.identity(it)] = was
		}
		if it.Change = "new"; known && was.Change != "deleted" {
			it.Change = "overwritten"
		}
		if (!known || was.Size != it.Size || was.Change == "deleted") && !it.waits { // no two versions of a key have one size
			changes = append(changes, it)
		}
	}
	for id, was := range m {
		if _, listed := next[id]; !listed && !outside[id] && c.Deleted {
			was.Change = "deleted"
			next[id], changes = was, append(changes, item{URI: id, ETag: was.ETag, Change: "deleted"})
		}
	}
	slices.SortStableFunc(changes, byKey)
	return changes, next
}

// take records that the consumer has a change.
func (m memory) take(c recipe, it item) {
	if m[c.identity(it)] = it; it.Change == "deleted" {
		delete(m, c.identity(it))
	}
}

func byKey(a, b item) int {
	x, _, _ := strings.Cut(a.URI, "?")
	y, _, _ := strings.Cut(b.URI, "?")
	return strings.Compare(x, y)
}

// arrange sorts items, which are in byte order, as the recipe asks.
func (c recipe) arrange(items []item) {
	if c.Order == bySize || c.Order == bySizeReversed {
		slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.Size, b.Size) })
	}
	if c.Order == bySizeReversed {
		slices.Reverse(items)
	}
}
